#include "verifier/check/encoding.h"

#include "alloc/ir/text.h"

#include <fmt/core.h>

#include <algorithm>

namespace regproof::verifier::checking {
namespace {

using ir::Generation;
using ir::Location;
using ir::Opcode;
using ir::Space;

// 0.5, 1, 2 and 4 without their sign, then 1/(2 pi), which gfx7 lacks.
constexpr std::array<uint64_t, 5> kInlineFloats{0x3f000000, 0x3f800000, 0x40000000, 0x40800000,
                                                0x3e22f983};
constexpr std::array<uint64_t, 5> kInlineDoubles{0x3fe0000000000000, 0x3ff0000000000000,
                                                 0x4000000000000000, 0x4010000000000000,
                                                 0x3fc45f306dc9c882};
constexpr unsigned kTrue16Vgprs = 128;

uint64_t low_bytes(uint64_t bits, unsigned size) {
  return size >= sizeof bits ? bits : bits & ((uint64_t{1} << (8 * size)) - 1);
}

/// A narrow SDWA source may select any aligned part of an inline dword.
bool is_inline(Generation generation, uint64_t bits, unsigned size) {
  if (low_bytes(bits + 16, size) <= 16 + 64) {
    return true;
  }
  const unsigned whole = std::max(size, ir::kDwordBytes);
  const auto holds = [&](uint64_t constant) {
    for (unsigned byte = 0; byte < whole; byte += size) {
      if (low_bytes(constant >> (8 * byte), size) == bits) {
        return true;
      }
    }
    return false;
  };
  const auto& floats = size == 8 ? kInlineDoubles : kInlineFloats;
  const uint64_t sign = uint64_t{1} << (8 * whole - 1);
  return std::any_of(floats.begin(), floats.end() - 1,
                     [&](uint64_t number) { return holds(number) || holds(number | sign); }) ||
         (generation != Generation::gfx7 && holds(floats.back()));
}

class Encoding {
public:
  Encoding(const ir::Target& target, const ir::MachineInstruction& instruction)
      : generation_(target.generation), features_(target.info().copies), wave_(target.wave_size),
        opcode_(instruction.opcode), size_(instruction.size), to_(instruction.to),
        from_(instruction.from.data(), source_count(instruction.opcode)) {}

  std::string_view fault() {
    if (!is_machine(opcode_) || opcode_ > Opcode::scratch_store) {
      return "it is not a machine instruction";
    }
    if (size_ != 1 && size_ != 2 && size_ != 4 && size_ != 8) {
      return "no instruction has that size";
    }
    check_place(to_);
    count_sources();
    need(literals_ <= 1, "it has more than one literal");
    if (opcode_ <= Opcode::s_cselect) {
      scalar();
    } else if (opcode_ <= Opcode::v_lshr) {
      vector();
    } else {
      spill();
    }
    return fault_;
  }

private:
  void need(bool holds, std::string_view otherwise) {
    if (!holds && fault_.empty()) {
      fault_ = otherwise;
    }
  }

  void check_place(Location at) {
    const Space space = at.space();
    need(space != Space::none && space <= Space::lane, "it names no location");
    need(at.byte() % size_ == 0, "a location is not aligned to its size");
    need(space == Space::slot ||
             at.dword() <
                 (space == Space::lane ? ir::kMaxVgprs * ir::kLanesPerVgpr : ir::kMaxVgprs),
         "a register does not exist");
    need(space != Space::lane || at.dword() % ir::kLanesPerVgpr < wave_,
         "the wave has no such lane");
    need(space != Space::agpr || generation_ == Generation::gfx90a, "the target has no AGPRs");
  }

  void count_sources() {
    for (auto source = from_.begin(); source != from_.end(); ++source) {
      const bool repeated = std::find(from_.begin(), source, *source) != source;
      if (source->at) {
        check_place(source->at);
        sgprs_ += !repeated && source->at.space() == Space::sgpr ? 1U : 0U;
      } else if (!is_inline(generation_, low_bytes(source->constant, size_), size_)) {
        need(size_ != 8 || source->constant <= UINT32_MAX, "a literal has at most 32 bits");
        literals_ += repeated ? 0U : 1U;
      }
    }
  }

  [[nodiscard]] bool sources_within(Space a, Space b) const {
    return std::ranges::all_of(from_, [=](const ir::Source& source) {
      return !source.at || source.at.space() == a || source.at.space() == b;
    });
  }
  [[nodiscard]] auto vgpr_sources() const {
    return static_cast<size_t>(std::ranges::count_if(
        from_, [](const ir::Source& source) { return source.at.space() == Space::vgpr; }));
  }

  void scalar() {
    const bool compare = opcode_ == Opcode::s_cmp_lg;
    need(size_ == 4 || (size_ == 8 && !compare), "there is no scalar instruction of that size");
    need(to_.space() == Space::sgpr && sources_within(Space::sgpr, Space::sgpr),
         "a scalar instruction takes SGPRs and constants only");
    need((to_ == ir::kScc) == compare, "scc is the destination of s_cmp_lg, and of nothing else");
  }

