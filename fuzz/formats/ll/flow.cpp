// Branches and loops. LLVM gives them their structure and their masks.
#include "fuzz/formats/ll/writer.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace regproof::fuzz::ll {

constexpr unsigned kDeepestNesting = 4;

void CodeWriter::add_code(unsigned lines) {
  for (const unsigned end = lines_written_ + lines; lines_written_ < end;) {
    const unsigned inner = dice_.between(1, std::max(2 * (end - lines_written_) / 3, 1U));
    const unsigned roll = dice_.below(100);
    if (roll < 14 && depth_ < kDeepestNesting && dice_.allows(Feature::branch)) {
      add_if(inner);
    } else if (roll >= 14 && roll < 22 && depth_ < kDeepestNesting && dice_.allows(Feature::loop)) {
      add_loop(inner);
    } else if (roll >= 22 && roll < 30 && !loops_.empty() && dice_.allows(Feature::exits)) {
      add_early_exit();
    } else {
      add_instruction();
    }
  }
}

void CodeWriter::add_return(const std::string& type) {
  add_line("ret " + (type == "void" ? type : operand(type, {false, true}).typed()));
}

std::string CodeWriter::fresh_label(std::string_view stem) {
  return fmt::format("%{}{}", stem, next_number_++);
}

void CodeWriter::start_block(std::string label) {
  blocks_.push_back({std::move(label)});
}

/// Mostly of the types that are about, so that their inputs live on beside them.
std::vector<Value> CodeWriter::random_phis(unsigned most, bool may_be_uniform) {
  std::vector<Value> phis;
  for (unsigned count = dice_.between(0, most); count != 0; --count) {
    const bool is_uniform = may_be_uniform && dice_.uses(Feature::scalar, 40);
    const auto like = pick([&](const Value& value) {
      return value.type != "i1" && value.type != "ptr" && (value.is_uniform || !is_uniform);
    });
    const bool is_mask = dice_.uses(Feature::mask, 20);
    std::string type =
        is_mask ? "i1" : (like && dice_.percent(85) ? like->type : random_type(is_uniform));
    const bool may_be_poison = !is_mask && dice_.uses(Feature::undefined, 50);
    phis.push_back(fresh_value(std::move(type), is_uniform, may_be_poison));
  }
  lines_written_ += static_cast<unsigned>(phis.size());
  return phis;
}

CodeWriter::Edge CodeWriter::edge_for(const std::vector<Value>& phis) {
  Edge edge{blocks_.back().label};
  for (const Value& phi : phis) {
    edge.values.push_back(phi.may_be_poison && dice_.percent(20)
                              ? Value{"poison"}
                              : operand(phi.type, {phi.is_uniform, phi.may_be_poison}));
  }
  return edge;
}

std::vector<std::string> CodeWriter::phi_lines(const std::vector<Value>& phis,
                                               const std::vector<Edge>& edges) {
  std::vector<std::string> lines;
  for (size_t i = 0; i < phis.size(); ++i) {
    Phi phi{fmt::format("{} = phi {}", phis[i].name, phis[i].type)};
    for (const Edge& edge : edges) {
      phi.inputs.emplace_back(edge.values[i].name, edge.from);
    }
    lines.push_back(phi.print());
  }
  return lines;
}

void CodeWriter::add_if(unsigned lines) {
  const bool is_uniform = !dice_.uses(Feature::divergent, 70);
  const Value taken = condition(is_uniform);
  // Once LLVM has given structure to lanes that leave an arm, its join no longer looks uniform.
  const std::vector<Value> phis =
      random_phis(3, is_uniform && (loops_.empty() || loops_.back()->is_uniform));
  std::vector<std::string> arms{fresh_label("then")};
  const std::string join = fresh_label("join");
  std::vector<Edge> edges;
  if (dice_.percent(50)) {
    arms.push_back(fresh_label("else"));
  } else {
    edges.push_back(edge_for(phis));
  }
  add_line(fmt::format("br {}, label {}, label {}", taken.typed(), arms[0],
                       arms.size() == 2 ? arms[1] : join));
  const size_t outside = scope_.size();
  ++depth_;
  divergent_depth_ += is_uniform ? 0 : 1;
  for (const std::string& arm : arms) {
    start_block(arm);
    add_code(std::max(lines / static_cast<unsigned>(arms.size()), 1U));
    edges.push_back(edge_for(phis));
    add_line("br label " + join);
    scope_.resize(outside);
  }
  divergent_depth_ -= is_uniform ? 0 : 1;
  --depth_;
  start_block(join);
  blocks_.back().lines = phi_lines(phis, edges);
  scope_.insert(scope_.end(), phis.begin(), phis.end());
}

void CodeWriter::add_loop(unsigned lines) {
  Loop loop{fresh_label("loop"), fresh_label("done")};
  loop.is_uniform = !dice_.uses(Feature::divergent, 65);
  loop.carried = random_phis(4, loop.is_uniform);
  loop.results = random_phis(2, loop.is_uniform);
  loop.again.push_back(edge_for(loop.carried));
  add_line("br label " + loop.head);
  const size_t outside = scope_.size();
  const size_t head = blocks_.size();
  start_block(loop.head);
  scope_.insert(scope_.end(), loop.carried.begin(), loop.carried.end());
  loops_.push_back(&loop);
  ++depth_;
  const unsigned outer_depth = std::exchange(divergent_depth_, 0);
  add_code(lines);
  // A condition from outside would make it run once or for ever.
  const Value tested = define(
      fresh_value("i32", loop.is_uniform),
      fmt::format(R"(call i32 asm sideeffect "; def $0", "={}"())", loop.is_uniform ? 's' : 'v'));
  const Value goes_on =
      define(fresh_value("i1", loop.is_uniform), fmt::format("icmp ne {}, 0", tested.typed()));
  loop.again.push_back(edge_for(loop.carried));
  loop.leaving.push_back(edge_for(loop.results));
  add_line(fmt::format("br {}, label {}, label {}", goes_on.typed(), loop.head, loop.exit));
  divergent_depth_ = outer_depth;
  --depth_;
  loops_.pop_back();
  const std::vector<std::string> phis = phi_lines(loop.carried, loop.again);
  blocks_[head].lines.insert(blocks_[head].lines.begin(), phis.begin(), phis.end());
  scope_.resize(outside);
  start_block(loop.exit);
  blocks_.back().lines = phi_lines(loop.results, loop.leaving);
  scope_.insert(scope_.end(), loop.results.begin(), loop.results.end());
}

/// A break or a continue, of this loop or of one around it.
void CodeWriter::add_early_exit() {
  const bool all_diverge = std::ranges::none_of(loops_, &Loop::is_uniform);
  Loop& loop = all_diverge && dice_.percent(20) ? *dice_.pick(loops_) : *loops_.back();
  if (loop.is_uniform && divergent_depth_ != 0) {
    return;
  }
  const Value leaves = condition(loop.is_uniform || dice_.percent(25));
  const bool breaks = dice_.percent(70);
  (breaks ? loop.leaving : loop.again).push_back(edge_for(breaks ? loop.results : loop.carried));
  const std::string stay = fresh_label("stay");
  add_line(fmt::format("br {}, label {}, label {}", leaves.typed(), breaks ? loop.exit : loop.head,
                       stay));
  start_block(stay);
}

} // namespace regproof::fuzz::ll
