#pragma once

#include "verifier/mir/execution/execute.h"

// What kind of edit has made an execution go wrong. It is read from the witness alone, so it is the
// same for a case as it was found and as it is reduced.
namespace regproof::verifier::mir {

struct Shape {
  std::string_view name; ///< For signatures.
  std::string story;     ///< A few sentences for a bug report.
};

Shape shape_of(const Comparison& comparison, const execution::Witness& witness);

/// The virtual registers through which the input brings the value that is lost.
std::vector<std::string> carriers_of(const Comparison& comparison,
                                     const execution::Witness& witness);

/// An instruction of the output that has a part in a fault.
struct Mark {
  ir::SourcePosition position;
  size_t rank = 0; ///< Among all instructions of the function, from 0.
  std::string note;
};

std::vector<Mark> marks_of(const Comparison& comparison, const execution::Witness& witness);

} // namespace regproof::verifier::mir
