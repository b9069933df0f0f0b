#include "verifier/wave/executor.h"

#include "alloc/ir/parallel_copy.h"

// What the machine instructions do to real bits, as the instruction set defines them.
namespace regproof::verifier::wave {
namespace {

using ir::Opcode;

uint32_t permute(uint64_t bytes, uint32_t selectors) {
  uint32_t result = 0;
  for (unsigned shift = 0; shift < 32; shift += 8) {
    const unsigned selector = selectors >> shift & 0xFF;
    uint64_t byte = selector == 12 ? 0 : 0xFF;
    if (selector < 8) {
      byte = bytes >> (8 * selector) & 0xFF;
    } else if (selector < 12) {
      byte *= bytes >> (16 * (selector - 8) + 15) & 1;
    }
    result |= static_cast<uint32_t>(byte) << shift;
  }
  return result;
}

Lanes pick_bytes(Opcode opcode, Lanes high, Lanes low, Lanes choice) {
  Lanes result{};
  for (unsigned lane = 0; lane < kLanes; ++lane) {
    const uint64_t bytes = uint64_t{high[lane]} << 32 | low[lane];
    result[lane] = opcode == Opcode::v_perm
                       ? permute(bytes, choice[lane])
                       : static_cast<uint32_t>(bytes >> (8 * (choice[lane] & 3)));
  }
  return result;
}

Lanes compute(Opcode opcode, Lanes a, Lanes b, Lanes c, bool scc) {
  switch (opcode) {
  case Opcode::s_xor:
  case Opcode::v_xor:
    return a ^ b;
  case Opcode::s_not:
    return ~a;
  case Opcode::s_cmp_lg:
    return where_set(a ^ b) & 1U;
  case Opcode::s_cselect:
    return scc ? a : b;
  case Opcode::v_alignbyte:
  case Opcode::v_perm:
    return pick_bytes(opcode, a, b, c);
  case Opcode::v_and:
    return a & b;
  case Opcode::v_or:
    return a | b;
  case Opcode::v_lshl:
    return a << (b & 31U);
  case Opcode::v_lshr:
    return a >> (b & 31U);
  default:
    return a;
  }
}

bool ignores_exec(Opcode opcode) {
  return opcode < Opcode::v_mov || opcode == Opcode::v_readlane || opcode == Opcode::v_writelane;
}

} // namespace

void Executor::machine(const ir::Instruction& instruction) {
  const Opcode opcode = instruction.opcode;
  const ir::Result& result = program_->results(instruction)[0];
  const auto operands = program_->operands(instruction);
  const unsigned size = result.size();
  using Pair = std::array<WaveWord, 2>;
  std::array<Pair, 3> sources;
  for (size_t i = 0; i < operands.size(); ++i) {
    files.read(operands[i], ir::source_size(opcode, size), sources[i].data());
  }
  if (opcode == Opcode::v_pk_mov) {
    sources[0][1] = sources[1][0];
  }
  WaveWord scc;
  if (opcode == Opcode::s_cselect) {
    files.read(files.address(ir::kScc), ir::kDwordBytes, &scc);
  }
  const LaneSet lanes = ignores_exec(opcode) ? kAllLanes : active;
  Pair value;
  if (opcode == Opcode::v_swap) {
    files.read(files.address(result), size, value.data());
    files.write(files.address(operands[0]), size, value.data(), 0, lanes);
  }
  for (unsigned i = 0; i < ir::dwords_for(size); ++i) {
    value[i].bits = compute(opcode, sources[0][i].bits, sources[1][i].bits, sources[2][i].bits,
                            scc.bits[0] != 0);
  }
  files.write(files.address(result), size, value.data(), 0, lanes);
  if (opcode == Opcode::s_xor || opcode == Opcode::s_not) {
    scc.bits = value[0].bits | value[1].bits;
    files.write(files.address(ir::kScc), ir::kDwordBytes, &scc, 0, kAllLanes);
  }
}

} // namespace regproof::verifier::wave
