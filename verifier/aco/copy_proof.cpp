#include "verifier/aco/copy_proof.h"

#include "verifier/check/copy_check.h"

#include <algorithm>
#include <utility>

namespace regproof::verifier::aco {
namespace {

using ir::kDwordBytes;
using ir::Opcode;

/// The selector of `v_perm` for a byte of zero.
constexpr uint64_t kZeroByte = 12;

ir::Source source_of(const Field& field) {
  return {field.at, field.constant};
}

ir::Source whole_register(const Field& field) {
  return {field.at ? field.at - field.at.byte_in_dword() : field.at, field.constant};
}

/// Restates lines in the few instructions that `checking::Sequence` gives a meaning.
class Restatement {
public:
  Restatement(const ir::Target& target, checking::Sequence& sequence)
      : target_(target), sequence_(sequence) {}

  bool add(std::span<const MachineLine> lines) {
    while (!lines.empty()) {
      const bool swaps = lines.size() >= 3 && add_swap_by_sums(lines[0], lines[1], lines[2]);
      if (!swaps && !add(lines[0])) {
        return false;
      }
      lines = lines.subspan(swaps ? 3 : 1);
    }
    return true;
  }

  std::vector<ir::MachineInstruction> steps;

private:
  bool emit(Opcode opcode, const Field& to, ir::Source a, ir::Source b = {}, ir::Source c = {}) {
    steps.push_back({opcode, to.size, to.at, {a, b, c}});
    return true;
  }

  /// `x += y; y = x - y; x -= y`, whose sums are no bytes of anything on the way.
  bool add_swap_by_sums(const MachineLine& first, const MachineLine& second,
                        const MachineLine& third) {
    const Field& x = first.to;
    const Field& y = second.to;
    const auto reads = [&](const MachineLine& line, Computation computation) {
      return line.computation == computation && !line.zeroes_rest &&
             ((line.from[0] == x && line.from[1] == y) ||
              (computation == Computation::add && line.from[0] == y && line.from[1] == x));
    };
    return reads(first, Computation::add) && reads(second, Computation::subtract) &&
           reads(third, Computation::subtract) && third.to == x &&
           !ir::overlaps(x.at, x.size, y.at, y.size) && emit(Opcode::v_swap, x, source_of(y));
  }

  bool add(const MachineLine& line) {
    const auto is_extended = [](const Field& field) { return field.at && field.sign_extends; };
    if (std::ranges::any_of(line.sources(), is_extended) || !add_result(line)) {
      return false;
    }
    for (unsigned byte = 0; line.zeroes_rest && byte < kDwordBytes; ++byte) {
      const ir::Location at = whole_register(line.to).at + byte;
      if (!ir::overlaps(at, 1, line.to.at, line.to.size)) {
        emit(Opcode::v_mov, {at, 1}, {});
      }
    }
    return true;
  }

  bool add_move(const Field& to, const Field& from) {
    const uint8_t size = from.at ? std::min(to.size, from.size) : to.size;
    emit(Opcode::v_mov, {to.at, size}, source_of(from));
    return size == to.size ||
           emit(Opcode::v_mov, {to.at + size, static_cast<uint8_t>(to.size - size)}, {});
  }

