#include "verifier/prove/equivalence.h"

#include "alloc/ir/text.h"

#include <fmt/core.h>
#include <map>
#include <stdexcept>
#include <z3++.h>

namespace regproof::verifier {
namespace {

using enum ir::Opcode;
/// Little-endian. Bytes are separate terms so that a move only passes terms around, and most
/// sequences are settled without a search.
using Bytes = std::vector<z3::expr>;

z3::expr joined(const Bytes& bytes) {
  z3::expr word = bytes.front();
  for (size_t index = 1; index < bytes.size(); ++index) {
    word = z3::concat(bytes[index], word);
  }
  return word;
}

Bytes low_dword(const z3::expr& word) {
  Bytes bytes;
  for (unsigned index = 0; index < kDwordBytes; ++index) {
    bytes.push_back(word.extract(8 * index + 7, 8 * index).simplify());
  }
  return bytes;
}

template <class Operation> Bytes bytewise(const Bytes& a, const Bytes& b, Operation operation) {
  Bytes result;
  for (size_t index = 0; index < a.size(); ++index) {
    result.push_back(operation(a[index], b[index]));
  }
  return result;
}

/// What `v_perm_b32` gives for one selector byte.
z3::expr permuted(const Bytes& eight, const z3::expr& selector) {
  z3::context& context = selector.ctx();
  const auto choice = [&](unsigned index) {
    if (index < kPairBytes) {
      return eight[index];
    }
    return index < kSelectZero ? z3::ashr(eight[2 * (index - kPairBytes) + 1], 7)
                               : context.bv_val(index == kSelectZero ? 0 : 0xFF, 8);
  };
  if (selector.is_numeral()) {
    return choice(selector.get_numeral_uint());
  }
  z3::expr result = choice(kSelectOnes);
  for (unsigned index = 0; index < kSelectOnes; ++index) {
    result = z3::ite(selector == context.bv_val(index, 8), choice(index), result);
  }
  return result;
}

/// The registers as one lane sees them.
class LaneView {
public:
  /// Without `any_lane`, the lane is taken to be active throughout.
  LaneView(z3::context& context, const ir::Target& target, Location boolean, bool any_lane)
      : context_(context), target_(target), boolean_(boolean), any_lane_(any_lane),
        active_(context.bool_val(true)) {
    update_active();
  }

  [[nodiscard]] z3::expr initial(Location byte) const {
    const int name = static_cast<int>(2 * byte.byte() + (is_vgpr(byte) ? 1 : 0));
    const Location whole = register_of(byte);
    if (whole != ir::kScc && whole != boolean_) {
      return context_.constant(context_.int_symbol(name), context_.bv_sort(8));
    }
    return byte == whole
               ? z3::zext(context_.constant(context_.int_symbol(name), context_.bv_sort(1)), 7)
               : context_.bv_val(0, 8);
  }
  [[nodiscard]] z3::expr current(Location byte) const {
    const auto found = written_.find(byte);
    return found == written_.end() ? initial(byte) : found->second;
  }
  [[nodiscard]] Bytes read(const ir::Source& source, unsigned size) const {
    Bytes bytes;
    for (unsigned index = 0; index < size; ++index) {
      const unsigned constant = index < kPairBytes ? byte_of(source.constant, index) : 0;
      bytes.push_back(source.at ? current(source.at + index) : context_.bv_val(constant, 8));
    }
    return bytes;
  }
  [[nodiscard]] const z3::expr& active() const { return active_; }
  [[nodiscard]] const std::map<Location, z3::expr>& written() const { return written_; }

