#pragma once

#include "verifier/check/finding.h"
#include "verifier/mir/meaning.h"

#include <unordered_set>

// A function before and after some passes, as both judges get it: what the operands of each
// instruction are, and which instructions are the same one. What they do to a wave, each judge
// says for itself.
namespace regproof::verifier::mir {

/// What an instruction reads, apart from exec.
struct Input {
  Operand operand; ///< Storage, or a constant with a size.
  int64_t modifier = 0;
  uint32_t position = 0; ///< Among the instruction's operands.
};

/// The few instructions that a judge must know more of than their operands.
enum class Quirk : uint8_t {
  none,
  mask_as_number, ///< `V_CNDMASK 0, 1`: its one input is the mask.
  is_not_one,     ///< `V_CMP_NE 1`, of its one input. LLVM folds these two into mask logic.
  select,         ///< `S_CSELECT`: two inputs, then scc.
  set_inactive,   ///< The value for the lanes of a mask, that for the others, and the mask.
  reads_lane,     ///< `V_READLANE` of a constant lane, which it reads whatever exec is.
  writes_lane,    ///< Likewise `V_WRITELANE`.
  whole_quads,    ///< `S_WQM`, or `ENTER_STRICT_WQM` whose first result is the old exec.
};

/// An instruction whose results are not known, but whose inputs must be the same before and after.
struct Operation {
  uint64_t name = 0; ///< A hash of the opcode and its settings, alike for all encodings.
  /// A scalar load may be cut down to a part. So the dwords of a result have addresses.
  int64_t first_address = 0;
  unsigned address_step = 1;
  std::vector<Input> inputs;
  std::vector<Operand> results;
  const std::vector<ir::Location>* clobbers = nullptr;
  Quirk quirk = Quirk::none;
  unsigned lane = 0;     ///< For `reads_lane` and `writes_lane`.
  bool commutes = false; ///< The first two inputs.
  bool reads_exec = false;
  bool gives_masks = false; ///< A scalar result has a bit for each lane, and 0 for one that is off.
  bool is_pure = false;     ///< Lane by lane.
  bool is_ordered = false;
  bool is_removable = false;
  bool may_wake_lanes = false; ///< If it writes exec at all.
};

enum class Logic : uint8_t { and_, or_, xor_, and_not, or_not };

constexpr uint32_t kUnpaired = UINT32_MAX;

struct Line {
  const Instruction* instruction = nullptr;
  /// `other` for every kind of `Operation`. `logic` is of the width of a mask, and is one as well.
  Meaning meaning = Meaning::other;
  uint32_t block = 0;
  uint32_t pair = kUnpaired; ///< The same number on both sides.
  Operation operation;
  Move move; ///< For the meanings from `move` to `implicit_def`.
  Logic logic = Logic::and_;
  /// `SI_ELSE` and most `SI_END_CF` wake their lanes at the top of the block, wherever they stand.
  bool wakes_at_top = false;
  bool is_whole_wave = false; ///< A move or a spill that ignores exec.
  /// Halves of registers that the output says are of no use after this line, and yet may read
  /// again. Of a VGPR it says so for the lanes that are on: LLVM lets one die in a `then` arm while
  /// the sleeping lanes keep a value there.
  std::vector<Operand> given_up;

  [[nodiscard]] const Operand& operator[](size_t index) const {
    return instruction->operands[index];
  }
};

/// A block takes at most one decision.
struct BlockExit {
  /// None at the end. Of two, the first is taken if the condition is not zero.
  std::vector<uint32_t> successors;
  const Instruction* branch = nullptr;
  Operand condition;           ///< For `SI_IF` and its like it is exec, as they leave it.
  size_t first_terminator = 0; ///< Vector phis take their values before this line.
};

struct Side {
  const Function* function = nullptr;
  /// By block. A block that cannot be reached has no lines.
  std::vector<std::vector<Line>> lines;
  std::vector<BlockExit> exits;
  size_t size = 0;
};

struct Fault {
  Finding finding; ///< It has no indices of instructions.
  ir::SourcePosition position;
  bool is_in_output = true;
};

struct Comparison {
  ir::Target target;
  Side input;
  Side output;
  std::vector<std::pair<const Line*, const Line*>> pairs;
  std::unordered_set<uint64_t> recomputed; ///< The names of the pure operations without a partner.
  std::vector<ir::Location> defined_at_start;
  /// If instructions were paired by their looks, and some look alike, the pairing may be wrong.
  bool is_guess = false;
  std::optional<Fault> mismatch; ///< With one, the judges have nothing to go by.

  /// The functions must outlive it. Throws `ir::InputError` for what has no known meaning.
  Comparison(const Function& before, const Function& after, const ir::Target& machine);
  Comparison(const Comparison&) = delete;
  Comparison& operator=(const Comparison&) = delete;

  [[nodiscard]] Operand exec() const { return physical_operand(ir::kExec, target.mask_bytes()); }
};

/// Of what the hardware would do, or also of what the output promises to later passes.
struct Strictness {
  bool liveness_claims = true; ///< `killed`, `dead`, and implicit defs that a pass has added.
  bool inactive_lanes = true;  ///< `V_READLANE` and `V_WRITELANE` of a lane that is off.
};

/// Says which input is at fault, on either side.
class SideError : public ir::InputError {
public:
  SideError(const ir::InputError& error, bool in_output)
      : ir::InputError(error), is_in_output(in_output) {}
  bool is_in_output;
};

/// A line of a report: the label, the block, and the instruction.
void quote(Finding& finding, std::string_view label, const Side& side, const Line& line);

} // namespace regproof::verifier::mir
