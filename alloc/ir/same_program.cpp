#include "alloc/ir/text.h"

#include <algorithm>
#include <tuple>

namespace regproof::ir {
namespace {

class Comparison {
public:
  Comparison(const Program& a, const Program& b) : a_(a), b_(b) {}

  bool operator()(const Instruction& x, const Instruction& y) const {
    return attributes(x) == attributes(y) && same_name(x.name, y.name) &&
           std::ranges::equal(a_.results(x), b_.results(y), *this) &&
           std::ranges::equal(a_.operands(x), b_.operands(y), *this) && same_forms(x, y);
  }

  template <std::derived_from<Access> Kind> bool operator()(Kind x, const Kind& y) const {
    if (x.value && y.value && a_[x.value] == b_[y.value]) {
      x.value = y.value;
    } else if (x.value || y.value) {
      return false;
    }
    return x == y;
  }

private:
  using Attributes =
      std::tuple<StableId, Opcode, uint8_t, uint8_t, uint8_t, uint8_t, uint8_t, uint8_t, bool>;

  static Attributes attributes(const Instruction& of) {
    return {of.id,        of.opcode,    of.other_forms, of.chosen_form, of.byte_offset,
            of.commute_a, of.commute_b, of.row_from,    of.pure};
  }

  [[nodiscard]] bool same_name(NameId x, NameId y) const {
    return x && y ? a_.names[x.index] == b_.names[y.index] : x == y;
  }

  [[nodiscard]] bool same_forms(const Instruction& x, const Instruction& y) const {
    for (unsigned form = 0; form < x.other_forms; ++form) {
      const Form& in_a = a_.all_forms[x.first_form + form];
      const Form& in_b = b_.all_forms[y.first_form + form];
      const Placement* placements = a_.all_placements.data() + in_a.first_placement;
      if (!same_name(in_a.name, in_b.name) ||
          !std::equal(placements, placements + x.result_count + x.operand_count,
                      b_.all_placements.data() + in_b.first_placement)) {
        return false;
      }
    }
    return true;
  }

  const Program& a_;
  const Program& b_;
};

} // namespace

bool same_program(const Program& a, const Program& b) {
  if (a.header != b.header || a.blocks.size() != b.blocks.size()) {
    return false;
  }
  for (uint32_t index = 0; index < a.blocks.size(); ++index) {
    const BlockId id(index);
    if (a[id].label != b[id].label || a[id].linear != b[id].linear ||
        a[id].logical != b[id].logical ||
        !std::ranges::equal(a.body(id), b.body(id), Comparison(a, b))) {
      return false;
    }
  }
  return true;
}

} // namespace regproof::ir
