#include "fuzz/formats/load.h"

#include "alloc/ir/text.h"
#include "fuzz/core/case_text.h"
#include "fuzz/core/user_error.h"
#include "fuzz/formats/aco/case.h"
#include "fuzz/formats/mir_pair.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

namespace regproof::fuzz {
namespace {

namespace aco = verifier::aco;

ir::Target target_of_dump(const std::string& path, const Machine& machine) {
  std::optional<ir::Target> named;
  try {
    named = aco::target_from_file_name(path);
  } catch (const ir::InputError&) {
    if (!machine.generation) {
      throw;
    }
  }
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

/// Stray bytes in a comment do no harm, so they are brought up only once something has failed.
std::string noting_encoding(std::string_view text, const std::string& cause) {
  try {
    static_cast<void>(nlohmann::json(text).dump());
    return cause;
  } catch (const nlohmann::json::type_error&) {
    return cause + "; the file is not UTF-8 text";
  }
}

/// It has the extension of a dump, and may quote one in its comments.
void refuse_case_for_aco(const std::string& path, std::string_view text) {
  if (mesa::is_shader_case(text)) {
    throw UserError(path, "this is a case for Mesa's ACO, which only replay and reduce take");
  }
}

/// By its name too, so that a dump cut short is explained as a dump.
bool is_dump_file(const std::string& path, std::string_view text) {
  return aco::is_dump(text) || extension_of(path) == ".aco";
}

LoadedProgram parse_dump(const std::string& path, std::string_view text, const Machine& machine,
                         std::optional<size_t> choice) {
  const std::vector<aco::ShaderText> shaders = chosen_shaders(path, text, choice);
  aco::Shader shader = aco::read_shader(shaders.front(), target_of_dump(path, machine));
  LoadedProgram loaded;
  if (shaders.size() > 1) {
    loaded.warnings.push_back(
        fmt::format("{}: took the first of {} shaders; --shader picks another",
                    print_place(path, {}), shaders.size()));
  }
  std::ranges::move(print_remarks(path, shader.warnings), std::back_inserter(loaded.warnings));
  loaded.unjudged = std::move(shader.unjudged);
  loaded.program = std::move(shader.input);
  return loaded;
}

} // namespace

LoadedProgram parse_file(const std::string& path, std::string_view text, const Machine& machine,
                         std::optional<size_t> shader) {
  refuse_case_for_aco(path, text);
  try {
    if (is_mir_file(path, text)) {
      return load_mir({path, text}, machine);
    }
    LoadedProgram loaded = is_dump_file(path, text)
                               ? parse_dump(path, text, machine, shader)
                               : LoadedProgram{.program = ir::parse_program(text)};
    machine.apply(loaded.program.header);
    return loaded;
  } catch (const ir::InputError& error) {
    throw UserError(path, error.position(), noting_encoding(text, error.what()));
  }
}

void for_each_program(const std::string& path, std::string_view text, const Machine& machine,
                      const ProgramVisitor& visit) {
  refuse_case_for_aco(path, text);
  const auto visit_reading = [&](const auto& read) {
    visit([&] {
      ir::Program program = reading(path, read);
      machine.apply(program.header);
      return program;
    });
  };
  if (is_mir_file(path, text)) {
    for_each_function({path, text}, machine, visit);
  } else if (is_dump_file(path, text)) {
    for (const aco::ShaderText& shader : reading(path, [&] { return aco::find_shaders(text); })) {
      visit_reading([&] { return aco::read_shader(shader, target_of_dump(path, machine)).input; });
    }
  } else {
    for (const std::string_view part : split_programs(text)) {
      visit_reading([part] { return ir::parse_program(part); });
    }
  }
}

void check_dump(const std::string& path, std::string_view text, const Machine& machine,
                std::optional<size_t> shader, verifier::Checker& checker,
                const DumpObserver& observer) {
  refuse_case_for_aco(path, text);
  if (!is_dump_file(path, text)) {
    throw UserError(
        path,
        noting_encoding(
            text,
            "not an ACO dump; an .rp or .mir input needs an output to be checked against it"));
  }
  try {
    const std::vector<aco::ShaderText> shaders = chosen_shaders(path, text, shader);
    ir::Header header{.target = target_of_dump(path, machine)};
    machine.apply(header);
    for (const aco::ShaderText& part : shaders) {
      try {
        std::vector<aco::CopySite> copies;
        const aco::CheckedShader checked =
            observer.lowerer != nullptr
                ? aco::check_allocation(part, header, {observer.lowerer->phi_copies}, checker,
                                        copies)
                : aco::check_shader(part, header, checker);
        observer.judged(checked, copies);
      } catch (const ir::InputError& error) {
        observer.refused(
            UserError(path, error.position(), noting_encoding(part.text, error.what())));
      }
    }
  } catch (const ir::InputError& error) {
    throw UserError(path, error.position(), noting_encoding(text, error.what()));
  }
}

std::vector<std::string> print_remarks(const std::string& path,
                                       std::span<const aco::Remark> remarks) {
  std::vector<std::string> texts;
  for (const aco::Remark& remark : remarks) {
    texts.push_back(fmt::format("{}: {}", print_place(path, remark.position), remark.message));
  }
  return texts;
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
