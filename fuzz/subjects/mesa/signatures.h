#pragma once

#include "fuzz/core/failure.h"
#include "fuzz/subjects/mesa/adapter/adapter.h"
#include "verifier/aco/stages.h"

// What each kind of failure is called. A signature is `RULE/PASS/SHAPE`, where the shape should be
// the same for all failures of one cause, and differ between causes.
namespace regproof::fuzz::mesa {

std::string_view name_of(Pass pass);

Failure failure_in(Pass pass, std::string_view rule, std::string_view shape, std::string message);

/// An assertion, a crash, a hang, or a word from one of ACO's validators.
Failure failure_of_ending(const Compilation& compilation);
/// What a validator has rejected, without its numbers.
std::string rejection_kind(const Compilation& compilation);

/// For a finding that a value is lost.
std::string shape_of_loss(Pass pass, const verifier::aco::CheckedShader& shader,
                          const verifier::Finding& finding);
/// A rule of the hardware is broken, such as a tie or an alignment.
Failure illegal_code_failure(Pass pass, const verifier::Finding& finding);

} // namespace regproof::fuzz::mesa
