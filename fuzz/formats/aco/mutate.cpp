#include "fuzz/formats/aco/constants.h"
#include "fuzz/formats/aco/generate.h"

#include <algorithm>

namespace regproof::fuzz::mesa {
namespace {

/// Beyond this, a case only shrinks. Long cases cost more time than they find.
constexpr size_t kLongestGrown = 100;

/// Whole statements of one arm.
struct StatementRun {
  size_t begin;
  size_t end;
};

/// Each edit writes the case anew, so the writer mends whatever the edit has broken.
class CaseMutator {
public:
  CaseMutator(ShaderCase shader, TraitDice& dice) : case_(std::move(shader)), dice_(dice) {}

  void edit(const ShaderCase* donor) {
    const unsigned roll = case_.statements.size() > kLongestGrown ? 60 : dice_.below(100);
    if (donor != nullptr) {
      splice(*donor);
    } else if (roll < 30) {
      insert();
    } else if (roll < 42) {
      rewrite(random_run(case_, 1), [](CaseGenerator& writer, auto) { writer.add_random(1); });
    } else if (roll < 52) {
      prolong();
    } else if (roll < 58) {
      enclose();
    } else if (roll < 72) {
      rewrite(random_run(case_, 6), [](auto&, auto) {});
    } else if (roll < 80) {
      move();
    } else {
      change_operand();
    }
  }

  ShaderCase take() && { return std::move(case_); }

private:
  /// Of at most `most` statements, and perhaps of none.
  StatementRun random_run(const ShaderCase& shader, unsigned most) {
    const size_t size = shader.statements.size();
    StatementRun run{1 + dice_.below(size), 0};
    run.end = run.begin;
    for (unsigned count = most == 0 ? 0 : dice_.mostly_low(1, most);
         count != 0 && run.end < size && shader.statements[run.end].keyword < Keyword::else_;
         --count) {
      run.end = shader.end_of(run.end);
    }
    return run;
  }

  /// `replace` gets the writer, and the statements that it is to replace.
  template <class Replace> void rewrite(StatementRun run, Replace replace, uint32_t spare_ids = 0) {
    CaseGenerator writer(case_, case_.id_bound() + spare_ids, dice_);
    const std::span<const Statement> all = case_.statements;
    writer.add(all.first(run.begin));
    replace(writer, all.subspan(run.begin, run.end - run.begin));
    writer.add(all.subspan(run.end));
    case_ = writer.finish();
  }

  /// New values stay alive across the statements that follow.
  void insert() {
    rewrite(random_run(case_, 12), [this](CaseGenerator& writer, auto following) {
      const size_t known = writer.scope().local_values().size();
      writer.add_random(dice_.mostly_low(1, 6));
      writer.add(following);
      writer.read_leftovers(known);
    });
  }

  void prolong() {
    rewrite(random_run(case_, 0), [this](CaseGenerator& writer, auto) {
      const std::span<const Scope::Value> values = writer.scope().values();
      if (!values.empty()) {
        writer.add_reader(dice_.pick(values));
      }
    });
  }

  void enclose() {
    if (dice_.allows(Trait::branch) || dice_.allows(Trait::loop)) {
      rewrite(random_run(case_, 10), [](CaseGenerator& writer, auto inner) {
        writer.add_construct([&] { writer.add(inner); });
      });
    }
  }

  void move() {
    const StatementRun run = random_run(case_, 3);
    const auto at = [this](size_t index) {
      return case_.statements.begin() + static_cast<ptrdiff_t>(index);
    };
    if (const size_t to = 1 + dice_.below(case_.statements.size()); to < run.begin) {
      std::rotate(at(to), at(run.begin), at(run.end));
    } else if (to > run.end) {
      std::rotate(at(run.begin), at(run.end), at(to));
    }
    rewrite({1, 1}, [](auto&, auto) {});
  }

  void change_operand() {
    const size_t index = dice_.below(case_.statements.size());
    Statement& statement = case_.statements[index];
    if (statement.operands.empty()) {
      return;
    }
    Reference& operand = statement.operands[dice_.below(statement.operands.size())];
    if (operand.is_temporary() && !statement.is("p_end_linear_vgpr")) {
      const TempId old = operand.id;
      for (Reference& same : statement.operands) {
        const bool is_lost = &same == &operand || (same.id == old && same.type.in_sgprs());
        same.id = is_lost ? TempId::none : same.id;
      }
    } else if (statement.keyword != Keyword::instruction) {
      operand = temporary(TempId::none, operand.type);
    } else if (operand.what == Reference::What::constant && statement.is("p_create_vector")) {
      operand = random_constant(dice_, operand.type);
    }
    rewrite({1, 1}, [](auto&, auto) {});
  }

  void splice(const ShaderCase& donor) {
    const StatementRun run = random_run(donor, 16);
    std::vector<Statement> guests(donor.statements.begin() + static_cast<ptrdiff_t>(run.begin),
                                  donor.statements.begin() + static_cast<ptrdiff_t>(run.end));
    const uint32_t offset = case_.id_bound();
    for (Statement& guest : guests) {
      for (auto* list : {&guest.definitions, &guest.carried, &guest.operands}) {
        for (Reference& reference : *list) {
          reference.id =
              reference.is_temporary() ? TempId{index_of(reference.id) + offset} : reference.id;
        }
      }
    }
    rewrite(
        random_run(case_, 6),
        [&](CaseGenerator& writer, auto following) {
          const size_t known = writer.scope().local_values().size();
          writer.add(guests);
          writer.add(following);
          writer.read_leftovers(known);
        },
        donor.id_bound());
  }

  ShaderCase case_;
  TraitDice& dice_;
};

} // namespace

ShaderCase mutate_case(ShaderCase shader, const ShaderCase* donor, TraitDice& dice,
                       const Machine& machine) {
  // Which operands an opcode takes depends on the generation.
  if (donor != nullptr && (gfx_level(donor->target) != gfx_level(shader.target) ||
                           donor->target.wave_size != shader.target.wave_size)) {
    donor = nullptr;
  }
  if (dice.percent(15)) {
    vary_header(shader, dice, machine);
  }
  CaseMutator mutator(std::move(shader), dice);
  for (unsigned count = dice.mostly_low(1, 4); count != 0; --count) {
    mutator.edit(std::exchange(donor, nullptr));
  }
  return std::move(mutator).take();
}

} // namespace regproof::fuzz::mesa
