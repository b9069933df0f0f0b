#pragma once

#include "verifier/check/evaluation.h"

#include <unordered_set>

// The flow analysis. regalloc2's checker pushes a set of names for each location forwards to a
// fixpoint; this asks the same question backwards, from each read, on the SSA form of storage that
// `StorageSsa` builds. A claim is reduced to simpler ones until all are trivial or one fails.
// Whatever a failed proof assumed is forgotten, so only proved equalities outlive a query.
namespace regproof::verifier::checking {

/// A claim that `size` bytes of the output are those of the input, wherever both are defined.
struct Claim {
  Byte wanted;
  Byte found;
  /// For reports: what was wanted and found at the end of `point`, or else at the reading, before
  /// any alias was followed.
  Byte goal;
  Byte source;
  uint8_t size = ir::kDwordBytes;
  uint8_t operand = 0; ///< These two say which byte of the reading it serves.
  uint8_t byte = 0;
  bool by_truth = false; ///< Of a whole bool: it is enough that both are zero, or neither.
  /// The last edge that the proof crossed, if any.
  Node from = kNone;
  Node to = kNone;
  Node point = kNone;
};

struct Mismatch {
  enum class Cause : uint8_t {
    different,
    not_boolean, ///< It went through scc.
    left_behind, ///< A scalar was taken on the wrong side of a divergent loop exit.
  };
  Claim claim;
  Cause cause = Cause::different;
};

/// An operand of an output instruction that is known to be wrong, and is not judged again.
struct Excuse {
  uint32_t instruction;
  uint32_t model; ///< As in a `CheckedRead`.
  uint8_t operand;
};

/// Decides readings on all paths at once. Two words are equal if they are the same word, or if the
/// later one is a merge and the claim holds on each of its edges. A claim that comes round a loop
/// to itself is assumed, which gives the greatest fixpoint.
class Equivalence {
public:
  void reset(ProgramPairing& pairing, Evaluation& evaluation);
  std::optional<Mismatch> check(const CheckedRead& reading, std::span<const Excuse> excuses);
  /// Whether one byte is provably another.
  bool equal(Byte wanted, Byte found);

private:
  /// Something that was assumed, and is forgotten if the proof around it fails.
  struct Assumption {
    Word merge; ///< `kNone` if it is in the set, under `key`.
    uint64_t key;
  };

  template <class AddClaims> bool attempt(AddClaims add_claims);
  /// Whether the two are the same word, or have been proved or assumed equal.
  bool is_known(Word wanted, Word found);
  void add(const Claim& claim);
  void add_operand(const Claim& like, uint32_t wanted, uint32_t found, unsigned size);
  bool match_operands(uint32_t model, uint32_t wanted, uint32_t found, const Claim* outer);
  bool looks_equal(Word wanted, Word found);

  [[nodiscard]] bool is_zero(Byte first, unsigned size) const;
  bool samples_undefined(const Claim& claim);
  bool step(Claim claim);
  bool fail(const Claim& claim, Mismatch::Cause cause = Mismatch::Cause::different);
  void split(const Claim& claim);
  bool assume(const Claim& claim, Word merge, Word partner);
  bool expand(const Claim& claim, bool wanted, bool found);
  bool step_merge(const Claim& claim);
  bool step_truth(const Claim& claim);
  bool step_samples(const Claim& claim);
  bool step_computed(const Claim& claim);
  bool step_leaves(const Claim& claim);
  bool is_undefined(const Claim& claim);
  bool available(Word word, Node node);
  bool outlives_loop(Word scalar, Node inside, Node outside);

  ProgramPairing* pairing_ = nullptr;
  const ir::Program* input_ = nullptr;
  const InputSide* input_side_ = nullptr;
  SymbolicValues* symbols_ = nullptr;

  std::vector<Claim> claims_;
  std::vector<Assumption> assumptions_;
  std::unordered_set<uint64_t> assumed_;
  std::unordered_set<uint64_t> unequal_computations_;
  std::vector<Word> stack_;
  std::vector<bool> divergent_exit_; ///< For each loop header; empty until first needed.
  std::vector<uint8_t> excused_;     ///< Operands of the reading at hand.
  unsigned depth_ = 0;
  Mismatch mismatch_;
};

} // namespace regproof::verifier::checking
