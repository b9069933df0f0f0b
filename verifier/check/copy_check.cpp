#include "verifier/check/copy_check.h"

#include "alloc/ir/text.h"
#include "verifier/check/encoding.h"
#include "verifier/check/placement.h"
#include "verifier/check/report.h"

#include <fmt/core.h>

namespace regproof::verifier::checking {
namespace {

std::string describe(Term term) {
  switch (term.kind()) {
  case Term::Kind::constant:
    return fmt::format("the constant {:#04x}", term.payload());
  case Term::Kind::start:
    return fmt::format("what was in {}", term.location() == ir::kScc
                                             ? "scc"
                                             : ir::print_location(term.location(), 1));
  case Term::Kind::truth:
    return fmt::format("whether {} was not zero", ir::print_location(term.location(), kDwordBytes));
  case Term::Kind::sum:
    return "an xor of several bytes";
  default:
    return "something that is no copy of any byte";
  }
}

std::string_view file_name(Location at) {
  if (at.space() != Space::sgpr) {
    return "vector";
  }
  return at.dword() == ir::kScc.dword() ? "scc" : (is_exec(at) ? "exec" : "scalar");
}

bool is_copyable(Location at, unsigned size) {
  return (at.space() == Space::sgpr || at.space() == Space::vgpr) && size != 0 &&
         at.byte() + size <= ir::kMaxVgprs * kDwordBytes;
}

class CopyCheck {
public:
  CopyCheck(const ir::Target& target, const ir::ParallelCopy& copy,
            std::span<const ir::MachineInstruction> instructions, Sequence& sequence)
      : target_(target), copy_(copy), instructions_(instructions), sequence_(sequence) {}

  /// The sequence has been begun.
  std::optional<Finding> run(bool checks_encoding) {
    for (const ir::CopyEntry& entry : copy_.entries) {
      if (!is_copyable(entry.to, entry.size) ||
          (entry.from.at ? !is_copyable(entry.from.at, entry.size) : entry.size > 8)) {
        return make_finding(Rule::form, "structure", "copy",
                            "a parallel copy takes SGPRs, VGPRs and constants of at most 8 bytes");
      }
      if (entry.to == ir::kScc) {
        sequence_.assume_boolean(entry.from.at);
      }
      written_.add(entry.to, entry.size);
      if (entry.whole_wave) {
        written_everywhere_.add(entry.to, entry.size);
      }
    }
    for (uint32_t index = 0; index < instructions_.size(); ++index) {
      if (auto finding = checks_encoding ? check_instruction(index) : std::nullopt) {
        return finding;
      }
      sequence_.step(instructions_[index], index);
    }
    const auto effects = sequence_.finish();
    for (const ir::CopyEntry& entry : copy_.entries) {
      if (auto finding = check_entry(entry)) {
        return finding;
      }
    }
    for (const Effect& effect : effects) {
      if (auto finding = check_bystanders(effect)) {
        return finding;
      }
    }
    return std::nullopt;
  }

private:
  [[nodiscard]] bool within_files(Location at, unsigned size) const {
    for (unsigned byte = 0; at && byte < size; byte += kDwordBytes) {
      const unsigned dword = (at + byte).dword();
      const Space space = at.space();
      if (!(space == Space::vgpr && dword < copy_.files.vgprs) &&
          !(space == Space::lane && dword / ir::kLanesPerVgpr < copy_.files.vgprs) &&
          !(space == Space::sgpr && (dword < copy_.files.sgprs || is_named_register(at + byte)))) {
        return false;
      }
    }
    return true;
  }

  [[nodiscard]] std::optional<Finding> check_instruction(uint32_t index) const {
    const ir::MachineInstruction& instruction = instructions_[index];
    if (static_cast<size_t>(instruction.opcode) >= ir::kOpcodeNames.size()) {
      return make_finding(Rule::copy, "encoding", "", "an opcode is unknown");
    }
    const std::string_view cause = encoding_fault(target_, instruction);
    bool within = within_files(instruction.to, instruction.size);
    for (unsigned i = 0; i < source_count(instruction.opcode); ++i) {
      within = within && within_files(instruction.from[i].at, instruction.source_size());
    }
    if (cause.empty() && within) {
      return std::nullopt;
    }
    Finding finding =
        cause.empty()
            ? make_finding(
                  Rule::copy, "out-of-bounds", name_of(instruction.opcode),
                  fmt::format("the sequence leaves the {} VGPRs and {} SGPRs that it may use",
                              copy_.files.vgprs, copy_.files.sgprs))
            : make_finding(
                  Rule::copy, "encoding", name_of(instruction.opcode),
                  fmt::format("{} cannot encode an instruction: {}", target_.info().name, cause));
    blame(finding, "instruction", index);
    return finding;
  }

