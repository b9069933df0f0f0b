#include "fuzz/formats/aco/features.h"

#include "fuzz/formats/aco/forms.h"

namespace regproof::fuzz::mesa {
namespace {

Trait trait_of(const Statement& statement) {
  switch (statement.keyword) {
  case Keyword::instruction:
    if (statement.is("p_unit_test")) { // It defines and reads anything.
      return Trait::none;
    }
    return statement.opcode.ends_with("_vector") ? Trait::vector
                                                 : trait_of_opcode(statement.opcode);
  case Keyword::if_:
    return Trait::branch;
  case Keyword::continue_if:
    return Trait::continue_;
  case Keyword::loop:
    return Trait::loop;
  default:
    return Trait::none;
  }
}

} // namespace

PerTrait<unsigned> count_traits(const ShaderCase& shader) {
  PerTrait<unsigned> counts{};
  const auto count = [&counts](Trait trait, bool present) { counts[trait] += present ? 1 : 0; };
  for (const Statement& statement : shader.statements) {
    ++counts[trait_of(statement)];
    for (const Reference& operand : statement.operands) {
      count(Trait::subdword, operand.type.is_subdword());
      count(Trait::operand_group, operand.joins_next);
      count(Trait::fixed, operand.is_temporary() && operand.pin != Pin::none);
      count(Trait::constant, operand.what == Reference::What::constant);
      count(Trait::undefined, operand.what == Reference::What::undef);
      count(Trait::divergent, opens(statement.keyword) && statement.keyword != Keyword::loop &&
                                  operand.type != kBoolean);
    }
  }
  for (const RegisterLimit limit : {shader.vgprs, shader.sgprs}) {
    if (limit.kind == RegisterLimit::Kind::above_demand) {
      ++counts[limit.registers < 0 ? Trait::spill : Trait::full_file];
    }
  }
  count(Trait::wqm, shader.setup.stage == ShaderStage::fragment_in_wqm);
  count(Trait::own_memory, shader.setup.scratch_bytes + shader.setup.lds_bytes != 0);
  count(Trait::slow_path, shader.setup.slow_path != SlowPath::none);
  count(Trait::mesa_25_0, gfx_level(shader.target) > 110);
  count(Trait::mesa_25_2, shader.setup.slow_path == SlowPath::compact_relocate);
  return counts;
}

} // namespace regproof::fuzz::mesa
