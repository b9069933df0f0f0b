#pragma once

#include "alloc/ir/program.h"
#include "verifier/check/finding.h"

namespace regproof::verifier::checking {

ir::BlockId block_of(const ir::Program& program, uint32_t instruction);

/// Such as "bb2: #7 store %4".
std::string quote(const ir::Program& program, uint32_t instruction);

std::string_view name_of(ir::Bank bank);

/// Appends one labelled line of evidence.
void add_line(Finding& finding, std::string_view label, std::string_view text);

/// These record the instruction in the finding and show it in the message.
void blame_input(Finding& finding, const ir::Program& input, uint32_t instruction);
void blame_output(Finding& finding, const ir::Program& output, uint32_t instruction);

} // namespace regproof::verifier::checking