  void blame(Finding& finding, std::string_view label, uint32_t index) const {
    finding.output_instruction = index;
    add_line(finding, label,
             fmt::format("{} (number {} of {})", print_machine_instruction(instructions_[index]),
                         index + 1, instructions_.size()));
  }

  [[nodiscard]] Finding mismatch(std::string_view kind, std::string_view complaint, Location byte,
                                 unsigned half, Term wanted, Term found) const {
    const Location dword = byte - byte.byte_in_dword();
    const bool scalar = natural_bank(byte) == ir::Bank::scalar;
    Finding finding = make_finding(
        Rule::copy, kind, half == 0 ? file_name(byte) : "inactive-lanes",
        fmt::format("{} {}{}",
                    scalar ? ir::print_location(dword, kDwordBytes) : ir::print_location(byte, 1),
                    complaint, half == 0 ? "" : " in the inactive lanes"));
    finding.at = byte;
    add_line(finding, "wanted", describe(wanted));
    add_line(finding, "found", describe(found));
    if (const auto writer = sequence_.writer(dword)) {
      blame(finding, "written by", *writer);
    } else {
      add_line(finding, "written by", "nothing");
    }
    return finding;
  }

  [[nodiscard]] std::optional<Finding> check_entry(const ir::CopyEntry& entry) const {
    for (unsigned half = 0; half < (entry.whole_wave ? 2U : 1U); ++half) {
      for (unsigned i = 0; i < entry.size; ++i) {
        const Location to = entry.to + i;
        const Location from = entry.from.at + i;
        const Term wanted =
            entry.from.at ? sequence_.initial(from - from.byte_in_dword())[from.byte_in_dword()]
                          : Term::constant(entry.from.constant >> (8 * i));
        const Term found = sequence_.current(to - to.byte_in_dword(), half)[to.byte_in_dword()];
        if (found != wanted) {
          return mismatch("wrong-result", "does not get its source", to, half, wanted, found);
        }
      }
    }
    return std::nullopt;
  }

  [[nodiscard]] std::optional<Finding> check_bystanders(const Effect& effect) const {
    const Terms before = sequence_.initial(effect.at);
    const bool vector = effect.at.space() == Space::vgpr;
    // A lane that was written may be an inactive one, so nothing frees it.
    const bool lane = effect.at.space() == Space::lane;
    for (unsigned half = 0; half < (vector ? 2U : 1U); ++half) {
      const Terms after = sequence_.current(effect.at, half);
      for (unsigned i = 0; i < kDwordBytes; ++i) {
        const Location byte = effect.at + i;
        const bool free = !lane && (half == 0 ? written_.contains(byte) || copy_.dead.contains(byte)
                                              : written_everywhere_.contains(byte));
        if (after[i] != before[i] && !free) {
          return mismatch("clobber", "is neither a destination nor dead, but changes", byte, half,
                          before[i], after[i]);
        }
      }
    }
    return std::nullopt;
  }

  const ir::Target& target_;
  const ir::ParallelCopy& copy_;
  std::span<const ir::MachineInstruction> instructions_;
  Sequence& sequence_;
  ir::RegisterSet written_;
  ir::RegisterSet written_everywhere_;
};

} // namespace

std::optional<Finding> check_lowered_copy(const ir::Target& target, const ir::ParallelCopy& copy,
                                          std::span<const ir::MachineInstruction> instructions,
                                          Sequence& sequence) {
  sequence.begin(target);
  return CopyCheck(target, copy, instructions, sequence).run(true);
}

bool performs_copy(const ir::Target& target, const ir::ParallelCopy& copy,
                   std::span<const ir::Location> booleans,
                   std::span<const ir::MachineInstruction> steps, Sequence& sequence) {
  sequence.begin(target);
  for (const Location at : booleans) {
    sequence.assume_boolean(at);
  }
  return !CopyCheck(target, copy, steps, sequence).run(false);
}

} // namespace regproof::verifier::checking
