#include "verifier/mir/proof/segment.h"

#include <algorithm>
#include <utility>

namespace regproof::verifier::mir::proof {
namespace {

constexpr uint8_t kBothHalves = 2;
constexpr size_t kMostPassages = 256;

/// Its dwords. In wave32 the second is none.
using Mask = std::array<Term, 2>;

/// A table that is emptied in no time.
template <class Value> class Scratchpad {
public:
  void clear() {
    for (const uint32_t key : keys_) {
      values_[key] = {};
    }
    keys_.clear();
  }
  [[nodiscard]] Value get(uint32_t key) const {
    return key < values_.size() ? values_[key] : Value{};
  }
  /// Never to the empty value.
  void set(uint32_t key, Value value) {
    if (key >= values_.size()) {
      values_.resize(2 * size_t{key} + 1);
    }
    if (values_[key] == Value{}) {
      keys_.push_back(key);
    }
    values_[key] = value;
  }
  [[nodiscard]] const std::vector<uint32_t>& sorted_keys() {
    std::ranges::sort(keys_);
    return keys_;
  }

private:
  std::vector<Value> values_;
  std::vector<uint32_t> keys_;
};

} // namespace

/// Runs the input and then the output on terms. Where exec comes to depend on a bit that is not
/// known, it starts again for each value of that bit.
class Segments::Run {
public:
  Run(const Comparison& comparison, Strictness strictness, Terms& terms)
      : comparison_(comparison), strictness_(strictness), terms_(terms),
        mask_dwords_(ir::dwords_for(comparison.target.mask_bytes())),
        all_steps_{
            make_steps(comparison.input, comparison.target, false, terms),
            make_steps(comparison.output, comparison.target, strictness.liveness_claims, terms)} {}

  std::vector<Passage> passages_from(const Part& part) {
    std::vector<Passage> passages;
    for (std::vector<Choices> open(1); !open.empty();) {
      choices_ = std::move(open.back());
      open.pop_back();
      const Choices given = choices_;
      if (std::optional<Passage> passage = run(part)) {
        passages.push_back(*std::move(passage));
      } else if (open_bit_ != Term::none) {
        for (const Term value : {Term::off, Term::on}) {
          open.emplace_back(given).emplace_back(open_bit_, value);
        }
      }
      if (passages.size() + open.size() > kMostPassages) {
        throw Obstacle{"too many conditions bear on exec", line_};
      }
    }
    return passages;
  }

  uint64_t work = 0;

private:
  using Choices = std::vector<std::pair<Term, Term>>;
  using Known = std::pair<uint8_t, Term>;

  /// What the input read and gave at one operation.
  struct Event {
    bool is_on;
    uint32_t rank; ///< Among the ordered ones.
    uint32_t first_term;
  };

  /// A condition of the input that came from before the segment. The output has it somewhere too,
  /// and is taken to meet them in the same order. That guess is a claim like any other.
  struct Condition {
    Mask mask;
    Term bit;
    bool is_met = false;
  };

  struct Ending {
    uint32_t block = 0;
    std::optional<size_t> ways; ///< None if it has come round to `block` again.
    bool is_on = false;
    Mask condition{};
    bool tests_exec = false;
  };

  [[nodiscard]] bool has_stopped() const { return open_bit_ != Term::none || is_impossible_; }
  [[nodiscard]] const Steps& steps() const { return all_steps_[static_cast<size_t>(side_)]; }
  [[nodiscard]] const Side& side() const {
    return side_ == SideName::input ? comparison_.input : comparison_.output;
  }

  std::optional<Passage> run(const Part& part) {
    passage_ = {};
    values_.clear();
    known_.clear();
    event_of_.clear();
    events_.clear();
    event_terms_.clear();
    conditions_.clear();
    open_bit_ = Term::none;
    is_impossible_ = false;
    met_events_ = 0;
    for (const uint32_t fact : part.bits) {
      known_.set(static_cast<uint32_t>(terms_.make(TermKind::entry, fact / 8)),
                 {fact / 2 % 4, truth(fact % 2 != 0)});
    }
    const Ending before = run_side(SideName::input, part.blocks[0]);
    const Ending after = has_stopped() ? Ending() : run_side(SideName::output, part.blocks[1]);
    if (has_stopped()) {
      return std::nullopt;
    }
    if (met_events_ != events_.size() || before.ways != after.ways) {
      throw Obstacle{"the two functions take other ways", line_};
    }
    finish(before, after);
    return std::move(passage_);
  }

