#include "alloc/lower/small_copy.h"

namespace regproof::alloc::lowering {
namespace {

using Kind = CopyStep::Kind;

CopyStep make_step(Kind kind, unsigned width, unsigned to, unsigned a, unsigned b,
                   unsigned from_a) {
  const auto narrow = [](unsigned number) { return static_cast<uint8_t>(number); };
  return {kind, 1, narrow(width), narrow(to), narrow(a), narrow(b), narrow(from_a)};
}

class Lister {
public:
  Lister(const SmallCopy& copy, CopySteps& steps)
      : copy_(copy), steps_(steps), per_register_(copy.units_per_register()) {}

  void list_all() {
    for (unsigned bytes = 2 * kDwordBytes; bytes >= copy_.unit; bytes /= 2) {
      const unsigned width = bytes / copy_.unit;
      for (unsigned to = 0; to < copy_.units(); ++to) {
        if (is_operand(to, bytes) && may_write(to, width)) {
          list_moves(bytes, to);
          list_xors(bytes, to);
          list_swaps(bytes, to);
        }
      }
    }
    for (unsigned reg = 0; reg < copy_.registers && !copy_.permutes_bytes(); ++reg) {
      if (!copy_.is_bystander(reg)) {
        list_joins(reg);
      }
    }
  }

private:
  [[nodiscard]] bool is_operand(unsigned first, unsigned bytes) const {
    return bytes > kDwordBytes ? (copy_.pair_starts >> first & 1) != 0
                               : first * copy_.unit % bytes == 0;
  }

  [[nodiscard]] bool may_write(unsigned first, unsigned width) const {
    return !copy_.is_bystander(first / per_register_) &&
           !copy_.is_bystander((first + width - 1) / per_register_);
  }

  [[nodiscard]] bool has_width(unsigned bytes) const {
    return bytes == kDwordBytes || (bytes == 1 && copy_.allows(SmallCopy::bytes)) ||
           (bytes == 2 && copy_.allows(SmallCopy::halves));
  }

  void list_moves(unsigned bytes, unsigned to) {
    if (bytes > kDwordBytes) {
      list_pair_moves(to);
      return;
    }
    if (!has_width(bytes) || copy_.allows(SmallCopy::permute)) {
      return;
    }
    const unsigned width = bytes / copy_.unit;
    for (unsigned from = 0; from < copy_.units(); from += width) {
      if (from != to) {
        steps_.joins[to / per_register_].push_back(
            make_step(Kind::join, width, to, from, 0, width));
      }
    }
  }

  /// One that leaves a half as it is would do no more than a single move.
  void list_pair_moves(unsigned to) {
    for (unsigned low = 0; low < copy_.units(); ++low) {
      for (unsigned high = 0; high < copy_.units(); ++high) {
        if ((copy_.pair_sources[low] >> high & 1) != 0 && low != to && high != to + 1) {
          steps_.wide.push_back(make_step(Kind::join, 2, to, low, high, 1));
        }
      }
    }
  }

  [[nodiscard]] bool has_xor(unsigned bytes) const {
    return bytes > kDwordBytes ? copy_.allows(SmallCopy::pair_xors)
                               : has_width(bytes) && copy_.allows(SmallCopy::xors);
  }

  void list_xors(unsigned bytes, unsigned to) {
    const unsigned width = bytes / copy_.unit;
    for (unsigned a = 0; a < copy_.units() && has_xor(bytes); ++a) {
      for (unsigned b = a + width; b < copy_.units() && is_operand(a, bytes); ++b) {
        if (!is_operand(b, bytes)) {
          continue;
        }
        (bytes > kDwordBytes ? steps_.wide_combines : steps_.combines[to / per_register_])
            .push_back(make_step(Kind::combine, width, to, a, b, width));
      }
    }
  }

  void list_swaps(unsigned bytes, unsigned to) {
    const bool direct = (bytes == 2 && copy_.allows(SmallCopy::swap16)) ||
                        (bytes == kDwordBytes && copy_.allows(SmallCopy::swap32));
    if (direct ? bytes == kDwordBytes && !copy_.allows(SmallCopy::pair_moves) : !has_xor(bytes)) {
      return;
    }
    const unsigned width = bytes / copy_.unit;
    for (unsigned other = to + width; other < copy_.units(); ++other) {
      const bool permute_does_it =
          copy_.allows(SmallCopy::permute) && other / per_register_ == to / per_register_;
      if (is_operand(other, bytes) && may_write(other, width) && !permute_does_it) {
        steps_.wide.push_back(make_step(Kind::swap, width, to, other, 0, width));
        steps_.wide.back().cost = direct ? 1 : 3;
      }
    }
  }

