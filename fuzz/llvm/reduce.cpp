#include "fuzz/llvm/reduce.h"

#include "fuzz/llvm/edits.h"
#include "verifier/mir/meaning.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>

namespace regproof::fuzz::llvm {
namespace {

/// Starting llc costs as much as compiling this many small functions.
constexpr size_t kCandidatesPerRun = 64;
/// Where success ends llc, those after the first to succeed are read in vain.
constexpr size_t kCandidatesPerFatalRun = 24;

struct OutOfTime {};

class Reducer {
public:
  Reducer(Examiner& examiner, Reduced& best, Seconds budget)
      : examiner_(examiner), best_(best), goal_(best.examination), budget_(budget),
        pipeline_(best.smallest.pipeline), function_(best.smallest.function) {}

  void run() {
    best_.smallest.text.clear();
    prepare_for_edits(function_);
    // Ridding a large function of a feature would take many edits, or keep it from shrinking.
    for (const bool features_first : {false, true}) {
      features_first_ = features_first;
      do {
        try_without_scheduler();
      } while (sweep());
    }
    std::vector candidates{function_};
    fall_through(candidates[0]);
    if (!survivors(candidates).empty()) {
      function_ = std::move(candidates[0]);
    }
  }

private:
  [[nodiscard]] std::array<size_t, 5> cost(const mir::Function& function) const {
    size_t operands = (function.vgpr_cap ? 1U : 0U) + (function.sgpr_cap ? 1U : 0U);
    size_t oddities = 0;
    for (const mir::Block& block : function.blocks) {
      for (const mir::Instruction& instruction : block.instructions) {
        operands += instruction.operands.size();
        const mir::Meaning meaning = instruction.meaning;
        oddities += meaning == mir::Meaning::opaque || meaning == mir::Meaning::end ? 0 : 2;
        for (const mir::Operand& operand : instruction.operands) {
          oddities += size_t{operand.undef} + size_t{operand.early_clobber} +
                      size_t{operand.tied_def != ir::kNoOperand} +
                      size_t{function.is_part(operand)};
        }
      }
    }
    const size_t features = features_of(function).count();
    return {features_first_ ? features : 0, function.instruction_count(), operands, features,
            oddities};
  }

  /// Nothing if the edit does not apply, or gives nothing valid and cheaper.
  std::optional<mir::Function> edited(mir::Function function, const Edit& edit) {
    try {
      const auto before = cost(function);
      if (edit(function)) {
        repair(function);
        if (cost(function) < before && examiner_.is_valid(function, pipeline_.target)) {
          return function;
        }
      }
    } catch (const ir::InputError&) {
      return std::nullopt;
    }
    return std::nullopt;
  }

  /// Keeps those of `indices` for which llc gives `wanted`. If that ends the process, it keeps only
  /// the first.
  void filter(std::span<const mir::Function> candidates, std::vector<size_t>& indices,
              bool verifiers, const Verdict& wanted, const std::string& stop_after = "") {
    if (Clock::now() - start_ > budget_) {
      throw OutOfTime();
    }
    const bool ends_llc =
        wanted.outcome >= Outcome::verifier && wanted.outcome <= Outcome::out_of_memory;
    const auto matches = [&](const Verdict& verdict) {
      return verdict.outcome == wanted.outcome &&
             (ends_llc ? verdict.signature() == wanted.signature()
                       : verdict.detail == wanted.detail);
    };
    std::vector<const mir::Function*> batch;
    batch.reserve(indices.size());
    for (const size_t index : indices) {
      batch.push_back(&candidates[index]);
    }
    Pipeline pipeline = pipeline_;
    pipeline.verifiers = verifiers;
    pipeline.stop_after = stop_after;
    const std::vector<Verdict> verdicts =
        examiner_.run(batch, pipeline, ends_llc ? Examiner::Enough(matches) : nullptr);
    size_t next = 0;
    std::erase_if(indices, [&](size_t) { return !matches(verdicts[next++]); });
  }

  /// Some of those that still show the fault, in order; at least the first.
  std::vector<size_t> survivors(std::span<mir::Function> candidates) {
    std::vector<size_t> indices;
    for (mir::Function& candidate : candidates) {
      candidate.name = fmt::format("f{}", indices.size());
      indices.push_back(indices.size());
    }
    best_.tries += candidates.size();
    const Outcome outcome = goal_.verdict.outcome;
    if (goal_.unverified && goal_.unverified->is_fault()) {
      // The run without verifiers is the cheaper sieve.
      filter(candidates, indices, false, *goal_.unverified);
      filter(candidates, indices, true, goal_.verdict);
    } else if (outcome >= Outcome::verifier && outcome <= Outcome::out_of_memory) {
      filter(candidates, indices, true, goal_.verdict);
    } else {
      // Passes of the allocator itself run several times, and are not told apart.
      if (const std::string& pass = goal_.verdict.pass;
          std::ranges::count(passes_of(examiner_.llc(), pipeline_), pass) != 0) {
        filter(candidates, indices, false, goal_.verdict, pass);
      }
      filter(candidates, indices, false, goal_.verdict);
      if (outcome != Outcome::invalid_input) {
        filter(candidates, indices, true, {Outcome::passed});
      }
    }
    return indices;
  }

