#include "fuzz/cli/command.h"

#include <malloc.h>

// NOLINTNEXTLINE(bugprone-exception-escape): only a fault in regproof escapes, and should abort.
int main(int argc, char** argv) {
  using namespace regproof::cli;
  // On a shader, touching new pages takes longer than allocating its registers, so keep old ones.
  constexpr int kKeptBytes = 16 << 20;
  mallopt(M_MMAP_THRESHOLD, kKeptBytes);
  mallopt(M_TRIM_THRESHOLD, kKeptBytes);
  Commands commands;
  add_fuzz_command(commands);
  add_replay_command(commands);
  add_reduce_command(commands);
  add_gen_command(commands);
  add_alloc_command(commands);
  add_check_command(commands);
  add_pressure_command(commands);
  add_prove_command(commands);
  add_report_command(commands);
  add_merge_command(commands);
  return static_cast<int>(commands.run(argc, argv));
}
