#pragma once

#include "alloc/ir/program.h"

#include <map>
#include <optional>
#include <string>
#include <vector>

// LLVM's AMDGPU machine IR, as plain data. The generator and `alloc` keep to a subset.
namespace regproof::verifier::mir {

/// What an opcode does. Many opcodes share a meaning.
enum class Meaning : uint8_t {
  opaque, ///< `S_NOP TAG`, with implicit operands.
  phi,
  move, ///< `COPY`, and moves of a register or a constant.
  sequence,
  insert,
  extract,
  implicit_def,
  kill,
  multiply_add,

  jump,
  branch_if_set,
  branch_if_clear,
  end,

  // These lie outside the subset.
  save,
  restore,
  save_to_lane,
  restore_from_lane,
  bundle,
  logic,           ///< `S_AND`, `S_OR`, `S_XOR`, `S_ANDN2` and `S_ORN2`, of any width.
  logic_into_exec, ///< Their `SAVEEXEC` and `WREXEC` forms.
  enter_whole_wave,
  si_if,
  si_else,
  si_if_break,
  si_loop,
  si_end_cf,
  other, ///< Opaque too, but with operands of any kind.
};

constexpr bool is_terminator(Meaning meaning) {
  return meaning >= Meaning::jump && meaning <= Meaning::end;
}

constexpr ir::Location kMode = ir::sgpr(128);

struct VirtualRegister {
  std::string name; ///< Without the `%`.
  std::string class_name;
  ir::Bank bank = ir::Bank::vector;
  unsigned size = 0; ///< In bytes; 0 until the class is known.
};

struct Operand {
  enum class Kind : uint8_t {
    virtual_register,
    physical_register,
    special_register, ///< Such as `$mode`. It is never allocated, and lies behind the SGPRs.
    immediate,
    block,
    subregister, ///< `%subreg.sub1`
    stack_slot,
    symbol,   ///< Any other constant, by its text. `immediate` is a hash of that.
    clobbers, ///< The register mask of a call.
  };

  Kind kind = Kind::immediate;
  bool def = false;
  bool implicit = false;
  bool undef = false;
  bool early_clobber = false;
  bool ends_life = false;            ///< `killed` on a use, or `dead` on a def.
  uint8_t tied_def = ir::kNoOperand; ///< On a use: the position of its def among all operands.
  /// The part of a virtual register, or what a sub-register index selects. For a physical
  /// register the offset is 0.
  ir::ByteRange bytes;
  uint32_t index = 0; ///< Into one of the function's lists, or the number of a slot.
  ir::Location at;
  int64_t immediate = 0;

  [[nodiscard]] bool is_virtual() const { return kind == Kind::virtual_register; }
  [[nodiscard]] bool is_physical() const { return kind == Kind::physical_register; }
  [[nodiscard]] bool is_register() const { return is_virtual() || is_physical(); }
  [[nodiscard]] bool is_storage() const { return is_register() || kind == Kind::special_register; }
  /// Exec and the mode are the same throughout uniform code, so reading them says nothing.
  [[nodiscard]] bool is_ambient() const {
    return !def && implicit && (at == kMode || (is_physical() && is_exec(at)));
  }
};

struct MemoryAccess {
  bool reads = false; ///< Memory that may change.
  bool writes = false;
  uint64_t pointer = 0; ///< Stands for one value of the LLVM IR; 0 if the bytes are not known.
  uint64_t offset = 0;
  unsigned size = 0;
};

struct Instruction {
  std::string opcode;
  Meaning meaning = Meaning::opaque;
  /// In LLVM's order: explicit defs, explicit uses, then the implicit operands.
  std::vector<Operand> operands;
  bool bundled = false; ///< It runs together with the instruction before it.
  ir::SourcePosition position;
  uint32_t id = 0; ///< `debug-instr-number`

  // What LLVM's tables say of it. Plain MIR has only a part of that, by way of `guess_effects`.
  MemoryAccess memory;
  bool is_pure = false;      ///< Its result follows from its operands, so it may be computed again.
  bool is_removable = false; ///< If nothing reads its results.
  bool is_ordered =
      false; ///< It keeps its place among the others that are, and among accesses to memory.
  uint8_t misplaced = ir::kNoOperand; ///< An operand that is outside its class,
  uint32_t wanted_class = 0;          ///< which is this symbol.
};

/// Its result is the new exec, and not the old. From LLVM 23 on it ends a trip of a waterfall loop,
/// and turns on the lanes that still wait. What LLVM calls undefined behind it, they keep in their
/// registers.
inline bool is_wrexec(const Instruction& instruction) {
  return instruction.opcode.find("_WREXEC_") != std::string::npos;
}

/// An `IMPLICIT_DEF` that is not in the function. The plug-in prints it for what a live interval
/// calls undefined.
inline bool is_note_of_interval(const Instruction& instruction) {
  return instruction.meaning == Meaning::implicit_def &&
         instruction.operands.back().kind == Operand::Kind::symbol;
}

struct StackObject {
  uint64_t size = 0;
  bool is_spill_slot = false;
};

struct Block {
  uint32_t number = 0;
  std::vector<Operand> live_ins;
  /// As the text lists them, if it does. The terminators decide where control goes.
  std::optional<std::vector<uint32_t>> listed_successors;
  std::vector<Instruction> instructions;
  ir::SourcePosition position;
};

struct Function {
  std::string name;
  std::optional<unsigned> vgpr_cap; ///< `amdgpu-num-vgpr`
  std::optional<unsigned> sgpr_cap; ///< `amdgpu-num-sgpr`, which counts reserved registers too.
  std::vector<VirtualRegister> registers;
  std::vector<Block> blocks; ///< In layout order, which decides where a block falls through to.
  std::vector<std::string> symbols;
  std::vector<std::vector<ir::Location>> clobber_sets; ///< Of dwords, as is the next.
  std::vector<ir::Location> reserved;
  std::vector<ir::Location> preserved; ///< The SGPRs that a return must find as the function did.
  std::map<uint32_t, StackObject> stack;
  bool is_snapshot = false; ///< The plug-in has printed it.

  /// Throws `std::invalid_argument` for a class outside the subset.
  uint32_t add_register(std::string_view class_name);
  [[nodiscard]] Operand use(uint32_t virtual_register) const;
  [[nodiscard]] Operand def(uint32_t virtual_register) const;

  [[nodiscard]] ir::Bank bank_of(const Operand& operand) const {
    return operand.is_virtual() ? registers[operand.index].bank : natural_bank(operand.at);
  }
  /// Whether the operand is a sub-register of a virtual register.
  [[nodiscard]] bool is_part(const Operand& operand) const {
    return operand.is_virtual() && operand.bytes.size != registers[operand.index].size;
  }
  [[nodiscard]] size_t instruction_count() const;
};

/// Throws `std::invalid_argument` for an opcode outside the subset.
Instruction make_instruction(std::string_view opcode, std::vector<Operand> operands);
Operand immediate_operand(int64_t value);
Operand block_operand(uint32_t block);
Operand subregister_operand(ir::ByteRange bytes);
Operand physical_operand(ir::Location at, unsigned size);
Operand as_implicit(Operand operand);

} // namespace regproof::verifier::mir
