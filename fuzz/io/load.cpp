#include "fuzz/io/load.h"

#include "alloc/ir/text.h"
#include "fuzz/io/files.h"
#include "fuzz/io/mir_pair.h"
#include "fuzz/io/user_error.h"

#include <fmt/core.h>

namespace regproof::fuzz {
namespace {

namespace aco = verifier::aco;

ir::Target target_of_dump(const std::string& path, const MachineChoice& machine) {
  const std::optional<ir::Target> named = aco::target_from_file_name(path);
  if (!named && !machine.generation) {
    throw UserError(path, "a dump does not say what it was compiled for: give --target and --wave, "
                          "or name the file like shader.navi21.w32.aco");
  }
  return machine.applied_to(named.value_or(ir::Target{}));
}

std::vector<aco::ShaderText> chosen_shaders(const std::string& path, std::string_view text,
                                            std::optional<size_t> shader) {
  std::vector<aco::ShaderText> shaders = aco::find_shaders(text);
  if (!shader) {
    return shaders;
  }
  if (*shader == 0 || *shader > shaders.size()) {
    throw UserError(path, fmt::format("no shader {}: the dump has {}", *shader, shaders.size()));
  }
  return {shaders[*shader - 1]};
}

void add_warnings(const std::string& path, const aco::Shader& shader,
                  std::vector<std::string>& warnings) {
  for (const aco::Warning& warning : shader.warnings) {
    warnings.push_back(fmt::format("{}: {}", print_place(path, warning.position), warning.message));
  }
}

LoadedProgram parse_dump(const std::string& path, std::string_view text,
                         const MachineChoice& machine, std::optional<size_t> choice) {
  const std::vector<aco::ShaderText> shaders = chosen_shaders(path, text, choice);
  aco::Shader shader = aco::read_shader(shaders.front(), target_of_dump(path, machine));
  LoadedProgram loaded;
  if (shaders.size() > 1) {
    loaded.warnings.push_back(
        fmt::format("{}: took the first of {} shaders; --shader picks another",
                    print_place(path, {}), shaders.size()));
  }
  add_warnings(path, shader, loaded.warnings);
  loaded.program = std::move(shader.input);
  return loaded;
}

} // namespace

LoadedProgram load_program(const std::string& path, const MachineChoice& machine,
                           std::optional<size_t> shader) {
  return parse_file(path, read_file(path), machine, shader);
}

LoadedProgram parse_file(const std::string& path, std::string_view text,
                         const MachineChoice& machine, std::optional<size_t> shader) {
  try {
    if (is_mir_file(path, text)) {
      return load_mir({path, text}, machine);
    }
    // By its name too, so that a dump cut short is explained as a dump.
    LoadedProgram loaded = aco::is_dump(text) || path.ends_with(".aco")
                               ? parse_dump(path, text, machine, shader)
                               : LoadedProgram{.program = ir::parse_program(text)};
    machine.apply(loaded.program.header);
    return loaded;
  } catch (const ir::InputError& error) {
    throw UserError(path, error.position(), error.what());
  }
}

CheckedDump check_dump(const std::string& path, const MachineChoice& machine,
                       std::optional<size_t> shader) {
  const std::string text = read_file(path);
  try {
    if (!aco::is_dump(text) && !path.ends_with(".aco")) {
      throw UserError(
          path, "not an ACO dump; an .rp or .mir input needs an output to be checked against it");
    }
    CheckedDump dump;
    verifier::Checker checker;
    for (const aco::ShaderText& part : chosen_shaders(path, text, shader)) {
      dump.shaders.push_back(aco::check_shader(part, target_of_dump(path, machine), checker));
      add_warnings(path, dump.shaders.back(), dump.warnings);
    }
    return dump;
  } catch (const ir::InputError& error) {
    throw UserError(path, error.position(), error.what());
  }
}

void require_valid_input(const std::string& path, const ir::Program& program,
                         const verifier::Findings& findings) {
  if (!findings.empty()) {
    // A fault of the whole program is put at the top of the file.
    const ir::SourcePosition where = position_of(program, findings.front().input_instruction);
    throw UserError(path, where.line != 0 ? where : ir::SourcePosition{1, 1},
                    findings.front().message);
  }
}

ir::SourcePosition position_of(const ir::Program& program, std::optional<uint32_t> instruction) {
  return instruction ? program.position(*instruction) : ir::SourcePosition{};
}

} // namespace regproof::fuzz
