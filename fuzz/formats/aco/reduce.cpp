#include "fuzz/formats/aco/reduce.h"

#include "fuzz/formats/aco/writer.h"

#include <algorithm>
#include <bit>
#include <tuple>
#include <utility>

namespace regproof::fuzz::mesa {
namespace {

/// What becomes of the readers of a value whose definition has gone.
enum class Orphans : uint8_t { dropped, read_newest, read_oldest, read_argument };
constexpr std::array kEveryFate{Orphans::dropped, Orphans::read_newest, Orphans::read_argument,
                                Orphans::read_oldest};

class Mender : public CaseWriter {
public:
  Mender(const ShaderCase& shader, Orphans fate)
      : CaseWriter(shader, shader.id_bound()), fate_(fate) {}

protected:
  std::optional<Reference> supply(RegisterClass type) override {
    if (fate_ == Orphans::read_argument) {
      return add_argument(type);
    }
    std::optional<Reference> found;
    for (const Scope::Value& value : scope().values()) {
      if (fate_ != Orphans::dropped && value.type == type && !value.has_ended &&
          (!found || fate_ == Orphans::read_newest)) {
        found = temporary(value.id, type);
      }
    }
    return found;
  }

private:
  Orphans fate_;
};

/// Every kept edit lowers this, so the reduction ends.
auto cost_of(const ShaderCase& shader) {
  size_t references = 0;
  size_t detail = 0;
  size_t real_opcodes = 0;
  for (const Statement& statement : shader.statements) {
    real_opcodes += statement.is("p_unit_test") ? 0U : 1U;
    references += statement.definitions.size() + statement.operands.size();
    for (const Reference& value : statement.operands) {
      detail += (value.is_temporary() ? 2U : 0U) + (value.constant != 0 ? 1U : 0U);
    }
    for (const Reference& value : statement.definitions) {
      detail += 2 * value.type.dwords();
    }
  }
  const ShaderSetup& setup = shader.setup;
  const int settings =
      (setup.stage != ShaderStage::compute) + (setup.stage == ShaderStage::fragment_in_wqm) +
      (setup.workgroup_size != ShaderSetup().workgroup_size) + (setup.scratch_bytes != 0) +
      (setup.lds_bytes != 0) + setup.flushes_denormals + (setup.slow_path != SlowPath::none);
  return std::tuple(shader.instruction_count(), real_opcodes, references, detail, settings);
}

void replace_reads(ShaderCase& shader, TempId old, const Reference& by) {
  for (Statement& statement : shader.statements) {
    for (Reference& operand : statement.operands) {
      if (operand.is_temporary() && operand.id == old && by.is_temporary() &&
          by.type == operand.type) {
        operand.id = by.id;
      }
    }
  }
}

template <class List> auto at(List& list, size_t index) {
  return list.begin() + static_cast<ptrdiff_t>(index);
}

class CaseReducer {
public:
  CaseReducer(ShaderCase shader, const Oracle& oracle)
      : best_(std::move(shader)), oracle_(oracle) {}

  void run() {
    tie_limits_to_demand();
    for (auto before = cost_of(best_);; before = cost_of(best_)) {
      simplify_header();
      remove_runs();
      for_each_statement(&CaseReducer::flatten);
      for_each_statement(&CaseReducer::remove_phis);
      for_each_statement(&CaseReducer::bypass);
      if (cost_of(best_) == before) {
        for_each_statement(&CaseReducer::make_opaque);
        for_each_statement(&CaseReducer::remove_references);
        for_each_statement(&CaseReducer::merge_with_next);
        for_each_statement(&CaseReducer::simplify_operands);
      }
      if (cost_of(best_) == before && std::exchange(tries_other_limits_, !tries_other_limits_)) {
        break;
      }
    }
    prefer_real_limits();
  }

private:
  [[nodiscard]] size_t size() const { return best_.statements.size(); }

  bool keep_if_failing(ShaderCase candidate) {
    const bool fails = survives(oracle_, {print_case(candidate), candidate.instruction_count()});
    if (fails) {
      best_ = std::move(candidate);
    }
    return fails;
  }

  /// Less demand leaves another room in the file, so the fault may need another limit too.
  bool offer(const ShaderCase& edited, Orphans fate = Orphans::dropped) {
    Mender mender(edited, fate);
    mender.add(edited.statements);
    ShaderCase candidate = mender.finish();
    if (cost_of(candidate) >= cost_of(best_)) {
      return false;
    }
    if (keep_if_failing(candidate)) {
      return true;
    }
    for (RegisterLimit CaseHeader::* file : {&CaseHeader::vgprs, &CaseHeader::sgprs}) {
      for (const int step : {1, -1, 2, -2, 4, -4}) {
        ShaderCase other = candidate;
        (other.*file).registers += step;
        if (tries_other_limits_ && (other.*file).kind == RegisterLimit::Kind::above_demand &&
            keep_if_failing(std::move(other))) {
          return true;
        }
      }
    }
    return false;
  }

