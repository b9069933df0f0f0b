#include "alloc/internal_error.h"
#include "alloc/lower/copy_lowering.h"
#include "fuzz/harness/built_in.h"
#include "fuzz/harness/random_copy.h"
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
bool may_be_refused(const CopyCase& subject) {
  const ir::ParallelCopy& copy = subject.copy;
  ir::RegisterSet spare = copy.dead;
  for (const ir::CopyEntry& entry : copy.entries) {
    if (entry.whole_wave && entry.from.at) {
      spare.remove(entry.from.at, entry.size);
    }
  }
  const bool scc_is_stuck = !spare.contains(ir::kScc) && !spare.contains(ir::kM0) &&
                            !has_dead_register(spare, ir::kVcc, 2) &&
                            !has_dead_register(spare, ir::sgpr(0), copy.files.sgprs);
  const bool bytes_are_stuck = subject.target.generation == ir::Generation::gfx7 &&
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

class CopyHarness : public Harness {
public:
  explicit CopyHarness(const HarnessSettings& settings) : machine_(settings.machine) {}

  Verdict run(std::string_view input, Counters& counters) override {
    const std::optional<CopyCase> subject = parse_copy_case(input);
    if (!subject) {
      return {.accepted = false};
    }
    try {
      return {.failure = judge(*subject, counters)};
    } catch (const alloc::InternalError& error) {
      return {.failure = make_failure("internal", error.what(), error.what())};
    }
  }

  std::optional<std::string> mutate(std::string_view input, uint64_t seed) override {
    const std::optional<CopyCase> subject = parse_copy_case(input);
    return print_copy_case(subject ? mutate_copy(*subject, machine_, seed)
                                   : random_copy(machine_, seed));
  }

  std::optional<std::string> cross_over(std::string_view input, std::string_view donor,
                                        uint64_t seed) override {
    std::optional<CopyCase> subject = parse_copy_case(input);
    const std::optional<CopyCase> other = parse_copy_case(donor);
    if (!subject || !other) {
      return mutate(input, seed);
    }
    for (const ir::CopyEntry& entry : other->copy.entries) {
      subject->copy.entries.push_back(entry);
      if (!is_valid(*subject)) {
        subject->copy.entries.pop_back();
      }
    }
    return print_copy_case(mutate_copy(*subject, machine_, seed));
  }

private:
  std::optional<Failure> judge(const CopyCase& subject, Counters& counters) {
    lowering_.reset_counts();
    const bool lowered =
        lowering_.lower(subject.copy, alloc::Repertoire::of(subject.target), sequence_);
    const alloc::CopyCounts& counts = lowering_.counts();
    counters.add("copies", "refused", lowered ? 0 : 1);
    counters.add("copies", "scc-saves", counts.scc_saves);
    counters.add("copies", "subdword-cycles", counts.subdword_cycles);
    counters.add("copies", "dword-cycles", counts.dword_cycles);
    counters.add("copies", "whole-wave-copies", counts.whole_wave_copies);
    counters.add("copies", "exact-solves", counts.exact_solves);
    if (!lowered) {
      return may_be_refused(subject)
                 ? std::nullopt
                 : std::optional(make_failure("copy", "refused",
                                              "the lowering refused a copy that has every "
                                              "register it needs"));
    }
    const verifier::Findings findings =
        checker_.check_copy(subject.target, subject.copy, sequence_);
    return findings.empty() ? std::nullopt : std::optional(to_failure(findings.front()));
  }

  Machine machine_;
  alloc::CopyLowering lowering_;
  verifier::Checker checker_;
  std::vector<ir::MachineInstruction> sequence_;
};

} // namespace

std::unique_ptr<Harness> make_copy_harness(const HarnessSettings& settings) {
  return std::make_unique<CopyHarness>(settings);
}

} // namespace regproof::fuzz
