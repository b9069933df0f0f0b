#pragma once

#include "verifier/mir/comparison.h"
#include "verifier/mir/proof/terms.h"

// A function as three kinds of step on cells of one dword. Slots, the lanes that hold spilled
// SGPRs, and the operands of phis on their way to their block are cells like the registers.
namespace regproof::verifier::mir::proof {

/// SGPRs, VGPRs and AGPRs come first, by their numbers.
constexpr uint32_t kPhysicalCells = 3 * ir::kMaxVgprs;
constexpr uint32_t kExecCell = ir::kExec.dword();

/// A cell, a half of one, or a constant.
struct Ref {
  enum class Part : uint8_t { whole, low, high, constant };

  uint32_t index = 0; ///< Of a cell, or the constant's term.
  Part part = Part::whole;

  [[nodiscard]] bool is_cell() const { return part != Part::constant; }
};

struct Step {
  enum class Kind : uint8_t {
    copy,  ///< In parallel.
    logic, ///< Reads two masks, and writes one and perhaps scc.
    operation,
    condition, ///< Reads what the block's branch tests.
  };

  Kind kind = Kind::copy;
  Logic logic = Logic::and_;
  bool is_whole_wave = false;
  /// Its mask can reach exec, so the proof must know this lane's bit of it.
  bool steers = false;
  /// Of an AND with exec: which of the two masks is the condition.
  std::optional<uint8_t> condition;
  const Line* line = nullptr; ///< Null for logic that is only a part of a line.
  uint32_t first = 0;         ///< Its reads, then its writes.
  uint32_t reads = 0;
  uint32_t writes = 0;
};

struct Steps {
  std::vector<std::vector<Step>> blocks;
  std::vector<Ref> refs;
  std::vector<bool> has_lanes; ///< By cell.
  /// By block, in order: the cells that can turn lanes on, from its top.
  std::vector<std::vector<uint32_t>> steering;

  [[nodiscard]] std::span<const Ref> reads(const Step& step) const {
    return std::span(refs).subspan(step.first, step.reads);
  }
  [[nodiscard]] std::span<const Ref> writes(const Step& step) const {
    return std::span(refs).subspan(step.first + step.reads, step.writes);
  }
};

Steps make_steps(const Side& side, const ir::Target& target, bool keeps_claims, Terms& terms);

/// Fills in `steering`, and `steers` of each step.
void find_steering(Steps& steps, const Side& side, unsigned mask_dwords);

} // namespace regproof::verifier::mir::proof
