#include "fuzz/io/load.h"

#include "alloc/ir/text.h"
#include "fuzz/io/files.h"
#include "fuzz/io/user_error.h"

namespace regproof::fuzz {

LoadedProgram load_program(const std::string& path, const MachineChoice& machine) {
  try {
    LoadedProgram loaded{.program = ir::parse_program(read_file(path))};
    machine.apply(loaded.program.header);
    return loaded;
  } catch (const ir::InputError& error) {
    throw UserError(path, error.position(), error.what());
  }
}

} // namespace regproof::fuzz
