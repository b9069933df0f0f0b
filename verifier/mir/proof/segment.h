#pragma once

#include "verifier/mir/proof/steps.h"

#include <array>
#include <memory>

// A segment runs from one decision of the wave to the next, through both functions.
namespace regproof::verifier::mir::proof {

/// `found` must be `wanted`, wherever that is defined.
struct Claim {
  Term wanted;
  Term found;
  /// Two masks are equal if every lane has the same bit in both. But a claim about a VGPR is made
  /// only for lanes that are on, so it cannot be settled like that.
  bool needs_all_bits;
  const Line* reader; ///< In the output.
};

/// A dword is a half of some mask in which this lane has that bit.
struct MaskBit {
  Term dword;
  uint8_t half;
  Term bit;
};

/// A place in both functions, with what is known of this lane there: its bit in exec and in each
/// mask that can reach exec.
struct Part {
  std::array<uint32_t, 2> blocks{};
  std::vector<uint32_t> bits; ///< Each `entry_tag * 8 + half * 2 + bit`, where the half 2 is both.

  bool operator==(const Part&) const = default;
};

/// One way in which this lane can get through a segment.
struct Passage {
  std::vector<std::pair<uint32_t, Term>> written; ///< By `entry_tag`, in order.
  std::vector<MaskBit> known;                     ///< In the order of their terms.
  std::vector<Claim> claims;
  std::vector<Part> next;
};

/// The proof cannot go on.
struct Obstacle {
  std::string_view cause;
  const Line* line = nullptr; ///< In the output.
};

class Segments {
public:
  Segments(const Comparison& comparison, Strictness strictness, Terms& terms);
  Segments(const Segments&) = delete;
  Segments& operator=(const Segments&) = delete;
  ~Segments();

  /// One for each choice of the conditions that bear on exec. Throws `Obstacle`.
  std::vector<Passage> passages_from(const Part& part);

  /// How many steps it has taken so far.
  [[nodiscard]] uint64_t work() const;

private:
  class Run;
  std::unique_ptr<Run> run_;
};

} // namespace regproof::verifier::mir::proof
