// The two judges of MIR, held against each other on broken outputs of real compiles.
#include "tests/kernels/corruptions.h"
#include "tests/kernels/support.h"
#include "verifier/mir/execution/execute.h"
#include "verifier/mir/proof/prove.h"

namespace regproof::test {
namespace {

namespace mir = verifier::mir;

class Corruptions : public WithPlugin {
protected:
  struct RealCompile {
    mir::Function input;
    mir::Function output;
    ir::Target target;
  };

  void add_compiles(const std::string& file, size_t most_instructions) {
    std::vector<std::string> warnings;
    const llvm::Observation seen =
        observe(llc_, llvm::read_kernel(file, fuzz::read_file(file), {}, warnings), {});
    for (const mir::Compile& compile : mir::find_compiles(seen.exit.output)) {
      const mir::FunctionText& last = compile.snapshots.back().text;
      RealCompile real{read_function(compile.snapshots.rbegin()[1].text, mir::Subset::any),
                       read_function(last, mir::Subset::any),
                       ir::find_target(value_of(last, "processor")).value()};
      real.target.wave_size = value_of(last, "wave") == "32" ? 32 : 64;
      if (real.output.instruction_count() <= most_instructions) {
        compiles_.push_back(std::move(real));
      }
    }
  }

  void try_each_kind(unsigned count) {
    constexpr mir::execution::Effort kEffort{.least_runs = 12, .steps = 20'000};
    std::mt19937 random(1);
    for (size_t kind = 0; kind < kCorruptionNames.size(); ++kind) {
      unsigned made = 0;
      unsigned executed_wrong = 0;
      unsigned proved = 0;
      for (unsigned tries = 0; made < count && tries < 100 * count; ++tries) {
        const RealCompile& real = compiles_[random() % compiles_.size()];
        if (const auto broken =
                corrupted(real.output, real.target, static_cast<Corruption>(kind), random)) {
          const mir::Comparison comparison(real.input, *broken, real.target);
          const auto witness = mir::execution::execute(comparison, {}, kEffort).witness;
          const bool is_proved = mir::proof::prove(comparison, {}).empty();
          EXPECT_FALSE(witness && is_proved)
              << real.output.name << ": " << witness->fault.finding.message;
          ++made;
          executed_wrong += witness ? 1U : 0U;
          proved += is_proved ? 1U : 0U;
        }
      }
      fmt::print("{}: of {}, execution rejects {} and the proof {}\n", kCorruptionNames.at(kind),
                 made, executed_wrong, made - proved);
      EXPECT_EQ(made, count);
      EXPECT_GE(2 * executed_wrong, made) << kCorruptionNames.at(kind);
    }
  }

private:
  std::vector<RealCompile> compiles_;
};

TEST_F(Corruptions, OfOurOwnKernel) {
  add_compiles(REGPROOF_SOURCE_DIR "/corpus/examples/kernel.ll", SIZE_MAX);
  try_each_kind(60);
}

/// `REGPROOF_CORRUPTIONS` gives another number for each kind.
TEST_F(Corruptions, OfDarktable) {
  if (std::string_view(REGPROOF_KERNELS).empty()) {
    GTEST_SKIP() << "no real data";
  }
  const char* wanted = std::getenv("REGPROOF_CORRUPTIONS");
  const std::vector<std::string> files = fuzz::list_files(
      REGPROOF_KERNELS "/darktable", [](const std::string& file) { return file.ends_with(".ll"); });
  for (size_t i = 0; i < files.size(); i += wanted == nullptr ? 7 : 1) {
    add_compiles(files[i], 1500);
  }
  try_each_kind(wanted == nullptr ? 100 : static_cast<unsigned>(std::stoul(wanted)));
}

} // namespace
} // namespace regproof::test
