#include "verifier/mir/execution/execute.h"

#include "verifier/check/report.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <utility>

namespace regproof::verifier::mir::execution {
namespace {

using Stop = Wave::Stop;

/// What the input did at one operation, until the output has done it too.
struct Event {
  const Line* line = nullptr;
  LaneMask exec = 0;
  uint32_t rank = 0; ///< Among the ordered ones.
  std::vector<Value> inputs;
  std::vector<Value> results;
};

struct Difference {
  unsigned lane = 0;
  unsigned dword = 0;
  uint32_t bits = 0;
};

std::optional<Difference> compare(const Value& wanted, const Value& found, LaneMask lanes) {
  if (wanted.lanes == found.lanes && wanted.words == found.words) {
    return std::nullopt;
  }
  lanes = wanted.lanes == 1 && found.lanes == 1 ? 1 : lanes;
  for (unsigned dword = 0; dword < wanted.dwords; ++dword) {
    for (LaneMask left = lanes; left != 0; left &= left - 1) {
      const auto lane = static_cast<unsigned>(std::countr_zero(left));
      if (const uint32_t bits = broken_bits(wanted.at(dword, lane), found.at(dword, lane))) {
        return Difference{lane, dword, bits};
      }
    }
  }
  return std::nullopt;
}

unsigned half_of(Difference difference) {
  return (difference.bits & 0xffff) == 0 ? 1 : 0;
}

Origin origin_of(const Value& value, Difference difference) {
  return value.origins.empty() ? kNoOrigin
                               : value.origins[2 * difference.dword + half_of(difference)];
}

/// Runs the input up to its next decision, then the output, and so on.
class Lockstep {
public:
  Lockstep(const Comparison& comparison, Strictness strictness)
      : comparison_(comparison), strictness_(strictness),
        before_(comparison, comparison.input, {false, strictness.inactive_lanes}),
        after_(comparison, comparison.output, strictness), pending_(comparison.pairs.size()),
        is_reached_(comparison.pairs.size()) {}

  /// Only with a lane to watch does the witness say where values came from.
  std::optional<Witness> run(uint64_t seed, std::optional<unsigned> watched) {
    seed_ = seed;
    witness_.reset();
    const LaneMask exec = seed % 2 == 0 ? UINT64_MAX : mixed(seed, 0) | 2;
    before_.start(seed, exec, watched);
    after_.start(seed, exec, watched);
    while (run_segment() && before_.steps() < 4 * comparison_.input.size + 500) {
    }
    return std::move(witness_);
  }

  [[nodiscard]] uint64_t steps() const { return before_.steps() + after_.steps(); }
  [[nodiscard]] size_t reached() const {
    return static_cast<size_t>(std::ranges::count(is_reached_, true));
  }

private:
  /// Whether the run goes on.
  bool run_segment() {
    const Stop wanted = record_events();
    const Stop found = meet_events(wanted <= Stop::end);
    const auto missing =
        std::ranges::find_if(std::span(events_).first(event_count_),
                             [](const Event& event) { return event.line != nullptr; });
    const bool has_met_all = missing == std::span(events_).first(event_count_).end();
    if (!witness_ && wanted <= Stop::end) {
      if (found == Stop::undefined_exec) {
        fail("undefined-exec", "exec gets bits that are undefined", nullptr, 0);
        trace_mask();
      } else if (!has_met_all) {
        fail("control-flow", "the output does not run an instruction that the input runs",
             missing->line, 0);
      } else if (found != wanted) {
        fail("control-flow", "only one of the two functions has a branch here", nullptr, 0);
      }
    }
    for (const Event& event : std::span(events_).first(event_count_)) {
      if (event.line != nullptr) {
        pending_[event.line->pair] = 0;
      }
    }
    if (witness_ || wanted != Stop::decision) { // A loop without a decision ends a segment too.
      return !witness_ && wanted == Stop::endless && event_count_ != 0 && has_met_all;
    }
    const bool way = before_.condition().value_or((mixed(seed_, before_.steps()) & 1) != 0);
    if (before_.condition() && after_.condition() != way) {
      const LaneMask differing = before_.exec() ^ after_.exec();
      fail("wrong-way",
           after_.condition() ? "a branch goes the other way than in the input"
                              : "the condition of a branch is undefined",
           &before_.branch(),
           differing == 0 ? 0 : static_cast<unsigned>(std::countr_zero(differing)));
      trace_mask();
      return false;
    }
    before_.decide(way);
    after_.decide(way);
    return true;
  }