  bool offer_each_way(const ShaderCase& edited) {
    return std::ranges::any_of(kEveryFate, [&](Orphans fate) { return offer(edited, fate); });
  }

  template <class Edit> bool offer_edit(Edit edit) {
    ShaderCase edited = best_;
    edit(edited);
    return offer(edited);
  }

  /// From the end, where the readers are.
  void for_each_statement(void (CaseReducer::*pass)(size_t)) {
    for (size_t index = size(); index-- > 0; index = std::min(index, size())) {
      (this->*pass)(index);
    }
  }

  /// A file that shrinks with the demand stays as full while statements go.
  void tie_limits_to_demand() {
    for (RegisterLimit CaseHeader::* file : {&CaseHeader::vgprs, &CaseHeader::sgprs}) {
      for (const int room : {0, -2, -8, 1, -32}) {
        ShaderCase other = best_;
        other.*file = {RegisterLimit::Kind::above_demand, room};
        if ((best_.*file).kind != RegisterLimit::Kind::above_demand) {
          keep_if_failing(std::move(other));
        }
      }
    }
  }

  void prefer_real_limits() {
    for (RegisterLimit CaseHeader::* file : {&CaseHeader::sgprs, &CaseHeader::vgprs}) {
      ShaderCase other = best_;
      if (std::exchange(other.*file, {}) != RegisterLimit{}) {
        keep_if_failing(std::move(other));
      }
    }
  }

  void simplify_header() {
    offer_edit([](ShaderCase& shader) { shader.setup.slow_path = SlowPath::none; });
    offer_edit([](ShaderCase& shader) { shader.setup.stage = ShaderStage::compute; });
    offer_edit([](ShaderCase& shader) {
      shader.setup.stage = std::min(shader.setup.stage, ShaderStage::fragment);
    });
    offer_edit(
        [](ShaderCase& shader) { shader.setup.workgroup_size = ShaderSetup().workgroup_size; });
    offer_edit([](ShaderCase& shader) { shader.setup.scratch_bytes = 0; });
    offer_edit([](ShaderCase& shader) { shader.setup.lds_bytes = 0; });
    offer_edit([](ShaderCase& shader) { shader.setup.flushes_denormals = false; });
  }

  void remove_runs() {
    for (size_t count = std::max<size_t>(size() / 2, 1); count > 0; count /= 2) {
      for (size_t begin = size(); begin > 1;) {
        begin = std::min(begin - std::min(count, begin - 1), size());
        size_t end = begin;
        while (end < std::min(size(), begin + count) &&
               best_.statements[end].keyword < Keyword::else_) {
          end = best_.end_of(end);
        }
        if (end != begin) {
          ShaderCase edited = best_;
          edited.statements.erase(at(edited.statements, begin), at(edited.statements, end));
          count == 1 ? offer_each_way(edited)
                     : offer(edited) || offer(edited, Orphans::read_newest);
        }
      }
    }
  }

  /// The lines that give their operands to the results of the construct, or to what it carries.
  [[nodiscard]] std::vector<size_t> feeders(size_t opener, bool of_carried) const {
    std::vector<size_t> found(of_carried ? 1 : 0, opener);
    std::vector<size_t> open;
    const bool is_loop = best_.statements[opener].keyword == Keyword::loop;
    for (size_t index = opener, end = best_.end_of(opener); index < end; ++index) {
      const Keyword keyword = best_.statements[index].keyword;
      if (opens(keyword)) {
        open.push_back(index);
      } else if (keyword >= Keyword::else_) {
        const auto is_inner_loop = [&](size_t i) {
          return i != opener && best_.statements[i].keyword == Keyword::loop;
        };
        const Keyword closed = best_.statements[open.back()].keyword;
        const bool jumps = is_loop && std::ranges::none_of(open, is_inner_loop) &&
                           closed == (of_carried ? Keyword::continue_if : Keyword::break_if);
        if (jumps || (open.size() == 1 && is_loop == of_carried)) {
          found.push_back(index);
        }
        open.resize(open.size() - (keyword == Keyword::end ? 1 : 0));
      }
    }
    return found;
  }

  /// Keeps what a construct encloses, and lets each phi be one of its operands.
  void flatten(size_t index) {
    if (!opens(best_.statements[index].keyword)) {
      return;
    }
    const Statement opener = best_.statements[index];
    const size_t end = best_.end_of(index);
    const std::vector<size_t> edges = feeders(index, false);
    for (const size_t edge : edges) {
      ShaderCase edited = best_;
      for (size_t i = 0; i < opener.definitions.size(); ++i) {
        replace_reads(edited, opener.definitions[i].id, best_.statements[edge].operands[i]);
      }
      for (size_t i = 0; i < opener.carried.size(); ++i) {
        replace_reads(edited, opener.carried[i].id, opener.operands[i]);
      }
      edited.statements.erase(at(edited.statements, end - 1));
      if (opener.keyword == Keyword::if_) {
        edited.statements.erase(at(edited.statements, edges[0]));
      }
      edited.statements.erase(at(edited.statements, index));
      if (offer_each_way(edited)) {
        return;
      }
    }
  }

