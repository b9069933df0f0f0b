#include "tests/cli/sandbox.h"

namespace regproof::prove_tests {
namespace {

using testing::HasSubstr;
using ProveCommand = test::Sandbox;

TEST_F(ProveCommand, ProvesATypedCopy) {
  const test::Ran ran = run("regproof prove 'v0=v1, v1=v0' --target navi21");
  EXPECT_EQ(ran.status, 0);
  EXPECT_THAT(ran.out, HasSubstr("v_swap_b32"));
  EXPECT_THAT(ran.out, HasSubstr("proved"));

  EXPECT_EQ(run("regproof prove v0=v1, v1=v0 --target navi21").out, ran.out);

  const auto json = run("regproof prove --dead v3 'v0,v5,v7=v5,v7,v0' --target gfx8 --json").json();
  EXPECT_TRUE(json.at("findings").empty());
  EXPECT_EQ(json.at("cases").at(0).at("length"), 4);
  EXPECT_EQ(json.at("cases").at(0).at("optimum"), 4);
  EXPECT_EQ(json.at("cases").at(0).at("scratch"), "v3");
}

TEST_F(ProveCommand, JudgesOtherPeoplesAssembly) {
  write("swap.s", "v_mov_b32 v2, v0 ; keep\r\nv_mov_b32 v0, v1\r\nv_mov_b32 v1, v2\r\n");
  const test::Ran beaten = run("regproof prove 'v0=v1, v1=v0' --dead v2 --sequence swap.s --json");
  EXPECT_EQ(beaten.status, 1);
  const auto entry = beaten.json().at("cases").at(0);
  EXPECT_EQ(entry.at("verdict"), "beaten");
  EXPECT_EQ(entry.at("length"), 3);
  EXPECT_EQ(entry.at("optimum"), 1);
  EXPECT_EQ(entry.at("shorter").size(), 1);

  const test::Ran wrong = run("regproof prove 'v0=v1, v1=v0' --sequence - --json <swap.s");
  EXPECT_EQ(wrong.status, 1);
  EXPECT_EQ(wrong.json().at("findings").at(0).at("signature"), "copy/wrong-sequence");
}

TEST_F(ProveCommand, ExitsWith3WhenUndecided) {
  const test::Ran ran =
      run("regproof prove 'v0,v1,v2,v3=v1,v2,v3,v0' --target gfx8 --limit 99 --json");
  EXPECT_EQ(ran.status, 3);
  EXPECT_TRUE(ran.json().at("cases").at(0).at("optimum").is_null());
}

TEST_F(ProveCommand, SweepsWithProgress) {
  const test::Ran ran = run("regproof prove --sweep dwords-4 --slice 2/3 --jobs 2 --json");
  EXPECT_EQ(ran.status, 0);
  EXPECT_EQ(ran.json().at("cases").size(), 15);
  EXPECT_THAT(ran.err, HasSubstr("15/15"));
}

TEST_F(ProveCommand, DoesNotBelieveATablesOptimum) {
  write("copies.tsv", "isa\tunit_bytes\tregisters\tcopies_dst<-src\tlive_bytes\toptimum\n"
                      "gfx8\t4\t2\tr0<-r1 r1<-r0\t-\t1\n"
                      "gfx10\t4\t4\tr0<-r2 r1<-r3\t-\t1\n"
                      "salu\t4\t4\tr0<-r2 r1<-r3\t-\t9\n");
  const auto cases = run("regproof prove --table copies.tsv --json").json().at("cases");
  EXPECT_EQ(cases.at(0).at("optimum"), 3);
  EXPECT_EQ(cases.at(1).at("length"), 2);
  EXPECT_EQ(cases.at(2).at("optimum"), 1);
}

TEST_F(ProveCommand, JudgesTheCopiesOfAProgram) {
  write("swap.rp", "regproof 1\ntarget gfx8\nlimit vgprs=2\nbb0:\n"
                   "  %0:v1{fixed=v0}, %1:v1{fixed=v1} = start\n"
                   "  use %0{fixed=v1}, %1{fixed=v0}\n"
                   "  exit\n");
  const test::Ran ran = run("regproof prove swap.rp --json");
  EXPECT_EQ(ran.status, 0) << ran.err;
  const auto cases = ran.json().at("cases");
  ASSERT_EQ(cases.size(), 1);
  EXPECT_EQ(cases.at(0).at("optimum"), 3);
  EXPECT_EQ(cases.at(0).at("line"), 6);
}

TEST_F(ProveCommand, RefusesBadUsage) {
  for (const char* arguments :
       {"", "v0=", "missing.rp", "v0=v1 --dead x", "v0=v1 --sequence missing.s",
        "v0.l=v1.l --unit 4", "v0=v1 --sweep bytes-1", "--sweep gfx9-bytes-1 --target gfx8",
        "--sweep bytes-1 --slice 0/2", "--table missing.tsv"}) {
    const test::Ran ran = run(std::string("regproof prove ") + arguments);
    EXPECT_EQ(ran.status, 2) << arguments;
    EXPECT_NE(ran.err, "") << arguments;
  }
}

} // namespace
} // namespace regproof::prove_tests
