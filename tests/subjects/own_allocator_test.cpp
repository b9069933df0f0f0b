#include "fuzz/campaign/folder.h"
#include "fuzz/subjects/command/answer.h"
#include "tests/cli/sandbox.h"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>
#include <csignal>

namespace regproof::test {
namespace {

using testing::HasSubstr;

constexpr const char* kExampleAllocator = REGPROOF_SOURCE_DIR "/corpus/examples/allocator.py";

class OwnAllocator : public Sandbox {
protected:
  void SetUp() override {
    Sandbox::SetUp();
    write("p.rp", "regproof 1\ntarget gfx9\nbb0:\n  %0:v1 = a\n  %1:v1 = b %0\n  c\n"
                  "  sample %0, %1\n  exit\n");
  }

  /// An allocator that refuses everything, but runs `action` when it meets a `sample`.
  void write_allocator(std::string_view action) {
    write("a.sh", fmt::format("while read -r line; do case $line in\n*sample*) {};;\n"
                              "end) echo refuse; echo end;;\nesac; done\n",
                              action));
  }

  std::string signature_of(std::string_view action, std::string_view options = "") {
    write_allocator(action);
    const Ran ran =
        run(fmt::format("regproof replay p.rp --allocator 'sh a.sh' --json {}", options));
    return ran.status == 1 ? ran.json()["findings"][0]["signature"].get<std::string>() : ran.err;
  }

