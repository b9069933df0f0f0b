#include "alloc/allocator.h"
#include "alloc/ir/text.h"
#include "fuzz/core/dice.h"
#include "fuzz/formats/table.h"
#include "fuzz/prove/allocation.h"
#include "tests/cli/sandbox.h"
#include "verifier/check/moves.h"
#include "verifier/judge.h"

#include <fmt/ranges.h>

#include <map>
#include <set>

namespace regproof::test {
namespace {

using testing::HasSubstr;
using verifier::ProofVerdict;

fuzz::AllocationProof proof_of(const std::string& text,
                               uint64_t limit = verifier::kDefaultAllocationLimit) {
  const ir::Program input =
      ir::parse_program(text.starts_with("regproof") ? text : "regproof 1\ntarget gfx9\n" + text);
  alloc::Allocator allocator;
  EXPECT_TRUE(allocator.allocate(input)) << text;
  return fuzz::prove_allocation(input, allocator.assigned(), limit);
}

/// -1 if it is not known.
int optimum_of(const std::string& text) {
  const fuzz::AllocationProof proof = proof_of(text);
  EXPECT_EQ(proof.reason, "") << text;
  return proof.optimum ? static_cast<int>(*proof.optimum) : -1;
}

const std::string kTwoInputs = "bb0:\n%0:v1{fixed=v0}, %1:v1{fixed=v1} = start\n";

TEST(FewestMoves, OfEachConstraint) {
  for (const auto& [code, optimum] : std::vector<std::pair<const char*, int>>{
           {"use %0{fixed=v1}, %1{fixed=v0}", 2},
           {"use %0{fixed=v1}\nuse %0{fixed=v0}\nuse %0{fixed=v1}", 1},
           {"%2:v1{tied=0} = mac %0, %1\nuse %2, %0", 1},
           {"%2:v1{tied=0} = mac %0, %1 commute=0,1\nuse %2, %0", 0},
           {"%2:v1{tied=0} = mac %0, %1 form mad {}, {}, {}\nuse %2, %0, %1", 0},
           {"%2:v1{fixed=v0} = op %0\nuse %2", 0},
           {"%2:v1{fixed=v0} = op %0{late}\nuse %2", 1},
           {"%2:v1{fixed=v0 early} = op %0\nuse %2", 1},
           {"v0 = call\nuse %0, %1", 1},
           {"%2:v2 = create %1, %0\nuse %2", 1},
           {"%2:v3 = create 7:v1, %0, %1\nuse %2", 2},
           {"%2:v3 = create %0, %1, 7:v1\nuse %2\n%3:v3 = create %0, %1, 8:v1\nuse %3", 0},
           {"%2:v2 = create %0, undef:v1\nuse %2, %1", 0},
           {"%2:v2 = create %0, 0:v1\nuse %2, %1", 1},
           {"%2:v2 = create %0, %1\n%3:v2 = insert %2, %0 offset=4\nuse %3", 1},
           {"%2:v2 = load\n%3:v1, %4:v1 = split %2\n%5:v2 = create %4, %3\nuse %5", 1},
           {"%2:s1 = load\n%3:v1 = copy %2\nuse %3, %2", 0},
           {"%2:s1{fixed=s1}, %3:s1{fixed=s2} = load\n%4:s2 = create %2, %3\nuse %4", 2},
           {"%2:bool{fixed=scc} = cmp\n%3:bool{fixed=scc} = cmp\nuse %2{fixed=scc}\nuse "
            "%2{fixed=scc}",
            2},
       }) {
    EXPECT_EQ(optimum_of(kTwoInputs + code + "\nexit"), optimum) << code;
  }
}

TEST(FewestMoves, OfPhisAndLoops) {
  const auto loop = [](const char* phis, const char* body) {
    return fmt::format("bb0 -> bb1:\n%0:v1, %1:v1 = start\njump\nbb1 -> bb1, bb2:\n{}\n{}\n"
                       "%9:s1 = cond\nbranch %9\nbb2:\nexit",
                       phis, body);
  };
  EXPECT_EQ(
      optimum_of(loop("%2:v1 = phi bb0: %0, bb1: %3\n%3:v1 = phi bb0: %1, bb1: %2", "use %2")), 2);
  EXPECT_EQ(optimum_of(loop("%2:v1 = phi bb0: %0, bb1: %3", "%3:v1 = op %2, %0")), 1);
  EXPECT_EQ(optimum_of(loop("%2:v1 = phi bb0: 5:v1, bb1: %3", "%3:v1 = op %2")), 0);
  // Equal values share a register, whatever they are called.
  EXPECT_EQ(optimum_of(loop("%2:v1 = phi bb0: %0, bb1: %3\n%3:v1 = phi bb0: %0, bb1: %2",
                            "use %0, %2, %3")),
            0);
  EXPECT_EQ(optimum_of(loop("%2:v1 = phi bb0: %0, bb1: %4\n%3:v1 = phi bb0: %0, bb1: %4",
                            "%4:v1 = op %2, %3")),
            0);
  const fuzz::AllocationProof wild = proof_of(
      loop("%2:v1 = phi bb0: undef:v1, bb1: %0", "use %0, %2\nuse %0{fixed=v0}, %0{fixed=v1}"));
  EXPECT_FALSE(wild.optimum);
  EXPECT_THAT(wild.reason, HasSubstr("undefined operands"));
}

TEST(FewestMoves, NamesWhatItDoesNotCover) {
  const std::string swap = "\nuse %0{fixed=v1}, %1{fixed=v0}\nexit";
  for (const auto& [code, name] :
       {std::pair("%2:v2b = cvt", "parts of a dword"), std::pair("%2:lv1 = op", "linear"),
        std::pair("%2:v1 = mov 1 pure", "pure"), std::pair("exec = wqm", "exec")}) {
    const fuzz::AllocationProof proof = proof_of((kTwoInputs + code).append(swap));
    EXPECT_EQ(proof.verdict, ProofVerdict::undecided);
    EXPECT_THAT(proof.reason, HasSubstr(name));
  }
  const fuzz::AllocationProof hurried = proof_of(kTwoInputs + swap, 1);
  EXPECT_EQ(hurried.verdict, ProofVerdict::undecided);
  EXPECT_THAT(hurried.reason, HasSubstr("resource limit"));
  const fuzz::AllocationProof spilled =
      proof_of("limit vgprs=2\n" + kTwoInputs + "%2:v1 = op\nuse %2\nuse %0, %1\nexit");
  EXPECT_EQ(spilled.verdict, ProofVerdict::undecided);
  EXPECT_THAT(spilled.reason, HasSubstr("without spilling"));
}

/// Straight code in four VGPRs. Each step reads a row of values, and then writes one.
struct RowProgram {
  static constexpr unsigned kFile = 4;
  struct Step {
    std::vector<unsigned> row;
    std::optional<unsigned> fixed; ///< Of the result.
    bool is_tied = false;
  };
  std::vector<Step> steps; ///< Step N defines the value N.

