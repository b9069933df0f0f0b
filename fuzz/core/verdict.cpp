#include "fuzz/core/verdict.h"

#include "alloc/ir/text.h"
#include "verifier/mir/judge.h"

#include <fmt/core.h>

namespace regproof::fuzz {

constexpr std::string_view kOutputHeading = "\nThe allocator's output:\n";

Evidence evidence_of(std::string heading, const ir::Program& input, const ir::Program& output,
                     const verifier::Finding& finding) {
  return {std::move(heading), ir::print_program(output), ir::print_program(input),
          finding.output_instruction, finding.at};
}

Evidence evidence_of(const verifier::mir::Judgement& judgement) {
  const size_t rows = judgement.path.instructions.size();
  if (rows < 2) {
    return {};
  }
  return {fmt::format("The output of llc, along the path of lane {}", judgement.lane.value_or(0)),
          ir::print_program(judgement.path), "", static_cast<uint32_t>(rows - 2),
          judgement.faults.back().finding.at};
}

void attach_output(Failure& failure, std::string_view output) {
  constexpr size_t kLongestKept = size_t{256} << 10;
  if (output.size() <= kLongestKept) {
    failure.message.append(kOutputHeading)
        .append(output, 0, output.find_last_not_of(" \t\r\n") + 1);
  }
}

SplitMessage split_message(std::string_view message) {
  const size_t at = message.find(kOutputHeading);
  if (at == std::string_view::npos) {
    return {.explanation = message};
  }
  return {message.substr(0, at), message.substr(at + kOutputHeading.size())};
}

} // namespace regproof::fuzz