  Stop record_events() {
    event_count_ = 0;
    uint32_t rank = 0;
    for (;;) {
      if (const Stop stop = before_.advance(); stop != Stop::operation) {
        return stop;
      }
      const Line& line = before_.line();
      if (pending_[line.pair] != 0) {
        return Stop::endless;
      }
      events_.resize(std::max(events_.size(), event_count_ + 1));
      Event& event = events_[event_count_++];
      pending_[line.pair] = static_cast<uint32_t>(event_count_);
      event.line = &line;
      event.exec = before_.exec();
      event.rank = line.operation.is_ordered ? rank++ : 0;
      before_.read_inputs(event.inputs);
      before_.make_results(event.inputs, mixed(seed_, before_.steps()), event.results);
      before_.finish_operation(event.results);
    }
  }

  /// Unless `is_whole`, the input has stopped short, and the output may well get further.
  Stop meet_events(bool is_whole) {
    for (uint32_t rank = 0;;) {
      if (const Stop stop = after_.advance(); stop != Stop::operation) {
        return stop;
      }
      const Line& line = after_.line();
      const uint32_t number = std::exchange(pending_[line.pair], 0);
      if (number == 0) {
        is_whole&& fail("control-flow",
                        "the output runs an instruction that the input does not run here", nullptr,
                        0);
        return Stop::endless;
      }
      Event& event = events_[number - 1];
      const Line* original = std::exchange(event.line, nullptr);
      if (original->operation.is_ordered && event.rank != rank++) {
        fail("order", "an instruction with side effects runs before one that it followed", original,
             0);
        return Stop::endless;
      }
      after_.read_inputs(inputs_);
      if (!has_same_lanes(*original, event) || !has_same_inputs(*original, event)) {
        return Stop::endless;
      }
      is_reached_[line.pair] =
          is_reached_[line.pair] || event.exec != 0 || !original->operation.reads_exec;
      after_.finish_operation(event.results);
    }
  }

  bool has_same_lanes(const Line& original, const Event& event) {
    const Operation& operation = original.operation;
    const auto has_lanes = [](const Value& value) { return value.lanes != 1; };
    const LaneMask differing = event.exec ^ after_.exec();
    if (differing == 0 ||
        (!operation.reads_exec &&
         std::ranges::none_of(std::span(event.inputs).first(operation.inputs.size()), has_lanes) &&
         std::ranges::none_of(std::span(event.results).first(operation.results.size()),
                              has_lanes))) {
      return true;
    }
    const auto lane = static_cast<unsigned>(std::countr_zero(differing));
    fail("wrong-exec",
         fmt::format("an instruction runs with lane {} {}, and in the input it does not", lane,
                     (event.exec >> lane & 1) != 0 ? "off" : "on"),
         &original, lane);
    Value exec;
    after_.peek(comparison_.exec(), exec);
    trace_origin("exec set by", exec, {lane, lane / 32, 1});
    return false;
  }

  [[nodiscard]] LaneMask lanes_that_read(const Operation& operation, const Event& event,
                                         size_t index) const {
    if (operation.quirk == Quirk::reads_lane) {
      return (strictness_.inactive_lanes ? UINT64_MAX : event.exec) & LaneMask{1} << operation.lane;
    }
    if (operation.quirk == Quirk::set_inactive && index < 2) {
      const Bits mask = event.inputs[2].bits();
      return event.exec & (index == 0 ? mask.ones | mask.undefined : ~mask.known_ones());
    }
    return event.exec;
  }

  bool has_same_inputs(const Line& original, const Event& event) {
    const Operation& old = original.operation;
    const Operation& now = after_.line().operation;
    const auto differs = [&](size_t from, size_t to) {
      return old.inputs[from].modifier != now.inputs[to].modifier
                 ? Difference{0, 0, 1}
                 : compare(event.inputs[from], inputs_[to], lanes_that_read(old, event, from));
    };
    const bool is_swapped =
        old.commutes && (differs(0, 0) || differs(1, 1)) && !differs(0, 1) && !differs(1, 0);
    for (size_t i = is_swapped ? 2 : 0; i < old.inputs.size(); ++i) {
      if (const std::optional<Difference> difference = differs(i, i)) {
        describe(original, event.inputs[i], i, *difference);
        return false;
      }
    }
    return true;
  }

