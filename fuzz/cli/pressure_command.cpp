#include "fuzz/cli/command.h"

namespace regproof::cli {

void add_pressure_command(Commands& /*commands*/) {}

} // namespace regproof::cli