  void vector() {
    if (opcode_ == Opcode::v_mov &&
        (to_.space() == Space::agpr || from_[0].at.space() == Space::agpr)) {
      const auto is_vector = [](Location at) {
        return at.space() == Space::vgpr || at.space() == Space::agpr;
      };
      need(size_ == 4 && literals_ == 0 && is_vector(to_) &&
               (is_vector(from_[0].at) || sources_within(Space::sgpr, Space::sgpr)),
           "an AGPR move takes whole registers and no literal");
      return;
    }
    need(to_.space() == Space::vgpr && sources_within(Space::vgpr, Space::sgpr),
         "a vector instruction writes a VGPR, and reads VGPRs, SGPRs and constants");
    if (opcode_ == Opcode::v_swap) {
      swap();
    } else if (size_ < 4) {
      narrow();
    } else if (size_ == 8) {
      need(opcode_ == Opcode::v_mov && features_.mov64, "the target has no 64-bit form of it");
      long_form();
    } else if (from_.size() == 3 || (from_.size() == 2 && vgpr_sources() == 0)) {
      need(opcode_ != Opcode::v_perm || generation_ != Generation::gfx7, "gfx7 has no v_perm");
      long_form();
    }
  }

  void long_form() {
    need(literals_ == 0 || features_.vop3_literal,
         "before gfx10, the three-source encoding holds no literal");
    need(sgprs_ + literals_ <= (generation_ >= Generation::gfx10 ? 2U : 1U),
         "it has more scalar sources than the constant bus takes");
  }

  void swap() {
    need(vgpr_sources() == 1, "v_swap takes two VGPRs");
    need(size_ == 4 ? features_.swap : size_ == 2 && features_.true16,
         "the target has no v_swap of that size");
    need(size_ == 4 || std::max(to_.dword(), from_[0].at.dword()) < kTrue16Vgprs,
         "a 16-bit v_swap reaches only the first 128 VGPRs");
  }

  void narrow() {
    need(opcode_ == Opcode::v_mov || opcode_ == Opcode::v_xor, "it works on whole dwords only");
    if (size_ != 2 || !features_.true16) {
      need(features_.sdwa, "the target has no vector instruction that narrow");
      need(literals_ == 0, "SDWA holds no literal");
      need(features_.sdwa_scalar || vgpr_sources() == from_.size(),
           "SDWA reads only VGPRs on this target");
    }
    long_form();
  }

  void spill() {
    const Space to = to_.space();
    const Space from = from_[0].at.space();
    need(size_ == 4, "it works on whole dwords only");
    switch (opcode_) {
    case Opcode::v_readlane:
      need(to == Space::sgpr && to_ != ir::kScc && from == Space::lane,
           "v_readlane reads a lane into an SGPR");
      break;
    case Opcode::v_writelane:
      need(to == Space::lane && sources_within(Space::sgpr, Space::sgpr),
           "v_writelane writes an SGPR or a constant to a lane");
      long_form();
      break;
    case Opcode::scratch_load:
      need((to == Space::vgpr || to == Space::agpr) && from == Space::slot,
           "scratch_load reads a slot into a vector register");
      break;
    default:
      need(to == Space::slot && (from == Space::vgpr || from == Space::agpr),
           "scratch_store writes a vector register to a slot");
      break;
    }
  }

  Generation generation_;
  ir::CopyFeatures features_;
  unsigned wave_;
  Opcode opcode_;
  unsigned size_;
  Location to_;
  std::span<const ir::Source> from_;
  unsigned sgprs_ = 0;
  unsigned literals_ = 0;
  std::string_view fault_;
};

} // namespace

ir::MachineInstruction machine_instruction(const ir::Program& program,
                                           const ir::Instruction& instruction) {
  const ir::Result& result = program.results(instruction)[0];
  ir::MachineInstruction machine{instruction.opcode, result.bytes.size, result.at};
  size_t count = 0;
  for (const ir::Operand& operand : program.operands(instruction)) {
    machine.from[count++] = {operand.at, operand.is_constant() ? operand.constant : 0};
  }
  return machine;
}

std::string print_machine_instruction(const ir::MachineInstruction& instruction) {
  const auto print = [&](const ir::Source& source) {
    return source.at ? ir::print_location(source.at, instruction.size)
                     : fmt::format("{:#x}", source.constant);
  };
  std::string text = fmt::format("{} = {} ", print({instruction.to}), name_of(instruction.opcode));
  for (unsigned i = 0; i < source_count(instruction.opcode); ++i) {
    text += (i == 0 ? "" : ", ") + print(instruction.from[i]);
  }
  return text;
}

std::string_view encoding_fault(const ir::Target& target,
                                const ir::MachineInstruction& instruction) {
  return Encoding(target, instruction).fault();
}

} // namespace regproof::verifier::checking