  void describe(const Line& original, const Value& wanted, size_t index, Difference difference) {
    const Input& input = after_.line().operation.inputs[index];
    const Value& found = inputs_[index];
    const unsigned byte = static_cast<unsigned>(std::countr_zero(difference.bits)) / 8;
    const bool is_undefined =
        (found.at(difference.dword, difference.lane) >> 32 & difference.bits) != 0;
    const bool is_inactive = found.lanes != 1 && (after_.exec() >> difference.lane & 1) == 0;
    fail("wrong-value",
         fmt::format("byte {} of operand {} {}{}", difference.dword * ir::kDwordBytes + byte,
                     input.position,
                     is_undefined ? "is undefined, where the input has a value"
                                  : "is not what the input reads there",
                     found.lanes == 1 && wanted.lanes == 1
                         ? ""
                         : fmt::format(", in lane {}{}", difference.lane,
                                       is_inactive ? ", which is off" : "")),
         &original, difference.lane);
    const auto is_clobbered_by = [&](const Operand& result) {
      return result.early_clobber && result.is_physical() &&
             input.operand.tied_def == ir::kNoOperand &&
             overlap(result, slice(input.operand, {difference.dword * ir::kDwordBytes + byte, 1}));
    };
    if (std::ranges::any_of(after_.line().operation.results, is_clobbered_by)) {
      Finding& finding = witness_->fault.finding;
      finding = make_finding(Rule::constraint, "early-clobber", "",
                             "an early clobber lies on an operand, so " + finding.message);
    }
    witness_->operand = slice(input.operand, {difference.dword * ir::kDwordBytes + byte, 1});
    witness_->fault.finding.at = witness_->operand->at;
    witness_->is_undefined = is_undefined;
    witness_->has_lanes = found.lanes != 1;
    witness_->is_half = input.operand.bytes.size < ir::kDwordBytes ||
                        (difference.bits & 0xffff) == 0 || difference.bits >> 16 == 0;
    trace_origin("written by", found, difference, &wanted);
    witness_->sources = writers_of(before_, wanted, difference);
    if (!witness_->sources.empty()) {
      quote(witness_->fault.finding, "wanted from", comparison_.input, *witness_->sources.back());
    }
  }

  /// For a fault in what the last line has made of a mask or a condition.
  void trace_mask() {
    if (after_.path().empty()) {
      return;
    }
    Value suspect;
    for (const Operand& operand : after_.path().back().line->instruction->operands) {
      if (operand.is_register() && !operand.def && !is_exec(operand.at) &&
          (suspect.dwords == 0 || suspect.bits().undefined == 0)) {
        after_.peek(operand, suspect);
      }
    }
    if (suspect.dwords == 0) {
      after_.peek(comparison_.exec(), suspect);
    }
    const uint64_t undefined = suspect.bits().undefined;
    trace_origin("written by", suspect,
                 {0, undefined != 0 && (undefined & UINT32_MAX) == 0 ? 1U : 0U, 1});
  }

  /// The real writes of the byte, from the last one back through the moves.
  static std::vector<const Line*> writers_of(const Wave& wave, const Value& value,
                                             Difference difference) {
    std::vector<const Line*> lines;
    for (Origin origin = origin_of(value, difference); origin != kNoOrigin;
         origin = wave.registers().write_of(origin).taken_from) {
      const Write& write = wave.registers().write_of(origin);
      if (!write.missed && write.line != nullptr) {
        lines.push_back(write.line);
      }
    }
    return lines;
  }

  /// The first write that the lane has missed, and that had what is `wanted`. It may have missed
  /// the moves that would have passed that on as well.
  [[nodiscard]] const Line* find_missed(const Value& found, Difference difference,
                                        const Value& wanted) const {
    const Word half = wanted.at(difference.dword, difference.lane) >> (16 * half_of(difference));
    std::vector<Origin> chains{origin_of(found, difference)};
    std::unordered_set<Origin> seen{kNoOrigin};
    const Line* missed = nullptr;
    for (size_t next = 0; missed == nullptr && next < chains.size(); ++next) {
      for (Origin origin = chains[next]; seen.insert(origin).second;
           origin = after_.registers().write_of(origin).taken_from) {
        const Write& write = after_.registers().write_of(origin);
        if (write.missed && write.line->pair == kUnpaired &&
            write.line->meaning != Meaning::save_to_lane) {
          missed = ((*write.missed ^ half) & kLowHalfOfWord) == 0 ? write.line : missed;
          chains.push_back(write.missed_from);
        }
      }
    }
    return missed;
  }

