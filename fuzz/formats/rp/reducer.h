#pragma once

#include "fuzz/formats/rp/editor.h"
#include "fuzz/formats/rp/reduce.h"
#include "fuzz/formats/rp/simpler.h"

namespace regproof::fuzz {

/// The best program so far, and the way to try for a better one.
class Reducer {
public:
  Reducer(const ir::Program& program, const Predicate& still_fails);

  Draft draft;
  Editor editor{draft};

  /// Calls `edit`, which returns whether it changed the draft. The outcome becomes the best program
  /// if it is valid, weighs less and still fails.
  template <class Edit> bool attempt(Edit edit) {
    const bool better = edit() && judge(Labels::keep);
    if (!better) {
      editor.revert();
    }
    return better;
  }
  void tighten_labels();

  [[nodiscard]] const ir::Program& best() const { return best_; }
  [[nodiscard]] const Complexity& weight() const { return weight_; }
  [[nodiscard]] uint64_t calls() const { return calls_; }

private:
  bool judge(Labels labels);

  const Predicate& still_fails_;
  uint64_t calls_ = 0;
  ir::Program best_;
  ir::Program candidate_;
  Complexity weight_;
};

/// For a large program, where each try is dear: all kinds of long steps come before any short one.
void reduce_coarsely(Reducer& reducer);

/// Each pass goes over the program once.
void reduce_header(Reducer& reducer);
void reduce_flow(Reducer& reducer);
void erase_runs(Reducer& reducer);
void erase_singles(Reducer& reducer);
void simplify_instructions(Reducer& reducer);
void fuse_instructions(Reducer& reducer);
void narrow_values(Reducer& reducer);

} // namespace regproof::fuzz
