#include "alloc/internal_error.h"
#include "alloc/ir/text.h"
#include "alloc/lower/copy_lowering.h"
#include "fuzz/subjects/builtin/lowered_copy.h"
#include "fuzz/subjects/builtin/subjects.h"
#include "verifier/check/check.h"

namespace regproof::fuzz {
namespace {

bool has_dead_register(const ir::RegisterSet& dead, ir::Location first, unsigned count) {
  for (unsigned number = 0; number < count; ++number) {
    if (dead.bytes_of_register(first + number * ir::kDwordBytes) == 0xF) {
      return true;
    }
  }
  return false;
}

/// Whether the copy may need a register that it is not given, as `CopyLowering::lower` has it.
bool may_be_refused(const CopyCase& one) {
  const ir::ParallelCopy& copy = one.copy;
  ir::RegisterSet spare = copy.dead;
  for (const ir::CopyEntry& entry : copy.entries) {
    if (entry.whole_wave && entry.from.at) {
      spare.remove(entry.from.at, entry.size);
    }
  }
  const bool scc_is_stuck = !spare.contains(ir::kScc) && !spare.contains(ir::kM0) &&
                            !has_dead_register(spare, ir::kVcc, 2) &&
                            !has_dead_register(spare, ir::sgpr(0), copy.files.sgprs);
  const bool bytes_are_stuck = one.target.generation == ir::Generation::gfx7 &&
                               !has_dead_register(spare, ir::vgpr(0), copy.files.vgprs);
  return std::ranges::any_of(copy.entries, [&](const ir::CopyEntry& entry) {
    if (entry.whole_wave) {
      return scc_is_stuck || entry.from.at.space() == ir::Space::sgpr;
    }
    if (entry.to.space() == ir::Space::sgpr) {
      return scc_is_stuck && entry.from.at;
    }
    return bytes_are_stuck &&
           (entry.to.byte() | entry.from.at.byte() | entry.size) % ir::kDwordBytes != 0;
  });
}

class CopySubject : public Subject {
public:
  Verdict run(std::string_view input, Counters& counters) override {
    const std::optional<CopyCase> one = parse_copy_case(input);
    if (!one) {
      return {.accepted = false};
    }
    try {
      return judge(*one, counters);
    } catch (const alloc::InternalError& error) {
      return {.failure = make_failure("internal", error.what(), error.what())};
    }
  }

private:
  Verdict judge(const CopyCase& one, Counters& counters) {
    // With new memory, what a sanitizer sees depends on the case alone.
    alloc::CopyLowering lowering;
    std::vector<ir::MachineInstruction> sequence;
    const bool lowered = lowering.lower(one.copy, alloc::Repertoire::of(one.target), sequence);
    const alloc::CopyCounts& counts = lowering.counts();
    counters.add("copies", "refused", lowered ? 0 : 1);
    counters.add("copies", "scc-saves", counts.scc_saves);
    counters.add("copies", "subdword-cycles", counts.subdword_cycles);
    counters.add("copies", "dword-cycles", counts.dword_cycles);
    counters.add("copies", "whole-wave-copies", counts.whole_wave_copies);
    counters.add("copies", "exact-solves", counts.exact_solves);
    if (!lowered) {
      return may_be_refused(one)
                 ? Verdict{}
                 : Verdict{.failure = make_failure("copy", "refused",
                                                   "the lowering refused a copy that has every "
                                                   "register it needs")};
    }
    const verifier::Findings findings = checker_.check_copy(one.target, one.copy, sequence);
    if (findings.empty()) {
      return {};
    }
    const verifier::Finding& first = findings.front();
    return {.failure = to_failure(first),
            .evidence = {"The lowered copy", ir::print_program(as_program(one, sequence)), "",
                         1 + first.output_instruction.value_or(sequence.size()), first.at}};
  }

  verifier::Checker checker_;
};

} // namespace

std::unique_ptr<Subject> make_copy_subject(const HarnessSettings& /*settings*/) {
  return std::make_unique<CopySubject>();
}

} // namespace regproof::fuzz
