#include "tests/lower/copy_fixture.h"

#include <random>

namespace regproof::alloc::test {
namespace {

using ir::Location;
using ir::Space;

/// Makes copies in small, crowded files, with no more scratch than the lowering asks for.
class CopyMaker {
public:
  explicit CopyMaker(uint32_t seed) : random_(seed) {}

  ir::ParallelCopy make(const ir::Target& target) {
    copy_ = {};
    const unsigned vgprs = 1 + below(below(4) == 0 ? 12 : 4);
    const unsigned linear = below(4) == 0 ? 1 + below(5) : 0;
    first_vgpr_ = below(8) == 0 ? 126 : 0;
    copy_.files = {first_vgpr_ + vgprs + linear + 1, 2 + below(8)};
    const bool writes_exec = below(8) == 0;
    add_scalars(writes_exec);
    if (!writes_exec) {
      add_per_lane(vgprs);
    }
    std::vector<Location> wave;
    wave.reserve(linear);
    for (unsigned i = 0; i < linear; ++i) {
      wave.push_back(ir::vgpr(first_vgpr_ + vgprs + i));
    }
    shuffle_places(wave, 4, true);
    if (target.generation == ir::Generation::gfx7 && !has_dead_vgpr(vgprs)) {
      copy_.dead.add(ir::vgpr(copy_.files.vgprs - 1), 4);
    }
    return copy_;
  }

private:
  unsigned below(size_t bound) { return static_cast<unsigned>(random_() % bound); }

  uint64_t some_constant(unsigned size) {
    const std::array<uint64_t, 5> choices{0, UINT64_MAX, below(65), random_(),
                                          uint64_t{random_()} << 32 | random_()};
    return choices[below(choices.size())] & UINT64_MAX >> (64 - 8 * size);
  }

  [[nodiscard]] bool has_dead_vgpr(unsigned vgprs) const {
    for (unsigned i = 0; i < vgprs; ++i) {
      if (copy_.dead.bytes_of_register(ir::vgpr(first_vgpr_ + i)) == 0xF) {
        return true;
      }
    }
    return false;
  }

  /// A permutation of the places, with some sources replaced and some destinations dead or kept.
  void shuffle_places(const std::vector<Location>& places, unsigned size, bool whole_wave) {
    std::vector<Location> sources = places;
    for (size_t i = sources.size(); i > 1; --i) {
      std::swap(sources[i - 1], sources[below(i)]);
    }
    const unsigned noise = 4U << below(4);
    for (size_t i = 0; i < places.size(); ++i) {
      ir::CopyEntry entry{places[i], {sources[i]}, static_cast<uint8_t>(size), whole_wave};
      const unsigned roll = below(noise);
      if (roll == 0) {
        entry.from.at = places[below(places.size())];
      } else if (roll == 1 && below(2) == 0) {
        entry.from = {{}, some_constant(size)};
      } else if (roll == 1 && !whole_wave && size <= 4) {
        entry.from.at = ir::sgpr(0) + below(entry.to.space() == Space::sgpr ? 1 : 9 - size);
      } else if (roll == 2 && !ir::is_exec(entry.to)) {
        copy_.dead.add(entry.to, size);
        continue;
      }
      copy_.entries.push_back(entry);
    }
  }

  void add_per_lane(unsigned vgprs) {
    const unsigned size = std::array{1U, 1U, 2U, 2U, 3U, 4U, 4U, 8U}[below(8)];
    std::vector<Location> places;
    for (unsigned byte = below(6) == 0 ? below(4) : 0; byte + size <= 4 * vgprs; byte += size) {
      places.push_back(ir::vgpr(first_vgpr_) + byte);
    }
    shuffle_places(places, size, false);
  }

  void add_scalars(bool writes_exec) {
    const unsigned size = below(3) == 0 ? 8 : 4;
    std::vector<Location> places{ir::kVcc};
    for (unsigned byte = 0; byte + size <= 4 * copy_.files.sgprs; byte += size) {
      places.push_back(ir::sgpr(0) + byte);
    }
    if (writes_exec) {
      places.push_back(ir::kExec);
    }
    shuffle_places(places, size, false);

    const Location boolean = ir::sgpr(below(copy_.files.sgprs));
    if (size == 4 && below(3) == 0 && !copy_.entries.empty()) {
      copy_.entries[below(copy_.entries.size())].from = {ir::kScc};
    }
    if (below(2) == 0) {
      copy_.dead.add(ir::kScc, 4);
      return;
    }
    if (below(2) == 0) {
      copy_.entries.push_back({ir::kScc, below(4) == 0 ? ir::Source{{}, 1} : ir::Source{boolean}});
    }
    if (copy_.dead == ir::RegisterSet{}) {
      copy_.dead.add(ir::kM0, 4);
    }
  }

