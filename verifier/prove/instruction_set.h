#pragma once

#include "verifier/prove/encoding.h"

#include <string>

namespace regproof::verifier {

/// The instructions among which a sequence is claimed to be shortest. `docs/proving.md` lists them.
struct InstructionSet {
  ir::Target target;
  /// Only instructions that move whole aligned groups of this many bytes count: 1, 2 or 4.
  unsigned unit = 1;
  /// Leaves out constant operands, masks, shifts, scc as data and 64-bit vector moves.
  bool basic = false;

  [[nodiscard]] bool contains(const ir::MachineInstruction& instruction) const;
  /// Such as `gfx10, 16-bit units`.
  [[nodiscard]] std::string name() const;

  bool operator==(const InstructionSet&) const = default;
};

} // namespace regproof::verifier
