// These need llc-19 or llc-22, and are skipped for a version that is not installed.
#include "fuzz/core/user_error.h"
#include "fuzz/formats/mir/generate.h"
#include "fuzz/subjects/llvm/llc_runner.h"
#include "tests/cli/sandbox.h"
#include "tests/mir/support.h"

namespace regproof::test {
namespace {

namespace llvm = fuzz::llvm;
using testing::HasSubstr;
using testing::StartsWith;

class WithLlc : public Sandbox, public testing::WithParamInterface<std::string> {
protected:
  void SetUp() override {
    Sandbox::SetUp();
    try {
      llc_ = llvm::find_llc(GetParam(), {.timeout = fuzz::Seconds(60)});
    } catch (const fuzz::UserError& error) {
      GTEST_SKIP() << error.what();
    }
  }

  static std::string known_fault(std::string_view name) {
    return fmt::format("{}/corpus/llvm/{}.mir", REGPROOF_SOURCE_DIR, name);
  }

  /// An llc that runs `script` first whenever its input has a tie.
  void write_faulty_llc(std::string_view script) {
    write("llc",
          fmt::format("#!/bin/sh\nif [ \"$1\" != --version ] && grep -q tied-def /dev/stdin; "
                      "then {}; fi\nexec '{}' \"$@\"\n",
                      script, llc_.path));
    std::filesystem::permissions(path("llc"), std::filesystem::perms::owner_all);
  }