  /// Permutes of halves, or else byte aligns.
  void list_joins(unsigned reg) {
    const unsigned to = reg * per_register_;
    const bool any_halves = copy_.allows(SmallCopy::permute);
    for (unsigned a = 0; a < copy_.units(); ++a) {
      if (!any_halves && a % per_register_ == 0) {
        continue;
      }
      const unsigned from_a = any_halves ? 1 : per_register_ - a % per_register_;
      for (unsigned b = 0; b < copy_.units(); b += any_halves ? 1 : per_register_) {
        if (a != to || b != to + 1) {
          steps_.joins[reg].push_back(make_step(Kind::join, per_register_, to, a, b, from_a));
        }
      }
    }
  }

  const SmallCopy& copy_;
  CopySteps& steps_;
  unsigned per_register_;
};

Repertoire repertoire_of(const SmallCopy& copy) {
  const bool sdwa = copy.allows(SmallCopy::bytes);
  return {.features = {.sdwa = sdwa,
                       .true16 = !sdwa && copy.allows(SmallCopy::halves),
                       .vop3_literal = copy.allows(SmallCopy::permute)},
          .unit = copy.unit,
          .masks = false};
}

/// The unit that a step which writes one register reads for `unit`; none if any will do.
std::optional<unsigned> source_of(const SmallCopy& copy, const CopyStep& step, unsigned unit,
                                  State before, State after) {
  if (copy.permutes_bytes()) {
    const uint8_t wanted = label_of(after, unit);
    for (unsigned i = 0; i < copy.units() && wanted != 0; ++i) {
      if (label_of(before, unit ^ i) == wanted) {
        return unit ^ i;
      }
    }
    return std::nullopt;
  }
  const unsigned offset = unit - step.to;
  if (offset >= step.width) {
    return unit;
  }
  return offset < step.from_a ? step.a + offset : step.b + offset - step.from_a;
}

} // namespace

bool SmallCopy::is_bystander(unsigned reg) const {
  for (unsigned i = reg * units_per_register(); i < (reg + 1) * units_per_register(); ++i) {
    if (sources[i] != i) {
      return false;
    }
  }
  return true;
}

void CopySteps::list(const SmallCopy& copy) {
  for (unsigned reg = 0; reg < SmallCopy::kMaxRegisters; ++reg) {
    joins[reg].clear();
    combines[reg].clear();
  }
  wide.clear();
  wide_combines.clear();
  Lister(copy, *this).list_all();
}

void write_step(const SmallCopy& copy, const CopyStep& step, State before, State after,
                Sequence& out) {
  const auto place = [&copy](unsigned unit) { return Location(ir::Space::vgpr, unit * copy.unit); };
  const auto size = static_cast<uint8_t>(step.width * copy.unit);
  const Location to = place(step.to);
  const ir::Source a{place(step.a)};
  if (step.kind == Kind::combine) {
    out.push_back({ir::Opcode::v_xor, size, to, {a, {place(step.b)}}});
  } else if (step.kind == Kind::swap && step.cost > 1) {
    swap_by_xors(ir::Opcode::v_xor, to, a.at, size, out);
  } else if (step.kind == Kind::swap) {
    out.push_back({ir::Opcode::v_swap, size, to, {a}});
  } else if (size > kDwordBytes) {
    out.push_back({ir::Opcode::v_pk_mov, size, to, {a, {place(step.b)}}});
  } else {
    const Location reg = register_of(to);
    Picks picks;
    for (unsigned i = 0; i < kDwordBytes; ++i) {
      if (const auto from = source_of(copy, step, (reg.byte() + i) / copy.unit, before, after)) {
        picks[i] = Pick::of(place(*from) + i % copy.unit);
      }
    }
    out.push_back(fill_at_once(reg, picks, repertoire_of(copy)).value());
  }
}

} // namespace regproof::alloc::lowering