  explicit RowProgram(uint64_t seed) : steps(7) {
    fuzz::Dice dice(seed);
    for (unsigned i = 0; i < steps.size(); ++i) {
      for (unsigned count = i == 0 ? 0 : dice.between(1, 2); count != 0; --count) {
        steps[i].row.push_back(i - 1 - dice.below(std::min(i, 2U)));
      }
      steps[i].is_tied = i != 0 && dice.percent(30);
      steps[i].fixed =
          !steps[i].is_tied && dice.percent(50) ? std::optional(dice.below(kFile)) : std::nullopt;
    }
  }

  [[nodiscard]] std::string text() const {
    std::string code = "limit vgprs=4\noptions no-spill\nbb0:\n";
    for (unsigned i = 0; i < steps.size(); ++i) {
      const Step& step = steps[i];
      code += i == 0 ? ""
                     : fmt::format("%{}:v{} = create %{}\n", 100 + i, step.row.size(),
                                   fmt::join(step.row, ", %"));
      code += fmt::format(
          "%{}:v1{} = op{}\n", i,
          step.is_tied ? "{tied=0}" : (step.fixed ? fmt::format("{{fixed=v{}}}", *step.fixed) : ""),
          i == 0 ? "" : fmt::format(" %{}", 100 + i));
    }
    return code + "exit";
  }

