#include "alloc/ir/text.h"
#include "tests/tool.h"
#include "verifier/check/encoding.h"
#include "verifier/prove/assembly.h"

#include <set>

// The machine instructions that the static rules accept, against LLVM's assembler.
namespace regproof::test {
namespace {

using ir::Location;
using ir::MachineInstruction;
using ir::Opcode;
using ir::Source;
using ir::Space;

constexpr Location agpr(unsigned number) {
  return {Space::agpr, number * ir::kDwordBytes};
}

/// One of each kind of register that an encoding tells apart.
std::vector<Location> places(unsigned size) {
  std::vector<Location> all{
      ir::sgpr(2),   ir::sgpr(3),   ir::kVcc,    ir::kVcc + 4,         ir::kM0,
      ir::kExec,     ir::kExec + 4, ir::kScc,    ir::vgpr(2),          ir::vgpr(3),
      ir::vgpr(200), agpr(2),       ir::slot(2), ir::spill_lane(1, 2), ir::spill_lane(1, 40)};
  for (const Location whole : {ir::sgpr(2), ir::vgpr(2), ir::vgpr(200)}) {
    if (size < ir::kDwordBytes) {
      all.push_back(whole + (ir::kDwordBytes - size));
    }
  }
  return all;
}

std::vector<Source> sources(unsigned size) {
  std::vector<Source> all;
  for (const Location at : places(size)) {
    all.push_back({at});
  }
  for (const uint64_t bits : std::initializer_list<uint64_t>{
           8, UINT64_MAX, 0x3f, 0x80, 0x3f80, 0x3c00, 0x1234, 0x12345678, 0x3f800000, 0x3e22f983,
           0xffffffff, 0x3ff0000000000000, 0x123456789, 0x3fc45f306dc9c882, 0xffffffff80000000}) {
    all.push_back({.constant = verifier::low_bytes(bits, size)});
  }
  return all;
}

std::string spell(const Source& source) {
  if (source.at.space() == Space::lane) {
    return fmt::format("v{}, {}", source.at.dword() / ir::kLanesPerVgpr,
                       source.at.dword() % ir::kLanesPerVgpr);
  }
  if (source.at == ir::kScc) {
    return "src_scc";
  }
  return source.at ? ir::print_location(source.at, ir::kDwordBytes)
                   : fmt::format("{:#x}", source.constant);
}

std::string spell(const ir::Target& target, const MachineInstruction& one) {
  const Source& from = one.from[0];
  const std::string to = spell({one.to});
  const bool has_scratch = target.generation >= ir::Generation::gfx9;
  switch (one.opcode) {
  case Opcode::v_readlane:
    return fmt::format("v_readlane_b32 {}, {}", to, spell(from));
  case Opcode::v_writelane:
    return fmt::format("v_writelane_b32 {}, {}{}", to.substr(0, to.find(',')), spell(from),
                       to.substr(to.find(',')));
  case Opcode::scratch_load:
    return has_scratch ? fmt::format("scratch_load_dword {}, off, s0", to)
                       : fmt::format("buffer_load_dword {}, off, s[0:3], 0", to);
  case Opcode::scratch_store:
    return has_scratch ? fmt::format("scratch_store_dword off, {}, s0", spell(from))
                       : fmt::format("buffer_store_dword {}, off, s[0:3], 0", spell(from));
  default:
    break;
  }
  if (one.to.space() == Space::agpr || from.at.space() == Space::agpr) {
    const char* way =
        one.to.space() != Space::agpr ? "read" : (from.at.space() == Space::agpr ? "mov" : "write");
    return fmt::format("v_accvgpr_{}_b32 {}, {}", way, to, spell(from));
  }
  if (target.generation == ir::Generation::gfx7 &&
      (one.opcode == Opcode::v_lshl || one.opcode == Opcode::v_lshr) &&
      verifier::is_vgpr(one.from[1].at)) {
    return fmt::format("{}_b32 {}, {}, {}", name_of(one.opcode), to, spell(from),
                       spell(one.from[1]));
  }
  return verifier::print_assembly(target, one);
}

/// Every opcode at every size, with every destination and every tuple of sources.
template <class Visit> void for_each_form(Visit visit) {
  for (auto opcode = static_cast<unsigned>(Opcode::s_mov); opcode < ir::kOpcodeNames.size();
       ++opcode) {
    for (const uint8_t size : std::initializer_list<uint8_t>{1, 2, 4, 8}) {
      MachineInstruction one{static_cast<Opcode>(opcode), size};
      const std::vector<Source> choices = sources(one.source_size());
      size_t tuples = 1;
      for (unsigned i = 0; i < source_count(one.opcode); ++i) {
        tuples *= choices.size();
      }
      // The three-source instructions exist for whole VGPRs alone, which two sources show as well.
      const bool has_three = source_count(one.opcode) == 3;
      for (const Location to : places(size)) {
        one.to = to;
        const size_t end = has_three && (to != ir::vgpr(2) || size != 4)
                               ? choices.size() * choices.size()
                               : tuples;
        for (size_t tuple = 0; tuple < end; ++tuple) {
          for (size_t i = 0, rest = tuple; i < source_count(one.opcode);
               ++i, rest /= choices.size()) {
            one.from.at(i) = choices[rest % choices.size()];
          }
          visit(one);
        }
      }
    }
  }
}

class StaticRules : public testing::TestWithParam<std::string> {};

TEST_P(StaticRules, AcceptOnlyWhatAssembles) {
  if (std::string_view(REGPROOF_LLVM_MC).empty()) {
    GTEST_SKIP() << "llvm-mc-22 is not installed";
  }
  const ir::Target target = ir::find_target(GetParam()).value();
  std::set<Opcode> opcodes;
  std::string text;
  for_each_form([&](const MachineInstruction& one) {
    if (verifier::checking::encoding_fault(target, one).empty()) {
      opcodes.insert(one.opcode);
      text += spell(target, one) + '\n';
    }
  });
  EXPECT_GE(opcodes.size(), 16U);
  EXPECT_EQ(assemble(target, text).errors.substr(0, 3000), "");
}

INSTANTIATE_TEST_SUITE_P(Each, StaticRules,
                         testing::Values("gfx700", "gfx803", "gfx900", "gfx908", "gfx90a", "gfx942",
                                         "gfx950", "gfx1010", "gfx1030", "gfx1100", "gfx1150",
                                         "gfx1200"),
                         [](const auto& entry) { return entry.param; });

} // namespace
} // namespace regproof::test
