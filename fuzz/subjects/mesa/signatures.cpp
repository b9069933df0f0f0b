#include "fuzz/subjects/mesa/signatures.h"

#include "fuzz/subjects/mesa/library.h"

#include <fmt/core.h>

#include <algorithm>

namespace regproof::fuzz::mesa {
namespace {

/// Whether a block reloads a slot in its per-lane code, and fills that slot only behind it.
bool reloads_before_store(const ir::Program& output) {
  std::vector<ir::Location> reloaded;
  for (const ir::Block& block : output.blocks) {
    const auto body =
        std::span(output.instructions).subspan(block.first_instruction, block.instruction_count);
    const auto marker = std::ranges::find(body, ir::Opcode::lanes_end, &ir::Instruction::opcode);
    const auto line_of = [&](const ir::Instruction& instruction) {
      return output.position(output.index_of(instruction)).line;
    };
    reloaded.clear();
    // The judge has moved the marker down, but it keeps its line.
    for (const ir::Instruction& instruction :
         std::span(body.begin(), marker == body.end() ? body.begin() : marker)) {
      const bool is_behind = line_of(instruction) > line_of(*marker);
      if (instruction.opcode == ir::Opcode::reload && !is_behind) {
        reloaded.push_back(output.operands(instruction)[0].at);
      } else if (instruction.opcode == ir::Opcode::spill && is_behind &&
                 std::ranges::count(reloaded, output.results(instruction)[0].at) != 0) {
        return true;
      }
    }
  }
  return false;
}

} // namespace

Failure failure_in(Pass pass, std::string_view rule, std::string_view shape, std::string message) {
  return make_failure(rule, fmt::format("{}/{}", name_of(pass), shape), std::move(message));
}

std::string_view name_of(Pass pass) {
  constexpr std::array kNames{"input", "spill", "ra", "lower"};
  return kNames.at(static_cast<size_t>(pass));
}

std::string rejection_kind(const Compilation& compilation) {
  std::string_view text = compilation.message;
  if (text.starts_with("RA error")) { // Then come the instruction, and the complaint.
    text.remove_prefix(text.find('\n') + 1);
    while (text.starts_with(' ') || text.starts_with("p_parallelcopy\n") ||
           text.starts_with('\t')) {
      text.remove_prefix(std::min(text.size() - 1, text.find('\n')) + 1);
    }
  }
  return std::string(text.substr(
      0,
      std::min({text.find_first_of(":\n"), text.find(" from instruction"), text.find(" in BB")})));
}

Failure failure_of_ending(const Compilation& compilation) {
  const Pass pass = compilation.pass;
  std::string message = describe_ending(compilation);
  switch (compilation.ending) {
  case Ending::rejected:
    return failure_in(pass, pass == Pass::input ? "generator" : "validator",
                      rejection_kind(compilation), std::move(message));
  case Ending::assertion:
    return failure_in(
        pass, "assertion",
        fmt::format("{}/{:.50}", function_name(compilation.reporter), compilation.message),
        std::move(message));
  case Ending::crash:
    return failure_in(pass, "crash", compilation.message, std::move(message));
  default:
    return failure_in(pass, "timeout", "", std::move(message));
  }
}

std::string shape_of_loss(Pass pass, const verifier::aco::CheckedShader& shader,
                          const verifier::Finding& finding) {
  if (pass == Pass::spill && reloads_before_store(shader.output)) {
    return "reload-before-store";
  }
  // What has passed a wrong value on, or what a wrong slot happens to hold, is chance.
  const bool is_vector = verifier::aco::contains(finding.signature, "/vector");
  const bool is_linear = verifier::aco::contains(finding.signature, "/linear");
  const bool is_clobbered = pass == Pass::ra && finding.kind == "clobbered";
  return fmt::format("{}-{}", is_clobbered ? "clobbered" : "lost",
                     is_vector ? "vector" : (is_linear ? "linear" : "scalar"));
}

Failure illegal_code_failure(Pass pass, const verifier::Finding& finding) {
  return failure_in(pass, "illegal-code", fmt::format("{}-{}", name_of(finding.rule), finding.kind),
                    finding.message);
}

} // namespace regproof::fuzz::mesa