  /// By trying every content of the file at every step.
  [[nodiscard]] int fewest_moves() const {
    using File = std::array<unsigned, kFile>;
    std::map<File, int> costs{{File{99, 99, 99, 99}, 0}};
    for (unsigned i = 0; i < steps.size(); ++i) {
      const Step& step = steps[i];
      std::map<File, int> next;
      for (const auto& [before, cost] : costs) {
        for (unsigned choice = 0; choice < 256; ++choice) {
          File file{};
          int moves = cost;
          for (unsigned r = 0; r < kFile; ++r) {
            file.at(r) = before.at(choice >> (2 * r) & 3);
            moves += file.at(r) != before.at(r) ? 1 : 0;
          }
          for (unsigned start = 0; start + step.row.size() <= kFile; ++start) {
            for (unsigned to = 0;
                 to < kFile && std::equal(step.row.begin(), step.row.end(), file.begin() + start);
                 ++to) {
              File after = file;
              after.at(to) = i;
              if (to == (step.is_tied ? start : step.fixed.value_or(to))) {
                int& least = next.try_emplace(after, moves).first->second;
                least = std::min(least, moves);
              }
            }
          }
        }
      }
      costs = std::move(next);
    }
    return std::ranges::min_element(costs, {}, [](const auto& entry) { return entry.second; })
        ->second;
  }
};

TEST(FewestMoves, AgreeWithAnExhaustiveSearch) {
  std::set<int> optima;
  for (uint64_t seed = 0; seed < 8; ++seed) {
    const RowProgram program(seed);
    const int fewest = program.fewest_moves();
    EXPECT_EQ(optimum_of(program.text()), fewest) << program.text();
    optima.insert(fewest);
  }
  EXPECT_GE(optima.size(), 3U);
}

// The search is not told how well the allocator does, so clauses that forbid too much would show.
TEST(FewestMoves, AreNeverAboveAnAllocationOfAGeneratedProgram) {
  const fuzz::FormatRow& format = fuzz::rp_format();
  fuzz::HarnessSettings settings{.machine = {.vgpr_limit = 10, .sgpr_limit = 12}};
  for (const char* name : {"narrow-value",      "wide-tuple",    "linear-value", "exec-operand",
                           "offsets",           "update",        "pure",         "fixed-copy",
                           "shuffle",           "exec-phi",      "divergent-if", "divergent-loop",
                           "wave-code",         "spare-markers", "jump-scratch", "branch-extras",
                           "many-predecessors", "many-operands", "wide-phi",     "smaller-tie"}) {
    settings.switches.at(static_cast<size_t>(std::ranges::find(format.features, name) -
                                             format.features.begin())) = fuzz::Switch::off;
  }
  unsigned compared = 0;
  for (uint64_t seed = 0; seed < 120; ++seed) {
    const std::string text = format.make(settings)->generate(seed, 0, 6).text;
    const ir::Program input = ir::parse_program(text);
    alloc::Allocator allocator;
    const verifier::MoveCounts counts = allocator.allocate(input)
                                            ? verifier::count_moves(input, allocator.assigned())
                                            : verifier::MoveCounts{.spills = 1};
    if (counts.spills != 0) {
      continue;
    }
    const auto moved = static_cast<unsigned>(counts.moved_dwords);
    const verifier::FewestMoves fewest = verifier::find_fewest_moves(input, moved + 1, 0, 500'000);
    EXPECT_LE(fewest.lower_bound, moved) << text;
    EXPECT_THAT(fewest.reason, testing::Not(HasSubstr("spilling"))) << text;
    if (fewest.witness) {
      EXPECT_THAT(verifier::Judge().judge(input, *fewest.witness), testing::IsEmpty()) << text;
      ++compared;
    }
  }
  EXPECT_GE(compared, 80U);
}

/// `REGPROOF_ALL_OPTIMA` takes them all.
TEST(FewestMoves, AreThoseOfAnotherEncoder) {
  if (std::string_view(REGPROOF_REAL_DATA).empty()) {
    GTEST_SKIP() << "no real data";
  }
  std::istringstream table(fuzz::read_file(REGPROOF_REAL_DATA "/moves/optima/optima.tsv"));
  std::string file;
  std::getline(table, file);
  unsigned proved = 0;
  for (int optimum = 0;
       table >> file >> optimum && (proved < 8 || std::getenv("REGPROOF_ALL_OPTIMA") != nullptr);
       ++proved) {
    EXPECT_EQ(optimum_of(fuzz::read_file(REGPROOF_REAL_DATA "/moves/optima/" + file)), optimum)
        << file;
  }
  EXPECT_GE(proved, 8U);
}

using ProveAllocation = Sandbox;

TEST_F(ProveAllocation, JudgesAnyAllocatorsOutput) {
  const std::string head = "regproof 1\ntarget gfx9\n";
  const std::string assigned =
      head + "stage assigned\nuses vgprs=3 sgprs=0\nbb0:\n#0 v0, v1 = start\n";
  write("in.rp", head + kTwoInputs + "use %0{fixed=v2}, %1\nexit\n");
  write("detour.rp", assigned + "v2, v0 = copy v0, v1\n#1 use v2, v0\n#2 exit\n");
  write("wrong.rp", assigned + "#1 use v2, v1\n#2 exit\n");
  const Ran beaten = run("regproof prove in.rp detour.rp --allocation --json -o best.rp");
  EXPECT_EQ(beaten.status, 1);
  EXPECT_EQ(beaten.json()["verdict"], "beaten");
  EXPECT_EQ(beaten.json()["moves"], 2);
  EXPECT_EQ(beaten.json()["optimum"], 1);
  EXPECT_EQ(run("regproof check in.rp best.rp").status, 0);
  EXPECT_EQ(run("regproof prove in.rp best.rp --allocation").status, 0);
  EXPECT_THAT(run("regproof prove in.rp wrong.rp --allocation").out, HasSubstr("FAILED: flow/"));
  const Ran hurried = run("regproof prove in.rp --allocation --limit 1 --json");
  EXPECT_EQ(hurried.status, 3);
  EXPECT_TRUE(hurried.json()["optimum"].is_null());
  EXPECT_EQ(run("regproof reduce in.rp --allocation").status, 2);
}

TEST_F(ProveAllocation, ReducesAProgramWhileItStaysBeaten) {
  uint64_t seed = 0;
  while (proof_of(RowProgram(seed).text()).verdict != ProofVerdict::beaten) {
    ASSERT_LT(++seed, 500U);
  }
  write("big.rp", "regproof 1\ntarget gfx9\n" + RowProgram(seed).text());
  EXPECT_LE(run("regproof reduce big.rp --allocation -o small.rp --json").json()["instructions"],
            9);
  EXPECT_EQ(run("regproof prove small.rp --allocation --json").json()["verdict"], "beaten");
}

} // namespace
} // namespace regproof::test
