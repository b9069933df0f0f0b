#include "fuzz/formats/mir_pair.h"

#include "alloc/ir/cursor.h"
#include "fuzz/core/case_text.h"
#include "fuzz/core/user_error.h"
#include "verifier/mir/text.h"
#include "verifier/mir/translate.h"

#include <fmt/core.h>

#include <unordered_map>

namespace regproof::fuzz {
namespace {

namespace mir = verifier::mir;

/// What llc has written outranks a comment in its input. Without either, the target is one that has
/// the registers that the files name.
ir::Target target_of(const NamedText& input, const NamedText& output, const Machine& machine) {
  std::optional<ir::Target> target;
  for (const NamedText* file : {&output, &input}) {
    if (!target && !machine.generation) {
      target = reading(file->path, [&] { return mir::stated_target(file->text); });
    }
  }
  const auto mentions = [&](std::string_view word) {
    return input.text.find(word) != std::string_view::npos ||
           output.text.find(word) != std::string_view::npos;
  };
  const bool has_agprs = mentions("$agpr") || mentions("_align2");
  return machine.applied_to(
      target.value_or(ir::Target{has_agprs ? ir::Generation::gfx90a : ir::Generation::gfx10_3}));
}

ir::Program load_function(const std::string& path, const mir::FunctionText& text,
                          const ir::Target& target, const Machine& machine) {
  verifier::Checker checker;
  ir::Program program =
      reading(path, [&] { return translate_input(read_function(text), target, checker); }).program;
  machine.apply(program.header);
  return program;
}

} // namespace

bool is_mir_file(const std::string& path, std::string_view text) {
  return extension_of(path) == ".mir" || mir::is_mir(text);
}

ir::Target mir_target(const NamedText& file, const Machine& machine) {
  return target_of(file, file, machine);
}

LoadedProgram load_mir(const NamedText& file, const Machine& machine) {
  const auto parts = reading(file.path, [&] { return mir::find_functions(file.text); });
  LoadedProgram loaded{load_function(file.path, parts[0], mir_target(file, machine), machine)};
  if (parts.size() > 1) {
    loaded.warnings.push_back(fmt::format("{}: took the first of {} functions",
                                          print_place(file.path, {}), parts.size()));
  }
  return loaded;
}

void for_each_function(const NamedText& file, const Machine& machine, const ProgramVisitor& visit) {
  const ir::Target target = mir_target(file, machine);
  for (const auto& part : reading(file.path, [&] { return mir::find_functions(file.text); })) {
    visit([&] { return load_function(file.path, part, target, machine); });
  }
}

void check_mir(const NamedText& input, const NamedText& output, const Machine& machine,
               mir::JudgeOptions options, const JudgedPair& report) {
  const auto parts = reading(input.path, [&] { return mir::find_functions(input.text); });
  std::unordered_map<std::string_view, mir::FunctionText> outputs;
  for (const auto& part : reading(output.path, [&] { return mir::find_functions(output.text); })) {
    outputs.emplace(part.name, part);
  }
  options.machine.target = target_of(input, output, machine);
  machine.apply(options.machine);
  for (const mir::FunctionText& part : parts) {
    const mir::Function original =
        reading(input.path, [&] { return read_function(part, mir::Subset::any); });
    const auto found = outputs.extract(part.name);
    if (found.empty()) {
      throw UserError(output.path, fmt::format("there is no function {}, which the input has",
                                               ir::excerpt(part.name)));
    }
    const mir::Function compiled =
        reading(output.path, [&] { return read_function(found.mapped(), mir::Subset::any); });
    const auto start = std::chrono::steady_clock::now();
    try {
      const mir::Judgement judgement = judge(original, compiled, options);
      report(original, compiled, options.machine.target, judgement,
             std::chrono::steady_clock::now() - start);
    } catch (const mir::SideError& error) {
      throw UserError(error.is_in_output ? output.path : input.path, error.position(),
                      error.what());
    }
  }
  if (!outputs.empty()) {
    const mir::FunctionText& extra = outputs.begin()->second;
    throw UserError(output.path, {extra.line, 1},
                    fmt::format("the input has no function {}", ir::excerpt(extra.name)));
  }
}

} // namespace regproof::fuzz
