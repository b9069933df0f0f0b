#pragma once

#include "fuzz/core/settings.h"

#include <string_view>

namespace regproof::fuzz {

/// Something that the generator can put in a program. `docs/generator.md` describes each.
enum class Feature : uint8_t {
  // Values and operands
  narrow_value,
  tuple,
  wide_tuple,
  boolean,
  linear_value,
  byte_range,
  constant,
  undefined,
  exec_operand,
  repeated_operand,
  dead_result,
  many_operands,
  long_range,

  // Constraints
  fixed_operand,
  fixed_result,
  fixed_twice,
  vcc,
  m0,
  scc,
  call,
  offsets,
  narrow_write,
  tie,
  smaller_tie,
  tied_constant,
  late_kill,
  early_clobber,
  clobber,
  avoid,
  unaligned,
  update,
  forms,
  loaded_literal,
  pure,
  commute,
  prefer_vcc,
  prefer_operand,
  row,

  // Copy-like operations
  copy,
  parallel_copy,
  fixed_copy,
  copy_chain,
  copy_back,
  create,
  split,
  extract,
  insert,
  shuffle,
  scalar_to_vector,
  constant_copy,

  // Idioms of real shaders
  follow_up,
  constant_value,
  repetition,
  gather,
  componentwise,
  exec_detour,

  // Phis
  phi,
  wide_phi,
  constant_phi,
  identical_phi,
  shared_phi_input,
  dead_phi,
  phi_cycle,
  exec_phi,

  // Control flow
  uniform_if,
  critical_edge,
  uniform_graph,
  self_loop,
  irreducible_loop,
  many_predecessors,
  early_exit,
  uniform_loop,
  single_trip_loop,
  uniform_break,
  uniform_continue,
  deep_nest,
  divergent_if,
  divergent_loop,
  divergent_break,
  divergent_continue,
  skip_empty_arm,
  leave_loop_early,
  linear_in_divergent_flow,
  wave_code,
  spare_markers,
  jump_scratch,
  branch_extras,
  empty_entry,

