#include "alloc/allocator.h"
#include "alloc/lower/lower.h"
#include "fuzz/formats/copy/random_copy.h"
#include "fuzz/formats/load.h"
#include "fuzz/os/files.h"
#include "fuzz/prove/sweep.h"
#include "tests/prove/support.h"
#include "tests/tool.h"
#include "verifier/prove/assembly.h"

#include <fmt/core.h>

#include <filesystem>
#include <map>
#include <random>
#include <set>

namespace regproof::prove_tests {
namespace {

/// Collects instructions, and has LLVM's assembler judge each distinct one.
class Assembler : public testing::Test {
protected:
  void SetUp() override {
    if (std::string_view(REGPROOF_LLVM_MC).empty()) {
      GTEST_SKIP() << "llvm-mc-22 is not installed";
    }
  }

  void add(ir::Generation generation, const ir::MachineInstruction& instruction) {
    lines_[generation].insert(verifier::print_assembly({generation}, instruction));
  }

  void add_lowered(const ir::Target& target, std::span<const ir::MachineInstruction> sequence) {
    for (const ir::MachineInstruction& instruction : sequence) {
      EXPECT_TRUE(verifier::InstructionSet{target}.contains(instruction))
          << verifier::print_assembly(target, instruction) << " on " << target.info().name;
      add(target.generation, instruction);
    }
  }

  void lower(const ir::Target& target, const ir::ParallelCopy& copy, unsigned unit = 1) {
    alloc::Repertoire repertoire = alloc::Repertoire::of(target);
    repertoire.unit = unit;
    if (verifier::Sequence sequence; lowering_.lower(copy, repertoire, sequence)) {
      add_lowered(target, sequence);
    }
  }

