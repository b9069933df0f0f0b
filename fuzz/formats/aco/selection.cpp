#include "fuzz/formats/aco/selection.h"

#include <algorithm>
#include <functional>
#include <utility>

namespace regproof::fuzz::mesa {
namespace {

using BlockIndex = uint32_t;

/// What one block gives to the phis of another.
struct PhiInputs {
  BlockIndex from;
  std::vector<Reference> operands;
};

/// Why exec may have no lane left.
struct EmptyExec {
  bool by_break = false;
  bool by_discard = false;

  [[nodiscard]] bool is_possible() const { return by_break || by_discard; }
  void include(EmptyExec other) {
    by_break |= other.by_break;
    by_discard |= other.by_discard;
  }
};

/// An `if` or a loop whose end is still to come.
struct Construct {
  enum class Kind : uint8_t { if_, break_if, continue_if, loop, rest_of_loop, empty_exec_skip };

  Kind kind;
  bool is_divergent = false;
  BlockIndex first = 0; ///< The block that branches, or a loop's header.
  BlockIndex invert = 0;
  ShaderBlock exit;
  std::vector<Reference> results;
  std::vector<PhiInputs> to_exit;
  EmptyExec empty_exec; ///< At the start, then at the end of the first arm.

  std::vector<Reference> carried;
  std::vector<PhiInputs> to_header;
  bool has_divergent_continue = false;
};

/// How the block at hand ends the arm that it is in.
enum class Jump : uint8_t { none, uniform, divergent };

bool is_phi(const Operation& operation) {
  return operation.opcode.ends_with("_phi");
}

void remove_dead_phis(SelectedShader& shader) {
  std::vector<const Operation*> phi_of(shader.temporaries.size());
  std::vector<const Operation*> readers;
  for (const ShaderBlock& block : shader.blocks) {
    for (const Operation& operation : block.operations) {
      (is_phi(operation) ? phi_of[index_of(operation.definitions[0].id)] : readers.emplace_back()) =
          &operation;
    }
  }
  while (!readers.empty()) {
    const Operation& reader = *readers.back();
    readers.pop_back();
    for (const Reference& operand : reader.operands) {
      if (const Operation* phi = std::exchange(phi_of[index_of(operand.id)], nullptr)) {
        readers.push_back(phi);
      }
    }
  }
  for (ShaderBlock& block : shader.blocks) {
    std::erase_if(block.operations, [&](const Operation& operation) {
      return is_phi(operation) && phi_of[index_of(operation.definitions[0].id)] != nullptr;
    });
  }
}

class Selector {
public:
  Selector(ShaderCase shader, const Dialect& dialect)
      : case_(std::move(shader)), dialect_(dialect) {
    shader_.setup = case_.setup;
    shader_.temporaries.resize(case_.id_bound());
    for (const Statement& statement : case_.statements) {
      for (const auto* results : {&statement.definitions, &statement.carried}) {
        for (const Reference& result : *results) {
          shader_.temporaries[index_of(result.id)] = result.type;
        }
      }
    }
  }

  SelectedShader run() && {
    start_program(case_.statements.front());
    for (Statement& statement : std::span(case_.statements).subspan(1)) {
      add(std::move(statement));
    }
    end_skip();
    emit("p_logical_end");
    block().kind |= kUniform;
    emit("s_endpgm");
    remove_dead_phis(shader_);
    return std::move(shader_);
  }

private:
  using Kind = Construct::Kind;

  ShaderBlock& block() { return shader_.blocks.back(); }
  [[nodiscard]] BlockIndex here() const {
    return static_cast<BlockIndex>(shader_.blocks.size() - 1);
  }

  Reference define(RegisterClass type) {
    shader_.temporaries.push_back(type);
    return temporary(TempId{static_cast<uint32_t>(shader_.temporaries.size() - 1)}, type);
  }

  void emit(const char* opcode, std::vector<Reference> results = {},
            std::vector<Reference> operands = {}) {
    block().operations.push_back({opcode, std::move(results), std::move(operands)});
  }

  void branch(const char* opcode = "p_branch", std::vector<Reference> condition = {}) {
    std::vector<Reference> scratch;
    if (dialect_.branches_define_scratch) {
      scratch.push_back(define(scalar_class(2)));
    }
    emit(opcode, std::move(scratch), std::move(condition));
  }

  void begin_block(ShaderBlock next) {
    next.depths = depths_;
    shader_.blocks.push_back(std::move(next));
  }

  void begin_logical_block(ShaderBlock next) {
    begin_block(std::move(next));
    emit("p_logical_start");
  }

  /// It only keeps an edge of the linear graph from being critical.
  BlockIndex add_edge_block(BlockIndex from) {
    begin_block({.kind = kUniform, .linear_predecessors = {from}});
    branch();
    return here();
  }

