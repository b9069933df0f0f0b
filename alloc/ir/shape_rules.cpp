#include "alloc/ir/instruction_rules.h"
#include "alloc/ir/parallel_copy.h"

namespace regproof::ir {
namespace {

template <class Kind> unsigned total_size(std::span<const Kind> accesses) {
  unsigned size = 0;
  for (const Kind& access : accesses) {
    size += access.size();
  }
  return size;
}

/// Bit n: the machine instruction exists for n bytes.
unsigned machine_sizes(Opcode opcode) {
  switch (opcode) {
  case Opcode::s_mov:
  case Opcode::s_xor:
  case Opcode::s_not:
  case Opcode::s_cselect:
    return 1U << 4 | 1U << 8;
  case Opcode::v_mov:
    return 1U << 1 | 1U << 2 | 1U << 4 | 1U << 8;
  case Opcode::v_xor:
    return 1U << 1 | 1U << 2 | 1U << 4;
  case Opcode::v_swap:
    return 1U << 2 | 1U << 4;
  case Opcode::v_pk_mov:
    return 1U << 8;
  default:
    return 1U << 4;
  }
}

class ShapeRules {
public:
  ShapeRules(const Program& program, BlockId block, const Instruction& instruction)
      : program_(program), block_(block), instruction_(instruction),
        results_(program.results(instruction)), operands_(program.operands(instruction)),
        opcode_(instruction.opcode), input_(program.header.stage == Stage::input) {}

  void check() const {
    if (is_machine(opcode_)) {
      machine();
    } else if (is_copy_like(opcode_)) {
      copy_like();
    } else if (is_terminator(opcode_)) {
      terminator();
    } else if (is_marker(opcode_)) {
      counts(0, 0);
    } else {
      mask_operation();
    }
  }

private:
  void counts(size_t results, size_t operands) const {
    if (results_.size() != results || operands_.size() != operands) {
      broken("{} needs {} result(s) and {} operand(s) here, but has {} and {}", name_of(opcode_),
             results, operands, results_.size(), operands_.size());
    }
  }

  void machine() const {
    require(!input_, "machine instructions are for outputs; quote the name to make it opaque");
    counts(1, source_count(opcode_));
    const unsigned size = results_[0].size();
    require(!results_[0].value, "a machine instruction writes a bare location");
    if (size > 8 || (machine_sizes(opcode_) >> size & 1) == 0) {
      broken("there is no {} of {} bytes", name_of(opcode_), size);
    }
    for (const Operand& operand : operands_) {
      require(
          !operand.value && !operand.is_undef() && operand.size() == source_size(opcode_, size),
          opcode_ == Opcode::v_pk_mov
              ? "v_pk_mov reads bare locations and constants of 4 bytes"
              : "a machine instruction reads bare locations and constants of its result's size");
    }
    require(opcode_ != Opcode::v_swap || operands_[0].is_storage(), "v_swap takes two registers");
  }

  void terminator() const {
    const Block& block = program_[block_];
    const unsigned wanted = opcode_ == Opcode::exit ? 0 : (opcode_ == Opcode::jump ? 1 : 2);
    if (block.linear.size() != wanted) {
      broken("{} needs {} linear successor(s), but bb{} has {}", name_of(opcode_), wanted,
             block.label, block.linear.size());
    }
    if (opcode_ == Opcode::jump) {
      require(operands_.empty() && results_.size() <= 1,
              "jump has no operand and at most one result");
    } else if (opcode_ == Opcode::branch) {
      require(!operands_.empty(), "branch needs a condition");
    } else {
      require(block.logical.size() == 0, "a block that ends with exit has no logical successor");
    }
    for (const Result& result : results_) {
      require(result.bank == Bank::scalar, "a terminator touches only scalars");
    }
    for (const Operand& operand : operands_) {
      require(operand.bank == Bank::scalar, "a terminator touches only scalars");
    }
  }

  void mask(const Access& access) const {
    const Target& target = program_.header.target;
    if (access.bank != Bank::scalar || access.size() != target.mask_bytes() ||
        is_boolean(program_, access) || (input_ && access.at && access.at != kExec)) {
      broken("a mask of wave{} is {}", target.wave_size,
             target.wave_size == 32 ? "an s1 or exec_lo" : "an s2 or exec");
    }
  }

  void mask_operation() const {
    if (opcode_ == Opcode::mask_save) {
      counts(3, 2);
      require(results_[2].at == kExec && !results_[2].value && is_bare_exec(operands_[1]) &&
                  !is_bare_exec(results_[0]),
              "mask_save has the shape 'old, f, exec = mask_save c, exec'");
      mask(results_[2]);
    } else {
      counts(results_.size() == 2 ? 2 : 1, 2);
    }
    mask(results_[0]);
    mask(operands_[0]);
    mask(operands_[1]);
    if (results_.size() > 1) {
      const Result& flag = results_[1];
      require(input_ ? is_boolean(program_, flag) || flag.at == kScc
                     : flag.bank == Bank::scalar && flag.size() == kDwordBytes,
              "the second result of a mask operation is a bool");
    }
  }