  void finish(const Ending& before, const Ending& after) {
    if (before.ways == 2) {
      claim_masks(before.condition, after.condition);
    }
    for (size_t way = 0; way < before.ways.value_or(1); ++way) {
      if (way == 1 && before.tests_exec && before.is_on) { // With this lane on, exec is not zero.
        continue;
      }
      Part& part = passage_.next.emplace_back();
      part.blocks = {
          before.ways ? comparison_.input.exits[before.block].successors[way] : before.block,
          before.ways ? comparison_.output.exits[after.block].successors[way] : after.block};
      for (const SideName name : {SideName::input, SideName::output}) {
        side_ = name;
        for (const uint32_t cell : steps().steering[part.blocks[static_cast<size_t>(name)]]) {
          if (const auto [half, bit] = known_of(get({cell})); is_truth(bit)) {
            part.bits.push_back(entry_tag(name, cell) * 8 + (mask_dwords_ == 1 ? 0U : half) * 2 +
                                (bit == Term::on ? 1 : 0));
          }
        }
      }
    }
    for (const uint32_t tag : values_.sorted_keys()) {
      passage_.written.emplace_back(tag, values_.get(tag));
    }
    for (const uint32_t term : known_.sorted_keys()) {
      passage_.known.push_back({Term{term}, known_.get(term).first, known_.get(term).second});
    }
  }

  Ending run_side(SideName name, uint32_t block) {
    side_ = name;
    rank_ = 0;
    visited_.clear();
    ending_ = {};
    update_exec();
    for (; !visited_.get(block); block = side().exits[block].successors[0]) {
      visited_.set(block, true);
      for (const Step& step : steps().blocks[block]) {
        run(step);
        if (has_stopped()) {
          return {};
        }
      }
      if (const size_t ways = side().exits[block].successors.size(); ways != 1) {
        ending_.ways = ways;
        break;
      }
    }
    ending_.block = block;
    return ending_;
  }

  Term get(const Ref& ref) {
    if (!ref.is_cell()) {
      return Term{ref.index};
    }
    const uint32_t tag = entry_tag(side_, ref.index);
    const Term whole =
        values_.get(tag) != Term::none ? values_.get(tag) : terms_.make(TermKind::entry, tag);
    return ref.part == Ref::Part::whole ? whole
                                        : terms_.half(whole, ref.part == Ref::Part::high ? 1 : 0);
  }

  void set(const Ref& ref, Term term, bool is_whole_wave = false) {
    if (steps().has_lanes[ref.index] && !is_on_ && !is_whole_wave) {
      return;
    }
    if (ref.part != Ref::Part::whole) {
      const bool is_high = ref.part == Ref::Part::high;
      const Term other = get({ref.index, is_high ? Ref::Part::low : Ref::Part::high});
      term = terms_.make(TermKind::pack, 0, is_high ? other : term, is_high ? term : other);
    }
    values_.set(entry_tag(side_, ref.index), term);
  }

  [[nodiscard]] Mask mask_at(size_t first) const {
    return {reads_[first], mask_dwords_ == 2 ? reads_[first + 1] : Term::none};
  }

  [[nodiscard]] Known known_of(Term dword) const {
    const TermNode& node = terms_[dword];
    if (node.kind == TermKind::constant && (node.tag == 0 || node.tag == UINT32_MAX)) {
      return {kBothHalves, truth(node.tag != 0)};
    }
    return node.kind == TermKind::mask_half ? Known(node.tag, node.left)
                                            : known_.get(static_cast<uint32_t>(dword));
  }

  void learn(Mask mask, Term bit) {
    for (uint8_t half = 0; half < static_cast<uint8_t>(mask_dwords_); ++half) {
      if (const TermKind kind = terms_[mask.at(half)].kind;
          kind == TermKind::entry || kind == TermKind::result) {
        known_.set(static_cast<uint32_t>(mask.at(half)), {half, bit});
      }
    }
  }

  [[nodiscard]] bool is_from_before(Term bit) const {
    const TermNode& node = terms_[bit];
    return node.kind == TermKind::bit_of && !node.has_result;
  }

