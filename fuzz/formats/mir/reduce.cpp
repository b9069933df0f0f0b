#include "fuzz/formats/mir/case.h"
#include "fuzz/formats/mir/edits.h"
#include "verifier/mir/meaning.h"
#include "verifier/mir/translate.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace regproof::fuzz::llvm {
namespace {

/// Starting llc costs as much as compiling this many small functions.
constexpr size_t kCandidatesPerRun = 64;
/// Where success ends llc, those after the first to succeed are read in vain.
constexpr size_t kCandidatesPerFatalRun = 24;

class FunctionReducer {
public:
  FunctionReducer(Case best, const Oracle& oracle)
      : oracle_(oracle), options_(std::move(best.options)), function_(std::move(best.function)) {}

  void run() {
    prepare_for_edits(function_);
    do {
      if (std::exchange(options_.scheduler, false)) {
        options_.scheduler = offer({&function_, 1}).kept.empty();
      }
    } while (sweep());
    fall_through(function_);
    offer({&function_, 1});
  }

private:
  static std::array<size_t, 4> cost(const mir::Function& function) {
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
    return {function.instruction_count(), operands, features_of(function).count(), oddities};
  }

  /// Nothing if the edit does not apply, or gives nothing valid and cheaper.
  std::optional<mir::Function> edited(mir::Function function, const Edit& edit) {
    try {
      const auto before = cost(function);
      if (edit(function)) {
        repair(function);
        if (cost(function) < before) {
          translate_input(function, options_.target, checker_);
          return function;
        }
      }
    } catch (const ir::InputError&) {
      return std::nullopt;
    }
    return std::nullopt;
  }

  Survivors offer(std::span<const mir::Function> functions) {
    std::vector<Candidate> candidates;
    for (mir::Function function : functions) {
      function.name = candidates.empty() ? "f" : fmt::format("f{}", candidates.size());
      renumber(function);
      candidates.push_back({print_case(function, options_), function.instruction_count()});
    }
    return candidates.empty() ? Survivors() : oracle_(candidates);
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
    if (const std::vector<size_t> kept = offer(chain).kept; !kept.empty()) {
      function_ = std::move(chain[kept[0]]);
    }
  }

  /// Tries every edit once. True if any helped.
  bool sweep() {
    prepare_for_edits(function_);
    const std::vector<Edit> edits =
        list_edits(function_, options_.target.info().vgpr_tuple_alignment > 1);
    bool helped = false;
    for (size_t next = 0; next < edits.size();) {
      std::vector<mir::Function> candidates;
      std::vector<size_t> origins;
      for (; next < edits.size() && candidates.size() < per_run_; ++next) {
        if (std::optional<mir::Function> candidate = edited(function_, edits[next])) {
          candidates.push_back(*std::move(candidate));
          origins.push_back(next);
        }
      }
      const auto [kept, tried] = offer(candidates);
      if (kept.empty()) {
        continue;
      }
      helped = true;
      function_ = std::move(candidates[kept[0]]);
      std::vector<const Edit*> others;
      for (size_t i = 1; i < kept.size(); ++i) {
        others.push_back(&edits[origins[kept[i]]]);
      }
      if (tried < candidates.size()) {
        next = origins[tried];
        per_run_ = kCandidatesPerFatalRun;
      }
      take_together(others);
    }
    return helped;
  }

  const Oracle& oracle_;
  LlcOptions options_;
  mir::Function function_;
  verifier::Checker checker_;
  size_t per_run_ = kCandidatesPerRun;
};

} // namespace

void reduce(Case best, const Oracle& oracle) {
  FunctionReducer(std::move(best), oracle).run();
}

} // namespace regproof::fuzz::llvm
