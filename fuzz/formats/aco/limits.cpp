#include "fuzz/formats/aco/limits.h"

#include "fuzz/formats/aco/selection.h"

#include <algorithm>

namespace regproof::fuzz::mesa {
namespace {

/// The condition, the saved mask, scc and the scratch pair of a divergent branch.
constexpr unsigned kSgprsOfBranch = 8;
/// A reduction of 64 bits gets two linear pairs.
constexpr unsigned kLinearOfReduction = 4;

unsigned& file_of(ir::RegisterCounts& counts, RegisterClass type) {
  return type.in_sgprs() ? counts.sgprs : counts.vgprs;
}

void raise_to(ir::RegisterCounts& counts, ir::RegisterCounts least) {
  counts = {std::max(counts.vgprs, least.vgprs), std::max(counts.sgprs, least.sgprs)};
}

unsigned wished_size(RegisterLimit limit, unsigned demand, unsigned real) {
  if (limit.kind == RegisterLimit::Kind::real) {
    return real;
  }
  const int base = limit.kind == RegisterLimit::Kind::above_demand ? static_cast<int>(demand) : 0;
  return static_cast<unsigned>(std::max(base + limit.registers, 1));
}

} // namespace

LimitChooser::LimitChooser(const ShaderCase& shader)
    : vgprs_(shader.vgprs), sgprs_(shader.sgprs), wave_size_(shader.target.wave_size),
      working_{.sgprs = kSgprsOfBranch} {
  const auto note_pin = [this](const Reference& value) {
    const auto number = static_cast<unsigned>(value.pin) / 4;
    if (value.pin != Pin::none && (value.pin < Pin::vcc || value.pin >= Pin::first_vgpr)) {
      unsigned& extent = file_of(pinned_, value.type);
      extent = std::max(extent, number % 256 + value.type.dwords());
    }
  };
  std::ranges::for_each(pinned_arguments(shader), note_pin);
  raise_to(working_, pinned_);

  unsigned linear = 0;
  unsigned most_linear = 0;
  bool reduces = false;
  for (const Statement& statement : shader.statements) {
    ir::RegisterCounts needed;
    for (const auto* list : {&statement.definitions, &statement.operands}) {
      for (const Reference& value : *list) {
        note_pin(value);
        const bool is_linear = value.type.kind == RegisterKind::linear;
        reduces |= is_linear && !value.is_temporary();
        if (is_linear && list == &statement.definitions) {
          most_linear = std::max(most_linear, linear += value.type.dwords());
        } else if (!is_linear && value.is_temporary()) {
          file_of(needed, value.type) += value.type.dwords();
        }
      }
    }
    linear -= statement.is("p_end_linear_vgpr") ? statement.operands[0].type.dwords() : 0;
    if (statement.keyword == Keyword::instruction) {
      raise_to(working_, needed);
    } else {
      // Phis can wait in memory, but pass through a register one by one.
      for (const Reference& value : statement.operands) {
        file_of(working_, value.type) =
            std::max(file_of(working_, value.type), 2 * value.type.dwords());
      }
    }
  }
  raise_to(working_, pinned_);
  working_.vgprs += most_linear + (reduces ? kLinearOfReduction : 0);
  // The spiller's address, and before gfx9 its descriptor and the arguments that this is made of.
  working_.sgprs += gfx_level(shader.target) >= 90 ? 2U : 8U;
  // Two masks go with each store while in WQM.
  working_.sgprs += shader.setup.stage == ShaderStage::fragment_in_wqm ? 5 : 0;
}

ir::RegisterCounts LimitChooser::choose(ir::RegisterCounts demand, ir::RegisterCounts real) const {
  ir::RegisterCounts limits{wished_size(vgprs_, demand.vgprs, real.vgprs),
                            wished_size(sgprs_, demand.sgprs, real.sgprs)};
  raise_to(limits, pinned_);
  if (limits.vgprs < demand.vgprs || limits.sgprs < demand.sgprs || real.vgprs < demand.vgprs ||
      real.sgprs < demand.sgprs) {
    limits.sgprs = std::max(limits.sgprs, working_.sgprs);
    // The spiller sets lanes aside for twice the SGPRs that are too many, and one VGPR more.
    constexpr unsigned kAddedBySpiller = 12;
    const unsigned excess =
        std::max(demand.sgprs + kAddedBySpiller, std::min(limits.sgprs, real.sgprs)) -
        std::min(limits.sgprs, real.sgprs);
    limits.vgprs =
        std::max(limits.vgprs, working_.vgprs + (2 * excess + wave_size_ - 1) / wave_size_ + 1);
  }
  // No chip has an odd number of SGPRs.
  return {std::min(limits.vgprs, real.vgprs),
          std::min(limits.sgprs + limits.sgprs % 2, real.sgprs)};
}

} // namespace regproof::fuzz::mesa
