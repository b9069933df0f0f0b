#pragma once

#include "fuzz/cli/results.h"
#include "fuzz/formats/load.h"
#include "fuzz/prove/judge.h"

#include <map>

namespace regproof::cli {

/// The part of `check` that has the copies of a dump lowered, judges them, and holds the small ones
/// against the shortest sequence.
class DumpCopies {
public:
  DumpCopies(fuzz::CopyLowerer lowerer, std::string file, Results& results)
      : lowerer_(std::move(lowerer)), file_(std::move(file)), results_(results) {}

  [[nodiscard]] const fuzz::CopyLowerer& lowerer() const { return lowerer_; }

  /// Returns how many findings it has added. Those of the `allowed` rules are only counted.
  size_t add(const ir::Target& target, std::span<const verifier::aco::CopySite> copies,
             const verifier::RuleSet& allowed, size_t& allowed_count);
  void finish();

private:
  std::optional<unsigned> optimum_of(const ir::Target& target, ir::ParallelCopy copy,
                                     size_t known_length);

  fuzz::CopyLowerer lowerer_;
  std::string file_;
  Results& results_;
  fuzz::CopyJudge prover_{verifier::kDefaultResourceLimit / 10};
  std::map<std::string, std::optional<unsigned>> optima_; ///< By the text of a problem.
  size_t judged_ = 0;
  size_t instructions_ = 0;
  size_t compared_ = 0;
  size_t compared_instructions_ = 0;
  size_t above_optimum_ = 0;
};

} // namespace regproof::cli
