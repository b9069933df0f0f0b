#include "fuzz/prove/sweep.h"
#include "tests/prove/support.h"
#include "verifier/prove/length_solver.h"

#include <map>
#include <unordered_set>

// A breadth-first search that shares only `InstructionSet::contains` with the solver: it tries
// every opcode, operand and selector, and has its own meaning for each.
namespace regproof::prove_tests {
namespace {

using enum ir::Opcode;

/// Byte n says which initial bytes are xored together in byte n of the file, a bit for each unit.
using Contents = std::array<uint8_t, 16>;

void list_controls(verifier::Sequence& all, ir::MachineInstruction one, unsigned unit) {
  if (one.opcode == v_perm) {
    const unsigned choices = 8 / unit + 1;
    for (unsigned code = 0; code < (unit == 1 ? 6561U : 25U); ++code) {
      one.from[2].constant = 0;
      for (unsigned byte = 0, rest = code; byte < 4; ++byte) {
        const unsigned first = rest % choices * unit;
        one.from[2].constant |= (first == 8 ? 12 : first + byte % unit) << (8 * byte);
        rest /= byte % unit == unit - 1 ? choices : 1;
      }
      all.push_back(one);
    }
    return;
  }
  for (unsigned code = 0; code < (one.opcode >= v_alignbyte ? 16U : 1U); ++code) {
    if (one.opcode == v_alignbyte) {
      one.from[2] = {.constant = code};
    } else if (one.opcode == v_and) {
      one.from[0] = {.constant = (code * 0x00204081U & 0x01010101U) * 0xFFU};
    } else if (one.opcode >= v_lshl) {
      one.from[1] = {.constant = 8 * code};
    }
    all.push_back(one);
  }
}

verifier::Sequence every_instruction(const fuzz::Sweep& sweep) {
  verifier::Sequence all;
  for (const uint8_t size : std::array<uint8_t, 4>{1, 2, 4, 8}) {
    std::vector<ir::Source> operands{{}};
    for (unsigned byte = 0; byte + size <= 4 * sweep.registers;
         byte += std::min<unsigned>(size, 4)) {
      operands.push_back({{sweep.file, byte}});
    }
    for (const ir::Opcode opcode :
         {s_mov, s_xor, v_mov, v_xor, v_swap, v_alignbyte, v_perm, v_and, v_lshl, v_lshr}) {
      for (const ir::Source& to : std::span(operands).subspan(1)) {
        for (const ir::Source& a : operands) {
          for (const ir::Source& b :
               std::span(operands).first(source_count(opcode) > 1 ? operands.size() : 1)) {
            if (size == 4 || opcode < v_alignbyte) {
              list_controls(all, {opcode, size, to.at, {a, b}}, sweep.set.unit);
            }
            if (size == 4 && opcode == v_xor && to.at.dword() + 1 < sweep.registers) {
              all.push_back({v_pk_mov, 8, to.at, {a, b}});
            }
          }
        }
      }
    }
  }
  std::erase_if(all, [&](const ir::MachineInstruction& one) { return !sweep.set.contains(one); });
  return all;
}

Contents execute(const ir::MachineInstruction& one, const Contents& old) {
  const auto read = [&](unsigned operand, uint64_t byte) -> unsigned {
    const ir::Location at = one.from[operand].at;
    return at && byte < one.source_size() ? old[at.byte() + byte] : 0;
  };
  const auto window = [&](uint64_t byte) { return byte < 4 ? read(1, byte) : read(0, byte - 4); };
  Contents next = old;
  for (unsigned byte = 0; byte < one.size; ++byte) {
    unsigned value = read(0, byte);
    if (one.opcode == s_xor || one.opcode == v_xor) {
      value ^= read(1, byte);
    } else if (one.opcode == v_swap) {
      next[one.from[0].at.byte() + byte] = old[one.to.byte() + byte];
    } else if (one.opcode == v_pk_mov) {
      value = read(byte / 4, byte % 4);
    } else if (one.opcode == v_alignbyte) {
      value = window(byte + one.from[2].constant);
    } else if (one.opcode == v_perm) {
      value = window(one.from[2].constant >> (8 * byte) & 0xFF);
    } else if (one.opcode == v_and) {
      value = read(1, byte) & static_cast<unsigned>(one.from[0].constant >> (8 * byte));
    } else if (one.opcode == v_lshl) {
      value = read(0, byte - one.from[1].constant / 8);
    } else if (one.opcode == v_lshr) {
      value = read(0, byte + one.from[1].constant / 8);
    }
    next[one.to.byte() + byte] = static_cast<uint8_t>(value);
  }
  return next;
}

/// An instruction as a linear map: for each unit, the units whose xor it becomes, four bits each.
/// The identity is also the first state, and states are maps too.
using LinearMap = uint16_t;

class PlainSearch {
public:
  /// The sweep has four units.
  explicit PlainSearch(const fuzz::Sweep& sweep)
      : unit_(sweep.set.unit), distance_(1U << 16, kFar) {
    Contents start{};
    for (unsigned byte = 0; byte < 4 * unit_; ++byte) {
      start.at(byte) = static_cast<uint8_t>(1U << (byte / unit_));
    }
    std::unordered_set<LinearMap> distinct;
    for (const ir::MachineInstruction& one : every_instruction(sweep)) {
      distinct.insert(packed(execute(one, start)));
    }
    search(packed(start), {distinct.begin(), distinct.end()});
  }

