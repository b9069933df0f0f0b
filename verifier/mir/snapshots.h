#pragma once

#include "verifier/mir/judge.h"
#include "verifier/mir/text.h"

// What the plug-in prints of a compile: each function after several passes.
namespace regproof::verifier::mir {

struct Snapshot {
  FunctionText text;
  std::string_view pass; ///< As `-stop-after` takes it.
  bool is_reference =
      false; ///< The first, or the one after a pass that changes the meaning on purpose.
};

struct Compile {
  std::string_view name;
  std::string_view number; ///< In its module.
  std::vector<Snapshot> snapshots;
  std::string_view events;  ///< What its passes have done, as words, if the plug-in was asked.
  bool is_complete = false; ///< Else llc has stopped in this function.
};

/// In order. They point into the text. Throws `ir::InputError`.
std::vector<Compile> find_compiles(std::string_view text);

struct CompileJudgement : Judgement {
  std::string pass; ///< The first of the snapshots that is faulty.
  size_t instructions = 0;
  std::vector<std::string>
      earlier_passes;    ///< Those of the snapshots between the reference and that one.
  std::string misled_by; ///< The first of those that has left a wrong live interval, if any has.
  std::string listing;   ///< The body of that one, with its marks.
};

/// It ignores the target of the options, since a snapshot has its own.
CompileJudgement judge_compile(const Compile& compile, JudgeOptions options);

} // namespace regproof::verifier::mir