  void copy_like() const {
    require(program_.header.stage != Stage::lowered,
            "a lowered program has no copy-like operations");
    if (opcode_ == Opcode::phi) {
      phi();
      return;
    }
    sizes();
    banks();
    if (opcode_ == Opcode::spill || opcode_ == Opcode::reload) {
      require(!input_, "spill and reload are for outputs; quote the name to make it opaque");
      if (opcode_ == Opcode::spill) {
        memory_pieces(results_);
      } else {
        memory_pieces(operands_);
      }
    }
    exec_rules();
  }

  void banks() const {
    for (size_t i = 0; i < results_.size(); ++i) {
      const Result& result = results_[i];
      unsigned bytes = result.size() | instruction_.byte_offset;
      const bool is_cut =
          opcode_ == Opcode::extract || opcode_ == Opcode::split || opcode_ == Opcode::spill;
      for (const Operand& operand : opcode_ == Opcode::copy ? operands_.subspan(i, 1) : operands_) {
        flow(result, operand);
        bytes |= is_cut ? 0 : operand.bytes.offset | operand.size();
      }
      if (is_cut) {
        bytes = result.size() | (operands_[0].bytes.offset + instruction_.byte_offset +
                                 total_size(results_.first(i)));
      }
      require(result.bank == Bank::vector || bytes % kDwordBytes == 0,
              "a scalar or linear result is made of whole dwords");
    }
  }

  void phi() const {
    require(results_.size() == 1, "a phi has one result");
    const Graph graph = graph_of(results_[0].bank);
    const size_t predecessors = program_.predecessors(block_, graph).size();
    require(predecessors != 0, "a phi needs a predecessor in the graph of its bank");
    counts(1, predecessors);
    for (const Operand& operand : operands_) {
      same_size(results_[0].size(), operand.size());
      flow(results_[0], operand);
      require(results_[0].bank == Bank::vector || operand.bytes.offset % kDwordBytes == 0,
              "a scalar or linear result is made of whole dwords");
    }
  }

  void same_size(unsigned written, unsigned read) const {
    if (written != read) {
      broken("{} writes {} bytes where it reads {}", name_of(opcode_), written, read);
    }
  }

  void sizes() const {
    switch (opcode_) {
    case Opcode::copy:
      require(!results_.empty() && results_.size() == operands_.size(),
              "copy has one or more results, and an operand for each");
      for (size_t i = 0; i < results_.size(); ++i) {
        same_size(results_[i].size(), operands_[i].size());
      }
      break;
    case Opcode::create:
    case Opcode::reload:
      counts(1, operands_.size());
      same_size(results_[0].size(), total_size(operands_));
      break;
    case Opcode::split:
    case Opcode::spill:
      counts(results_.size(), 1);
      same_size(total_size(results_), operands_[0].size());
      break;
    case Opcode::extract:
      counts(1, 1);
      require(instruction_.byte_offset + results_[0].size() <= operands_[0].size(),
              "extract reads past the end of its operand");
      break;
    default:
      counts(1, 2);
      same_size(results_[0].size(), operands_[0].size());
      require(instruction_.byte_offset + operands_[1].size() <= results_[0].size(),
              "insert writes past the end of its result");
      break;
    }
  }

  void flow(const Result& result, const Operand& operand) const {
    require(!operand.is_storage() || result.bank == operand.bank ||
                (operand.bank == Bank::scalar && result.bank == Bank::vector),
            "bytes go from a bank to the same bank, or from scalar to vector");
    require(!input_ || !is_boolean(program_, result) || reads_boolean(program_, operand),
            "a bool comes from a bool, 0, 1 or undef");
  }

  template <class Kind> static void memory_pieces(std::span<const Kind> pieces) {
    for (const Kind& piece : pieces) {
      const Space space = piece.at.space();
      require(space == Space::none ||
                  ((space == Space::slot || space == Space::lane) && piece.size() <= kDwordBytes &&
                   piece.at.byte_in_dword() == 0),
              "each spilled piece is at most a dword, at the start of a slot or lane");
    }
  }

  void exec_rules() const {
    const bool writes = std::ranges::any_of(results_, is_bare_exec);
    require(opcode_ == Opcode::copy || (!writes && std::ranges::none_of(operands_, is_bare_exec)),
            "of the copy-like operations, only copy and phi touch exec");
    if (writes) {
      for (const Result& result : results_) {
        require(result.bank == Bank::scalar, "a copy that writes exec has only scalar results");
      }
    }
  }

  const Program& program_;
  BlockId block_;
  const Instruction& instruction_;
  std::span<const Result> results_;
  std::span<const Operand> operands_;
  Opcode opcode_;
  bool input_;
};

} // namespace

void check_shape(const Program& program, BlockId block, const Instruction& instruction) {
  ShapeRules(program, block, instruction).check();
}

} // namespace regproof::ir
