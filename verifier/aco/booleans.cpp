#include "verifier/aco/booleans.h"

#include <fmt/core.h>

#include <algorithm>

namespace regproof::verifier::aco {
namespace {

/// A copy or phi takes one scalar dword to another.
struct Edge {
  uint32_t from;
  uint32_t to;

  auto operator<=>(const Edge&) const = default;
};

using Flags = std::vector<bool>;

/// Sets the flag of every value that the sorted `edges` reach from a flagged one.
void spread(const std::vector<Edge>& edges, Flags& flags) {
  std::vector<uint32_t> open;
  for (uint32_t value = 0; value < flags.size(); ++value) {
    if (flags[value]) {
      open.push_back(value);
    }
  }
  while (!open.empty()) {
    const auto leaving = std::ranges::equal_range(edges, open.back(), {}, &Edge::from);
    open.pop_back();
    for (const Edge& edge : leaving) {
      if (!flags[edge.to]) {
        flags[edge.to] = true;
        open.push_back(edge.to);
      }
    }
  }
}

bool is_scalar_dword(const ir::Access& access) {
  return access.value && access.bank == ir::Bank::scalar && access.size() == ir::kDwordBytes;
}

class Inference {
public:
  explicit Inference(ir::Program& program)
      : program_(program), wanted_(program.values.size()), barred_(wanted_), copied_(wanted_) {
    for (const ir::Instruction& instruction : program.instructions) {
      survey(instruction);
    }
    std::ranges::sort(forwards_);
    std::ranges::sort(backwards_);
  }

  void run(Remarks& remarks) {
    spread(forwards_, barred_);
    release_barred(remarks);
    spread(backwards_, wanted_);
    // What comes of a value that no use shows to be a bool is not one either.
    for (uint32_t value = 0; value < barred_.size(); ++value) {
      barred_[value] = barred_[value] || (!copied_[value] && !wanted_[value]);
    }
    spread(forwards_, barred_);
    spread(forwards_, wanted_);
    // A phi has just become a bool by one source. The others, such as a copy of 1, follow it.
    for (uint32_t value = 0; value < barred_.size(); ++value) {
      wanted_[value] = wanted_[value] && !barred_[value];
    }
    spread(backwards_, wanted_);
    for (uint32_t value = 0; value < barred_.size(); ++value) {
      program_.values[value].boolean = wanted_[value] && !barred_[value];
    }
  }

private:
  void survey(const ir::Instruction& instruction) {
    const auto results = program_.results(instruction);
    const auto operands = program_.operands(instruction);
    const bool phi = instruction.opcode == ir::Opcode::phi;
    if (phi || instruction.opcode == ir::Opcode::copy) {
      for (size_t i = 0; i < operands.size(); ++i) {
        connect(operands[i], results[phi ? 0 : i]);
      }
    } else if (ir::is_copy_like(instruction.opcode)) {
      for (const ir::Result& result : results) {
        barred_[result.value.index] = true;
      }
    }
  }

  void connect(const ir::Operand& from, const ir::Result& to) {
    if (!is_scalar_dword(to)) {
      return;
    }
    copied_[to.value.index] = true;
    if (is_scalar_dword(from)) {
      forwards_.push_back({from.value.index, to.value.index});
      backwards_.push_back({to.value.index, from.value.index});
    } else if (from.is_storage() || from.constant > 1) {
      barred_[to.value.index] = true;
    }
  }

  /// Notes what has to be in scc, and lets go of what cannot be a bool.
  void release_barred(Remarks& remarks) {
    for (const ir::Instruction& instruction : program_.instructions) {
      const auto visit = [&](ir::Access& access) {
        if (access.placement.fixed != ir::kScc || !is_scalar_dword(access)) {
          return;
        }
        if (!barred_[access.value.index]) {
          wanted_[access.value.index] = true;
          return;
        }
        access.placement.fixed = {};
        remarks.add_unjudged(
            program_.position(program_.index_of(instruction)),
            fmt::format("%{} may be more than 0 or 1, so what scc keeps of it is not followed",
                        program_[access.value].label));
      };
      std::ranges::for_each(program_.results(instruction), visit);
      std::ranges::for_each(program_.operands(instruction), visit);
    }
  }

  ir::Program& program_;
  Flags wanted_;
  Flags barred_;
  Flags copied_; ///< Defined by a copy or phi.
  std::vector<Edge> forwards_;
  std::vector<Edge> backwards_;
};

} // namespace

bool infer_booleans(ir::Program& program, Remarks& remarks) {
  const size_t known = remarks.unjudged.size();
  Inference(program).run(remarks);
  return remarks.unjudged.size() == known;
}

} // namespace regproof::verifier::aco