  llvm::Llc llc_;
};

std::vector<const mir::Function*> pointers_to(const std::vector<mir::Function>& functions) {
  std::vector<const mir::Function*> batch;
  batch.reserve(functions.size());
  for (const mir::Function& function : functions) {
    batch.push_back(&function);
  }
  return batch;
}

TEST_P(WithLlc, GeneratedFunctionsAreValidAndRaiseNoFalseAlarm) {
  llvm::LlcRunner runner(llc_);
  llvm::FunctionRequest request;
  request.switches[static_cast<size_t>(llvm::Feature::cap)] = fuzz::Switch::on;
  for (const auto& [generation, stop] :
       {std::pair(ir::Generation::gfx9, ""), std::pair(ir::Generation::gfx90a, "greedy,1"),
        std::pair(ir::Generation::gfx11, "register-coalescer")}) {
    std::vector<mir::Function> functions;
    for (request.target = {generation}; functions.size() < 60; ++request.seed) {
      functions.push_back(generate(request));
    }
    llvm::LlcOptions options = llvm::options_for(llvm::target_for({}, generation));
    options.stop_after = stop;
    unsigned right = 0;
    for (const llvm::LlcResult& verdict : runner.run(pointers_to(functions), options)) {
      using enum llvm::LlcOutcome;
      EXPECT_THAT(verdict.outcome,
                  testing::AnyOf(passed, not_proved, out_of_registers, wrong_code, crash))
          << verdict.message;
      right += verdict.outcome == llvm::LlcOutcome::passed ? 1U : 0U;
    }
    EXPECT_GE(right, 55U);
  }
}

TEST_P(WithLlc, ChecksTheFoldOfEachHalfOfAConstant) {
  const std::string wrong = fuzz::read_file(known_fault("fold-of-wrong-half"));
  std::string twin = wrong;
  for (size_t at = 0; (at = twin.find(".sub1", at)) != std::string::npos;) {
    twin.replace(at, 5, ".sub0");
  }
  for (const auto& [text, status] : {std::pair(wrong, 1), std::pair(twin, 0)}) {
    write("in.mir", text);
    write("out.mir", run_llc(llc_, llvm::stated_options(text, {}), text, 1).output);
    EXPECT_EQ(run("regproof check in.mir out.mir").status, status);
  }
  write("odd.mir", replaced(read("out.mir"), "S_ENDPGM 0", "S_ENDPGM $nonsense"));
  const Ran ran = run("regproof check in.mir odd.mir");
  EXPECT_EQ(ran.status, 2);
  EXPECT_THAT(ran.err, testing::ContainsRegex("odd.mir:[0-9]+:14: .*nonsense"));
}

TEST_P(WithLlc, KnownFaultsReplayWithTheirSignatures) {
  unsigned replayed = 0;
  for (const auto& entry :
       std::filesystem::directory_iterator(REGPROOF_SOURCE_DIR "/corpus/llvm")) {
    const std::string text = fuzz::read_file(entry.path());
    // Another build of LLVM may have fixed it.
    if (text.find(fmt::format(" LLVM {}:", llc_.version)) != std::string::npos) {
      const auto replay = [&] {
        const Ran ran = run(fmt::format("regproof replay '{}' --json --timeout 4 --llc {}",
                                        entry.path().native(), GetParam()));
        return ran.status == 1 ? ran.json()["findings"][0]["signature"].get<std::string>()
                               : fmt::format("(status {})", ran.status);
      };
      // Where llc reads stray memory, about one run in fifteen ends in another way.
      unsigned retries = text.find("Varies from run to run:") != std::string::npos ? 10 : 0;
      std::string signature = replay();
      for (; retries != 0 && text.find(' ' + signature + '\n') == std::string::npos; --retries) {
        signature = replay();
      }
      EXPECT_THAT(text, HasSubstr(' ' + signature + '\n')) << entry.path();
      ++replayed;
    }
  }
  if (replayed == 0) {
    GTEST_SKIP() << "no fault is recorded for LLVM " << llc_.version;
  }
}

INSTANTIATE_TEST_SUITE_P(Llvm, WithLlc, testing::Values("llc-19", "llc-22"),
                         [](const auto& version) { return version.param.substr(4); });

/// For what does not depend on the version.
class WithOneLlc : public WithLlc {};

TEST_P(WithOneLlc, ReducesWrongCodeToWhatItNeeds) {
  write("big.mir", replaced(fuzz::read_file(known_fault("fold-of-wrong-half")), "  bb.0:\n",
                            "  bb.5:\n    S_NOP 7, implicit-def %70:sreg_64, implicit-def $scc\n"
                            "    %71:sreg_64 = INSERT_SUBREG %70, undef %72:sreg_32, %subreg.sub0\n"
                            "    S_CBRANCH_SCC1 %bb.0, implicit $scc\n"
                            "  bb.6:\n    S_NOP 8, implicit %71\n  bb.0:\n"));
  const nlohmann::json result =
      run("regproof reduce big.mir -o small.mir --json --llc " + GetParam()).json();
  EXPECT_EQ(result["findings"][0]["signature"], "wrong-code/twoaddressinstruction/wrong-constant");
  EXPECT_LE(result["instructions"], 5);
  EXPECT_THAT(read("small.mir"), StartsWith("# RUN: " + GetParam()));
}

TEST_P(WithOneLlc, ReplaysAFileAsItWasSavedAndNamesWhatLlcCannotRead) {
  const std::string text = fuzz::read_file(known_fault("fold-of-wrong-half"));
  write("saved.mir", "\x1b[31m" + text.substr(0, text.size() - 1));
  EXPECT_THAT(run("regproof replay saved.mir --llc " + GetParam()).out,
              HasSubstr("FAILED: wrong-code/"));
  write("odd.mir", replaced(text, "\nbody:", "\nnonsense: 1\nbody:"));
  const Ran ran = run("regproof replay odd.mir --llc " + GetParam());
  EXPECT_EQ(ran.status, 2);
  EXPECT_THAT(ran.err, HasSubstr("nonsense"));
}

TEST_P(WithOneLlc, IsolatesAFailureThatNamesNoFunction) {
  std::vector<mir::Function> functions;
  for (const char* tie : {"", "", "(tied-def 1)", ""}) {
    functions.push_back(mir::read_functions(
        mir_file(fmt::format("S_NOP 1, implicit-def %0:vgpr_32|S_NOP 2, implicit-def %1:vgpr_32, "
                             "implicit %0{}|S_ENDPGM 0",
                             tie)))[0]);
    functions.back().name += std::to_string(functions.size());
  }
  const auto batch = pointers_to(functions);
  const llvm::LlcOptions options = llvm::options_for({});
  llvm::Llc faulty = llc_;
  faulty.path = path("llc");
  write_faulty_llc("kill -SEGV $$");
  const std::vector<llvm::LlcResult> verdicts = llvm::LlcRunner(faulty).run(batch, options);
  for (size_t i = 0; i < batch.size(); ++i) {
    EXPECT_EQ(verdicts[i].signature(), i == 2 ? "crash/Segmentation-fault" : "passed");
  }

  const auto outcome_alone = [&](std::string_view script) {
    write_faulty_llc(script);
    return llvm::LlcRunner(faulty).run(std::span(batch).subspan(2, 1), options)[0].outcome;
  };
  EXPECT_EQ(outcome_alone("echo nonsense; exit 0"), llvm::LlcOutcome::unread_output);
  faulty.limits.memory_mib = 16;
  EXPECT_EQ(outcome_alone("x=a; for i in $(seq 25); do x=$x$x; done; sleep 100"),
            llvm::LlcOutcome::out_of_memory);
  faulty.limits.timeout = fuzz::Seconds(0.2);
  EXPECT_EQ(outcome_alone("exec sleep 100"), llvm::LlcOutcome::timeout);
}

TEST_P(WithOneLlc, ACampaignKeepsMergesAndSuppressesFindings) {
  // It loses each move of the constant 7, which no verifier of LLVM's can see.
  write("llc", fmt::format("#!/bin/bash\nset -o pipefail\n'{}' \"$@\" | "
                           "sed 's/V_MOV_B32_e32 7,/V_MOV_B32_e32 8,/'\n",
                           llc_.path));
  std::filesystem::permissions(path("llc"), std::filesystem::perms::owner_all);
  const std::string fuzz =
      "regproof fuzz --llc ./llc --time 0.01 --jobs 1 --seed 1 --json "
      "--on constant --off commute,undefined,insert,sequence,scalar,cap,branch ";
  const Ran first = run(fuzz + "--dir first --reduce-time 0");
  ASSERT_EQ(first.status, 1) << first.err;
  const nlohmann::json finding = first.json()["findings"][0];
  EXPECT_EQ(finding["rule"], "wrong-code");
  EXPECT_THAT(finding["message"].get<std::string>(), HasSubstr(" ran: "));
  EXPECT_EQ(first.json()["programs"], 300);

  const nlohmann::json merged = run("regproof merge all first --json").json()["findings"][0];
  EXPECT_EQ(read(merged["file"]), read(finding["file"]));
  EXPECT_EQ(run("regproof replay all/findings --llc ./llc").status, 1);
  EXPECT_EQ(run("regproof replay all/findings --llc " + GetParam()).status, 0);

  EXPECT_THAT(run("regproof report all -o -").out,
              HasSubstr("<h4>The output of llc, along the path of lane"));

  const nlohmann::json reduced = run(fuzz + "--dir reduced").json()["findings"];
  ASSERT_EQ(reduced.size(), 1);
  EXPECT_THAT(reduced[0]["signature"].get<std::string>(), testing::EndsWith("/wrong-constant"));
  EXPECT_EQ(reduced[0]["hits"], finding["hits"]);

  write("known", "# Of the sed script.\r\nwrong-code/*\r\n");
  const Ran quiet = run(fuzz + "--dir quiet --suppress known");
  EXPECT_EQ(quiet.status, 0) << quiet.err;
  EXPECT_EQ(quiet.json()["reach"]["outcomes"]["suppressed"]["total"], finding["hits"]);
  EXPECT_THAT(run("regproof fuzz --llc /bin/true").err, HasSubstr("not llc"));
  EXPECT_THAT(run(fuzz + "--off vcc").out, HasSubstr("MIR has no feature 'vcc'"));
}

INSTANTIATE_TEST_SUITE_P(Llvm, WithOneLlc, testing::Values("llc-19"),
                         [](const auto& version) { return version.param.substr(4); });

} // namespace
} // namespace regproof::test
