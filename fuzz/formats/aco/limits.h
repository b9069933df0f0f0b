#pragma once

#include "fuzz/formats/aco/case.h"

namespace regproof::fuzz::mesa {

/// Turns a case's wishes into the sizes of the two files. ACO assumes that any one instruction fits
/// beside the linear VGPRs and the spiller's own registers, as it does on every chip. A lowered
/// limit that broke this would blame ACO for our choice, so it is raised until it does not.
class LimitChooser {
public:
  explicit LimitChooser(const ShaderCase& shader);

  /// `demand` is ACO's own count, before spilling.
  [[nodiscard]] ir::RegisterCounts choose(ir::RegisterCounts demand, ir::RegisterCounts real) const;

private:
  RegisterLimit vgprs_;
  RegisterLimit sgprs_;
  unsigned wave_size_;
  ir::RegisterCounts pinned_;  ///< Just beyond the last argument or pin.
  ir::RegisterCounts working_; ///< The most that cannot be spilled at one instruction.
};

} // namespace regproof::fuzz::mesa
