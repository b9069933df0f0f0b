#pragma once

#include "fuzz/llvm/features.h"
#include "fuzz/llvm/verdict.h"
#include "verifier/mir/text.h"
#include "verifier/mir/translate.h"
#include "verifier/wave/wave.h"

#include <functional>
#include <span>

namespace regproof::fuzz::llvm {

/// Their names differ.
using Batch = std::span<const mir::Function* const>;

/// One function, and how llc gets it.
struct Case {
  mir::Function function;
  Pipeline pipeline;
  std::string text; ///< If not empty, what llc reads in place of the printed function.
};

/// Everything that is known of a case.
struct Examination {
  Verdict verdict;
  /// Where LLVM's verifier objects: what happens when it is off.
  std::optional<Verdict> unverified;

  /// For wrong code it ends with the pass; the features of the reduced case come later.
  [[nodiscard]] Failure failure() const;
};

/// Has llc compile functions, and judges what comes out. It is for one thread.
class Examiner {
public:
  explicit Examiner(const Llc& llc) : llc_(llc) {}

  [[nodiscard]] const Llc& llc() const { return llc_; }

  using Enough = std::function<bool(const Verdict&)>;

  /// A verdict for each function, from as few processes as their failures allow. With
  /// `pipeline.verifiers`, outputs are not judged. A failure that is `enough` leaves the rest
  /// `not_run`.
  std::vector<Verdict> run(Batch batch, const Pipeline& pipeline, const Enough& enough = {});

  /// Runs it alone, with LLVM's verifiers and without, and finds the guilty pass.
  Examination examine(const Case& subject);

  /// The pass that takes right code and leaves it wrong, for a case whose last output is wrong.
  std::string guilty_pass(const Case& subject);

  /// Whether the function is a valid program.
  bool is_valid(const mir::Function& function, ir::Target target);

private:
  struct Job;

  Verdict run_alone(const Case& subject, const Pipeline& pipeline);
  void run_part(Job& job, std::vector<size_t> part);
  void judge_all(Job& job, std::span<const size_t> part, std::string_view output);
  Verdict judge(const mir::Function& input, const mir::FunctionText& output, ir::Target target);

  const Llc& llc_;
  verifier::Checker checker_;
  verifier::Interpreter interpreter_;
};

/// Joins the verdicts of the two runs of one function.
Examination combine(Verdict verified, Verdict unverified);

} // namespace regproof::fuzz::llvm
