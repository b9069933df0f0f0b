#include "verifier/mir/comparison.h"

#include "verifier/check/report.h"
#include "verifier/mir/lines.h"
#include "verifier/mir/liveness_claims.h"
#include "verifier/mir/memory_order.h"
#include "verifier/mir/operations.h"
#include "verifier/mir/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

namespace regproof::verifier::mir {
namespace {

bool is_operation(const Line& line) {
  return line.meaning == Meaning::other || line.meaning == Meaning::logic;
}

size_t implicit_operands(const Line& line) {
  return static_cast<size_t>(std::ranges::count_if(line.instruction->operands, &Operand::implicit));
}

/// In wave32 an implicit `$vcc` stands for its low half, unless a pair has been allocated to it.
void keep_whole_vcc(const Operand& old, const Line& line, Operand& now) {
  for (const Operand& printed : line.instruction->operands) {
    if (old.is_virtual() && now.at == ir::kVcc && printed.at == ir::kVcc &&
        printed.def == now.def && printed.bytes.size == old.bytes.size) {
      now.bytes.size = old.bytes.size;
    }
  }
}

Side read_side(const Function& function, const ir::Target& target, bool is_output) {
  try {
    return read_lines(function, target);
  } catch (const ir::InputError& error) {
    throw SideError(error, is_output);
  }
}

class Pairing {
public:
  explicit Pairing(Comparison& comparison) : comparison_(comparison) {}

  void run() {
    std::unordered_map<uint64_t, Line*> originals;
    for_each_operation(comparison_.input, [&](Line& line, uint64_t identity) {
      if (identity != 0) {
        originals[identity] = &line;
      }
    });
    for_each_operation(comparison_.output, [&](Line& line, uint64_t identity) {
      const auto original = originals.extract(identity);
      original.empty() ? add_new(line) : pair(*original.mapped(), line);
    });
    for_each_operation(comparison_.input, [&](const Line& line, uint64_t /*identity*/) {
      if (line.pair == kUnpaired && !line.operation.is_removable &&
          line.meaning != Meaning::logic) {
        report("missing-instruction", "an instruction of the input is gone", &line, nullptr);
      }
    });
  }

private:
  /// One without a number is known by its name and by how many of that name came before. In a
  /// snapshot those are the barriers and their like, on which LLVM allows no number. What is
  /// compared by value has the identity 0, which pairs with nothing.
  template <class Visit> void for_each_operation(Side& side, Visit visit) {
    std::unordered_map<uint64_t, std::pair<uint32_t, uint32_t>>
        seen; // How often, and in which block.
    for (const uint32_t block : blocks_in_order(side)) {
      for (Line& line : side.lines[block]) {
        if (!is_operation(line)) {
          continue;
        }
        const Operation& operation = line.operation;
        const bool writes_exec = line.meaning == Meaning::logic && is_exec(line[0].at);
        uint64_t identity = writes_exec ? 0 : line.instruction->id;
        if (identity == 0 && !operation.is_pure && line.meaning != Meaning::logic) {
          auto& [count, last_block] = seen[operation.name];
          comparison_.is_guess |= !side.function->is_snapshot && !operation.is_ordered &&
                                  count != 0 && last_block == block;
          last_block = block;
          identity = (operation.name + count++) | uint64_t{1} << 63;
        }
        visit(line, identity);
      }
    }
  }

  void report(std::string_view kind, std::string_view message, const Line* original,
              const Line* line) {
    if (comparison_.mismatch) {
      return;
    }
    Fault& fault = comparison_.mismatch.emplace(
        Fault{make_finding(Rule::form, kind, "", std::string(message)),
              (line != nullptr ? line : original)->instruction->position, line != nullptr});
    if (line != nullptr) {
      quote(fault.finding, "output", comparison_.output, *line);
    }
    if (original != nullptr) {
      quote(fault.finding, "input", comparison_.input, *original);
    }
    // Only LLVM knows in which ways it may rewrite arithmetic, or which loads it may repeat.
    comparison_.is_guess |= !comparison_.input.function->is_snapshot &&
                            (line != nullptr ? line : original)->operation.is_removable;
  }

