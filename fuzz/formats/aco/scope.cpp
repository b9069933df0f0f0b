#include "fuzz/formats/aco/scope.h"

#include "alloc/ir/program.h"

#include <algorithm>
#include <functional>

namespace regproof::fuzz::mesa {
namespace {

constexpr size_t kDeepestNesting = 64;

bool is_uniform(const Reference& value) {
  return value.type.kind == RegisterKind::scalar || value.type.kind == RegisterKind::boolean;
}

bool is_linear(const Reference& value) {
  return value.is_temporary() && value.type.kind == RegisterKind::linear;
}

bool is_decorated(const Reference& value) {
  return value.pin != Pin::none || value.late_kill || value.joins_next;
}

/// They are the work of later passes, or follow from the structure.
bool is_reserved(const Statement& statement) {
  constexpr auto kPrefixes = std::to_array<std::string_view>(
      {"p_phi", "p_linear_phi", "p_boolean_phi", "p_branch", "p_cbranch", "p_logical_", "p_spill",
       "p_reload", "p_exit_early", "p_wqm", "s_endpgm", "s_branch", "s_cbranch"});
  return std::ranges::any_of(kPrefixes,
                             [&](auto prefix) { return statement.opcode.starts_with(prefix); });
}

} // namespace

bool fit_as_arguments(std::span<const Reference> results) {
  std::array<unsigned, 2> dwords{};
  return std::ranges::all_of(results, [&](const Reference& result) {
    const RegisterClass type = result.type;
    return !type.is_subdword() && !is_linear(result) && !is_decorated(result) &&
           (dwords[type.in_sgprs() ? 0 : 1] += type.dwords()) <= kMostArgumentDwords;
  });
}

std::string_view Scope::objection(const Statement& next) const {
  if (next.is("p_startpgm") == has_begun_) {
    return "p_startpgm comes first, and only there";
  }
  if (has_handed_over_) {
    return "nothing follows p_jump_to_epilog";
  }
  if (next.operands.size() > ir::kMaxOperands || next.definitions.size() > ir::kMaxResults) {
    return "a line has at most 250 results and 250 operands";
  }
  if (next.keyword == Keyword::instruction) {
    return objection_to_instruction(next);
  }
  if (opens(next.keyword)) {
    return objection_to_opener(next);
  }
  if (!next.definitions.empty()) {
    return "results stand on the line that opens the if or the loop";
  }
  if (next.keyword == Keyword::else_) {
    return awaits_else() ? "" : "this else belongs to no if";
  }
  if (frames_.empty() || awaits_else()) {
    return frames_.empty() ? "this end closes nothing" : "an if with results needs an else";
  }
  return awaits_break() ? "a loop needs a break_if" : "";
}

std::string_view Scope::objection_to_instruction(const Statement& next) const {
  if (next.is("p_startpgm")) {
    return next.operands.empty() && fit_as_arguments(next.definitions)
               ? ""
               : "arguments are whole registers without pins, at most 48 of each file";
  }
  if (std::ranges::any_of(next.definitions, is_linear) != next.is("p_start_linear_vgpr")) {
    return "p_start_linear_vgpr defines a linear VGPR, and nothing else does";
  }
  if (!next.opcode.starts_with("p_") && !next.opcode.starts_with("s_")) {
    return "";
  }
  const bool discards = next.is("p_discard_if") || next.is("p_demote_to_helper");
  if (is_reserved(next)) {
    return "ACO adds this instruction itself";
  }
  if (!frames_.empty() && (next.opcode.ends_with("_linear_vgpr") || next.is("p_end_wqm") ||
                           next.is("p_jump_to_epilog"))) {
    return "this instruction stands outside every if and loop";
  }
  if (next.is("p_end_linear_vgpr") && (next.operands.size() != 1 || !is_linear(next.operands[0]))) {
    return "p_end_linear_vgpr takes one linear VGPR";
  }
  if (!in_wqm_ && (next.is("p_end_wqm") || next.is("p_is_helper"))) {
    return "this instruction needs 'shader wqm', and comes before p_end_wqm";
  }
  if (discards &&
      (stage_ == ShaderStage::compute || next.operands.size() != 1 ||
       !next.operands[0].is_temporary() || next.operands[0].type.kind != RegisterKind::mask)) {
    return "a discard takes one lm, in a fragment shader";
  }
  if (next.is("p_discard_if") ? is_in_loop() : discards && !frames_.empty() && !in_wqm_) {
    return "p_discard_if stands in no loop, and p_demote_to_helper in an if or a loop only in WQM";
  }
  return next.is("p_jump_to_epilog") ? objection_to_ending() : "";
}

std::string_view Scope::objection_to_opener(const Statement& next) const {
  if (frames_.size() == kDeepestNesting) {
    return "ifs and loops nest at most 64 deep";
  }
  for (const auto* phis : {&next.definitions, &next.carried}) {
    if (std::ranges::any_of(*phis, is_linear) || std::ranges::any_of(*phis, is_decorated)) {
      return "a phi is neither linear nor pinned";
    }
  }
  if (next.keyword == Keyword::loop) {
    return "";
  }
  if (next.operands.size() != 1 || !next.operands[0].is_temporary() ||
      is_decorated(next.operands[0]) ||
      (next.operands[0].type != kBoolean && next.operands[0].type.kind != RegisterKind::mask)) {
    return "a condition is one bool or one lm";
  }
  if (next.keyword != Keyword::if_) {
    return objection_to_jump(next);
  }
  return next.operands[0].type != kBoolean && std::ranges::any_of(next.definitions, is_uniform)
             ? "an if on a lane mask has no scalar result"
             : "";
}

std::string_view Scope::objection_to_jump(const Statement& next) const {
  const Frame* loop = innermost_loop();
  if (loop == nullptr || !next.definitions.empty()) {
    return "break_if and continue_if stand in a loop, and have no results";
  }
  const bool diverges = next.operands[0].type != kBoolean || loop->has_divergent_continue ||
                        std::any_of(loop, &frames_.back() + 1, std::mem_fn(&Frame::is_divergent));
  if (next.keyword == Keyword::break_if) {
    return diverges && must_break_uniformly()
               ? "a loop with a scalar result must be left by all lanes together"
               : "";
  }
  if (loop != &frames_.back() || loop->has_divergent_continue) {
    return "continue_if stands in no if, and after no other that is divergent";
  }
  return diverges && (std::ranges::any_of(loop->carried, is_uniform) || must_break_uniformly())
             ? "a loop with a scalar phi has no divergent continue_if"
             : "";
}

std::string_view Scope::objection_to_edge(const Statement& next) const {
  if (next.keyword < Keyword::loop) {
    return "";
  }
  return std::ranges::equal(next.operands, phis_fed_by(next), may_feed, {}, &Reference::type)
             ? ""
             : "this line must give each phi of its edge one operand of that phi's class";
}

std::string_view Scope::objection_to_ending() const {
  if (!has_begun_ || !frames_.empty()) {
    return has_begun_ ? "an if or a loop has no end" : "the case has no p_startpgm";
  }
  if (in_wqm_ || linear_values_ != 0) {
    return in_wqm_ ? "p_end_wqm is missing" : "a linear VGPR has no p_end_linear_vgpr";
  }
  return "";
}

bool Scope::may_feed(const Reference& operand, RegisterClass phi) {
  if (is_decorated(operand) || operand.type.bytes != phi.bytes) {
    return false;
  }
  if (operand.what == Reference::What::undef && phi.kind == RegisterKind::mask) {
    return false;
  }
  if (operand.what != Reference::What::constant) {
    return operand.type == phi || (operand.is_temporary() && phi.kind == RegisterKind::vector &&
                                   operand.type.kind == RegisterKind::scalar);
  }
  const uint64_t truth =
      phi.kind == RegisterKind::mask ? constant(UINT64_MAX, phi.bytes).constant : 1;
  return (phi != kBoolean && phi.kind != RegisterKind::mask) || operand.constant == 0 ||
         operand.constant == truth;
}

std::span<const Reference> Scope::phis_fed_by(const Statement& next) const {
  if (next.keyword == Keyword::loop) {
    return next.carried;
  }
  switch (frames_.back().keyword) {
  case Keyword::break_if:
    return innermost_loop()->results;
  case Keyword::continue_if:
  case Keyword::loop:
    return innermost_loop()->carried;
  default:
    return frames_.back().results;
  }
}

void Scope::add(const Statement& next) {
  has_begun_ = true;
  for (const Reference& operand : next.operands) {
    const uint32_t place =
        index_of(operand.id) < places_.size() ? places_[index_of(operand.id)] : 0;
    if (operand.is_temporary() && place < values_.size() && values_[place].id == operand.id) {
      values_[place].is_read = true;
      values_[place].has_ended = next.is("p_end_linear_vgpr");
    }
  }
  if (next.keyword == Keyword::instruction) {
    in_wqm_ = in_wqm_ && !next.is("p_end_wqm");
    has_handed_over_ = next.is("p_jump_to_epilog");
    linear_values_ += static_cast<size_t>(std::ranges::count_if(next.definitions, is_linear));
    linear_values_ -= next.is("p_end_linear_vgpr") ? 1U : 0U;
    define(next.definitions);
  } else if (opens(next.keyword)) {
    open(next);
  } else {
    values_.resize(frames_.back().first_value);
    frames_.back().keyword = Keyword::else_;
    if (next.keyword == Keyword::end) {
      define(frames_.back().results);
      frames_.pop_back();
    }
  }
}

void Scope::open(const Statement& next) {
  const bool is_divergent = next.keyword != Keyword::loop && next.operands[0].type != kBoolean;
  if (next.keyword == Keyword::break_if || next.keyword == Keyword::continue_if) {
    Frame& loop = frames_[static_cast<size_t>(innermost_loop() - frames_.data())];
    loop.has_break |= next.keyword == Keyword::break_if;
    loop.has_divergent_continue |= next.keyword == Keyword::continue_if && is_divergent;
  }
  frames_.push_back({next.keyword, is_divergent, values_.size(), next.definitions, next.carried});
  define(next.carried);
}

void Scope::define(std::span<const Reference> results) {
  for (const Reference& result : results) {
    if (index_of(result.id) >= places_.size()) {
      places_.resize(2 * size_t{index_of(result.id)});
    }
    places_[index_of(result.id)] = static_cast<uint32_t>(values_.size());
    values_.push_back({result.id, result.type});
  }
}

void Scope::add_argument(const Reference& argument) {
  late_arguments_.push_back({argument.id, argument.type});
}

const Scope::Value* Scope::find(TempId id) const {
  if (const uint32_t place = index_of(id) < places_.size() ? places_[index_of(id)] : 0;
      place < values_.size() && values_[place].id == id) {
    return values_[place].has_ended ? nullptr : &values_[place];
  }
  const auto argument = std::ranges::find(late_arguments_, id, &Value::id);
  return argument == late_arguments_.end() ? nullptr : &*argument;
}

std::span<const Scope::Value> Scope::local_values() const {
  return values().subspan(frames_.empty() ? 0 : frames_.back().first_value);
}

const Scope::Frame* Scope::innermost_loop() const {
  const auto loop =
      std::ranges::find(frames_.rbegin(), frames_.rend(), Keyword::loop, &Frame::keyword);
  return loop == frames_.rend() ? nullptr : &*loop;
}

bool Scope::is_in(Keyword keyword) const {
  return !frames_.empty() && frames_.back().keyword == keyword;
}

bool Scope::awaits_else() const {
  return is_in(Keyword::if_);
}

bool Scope::awaits_break() const {
  return is_in(Keyword::loop) && !frames_.back().has_break;
}

bool Scope::must_break_uniformly() const {
  const Frame* loop = innermost_loop();
  return loop != nullptr && std::ranges::any_of(loop->results, is_uniform);
}

} // namespace regproof::fuzz::mesa