  bool add_result(const MachineLine& line) {
    using enum Computation;
    const auto& [a, b, c] = line.from;
    const Field& to = line.to;
    if (!a.at && !b.at && !c.at && !line.sets_scc) {
      const std::optional<uint64_t> bits = compute(line, {a.constant, b.constant, c.constant});
      return bits && add_move(to, {.constant = *bits});
    }
    const bool is_even = std::ranges::all_of(
        line.sources(), [&](const Field& field) { return !field.at || field.size >= to.size; });
    const bool is_whole = is_even && to.size == kDwordBytes;
    switch (line.computation) {
    case move:
      return add_move(to, a);
    case add:
      return !b.at && b.constant == 0 && add_move(to, a);
    case swap:
      return a.at && emit(Opcode::v_swap, to, source_of(a));
    case xor_:
      return is_even &&
             emit(line.sets_scc ? Opcode::s_xor : Opcode::v_xor, to, source_of(a), source_of(b));
    case not_:
      return emit(Opcode::s_not, to, source_of(a));
    case is_unequal:
      return emit(Opcode::s_cmp_lg, to, source_of(a), source_of(b));
    case and_:
    case or_:
      return is_even && emit(line.computation == and_ ? Opcode::v_and : Opcode::v_or, to,
                             source_of(a), source_of(b));
    case shift_left:
    case shift_right:
    case shift_right_signed:
      if (!a.at && a.constant == 0) {
        return add_move(to, b);
      }
      return is_whole && emit(line.computation == shift_left ? Opcode::v_lshl : Opcode::v_lshr, to,
                              source_of(b), source_of(a));
    case align_bytes:
    case permute:
      return is_whole && emit(line.computation == permute ? Opcode::v_perm : Opcode::v_alignbyte,
                              to, source_of(a), source_of(b), source_of(c));
    case pack_saturated:
      return is_whole && zero_bytes(a) >= 0b1100 && zero_bytes(b) >= 0b1100 && add_pack(to, a, b);
    case pack_halves:
      return !line.flushes_denormals && !line.quiets_nans && add_pack(to, a, b);
    case insert_float_as_byte:
      return add_byte_of_float(line);
    case multiply:
    case multiply_24:
      return is_whole && (a.at ? add_product(line, a, b) : add_product(line, b, a));
    default:
      return false;
    }
  }

  bool add_pack(const Field& to, const Field& low, const Field& high) {
    const uint64_t low_pair = 0x0100 + 0x0101 * low.at.byte_in_dword();
    const uint64_t high_pair = 0x0504 + 0x0101 * high.at.byte_in_dword();
    return emit(Opcode::v_perm, to, whole_register(high), whole_register(low),
                {{}, high_pair << 16 | low_pair});
  }

  bool add_byte_of_float(const MachineLine& line) {
    const auto& [number, place, into] = line.from;
    const std::optional<uint64_t> byte = compute(line, {number.constant, 0, 0});
    return !number.at && !place.at && byte && add_move(line.to, into) &&
           add_move({line.to.at + place.constant % kDwordBytes, 1}, {.constant = *byte});
  }

  /// By a factor whose bytes are 0 or 1, bytes are repeated, as long as no two are added.
  bool add_product(const MachineLine& line, const Field& value, const Field& factor) {
    const unsigned width = line.computation == Computation::multiply ? kDwordBytes : 3;
    const uint64_t ones = low_bytes(factor.constant, width);
    const unsigned zeros = zero_bytes(value);
    uint64_t selectors = 0;
    for (unsigned byte = 0; byte < kDwordBytes; ++byte) {
      uint64_t selector = kZeroByte;
      for (unsigned from = 0; from <= std::min(byte, width - 1); ++from) {
        if ((ones >> (8 * (byte - from)) & 1) != 0 && (zeros >> from & 1) == 0 &&
            std::exchange(selector, from) != kZeroByte) {
          return false;
        }
      }
      selectors |= selector << (8 * byte);
    }
    return !factor.at && (ones & ~uint64_t{0x01010101}) == 0 &&
           emit(Opcode::v_perm, line.to, {}, source_of(value), {{}, selectors});
  }

  /// A bit for each byte that the steps so far have made zero in every active lane.
  unsigned zero_bytes(const Field& field) {
    sequence_.begin(target_);
    for (const ir::MachineInstruction& step : steps) {
      if (ir::is_exec(step.to)) {
        return 0;
      }
      sequence_.step(step, 0);
    }
    unsigned zeros = 0;
    for (unsigned byte = 0; byte < kDwordBytes; ++byte) {
      const checking::Term term = field.at ? sequence_.current(field.at, 0)[byte]
                                           : checking::Term::constant(field.constant >> (8 * byte));
      zeros |= term == checking::Term::constant(0) ? 1U << byte : 0;
    }
    return zeros;
  }

  const ir::Target& target_;
  checking::Sequence& sequence_;
};

} // namespace

bool prove_copy(const ir::Target& target, const CopySite& site, std::span<const MachineLine> lines,
                checking::Sequence& sequence) {
  Restatement restatement(target, sequence);
  return restatement.add(lines) &&
         checking::performs_copy(target, site.copy, site.booleans, restatement.steps, sequence);
}

} // namespace regproof::verifier::aco
