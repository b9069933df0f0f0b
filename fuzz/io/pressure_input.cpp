#include "fuzz/io/pressure_input.h"

#include "fuzz/io/files.h"

namespace regproof::fuzz {

PressureInput load_for_pressure(const std::string& path, const MachineChoice& machine,
                                std::optional<size_t> shader) {
  const std::string text = read_file(path);
  LoadedProgram loaded = parse_file(path, text, machine, shader);
  require_valid_input(path, loaded.program, verifier::Checker().check_input(loaded.program));
  return {.program = std::move(loaded.program), .warnings = std::move(loaded.warnings)};
}

} // namespace regproof::fuzz
