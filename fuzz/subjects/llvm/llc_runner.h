#pragma once

#include "fuzz/subjects/llvm/examination.h"
#include "verifier/mir/text.h"

#include <functional>
#include <span>

namespace regproof::fuzz::llvm {

/// Their names differ.
using Functions = std::span<const mir::Function* const>;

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

  void bisect(const Case& one, LlcResult& result);
  LlcResult run_alone(const Case& one, const LlcOptions& options);
  void run_part(Job& job, std::vector<size_t> part);
  void judge_all(Job& job, std::span<const size_t> part, std::string_view output);

  const Llc& llc_;
};

Kernel kernel_of(const Llc& llc, const Case& one);

} // namespace regproof::fuzz::llvm
