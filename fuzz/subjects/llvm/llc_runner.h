#pragma once

#include "fuzz/subjects/llvm/outcome.h"
#include "verifier/mir/text.h"

#include <functional>
#include <span>

namespace regproof::fuzz::llvm {

/// Their names differ.
using Functions = std::span<const mir::Function* const>;

/// Everything that is known of a case.
struct Examination {
  LlcResult verdict;
  /// Where LLVM's verifier objects: what happens when it is off.
  std::optional<LlcResult> unverified;

  /// For wrong code it ends with the pass; the features of the reduced case come later.
  [[nodiscard]] Failure failure() const;
};

/// Has llc compile functions, and judges what comes out.
class LlcRunner {
public:
  explicit LlcRunner(const Llc& llc) : llc_(llc) {}

  using Enough = std::function<bool(const LlcResult&)>;

  /// A verdict for each function, from as few processes as their failures allow. With
  /// `options.verifiers`, outputs are not judged. A failure that is `enough` leaves the rest
  /// `not_run`.
  std::vector<LlcResult> run(Functions batch, const LlcOptions& options, const Enough& enough = {});

  /// Runs it alone, with LLVM's verifiers and without, and finds the guilty pass.
  Examination examine(const Case& one);

  /// If the last output is wrong, names the pass that takes right code and leaves it so.
  void blame(const Case& one, LlcResult& result);

private:
  struct Job;

  LlcResult run_alone(const Case& one, const LlcOptions& options);
  void run_part(Job& job, std::vector<size_t> part);
  void judge_all(Job& job, std::span<const size_t> part, std::string_view output);

  const Llc& llc_;
};

/// Joins the verdicts of the two runs of one function.
Examination combine(LlcResult verified, LlcResult unverified);

} // namespace regproof::fuzz::llvm