  /// Puts in what has been chosen for it.
  Term settled(Term bit) {
    const TermNode node = terms_[bit];
    if (node.kind >= TermKind::not_ && node.kind != TermKind::not_one) {
      return terms_.make(node.kind, 0, settled(node.left),
                         node.right == Term::none ? Term::none : settled(node.right));
    }
    const auto chosen = std::ranges::find(choices_, bit, &Choices::value_type::first);
    if (chosen == choices_.end()) {
      return bit;
    }
    if (node.kind == TermKind::bit_of) {
      learn({node.left, node.right}, chosen->second);
    }
    const auto listed =
        std::ranges::find(conditions_, Mask{node.left, node.right}, &Condition::mask);
    if (side_ == SideName::input && is_from_before(bit) &&
        (listed == conditions_.end() || node.left == Term::undefined)) {
      conditions_.push_back({{node.left, node.right}, chosen->second});
    } else if (side_ == SideName::output && listed != conditions_.end()) {
      listed->is_met = true;
    }
    return chosen->second;
  }

  Term bit_of(Mask mask) {
    const auto [low_half, low] = known_of(mask[0]);
    const auto [high_half, high] = mask_dwords_ == 2 ? known_of(mask[1]) : Known(1, low);
    if (low != Term::none && low == high && low_half != 1 && high_half != 0) {
      return settled(low);
    }
    // Each read of an undefined mask may give another.
    const bool is_undefined = mask[0] == Term::undefined || mask[1] == Term::undefined;
    return settled(terms_.make(TermKind::bit_of,
                               is_undefined ? step_number_ * 2 + static_cast<uint32_t>(side_) : 0,
                               mask[0], mask[1]));
  }

  void claim_masks(Mask wanted, Mask found) {
    for (size_t half = 0; half < 2 && wanted.at(half) != Term::none; ++half) {
      passage_.claims.push_back({wanted.at(half),
                                 found.at(half) == Term::none ? Term::undefined : found.at(half),
                                 false, line_});
    }
  }

  /// Takes `mask` for the next condition of the input, and gives that one's bit.
  Term meet_condition(Mask mask) {
    const auto next = std::ranges::find(conditions_, false, &Condition::is_met);
    if (next == conditions_.end()) {
      return Term::none;
    }
    next->is_met = true;
    claim_masks(next->mask, mask);
    return next->bit;
  }

  bool decide(Term bit) {
    while (!is_truth(bit) && !has_stopped()) {
      Term atom = bit;
      while (terms_[atom].kind >= TermKind::not_ && terms_[atom].kind != TermKind::not_one) {
        atom = terms_[atom].left;
      }
      const Term value = side_ == SideName::output && is_from_before(atom)
                             ? meet_condition({terms_[atom].left, terms_[atom].right})
                             : Term::none;
      if (value == Term::none) {
        open_bit_ = atom;
      } else {
        choices_.emplace_back(atom, value);
        bit = settled(bit);
      }
    }
    return bit == Term::on;
  }

  void update_exec() {
    is_on_ =
        decide(bit_of({get({kExecCell}), mask_dwords_ == 2 ? get({kExecCell + 1}) : Term::none}));
  }

  void run(const Step& step) {
    work += 1 + step.reads + step.writes;
    step_number_ = step.first;
    line_ = side_ == SideName::output && step.line != nullptr ? step.line : line_;
    const std::span<const Ref> writes = steps().writes(step);
    reads_.clear();
    for (const Ref& ref : steps().reads(step)) {
      reads_.push_back(get(ref));
    }
    switch (step.kind) {
    case Step::Kind::copy:
      for (size_t i = 0; i < writes.size(); ++i) {
        set(writes[i], reads_[i], step.is_whole_wave);
      }
      break;
    case Step::Kind::logic:
      run_logic(step, writes);
      break;
    case Step::Kind::operation:
      run_operation(step, writes);
      break;
    case Step::Kind::condition:
      ending_.condition = {reads_[0], reads_.size() > 1 ? reads_[1] : Term::none};
      ending_.tests_exec =
          steps().reads(step)[0].is_cell() && steps().reads(step)[0].index == kExecCell;
      ending_.is_on = is_on_;
    }
    if (std::ranges::any_of(writes,
                            [](const Ref& ref) { return ref.index / 2 == kExecCell / 2; })) {
      update_exec();
    }
  }