  /// Ends with Ctrl-C, once `done` holds for the folder.
  template <class Done> Ran fuzz_until(const std::string& options, Done done) {
    const auto child = start("exec regproof fuzz --dir c --time 0 --jobs 1 --json " + options, "f");
    EXPECT_TRUE(eventually([&] {
      if (!read("f.err").starts_with("Fuzzing")) {
        return child->status().has_value();
      }
      fuzz::CampaignFolder folder(path("c"), fuzz::CampaignFolder::Access::read);
      return done(folder);
    }));
    child->send(SIGINT);
    return finish(*child, "f");
  }
};

TEST_F(OwnAllocator, EachWayOfFailingHasItsSignature) {
  EXPECT_EQ(signature_of("kill -SEGV $$"), "crash/Segmentation-fault");
  EXPECT_EQ(signature_of("echo \"KeyError: $line\" >&2; exit 1"), "crash/exit/KeyError");
  EXPECT_EQ(signature_of("exit 0"), "protocol/early-exit");
  EXPECT_EQ(signature_of("echo hello"), "protocol/nonsense");
  EXPECT_EQ(signature_of("echo off nothing"), "protocol/unknown-feature");
  EXPECT_EQ(signature_of("echo regproof 1; cat /dev/zero"), "protocol/flood");
  EXPECT_EQ(signature_of("echo regproof 1"), "protocol/unreadable-output");
  EXPECT_EQ(signature_of("printf 'regproof 1\\ntarget gfx9\\nbb0:\\nexit\\nend\\n'"), "form/stage");
  EXPECT_EQ(signature_of("sleep 1000", "--timeout 0.3"), "timeout/allocator");
  EXPECT_EQ(signature_of("exec >&-; yes >&2", "--timeout 0.3"), "timeout/allocator");
  EXPECT_EQ(signature_of("sleep 1000 | { head -c 200M /dev/zero; cat; } | tail -n 1",
                         "--memory 128 --timeout 100"),
            "out-of-memory/allocator");
}

TEST_F(OwnAllocator, ACommandThatCannotStartIsBadUsage) {
  for (const char* command : {"./missing", "./p.rp", "a | (", " "}) {
    const Ran ran = run(fmt::format("regproof fuzz --dir c --allocator '{}'", command));
    EXPECT_EQ(ran.status, 2) << command;
    EXPECT_THAT(ran.err, HasSubstr("allocator"));
    EXPECT_FALSE(std::filesystem::exists(path("c")));
  }
}

TEST_F(OwnAllocator, ACampaignGoesOnAfterCrashesAndReducesThem) {
  write_allocator("kill -ABRT $$");
  const Ran ran = fuzz_until("--allocator 'sh a.sh' --off tuple", [](fuzz::CampaignFolder& folder) {
    const auto findings = folder.findings();
    return !findings.empty() && findings[0].state > fuzz::FindingState::unreduced;
  });
  ASSERT_EQ(ran.status, 1) << ran.err;
  ASSERT_EQ(ran.json()["findings"].size(), 1);
  const nlohmann::json finding = ran.json()["findings"][0];
  EXPECT_EQ(finding["signature"], "crash/Aborted");
  EXPECT_GT(finding["hits"], 1);
  const std::string file = finding["file"];
  EXPECT_LE(std::ranges::count(read(file), '#'), 3) << read(file);
  EXPECT_EQ(run("regproof replay --allocator 'sh a.sh' " + file).status, 1);
  EXPECT_THAT(run("regproof replay " + file).err, HasSubstr("--allocator"));
}

TEST_F(OwnAllocator, AHangAtTheStartIsFoundInARunOfAnyLength) {
  const Ran ran = run("regproof fuzz --allocator 'sleep 1000' --time 0.01 --timeout 0.1 --jobs 1");
  EXPECT_EQ(ran.status, 1);
  EXPECT_THAT(ran.out, HasSubstr("timeout/allocator"));
}

TEST_F(OwnAllocator, RefusingEverythingIsNoPassAndNoFix) {
  write_allocator("kill -ABRT $$");
  const std::string fuzz =
      "regproof fuzz --allocator 'sh a.sh' --time 0.2 --jobs 1 --reduce-time 0";
  ASSERT_EQ(run(fuzz + " --seed 1").status, 1);
  write_allocator(":");
  const Ran resumed = run(fuzz);
  EXPECT_EQ(resumed.status, 1);
  EXPECT_THAT(resumed.out, testing::StartsWith("Note that nothing was verified"));
  EXPECT_THAT(resumed.err, HasSubstr("crash/Aborted stays open"));
  EXPECT_EQ(run(fuzz + " --dir new").status, 3);
  EXPECT_EQ(run("regproof replay p.rp --allocator 'sh a.sh'").status, 3);
}

TEST_F(OwnAllocator, RefusingMostProgramsIsSaidFirst) {
  const Ran ran = fuzz_until(
      fmt::format("--vgprs 6 --seed 1 --on wide-tuple --allocator {}", kExampleAllocator),
      [](fuzz::CampaignFolder& folder) {
        const auto runs = folder.runs();
        return !runs.empty() && runs[0].programs != 0 && runs[0].refusals() > 2 * runs[0].programs;
      });
  EXPECT_EQ(ran.status, 0);
  EXPECT_THAT(ran.json()["warnings"][0].get<std::string>(),
              testing::StartsWith("little was verified"));
}

TEST_F(OwnAllocator, TheExampleKeepsWithinTheSmallestFile) {
  const auto replay = [&](std::string_view last) {
    write("p.rp", fmt::format("regproof 1\ntarget tongapro\nbb0:\n  %0:s16, %1:s16, %2:s16, "
                              "%3:s16, %4:s16, %5:s12, %6:{} = start\n  exit\n",
                              last));
    return run(fmt::format("regproof replay p.rp --json --allocator {}", kExampleAllocator)).json();
  };
  EXPECT_EQ(replay("s2")["passed"], 1);
  EXPECT_THAT(replay("s3")["findings"], testing::IsEmpty());
}

TEST_F(OwnAllocator, NothingThatACommandStartsOutlivesAKilledRegproof) {
  write("escape.sh", "timeout 1000 setsid flock held sh -c ': >hangs; sleep 1000' | cat\n");
  write_allocator("sh escape.sh");
  for (const char* command :
       {"fuzz --allocator 'sh a.sh' --jobs 1", "reduce p.rp --test 'sh escape.sh'"}) {
    const auto child = start(fmt::format("exec regproof {} --timeout 500", command), "f");
    ASSERT_TRUE(eventually([&] { return std::filesystem::remove(path("hangs")); }));
    child->send(SIGKILL);
    const fuzz::Descriptor held(open(path("held").c_str(), O_RDONLY | O_CLOEXEC));
    EXPECT_TRUE(eventually([&] { return flock(held.get(), LOCK_EX | LOCK_NB) == 0; })) << command;
  }
}

TEST_F(OwnAllocator, TheExamplePassesInOneProcessAndABrokenTwinIsDrawn) {
  if (run("command -v python3").status != 0) {
    GTEST_SKIP() << "there is no python3";
  }
  write("seen", "");
  const Ran ran = fuzz_until(
      fmt::format("--seed 1 --allocator 'echo >>starts; tee -a seen | {}'", kExampleAllocator),
      [this](auto&) { return read("seen").size() > 400'000; });
  ASSERT_EQ(ran.status, 0) << ran.out;
  EXPECT_GT(ran.json()["programs"], 20);
  EXPECT_EQ(ran.json()["reach"]["features"]["call"]["total"], 0);
  EXPECT_GT(ran.json()["reach"]["features"]["phi"]["total"], 0);
  EXPECT_EQ(read("starts"), "\n\n") << "one trial, and one process for the whole job";

  // It frees a register at its first use.
  run(fmt::format("sed 's/last_use.value. == i/True/' {} >broken.py", kExampleAllocator));
  const Ran reduced = run("regproof reduce p.rp --allocator 'python3 broken.py' --json");
  EXPECT_EQ(reduced.json()["findings"][0]["rule"], "interference");
  EXPECT_LE(reduced.json()["instructions"], 4);
  fuzz_until("--allocator 'python3 broken.py' --reduce-time 0", [](fuzz::CampaignFolder& folder) {
    return std::ranges::any_of(folder.findings(), [](const fuzz::FindingRecord& record) {
      return record.failure.rule == "interference";
    });
  });
  EXPECT_THAT(run("regproof report c -o -").out, HasSubstr("The faulty byte: "));
}

TEST(AnswerReader, TakesAnswersInAnyPiecesAndSpellings) {
  const std::string_view stream = "\xEF\xBB\xBF; hello\r\n\r\nONLY Tuple, phi\r\non tie\noff phi\n"
                                  "Refuse  too big\r\n End \r\nregproof 1\nbb0:\nend ; done\n";
  for (const size_t step : {size_t{1}, size_t{7}, stream.size()}) {
    fuzz::AnswerReader reader;
    std::vector<std::string> texts;
    for (size_t at = 0; at < stream.size(); at += step) {
      reader.append(stream.substr(at, step));
      while (const auto answer = reader.next(1000)) {
        texts.push_back(answer->text);
      }
    }
    EXPECT_THAT(texts, testing::ElementsAre("too big", "regproof 1\nbb0:\n"));

    using enum fuzz::Feature;
    fuzz::Policy policy;
    std::copy_n(reader.wishes().as_switches().begin(), policy.entries.size(),
                policy.entries.begin());
    EXPECT_EQ(policy[tuple], fuzz::Switch::varied);
    EXPECT_EQ(policy[tie], fuzz::Switch::on);
    EXPECT_EQ(policy[phi], fuzz::Switch::off);
    EXPECT_EQ(policy[clobber], fuzz::Switch::off);
    EXPECT_EQ(policy[force_option], fuzz::Switch::off);
  }
}

} // namespace
} // namespace regproof::test
