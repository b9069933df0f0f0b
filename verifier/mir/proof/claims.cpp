#include "verifier/mir/proof/claims.h"

#include <algorithm>
#include <utility>

namespace regproof::verifier::mir::proof {
namespace {

using enum TermKind;

/// Formulas would else grow with each trip round a loop.
constexpr unsigned kDeepestFormula = 4;
constexpr unsigned kDeepestNesting = 2000;
/// Formulas share their parts, so comparing two can take far longer than making them.
constexpr uint64_t kMostComparisons = 100'000;

} // namespace

template <class Lookup> Term ClaimReducer::replaced(Term term, const Lookup& lookup) {
  const TermNode node = terms_[term];
  if (!node.has_entry) {
    return term;
  }
  if (node.kind == entry) {
    return lookup(term, node.tag);
  }
  const Term left = replaced(node.left, lookup);
  return terms_.make(node.kind, node.tag, left, replaced(node.right, lookup));
}

bool ClaimReducer::reduce(const Passage& passage, const Claim& claim, std::vector<Claim>& open) {
  passage_ = &passage;
  claim_ = claim;
  open_ = &open;
  patience_ = kMostComparisons;
  return equal(claim.wanted, claim.found);
}

bool ClaimReducer::reduce_from_end(const Passage& passage, Claim claim, std::vector<Claim>& open) {
  const auto at_end = [&passage](Term term, uint32_t tag) {
    const auto found =
        std::ranges::lower_bound(passage.written, tag, {}, &std::pair<uint32_t, Term>::first);
    return found != passage.written.end() && found->first == tag ? found->second : term;
  };
  claim.wanted = replaced(claim.wanted, at_end);
  claim.found = replaced(claim.found, at_end);
  return reduce(passage, claim, open);
}

bool ClaimReducer::holds_at_start(const Comparison& comparison, Claim claim) {
  const auto at_start = [&](Term /*term*/, uint32_t tag) {
    const uint32_t cell = tag / 2;
    const ir::Location at(static_cast<ir::Space>(cell / ir::kMaxVgprs + 1),
                          cell % ir::kMaxVgprs * ir::kDwordBytes);
    return cell < kPhysicalCells && std::ranges::binary_search(comparison.defined_at_start, at)
               ? terms_.make(argument, cell)
               : Term::undefined;
  };
  claim.wanted = replaced(claim.wanted, at_start);
  claim.found = replaced(claim.found, at_start);
  std::vector<Claim> open;
  return reduce({}, claim, open);
}

bool ClaimReducer::is_entry(Term term) const {
  return terms_[terms_[term].kind == half ? terms_[term].left : term].kind == entry;
}

/// A result does not exist yet at the start of the passage. One that is wanted must be computed
/// again, and one that is found is as good as nothing. None if it cannot be done.
Term ClaimReducer::without_results(Term term, bool is_wanted) {
  const TermNode node = terms_[term];
  if (!node.has_result) {
    return term;
  }
  if (node.depth > kDeepestFormula || node.kind == mask_half ||
      (node.kind == result && (!is_wanted || node.left == Term::none))) {
    return is_wanted ? Term::none : Term::undefined;
  }
  if (patience_ == 0) {
    return Term::none;
  }
  --patience_;
  const Term left = without_results(node.left, is_wanted);
  const Term right = without_results(node.right, is_wanted);
  if (node.kind == result || left == Term::none ||
      (right == Term::none && node.right != Term::none)) {
    return node.kind == result ? left : Term::none;
  }
  return terms_.make(node.kind, node.tag, left, right);
}

bool ClaimReducer::postpone(Term wanted, Term found) {
  wanted = without_results(wanted, true);
  found = without_results(found, false);
  // The input may yet turn out to be undefined.
  found = terms_[found].depth > kDeepestFormula ||
                  (terms_[found].kind == mask_half && !is_truth(terms_[found].left))
              ? Term::undefined
              : found;
  if (wanted == Term::none || found == Term::none || terms_[wanted].depth > kDeepestFormula) {
    return false;
  }
  open_->push_back({wanted, found, claim_.needs_all_bits, claim_.reader});
  return true;
}

Term ClaimReducer::bit_in(Term dword, unsigned which) const {
  const TermNode& node = terms_[dword];
  if (node.kind == constant && (node.tag == 0 || node.tag == UINT32_MAX)) {
    return truth(node.tag != 0);
  }
  if (node.kind == mask_half) {
    return node.tag == which ? node.left : Term::none;
  }
  const auto found = std::ranges::lower_bound(passage_->known, dword, {}, &MaskBit::dword);
  return found != passage_->known.end() && found->dword == dword &&
                 (found->half == which || found->half == 2)
             ? found->bit
             : Term::none;
}

/// Nothing if this lane's bits do not settle it.
std::optional<bool> ClaimReducer::equal_as_masks(Term wanted, Term found) {
  const TermNode a = terms_[wanted];
  const TermNode b = terms_[found];
  if (a.kind != mask_half && b.kind != mask_half) {
    return std::nullopt;
  }
  const unsigned which = a.kind == mask_half ? a.tag : b.tag;
  const Term wanted_bit = bit_in(wanted, which);
  const Term found_bit = bit_in(found, which);
  if (wanted_bit != Term::none && found_bit != Term::none) {
    return equal_bits(wanted_bit, found_bit);
  }
  // A mask that has the bit of another stands for that other.
  const TermNode bit = terms_[a.kind == mask_half ? a.left : b.left];
  if (bit.kind == bit_of) {
    const Term other = which == 0 ? bit.left : bit.right;
    return a.kind == mask_half ? equal(other, found) : equal(wanted, other);
  }
  return a.kind == mask_half && bit.kind != TermKind::known_bit ? std::optional(false)
                                                                : std::nullopt;
}

bool ClaimReducer::equal_bits(Term wanted, Term found) {
  const TermNode a = terms_[wanted];
  const TermNode b = terms_[found];
  if (wanted == found || (a.kind == bit_of && a.left == Term::undefined &&
                          (a.right == Term::none || a.right == a.left))) {
    return true;
  }
  if (a.kind == not_one && b.kind == not_ && terms_[b.left].kind == bit_of) {
    const bool needed = std::exchange(claim_.needs_all_bits, true);
    const bool holds = equal(a.left, terms_.as_number(terms_[b.left].left, terms_[b.left].right));
    claim_.needs_all_bits = needed;
    return holds;
  }
  if (a.kind == not_one && is_truth(found)) { // The mask was a constant.
    const Term mask = terms_.constant(found == Term::on ? 0 : UINT32_MAX);
    return equal(a.left, terms_.as_number(mask, wave_has_two_dwords_ ? mask : Term::none));
  }
  if (a.kind == not_ && is_truth(found)) {
    return equal_bits(a.left, terms_.negated(found));
  }
  if (b.kind == not_ && is_truth(wanted)) {
    return equal_bits(terms_.negated(wanted), b.left);
  }
  if ((a.kind == bit_of || is_truth(wanted)) && (b.kind == bit_of || is_truth(found)) &&
      (a.kind == bit_of || b.kind == bit_of)) {
    const auto dword = [this](Term bit, unsigned which) {
      return is_truth(bit) ? terms_.make(mask_half, which, bit)
                           : (which == 0 ? terms_[bit].left : terms_[bit].right);
    };
    return equal(dword(wanted, 0), dword(found, 0)) &&
           (!wave_has_two_dwords_ || equal(dword(wanted, 1), dword(found, 1)));
  }
  return a.kind == b.kind && a.kind >= not_ && a.kind != not_one && equal_bits(a.left, b.left) &&
         (a.kind == not_ || equal_bits(a.right, b.right));
}

/// A look at the surface, to choose the order of two factors by.
bool ClaimReducer::may_equal(Term wanted, Term found) const {
  const TermNode& a = terms_[wanted];
  const TermNode& b = terms_[found];
  if (wanted == found || wanted == Term::undefined) {
    return true;
  }
  if (a.kind == b.kind &&
      (a.kind == list || a.kind == pack || a.kind == apply || (a.kind == half && a.tag == b.tag))) {
    const bool goes_deep = a.kind == apply && a.depth > kDeepestFormula;
    return a.tag == b.tag && (goes_deep ? a.depth == b.depth
                                        : may_equal(a.left, b.left) && may_equal(a.right, b.right));
  }
  if (a.kind == unordered && b.kind == unordered) {
    return (may_equal(a.left, b.left) && may_equal(a.right, b.right)) ||
           (may_equal(a.left, b.right) && may_equal(a.right, b.left));
  }
  if (is_entry(wanted)) {
    return !b.has_result;
  }
  const Term whole = a.kind == half ? a.left : wanted;
  return terms_[whole].kind == result
             ? terms_[whole].left != Term::none && terms_[found].kind != result && !is_entry(found)
             : is_entry(found);
}

bool ClaimReducer::equal_factors(Term wanted, Term found) {
  const TermNode a = terms_[wanted];
  const TermNode b = terms_[found];
  const bool may_be_straight = may_equal(a.left, b.left) && may_equal(a.right, b.right);
  const bool may_be_swapped = may_equal(a.left, b.right) && may_equal(a.right, b.left);
  if (may_be_straight == may_be_swapped && a.has_entry && !a.has_result && a.left != a.right &&
      a.depth <= kDeepestFormula) {
    return postpone(wanted, found); // An earlier passage will tell.
  }
  const size_t known = open_->size();
  for (const bool swaps :
       {may_be_swapped && !may_be_straight, !may_be_swapped || may_be_straight}) {
    if (equal(a.left, swaps ? b.right : b.left) && equal(a.right, swaps ? b.left : b.right)) {
      return true;
    }
    open_->resize(known);
  }
  return false;
}

bool ClaimReducer::equal(Term wanted, Term found) {
  if (wanted == found || wanted == Term::undefined) {
    return true;
  }
  if (patience_ == 0 || nesting_ == kDeepestNesting || wanted == Term::none ||
      found == Term::none) {
    return false;
  }
  --patience_;
  ++nesting_;
  const bool holds = [&] {
    const TermNode a = terms_[wanted];
    const TermNode b = terms_[found];
    if (const std::optional<bool> as_masks =
            claim_.needs_all_bits ? std::nullopt : equal_as_masks(wanted, found)) {
      return *as_masks;
    }
    if (a.kind == pack || b.kind == pack) {
      return equal(terms_.half(wanted, 0), terms_.half(found, 0)) &&
             equal(terms_.half(wanted, 1), terms_.half(found, 1));
    }
    if (is_entry(wanted) || is_entry(found)) {
      return (a.kind != mask_half || !claim_.needs_all_bits) && postpone(wanted, found);
    }
    if (a.kind == result) {
      return a.left != Term::none && equal(a.left, found);
    }
    if (a.kind != b.kind || a.tag != b.tag ||
        (a.kind != half && a.kind != apply && a.kind != list && a.kind != unordered)) {
      return false;
    }
    return a.kind == unordered ? equal_factors(wanted, found)
                               : equal(a.left, b.left) && equal(a.right, b.right);
  }();
  --nesting_;
  return holds;
}

} // namespace regproof::verifier::mir::proof
