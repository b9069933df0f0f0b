#pragma once

#include "verifier/mir/shape.h"
#include "verifier/mir/standing.h"

// The one verdict on a function before and after some of LLVM's passes. LLVM's own verifier sees
// one function, and so cannot tell that a value has changed.
namespace regproof::verifier::mir {

/// What a fault is of.
enum class Offence : uint8_t {
  wrong_code,    ///< An execution goes wrong, or an instruction has changed.
  wrong_claim,   ///< It does only if `killed`, `dead` and added implicit defs are believed.
  inactive_lane, ///< It does only in a lane that is off, and that `V_READLANE` or `V_WRITELANE`
                 ///< touches all the same.
  constraint,    ///< The values are right, but a register is not where it must be.
};

struct Judgement {
  Standing standing = Standing::unjudged;
  std::string reason; ///< Why it is not proved, if it is sampled or unjudged.
  double reached = 1; ///< If it is sampled: the share of its instructions that have run.

  /// If it is faulty, what is worst comes last.
  std::vector<Fault> faults;
  size_t allowed = 0; ///< How many were left out.
  Offence offence = Offence::wrong_code;
  std::optional<unsigned> lane;
  Shape shape; ///< Of wrong code.
  std::vector<std::string> carriers;
  bool is_claim_of_interval = false; ///< The wrong claim is that a part is not live.
  std::vector<Mark> marks;
  /// The last stretch of the lane's path through the output, to draw. It ends with the fault.
  ir::Program path;
};

struct JudgeOptions {
  ir::Header machine; ///< The target, and any limits of the user's.
  RuleSet allowed;
  unsigned runs = 2; ///< Beside a proof. Without one, there are many more.
};

/// Throws `SideError` for what has no known meaning.
Judgement judge(const Function& input, const Function& output, const JudgeOptions& options);

} // namespace regproof::verifier::mir