  void start_program(Operation start) {
    begin_block({.kind = kTopLevel});
    start.definitions = pinned_arguments(case_);
    for (Reference& argument : start.definitions) {
      if (argument.id == TempId::none) {
        argument.id = define(argument.type).id;
        (argument.type.dwords() == 2 ? shader_.scratch_buffer : shader_.scratch_offset) =
            argument.id;
      }
    }
    block().operations.push_back(std::move(start));
    emit("p_logical_start");
  }

  void add(Statement statement) {
    if (statement.keyword >= Keyword::else_) {
      end_skip();
    } else {
      skip_if_exec_may_be_empty();
    }
    switch (statement.keyword) {
    case Keyword::instruction:
      return add_instruction(std::move(statement));
    case Keyword::loop:
      return begin_loop(std::move(statement));
    case Keyword::else_:
      return begin_else(Jump::none, std::move(statement.operands));
    case Keyword::end:
      return close(std::move(statement.operands));
    default:
      return begin_if(static_cast<Kind>(static_cast<int>(statement.keyword) - 1),
                      statement.operands[0], std::move(statement.definitions));
    }
  }

  void add_instruction(Statement statement) {
    if (statement.is("p_discard_if") || statement.is("p_demote_to_helper")) {
      block().kind |= kUsesDiscard;
      empty_exec_.by_discard |= depths_.divergent_ifs != 0 && statement.is("p_discard_if");
    } else if (statement.is("p_end_wqm") && !dialect_.has_end_wqm) {
      // There, WQM lasts until the last of these.
      return emit("p_wqm", {define(vector_class(4))}, {constant(0, 4)});
    } else if (statement.is("p_end_wqm") && !block().operations.back().opcode.starts_with("p_d")) {
      // It follows the last instruction that needs WQM, and never one that has left it for a while.
      emit("v_mov_b32", {define(vector_class(4))}, {constant(0, 4)});
    } else if (statement.is("p_start_linear_vgpr") && !dialect_.fills_linear_vgprs) {
      statement.operands.clear();
    }
    if (!dialect_.has_operand_groups) {
      gather_groups(statement.operands);
    }
    block().operations.push_back(std::move(statement));
  }

  void gather_groups(std::vector<Reference>& operands) {
    for (auto first = operands.begin();
         (first = std::find_if(first, operands.end(), std::mem_fn(&Reference::joins_next))) !=
         operands.end();) {
      const auto end =
          std::find_if_not(first, operands.end(), std::mem_fn(&Reference::joins_next)) + 1;
      std::vector<Reference> parts(first, end);
      unsigned bytes = 0;
      for (Reference& part : parts) {
        part.joins_next = false;
        bytes += part.type.bytes;
      }
      *first = define(vector_class(bytes));
      emit("p_create_vector", {*first}, std::move(parts));
      first = operands.erase(first + 1, end);
    }
  }

  void begin_if(Kind kind, Reference condition, std::vector<Reference> results) {
    const bool is_divergent = condition.is_temporary() && condition.type != kBoolean;
    condition.pin = condition.type == kBoolean ? Pin::scc : condition.pin;
    emit("p_logical_end");
    block().kind |= is_divergent ? kBranch : kUniform;
    branch("p_cbranch_z", {condition});
    open_.push_back(
        {.kind = kind,
         .is_divergent = is_divergent,
         .first = here(),
         .exit = {.kind = (block().kind & kTopLevel) | (is_divergent ? unsigned{kMerge} : 0U)},
         .results = std::move(results),
         .empty_exec = empty_exec_});
    nest(+1);
    empty_exec_ = is_divergent ? EmptyExec{} : empty_exec_;
    begin_logical_block({.logical_predecessors = {here()}, .linear_predecessors = {here()}});
  }

  /// Counts the innermost `if` in or out.
  void nest(int step) {
    if (const Construct& construct = open_.back(); construct.kind != Kind::empty_exec_skip) {
      uint16_t& depth = construct.is_divergent ? depths_.divergent_ifs : depths_.uniform_ifs;
      depth = static_cast<uint16_t>(depth + step);
    }
  }

  /// Ends the arm at hand. `next` is the block to which the wave goes on.
  void end_arm(Jump jump, std::vector<Reference> operands, ShaderBlock& next) {
    if (jump == Jump::uniform) {
      return;
    }
    Construct& construct = open_.back();
    if (jump == Jump::none) {
      construct.exit.logical_predecessors.push_back(here());
      construct.to_exit.push_back({here(), std::move(operands)});
    }
    if (jump == Jump::none || !dialect_.has_short_break) {
      emit("p_logical_end");
    }
    block().kind |= kUniform;
    branch();
    next.linear_predecessors.push_back(here());
  }

