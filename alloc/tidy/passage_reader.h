#pragma once

#include "alloc/analysis/layout.h"
#include "alloc/assign/occupancy.h"
#include "alloc/tidy/passage.h"

#include <functional>

namespace regproof::alloc {

/// Instructions `[first, end)` of a block, which has no phi among them.
struct Excerpt {
  BlockId block;
  uint32_t first;
  uint32_t end;
};

/// Where the parts of a passage came from, so that a solution can be written back.
struct PassageOrigin {
  /// An operand or result starts in the register of `lane`, or else in that of `atom` at `cell`.
  struct Site {
    Location* at;
    LaneId lane;
    AtomId atom;
    Cell cell;
  };
  /// A piece of a copy-like operation that is no move between VGPRs, and so stays.
  struct Remnant {
    uint32_t instruction;
    Result result;
    Operand operand;
    AtomId atom; ///< None if the result is not a vector's.
    Cell cell;
  };
  struct Top {
    BlockId block;
    Cell cell;
  };

  std::vector<Site> sites;
  std::vector<uint32_t> dissolved; ///< The copy-like operations and phis that have vanished.
  std::vector<Remnant> remnants;
  std::vector<Top> inner_tops;
  std::vector<uint32_t> before; ///< Per cell: the instruction that moves into it would precede.
  std::vector<Operand> names;   ///< Per atom: one dword of a value that it is, if any is known.
  /// Per atom and edge, for the phis: the operand where `Atom::sources` has none.
  std::vector<std::vector<Operand>> foreign_sources;
};

/// The assigned program, and what else reading it takes.
struct AssignedProgram {
  Program* program;
  const Program* constrained;       ///< The one that was assigned.
  std::span<const uint32_t> models; ///< Per instruction that is not copy-like: its index there.
  const Layout* layout;
  unsigned registers; ///< The VGPRs from here on are left alone.

  [[nodiscard]] static bool is_vector(const ir::Access& access) {
    return access.bank == Bank::vector && access.at.space() == ir::Space::vgpr;
  }
  /// Whether the instruction touches only whole VGPRs that a passage has, or none.
  [[nodiscard]] bool suits_passage(const Instruction& instruction) const;
  /// How many cells it takes in a passage.
  [[nodiscard]] unsigned cells_of(const Instruction& instruction) const;
};

/// Turns excerpts into a passage. It follows what each register holds, so names play no part: this
/// is SSA construction on the registers, after which a phi of one atom is that atom.
class PassageReader {
public:
  /// The VGPRs that are read after the excerpt: on the edge to a block, or else in its own.
  using LiveAfter = std::function<RegisterMask(const Excerpt&, BlockId successor)>;

  /// The excerpts are of consecutive blocks, and take at most `kMaxCells` with two for each.
  void read(const AssignedProgram& assigned, std::span<const Excerpt> excerpts,
            const LiveAfter& live_after, Passage& passage, PassageOrigin& origin);

private:
  /// What a register holds: at first, each has a token of its own at the top of each excerpt.
  using TokenId = uint16_t;
  static constexpr TokenId kNoToken = UINT16_MAX;

  struct Token {
    Cells birth = 0;
    TokenId same_as = kNoToken;
    AtomId atom;
    bool is_needed = false;
  };
  struct Span {
    Cell top;
    Cell end;
    bool is_inner;
  };
  struct Need {
    TokenId token;
    Cell cell;
    Operand name;
  };
  /// An operand or result of the instruction being read.
  struct Touch {
    ir::Access* access;
    Cells cells;
    unsigned position;
    unsigned leader; ///< The touch that it must keep its distance from, or itself.
    unsigned step;
    bool is_anchored;
  };

  [[nodiscard]] std::span<TokenId> holds(unsigned cell) {
    return std::span(grid_).subspan(size_t{cell} * passage_->registers, passage_->registers);
  }
  [[nodiscard]] size_t excerpt_ending(BlockId block) const;
  [[nodiscard]] bool is_inner(size_t excerpt) const;
  Cell add_cell(BlockId block, uint32_t before, bool is_gap);
  TokenId add_token(Cells birth);
  void need(TokenId token, unsigned cell, const Operand& name = {});
  void pin(unsigned reg, unsigned cell);
  void read_copy(BlockId block, const Instruction& instruction);
  void list_touches(const Instruction& instruction, Cells read, Cells written);
  void read_instruction(BlockId block, const Instruction& instruction);
  void read_excerpt(size_t index, const LiveAfter& live_after);
  template <class Visit> void for_each_source(TokenId token, Visit visit);
  [[nodiscard]] TokenId original(TokenId token) const;
  void find_phis();
  AtomId atom_of(TokenId token);
  void mark_live(AtomId id, unsigned cell);
  void add_top_lanes();
  void add_given();

  const AssignedProgram* assigned_ = nullptr;
  std::span<const Excerpt> excerpts_;
  Passage* passage_ = nullptr;
  PassageOrigin* origin_ = nullptr;

  std::vector<Span> spans_; ///< Per excerpt.
  std::vector<uint8_t> excerpt_of_cell_;
  std::vector<TokenId> state_;
  std::vector<TokenId> grid_; ///< Per cell and register.
  std::vector<Token> tokens_;
  std::vector<TokenId> phis_;
  std::vector<TokenId> token_of_atom_;
  std::vector<Need> needs_;
  std::vector<Touch> touches_;
};

} // namespace regproof::alloc
