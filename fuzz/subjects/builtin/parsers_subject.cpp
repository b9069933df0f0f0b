#include "alloc/ir/text.h"
#include "fuzz/core/case_text.h"
#include "fuzz/subjects/builtin/pipeline.h"
#include "fuzz/subjects/builtin/subjects.h"
#include "verifier/aco/dump.h"
#include "verifier/check/moves.h"
#include "verifier/mir/judge.h"
#include "verifier/mir/text.h"
#include "verifier/mir/translate.h"

#include <map>

namespace regproof::fuzz {
namespace {

namespace aco = verifier::aco;

/// A dump does not name its target, so each is read for an old one and for a new one.
constexpr std::array kDumpTargets{ir::Target{ir::Generation::gfx9, 64},
                                  ir::Target{ir::Generation::gfx11, 32}};

std::optional<Failure> check_round_trip(const ir::Program& program) {
  const std::string text = ir::print_program(program);
  try {
    if (ir::same_program(program, ir::parse_program(text))) {
      return std::nullopt;
    }
    return make_failure("reader", "round-trip-differs",
                        "this program changes when it is printed and read again:\n" + text);
  } catch (const ir::InputError& error) {
    return make_failure("reader", "printed-text-refused",
                        std::string(error.what()) + ", in this printed program:\n" + text);
  }
}

/// An input is a dump, MIR, a program, or an input program followed by an output. A reader may
/// refuse it, and the checker may reject it; neither may crash or hang.
class ParsersSubject : public Subject {
public:
  Verdict run(std::string_view input, Counters& counters) override {
    reached_.clear();
    std::optional<Failure> failure = aco::is_dump(input)            ? read_dump(input)
                                     : verifier::mir::is_mir(input) ? read_mir(input)
                                                                    : read_programs(input);
    for (const char* name : {"programs-read", "shaders-read", "valid-inputs", "outputs-rejected",
                             "outputs-accepted"}) {
      counters.add("readers", name, reached_[name]);
    }
    return {.failure = std::move(failure)};
  }

private:
  std::optional<Failure> read_programs(std::string_view text) {
    std::vector<ir::Program> programs;
    for (const std::string_view part : split_programs(text)) {
      std::optional<ir::Program> program = try_parse_program(part);
      if (!program) {
        return std::nullopt;
      }
      ++reached_["programs-read"];
      if (std::optional<Failure> failure = check_round_trip(*program)) {
        return failure;
      }
      programs.push_back(*std::move(program));
    }
    if (programs.size() == 1) {
      return allocate(programs.front());
    }
    if (count_verdict(checker_.check(programs[0], programs[1])) &&
        programs[1].header.stage == ir::Stage::assigned) {
      verifier::count_moves(programs[0], programs[1]);
    }
    return std::nullopt;
  }

  std::optional<Failure> read_dump(std::string_view text) {
    std::optional<Failure> failure;
    for (const ir::Target& target : kDumpTargets) {
      try {
        for (const aco::ShaderText& shader : aco::find_shaders(text)) {
          const ir::Program input = aco::read_shader(shader, target).input;
          ++reached_["shaders-read"];
          if (checker_.check_input(input).empty()) {
            failure = failure ? failure : check_round_trip(input);
            failure = failure ? failure : allocate(input);
          }
          count_verdict(aco::check_shader(shader, target, checker_).findings);
        }
      } catch (const ir::InputError&) {
        continue;
      }
    }
    return failure;
  }

  /// The last function is judged as an output for the first.
  std::optional<Failure> read_mir(std::string_view text) {
    try {
      const auto parts = verifier::mir::find_functions(text);
      const std::array functions{read_function(parts.front(), verifier::mir::Subset::any),
                                 read_function(parts.back(), verifier::mir::Subset::any)};
      ++reached_["programs-read"];
      const ir::Target target = verifier::mir::stated_target(text).value_or(ir::Target{});
      verifier::Findings findings;
      for (const auto& fault :
           judge(functions.front(), functions.back(), {.machine = {.target = target}}).faults) {
        findings.push_back(fault.finding);
      }
      count_verdict(findings);
      return allocate(translate_input(read_function(parts.front()), target, checker_).program);
    } catch (const ir::InputError&) {
      return std::nullopt;
    }
  }

  /// Edited bytes make programs that the generator does not, most of them invalid.
  std::optional<Failure> allocate(const ir::Program& program) {
    // Nothing says that their mask code is right, so they are not executed.
    PipelineResult result = Pipeline(false, 0).run(program);
    if (result.status == PipelineResult::Status::invalid_input) {
      alloc::Allocator().allocate(program);
    } else {
      ++reached_["valid-inputs"];
    }
    return std::move(result.failure);
  }

  bool count_verdict(const verifier::Findings& findings) {
    ++reached_[findings.empty() ? "outputs-accepted" : "outputs-rejected"];
    return findings.empty();
  }

  verifier::Checker checker_;
  std::map<std::string_view, uint64_t> reached_;
};

} // namespace

std::unique_ptr<Subject> make_parsers_subject(const HarnessSettings& /*settings*/) {
  return std::make_unique<ParsersSubject>();
}

} // namespace regproof::fuzz
