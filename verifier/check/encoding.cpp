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
  if (size < ir::kDwordBytes && generation >= Generation::gfx11) {
    return false;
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

/// Two kinds of rule: those without which an instruction means nothing, and those of one target.
/// The tests hold them to LLVM's assembler.
class EncodingRules {
public:
  EncodingRules(const ir::Target& target, const ir::MachineInstruction& instruction)
      : generation_(target.generation), chip_(target.info()), wave_(target.wave_size),
        opcode_(instruction.opcode), size_(instruction.size),
        source_size_(instruction.source_size()), to_(instruction.to),
        from_(instruction.from.data(), source_count(instruction.opcode)) {
    define(is_machine(opcode_) && opcode_ <= Opcode::scratch_store,
           "it is not a machine instruction");
    define(size_ == 1 || size_ == 2 || size_ == 4 || size_ == 8, "no instruction has that size");
    if (!meaningful) {
      return;
    }
    check_place(to_, size_);
    count_sources();
    need(literals_ <= 1, "it has more than one literal");
    if (opcode_ <= Opcode::s_cselect) {
      scalar();
    } else if (opcode_ <= Opcode::v_pk_mov) {
      vector();
    } else {
      spill();
    }
  }

  std::string_view fault;
  bool meaningful = true;

private:
  void need(bool holds, std::string_view otherwise) {
    if (!holds && fault.empty()) {
      fault = otherwise;
    }
  }
  void define(bool holds, std::string_view otherwise) {
    need(holds, otherwise);
    meaningful = meaningful && holds;
  }

  [[nodiscard]] bool is_from(Generation first) const { return generation_ >= first; }

  void check_place(Location at, unsigned size) {
    const Space space = at.space();
    define(space != Space::none && space <= Space::lane, "it names no location");
    const bool vgpr_pair = space == Space::vgpr && size == 8;
    define(at.byte() % (vgpr_pair ? ir::kDwordBytes : size) == 0,
           "a location is not aligned to its size");
    need(!vgpr_pair || at.dword() % chip_.vgpr_tuple_alignment == 0,
         "a pair of VGPRs is not aligned as the target requires");
    define(space == Space::slot ||
               (at + (size - 1)).dword() <
                   (space == Space::lane ? ir::kMaxVgprs * ir::kLanesPerVgpr : ir::kMaxVgprs),
           "a register does not exist");
    define(space != Space::lane || at.dword() % ir::kLanesPerVgpr < wave_,
           "the wave has no such lane");
    need(space != Space::agpr || chip_.agprs, "the target has no AGPRs");
    need(size_ != 8 || (at != ir::kM0 && at != ir::kScc), "m0 and scc are no pairs");
  }

  void count_sources() {
    for (auto source = from_.begin(); source != from_.end(); ++source) {
      const bool repeated = std::find(from_.begin(), source, *source) != source;
      if (source->at) {
        check_place(source->at, source_size_);
        sgprs_ += !repeated && source->at.space() == Space::sgpr ? 1U : 0U;
      } else if (!is_inline(generation_, low_bytes(source->constant, source_size_), source_size_)) {
        // Of the moves, only `v_ashrrev_i64` extends a literal with its sign.
        const bool extends_sign = opcode_ == Opcode::v_mov && is_from(Generation::gfx10);
        need(size_ != 8 || source->constant <= UINT32_MAX ||
                 (extends_sign && ~source->constant <= INT32_MAX),
             "a literal has at most 32 bits");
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
    define(size_ == 4 || (size_ == 8 && !compare), "there is no scalar instruction of that size");
    define(to_.space() == Space::sgpr && sources_within(Space::sgpr, Space::sgpr),
           "a scalar instruction takes SGPRs and constants only");
    define((to_ == ir::kScc) == compare, "scc is the destination of s_cmp_lg, and of nothing else");
  }

  void vector() {
    if (opcode_ == Opcode::v_mov &&
        (to_.space() == Space::agpr || from_[0].at.space() == Space::agpr)) {
      const auto is_vector = [](Location at) {
        return at.space() == Space::vgpr || at.space() == Space::agpr;
      };
      define(size_ == 4 && is_vector(to_) &&
                 (is_vector(from_[0].at) || sources_within(Space::sgpr, Space::sgpr)),
             "an AGPR move takes whole registers");
      need(literals_ == 0, "an AGPR move takes no literal");
      need(is_from(Generation::gfx90a) || to_.space() != Space::agpr ||
               sources_within(Space::vgpr, Space::vgpr),
           "before gfx90a, an AGPR is written from a VGPR or a constant only");
      return;
    }
    define(to_.space() == Space::vgpr && sources_within(Space::vgpr, Space::sgpr),
           "a vector instruction writes a VGPR, and reads VGPRs, SGPRs and constants");
    if (opcode_ == Opcode::v_swap) {
      swap();
    } else if (opcode_ == Opcode::v_pk_mov) {
      packed_move();
    } else if (size_ < 4) {
      narrow();
    } else if (size_ == 8) {
      define(opcode_ == Opcode::v_mov, "there is no 64-bit form of it");
      if (!chip_.v_mov_b64) {
        long_form();
      }
    } else if (from_.size() == 3 || (from_.size() == 2 && !has_short_form())) {
      need(opcode_ != Opcode::v_perm || generation_ != Generation::gfx7, "gfx7 has no v_perm");
      need(opcode_ != Opcode::v_alignbyte || !is_from(Generation::gfx11) || from_[2].at ||
               from_[2].constant <= UINT16_MAX || static_cast<uint32_t>(from_[2].constant) >= -16U,
           "the count has 16 bits");
      long_form();
    }
  }

  /// The short encoding has a VGPR in second place. Only gfx7 has both orders of a shift.
  [[nodiscard]] bool has_short_form() const {
    const bool shifts = opcode_ == Opcode::v_lshl || opcode_ == Opcode::v_lshr;
    return shifts && is_from(Generation::gfx8) ? from_[0].at.space() == Space::vgpr
                                               : vgpr_sources() != 0;
  }

  void long_form() {
    need(literals_ == 0 || is_from(Generation::gfx10),
         "before gfx10, the three-source encoding holds no literal");
    need(sgprs_ + literals_ <= (generation_ >= Generation::gfx10 ? 2U : 1U),
         "it has more scalar sources than the constant bus takes");
  }

  void swap() {
    define(vgpr_sources() == 1, "v_swap takes two VGPRs");
    need(size_ == 4 ? is_from(Generation::gfx9) : size_ == 2 && is_from(Generation::gfx11),
         "the target has no v_swap of that size");
    need(size_ == 4 || std::max(to_.dword(), from_[0].at.dword()) < kTrue16Vgprs,
         "a 16-bit v_swap reaches only the first 128 VGPRs");
  }

  /// Each source is encoded as the even pair that holds it.
  void packed_move() {
    define(size_ == 8, "v_pk_mov writes a pair");
    need(generation_ == Generation::gfx90a, "the target has no v_pk_mov");
    need(literals_ == 0, "v_pk_mov takes no literal");
    need(sgprs_ <= 1 || from_[0].at.dword() / 2 == from_[1].at.dword() / 2,
         "it has more scalar sources than the constant bus takes");
  }

  void narrow() {
    define(opcode_ == Opcode::v_mov || opcode_ == Opcode::v_xor, "it works on whole dwords only");
    if (size_ != 2 || !is_from(Generation::gfx11)) {
      need(is_from(Generation::gfx8) && !is_from(Generation::gfx11),
           "the target has no vector instruction that narrow");
      need(literals_ == 0, "SDWA holds no literal");
      need(is_from(Generation::gfx9) || vgpr_sources() == from_.size(),
           "SDWA reads only VGPRs on this target");
    }
    long_form();
  }

  void spill() {
    const Space to = to_.space();
    const Space from = from_[0].at.space();
    define(size_ == 4, "it works on whole dwords only");
    need(is_from(Generation::gfx90a) || (to != Space::agpr && from != Space::agpr),
         "before gfx90a, AGPRs do not reach memory");
    switch (opcode_) {
    case Opcode::v_readlane:
      define(to == Space::sgpr && to_ != ir::kScc && from == Space::lane,
             "v_readlane reads a lane into an SGPR");
      need(to_ != ir::kM0 && !ir::is_exec(to_), "v_readlane cannot write m0 or exec");
      break;
    case Opcode::v_writelane:
      define(to == Space::lane && sources_within(Space::sgpr, Space::sgpr),
             "v_writelane writes an SGPR or a constant to a lane");
      long_form();
      break;
    case Opcode::scratch_load:
      define((to == Space::vgpr || to == Space::agpr) && from == Space::slot,
             "scratch_load reads a slot into a vector register");
      break;
    default:
      define(to == Space::slot && (from == Space::vgpr || from == Space::agpr),
             "scratch_store writes a vector register to a slot");
      break;
    }
  }

  Generation generation_;
  const ir::ProcessorInfo& chip_;
  unsigned wave_;
  Opcode opcode_;
  unsigned size_;
  unsigned source_size_;
  Location to_;
  std::span<const ir::Source> from_;
  unsigned sgprs_ = 0;
  unsigned literals_ = 0;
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
    return source.at ? ir::print_location(source.at, instruction.source_size())
                     : fmt::format("{:#x}", source.constant);
  };
  std::string text = fmt::format("{} = {} ", ir::print_location(instruction.to, instruction.size),
                                 name_of(instruction.opcode));
  for (unsigned i = 0; i < source_count(instruction.opcode); ++i) {
    text += (i == 0 ? "" : ", ") + print(instruction.from[i]);
  }
  return text;
}

std::string_view encoding_fault(const ir::Target& target,
                                const ir::MachineInstruction& instruction) {
  return EncodingRules(target, instruction).fault;
}

bool has_meaning(const ir::Target& target, const ir::MachineInstruction& instruction) {
  return EncodingRules(target, instruction).meaningful;
}

} // namespace regproof::verifier::checking
