// `regproof check KERNEL --llc`, as users run it.
#include "fuzz/formats/ll/run_line.h"
#include "tests/kernels/support.h"

namespace regproof::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr const char* kExample = REGPROOF_SOURCE_DIR "/corpus/examples/kernel.ll";

class CheckKernel : public WithPlugin {
protected:
  Ran check(const std::string& words) { return run("regproof check --llc llc-22 " + words); }

  static std::string known_fault(std::string_view file) {
    return fmt::format("'{}/corpus/llvm/{}'", REGPROOF_SOURCE_DIR, file);
  }
};

TEST(RunLine, TakesOnlyWhatShapesTheCompile) {
  const llvm::RunLine line =
      llvm::read_run_line("; RUN: opt -O3 %s | llc -march=r600\r\n"
                          "; RUN: not llc --mtriple amdgcn-- -mattr=\"+a,-b\" -load evil.so \\\r\n"
                          "; RUN:   -O0 -stats-file=x -amdgpu-dump-to=x -o out < %s | FileCheck "
                          "-check-prefix=A %s\r\n");
  EXPECT_THAT(line.options, ElementsAre("-mtriple=amdgcn--", "-mattr=+a,-b", "-O0"));
  EXPECT_THAT(line.left_out, ElementsAre("-load", "-stats-file=x", "-amdgpu-dump-to=x"));
}

TEST_F(CheckKernel, ProvesEachWayToCompile) {
  for (const char* options :
       {"", "--target gfx942", "--target gfx1201 --wave 64", "--target gfx1030", "-- -O0",
        "-- -global-isel", "-- -enable-misched=0 -verify-machineinstrs",
        "-- -vgpr-regalloc=basic"}) {
    const Ran ran = check(fmt::format("'{}' --json {}", kExample, options));
    EXPECT_EQ(ran.status, 0) << options << ran.out;
    EXPECT_EQ(ran.json()["functions"]["proved"], 3) << options << ran.out;
  }
}

TEST_F(CheckKernel, LeavesTheCodeAsItWas) {
  ASSERT_EQ(check(fmt::format("'{}' -- -o watched.s", kExample)).status, 0);
  const Ran alone =
      run(fmt::format("llc-22 -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 < '{}'", kExample));
  EXPECT_THAT(alone.out, HasSubstr("s_endpgm"));
  EXPECT_EQ(read("watched.s"), alone.out);
}

TEST_F(CheckKernel, TakesFoldersBitcodeAndFilesAsTheyAreSaved) {
  const std::string text = fuzz::read_file(kExample);
  std::string windows = "\xEF\xBB\xBF";
  for (const char c : text) {
    windows += c == '\n' ? std::string("\r\n") : std::string(1, c);
  }
  write("all/deeper/a b;.LL", windows);
  write("all/notes.txt", "not a kernel");
  ASSERT_EQ(run(fmt::format("llvm-as-22 '{}' -o all/b.bc", kExample)).status, 0);
  const nlohmann::json result = check("all --jobs 2 --target gfx900 --json").json();
  EXPECT_EQ(result["files"], 2);
  EXPECT_EQ(result["functions"]["proved"], 6);
  EXPECT_EQ(result["verdicts"][0]["file"], "all/b.bc");
}

TEST_F(CheckKernel, AFindingSaysWhereAndInWhichLane) {
  const Ran ran =
      check(known_fault("reload-inside-whole-wave-code.ll") + " --json --html page.html");
  ASSERT_EQ(ran.status, 1);
  const nlohmann::json finding = ran.json()["findings"][0];
  EXPECT_EQ(finding["rule"], "wrong-code");
  EXPECT_EQ(finding["function"], "f");
  EXPECT_EQ(finding["pass"], "greedy");
  EXPECT_THAT(
      finding["message"].get<std::string>(),
      testing::ContainsRegex(
          "output: .*INLINEASM.*written by: .*SI_SPILL_V32_RESTORE.*lane [0-9]+ ran: +bb.0"));
  EXPECT_THAT(read("page.html"),
              testing::AllOf(HasSubstr("<svg"), HasSubstr("SI_SPILL_V32_RESTORE")));
}

TEST_F(CheckKernel, GivesEachKnownFaultItsPass) {
  for (const auto& [file, signature] : std::initializer_list<std::pair<const char*, const char*>>{
           {"live-mask-folded-to-exec.ll", "wrong-code/si-optimize-exec-masking-pre-ra"},
           {"remat-under-narrower-mask.mir", "wrong-code/machine-scheduler/inactive-lane"},
           {"spill-above-exec-restore.mir", "wrong-code/greedy"},
           {"whole-wave-split-drops-lane.ll", "wrong-code/greedy"},
           {"fold-of-wrong-half.mir", "wrong-code/twoaddressinstruction"},
           {"undef-read-in-then-arm.mir", "verifier/phi-node-elimination/"},
           {"greedy-crash.mir", "crash/greedy/"}}) {
    const Ran ran = check(known_fault(file));
    EXPECT_EQ(ran.status, 1) << file;
    EXPECT_THAT(ran.out, HasSubstr(std::string("FAILED: ") + signature)) << file;
  }
  EXPECT_EQ(check(known_fault("remat-under-narrower-mask.mir") + " --allow inactive-lane").status,
            0);
}

TEST_F(CheckKernel, WhatWasNotJudgedIsNoPass) {
  write("bad.ll", "define void @f( {\n");
  write("empty.ll", "declare void @f()\n");
  write("full.ll", "define amdgpu_kernel void @f() \"amdgpu-num-vgpr\"=\"4\" {\n"
                   "  %a = call <8 x i32> asm sideeffect \"\", \"=v\"()\n  ret void\n}\n");
  EXPECT_EQ(check("bad.ll").status, 2);
  EXPECT_EQ(check("missing.ll").status, 2);
  EXPECT_EQ(check("empty.ll").status, 3);
  EXPECT_GE(check("full.ll --target gfx900").status, 2);
  EXPECT_EQ(check(fmt::format("'{}' -- -stop-after=amdgpu-isel", kExample)).status, 3);
  EXPECT_THAT(run("regproof check bad.ll").err, HasSubstr("--llc"));
}

TEST_F(CheckKernel, AnLlcWithoutThePluginSaysSoAndStillShowsItsOwnReports) {
  if (fuzz::find_program("llc-19").empty()) {
    GTEST_SKIP() << "llc-19 is not installed";
  }
  const Ran ran = run(fmt::format("regproof check '{}' --llc llc-19", kExample));
  EXPECT_EQ(ran.status, 3);
  EXPECT_THAT(ran.err, HasSubstr("cannot load the plug-in"));
  EXPECT_EQ(run("regproof check --llc llc-19 " + known_fault("undef-read-in-then-arm.mir")).status,
            1);
}

TEST_F(CheckKernel, ProvesDarktable) {
  if (std::string_view(REGPROOF_KERNELS).empty()) {
    GTEST_SKIP() << "no real data";
  }
  const Ran ran = check("--json '" REGPROOF_KERNELS "'/darktable/[a-b]*.ll");
  EXPECT_EQ(ran.status, 0);
  EXPECT_GT(ran.json()["functions"]["proved"], 80);
  EXPECT_EQ(ran.json()["functions"]["sampled"], 0);
}

} // namespace
} // namespace regproof::test
