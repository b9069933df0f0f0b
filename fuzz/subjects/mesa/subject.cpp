#include "fuzz/subjects/mesa/subject.h"

#include "fuzz/core/log_text.h"
#include "fuzz/core/user_error.h"
#include "fuzz/formats/aco/generate.h"
#include "fuzz/formats/table.h"
#include "fuzz/os/files.h"
#include "fuzz/subjects/mesa/library.h"
#include "fuzz/subjects/mesa/lone_copy.h"
#include "fuzz/subjects/mesa/tree.h"
#include "fuzz/subjects/mesa/trial.h"

#include <fmt/core.h>

#include <filesystem>

namespace regproof::fuzz {
namespace mesa {
namespace {

std::string as_comment(std::string_view text) {
  std::string comment;
  for (size_t end = 0; !text.empty(); text.remove_prefix(std::min(text.size(), end + 1))) {
    end = std::min(text.find('\n'), text.size());
    comment += fmt::format(";{}{}\n", end == 0 ? "" : " ", text.substr(0, end));
  }
  return comment;
}

class MesaSubject : public Subject {
public:
  MesaSubject(const Adapter& adapter, const HarnessSettings& settings)
      : version_(adapter.mesa_version), trials_(adapter, settings.limits) {}

  Verdict run(std::string_view text, Counters& counters) override {
    const std::optional<ShaderCase> shader = try_parse_case(text);
    return shader ? trials_.run(*shader, Thoroughness::quick, counters).verdict
                  : Verdict{.accepted = false};
  }

  /// The reproducer is a file for a bug report: the case, then what goes wrong and ACO's own
  /// listings.
  Verdict diagnose(std::string_view text, Counters& counters) override {
    const std::optional<ShaderCase> shader = try_parse_case(text);
    if (!shader) {
      return {.accepted = false};
    }
    TrialResult result = trials_.run(*shader, Thoroughness::full, counters);
    Verdict& verdict = result.verdict;
    if (verdict.failure && verdict.accepted) {
      Failure& failure = *verdict.failure;
      failure.message += '\n' + describe_conditions(*shader, result, counters);
      attach_output(failure, result.listings);
      verdict.reproducer = fmt::format("; {}\n{}\n{}", failure.signature, print_case(*shader),
                                       as_comment(failure.message));
    }
    return std::move(verdict);
  }

private:
  std::string describe_conditions(ShaderCase shader, const TrialResult& result,
                                  Counters& counters) {
    const ir::ProcessorInfo& chip = shader.target.info();
    const auto files = [](FileSizes sizes) {
      return fmt::format("{} VGPRs and {} SGPRs", sizes.vgprs, sizes.sgprs);
    };
    std::string text =
        fmt::format("Mesa {}, {} wave{}", version_, chip.processor, shader.target.wave_size);
    if (result.limits.vgprs == 0) {
      return text;
    }
    shader.vgprs = shader.sgprs = {};
    const bool was_forced = std::exchange(shader.setup.slow_path, SlowPath::none) != SlowPath::none;
    const bool is_real = trials_.run(shader, Thoroughness::quick, counters)
                             .verdict.shows(result.verdict.failure->signature);
    return fmt::format("{}; a demand of {}, within {}{}\nAt the chip's real limits, {}{}: {}", text,
                       files(result.demand), files(result.limits),
                       was_forced ? ", under ra_test_policy" : "", files(result.real_limits),
                       was_forced ? ", and without that policy" : "",
                       is_real ? "it arises too" : "it does not arise in this shader");
  }

  std::string version_;
  Trials trials_;
};

} // namespace
} // namespace mesa

std::unique_ptr<Subject> make_mesa_subject(const std::string& library,
                                           const HarnessSettings& settings) {
  return std::make_unique<mesa::MesaSubject>(mesa::load_adapter(library), settings);
}

SubjectRow find_mesa_subject(const std::string& tree, const InputLimits& /*limits*/) {
  const mesa::MesaBuild build = mesa::build_tree(tree);
  const mesa::Dialect& dialect = mesa::load_adapter(build.library).dialect;
  SubjectRow row{.name = std::string(kMesaSubjectName),
                 .title = fmt::format("the ACO of Mesa {}", build.version),
                 .formats = {&aco_format()},
                 .make =
                     [build](const HarnessSettings& settings) {
                       return make_mesa_subject(build.library, settings);
                     },
                 .binary = program_folder() + "/regproof-mesa-fuzzer",
                 .environment = {{kMesaLibraryVariable, build.library}},
                 .binary_only_guides = true,
                 .timed_as = "aco"};
  const auto require = [&row](mesa::Trait version, bool is_met) {
    row.switches.at(static_cast<size_t>(version)) = is_met ? Switch::varied : Switch::off;
  };
  require(mesa::Trait::mesa_25_0, dialect.skips_empty_exec);
  require(mesa::Trait::mesa_25_2, dialect.has_operand_groups);
  return row;
}

CopyLowerer make_mesa_lowerer(const std::string& tree) {
  const mesa::MesaBuild build = mesa::build_tree(tree);
  const mesa::Adapter& adapter = mesa::load_adapter(build.library);
  return {"Mesa " + build.version, mesa::phi_copies_of(adapter.dialect),
          [&adapter](const ir::Target& target, const verifier::aco::CopySite& site) {
            return mesa::LoneCopies(adapter, target).judge(site);
          }};
}

bool is_case_for_mesa(const std::string& /*path*/, std::string_view text) {
  return mesa::is_shader_case(without_log_marks(std::string(text)));
}

void try_out_mesa(const SubjectRow& row, const HarnessSettings& settings) {
  if (!row.binary.empty() && !std::filesystem::exists(row.binary)) {
    throw UserError(row.binary, "not there: guided fuzzing needs a build with clang and "
                                "-DREGPROOF_FUZZERS=ON, as fuzz/run makes");
  }
  mesa::ShaderCase empty{{*ir::find_target("navi21")}, {mesa::instruction("p_startpgm", {}, {})}};
  mesa::apply_machine(empty, settings.machine);
  const Verdict verdict =
      row.make(settings)->run(mesa::print_case(empty), *std::make_unique<Counters>());
  if (verdict.refused || !verdict.accepted) {
    throw UserError(fmt::format("{} cannot compile an empty shader: {}", row.title,
                                verdict.failure ? verdict.failure->message : verdict.unjudged));
  }
}

} // namespace regproof::fuzz
