#pragma once

#include "alloc/ir/program.h"
#include "fuzz/report/markup.h"

namespace regproof::fuzz {

struct Fault {
  std::optional<uint32_t> instruction; ///< Of the program that is drawn.
  ir::Location at;                     ///< The faulty byte, if there is one.
  /// The instructions that it quotes, as in "destroyed by: bb1: ...", are tagged.
  std::string message;
};

struct DrawingRequest {
  const ir::Program& program;         ///< Of any stage; it need not be well formed.
  const ir::Program* input = nullptr; ///< What it was made from.
  Fault fault;
  uint32_t most_rows = 0; ///< Of more, those around the fault or else the first are drawn.
  std::string id;         ///< Starts the names of its anchors, so it is unique in a page.
};

/// Registers against instructions, with live ranges, moves, pressure and the fault; or a note on
/// why the program cannot be drawn.
Markup draw_program(const DrawingRequest& request);

} // namespace regproof::fuzz