  void execute(const ir::MachineInstruction& instruction) {
    std::array<Bytes, 3> in;
    for (unsigned index = 0; index < ir::source_count(instruction.opcode); ++index) {
      in.at(index) = read(instruction.from.at(index), instruction.source_size());
    }
    const Bytes result = evaluate(instruction.opcode, in[0], in[1], in[2]);
    if (instruction.opcode == v_swap) {
      write(instruction.from[0].at, read({instruction.to}, instruction.size));
    }
    if (instruction.opcode != s_cmp_lg) {
      write(instruction.to, result);
    }
    if (instruction.opcode >= s_xor && instruction.opcode <= s_cmp_lg) {
      write(ir::kScc, {z3::ite(joined(result) != 0, context_.bv_val(1, 8), context_.bv_val(0, 8))});
    }
  }

private:
  [[nodiscard]] Bytes evaluate(ir::Opcode opcode, const Bytes& a, const Bytes& b,
                               const Bytes& c) const {
    using Term = const z3::expr&;
    switch (opcode) {
    case s_mov:
    case v_mov:
    case v_swap:
      return a;
    case v_pk_mov: {
      Bytes pair = a;
      pair.insert(pair.end(), b.begin(), b.end());
      return pair;
    }
    case s_xor:
    case v_xor:
    case s_cmp_lg:
      return bytewise(a, b, [](Term x, Term y) { return (x ^ y).simplify(); });
    case s_not:
      return bytewise(a, a, [](Term x, Term) { return (~x).simplify(); });
    case s_cselect:
      return bytewise(a, b, [&](Term x, Term y) { return z3::ite(current(ir::kScc) != 0, x, y); });
    case v_and:
      return bytewise(a, b, [](Term x, Term y) { return (x & y).simplify(); });
    case v_or:
      return bytewise(a, b, [](Term x, Term y) { return (x | y).simplify(); });
    case v_lshl:
      return low_dword(z3::shl(joined(a), joined(b) & 31));
    case v_lshr:
      return low_dword(z3::lshr(joined(a), joined(b) & 31));
    case v_alignbyte:
      return low_dword(z3::lshr(z3::concat(joined(a), joined(b)), z3::zext(c[0] & 3, 56) * 8));
    case v_perm: {
      Bytes eight = b;
      eight.insert(eight.end(), a.begin(), a.end());
      return bytewise(c, c, [&](Term selector, Term) { return permuted(eight, selector); });
    }
    default:
      throw std::invalid_argument(fmt::format("{} is not a copy instruction", name_of(opcode)));
    }
  }

  void write(Location at, const Bytes& bytes) {
    for (unsigned index = 0; index < bytes.size(); ++index) {
      const z3::expr value = is_vgpr(at) && any_lane_
                                 ? z3::ite(active_, bytes[index], current(at + index))
                                 : bytes[index];
      written_.insert_or_assign(at + index, value);
    }
    if (ir::is_exec(at)) {
      update_active();
    }
  }

  void update_active() {
    if (any_lane_) {
      const z3::expr lane = context_.bv_const("lane", target_.wave_size);
      const z3::expr mask = joined(read({ir::kExec}, target_.mask_bytes()));
      const z3::expr now =
          z3::lshr(mask, lane & static_cast<int>(target_.wave_size - 1)).extract(0, 0) != 0;
      active_ = now;
    }
  }

