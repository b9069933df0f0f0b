#include "verifier/wave/register_files.h"

#include <algorithm>

namespace regproof::verifier::wave {
namespace {

using ir::kDwordBytes;
using ir::Space;

constexpr size_t kMostWordsOfASpace = size_t{1} << 22;
/// An access takes its size from the input, so it may run past what the output names.
constexpr size_t kSpareWords = ir::kMaxValueBytes / kDwordBytes + 1;

Lanes blend(Lanes old, Lanes fresh, Lanes where) {
  return old ^ ((old ^ fresh) & where);
}

} // namespace

bool RegisterFiles::lay_out(const ir::Program& program) {
  std::array<size_t, kSpaces> ends{};
  bool has_virtual = false;
  const auto note = [&](const ir::Access& access) {
    size_t& end = ends[static_cast<size_t>(access.at.space())];
    end = std::max<size_t>(end, ir::dwords_for(access.at.byte() + access.size()));
    has_virtual |= access.value && !access.at;
  };
  std::ranges::for_each(program.all_results, note);
  std::ranges::for_each(program.all_operands, note);
  if (std::ranges::max(ends) > kMostWordsOfASpace) {
    return false;
  }
  const auto end_of = [&](Space space) -> size_t& { return ends[static_cast<size_t>(space)]; };
  const size_t spill_vgprs = (end_of(Space::lane) + ir::kLanesPerVgpr - 1) / ir::kLanesPerVgpr;
  end_of(Space::lane) = spill_vgprs * ir::kLanesPerVgpr;
  end_of(Space::vgpr) = std::max(end_of(Space::vgpr), spill_vgprs);
  end_of(Space::sgpr) = std::max<size_t>(end_of(Space::sgpr), ir::kScc.dword() + 1);

  size_t next = 0;
  for (const Space space :
       {Space::sgpr, Space::vgpr, Space::lane, Space::agpr, Space::slot, Space::none}) {
    first_word_[static_cast<size_t>(space)] = std::exchange(next, next + end_of(space));
  }
  value_words_.clear();
  if (has_virtual) {
    for (const ir::Value& value : program.values) {
      value_words_.push_back(std::exchange(next, next + ir::dwords_for(value.size)));
    }
  }
  words_.resize(next + kSpareWords);
  mask_bytes_ = program.header.target.mask_bytes();
  watched_lanes_ = 0;
  return true;
}

void RegisterFiles::reset(uint64_t seed) {
  junk_ = Noise(seed);
  fill_with_junk(0, words_.size());
  words_[ir::kScc.dword()].bits &= 1U;
  holds_spills_.reset();
  any_spills_ = false;
}

void RegisterFiles::fill_with_junk(size_t first, size_t count) {
  Lanes junk = in_every_lane(junk_.dword());
  for (Word& word : std::span(words_).subspan(first, count)) {
    junk += 0x9E3779B9U;
    word = {junk};
  }
}

void RegisterFiles::read(Address from, unsigned size, Word* into) const {
  const Word* source = &words_[from / kDwordBytes];
  const unsigned count = ir::dwords_for(size);
  const unsigned shift = 8 * static_cast<unsigned>(from % kDwordBytes);
  for (unsigned i = 0; i < count; ++i) {
    into[i] = shift == 0
                  ? source[i]
                  : Word{source[i].bits >> shift | source[i + 1].bits << (32 - shift),
                         source[i].undefined >> shift | source[i + 1].undefined << (32 - shift)};
  }
  if (size % kDwordBytes != 0) {
    into[count - 1].bits &= low_bytes(size % kDwordBytes);
    into[count - 1].undefined &= low_bytes(size % kDwordBytes);
  }
}

void RegisterFiles::read(const ir::Operand& operand, unsigned size, Word* into) {
  if (operand.is_storage()) {
    read(address(operand), size, into);
  } else if (operand.is_constant()) {
    set_scalar(into, size, operand.constant);
  } else {
    std::fill_n(into, ir::dwords_for(size),
                Word{in_every_lane(junk_.dword()), in_every_lane(UINT32_MAX)});
  }
}

void RegisterFiles::write(Address to, unsigned size, const Word* from, unsigned skip,
                          LaneSet lanes) {
  const Lanes where = spread(lanes);
  if ((to | size | skip) % kDwordBytes == 0) {
    Word* word = &words_[to / kDwordBytes];
    from += skip / kDwordBytes;
    for (const Word* end = from + size / kDwordBytes; from != end; ++from, ++word) {
      *word = {blend(word->bits, from->bits, where),
               blend(word->undefined, from->undefined, where)};
    }
  } else {
    for (unsigned done = 0, count = 0; done < size; done += count) {
      const auto to_byte = static_cast<unsigned>((to + done) % kDwordBytes);
      const unsigned from_byte = (skip + done) % kDwordBytes;
      count = std::min(size - done, kDwordBytes - std::max(to_byte, from_byte));
      const Lanes bytes = where & (low_bytes(count) << (8 * to_byte));
      const auto shifted = [&](Lanes bits) { return bits >> (8 * from_byte) << (8 * to_byte); };
      const Word& source = from[(skip + done) / kDwordBytes];
      Word& word = words_[(to + done) / kDwordBytes];
      word = {blend(word.bits, shifted(source.bits), bytes),
              blend(word.undefined, shifted(source.undefined), bytes)};
    }
  }
  apply_side_effects(to, size, lanes);
}

void RegisterFiles::destroy(Address to, unsigned size, LaneSet lanes) {
  for (unsigned done = 0; done < size; done += kDwordBytes) {
    const Word junk{in_every_lane(junk_.dword())};
    write(to + done, std::min(size - done, kDwordBytes), &junk, 0, lanes);
  }
}

/// A simulated lane stands for any lane of the wave. So a VGPR holds either spilled scalars or
/// vector data, and a write of one kind destroys the other.
void RegisterFiles::apply_side_effects(Address to, unsigned size, LaneSet lanes) {
  watched_written_ |= (lanes & watched_lanes_) != 0 && watched_ - to < size;
  const size_t first = to / kDwordBytes;
  const size_t end = (to + size + kDwordBytes - 1) / kDwordBytes;
  const size_t vgprs = first_word(Space::vgpr);
  const size_t spill_lanes = first_word(Space::lane);
  const auto lose = [&](size_t word, size_t count) {
    fill_with_junk(word, count);
    watched_written_ |= watched_ / kDwordBytes - word < count;
  };
  if (first < vgprs) {
    if (end > kExecWord) {
      exec_written_ |= first < kExecWord + 2;
      Word& scc = words_[ir::kScc.dword()];
      scc = {where_set(scc.bits) & 1U, where_set(scc.undefined)};
    }
  } else if (first < spill_lanes) {
    for (size_t vgpr = first - vgprs; any_spills_ && vgpr < end - vgprs; ++vgpr) {
      if (lanes != 0 && vgpr < ir::kMaxVgprs && holds_spills_[vgpr]) {
        holds_spills_[vgpr] = false;
        lose(spill_lanes + vgpr * ir::kLanesPerVgpr, ir::kLanesPerVgpr);
      }
    }
  } else if (first < first_word(Space::agpr)) {
    const size_t vgpr = (first - spill_lanes) / ir::kLanesPerVgpr;
    lose(vgprs + vgpr, 1);
    holds_spills_[vgpr % ir::kMaxVgprs] = any_spills_ = true;
  }
}

bool RegisterFiles::exec_is_undefined() const {
  return words_[kExecWord].undefined[0] != 0 ||
         (mask_bytes_ > kDwordBytes && words_[kExecWord + 1].undefined[0] != 0);
}

} // namespace regproof::verifier::wave