  /// One function may have a constant where the other has a register that holds it.
  void note_constant_condition(Mask mask, Term bit) {
    if (terms_[mask[0]].kind != TermKind::constant || !is_truth(bit)) {
      return;
    }
    if (side_ == SideName::input) {
      conditions_.push_back({mask, bit});
    } else {
      const Term wanted = meet_condition(mask);
      is_impossible_ = wanted != Term::none && wanted != bit;
    }
  }

  void run_logic(const Step& step, std::span<const Ref> writes) {
    const bool is_paired = step.line != nullptr && step.line->pair != kUnpaired;
    const Event* event = is_paired && side_ == SideName::output ? &meet(step) : nullptr;
    const std::array<Mask, 2> masks{mask_at(0), mask_at(mask_dwords_)};
    Term bit = Term::none;
    if (event != nullptr) {
      take_results(*event, step, writes.size());
      bit = bit_of({results_[0], mask_dwords_ == 2 ? results_[1] : Term::none});
    } else {
      std::array<Term, 2> bits{};
      if (step.condition && bit_of(masks.at(1U - *step.condition)) == Term::off) {
        bits = {Term::off, Term::off};
      } else {
        bits = {bit_of(masks[0]), bit_of(masks[1])};
      }
      if (step.condition && step.steers && !is_paired &&
          bits.at(1U - *step.condition) == Term::on) {
        note_constant_condition(masks.at(*step.condition), bits.at(*step.condition));
      }
      const Term second = step.logic == Logic::and_not || step.logic == Logic::or_not
                              ? terms_.negated(bits[1])
                              : bits[1];
      bit = step.logic == Logic::xor_ ? terms_.make(TermKind::xor_, 0, bits[0], second)
                                      : (step.logic == Logic::and_ || step.logic == Logic::and_not
                                             ? terms_.both(bits[0], second)
                                             : terms_.either(bits[0], second));
    }
    if (is_paired && event == nullptr) {
      make_results(step, writes.size());
      record(step);
      // A formula of several unknown bits is no more use than one such bit.
      const TermNode& inner = terms_[terms_[bit].kind == TermKind::not_ ? terms_[bit].left : bit];
      const Mask result{results_[0], mask_dwords_ == 2 ? results_[1] : Term::none};
      inner.kind >= TermKind::and_ ? void(bit = bit_of(result)) : learn(result, bit);
    }
    bit = step.steers ? truth(decide(bit)) : bit;
    if (!is_paired) {
      results_ = {terms_.make(TermKind::mask_half, 0, bit),
                  mask_dwords_ == 2 ? terms_.make(TermKind::mask_half, 1, bit) : Term::none};
      const Term scc = terms_.is_nonzero(results_[0], results_[1]);
      results_.resize(mask_dwords_);
      results_.resize(writes.size(), scc);
    } else if (step.steers) {
      learn({results_[0], mask_dwords_ == 2 ? results_[1] : Term::none}, bit);
    }
    for (size_t i = 0; i < writes.size(); ++i) {
      set(writes[i], results_[i]);
    }
  }

  void record(const Step& step) {
    events_.push_back({is_on_, step.line->operation.is_ordered ? rank_++ : 0,
                       static_cast<uint32_t>(event_terms_.size())});
    event_of_.set(step.line->pair, static_cast<uint32_t>(events_.size()));
    event_terms_.insert(event_terms_.end(), reads_.begin(), reads_.end());
    event_terms_.insert(event_terms_.end(), results_.begin(), results_.end());
  }

  void take_results(const Event& event, const Step& step, size_t count) {
    const auto first = event_terms_.begin() + event.first_term + step.reads;
    results_.assign(first, first + static_cast<ptrdiff_t>(count));
  }

  /// The dwords of some inputs, from `first` on, each input after its modifier.
  Term list_of(std::span<const Input> inputs, const Term*& first) {
    Term list = Term::none;
    for (const Input& input : inputs) {
      list = terms_.list(terms_.constant(static_cast<uint32_t>(input.modifier)), list);
      for (unsigned dword = 0; dword < ir::dwords_for(input.operand.bytes.size); ++dword) {
        list = terms_.list(*first++, list);
      }
    }
    return list;
  }

  Term factors_of(const Operation& operation, const Term*& first) {
    const Term one = list_of(std::span(operation.inputs).first(1), first);
    return terms_.make(TermKind::unordered, 0, one,
                       list_of(std::span(operation.inputs).subspan(1, 1), first));
  }

