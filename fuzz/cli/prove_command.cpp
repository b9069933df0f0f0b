#include "fuzz/cli/command.h"

namespace regproof::cli {

void add_prove_command(Commands& /*commands*/) {}

} // namespace regproof::cli