  /// Nothing if it is more than the depth searched.
  [[nodiscard]] std::optional<unsigned> optimum(const verifier::Goal& goal) const {
    unsigned care = 0;
    unsigned wanted = 0;
    for (unsigned cell = 0; cell < 4; ++cell) {
      care |= goal[cell] ? 0xFU << (4 * cell) : 0;
      wanted |= goal[cell] ? 1U << (4 * cell + goal[cell]->at.byte() / unit_) : 0;
    }
    for (const LinearMap state : order_) {
      if ((state & care) == wanted) {
        return distance_[state];
      }
    }
    return std::nullopt;
  }

private:
  static constexpr uint8_t kFar = 0xFF;
  static constexpr unsigned kDepth = 6;

  [[nodiscard]] LinearMap packed(const Contents& contents) const {
    unsigned map = 0;
    for (unsigned cell = 0; cell < 4; ++cell) {
      map |= unsigned{contents.at(cell * unit_)} << (4 * cell);
    }
    return static_cast<LinearMap>(map);
  }

  void search(LinearMap start, const std::vector<LinearMap>& moves) {
    distance_[start] = 0;
    order_ = {start};
    for (size_t next = 0; next < order_.size() && order_.size() < distance_.size(); ++next) {
      const LinearMap state = order_[next];
      if (distance_[state] == kDepth) {
        break;
      }
      // Plain arrays, because the tests are not optimised.
      unsigned sums[16] = {};
      for (unsigned mask = 1; mask < 16; ++mask) {
        sums[mask] = sums[mask & (mask - 1)] ^ (state >> (4 * std::countr_zero(mask)) & 0xFU);
      }
      uint8_t* distance = distance_.data();
      for (const LinearMap *move = moves.data(), *end = move + moves.size(); move != end; ++move) {
        const unsigned after = sums[*move & 15] | sums[*move >> 4 & 15] << 4 |
                               sums[*move >> 8 & 15] << 8 | sums[*move >> 12] << 12;
        if (distance[after] == kFar) {
          distance[after] = static_cast<uint8_t>(distance[state] + 1);
          order_.push_back(static_cast<LinearMap>(after));
        }
      }
    }
  }

  unsigned unit_;
  std::vector<uint8_t> distance_;
  std::vector<LinearMap> order_;
};

class PlainSearchAgrees : public testing::TestWithParam<const char*> {};

TEST_P(PlainSearchAgrees, WithTheSolverAndTheCountingBound) {
  const fuzz::Sweep sweep = fuzz::find_sweep(GetParam(), {});
  const PlainSearch plain(sweep);
  const fuzz::ProofBatch batch = sweep_batch(sweep, {.sample = 80});
  const verifier::Machine machine{sweep.set, batch.task(0).problem.registers};
  std::map<unsigned, verifier::LengthSolver> solvers;
  verifier::Prover prover;
  size_t compared = 0;
  for (size_t index = 0; index < batch.size; ++index) {
    const verifier::CopyProblem problem = batch.task(index).problem;
    const verifier::Goal goal = goal_of(machine, problem.copy);
    const auto search = [&](unsigned length) {
      return solvers.try_emplace(length, machine, length, verifier::kDefaultResourceLimit)
          .first->second.search(goal);
    };
    const std::optional<unsigned> optimum = plain.optimum(goal);
    if (optimum.value_or(0) == 0) {
      continue;
    }
    SCOPED_TRACE(index);
    ++compared;
    EXPECT_LE(problem.counting_bound(), *optimum);
    EXPECT_EQ(search(*optimum - 1).answer, verifier::LengthResult::Feasibility::refuted);
    const verifier::Sequence witness = search(*optimum).witness;
    EXPECT_EQ(witness.size(), *optimum);
    EXPECT_TRUE(prover.check(problem, witness).correct);
  }
  EXPECT_GT(compared, batch.size * 3 / 4);
}

INSTANTIATE_TEST_SUITE_P(FourUnits, PlainSearchAgrees,
                         testing::Values("gfx8-tuple-4", "gfx9-tuple-4", "gfx90a-tuple-4",
                                         "salu-dwords-4", "gfx7-halves-2", "gfx9-halves-2",
                                         "gfx10-halves-2", "gfx11-halves-2", "gfx8-bytes-1",
                                         "gfx11-bytes-1"),
                         sweep_test_name);

} // namespace
} // namespace regproof::prove_tests