  void trace_origin(std::string_view label, const Value& value, Difference difference,
                    const Value* wanted = nullptr) {
    constexpr size_t kMostMoves = 6;
    Finding& finding = witness_->fault.finding;
    if (value.origins.empty()) {
      return;
    }
    const auto& writers = witness_->writers = writers_of(after_, value, difference);
    witness_->missed = wanted == nullptr ? nullptr : find_missed(value, difference, *wanted);
    if (writers.empty()) {
      checking::add_line(finding, label, "nothing, since the function began");
    }
    for (size_t i = 0; i < std::min(writers.size(), kMostMoves); ++i) {
      quote(finding, i == 0 ? label : "taken from", comparison_.output, *writers[i]);
      if (i + 1 == writers.size() && writers[i]->meaning == Meaning::restore) {
        checking::add_line(finding, "taken from", "a slot that nothing has written in this lane");
      }
    }
    if (witness_->missed != nullptr) {
      quote(finding, "missed by", comparison_.output, *witness_->missed);
    }
  }

  bool fail(std::string_view kind, std::string message, const Line* original, unsigned lane) {
    const Rule rule = kind == "control-flow" || kind == "order" ? Rule::form : Rule::flow;
    Witness& witness = witness_.emplace(
        Witness{{make_finding(rule, kind, "", std::move(message))}, lane, after_.path()});
    if (!witness.path.empty()) {
      witness.fault.position = witness.path.back().line->instruction->position;
      quote(witness.fault.finding, "output", comparison_.output, *witness.path.back().line);
    }
    if (original != nullptr) {
      quote(witness.fault.finding, "input", comparison_.input, *original);
    }
    return false;
  }

  const Comparison& comparison_;
  Strictness strictness_;
  Wave before_;
  Wave after_;
  uint64_t seed_ = 0;
  std::vector<Event> events_; ///< They keep their memory from segment to segment.
  size_t event_count_ = 0;
  std::vector<uint32_t> pending_; ///< By pair: the number of its event, from 1.
  std::vector<bool> is_reached_;
  std::vector<Value> inputs_;
  std::optional<Witness> witness_;
};

/// The blocks, with a mark where the lane is off throughout.
std::string describe_path(const Function& function, std::span<const PathStep> path) {
  constexpr size_t kMostBlocks = 24;
  std::vector<std::pair<uint32_t, bool>> visits;
  for (size_t i = 0; i < path.size(); ++i) {
    if (i == 0 || path[i].line->block != path[i - 1].line->block ||
        path[i].line <= path[i - 1].line) {
      visits.emplace_back(function.blocks[path[i].line->block].number, false);
    }
    visits.back().second |= path[i].is_on;
  }
  std::string text = visits.size() > kMostBlocks ? "..." : "";
  for (const auto& [number, is_on] : std::span(visits).last(std::min(visits.size(), kMostBlocks))) {
    text += fmt::format("{}bb.{}{}", text.empty() ? "" : " ", number, is_on ? "" : " (off)");
  }
  return text;
}

} // namespace

Sample execute(const Comparison& comparison, Strictness strictness, Effort effort) {
  Lockstep lockstep(comparison, strictness);
  Sample sample;
  for (uint64_t steps = 0; sample.runs < effort.least_runs || steps < effort.steps;
       steps += lockstep.steps() + 1) {
    if (const std::optional<Witness> seen = lockstep.run(sample.runs++, std::nullopt)) {
      Witness& witness = sample.witness.emplace(lockstep.run(sample.runs - 1, seen->lane).value());
      checking::add_line(witness.fault.finding, fmt::format("lane {} ran", witness.lane),
                         describe_path(*comparison.output.function, witness.path));
      break;
    }
  }
  sample.reached = lockstep.reached();
  return sample;
}

} // namespace regproof::verifier::mir::execution
