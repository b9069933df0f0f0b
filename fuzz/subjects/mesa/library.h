#pragma once

#include "alloc/ir/target.h"
#include "fuzz/subjects/mesa/adapter/adapter.h"
#include "verifier/aco/listing.h"

namespace regproof::fuzz::mesa {

/// It stays loaded. Throws `UserError`.
const Adapter& load_adapter(const std::string& library);

Chip chip_of(const ir::Target& target);

verifier::aco::PhiCopies phi_copies_of(const Dialect& dialect);

/// Why a compilation has not finished, in a sentence.
std::string describe_ending(const Compilation& compilation);

/// The name alone, from a function's whole declaration.
std::string_view function_name(std::string_view declaration);

} // namespace regproof::fuzz::mesa
