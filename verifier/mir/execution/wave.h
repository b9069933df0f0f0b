#pragma once

#include "verifier/mir/execution/registers.h"

namespace regproof::verifier::mir::execution {

Bits apply(Logic logic, Bits a, Bits b);

/// A line that has run, and whether the watched lane was on.
struct PathStep {
  const Line* line;
  bool is_on;
};

/// Runs one function on one wave, under the masks that its own code computes.
class Wave {
public:
  enum class Stop : uint8_t {
    operation, ///< Before one that has a partner. The caller gives it its results.
    decision,
    end,
    undefined_exec,
    endless, ///< In a loop without a decision.
  };

  Wave(const Comparison& comparison, const Side& side, Strictness strictness);

  void start(uint64_t seed, LaneMask exec, std::optional<unsigned> watched);
  Stop advance();

  // At an operation.
  [[nodiscard]] const Line& line() const { return (*lines_)[next_]; }
  void read_inputs(std::vector<Value>& inputs);
  /// `hash` decides all that is not computed. No bit of a mask stays undefined.
  void make_results(std::span<const Value> inputs, uint64_t hash, std::vector<Value>& results);
  void finish_operation(std::span<const Value> results);

  // At a decision.
  [[nodiscard]] const Line& branch() const { return *branch_; }
  /// Nothing if it is undefined.
  [[nodiscard]] std::optional<bool> condition() const { return condition_; }
  void decide(bool is_nonzero) { enter(side_.exits[block_].successors[is_nonzero ? 0 : 1]); }

  void peek(const Operand& operand, Value& value) { registers_.read(operand, value); }
  [[nodiscard]] LaneMask exec() const { return exec_.ones; }
  [[nodiscard]] uint64_t steps() const { return steps_; }
  [[nodiscard]] const Registers& registers() const { return registers_; }
  [[nodiscard]] const std::vector<PathStep>& path() const { return path_; }

private:
  void enter(uint32_t block);
  void take_phis(ir::Bank bank);
  void give_phis(ir::Bank bank);
  void run(const Line& line);
  void run_moves();
  void run_lane_copy(const Line& line);
  void run_mask_code(const Line& line);
  void end_line(const Line& line);

  void compute_pure(const Operation& operation, std::span<const Value> inputs, Value& result) const;
  bool compute_known(const Line& line, std::span<const Value> inputs, std::vector<Value>& results);

  Bits read_mask(const Operand& operand);
  void write_mask(const Operand& to, Bits bits, const Line& line);
  void write(const Operand& to, const Value& value, LaneMask lanes, const Line& line);
  void forget(const Operand& storage, LaneMask lanes, const Line& line);
  void forget_rest(const Operand& def, LaneMask lanes, const Line& line);

  const Comparison& comparison_;
  const Side& side_;
  Strictness strictness_;
  LaneMask all_lanes_;
  Registers registers_;
  /// By block: the phis of its successors, each with the operand for that edge.
  std::vector<std::vector<std::pair<const Line*, Operand>>> phi_operands_;

  uint32_t block_ = 0;
  const std::vector<Line>* lines_ = nullptr;
  size_t next_ = 0;
  bool has_given_phis_ = false;
  size_t blocks_since_decision_ = 0;
  uint64_t steps_ = 0;
  Bits exec_;
  Bits exec_before_else_;
  const Line* branch_ = nullptr;
  std::optional<bool> condition_;
  std::optional<unsigned> watched_;
  std::vector<PathStep> path_;
  Value scratch_;
  std::vector<Value> inputs_;
  std::vector<Value> results_;
};

} // namespace regproof::verifier::mir::execution
