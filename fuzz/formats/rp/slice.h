#pragma once

#include "fuzz/core/dice.h"
#include "fuzz/formats/rp/draft.h"
#include "fuzz/formats/rp/survey.h"
#include "verifier/check/check.h"

namespace regproof::fuzz {

/// Makes a small program of a stretch of a large one. The stretch starts and ends in per-lane code,
/// and flow enters it only at its start and leaves it only at its end. What it reads from before is
/// defined at the top, and what is read after it gets a reader at the bottom, so it keeps its
/// pressure.
class Slicer {
public:
  /// `whole` is a valid input. The slice has at most about `size` of its instructions, and lasts
  /// until the next call. Null if it is not valid, or has lost what made its mask code right.
  const ir::Program* cut(const ir::Program& whole, uint32_t size, Dice& dice);

private:
  [[nodiscard]] ProgramPoint find_end(ProgramPoint first, uint32_t size) const;
  void sort_values(ProgramPoint first, ProgramPoint end, bool keeps_bystanders);
  void copy_code(ProgramPoint first, ProgramPoint end);
  template <class Kind>
  void add_accesses(ir::BlockId block, std::string_view name, std::vector<Kind> Sketch::* list,
                    std::span<const ir::ValueId> values);

  const ir::Program* whole_ = nullptr;
  Survey survey_;
  Survey slice_survey_;
  verifier::Checker checker_;
  Draft draft_;
  Sketch sketch_;
  std::vector<ir::ValueId> incoming_;
  std::vector<ir::ValueId> outgoing_;
  ir::Program slice_;
};

} // namespace regproof::fuzz