  z3::context& context_;
  ir::Target target_;
  Location boolean_; ///< The register that goes to scc, and so holds 0 or 1.
  bool any_lane_;
  z3::expr active_;
  std::map<Location, z3::expr> written_;
};

/// A byte that may end with another value than it must, in the lanes where `applies`.
struct Doubt {
  Location byte;
  z3::expr wanted;
  z3::expr got;
  z3::expr applies;
};

std::vector<Doubt> doubts(const ir::ParallelCopy& copy, const LaneView& before,
                          const LaneView& after) {
  std::map<Location, z3::expr> wanted;
  for (const ir::CopyEntry& entry : copy.entries) {
    const Bytes source = before.read(entry.from, entry.size);
    const bool every_lane = entry.whole_wave || !is_vgpr(entry.to) || before.active().is_true();
    for (unsigned index = 0; index < entry.size; ++index) {
      const Location byte = entry.to + index;
      wanted.emplace(byte, every_lane
                               ? source[index]
                               : z3::ite(before.active(), source[index], before.initial(byte)));
    }
  }
  std::vector<Doubt> found;
  const z3::expr always = before.active().ctx().bool_val(true);
  const auto doubt = [&](Location byte, const z3::expr& value, const z3::expr& applies) {
    if (!z3::eq(value, after.current(byte))) {
      found.push_back({byte, value, after.current(byte), applies});
    }
  };
  for (const auto& [byte, value] : wanted) {
    doubt(byte, value, always);
  }
  for (const auto& [byte, value] : after.written()) {
    if (wanted.contains(byte)) {
      continue;
    }
    if (!copy.dead.contains(byte)) {
      doubt(byte, before.initial(byte), always);
    } else if (is_vgpr(byte) && !before.active().is_true()) {
      doubt(byte, before.initial(byte), !before.active());
    }
  }
  return found;
}

std::string print_byte(Location byte) {
  return register_of(byte) == ir::kScc ? "scc" : ir::print_location(byte, 1);
}

std::string describe_value(const z3::expr& value, const z3::model& model) {
  if (value.is_const() && !value.is_numeral()) {
    const auto name = static_cast<unsigned>(value.decl().name().to_int());
    return "the old " + print_byte({name % 2 != 0 ? ir::Space::vgpr : ir::Space::sgpr, name / 2});
  }
  return fmt::format("{:#04x}", model.eval(value, true).get_numeral_uint());
}

std::string describe(const std::vector<Doubt>& open, const LaneView& before,
                     const z3::model& model) {
  const auto holds = [&](const z3::expr& fact) { return model.eval(fact, true).is_true(); };
  const Doubt& wrong = *std::ranges::find_if(
      open, [&](const Doubt& doubt) { return holds(doubt.applies && doubt.wanted != doubt.got); });
  return fmt::format("{} can end as {} instead of {}{}", print_byte(wrong.byte),
                     describe_value(wrong.got, model), describe_value(wrong.wanted, model),
                     is_vgpr(wrong.byte) && !holds(before.active()) ? " in an inactive lane" : "");
}

} // namespace

struct EquivalenceChecker::Impl {
  unsigned resource_limit = 0;
  z3::context context;
};

EquivalenceChecker::EquivalenceChecker(unsigned resource_limit) : impl_(ir::make_pimpl<Impl>()) {
  impl_->resource_limit = resource_limit;
}

EquivalenceResult EquivalenceChecker::check(const ir::ParallelCopy& copy, const ir::Target& target,
                                            const Sequence& sequence) {
  z3::context& context = impl_->context;
  // While exec stays as it is, inactive lanes are never written and all active ones are alike.
  const bool any_lane = std::ranges::any_of(copy.entries, &ir::CopyEntry::whole_wave) ||
                        std::ranges::any_of(sequence, ir::is_exec, &ir::MachineInstruction::to);
  const auto to_scc = std::ranges::find(copy.entries, ir::kScc, &ir::CopyEntry::to);
  const LaneView before(context, target,
                        to_scc == copy.entries.end() ? Location{} : to_scc->from.at, any_lane);
  LaneView after = before;
  for (const ir::MachineInstruction& instruction : sequence) {
    after.execute(instruction);
  }

  const std::vector<Doubt> open = doubts(copy, before, after);
  if (open.empty()) {
    return {};
  }
  z3::expr_vector differences(context);
  for (const Doubt& doubt : open) {
    differences.push_back(doubt.applies && doubt.wanted != doubt.got);
  }
  z3::solver solver(context, "QF_BV");
  solver.set("rlimit", impl_->resource_limit);
  // Z3 would take Ctrl-C for itself, give up this one query, and let the rest go on.
  solver.set("ctrl_c", false);
  solver.add(z3::mk_or(differences));
  switch (solver.check()) {
  case z3::unsat:
    return {};
  case z3::sat:
    return {EquivalenceResult::Answer::different, describe(open, before, solver.get_model())};
  default:
    return {EquivalenceResult::Answer::unknown};
  }
}

} // namespace regproof::verifier
