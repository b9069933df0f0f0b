#pragma once

#include "verifier/mir/proof/segment.h"

namespace regproof::verifier::mir::proof {

/// Carries claims backwards through one passage.
class ClaimReducer {
public:
  ClaimReducer(Terms& terms, const ir::Target& target)
      : terms_(terms), wave_has_two_dwords_(target.wave_size == 64) {}

  /// For a claim made within the passage. It adds to `open` what must hold at the start of the
  /// passage for the claim to hold, and is false if nothing would do.
  bool reduce(const Passage& passage, const Claim& claim, std::vector<Claim>& open);
  /// Likewise for a claim about the cells at its end.
  bool reduce_from_end(const Passage& passage, Claim claim, std::vector<Claim>& open);
  /// Whether a claim about the cells holds when the function starts.
  bool holds_at_start(const Comparison& comparison, Claim claim);

private:
  template <class Lookup> Term replaced(Term term, const Lookup& lookup);
  Term without_results(Term term, bool is_wanted);
  [[nodiscard]] bool is_entry(Term term) const;
  [[nodiscard]] Term bit_in(Term dword, unsigned half) const;
  [[nodiscard]] bool may_equal(Term wanted, Term found) const;

  bool equal(Term wanted, Term found);
  bool postpone(Term wanted, Term found);
  std::optional<bool> equal_as_masks(Term wanted, Term found);
  bool equal_bits(Term wanted, Term found);
  bool equal_factors(Term wanted, Term found);

  Terms& terms_;
  bool wave_has_two_dwords_;
  const Passage* passage_ = nullptr;
  Claim claim_{};
  std::vector<Claim>* open_ = nullptr;
  unsigned nesting_ = 0;
  uint64_t patience_ = 0;
};

} // namespace regproof::verifier::mir::proof