  void add_new(Line& line) {
    // The coalescer notes which part of a recomputed result is wanted, as a further result.
    const std::vector<Operand>& results = line.operation.results;
    const bool has_noted_part = line.instruction->is_pure && results.size() == 2 &&
                                results[1].implicit && results[0].is_physical() &&
                                overlap(results[0], results[1]) &&
                                results[1].bytes.size <= results[0].bytes.size;
    if ((line.operation.is_pure || has_noted_part) && line.meaning != Meaning::logic) {
      // What it really reads besides its operands is exec and the mode, which come first.
      const auto notes =
          std::ranges::count_if(line.instruction->operands, [](const Operand& operand) {
            return operand.implicit && operand.is_register() && !is_exec(operand.at);
          });
      line.operation =
          operation_of(*comparison_.output.function, *line.instruction, comparison_.target,
                       implicit_operands(line) - static_cast<size_t>(notes));
      comparison_.recomputed.insert(line.operation.name);
    } else if (line.meaning != Meaning::logic) {
      report("extra-instruction", "the output has an instruction that the input lacks", nullptr,
             &line);
    }
  }

  void pair(Line& original, Line& line) {
    if (implicit_operands(line) > implicit_operands(original) && line.meaning != Meaning::logic) {
      line.operation = operation_of(*comparison_.output.function, *line.instruction,
                                    comparison_.target, implicit_operands(original));
    }
    const Operation& old = original.operation;
    Operation& now = line.operation;
    for (size_t i = 0; i < std::min(old.inputs.size(), now.inputs.size()); ++i) {
      keep_whole_vcc(old.inputs[i].operand, line, now.inputs[i].operand);
    }
    for (size_t i = 0; i < std::min(old.results.size(), now.results.size()); ++i) {
      keep_whole_vcc(old.results[i], line, now.results[i]);
    }
    const auto input_size = [](const Input& input) { return input.operand.bytes.size; };
    const auto result_size = [](const Operand& result) { return result.bytes.size; };
    if (old.name != now.name || old.first_address != now.first_address || old.quirk != now.quirk ||
        original.meaning != line.meaning || (old.is_ordered && !now.is_ordered) ||
        !std::ranges::equal(old.inputs, now.inputs, {}, input_size, input_size) ||
        !std::ranges::equal(old.results, now.results, {}, result_size, result_size)) {
      report("changed-instruction", "more than the registers of an instruction has changed",
             &original, &line);
    }
    for (size_t i = 0; original.instruction->opcode == line.instruction->opcode &&
                       i < std::min(old.results.size(), now.results.size());
         ++i) {
      line.operation.results[i].early_clobber |= old.results[i].early_clobber;
    }
    original.pair = line.pair = static_cast<uint32_t>(comparison_.pairs.size());
    comparison_.pairs.emplace_back(&original, &line);
  }

  Comparison& comparison_;
};

} // namespace

Comparison::Comparison(const Function& before, const Function& after, const ir::Target& machine)
    : target(machine), input(read_side(before, machine, false)),
      output(read_side(after, machine, true)) {
  Pairing(*this).run();
  mismatch = mismatch ? mismatch : check_memory_order(*this);
  std::vector<ir::Location> reserved = before.reserved;
  std::ranges::sort(reserved);
  find_doubtful_claims(output, reserved);
  const std::set<ir::Location> arguments = live_in_dwords(before);
  defined_at_start.assign(arguments.begin(), arguments.end());
  // The stack pointer and its like, and all that lies behind the numbered SGPRs and vcc.
  std::ranges::copy_if(reserved, std::back_inserter(defined_at_start),
                       [](ir::Location at) { return at.space() == ir::Space::sgpr; });
  for (unsigned number = ir::kVcc.dword() + 2; number < ir::kScc.dword(); ++number) {
    defined_at_start.push_back(ir::sgpr(number));
  }
  std::ranges::sort(defined_at_start);
}

void quote(Finding& finding, std::string_view label, const Side& side, const Line& line) {
  checking::add_line(finding, label,
                     fmt::format("bb.{}: {}", side.function->blocks[line.block].number,
                                 print_instruction(*side.function, *line.instruction)));
}

} // namespace regproof::verifier::mir