  /// Claims that the output's operation reads what the input's has read.
  const Event& meet(const Step& step) {
    const uint32_t number = event_of_.get(step.line->pair);
    const Line& original = *comparison_.pairs[step.line->pair].first;
    const Operation& operation = original.operation;
    if (number == 0 || (operation.is_ordered && events_[number - 1].rank != rank_++)) {
      throw Obstacle{"an instruction has moved to another place", line_};
    }
    ++met_events_;
    const Event& event = events_[number - 1];
    const auto has_lanes = [this](const Ref& ref) {
      return ref.is_cell() && steps().has_lanes[ref.index];
    };
    if (event.is_on != is_on_ &&
        (operation.reads_exec || std::ranges::any_of(steps().reads(step), has_lanes) ||
         std::ranges::any_of(steps().writes(step), has_lanes))) {
      throw Obstacle{"exec may differ", line_};
    }
    const Term* wanted = event_terms_.data() + event.first_term;
    const Term* found = reads_.data();
    if (operation.commutes) {
      const Claim claim{factors_of(operation, wanted), factors_of(step.line->operation, found),
                        true, line_};
      passage_.claims.insert(passage_.claims.end(), is_on_ || !operation.reads_exec ? 1 : 0, claim);
    }
    for (size_t i = operation.commutes ? 2 : 0; i < operation.inputs.size(); ++i) {
      const Operand& operand = operation.inputs[i].operand;
      const Operand& now = step.line->operation.inputs[i].operand;
      const bool is_vector =
          (operand.is_storage() &&
           comparison_.input.function->bank_of(operand) != ir::Bank::scalar) ||
          (now.is_storage() && side().function->bank_of(now) != ir::Bank::scalar);
      if (operation.inputs[i].modifier != step.line->operation.inputs[i].modifier) {
        throw Obstacle{"a modifier has changed", line_};
      }
      for (unsigned dword = 0; dword < ir::dwords_for(operand.bytes.size);
           ++dword, ++wanted, ++found) {
        if (*wanted != *found && (!is_vector || is_read(step, event, i))) {
          passage_.claims.push_back({*wanted, *found, is_vector, line_});
        }
      }
      if (step.kind == Step::Kind::logic) {
        share_bit(
            {wanted[-static_cast<int>(mask_dwords_)], mask_dwords_ == 2 ? wanted[-1] : Term::none},
            mask_at(i * mask_dwords_));
      }
    }
    return event;
  }

  /// The two masks are claimed to be equal, so the output need not guess at this one.
  void share_bit(Mask wanted, Mask found) {
    const Term bit =
        terms_[found[0]].kind == TermKind::entry && known_of(found[0]).second == Term::none
            ? bit_of(wanted)
            : Term::none;
    if (is_truth(bit)) {
      choices_.emplace_back(terms_.make(TermKind::bit_of, 0, found[0], found[1]), bit);
    }
  }

  /// Whether this lane of a VGPR counts.
  bool is_read(const Step& step, const Event& event, size_t input) {
    const Quirk quirk = step.line->operation.quirk;
    if (quirk == Quirk::set_inactive && step.is_whole_wave) {
      const Term* mask = &event_terms_[event.first_term + step.reads - mask_dwords_];
      return bit_of({mask[0], mask_dwords_ == 2 ? mask[1] : Term::none}) != truth(input != 0);
    }
    return is_on_ || (quirk == Quirk::reads_lane && strictness_.inactive_lanes);
  }

  /// How to compute dword `index` of its result again; none if nothing needs to know.
  Term formula_of(const Operation& operation, size_t index) {
    if (operation.quirk == Quirk::mask_as_number) {
      return terms_.as_number(mask_at(0)[0], mask_at(0)[1]);
    }
    const bool depends_on_exec = operation.is_pure && operation.reads_exec &&
                                 side().function->bank_of(operation.results[0]) == ir::Bank::scalar;
    if (!operation.is_pure || depends_on_exec || !comparison_.recomputed.contains(operation.name)) {
      return Term::none;
    }
    const Term* next = reads_.data();
    const Term factors = operation.commutes ? factors_of(operation, next) : Term::none;
    const Term rest =
        list_of(std::span(operation.inputs).subspan(operation.commutes ? 2 : 0), next);
    return terms_.apply(operation.name,
                        operation.first_address +
                            static_cast<int64_t>(index * operation.address_step),
                        factors == Term::none ? rest : terms_.list(factors, rest));
  }