  void expect_all_assemble(size_t at_least) {
    size_t count = 0;
    for (const auto& [generation, lines] : lines_) {
      std::string text;
      for (const std::string& line : lines) {
        text += line + "\n";
      }
      EXPECT_EQ(test::assemble({generation}, text).errors.substr(0, 2000), "")
          << ir::Target{generation}.info().name;
      count += lines.size();
    }
    EXPECT_GE(count, at_least);
  }

private:
  alloc::CopyLowering lowering_;
  std::map<ir::Generation, std::set<std::string>> lines_;
};

/// Moves a copy among the first few VGPRs up by `by` registers.
ir::ParallelCopy raised(const ir::ParallelCopy& copy, unsigned by) {
  ir::ParallelCopy moved{copy.entries, {}, {copy.files.vgprs + by, 0}};
  for (ir::CopyEntry& entry : moved.entries) {
    entry.to = entry.to + 4 * by;
    entry.from.at = entry.from.at + 4 * by;
  }
  for (unsigned byte = 0; byte < 4 * copy.files.vgprs; ++byte) {
    moved.dead.add(ir::vgpr(by) + byte, copy.dead.contains(ir::vgpr(0) + byte) ? 1 : 0);
  }
  return moved;
}

TEST_F(Assembler, TakesTheLoweringOfTheSweeps) {
  const auto lower_sweep = [&](const char* name, const fuzz::SweepSelection& selection) {
    const fuzz::Sweep sweep = fuzz::find_sweep(name, {});
    const fuzz::ProofBatch batch = sweep_batch(sweep, selection);
    for (size_t index = 0; index < batch.size; ++index) {
      const ir::ParallelCopy copy = batch.task(index).problem.copy;
      lower(sweep.set.target, copy, sweep.set.unit);
      if (sweep.file == ir::Space::vgpr) {
        lower(sweep.set.target, raised(copy, 127), sweep.set.unit);
        lower(sweep.set.target, raised(copy, ir::kMaxVgprs - copy.files.vgprs), sweep.set.unit);
      }
    }
  };
  for (const char* name : kQuickSweeps) {
    lower_sweep(name, {});
  }
  for (const char* name : {"gfx10-halves-3", "gfx11-halves-3", "gfx10-bytes-2", "gfx11-bytes-2"}) {
    lower_sweep(name, {.sample = 300});
  }
  expect_all_assemble(1000);
}

TEST_F(Assembler, TakesTheLoweringOfRandomCopies) {
  for (const ir::ProcessorInfo& info : ir::all_generations()) {
    for (uint64_t seed = 0; seed < 300; ++seed) {
      const fuzz::CopyCase subject = fuzz::random_copy({.generation = info.generation}, seed);
      lower(subject.target, subject.copy);
    }
  }
  expect_all_assemble(5000);
}

TEST_F(Assembler, TakesTheLoweringOfRealShaders) {
  if (std::string_view(REGPROOF_DUMPS).empty()) {
    GTEST_SKIP() << "REGPROOF_REAL_DATA is not set";
  }
  alloc::Allocator allocator;
  alloc::Lowering lowering;
  ir::Program lowered;
  for (const auto& file : std::filesystem::recursive_directory_iterator(REGPROOF_DUMPS)) {
    if (file.path().extension() != ".aco") {
      continue;
    }
    const ir::Program program =
        fuzz::parse_file(file.path(), fuzz::read_text(file.path()), {}).program;
    ASSERT_TRUE(allocator.allocate(program)) << file.path();
    lowering.lower(allocator.assigned(), lowered, [&](const alloc::LoweredCopy& copy) {
      add_lowered(program.header.target, copy.sequence);
    });
  }
  expect_all_assemble(1000);
}

/// One for each way to encode copies.
std::vector<ir::Target> encoding_targets() {
  std::vector<ir::Target> targets{ir::find_target("gfx942").value()};
  for (const ir::ProcessorInfo& info : ir::all_generations()) {
    targets.push_back({info.generation});
  }
  return targets;
}

/// Mostly of the right shape, so that the finer rules of encoding decide.
ir::MachineInstruction random_instruction(std::mt19937& random) {
  const auto pick = [&](const auto& choices) { return choices[random() % choices.size()]; };
  ir::MachineInstruction one{
      static_cast<ir::Opcode>(static_cast<unsigned>(ir::Opcode::s_mov) + random() % 15)};
  const bool scalar = verifier::is_scalar(one.opcode);
  one.size = pick(scalar ? std::vector<uint8_t>{4, 8} : std::vector<uint8_t>{1, 2, 4, 4, 8});
  const auto place = [&](bool vector) {
    const ir::Location whole = vector ? ir::vgpr(pick(std::array{0U, 1U, 2U, 127U, 128U, 254U}))
                                      : pick(std::array{ir::sgpr(0), ir::sgpr(1), ir::sgpr(100),
                                                        ir::kVcc, ir::kExec, ir::kM0});
    return whole + static_cast<unsigned>(random() % 4 / one.size * one.size);
  };
  one.to = one.opcode == ir::Opcode::s_cmp_lg ? ir::kScc : place(!scalar);
  for (unsigned index = 0; index < source_count(one.opcode); ++index) {
    const uint64_t constant =
        pick(std::array<uint64_t, 9>{0, 64, 65, UINT64_MAX, 0x3f80, 0x3f800000, 0x3e22f983,
                                     0x3ff0000000000000, 0xffffffff80000000});
    one.from.at(index) =
        random() % 3 == 0 ? ir::Source{.constant = verifier::low_bytes(constant, one.source_size())}
                          : ir::Source{place(!scalar && random() % 3 != 0)};
  }
  return one;
}

TEST_F(Assembler, TakesWhatTheProverCallsEncodableAndPrintsItAsWeReadIt) {
  std::mt19937 random(1);
  for (const ir::Target& target : encoding_targets()) {
    verifier::Sequence written;
    std::string text;
    while (written.size() < 600) {
      const ir::MachineInstruction one = random_instruction(random);
      if (!verifier::encoding_fault(target, one)) {
        written.push_back(one);
        text += verifier::print_assembly(target, one) + "\n";
      }
    }
    const test::ToolOutput listing = test::assemble(target, text);
    ASSERT_EQ(listing.errors.substr(0, 2000), "") << target.info().name;
    const verifier::Sequence read = verifier::parse_assembly(target, listing.output);
    ASSERT_EQ(read.size(), written.size());
    for (size_t index = 0; index < read.size(); ++index) {
      ir::MachineInstruction commuted = written[index];
      std::swap(commuted.from[0], commuted.from[1]);
      const bool commutes = commuted.opcode == ir::Opcode::v_xor ||
                            commuted.opcode == ir::Opcode::v_and ||
                            commuted.opcode == ir::Opcode::v_or;
      // On gfx90a, the move of a pair is spelt as a packed one.
      const bool same_text = read[index].opcode == ir::Opcode::v_pk_mov &&
                             written[index].opcode == ir::Opcode::v_mov &&
                             verifier::print_assembly(target, read[index]) ==
                                 verifier::print_assembly(target, written[index]);
      EXPECT_TRUE(read[index] == written[index] || same_text ||
                  (commutes && read[index] == commuted))
          << verifier::print_assembly(target, written[index]) << " came back as "
          << verifier::print_assembly(target, read[index]);
    }
  }
}

/// Each mnemonic with each suffix, over operands that tell the encodings apart.
std::vector<std::string> spellings() {
  std::vector<std::string> lines;
  const auto add = [&](std::string_view name, const std::string& operands) {
    for (const char* suffix : {"", "_e32", "_e64", "_sdwa"}) {
      lines.push_back(fmt::format("{}{} {}", name, suffix, operands));
    }
  };
  const std::array dwords{"v1", "v200", "s2", "8", "0x1234", "1.0"};
  const std::array halves{"v1.l", "v1.h", "v200.h", "s2", "s2.h", "8", "0x1234"};
  for (const char* a : dwords) {
    add("s_mov_b32", fmt::format("s0, {}", a));
    for (const char* tail : {"", " dst_sel:WORD_1 src0_sel:WORD_0", " dst_sel:DWORD"}) {
      add("v_mov_b32", fmt::format("v0, {}{}", a, tail));
    }
    add("v_swap_b32", fmt::format("v0, {}", a));
    for (const char* b : dwords) {
      for (const char* name : {"v_xor_b32", "v_and_b32", "v_lshl_b32", "v_lshrrev_b32"}) {
        add(name, fmt::format("v0, {}, {}", a, b));
      }
      add("v_xor_b32",
          fmt::format("v0, {}, {} dst_sel:BYTE_1 src0_sel:BYTE_0 src1_sel:BYTE_0", a, b));
      add("v_perm_b32", fmt::format("v0, v1, {}, {}", a, b));
    }
  }
  for (const char* to : {"v0.l", "v0.h", "v200.l"}) {
    for (const char* a : halves) {
      add("v_mov_b16", fmt::format("{}, {}", to, a));
      add("v_swap_b16", fmt::format("{}, {}", to, a));
      add("v_xor_b16", fmt::format("{}, {}, v3.h", to, a));
    }
  }
  for (const char* a :
       {"v[2:3]", "v[3:4]", "s[2:3]", "s[3:4]", "8", "1.0", "1.5", "0xffffffff", "-17"}) {
    add("s_mov_b64", fmt::format("s[0:1], {}", a));
    add("v_mov_b64", fmt::format("v[0:1], {}", a));
    for (const char* name : {"v_lshlrev_b64", "v_lshrrev_b64", "v_ashrrev_i64"}) {
      add(name, fmt::format("v[0:1], 0, {}", a));
    }
    for (const char* name : {"v_lshl_b64", "v_lshr_b64", "v_ashr_i64"}) {
      add(name, fmt::format("v[1:2], {}, 0", a));
    }
    for (const char* b : {a, "v[4:5]", "s[4:5]", "2"}) {
      add("v_pk_mov_b32", fmt::format("v[0:1], {}, {} op_sel:[0,1]", a, b));
      add("v_pk_mov_b32", fmt::format("v[0:1], {}, {}", a, b));
    }
  }
  return lines;
}

TEST_F(Assembler, TakesEverySpellingThatTheProverTakes) {
  for (const ir::Target& target : encoding_targets()) {
    std::string text;
    for (const std::string& line : spellings()) {
      try {
        const ir::MachineInstruction read = verifier::parse_assembly(target, line).at(0);
        text += verifier::encoding_fault(target, read) ? "" : line + "\n";
      } catch (const ir::InputError&) {
        continue;
      }
    }
    EXPECT_GT(std::ranges::count(text, '\n'), 150) << target.info().name;
    EXPECT_EQ(test::assemble(target, text).errors.substr(0, 2000), "") << target.info().name;
  }
}

} // namespace
} // namespace regproof::prove_tests
