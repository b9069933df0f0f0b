#include "fuzz/cli/command.h"

// NOLINTNEXTLINE(bugprone-exception-escape): only a fault in regproof escapes, and should abort.
int main(int argc, char** argv) {
  using namespace regproof::cli;
  Commands commands;
  add_pressure_command(commands);
  add_prove_command(commands);
  return static_cast<int>(commands.run(argc, argv));
}