  // The program as a whole
  plain_code,
  large_program,
  many_blocks,
  full_file,
  large_frame,
  shuffled_blocks,
  sparse_labels,
  force_option,
  disable_option,
  no_recolour,
  no_dword_search,
  no_limit,
  roomy_limit,
  spilling_limit,
  refused_limit,
};

struct FeatureInfo {
  Feature feature;
  std::string_view name;
  uint8_t programs; ///< The percentage of programs that may use it.
  uint8_t chance;   ///< In those, the usual percentage of opportunities at which it is used.
};

/// In the order of `Feature`.
constexpr auto kFeatures = std::to_array<FeatureInfo>({
    {Feature::narrow_value, "narrow-value", 55, 35},
    {Feature::tuple, "tuple", 75, 25},
    {Feature::wide_tuple, "wide-tuple", 25, 12},
    {Feature::boolean, "boolean", 70, 20},
    {Feature::linear_value, "linear-value", 35, 10},
    {Feature::byte_range, "byte-range", 70, 25},
    {Feature::constant, "constant", 90, 12},
    {Feature::undefined, "undefined", 25, 6},
    {Feature::exec_operand, "exec-operand", 30, 3},
    {Feature::repeated_operand, "repeated-operand", 60, 10},
    {Feature::dead_result, "dead-result", 60, 6},
    {Feature::many_operands, "many-operands", 15, 5},
    {Feature::long_range, "long-range", 25, 15},
    {Feature::fixed_operand, "fixed-operand", 60, 12},
    {Feature::fixed_result, "fixed-result", 60, 12},
    {Feature::fixed_twice, "fixed-twice", 50, 40},
    {Feature::vcc, "vcc", 60, 25},
    {Feature::m0, "m0", 50, 25},
    {Feature::scc, "scc", 85, 70},
    {Feature::call, "call", 30, 6},
    {Feature::offsets, "offsets", 85, 70},
    {Feature::narrow_write, "narrow-write", 85, 60},
    {Feature::tie, "tie", 65, 20},
    {Feature::smaller_tie, "smaller-tie", 50, 60},
    {Feature::tied_constant, "tied-constant", 40, 50},
    {Feature::late_kill, "late-kill", 50, 12},
    {Feature::early_clobber, "early-clobber", 50, 12},
    {Feature::clobber, "clobber", 55, 12},
    {Feature::avoid, "avoid", 40, 15},
    {Feature::unaligned, "unaligned", 15, 20},
    {Feature::update, "update", 70, 40},
    {Feature::forms, "forms", 40, 15},
    {Feature::loaded_literal, "loaded-literal", 50, 30},
    {Feature::pure, "pure", 55, 30},
    {Feature::commute, "commute", 55, 40},
    {Feature::prefer_vcc, "prefer-vcc", 40, 20},
    {Feature::prefer_operand, "prefer-operand", 40, 15},
    {Feature::row, "row", 30, 15},
    {Feature::copy, "copy", 75, 10},
    {Feature::parallel_copy, "parallel-copy", 60, 35},
    {Feature::fixed_copy, "fixed-copy", 40, 25},
    {Feature::copy_chain, "copy-chain", 35, 4},
    {Feature::copy_back, "copy-back", 35, 4},
    {Feature::create, "create", 70, 10},
    {Feature::split, "split", 65, 8},
    {Feature::extract, "extract", 55, 6},
    {Feature::insert, "insert", 55, 6},
    {Feature::shuffle, "shuffle", 50, 8},
    {Feature::scalar_to_vector, "scalar-to-vector", 60, 12},
    {Feature::constant_copy, "constant-copy", 60, 15},
    {Feature::follow_up, "follow-up", 50, 35},
    {Feature::constant_value, "constant-value", 35, 6},
    {Feature::repetition, "repetition", 30, 5},
    {Feature::gather, "gather", 35, 5},
    {Feature::componentwise, "componentwise", 30, 4},
    {Feature::exec_detour, "exec-detour", 20, 20},
    {Feature::phi, "phi", 95, 60},
    {Feature::wide_phi, "wide-phi", 10, 30},
    {Feature::constant_phi, "constant-phi", 60, 20},
    {Feature::identical_phi, "identical-phi", 35, 20},
    {Feature::shared_phi_input, "shared-phi-input", 45, 25},
    {Feature::dead_phi, "dead-phi", 40, 12},
    {Feature::phi_cycle, "phi-cycle", 60, 60},
    {Feature::exec_phi, "exec-phi", 30, 50},
    {Feature::uniform_if, "uniform-if", 45, 4},
    {Feature::critical_edge, "critical-edge", 70, 50},
    {Feature::uniform_graph, "uniform-graph", 35, 4},
    {Feature::self_loop, "self-loop", 60, 30},
    {Feature::irreducible_loop, "irreducible-loop", 70, 60},
    {Feature::many_predecessors, "many-predecessors", 8, 4},
    {Feature::early_exit, "early-exit", 15, 3},
    {Feature::uniform_loop, "uniform-loop", 50, 4},
    {Feature::single_trip_loop, "single-trip-loop", 25, 30},
    {Feature::uniform_break, "uniform-break", 70, 6},
    {Feature::uniform_continue, "uniform-continue", 50, 5},
    {Feature::deep_nest, "deep-nest", 8, 50},
    {Feature::divergent_if, "divergent-if", 45, 6},
    {Feature::divergent_loop, "divergent-loop", 40, 7},
    {Feature::divergent_break, "divergent-break", 100, 10},
    {Feature::divergent_continue, "divergent-continue", 60, 25},
    {Feature::skip_empty_arm, "skip-empty-arm", 80, 70},
    {Feature::leave_loop_early, "leave-loop-early", 65, 60},
    {Feature::linear_in_divergent_flow, "linear-in-divergent-flow", 85, 90},
    {Feature::wave_code, "wave-code", 60, 25},
    {Feature::spare_markers, "spare-markers", 40, 60},
    {Feature::jump_scratch, "jump-scratch", 35, 50},
    {Feature::branch_extras, "branch-extras", 30, 25},
    {Feature::empty_entry, "empty-entry", 5, 100},
    {Feature::plain_code, "plain-code", 10, 40},
    {Feature::large_program, "large-program", 0, 100},
    {Feature::many_blocks, "many-blocks", 50, 100},
    {Feature::full_file, "full-file", 0, 100},
    {Feature::large_frame, "large-frame", 40, 100},
    {Feature::shuffled_blocks, "shuffled-blocks", 25, 100},
    {Feature::sparse_labels, "sparse-labels", 10, 100},
    {Feature::force_option, "force-option", 15, 100},
    {Feature::disable_option, "disable-option", 20, 100},
    {Feature::no_recolour, "no-recolour", 88, 100},
    {Feature::no_dword_search, "no-dword-search", 75, 100},
    {Feature::no_limit, "no-limit", 10, 80},
    {Feature::roomy_limit, "roomy-limit", 12, 80},
    {Feature::spilling_limit, "spilling-limit", 45, 70},
    {Feature::refused_limit, "refused-limit", 2, 60},
});

/// One `T` for each feature.
template <class T> struct PerFeature {
  std::array<T, kFeatures.size()> entries{};

  constexpr T& operator[](Feature feature) { return entries[static_cast<size_t>(feature)]; }
  constexpr const T& operator[](Feature feature) const {
    return entries[static_cast<size_t>(feature)];
  }
};

using Policy = PerFeature<Switch>;

/// How often each feature was emitted.
using FeatureCounts = PerFeature<uint64_t>;

} // namespace regproof::fuzz
