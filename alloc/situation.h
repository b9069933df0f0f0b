#pragma once

#include "alloc/ir/instruction.h"

namespace regproof::alloc {

/// One fact about the place at which the allocator takes a path. The first nine, the sites, exclude
/// each other.
enum class Context : uint8_t {
  opaque,
  copy,
  vector, ///< `create`, `split`, `extract` or `insert`.
  mask,
  spill_code,
  branch, ///< A terminator or a marker.
  merge,  ///< A phi, or the top of a block.
  loop_header,
  critical_edge,

  live_scc,
  full_file, ///< No whole register of the bank is free.
  loop,
  narrow,
  linear,
};

constexpr auto kContextNames = std::to_array<std::string_view>(
    {"opaque", "copy", "vector", "mask", "spill-code", "branch", "merge", "loop-header",
     "critical-edge", "live-scc", "full-file", "loop", "narrow", "linear"});
static_assert(kContextNames.size() == static_cast<size_t>(Context::linear) + 1);

/// Bit n stands for the nth `Context`.
using ContextSet = uint16_t;

template <class... Contexts> constexpr ContextSet set_of(Contexts... contexts) {
  return static_cast<ContextSet>(((1U << static_cast<unsigned>(contexts)) | ...));
}

/// All that a pass knows of the place at which it takes a path: at most one site, and any of the
/// other contexts.
class Situation {
public:
  static constexpr unsigned kSites = static_cast<unsigned>(Context::live_scc);
  static constexpr unsigned kOthers = kContextNames.size() - kSites;
  /// How many values `index` has.
  static constexpr unsigned kCount = (kSites + 1) << kOthers;

  constexpr Situation() = default;
  constexpr explicit Situation(Context site)
      : index_((static_cast<unsigned>(site) + 1) << kOthers) {}
  constexpr explicit Situation(ir::Opcode opcode) : Situation(site_of(opcode)) {}
  static constexpr Situation at_top(bool of_loop) {
    return Situation(of_loop ? Context::loop_header : Context::merge);
  }
  static constexpr Situation numbered(unsigned index) {
    Situation situation;
    situation.index_ = index;
    return situation;
  }

  [[nodiscard]] constexpr Situation with(Context other, bool holds) const {
    return numbered(index_ | (holds ? 1U : 0U) << (static_cast<unsigned>(other) - kSites));
  }
  /// For a path that is about `size` bytes of a bank.
  [[nodiscard]] constexpr Situation about(ir::Bank bank, unsigned size) const {
    return with(Context::narrow, size % ir::kDwordBytes != 0)
        .with(Context::linear, bank == ir::Bank::linear);
  }
  [[nodiscard]] Situation about(const ir::Access& access) const {
    return about(access.bank, access.size());
  }

  [[nodiscard]] constexpr unsigned index() const { return index_; }
  [[nodiscard]] constexpr ContextSet contexts() const {
    const unsigned others = index_ & ((1U << kOthers) - 1);
    return static_cast<ContextSet>(others << kSites | 1U << (index_ >> kOthers) >> 1);
  }

private:
  static constexpr Context site_of(ir::Opcode opcode) {
    using ir::Opcode;
    if (opcode == Opcode::opaque || ir::is_mask_operation(opcode)) {
      return opcode == Opcode::opaque ? Context::opaque : Context::mask;
    }
    if (opcode <= Opcode::copy) {
      return opcode < Opcode::phi ? Context::branch
                                  : (opcode == Opcode::phi ? Context::merge : Context::copy);
    }
    return opcode < Opcode::spill ? Context::vector : Context::spill_code;
  }

  unsigned index_ = 0;
};

} // namespace regproof::alloc