  void try_without_scheduler() {
    if (!pipeline_.scheduler) {
      return;
    }
    // An interrupt must leave a pipeline that shows the fault.
    struct Restore {
      bool& scheduler;
      bool needed = true;
      ~Restore() { scheduler = needed; }
    } restore{pipeline_.scheduler};
    pipeline_.scheduler = false;
    std::vector candidates{function_};
    restore.needed = survivors(candidates).empty();
  }

  /// Edits that each keep the fault mostly do so together. Tries the longest chain of them first.
  void take_together(std::span<const Edit* const> edits) {
    std::vector<mir::Function> chain;
    for (const Edit* edit : edits) {
      if (auto next = edited(chain.empty() ? function_ : chain.back(), *edit)) {
        chain.push_back(*std::move(next));
      }
    }
    std::ranges::reverse(chain);
    if (const std::vector<size_t> kept = survivors(chain); !kept.empty()) {
      function_ = std::move(chain[kept[0]]);
    }
  }

  /// Tries every edit once. True if any helped.
  bool sweep() {
    prepare_for_edits(function_);
    const std::vector<Edit> edits =
        list_edits(function_, pipeline_.target.info().vgpr_tuple_alignment > 1);
    const bool fatal = goal_.verdict.outcome >= Outcome::verifier;
    const size_t most = fatal ? kCandidatesPerFatalRun : kCandidatesPerRun;
    bool helped = false;
    for (size_t next = 0; next < edits.size();) {
      std::vector<mir::Function> candidates;
      std::vector<size_t> origins;
      for (; next < edits.size() && candidates.size() < most; ++next) {
        if (std::optional<mir::Function> candidate = edited(function_, edits[next])) {
          candidates.push_back(*std::move(candidate));
          origins.push_back(next);
        }
      }
      const std::vector<size_t> kept = survivors(candidates);
      if (kept.empty()) {
        continue;
      }
      helped = true;
      function_ = std::move(candidates[kept[0]]);
      std::vector<const Edit*> others;
      for (size_t i = 1; i < kept.size(); ++i) {
        others.push_back(&edits[origins[kept[i]]]);
      }
      if (fatal) {
        next = origins[kept[0]] + 1; // llc never got to the rest.
      }
      take_together(others);
    }
    return helped;
  }

  Examiner& examiner_;
  Reduced& best_;
  const Examination goal_;
  Seconds budget_;
  Clock::time_point start_ = Clock::now();
  Pipeline& pipeline_;
  mir::Function& function_;
  bool features_first_ = false;
};

} // namespace

Features features_of(const Case& subject) {
  Features features = features_of(subject.function);
  features.add(Feature::scheduler, subject.pipeline.scheduler);
  return features;
}

Failure Reduced::failure() const {
  Failure failure = examination.failure();
  if (finished && needs_features(examination.verdict.outcome)) {
    const std::vector<std::string_view> names = features_of(smallest).names();
    failure.signature += fmt::format("/{}{}", fmt::join(names, "+"), names.empty() ? "plain" : "");
  }
  return failure;
}

Reduced reduce(Examiner& examiner, const Case& subject, const Examination& examination,
               Seconds budget) {
  Reduced best{subject, examination};
  try {
    try {
      Reducer(examiner, best, budget).run();
      best.finished = true;
    } catch (const OutOfTime&) {
      best.finished = false;
    }
    best.smallest.function.name = "f";
    renumber(best.smallest.function);
    // Every candidate ran in a batch, but the report must hold for the file alone.
    Examination last = examiner.examine(best.smallest);
    if (last.verdict.outcome != examination.verdict.outcome) {
      return {subject, examination, false, best.tries};
    }
    best.examination = std::move(last);
  } catch (const Interrupted&) {
    best.finished = false;
  }
  return best;
}

std::string print_case(const Llc& llc, const Case& subject, const Failure& failure) {
  Pipeline pipeline = subject.pipeline;
  pipeline.verifiers = true;
  // A build of one's own is `llc` to LLVM's test runner.
  const bool is_packaged = std::filesystem::path(llc.path).filename() == llc.harness();
  const std::string program = is_packaged ? llc.harness() : "llc";
  std::string text = fmt::format("{}\n#\n# {}\n# LLVM {}: ", run_line(program, llc, pipeline),
                                 failure.signature, llc.version);
  for (const char c : failure.message) {
    text += c == '\n' ? std::string_view("\n# ") : std::string_view(&c, 1);
  }
  return text + '\n' + print_function(subject.function);
}

} // namespace regproof::fuzz::llvm
