#include "verifier/mir/shape.h"

#include <fmt/core.h>

#include <algorithm>

namespace regproof::verifier::mir {
namespace {

/// Whether lanes that the program has turned off are on at this line.
bool runs_in_whole_wave(const Side& side, const Line& line) {
  bool is_inside = false;
  for (const Line* before = side.lines[line.block].data(); before != &line; ++before) {
    const std::string& opcode = before->instruction->opcode;
    is_inside =
        opcode.starts_with("ENTER_STRICT_") || (is_inside && !opcode.starts_with("EXIT_STRICT_"));
  }
  return is_inside;
}

/// Whether the line has run while only whole-wave mode had the lane on.
bool has_run_while_asleep(std::span<const execution::PathStep> path, const Line& line) {
  bool is_woken = false;
  for (const execution::PathStep& step : path) {
    const std::string& opcode = step.line->instruction->opcode;
    is_woken = opcode.starts_with("ENTER_STRICT_")
                   ? !step.is_on
                   : is_woken && !opcode.starts_with("EXIT_STRICT_");
    if (is_woken && step.line == &line) {
      return true;
    }
  }
  return false;
}

bool is_helper_lane(std::span<const execution::PathStep> path) {
  return std::ranges::adjacent_find(path, [](const auto& step, const auto& next) {
           return !step.is_on && next.is_on && step.line->instruction->opcode.starts_with("S_WQM_");
         }) != path.end();
}

bool is_constant(const Line& line) {
  return line.meaning == Meaning::move && !line.move.sources.front().is_storage();
}

/// For a line that has run with too few lanes on.
std::string_view name_of_miss(const Side& side, const Line& line) {
  const std::vector<Line>& lines = side.lines[line.block];
  for (const Line* later = &line + 1; later != lines.data() + lines.size(); ++later) {
    if (std::ranges::any_of(later->instruction->operands, [](const Operand& operand) {
          return operand.def && operand.is_physical() && is_exec(operand.at);
        })) {
      const std::string& opcode = later->instruction->opcode;
      if (opcode.starts_with("S_MOV_") || opcode.starts_with("S_OR_")) {
        return opcode.ends_with("_term") ? "move-above-exec-terminator" : "move-above-exec-restore";
      }
      break;
    }
  }
  return line.meaning == Meaning::other || is_constant(line) ? "remat-misses-lane"
                                                             : "move-misses-lane";
}

bool moves_half(const Line* line) {
  return std::ranges::any_of(line->move.sources,
                             [](const Operand& part) { return part.bytes.size < ir::kDwordBytes; });
}

} // namespace

Shape shape_of(const Comparison& comparison, const execution::Witness& witness) {
  const unsigned lane = witness.lane;
  const auto has_writer = [&witness](const auto& test) {
    return std::ranges::any_of(witness.writers, [&](const Line* line) { return test(*line); });
  };
  if (witness.fault.finding.rule == Rule::form) {
    return {"changed-flow",
            "The output does not run the instructions of the input in their order."};
  }
  if (witness.is_undefined && witness.missed == nullptr &&
      has_writer([](const Line& line) { return line.operation.clobbers != nullptr; })) {
    return {"clobbered-by-call",
            "A value stays across a call in a register that the callee may overwrite."};
  }
  if (witness.has_lanes && is_helper_lane(witness.path)) {
    return {
        "helper-lane",
        fmt::format("Lane {} is a helper, which whole-quad mode turns on and exact mode off. The "
                    "allocation does not keep its value from one mode to the other. That shows "
                    "in the picture if the value feeds a derivative or a branch.",
                    lane)};
  }
  if (has_writer([](const Line& line) { return line.meaning == Meaning::restore_from_lane; })) {
    return {"spill-lane",
            "A scalar value is spilled to a lane of a VGPR. When it is read back, that "
            "lane no longer holds it, so the whole wave goes on with a wrong value."};
  }
  if (!witness.operand || (!witness.has_lanes && !witness.writers.empty() &&
                           witness.writers[0]->meaning == Meaning::logic)) {
    return {"wrong-mask",
            fmt::format("A mask or a condition is not that of the input, so lane {} runs code that "
                        "it must skip, or skips code that it must run.",
                        lane)};
  }
  // In a loop, a sleeping lane also misses the later trips of the move that gave it the value.
  const bool is_destroyed_asleep = has_writer([&witness](const Line& line) {
    return (line.is_whole_wave && line.meaning == Meaning::save) ||
           has_run_while_asleep(witness.path, line);
  });
  if (witness.missed != nullptr && !is_destroyed_asleep) {
    return {name_of_miss(comparison.output, *witness.missed),
            fmt::format("The instruction that should bring the value runs while lane {0} is off. "
                        "When lane {0} is on again, it reads what was there before.",
                        lane)};
  }
  if (witness.has_lanes && has_writer([&](const Line& line) {
        return line.is_whole_wave || runs_in_whole_wave(comparison.output, line);
      })) {
    return {"whole-wave-write",
            fmt::format("A register or a slot is written while all lanes are on. The "
                        "program has lane {} off there, and that lane keeps another value in that "
                        "place, which is destroyed.",
                        lane)};
  }
  const std::string where = witness.has_lanes ? fmt::format("In lane {}", lane) : "In all lanes";
  const auto starts_as_constant = [](const std::vector<const Line*>& lines) {
    return !lines.empty() && is_constant(*lines.back());
  };
  const auto has_literal = [](const Line* line) {
    return std::ranges::any_of(line->operation.inputs,
                               [](const Input& input) { return !input.operand.is_storage(); });
  };
  // Plain MIR has a multiply-add followed by its value, so a wrong fold shows only at its reader.
  const bool is_folded =
      !witness.writers.empty() && !witness.sources.empty() &&
      witness.writers.back()->pair == kUnpaired && has_literal(witness.writers.back()) &&
      witness.writers.back()->operation.name == witness.sources.back()->operation.name;
  if (!witness.operand->is_storage() || is_folded ||
      ((has_literal(witness.path.back().line) || starts_as_constant(witness.writers)) &&
       starts_as_constant(witness.sources))) {
    return {"wrong-constant", where + ", an instruction gets another constant than in the input."};
  }
  const bool is_half = (witness.has_lanes && witness.is_half) ||
                       std::ranges::any_of(witness.writers, moves_half) ||
                       std::ranges::any_of(witness.sources, moves_half);
  return {is_half ? "lost-half" : "lost-value",
          where + ", a value is still needed, but the register that is read for it "
                  "has been overwritten, or has never been given it."};
}

std::vector<std::string> carriers_of(const Comparison& comparison,
                                     const execution::Witness& witness) {
  std::vector<std::string> names;
  for (const Line* source : witness.sources) {
    for (const Operand& operand : source->instruction->operands) {
      if (operand.def && operand.is_virtual()) {
        names.push_back(comparison.input.function->registers[operand.index].name);
      }
    }
  }
  return names;
}

std::vector<Mark> marks_of(const Comparison& comparison, const execution::Witness& witness) {
  std::vector<std::pair<const Line*, std::string>> notes;
  if (!witness.path.empty()) {
    notes.emplace_back(witness.path.back().line,
                       fmt::format("goes wrong in lane {}", witness.lane));
  }
  if (witness.missed != nullptr) {
    notes.emplace_back(witness.missed, fmt::format("runs while lane {} is off", witness.lane));
  }
  for (const Line* writer : witness.writers) {
    notes.emplace_back(writer, writer == witness.writers.back() ? "writes the wrong value"
                                                                : "moves the wrong value");
  }
  std::vector<Mark> marks;
  size_t rank = 0;
  for (const Block& block : comparison.output.function->blocks) {
    for (const Instruction& instruction : block.instructions) {
      const auto note = std::ranges::find(
          notes, &instruction, [](const auto& entry) { return entry.first->instruction; });
      if (note != notes.end()) {
        marks.push_back({instruction.position, rank, note->second});
      }
      ++rank;
    }
  }
  return marks;
}

} // namespace regproof::verifier::mir
