#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <vector>

// What a register holds in the one lane that the proof follows, as an expression.
namespace regproof::verifier::mir::proof {

enum class Term : uint32_t { none, undefined, off, on };

enum class TermKind : uint8_t {
  none,
  undefined,
  known_bit, ///< `off` or `on`: this lane's bit of a mask.
  constant,  ///< The tag is its bits.
  entry,     ///< What a cell held when the segment began. The tag is `entry_tag`.
  argument,  ///< What a register held when the function began.
  result,    ///< Of an operation of this segment. `left` says how to compute it again, if one can.
  half,      ///< Of `left`; the tag says which.
  pack,      ///< Of two halves.
  apply,     ///< The function of that tag, on the list `left`.
  list,
  unordered, ///< Two factors.
  mask_half, ///< Dword `tag` of some mask in which this lane's bit is `left`.

  // Bits.
  bit_of, ///< Of the mask whose dwords are `left` and `right`.
  not_,
  not_one, ///< Whether `left` differs from 1.
  and_,
  xor_,
};

enum class SideName : uint8_t { input, output };

constexpr uint32_t entry_tag(SideName side, uint32_t cell) {
  return cell * 2 + static_cast<uint32_t>(side);
}

struct TermNode {
  TermKind kind = TermKind::none;
  bool has_entry = false;
  bool has_result = false;
  uint8_t depth = 0;
  uint32_t tag = 0;
  Term left = Term::none;
  Term right = Term::none;
};

/// Equal terms have equal numbers.
class Terms {
public:
  Terms();

  const TermNode& operator[](Term term) const { return nodes_[static_cast<uint32_t>(term)]; }
  [[nodiscard]] size_t size() const { return nodes_.size(); }

  /// It folds halves, packs and bits where it can.
  Term make(TermKind kind, uint32_t tag, Term left = Term::none, Term right = Term::none);
  Term constant(uint32_t bits) { return make(TermKind::constant, bits); }
  Term half(Term whole, unsigned which) { return make(TermKind::half, which, whole); }
  Term negated(Term bit) { return make(TermKind::not_, 0, bit); }
  Term both(Term a, Term b) { return make(TermKind::and_, 0, a, b); }
  Term either(Term a, Term b) { return negated(both(negated(a), negated(b))); }
  Term list(Term first, Term rest) { return make(TermKind::list, 0, first, rest); }
  Term apply(uint64_t name, int64_t address, Term arguments);
  /// 0 or 1, as this lane's bit of the mask is.
  Term as_number(Term low, Term high) { return apply(kAsNumber, 0, list(low, high)); }
  Term is_nonzero(Term low, Term high) { return apply(kIsNonzero, 0, list(low, high)); }

private:
  static constexpr uint64_t kAsNumber = 1;
  static constexpr uint64_t kIsNonzero = 2;

  Term folded(TermKind kind, uint32_t tag, Term left, Term right);
  Term& slot_for(const TermNode& node);

  std::vector<TermNode> nodes_;
  std::vector<Term> table_; ///< Open addressing; never more than half full.
  std::map<std::pair<uint64_t, int64_t>, uint32_t> functions_;
};

constexpr Term truth(bool is_on) {
  return is_on ? Term::on : Term::off;
}
constexpr bool is_truth(Term term) {
  return term == Term::on || term == Term::off;
}

} // namespace regproof::verifier::mir::proof
