// These need llc-22 and the plug-in, and skip without them.
#include "fuzz/campaign/suppressions.h"
#include "fuzz/core/user_error.h"
#include "fuzz/formats/ll/module.h"
#include "fuzz/formats/table.h"
#include "fuzz/subjects/llvm/llc.h"
#include "tests/cli/sandbox.h"

#include <set>

namespace regproof::test {
namespace {

using testing::HasSubstr;

class LlvmIr : public Sandbox {
protected:
  void SetUp() override {
    Sandbox::SetUp();
    if (std::string_view(REGPROOF_LLC_22).empty() ||
        !std::filesystem::exists(REGPROOF_BINARY_DIR "/regproof-llvm-22.so")) {
      GTEST_SKIP() << "there is no llc-22 with the plug-in";
    }
  }

  /// For the tests of faults, which another build of LLVM may have fixed.
  bool has_recorded_version() {
    return run("llc-22 --version").out.find("22.1.8") != std::string::npos;
  }

  static std::string known_fault(std::string_view name) {
    return fuzz::read_file(fmt::format("{}/corpus/llvm/{}", REGPROOF_SOURCE_DIR, name));
  }

  Ran fuzz_briefly(std::string_view options) {
    return run(fmt::format(
        "regproof fuzz --llc llc-22 --format ll --jobs 1 --seed 1 --reduce-time 0 --json {}",
        options));
  }
};

TEST_F(LlvmIr, CasesAndTheirMutantsAreValidAndHaveNoUndefinedBehaviour) {
  const auto format = fuzz::ll_format().make({});
  std::set<std::string> declarations;
  std::string functions;
  for (uint64_t seed = 0; seed < 400; ++seed) {
    std::string text = format->generate(seed, 0, {}).text;
    for (uint64_t round = 0; round < seed % 4; ++round) {
      text = format->mutate(text, seed + round).text;
    }
    for (const auto& [name, own] : {std::pair("@f(", "@f{}("), std::pair("@ext(", "@ext{}(")}) {
      for (size_t at = 0; (at = text.find(name, at)) != std::string::npos;) {
        text.replace(at, std::strlen(name), fmt::format(fmt::runtime(own), seed));
      }
    }
    functions += text;
  }
  write("all.ll", functions);
  // The lint pass reports what it can tell to be undefined, such as a branch on poison.
  const Ran ran =
      run("opt-22 -mtriple=amdgcn-amd-amdhsa -passes=verify,lint -disable-output all.ll");
  EXPECT_EQ(ran.status, 0) << ran.err.substr(0, 2000);
  EXPECT_THAT(ran.err, testing::Not(HasSubstr("Undefined")));
}

TEST_F(LlvmIr, AReducedFindingIsReadyToFile) {
  if (!has_recorded_version()) {
    GTEST_SKIP() << "no fault is recorded for this LLVM";
  }
  std::string text = known_fault("reload-inside-whole-wave-code.ll");
  text.insert(text.find("  ret void"), "  %more = call i32 asm sideeffect \"; more\", \"=s\"()\n");
  write("big.ll", text);
  const nlohmann::json result = run("regproof reduce big.ll -o small.ll --json").json();
  EXPECT_EQ(result["findings"][0]["signature"], "wrong-code/greedy/whole-wave-write");
  EXPECT_THAT(read("small.ll"), testing::StartsWith("; RUN: llc-22 "));
  EXPECT_THAT(read("small.ll"), testing::Not(HasSubstr("%more")));
  for (const char* part : {"LLVM's verifiers accept it", "while all lanes are on",
                           "define amdgpu_kernel", "; <<< goes wrong in lane",
                           "; <<< writes the wrong", "; vvv goes wrong in lane", "s_endpgm"}) {
    EXPECT_THAT(read("small.ll.report.md"), HasSubstr(part));
  }
  EXPECT_THAT(read("small.ll.one-pass.mir"), HasSubstr("-start-before=greedy,2"));
  EXPECT_EQ(run("regproof replay small.ll.one-pass.mir --json").json()["findings"][0]["signature"],
            "wrong-code/greedy/whole-wave-write");
}

TEST_F(LlvmIr, AWrongIntervalIsBlamedOnThePassThatMadeIt) {
  if (!has_recorded_version()) {
    GTEST_SKIP() << "no fault is recorded for this LLVM";
  }
  // LLVM's verifiers accept all three.
  for (const auto& [name, misled] :
       {std::pair("renaming-loses-lane", "rename-independent-subregs"),
        std::pair("renaming-adds-implicit-def", "rename-independent-subregs"),
        std::pair("allocator-reuses-live-part", "greedy")}) {
    write("case.mir", known_fault(fmt::format("{}.mir", name)));
    const nlohmann::json finding =
        run("regproof check case.mir --llc llc-22 --json").json()["findings"][0];
    EXPECT_EQ(finding["signature"], "wrong-code/register-coalescer/undefined-insert") << name;
    EXPECT_THAT(finding["message"].get<std::string>(),
                HasSubstr(fmt::format("{} acts on", misled)));
  }
}

TEST_F(LlvmIr, AWrongIntervalExcusesNothingBehindWholeQuadMode) {
  if (!has_recorded_version()) {
    GTEST_SKIP() << "no fault is recorded for this LLVM";
  }
  std::string text = known_fault("allocator-reuses-live-part.mir");
  text.insert(text.rfind("    S_ENDPGM"),
              "    %10:sreg_32 = S_MOV_B32 0\n"
              "    early-clobber %11:sreg_32 = STRICT_WWM %10, implicit $exec\n"
              "    S_NOP 5, implicit %11\n");
  write("case.mir", text);
  for (const std::string options : {"", "--allow wrong-claim"}) {
    const nlohmann::json finding =
        run("regproof check case.mir --llc llc-22 --json " + options).json()["findings"][0];
    EXPECT_EQ(finding["signature"], "wrong-code/register-coalescer/undefined-insert") << options;
  }
}

// The shuffle leaves element 4 undefined, and the coalescer has its register hold another value
// there.
TEST_F(LlvmIr, WhatIsUndefinedStaysSoBehindWholeQuadMode) {
  write("case.ll",
        R"ll(; RUN: llc-22 -mtriple=amdgcn-amd-amdpal -mcpu=gfx1100 -mattr=+real-true16 -o - %s
define amdgpu_ps void @f(i32 %v0) "amdgpu-num-sgpr"="61" {
entry:
  %s6 = icmp slt i32 0, 36
  call void @llvm.amdgcn.wqm.demote(i1 %s6)
  %s22 = call <8 x i32> asm sideeffect "; def $0", "=s"()
  %sp24 = shufflevector <8 x i32> %s22, <8 x i32> %s22, <8 x i32> <i32 14, i32 14, i32 4, i32 4, i32 poison, i32 15, i32 2, i32 6>
  call void asm sideeffect "; use $0", "s"(<8 x i32> %sp24)
  br label %loop
loop:
  %vp30 = phi i32 [ 0, %entry ], [ %v0, %loop ]
  %v34 = icmp ne i32 %v0, 0
  br i1 %v34, label %loop, label %done
done:
  call void asm sideeffect "; use $0", "v"(i32 %vp30)
  ret void
}
)ll");
  const Ran ran = run("regproof replay case.ll");
  EXPECT_EQ(ran.status, 0) << ran.out << ran.err;
}

// The coalescer joins both phis into one part of the tuple of arguments, and erases the
// IMPLICIT_DEF. So on the edge from then14 that part seems to keep %s2.
constexpr const char* kUndefinedOnOneEdge =
    R"ll(; RUN: llc-22 -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1010 -o - %s
define amdgpu_kernel void @f(i32 %s0, i32 %s1, i32 %s2) {
entry:
  %s10 = icmp slt i32 %s0, 24
  br i1 %s10, label %then14, label %join15
then14:
  %v19 = call i32 @llvm.amdgcn.strict.wwm.i32(i32 0)
  %v20 = icmp slt i32 %v19, 14
  br i1 %v20, label %join25, label %else26
else26:
  %s28 = sub i32 %s0, %s1
  br label %join25
join25:
  %vp22 = phi i32 [ poison, %then14 ], [ %s28, %else26 ]
  br label %join15
join15:
  %vp11 = phi i32 [ %vp22, %join25 ], [ %s2, %entry ]
  call void asm sideeffect "; use $0", "v"(i32 %vp11)
  ret void
}
)ll";

TEST_F(LlvmIr, WhatIsUndefinedOnOneEdgeStaysSoBehindWholeQuadMode) {
  write("case.ll", kUndefinedOnOneEdge);
  const Ran ran = run("regproof check case.ll --llc llc-22");
  EXPECT_EQ(ran.status, 0) << ran.out << ran.err;
  EXPECT_THAT(ran.out, HasSubstr("1 proved"));
}

TEST_F(LlvmIr, AnUndefinedEdgeExcusesNoLossOnAnother) {
  if (!has_recorded_version()) {
    GTEST_SKIP() << "the edits are for the registers of another LLVM";
  }
  write("case.ll", kUndefinedOnOneEdge);
  const auto findings_after = [this](std::string_view edit) {
    write("llc", fmt::format("#!/bin/bash\nset -o pipefail\nllc-22 \"$@\" | sed '{}'\n", edit));
    std::filesystem::permissions(path("llc"), std::filesystem::perms::owner_all);
    return run("regproof check case.ll --llc ./llc").out;
  };
  EXPECT_THAT(findings_after("s/$sgpr2 = S_SUB_I32/$sgpr3 = S_SUB_I32/"),
              testing::AllOf(HasSubstr("wrong-code/"), HasSubstr("bb.0 bb.1 bb.2 bb.4")));
  EXPECT_THAT(findings_after(R"(/S_CMP_GT_I32 $sgpr0/a\    $sgpr2 = COPY $sgpr1 ;)"),
              testing::AllOf(HasSubstr("wrong-code/"), HasSubstr("bb.0 bb.4")));
  // A live interval that calls the defined edge undefined too is not believed.
  EXPECT_THAT(findings_after(R"(/%19.sub2 = S_SUB/a\    %19.sub2 = IMPLICIT_DEF &"not live" ;)"),
              HasSubstr("/register-coalescer/live-interval"));
}

TEST_F(LlvmIr, ATiedMultiplyAddMayBeUntiedAndComputedAgain) {
  write("case.ll",
        R"ll(; RUN: llc-22 -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1030 -mattr=+wavefrontsize64 -o - %s
define void @f() "amdgpu-num-vgpr"="32" {
entry:
  %v37 = call float asm sideeffect "; def $0", "=v"()
  %v38 = call float @llvm.fma.f32(float %v37, float %v37, float %v37)
  %v46 = call float @llvm.fma.f32(float %v37, float %v38, float %v38)
  %s49 = call i32 asm sideeffect "; def $0 from $1", "=s,v"(float %v46)
  %v53 = call float @llvm.fma.f32(float %v38, float %v46, float %v46)
  call void asm sideeffect "; busy", "~{v[0:1]},~{v[2:3]},~{v[4:5]},~{v[6:7]},~{v[8:9]},~{v[10:11]},~{v[12:13]},~{v[14:15]},~{v[16:17]},~{v[18:19]},~{v[20:21]},~{v[22:23]},~{v[24:25]},~{v[26:27]},~{v[28:29]}"()
  br label %loop67
loop67:
  %v76 = icmp ne i32 %s49, 0
  br i1 %v76, label %loop67, label %done68
done68:
  call void asm sideeffect "; use $0", "v"(float %v53)
  call void asm sideeffect "; use $0", "v"(float %v37)
  ret void
}
)ll");
  const Ran ran = run("regproof replay case.ll");
  EXPECT_EQ(ran.status, 0) << ran.out << ran.err;
}

TEST_F(LlvmIr, APartOfARecomputedResultMayBeNoted) {
  write("case.ll", R"ll(; RUN: llc-22 -mtriple=amdgcn-amd-amdhsa -mcpu=gfx90a -o - %s
declare i32 @ext(i32)
define i32 @f(<2 x i32> %v2) {
entry:
  %v4 = shufflevector <2 x i32> %v2, <2 x i32> %v2, <2 x i32> <i32 1, i32 0>
  %v67 = extractelement <2 x i32> %v4, i32 0
  %s76 = call i32 asm sideeffect "; def $0", "=s"()
  %s78 = icmp slt i32 %s76, 48
  br i1 %s78, label %then80, label %join81
then80:
  %v82 = call i32 @ext(i32 %v67)
  br label %join81
join81:
  call void asm sideeffect "; use $0", "v"(<2 x i32> %v2)
  call void asm sideeffect "; use $0", "v"(<2 x i32> %v4)
  ret i32 zeroinitializer
}
)ll");
  const Ran ran = run("regproof replay case.ll");
  EXPECT_EQ(ran.status, 0) << ran.out << ran.err;
}

TEST_F(LlvmIr, AnInvariantLoadThatWasSunkMayBeRepeated) {
  write("case.ll",
        R"ll(; RUN: llc-22 -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 -mattr=+real-true16 -o - %s
declare i32 @ext(i32)
define amdgpu_kernel void @f(i32 %s1, <2 x i32> %s2) "amdgpu-num-sgpr"="59" {
entry:
  %v7 = call i32 asm sideeffect "; def $0", "=v"()
  %v9 = icmp slt i32 %v7, 35
  br i1 %v9, label %then12, label %join13
then12:
  %v14 = call i64 asm sideeffect "; def $0", "=v"()
  br label %join13
join13:
  br label %loop46
loop46:
  %s53 = icmp ne i32 %s1, 0
  br i1 %s53, label %loop46, label %loop19
loop19:
  %v26 = call i32 @ext(i32 %s1)
  br i1 %v9, label %then39, label %join40
then39:
  call void asm sideeffect "; use $0", "v"(<2 x i32> %s2)
  br label %join40
join40:
  call void asm sideeffect "; busy", ""()
  br label %loop19
}
)ll");
  const Ran ran = run("regproof replay case.ll");
  EXPECT_EQ(ran.status, 0) << ran.out << ran.err;
}

TEST_F(LlvmIr, ACaseThatIsNoTextIsAnErrorAndNoFinding) {
  for (const std::string name : {"case.ll", "case.mir"}) {
    write(name, std::string("; RUN: llc-22 -mcpu=gfx900\n") + '\0');
    const Ran ran = run("regproof replay " + name);
    EXPECT_EQ(ran.status, 2) << ran.out;
    EXPECT_THAT(ran.err, HasSubstr("zero byte"));
  }
}

TEST_F(LlvmIr, ACampaignKeepsCasesThatShowSomethingNew) {
  const nlohmann::json guided = fuzz_briefly("--time 0.01 --dir guided").json();
  const nlohmann::json& coverage = guided["harnesses"]["llc-22-ll"]["coverage"];
  EXPECT_GE(guided["reach"]["outcomes"]["passed"]["total"], 40);
  EXPECT_GT(coverage["edges"], coverage["corpus"]);
  EXPECT_GT(coverage["corpus"], 5);
  EXPECT_LT(coverage["corpus"], guided["harnesses"]["llc-22-ll"]["executions"]);
  EXPECT_EQ(fuzz::list_files(path("guided/corpus"), [](auto&) { return true; }).size(),
            coverage["corpus"]);
  EXPECT_EQ(run("regproof replay --llc llc-22 guided/corpus/llc-22-ll/$(ls guided/corpus/llc-22-ll "
                "| head -1)")
                .status,
            0);
  EXPECT_EQ(fuzz_briefly("--time 0.01 --dir plain --unguided")
                .json()["harnesses"]["llc-22-ll"]["coverage"]["corpus"],
            0);
}

TEST_F(LlvmIr, ACampaignVariesTheUsersKernels) {
  write("seeds/deep/kernel.LL", fuzz::read_file(REGPROOF_SOURCE_DIR "/corpus/examples/kernel.ll"));
  unsigned seconds = 1; // A busy machine needs more.
  ASSERT_TRUE(eventually([&] {
    const nlohmann::json outcomes =
        fuzz_briefly(fmt::format("--time {} --seeds seeds --off cap,clobber,tuple", seconds *= 2))
            .json()["reach"]["outcomes"];
    EXPECT_FALSE(outcomes.contains("invalid-input"));
    return outcomes.contains("from-seeds");
  }));
  write("seeds/cut.ll", "define void @f() {\n");
  EXPECT_THAT(fuzz_briefly("--seeds seeds --time 0.01").out, HasSubstr("cut.ll: no function"));
  write("empty/notes.txt", "");
  EXPECT_THAT(fuzz_briefly("--seeds empty").out, HasSubstr("holds no .ll file"));
  EXPECT_EQ(fuzz_briefly("--seeds seeds --unguided").status, 2);
}

TEST_F(LlvmIr, AnLlcWithoutThePluginKeepsToMir) {
  if (run("llc-19 --version").status != 0) {
    GTEST_SKIP() << "there is no llc-19";
  }
  const Ran both = run("regproof fuzz --llc llc-19 --time 0.01 --jobs 1 --reduce-time 0 --json "
                       "--off cap,branch,commute");
  EXPECT_THAT(both.err, HasSubstr("LLVM IR is left out"));
  EXPECT_EQ(both.json()["harnesses"].size(), 1);
  const Ran only = run("regproof fuzz --llc llc-19 --format ll");
  EXPECT_EQ(only.status, 2);
  EXPECT_THAT(only.err, HasSubstr("cannot load the plug-in"));
}

TEST(KnownCauses, AreThoseOfTheCorpus) {
  const std::string folder = REGPROOF_SOURCE_DIR "/corpus/llvm";
  const fuzz::Suppressions known(folder + "/known-causes.txt");
  std::string cases;
  for (const std::string& file : fuzz::list_files(folder, fuzz::is_case_file)) {
    const std::string text = fuzz::read_file(file);
    std::istringstream lines(text);
    std::string signature;
    for (unsigned line = 0; line < 3; ++line) {
      std::getline(lines, signature);
    }
    EXPECT_TRUE(known.covers(signature.substr(2))) << file;
    cases += text;
  }
  std::istringstream patterns(fuzz::read_file(folder + "/known-causes.txt"));
  for (std::string line; std::getline(patterns, line);) {
    const std::string pattern = line.substr(0, line.find_first_of(" #"));
    EXPECT_TRUE(pattern.empty() || cases.find(' ' + pattern + '\n') != std::string::npos)
        << pattern;
  }
}

} // namespace
} // namespace regproof::test
