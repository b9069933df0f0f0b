#include "verifier/check/equivalence.h"

namespace regproof::verifier::checking {
namespace {

using Cause = Mismatch::Cause;

/// Bounds on work that only pure instructions without an id, or moved far, can cause. Past them
/// the answer is no.
constexpr unsigned kDeepestAttempt = 200;
constexpr unsigned kLargestExpression = 1024;

uint64_t key_of(uint32_t high, uint32_t low) {
  return uint64_t{high} << 32 | low;
}

Claim with(Claim claim, Word wanted, Word found) {
  claim.wanted = Byte(wanted, claim.wanted.index());
  claim.found = Byte(found, claim.found.index());
  return claim;
}

uint32_t bytes_of(uint32_t bits, unsigned first, unsigned count) {
  return bits >> (8 * first) & UINT32_MAX >> (32 - 8 * count);
}

void clear(std::unordered_set<uint64_t>& set) {
  if (!set.empty()) {
    set = std::unordered_set<uint64_t>();
  }
}

} // namespace

void Equivalence::reset(ProgramPairing& pairing, Evaluation& evaluation) {
  pairing_ = &pairing;
  input_ = &pairing.input();
  input_side_ = &evaluation.input_side();
  symbols_ = &evaluation.symbols();
  clear(assumed_);
  clear(unequal_computations_);
  divergent_exit_.clear();
}

/// Proves the claims that `add_claims` makes, breadth first so that a failure has a short path.
template <class AddClaims> bool Equivalence::attempt(AddClaims add_claims) {
  const size_t first_claim = claims_.size();
  const size_t first_assumption = assumptions_.size();
  ++depth_;
  bool holds = add_claims();
  for (size_t next = first_claim; holds && next < claims_.size(); ++next) {
    holds = step(claims_[next]);
  }
  claims_.resize(first_claim);
  for (; !holds && assumptions_.size() > first_assumption; assumptions_.pop_back()) {
    if (const Assumption& last = assumptions_.back(); last.merge == kNone) {
      assumed_.erase(last.key);
    } else {
      (*symbols_)[last.merge].equal_to = kNone;
    }
  }
  if (--depth_ == 0) {
    assumptions_.clear();
  }
  return holds;
}

std::optional<Mismatch> Equivalence::check(const CheckedRead& reading,
                                           std::span<const Excuse> excuses) {
  if (reading.wanted != kNone) {
    const Word* const wanted = &symbols_->operands[reading.wanted];
    const Word* const found = &symbols_->operands[reading.found];
    if (std::equal(wanted, found, found, [this](Word a, Word b) { return is_known(a, b); })) {
      return std::nullopt;
    }
  }
  for (const Excuse& excuse : excuses) {
    if (excuse.instruction == reading.instruction && excuse.model == reading.model) {
      excused_.push_back(excuse.operand);
    }
  }
  const bool holds = attempt([&] {
    if (reading.model == kNone) {
      add_operand({}, reading.wanted, reading.found, input_->header.target.mask_bytes());
      return true;
    }
    const uint32_t wanted =
        reading.wanted != kNone
            ? reading.wanted
            : symbols_->computations[input_side_->computation_of(reading.model)].first;
    return match_operands(reading.model, wanted, reading.found, nullptr);
  });
  excused_.clear();
  return holds ? std::nullopt : std::optional(mismatch_);
}

bool Equivalence::equal(Byte wanted, Byte found) {
  return attempt([&] {
    add({wanted, found, wanted, found, 1});
    return true;
  });
}

inline bool Equivalence::is_known(Word wanted, Word found) {
  wanted = symbols_->resolve(wanted);
  found = symbols_->resolve(found);
  const WordFacts& facts = (*symbols_)[found];
  return wanted == found || (facts.kind == WordKind::merge && facts.equal_to == wanted);
}

void Equivalence::add(const Claim& claim) {
  if (!is_known(claim.wanted.word(), claim.found.word()) ||
      claim.wanted.index() != claim.found.index()) {
    claims_.push_back(claim);
  }
}

/// `wanted` and `found` are positions in the table's operands.
void Equivalence::add_operand(const Claim& like, uint32_t wanted, uint32_t found, unsigned size) {
  if (std::ranges::count(excused_, like.operand) != 0) {
    return;
  }
  Claim claim = like;
  claim.by_truth = false;
  for (unsigned byte = 0; byte < size; byte += kDwordBytes) {
    claim.wanted = Byte(symbols_->operands[wanted++], 0);
    claim.found = Byte(symbols_->operands[found++], 0);
    claim.size = static_cast<uint8_t>(std::min(size - byte, kDwordBytes));
    claim.goal = claim.wanted;
    claim.source = claim.found;
    claim.byte = static_cast<uint8_t>(byte);
    add(claim);
  }
}

/// A guess, which decides only which order of a commutable pair is tried first.
bool Equivalence::looks_equal(Word wanted, Word found) {
  wanted = symbols_->resolve(Byte(wanted, 0)).word();
  for (unsigned steps = 0; steps < 8; ++steps) {
    found = symbols_->resolve(Byte(found, 0)).word();
    const WordFacts& facts = (*symbols_)[found];
    if (found == wanted || facts.kind != WordKind::merge || facts.equal_to != kNone) {
      return found == wanted || (facts.kind == WordKind::merge && facts.equal_to == wanted);
    }
    if ((*symbols_)[wanted].kind == WordKind::merge && (*symbols_)[wanted].node == facts.node) {
      wanted =
          symbols_->resolve(Byte(symbols_->operands[(*symbols_)[wanted].first_operand], 0)).word();
    }
    found = symbols_->operands[facts.first_operand];
  }
  return false;
}

bool Equivalence::match_operands(uint32_t model, uint32_t wanted, uint32_t found,
                                 const Claim* outer) {
  const ir::Instruction& instruction = input_->instructions[model];
  const auto operands = input_->operands(instruction);
  const auto like = [&](unsigned operand) {
    Claim claim = outer != nullptr ? *outer : Claim{};
    claim.operand = outer != nullptr ? outer->operand : static_cast<uint8_t>(operand);
    return claim;
  };
  uint32_t a = 0;
  uint32_t b = 0;
  for (uint32_t i = 0, offset = 0; i < operands.size();
       offset += dwords_for(operands[i++].size())) {
    if (i == instruction.commute_a || i == instruction.commute_b) {
      (i == instruction.commute_a ? a : b) = offset;
    } else {
      add_operand(like(i), wanted + offset, found + offset, operands[i].size());
    }
  }
  if (instruction.commute_a == ir::kNoOperand) {
    return true;
  }
  const auto try_order = [&](bool swapped) {
    return attempt([&] {
      const unsigned size = operands[instruction.commute_a].size();
      add_operand(like(instruction.commute_a), wanted + (swapped ? b : a), found + a, size);
      add_operand(like(instruction.commute_b), wanted + (swapped ? a : b), found + b, size);
      return true;
    });
  };
  const auto resembles = [&](uint32_t of_input, uint32_t of_output) {
    return looks_equal(symbols_->operands[wanted + of_input],
                       symbols_->operands[found + of_output]);
  };
  const bool swapped = !resembles(a, a) && !resembles(b, b) && (resembles(a, b) || resembles(b, a));
  if (try_order(swapped)) {
    return true;
  }
  const Mismatch likelier = mismatch_;
  const bool holds = try_order(!swapped);
  mismatch_ = likelier;
  return holds;
}

bool Equivalence::fail(const Claim& claim, Cause cause) {
  mismatch_ = {claim, cause};
  return false;
}

void Equivalence::split(const Claim& claim) {
  for (unsigned i = 0; i < claim.size; ++i) {
    Claim part = claim;
    part.wanted = symbols_->resolve(claim.wanted + i);
    part.found = symbols_->resolve(claim.found + i);
    part.goal = claim.goal + i;
    part.source = claim.source + i;
    part.size = 1;
    part.by_truth = false;
    part.byte = static_cast<uint8_t>(claim.byte + i);
    add(part);
  }
}

/// Zero bytes are all alike, whether they are of a constant or the upper ones of any bool.
bool Equivalence::is_zero(Byte first, unsigned size) const {
  const WordFacts& facts = (*symbols_)[first.word()];
  if (facts.kind == WordKind::constant) {
    return bytes_of(facts.bits, first.index(), size) == 0;
  }
  // A merge may bring undefined bytes, so its operands must say.
  return first.index() != 0 &&
         (facts.kind == WordKind::truth || (facts.boolean && facts.kind != WordKind::merge));
}

/// Such a claim holds against anything, so it would be followed through every merge of the program.
bool Equivalence::samples_undefined(const Claim& claim) {
  const Word scalar = (*symbols_)[claim.wanted.word()].source;
  for (unsigned i = 0; i < claim.size; ++i) {
    const Byte byte = symbols_->resolve(Byte(scalar, claim.wanted.index() + i));
    if ((*symbols_)[byte.word()].kind != WordKind::undefined) {
      return false;
    }
  }
  return true;
}

bool Equivalence::step(Claim claim) {
  claim =
      with(claim, symbols_->resolve(claim.wanted.word()), symbols_->resolve(claim.found.word()));
  const WordKind wanted = (*symbols_)[claim.wanted.word()].kind;
  const WordKind found = (*symbols_)[claim.found.word()].kind;
  if (wanted == WordKind::undefined || claim.wanted == claim.found ||
      (wanted == WordKind::sample && samples_undefined(claim))) {
    return true;
  }
  if (wanted == WordKind::mix || found == WordKind::mix) {
    split(claim);
    return true;
  }
  if (is_zero(claim.found, claim.size) && is_zero(claim.wanted, claim.size)) {
    return true;
  }
  if (found == WordKind::spread && claim.by_truth) {
    add(with(claim, claim.wanted.word(), (*symbols_)[claim.found.word()].source));
    return true;
  }
  if (found == WordKind::truth && (*symbols_)[claim.wanted.word()].boolean) {
    return step_truth(claim);
  }
  if (wanted == WordKind::merge || found == WordKind::merge) {
    return step_merge(claim);
  }
  if (wanted == WordKind::sample || found == WordKind::sample) {
    return step_samples(claim);
  }
  if (found == WordKind::truth) {
    return step_truth(claim);
  }
  return wanted == WordKind::computed && found == WordKind::computed ? step_computed(claim)
                                                                     : step_leaves(claim);
}

bool Equivalence::step_leaves(const Claim& claim) {
  const WordFacts& wanted = (*symbols_)[claim.wanted.word()];
  const WordFacts& found = (*symbols_)[claim.found.word()];
  const bool known =
      wanted.kind == WordKind::constant || (wanted.boolean && claim.wanted.index() != 0);
  if (!known || found.kind != WordKind::constant) {
    return fail(claim);
  }
  const uint32_t bits = wanted.kind == WordKind::constant ? wanted.bits : 0;
  if (claim.by_truth && bits == 1 && found.bits != 0) {
    return true;
  }
  if (bytes_of(bits, claim.wanted.index(), claim.size) ==
      bytes_of(found.bits, claim.found.index(), claim.size)) {
    return true;
  }
  if (claim.size == 1) {
    return fail(claim);
  }
  split(claim); // To name the byte that differs.
  return true;
}

/// What comes out of scc is a bool if what went in was zero just where that is.
bool Equivalence::step_truth(const Claim& claim) {
  const WordFacts& wanted = (*symbols_)[claim.wanted.word()];
  Claim whole = claim;
  whole.found = Byte((*symbols_)[claim.found.word()].source, 0);
  whole.size = kDwordBytes;
  whole.by_truth = true;
  whole.goal = Byte(claim.goal.word(), 0);
  whole.source = Byte(claim.source.word(), 0);
  if (wanted.kind == WordKind::constant) {
    const uint32_t bits = bytes_of(wanted.bits, claim.wanted.index(), claim.size);
    if (claim.found.index() != 0 || bits > 1) {
      return bits == 0 || fail(claim, Cause::not_boolean);
    }
    whole.wanted = Byte(symbols_->constant(bits), 0);
  } else if (wanted.boolean && claim.wanted.index() == claim.found.index()) {
    whole.wanted = Byte(claim.wanted.word(), 0);
  } else {
    const bool same = symbols_->resolve(whole.found.word()) == claim.wanted.word();
    return fail(claim, same ? Cause::not_boolean : Cause::different);
  }
  add(whole);
  return true;
}

/// False if the claim was assumed before. Most merges meet one partner, and keep it themselves.
bool Equivalence::assume(const Claim& claim, Word merge, Word partner) {
  if (claim.size == kDwordBytes && !claim.by_truth) {
    uint32_t& known = (*symbols_)[merge].equal_to;
    if (known == partner) {
      return false;
    }
    if (known == kNone) {
      known = partner;
      assumptions_.push_back({merge, 0});
      return true;
    }
  }
  // No table has as many as 2^29 words, which leaves the top bit free. A whole word starts at its
  // byte 0, which leaves the lowest.
  const uint32_t marks = (claim.size == kDwordBytes ? 1U << 31 : 0) | (claim.by_truth ? 1U : 0);
  const uint64_t key = key_of(claim.wanted.bits() | marks, claim.found.bits());
  if (!assumed_.insert(key).second) {
    return false;
  }
  assumptions_.push_back({kNone, key});
  return true;
}

bool Equivalence::expand(const Claim& claim, bool wanted, bool found) {
  if (claim.size != 1 && claim.size != kDwordBytes) {
    split(claim);
    return true;
  }
  const Word merge = (found ? claim.found : claim.wanted).word();
  if (!assume(claim, merge, (found ? claim.wanted : claim.found).word())) {
    return true;
  }
  const WordFacts facts = (*symbols_)[merge];
  const auto operand = [&](Byte byte, uint32_t edge) {
    return Byte(symbols_->operands[(*symbols_)[byte.word()].first_operand + edge], byte.index());
  };
  const auto predecessors = pairing_->graph(facts.graph).predecessors(facts.node);
  for (uint32_t edge = 0; edge < predecessors.size(); ++edge) {
    Claim next = claim;
    next.from = predecessors[edge];
    next.to = facts.node;
    if (wanted) {
      next.wanted = operand(claim.wanted, edge);
    }
    if (found) {
      next.source = next.found = operand(claim.found, edge);
      next.goal = next.wanted;
      next.point = next.from;
    }
    add(next);
  }
  return true;
}

bool Equivalence::step_merge(const Claim& claim) {
  const WordFacts wanted = (*symbols_)[claim.wanted.word()];
  const WordFacts found = (*symbols_)[claim.found.word()];
  const bool wanted_merges = wanted.kind == WordKind::merge;
  const bool found_merges = found.kind == WordKind::merge;
  if (wanted_merges && found_merges && wanted.node == found.node && wanted.graph == found.graph) {
    return expand(claim, true, true);
  }
  if (found_merges && available(claim.wanted.word(), found.node)) {
    return expand(claim, false, true);
  }
  if (wanted_merges && available(claim.found.word(), wanted.node)) {
    return expand(claim, true, false);
  }
  // One side is made anew after the other has merged, so they are not the same on every trip.
  return is_undefined(claim) || fail(claim);
}

bool Equivalence::is_undefined(const Claim& claim) {
  const WordKind kind = (*symbols_)[claim.wanted.word()].kind;
  return (kind == WordKind::merge || kind == WordKind::sample) && attempt([&] {
           Claim against_nothing = claim;
           against_nothing.found = Byte(SymbolicValues::kUnwritten, claim.wanted.index());
           add(against_nothing);
           return true;
         });
}

/// Whether the word means the same on every edge into `node` as it does after it.
bool Equivalence::available(Word word, Node node) {
  stack_.assign(1, word);
  for (unsigned steps = 0; !stack_.empty(); ++steps) {
    const Word next = symbols_->resolve(stack_.back());
    const WordFacts& facts = (*symbols_)[next];
    stack_.pop_back();
    if (facts.kind == WordKind::mix) {
      for (unsigned i = 0; i < kDwordBytes; ++i) {
        stack_.push_back(symbols_->resolve(Byte(next, i)).word());
      }
    } else if (facts.kind <= WordKind::junk ||
               (facts.node != node && pairing_->graph(facts.graph).dominates(facts.node, node))) {
      continue;
    } else if (facts.kind == WordKind::result || facts.kind == WordKind::merge ||
               steps > kLargestExpression) {
      return false;
    } else if (facts.kind == WordKind::computed) {
      const Computation& computation = symbols_->computations[facts.computation];
      const Word* row = symbols_->operands.data() + computation.first;
      for (const ir::Operand& operand : input_->operands(input_->instructions[computation.model])) {
        stack_.insert(stack_.end(), row, row + dwords_for(operand.size()));
        row += dwords_for(operand.size());
      }
    } else {
      stack_.push_back(facts.source);
    }
  }
  return true;
}

/// Whether the wave can make `scalar` anew in a loop around `inside` while lanes that have left for
/// `outside` sleep.
bool Equivalence::outlives_loop(Word scalar, Node inside, Node outside) {
  const FlowGraph& linear = pairing_->loops();
  if (divergent_exit_.empty()) {
    divergent_exit_.resize(linear.size());
    const FlowGraph& logical = pairing_->graph(Graph::logical);
    for (const Node from : logical.order()) {
      for (const FlowGraph::FlowEdge& edge : logical.successors(from)) {
        for (Node loop = linear.has_edge(from, edge.to) ? kNone : linear.loop_of(from);
             loop != kNone && !linear.loop_contains(loop, edge.to);
             loop = linear.outer_loop(loop)) {
          divergent_exit_[loop] = true;
        }
      }
    }
  }
  const Node made_in = (*symbols_)[scalar].node;
  for (Node loop = linear.loop_of(inside); loop != kNone && !linear.loop_contains(loop, outside);
       loop = linear.outer_loop(loop)) {
    if (divergent_exit_[loop] && linear.loop_contains(loop, made_in) && !available(scalar, loop)) {
      return true;
    }
  }
  return false;
}

bool Equivalence::step_samples(const Claim& claim) {
  const WordFacts wanted = (*symbols_)[claim.wanted.word()];
  const WordFacts found = (*symbols_)[claim.found.word()];
  if (found.kind != WordKind::sample) {
    // Only a constant is the same for a lane and for the wave; junk is there to test for undefined.
    if (found.kind > WordKind::junk) {
      return is_undefined(claim) || fail(claim);
    }
    add(with(claim, wanted.source, claim.found.word()));
    return true;
  }
  if (wanted.kind != WordKind::sample) {
    if (wanted.kind != WordKind::constant) {
      return fail(claim);
    }
    add(with(claim, claim.wanted.word(), found.source));
    return true;
  }
  const Word scalar = symbols_->resolve(wanted.source);
  if (wanted.node != found.node && (outlives_loop(scalar, wanted.node, found.node) ||
                                    outlives_loop(scalar, found.node, wanted.node))) {
    if (is_undefined(claim)) {
      return true;
    }
    // The upper bytes of a bool are the same on every trip.
    if (claim.wanted.index() == 0 || !(*symbols_)[scalar].boolean) {
      return fail(claim, Cause::left_behind);
    }
    add(with(claim, SymbolicValues::kZero, found.source));
    return true;
  }
  add(with(claim, scalar, found.source));
  return true;
}

bool Equivalence::step_computed(const Claim& claim) {
  const WordFacts wanted = (*symbols_)[claim.wanted.word()];
  const WordFacts found = (*symbols_)[claim.found.word()];
  if (wanted.dword != found.dword || wanted.graph != found.graph ||
      wanted.boolean != found.boolean || claim.wanted.index() != claim.found.index()) {
    return fail(claim);
  }
  const Computation original = symbols_->computations[wanted.computation];
  const Computation clone = symbols_->computations[found.computation];
  if (clone.vouched_for && clone.model == original.model) {
    return true;
  }
  const uint64_t key = key_of(wanted.computation, found.computation | 1U << 31);
  if (depth_ > kDeepestAttempt || unequal_computations_.contains(key) ||
      !same_operation(*input_, input_->instructions[original.model], *input_,
                      input_->instructions[clone.model])) {
    return fail(claim);
  }
  if (!assumed_.insert(key).second) {
    return true;
  }
  assumptions_.push_back({kNone, key});
  if (!match_operands(original.model, original.first, clone.first, &claim)) {
    unequal_computations_.insert(key);
    return fail(claim);
  }
  return true;
}

} // namespace regproof::verifier::checking