  void begin_else(Jump jump, std::vector<Reference> operands) {
    Construct& construct = open_.back();
    ShaderBlock invert{.kind = kInvert};
    end_arm(jump, std::move(operands), construct.is_divergent ? invert : construct.exit);
    construct.invert = construct.first;
    if (construct.is_divergent) {
      nest(-1);
      invert.linear_predecessors.push_back(add_edge_block(construct.first));
      begin_block(std::move(invert));
      branch();
      construct.invert = here();
      nest(+1);
      construct.empty_exec.include(std::exchange(empty_exec_, {}));
    } else {
      std::swap(construct.empty_exec, empty_exec_);
    }
    begin_logical_block(
        {.logical_predecessors = {construct.first}, .linear_predecessors = {construct.invert}});
  }

  void end_else(std::vector<Reference> operands) {
    Construct& construct = open_.back();
    end_arm(Jump::none, std::move(operands), construct.exit);
    nest(-1);
    if (construct.is_divergent) {
      construct.exit.linear_predecessors.push_back(add_edge_block(construct.invert));
    }
    join();
  }

  /// Begins the block after the innermost construct.
  void join() {
    Construct construct = std::move(open_.back());
    open_.pop_back();
    begin_logical_block(std::move(construct.exit));
    add_phis(block(), construct.results, construct.to_exit);
    empty_exec_.include(construct.empty_exec);
    empty_exec_.by_discard &= depths_.divergent_ifs != 0;
    const Construct* loop = innermost_loop();
    empty_exec_.by_break &=
        loop != nullptr && (is_under_divergent_if() || loop->has_divergent_continue);
  }

  void close(std::vector<Reference> operands) {
    while (open_.back().kind == Kind::rest_of_loop) {
      std::vector<Reference> merged = open_.back().results;
      end_else(std::exchange(operands, std::move(merged)));
      end_skip();
    }
    Construct& construct = open_.back();
    if (construct.kind == Kind::if_) {
      end_else(std::move(operands));
    } else if (construct.kind == Kind::loop) {
      end_loop(std::move(operands));
    } else if (construct.kind == Kind::continue_if && !dialect_.has_continue) {
      // NIR has put the rest of the loop into the else.
      construct.kind = Kind::rest_of_loop;
      for (const Reference& phi : innermost_loop()->carried) {
        construct.results.push_back(define(phi.type));
      }
      begin_else(Jump::none, std::move(operands));
    } else {
      end_jump(add_jump(construct.kind == Kind::break_if, std::move(operands)));
    }
  }

  Jump add_jump(bool breaks, std::vector<Reference> operands) {
    Construct& loop = *innermost_loop();
    const auto target = [&]() -> ShaderBlock& {
      return breaks ? loop.exit : shader_.blocks[loop.first];
    };
    const BlockIndex from = here();
    const bool diverges = is_under_divergent_if() || (breaks && loop.has_divergent_continue);
    emit("p_logical_end");
    branch();
    block().kind |= (breaks ? kBreak : kContinue) | (diverges ? 0U : unsigned{kUniform});
    target().logical_predecessors.push_back(from);
    (breaks ? loop.to_exit : loop.to_header).push_back({from, std::move(operands)});
    const BlockIndex last = diverges ? add_edge_block(from) : from;
    target().linear_predecessors.push_back(last);
    if (!diverges) {
      return Jump::uniform;
    }
    loop.has_divergent_continue |= !breaks;
    empty_exec_.by_break |= breaks;
    begin_block({.linear_predecessors = {from}});
    if (!dialect_.has_short_break) {
      emit("p_logical_start");
    }
    return Jump::divergent;
  }

  void end_jump(Jump jump) {
    Construct& construct = open_.back();
    if (!dialect_.has_short_break || (jump == Jump::divergent && !construct.is_divergent)) {
      begin_else(jump, {});
      return end_else({});
    }
    end_arm(jump, {}, construct.exit);
    nest(-1);
    construct.exit.logical_predecessors.push_back(construct.first);
    construct.exit.linear_predecessors.push_back(
        construct.is_divergent ? add_edge_block(construct.first) : construct.first);
    join();
  }

  void begin_loop(Statement statement) {
    emit("p_logical_end");
    block().kind |= kLoopPreheader | kUniform;
    branch();
    open_.push_back({.kind = Kind::loop,
                     .first = here() + 1,
                     .exit = {.kind = (block().kind & kTopLevel) | kLoopExit},
                     .results = std::move(statement.definitions),
                     .empty_exec = empty_exec_,
                     .carried = std::move(statement.carried),
                     .to_header = {{here(), std::move(statement.operands)}}});
    ++depths_.loops;
    begin_logical_block(
        {.kind = kLoopHeader, .logical_predecessors = {here()}, .linear_predecessors = {here()}});
  }