  void remove_phis(size_t index) {
    for (const bool of_carried : {false, true}) {
      const auto phis = [&](ShaderCase& shader) -> std::vector<Reference>& {
        return of_carried ? shader.statements[index].carried : shader.statements[index].definitions;
      };
      for (size_t i = 0;
           index < size() && opens(best_.statements[index].keyword) && i < phis(best_).size();) {
        ShaderCase edited = best_;
        const std::vector<size_t> edges = feeders(index, of_carried);
        replace_reads(edited, phis(edited)[i].id, best_.statements[edges[0]].operands[i]);
        phis(edited).erase(at(phis(edited), i));
        for (const size_t edge : edges) {
          edited.statements[edge].operands.erase(at(edited.statements[edge].operands, i));
        }
        i += offer_each_way(edited) ? 0U : 1U;
      }
    }
  }

  /// Its readers take one of its operands instead.
  void bypass(size_t index) {
    const Statement statement = best_.statements[index];
    for (const Reference& operand : statement.operands) {
      if (statement.keyword == Keyword::instruction && !statement.definitions.empty() &&
          operand.is_temporary() && operand.type == statement.definitions[0].type &&
          offer_edit([&](ShaderCase& shader) {
            replace_reads(shader, statement.definitions[0].id, operand);
            shader.statements.erase(at(shader.statements, index));
          })) {
        return;
      }
    }
  }

  /// `p_unit_test` reads and defines anything, and asks nothing of its registers. What is left with
  /// a real opcode is thus what the fault needs.
  void make_opaque(size_t index) {
    if (index == 0 || best_.statements[index].keyword != Keyword::instruction) {
      return;
    }
    for (const bool keeps_operands : {false, true}) {
      const bool is_kept = offer_edit([&](ShaderCase& shader) {
        Statement& statement = shader.statements[index];
        statement.opcode = "p_unit_test";
        statement.modifiers.clear();
        std::erase_if(statement.operands, [&](const Reference& operand) {
          return !keeps_operands || !operand.is_temporary();
        });
        for (Reference& operand : statement.operands) {
          operand = temporary(operand.id, operand.type);
        }
        for (Reference& result : statement.definitions) {
          result.pin = result.pin == Pin::scc && keeps_operands ? result.pin : Pin::none;
        }
      });
      if (is_kept) {
        return;
      }
    }
  }

  [[nodiscard]] bool is_opaque(size_t index) const {
    return index < size() && best_.statements[index].is("p_unit_test");
  }

  void remove_references(size_t index) {
    for (const auto list : {&Statement::operands, &Statement::definitions}) {
      const auto is_free = [&] {
        return index == 0 || is_opaque(index) ||
               (index < size() && best_.statements[index].is("p_jump_to_epilog"));
      };
      for (size_t i = index < size() && best_.statements[index].is("p_jump_to_epilog") ? 1 : 0;
           is_free() && i < (best_.statements[index].*list).size();) {
        ShaderCase edited = best_;
        (edited.statements[index].*list).erase(at(edited.statements[index].*list, i));
        i += offer(edited) || offer(edited, Orphans::read_newest) ? 0U : 1U;
      }
    }
  }

  void merge_with_next(size_t index) {
    if ((index == 0 || is_opaque(index)) && is_opaque(index + 1)) {
      offer_edit([&](ShaderCase& shader) {
        const Statement next = shader.statements[index + 1];
        Statement& first = shader.statements[index];
        first.definitions.insert(first.definitions.end(), next.definitions.begin(),
                                 next.definitions.end());
        std::ranges::copy_if(
            next.operands, std::back_inserter(first.operands), [&](const Reference& operand) {
              return std::ranges::count(first.definitions, operand.id, &Reference::id) == 0;
            });
        if (index != 0 || (first.operands.empty() && fit_as_arguments(first.definitions))) {
          shader.statements.erase(at(shader.statements, index + 1));
        } else {
          shader = best_;
        }
      });
    }
  }

  /// Where any operand will do: in a vector, and for a phi.
  void simplify_operands(size_t index) {
    for (size_t i = 0; i < best_.statements[index].operands.size(); ++i) {
      const Statement& statement = best_.statements[index];
      const Reference operand = statement.operands[i];
      const bool feeds_phi = statement.keyword >= Keyword::loop;
      if (!feeds_phi && !statement.is("p_create_vector") && !statement.is("p_start_linear_vgpr")) {
        return;
      }
      const bool has_constants = std::has_single_bit(operand.type.bytes) && operand.type.bytes <= 8;
      offer_edit([&](ShaderCase& shader) {
        shader.statements[index].operands[i] =
            has_constants ? constant(0, operand.type.bytes) : undefined(operand.type);
      });
    }
  }

  ShaderCase best_;
  const Oracle& oracle_;
  bool tries_other_limits_ =
      false; ///< It costs ten times as much, so it waits until all else fails.
};

} // namespace

void reduce_case(ShaderCase shader, const Oracle& oracle) {
  CaseReducer(std::move(shader), oracle).run();
}

} // namespace regproof::fuzz::mesa