  void make_results(const Step& step, size_t count) {
    const bool is_paired = step.line->pair != kUnpaired;
    results_.clear();
    for (uint32_t i = 0; i < count; ++i) {
      const Term formula =
          step.kind == Step::Kind::logic ? Term::none : formula_of(step.line->operation, i);
      results_.push_back(
          !is_paired && formula != Term::none
              ? formula
              : terms_.make(TermKind::result,
                            (step.first + step.reads + i) * 2 + static_cast<uint32_t>(side_),
                            formula));
    }
  }

  void run_operation(const Step& step, std::span<const Ref> writes) {
    const Operation& operation = step.line->operation;
    size_t count = 0;
    for (const Operand& result : operation.results) {
      count += ir::dwords_for(result.bytes.size);
    }
    if (step.line->pair != kUnpaired && side_ == SideName::output) {
      take_results(meet(step), step, count);
    } else {
      make_results(step, count);
      learn_masks(step);
      if (step.line->pair != kUnpaired) {
        record(step);
      }
    }
    for (const Ref& lost : writes.subspan(count)) {
      set(lost, Term::undefined);
    }
    if (operation.quirk == Quirk::writes_lane && strictness_.inactive_lanes) {
      set(writes[0], Term::undefined, true); // That lane may be ours.
    }
    for (size_t i = 0; i < count; ++i) {
      set(writes[i],
          writes[i].part == Ref::Part::whole ? results_[i] : terms_.half(results_[i], 0));
    }
  }

  /// What is sure of this lane's bit in the masks that an operation gives.
  void learn_masks(const Step& step) {
    const Operation& operation = step.line->operation;
    size_t first = 0;
    for (const Operand& result : operation.results) {
      const size_t at = std::exchange(first, first + ir::dwords_for(result.bytes.size));
      if (result.bytes.size != comparison_.target.mask_bytes() || result.at == ir::kScc ||
          side().function->bank_of(result) != ir::Bank::scalar) {
        continue;
      }
      const Mask mask{results_[at], mask_dwords_ == 2 ? results_[at + 1] : Term::none};
      Term bit = Term::none;
      if (operation.quirk == Quirk::whole_quads) {
        const Term own = operation.inputs.empty() ? truth(is_on_) : bit_of(mask_at(0));
        bit = own == Term::on || (operation.inputs.empty() && at == 0) ? own : Term::none;
      } else if (!is_on_ &&
                 (operation.gives_masks || (result.at == ir::kExec && !operation.may_wake_lanes))) {
        bit = Term::off;
      } else if (operation.quirk == Quirk::is_not_one) {
        bit = terms_.make(TermKind::not_one, 0, reads_[0]);
      }
      if (bit != Term::none) {
        learn(mask, bit);
      }
    }
  }

  const Comparison& comparison_;
  Strictness strictness_;
  Terms& terms_;
  unsigned mask_dwords_;
  std::array<Steps, 2> all_steps_;

  Choices choices_;
  Term open_bit_ = Term::none;
  bool is_impossible_ = false; ///< The choices contradict a claim.
  Passage passage_;
  Scratchpad<Term> values_;       ///< By `entry_tag`.
  Scratchpad<Known> known_;       ///< By term.
  Scratchpad<uint32_t> event_of_; ///< By pair, from 1.
  Scratchpad<uint8_t> visited_;
  std::vector<Event> events_;
  std::vector<Term> event_terms_;
  size_t met_events_ = 0;
  std::vector<Condition> conditions_;

  SideName side_ = SideName::input;
  bool is_on_ = false;
  uint32_t rank_ = 0;
  uint32_t step_number_ = 0;
  const Line* line_ = nullptr;
  Ending ending_;
  std::vector<Term> reads_;
  std::vector<Term> results_;
};

Segments::Segments(const Comparison& comparison, Strictness strictness, Terms& terms)
    : run_(std::make_unique<Run>(comparison, strictness, terms)) {}
Segments::~Segments() = default;

std::vector<Passage> Segments::passages_from(const Part& part) {
  return run_->passages_from(part);
}

uint64_t Segments::work() const {
  return run_->work;
}

} // namespace regproof::verifier::mir::proof