  void end_loop(std::vector<Reference> operands) {
    Construct& loop = open_.back();
    const BlockIndex latch = here();
    // Without lanes no break is ever taken, so such a loop needs one more way out.
    const bool may_lack_lanes = loop.empty_exec.is_possible();
    emit("p_logical_end");
    block().kind |= kUniform | (may_lack_lanes ? kContinueOrBreak : kContinue);
    branch();
    if (may_lack_lanes) {
      loop.exit.linear_predecessors.push_back(add_edge_block(latch));
      add_edge_block(latch);
    }
    ShaderBlock& header = shader_.blocks[loop.first];
    header.logical_predecessors.push_back(latch);
    header.linear_predecessors.push_back(here());
    loop.to_header.push_back({latch, operands});
    loop.to_header.push_back({here(), std::move(operands)});
    add_phis(header, loop.carried, loop.to_header);
    --depths_.loops;
    empty_exec_.by_break = false;
    join();
  }

  /// Old versions take no constant for a phi of less than a register.
  Reference phi_operand(const Reference& operand, RegisterClass type, BlockIndex from) {
    if (dialect_.has_boolean_phi || !type.is_subdword() ||
        operand.what != Reference::What::constant) {
      return operand;
    }
    const Reference copy = define(type);
    std::vector<Operation>& operations = shader_.blocks[from].operations;
    operations.insert(std::ranges::find(operations, "p_logical_end", &Operation::opcode),
                      {"p_parallelcopy", {copy}, {operand}});
    return copy;
  }

  void add_phis(ShaderBlock& target, std::span<const Reference> results,
                std::span<const PhiInputs> inputs) {
    std::vector<Operation> phis;
    for (size_t i = 0; i < results.size(); ++i) {
      const RegisterClass type = results[i].type;
      const bool is_mask = type.kind == RegisterKind::mask;
      const bool is_linear = !dialect_.has_boolean_phi && type.in_sgprs() && !is_mask;
      const char* logical = is_mask && dialect_.has_boolean_phi ? "p_boolean_phi" : "p_phi";
      Operation& phi =
          phis.emplace_back(Operation{is_linear ? "p_linear_phi" : logical, {results[i]}});
      for (const BlockIndex from :
           is_linear ? target.linear_predecessors : target.logical_predecessors) {
        const auto input = std::ranges::find(inputs, from, &PhiInputs::from);
        phi.operands.push_back(input != inputs.end() ? phi_operand(input->operands[i], type, from)
                                                     : undefined(type));
      }
    }
    target.operations.insert(target.operations.begin(), std::make_move_iterator(phis.begin()),
                             std::make_move_iterator(phis.end()));
  }

  /// Scalar code must not run without lanes, so a branch goes round the rest of the arm.
  void skip_if_exec_may_be_empty() {
    if (!dialect_.skips_empty_exec || !empty_exec_.is_possible()) {
      return;
    }
    end_skip();
    begin_if(Kind::empty_exec_skip, exec_operand(case_.target), {});
    empty_exec_ = {};
    shader_.needs_ssa_repair = true;
  }

  void end_skip() {
    if (!open_.empty() && open_.back().kind == Kind::empty_exec_skip) {
      Construct& skip = open_.back();
      end_arm(Jump::none, {}, skip.exit);
      skip.exit.linear_predecessors.push_back(add_edge_block(skip.first));
      join();
    }
  }

  Construct* innermost_loop() {
    const auto loop = std::ranges::find(open_.rbegin(), open_.rend(), Kind::loop, &Construct::kind);
    return loop == open_.rend() ? nullptr : &*loop;
  }

  /// Within the innermost loop.
  bool is_under_divergent_if() {
    return std::any_of(innermost_loop(), &open_.back() + 1, std::mem_fn(&Construct::is_divergent));
  }

  ShaderCase case_;
  const Dialect& dialect_;
  SelectedShader shader_;
  std::vector<Construct> open_;
  NestingDepths depths_;
  EmptyExec empty_exec_;
};

} // namespace

std::vector<Reference> pinned_arguments(const ShaderCase& shader) {
  std::vector<Reference> arguments = shader.statements.front().definitions;
  if (gfx_level(shader.target) < 90) {
    arguments.insert(arguments.begin(), {{.type = scalar_class(2)}, {.type = scalar_class(1)}});
  }
  std::array<unsigned, 2> next{};
  for (Reference& argument : arguments) {
    unsigned& number = next[argument.type.in_sgprs() ? 0 : 1];
    const unsigned alignment = alignment_of(argument.type);
    number = (number + alignment - 1) / alignment * alignment;
    argument.pin = pin_at(argument.type, number);
    number += argument.type.dwords();
  }
  return arguments;
}

SelectedShader select_instructions(ShaderCase shader, const Dialect& dialect) {
  return Selector(std::move(shader), dialect).run();
}

} // namespace regproof::fuzz::mesa