  std::mt19937 random_;
  ir::ParallelCopy copy_;
  unsigned first_vgpr_ = 0;
};

class RandomCopies : public CopyFixture, public testing::WithParamInterface<size_t> {
protected:
  const ir::ProcessorInfo& info = ir::all_generations()[GetParam()];
};

TEST_P(RandomCopies, AreLoweredCorrectly) {
  CopyMaker maker(7);
  for (unsigned i = 0; i < 2000; ++i) {
    const ir::Target target{info.generation, info.wave32 && i % 2 == 0 ? 32U : 64U};
    ASSERT_TRUE(lowers(target, maker.make(target)));
  }
  const CopyCounts& counts = lowering.counts();
  for (const uint64_t count :
       {counts.scc_saves, counts.scc_detours, counts.subdword_cycles, counts.dword_cycles,
        counts.whole_wave_copies, counts.exact_solves}) {
    EXPECT_GT(count, 0U);
  }
}

/// Few distinct sources, in runs, so that pairs overlap, repeat and lie on cycles.
ir::ParallelCopy copy_of_runs(std::mt19937& random, Space file) {
  const auto below = [&](unsigned bound) { return static_cast<unsigned>(random() % bound); };
  constexpr std::array<uint64_t, 6> kConstants{0,          0,          UINT32_MAX,
                                               0x3ff00000, 0x3f800000, 0x87654321};
  const unsigned count = 3 + below(12);
  ir::ParallelCopy copy{{}, {}, {count + 2, count + 2}};
  copy.dead.add(below(2) == 0 ? ir::kScc : ir::kM0, 4);
  ir::Source from;
  for (unsigned number = 0; number < count; ++number) {
    const Location to(file, 4 * number);
    if (const unsigned roll = below(10); roll < 4 && from.at && from.at.dword() <= count) {
      from.at = from.at + 4;
    } else if (roll == 4) {
      from = {{}, kConstants[below(kConstants.size())]};
    } else if (roll > 5) {
      from = {{roll == 6 ? Space::sgpr : file, 4 * below(count)}};
    }
    if (below(8) == 0) {
      copy.dead.add(to, 4);
    } else {
      copy.entries.push_back({to, from});
    }
  }
  return copy;
}

TEST_P(RandomCopies, OfRunsAreLoweredCorrectlyAndGainByPairs) {
  std::mt19937 random(3);
  const ir::Target target{info.generation};
  Repertoire singles = Repertoire::of(target);
  singles.features.mov64 = false;
  size_t with_pairs = 0;
  size_t without = 0;
  for (unsigned i = 0; i < 2000; ++i) {
    const ir::ParallelCopy copy = copy_of_runs(random, i % 3 == 0 ? Space::sgpr : Space::vgpr);
    ASSERT_TRUE(lowers(target, copy));
    with_pairs += sequence.size();
    ASSERT_TRUE(lowering.lower(copy, singles, sequence));
    without += sequence.size();
  }
  EXPECT_LT(with_pairs, without * 9 / 10);
}

TEST_P(RandomCopies, DoNotDependOnEarlierCopies) {
  CopyMaker maker(11);
  const ir::Target target{info.generation};
  for (unsigned i = 0; i < 200; ++i) {
    const ir::ParallelCopy copy = maker.make(target);
    std::vector<ir::MachineInstruction> afresh;
    ASSERT_TRUE(CopyLowering().lower(copy, Repertoire::of(target), afresh));
    ASSERT_TRUE(lowering.lower(copy, Repertoire::of(target), sequence));
    ASSERT_EQ(sequence, afresh) << describe(copy, sequence);
  }
}

INSTANTIATE_TEST_SUITE_P(Targets, RandomCopies,
                         testing::Range(size_t{0}, ir::all_generations().size()));

} // namespace
} // namespace regproof::alloc::test
