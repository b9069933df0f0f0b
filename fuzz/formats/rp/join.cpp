#include "fuzz/formats/rp/join.h"

#include <algorithm>

namespace regproof::fuzz {

using namespace ir;

namespace {

/// More than this many phis in a block count as `wide_phi`.
constexpr unsigned kUsualPhis = 6;

bool holds(const Scope& values, ValueId value) {
  return std::ranges::find(values, value) != values.end();
}

} // namespace

void Join::sketch_mask_phi(unsigned slot) {
  builder_.sketch.reset(Opcode::phi);
  for (const JoinEdge& edge : meeting_.linear) {
    builder_.sketch.operands.push_back(builder_.whole(edge.masks[slot]));
    builder_.sketch.sources.push_back(edge.from);
  }
}

ValueId Join::merge_mask(unsigned slot, bool varies) {
  const ValueId first = meeting_.linear[0].masks[slot];
  const auto agrees = [&](const JoinEdge& edge) { return edge.masks[slot] == first; };
  if (!varies && std::ranges::all_of(meeting_.linear, agrees)) {
    return first;
  }
  sketch_mask_phi(slot);
  const ValueId merged = builder_.add_result(builder_.mask_type());
  open_.push_back({builder_.emit(), merged, {}, slot});
  return merged;
}

void Join::emit_exec_phi(unsigned slot) {
  sketch_mask_phi(slot);
  builder_.sketch.results.push_back(builder_.exec<Result>());
  open_.push_back({builder_.emit(), {}, {}, slot});
}

void Join::emit_idle_exec_phi() {
  builder_.sketch.reset(Opcode::phi);
  for (const JoinEdge& edge : meeting_.linear) {
    builder_.sketch.operands.push_back(builder_.exec<Operand>());
    builder_.sketch.sources.push_back(edge.from);
  }
  builder_.sketch.results.push_back(builder_.exec<Result>());
  builder_.emit();
}

/// Takes the values of one graph that every edge has out of the edges.
Scope Join::take_common(Graph graph) {
  auto& edges = meeting_.edges(graph);
  // A value's count is the number of the first edges that all have it.
  std::vector<uint32_t>& counts = builder_.edge_counts;
  counts.resize(builder_.draft.pool.values.size());
  for (uint32_t edge = 0; edge < edges.size(); ++edge) {
    for (const ValueId value : edges[edge].values) {
      counts[value.index] += counts[value.index] == edge ? 1U : 0U;
    }
  }
  const auto is_common = [&](ValueId value) {
    return counts[value.index] == edges.size() && graph_of(builder_.type(value).bank) == graph;
  };
  Scope common;
  common.reserve(edges[0].values.size());
  std::ranges::copy_if(edges[0].values, std::back_inserter(common), is_common);
  for (JoinEdge& edge : edges) {
    std::erase_if(edge.values, is_common);
  }
  for (const Scope* values : {&common, &edges[0].values}) {
    for (const ValueId value : *values) {
      counts[value.index] = 0;
    }
  }
  return common;
}

bool Join::may_add_phi() {
  FeatureDice& dice = builder_.dice;
  return phis_left_ > 0 &&
         (dice.allows(Feature::wide_phi) ? dice.allows(Feature::phi)
                                         : phis_ < kUsualPhis && dice.wants(Feature::phi));
}

ValueId Join::finish_phi(Value type) {
  const ValueId result = builder_.add_result(type);
  builder_.emit();
  --phis_left_;
  builder_.dice.note(Feature::phi);
  if (++phis_ == kUsualPhis + 1) {
    builder_.dice.note(Feature::wide_phi);
  }
  if (!builder_.dice.uses(Feature::dead_phi)) {
    builder_.scope.push_back(result);
  }
  return result;
}

std::optional<Operand> Join::draw_without_value(Wanted wanted) {
  if (!wanted.defined && builder_.dice.uses(Feature::undefined)) {
    return undef_operand(wanted.type.bank, wanted.type.size);
  }
  if (wanted.type.size <= sizeof(uint64_t) && builder_.dice.uses(Feature::constant_phi)) {
    return builder_.random_constant(wanted.type);
  }
  if (same_type(wanted.type, builder_.mask_type()) && builder_.dice.allows(Feature::exec_phi) &&
      builder_.dice.percent(30)) {
    return builder_.exec<Operand>();
  }
  return std::nullopt;
}

/// Prefers what would otherwise die on the edge, which keeps the pressure steady.
std::optional<Operand> Join::draw_operand(JoinEdge& edge, const Scope& common, Wanted wanted) {
  if (auto operand = draw_without_value(wanted)) {
    return operand;
  }
  auto operand = builder_.find_source(edge.values, wanted);
  if (operand && !builder_.dice.uses(Feature::shared_phi_input)) {
    std::erase(edge.values, operand->value);
  }
  if (!operand) {
    operand = builder_.find_source(common, wanted);
  }
  if (!operand && wanted.type.size <= sizeof(uint64_t) &&
      builder_.dice.allows(Feature::constant_phi)) {
    builder_.dice.note(Feature::constant_phi);
    operand = builder_.random_constant(wanted.type);
  }
  return operand;
}

bool Join::emit_phi(Graph graph, size_t seed_edge, ValueId seed, const Scope& common) {
  auto& edges = meeting_.edges(graph);
  const Value type = builder_.type(seed);
  Sketch& sketch = builder_.sketch;
  sketch.reset(Opcode::phi);
  for (size_t i = 0; i < edges.size(); ++i) {
    const auto operand =
        i == seed_edge ? builder_.whole(seed) : draw_operand(edges[i], common, {type});
    if (!operand) {
      return false;
    }
    sketch.operands.push_back(*operand);
    sketch.sources.push_back(edges[i].from);
  }
  finish_phi(type);
  return true;
}

void Join::emit_identical_phi(Graph graph, ValueId value) {
  builder_.sketch.reset(Opcode::phi);
  for (const JoinEdge& edge : meeting_.edges(graph)) {
    builder_.sketch.operands.push_back(builder_.whole(value));
    builder_.sketch.sources.push_back(edge.from);
  }
  finish_phi(builder_.type(value));
}

/// As for a flag that says which way was taken.
void Join::emit_valueless_phi(Graph graph) {
  const Bank bank = graph == Graph::logical ? Bank::vector : Bank::scalar;
  const Value type = bank == Bank::scalar && builder_.dice.percent(50)
                         ? builder_.mask_type()
                         : builder_.random_type(bank, std::min(2U, builder_.room(bank)));
  builder_.sketch.reset(Opcode::phi);
  for (const JoinEdge& edge : meeting_.edges(graph)) {
    const std::optional<Operand> operand = draw_without_value({type});
    builder_.sketch.operands.push_back(operand ? *operand : builder_.random_constant(type));
    builder_.sketch.sources.push_back(edge.from);
  }
  builder_.dice.note(Feature::constant_phi);
  finish_phi(type);
}

void Join::merge_graph(Graph graph) {
  auto& edges = meeting_.edges(graph);
  const Scope common = take_common(graph);
  builder_.scope.insert(builder_.scope.end(), common.begin(), common.end());
  if (graph == Graph::logical && !meeting_.takes_vector_phis) {
    return;
  }
  FeatureDice& dice = builder_.dice;
  for (size_t tried = 0, first = dice.below(edges.size()); tried < edges.size(); ++tried) {
    const size_t at = (first + tried) % edges.size();
    for (const ValueId seed : Scope(edges[at].values)) {
      const Bank bank = builder_.type(seed).bank;
      if (graph_of(bank) == graph && builder_.slack(bank) >= 0 && may_add_phi() &&
          emit_phi(graph, at, seed, common)) {
        std::erase(edges[at].values, seed);
      }
    }
  }
  if (edges.size() > 1 && dice.wants(Feature::constant_phi) && may_add_phi()) {
    emit_valueless_phi(graph);
  }
  if (common.empty() || !dice.percent(edges.size() == 1 ? 20 : 100)) {
    return;
  }
  const ValueId value = dice.pick(common);
  if (dice.wants(Feature::identical_phi) && may_add_phi()) {
    dice.note(Feature::identical_phi);
    emit_identical_phi(graph, value);
    builder_.maybe_retire(value);
  } else if (dice.wants(Feature::shared_phi_input) && may_add_phi() &&
             emit_phi(graph, dice.below(edges.size()), value, common)) {
    dice.note(Feature::shared_phi_input);
    builder_.maybe_retire(value);
  }
}

void Join::merge() {
  builder_.scope.clear();
  for (const Graph graph : {Graph::logical, Graph::linear}) {
    if (!meeting_.edges(graph).empty()) {
      merge_graph(graph);
    }
  }
}

void Join::open(const Scope& dominating) {
  builder_.scope.clear();
  for (const Graph graph : {Graph::logical, Graph::linear}) {
    Scope common = take_common(graph);
    std::erase_if(common, [&](ValueId value) { return !holds(dominating, value); });
    builder_.dice.shuffle(common);
    for (const ValueId value : common) {
      if (!may_add_phi()) {
        builder_.scope.push_back(value);
        continue;
      }
      const Wanted wanted{builder_.type(value), !builder_.is_tainted(value)};
      builder_.sketch.reset(Opcode::phi);
      for (JoinEdge& edge : meeting_.edges(graph)) {
        const bool other = builder_.dice.percent(builder_.sketch.operands.empty() ? 20 : 60);
        const auto operand = other ? draw_operand(edge, common, wanted) : std::nullopt;
        builder_.sketch.operands.push_back(operand.value_or(builder_.whole(value)));
        builder_.sketch.sources.push_back(edge.from);
      }
      const ValueId result = finish_phi(wanted.type);
      open_.push_back({builder_.draft[builder_.block].code.back(), result, value, {}});
      // Whether a phi may depend on `undef` has to be settled before anything reads it.
      if (!wanted.defined || builder_.dice.wants(Feature::undefined)) {
        builder_.taint(result);
      }
      if (builder_.slack(wanted.type.bank) > 0 && builder_.dice.uses(Feature::shared_phi_input)) {
        builder_.scope.push_back(value);
      }
    }
    meeting_.edges(graph).clear();
  }
}

Operand Join::draw_late_operand(size_t position, JoinEdge& edge, bool rotate) {
  const OpenPhi& phi = open_[position];
  if (phi.mask_slot) {
    return builder_.whole(edge.masks[*phi.mask_slot]);
  }
  const Wanted wanted{builder_.type(phi.result), !builder_.is_tainted(phi.result)};
  // Each phi takes the next one of its type, so together they form a cycle.
  for (size_t step = 1; rotate && step < open_.size(); ++step) {
    const OpenPhi& next = open_[(position + step) % open_.size()];
    if (!next.mask_slot && same_type(builder_.type(next.result), wanted.type) &&
        !(wanted.defined && builder_.is_tainted(next.result))) {
      builder_.dice.note(Feature::phi_cycle);
      return builder_.whole(next.result);
    }
  }
  return draw_operand(edge, {phi.initial}, wanted).value_or(builder_.whole(phi.initial));
}

void Join::close(bool is_header) {
  std::array<std::vector<bool>, 2> rotates;
  for (const Graph graph : {Graph::linear, Graph::logical}) {
    for (const JoinEdge& edge : meeting_.edges(graph)) {
      rotates[static_cast<size_t>(graph)].push_back((is_header || edge.from == meeting_.block) &&
                                                    builder_.dice.wants(Feature::phi_cycle));
    }
  }
  Sketch& sketch = builder_.sketch;
  for (size_t position = 0; position < open_.size(); ++position) {
    builder_.draft.get(open_[position].instruction, sketch);
    const Graph graph = graph_of(sketch.results[0].bank);
    auto& edges = meeting_.edges(graph);
    for (size_t i = 0; i < edges.size(); ++i) {
      sketch.operands.push_back(
          draw_late_operand(position, edges[i], rotates[static_cast<size_t>(graph)][i]));
      sketch.sources.push_back(edges[i].from);
    }
    builder_.draft.set(open_[position].instruction, sketch);
  }
}

} // namespace regproof::fuzz
