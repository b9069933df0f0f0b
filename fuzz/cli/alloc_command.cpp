#include "alloc/ir/text.h"
#include "alloc/refusal.h"
#include "fuzz/cli/command.h"
#include "fuzz/formats/load.h"
#include "fuzz/os/files.h"
#include "fuzz/report/pictures.h"
#include "fuzz/subjects/builtin/pipeline.h"
#include "verifier/check/moves.h"

#include <fmt/core.h>

namespace regproof::cli {
namespace {

struct AllocOptions {
  std::string file;
  std::string output;
  std::string emit;
  std::string html;
  std::optional<size_t> shader;
  fuzz::Machine machine;
  std::vector<ir::Option> switches;
  bool verify_every_stage = false;
};

void add_costs(const verifier::MoveCounts& moves, Results& results) {
  results["spills"] = moves.spills;
  results["reloads"] = moves.reloads;
  results["avoidable_moves"] = moves.avoidable_moves;
  results["weighted_moves"] = moves.weighted_moves;
  results["forced_moves"] = moves.forced_moves;
  results["const_dwords"] = moves.const_dwords;
  results["other_moved_dwords"] = moves.other_moved_dwords;
  results["preferences"] = {
      {"vcc", {{"wanted", moves.vcc_preferences}, {"met", moves.vcc_met}}},
      {"accumulator", {{"wanted", moves.accumulator_preferences}, {"met", moves.accumulator_met}}}};
}

void add_effort(const alloc::Allocator& allocator, std::chrono::nanoseconds check,
                Results& results) {
  const alloc::Timings& times = allocator.timings();
  results["time_us"] = {
      {"liveness", microseconds(times.liveness)}, {"spill", microseconds(times.spill)},
      {"coalesce", microseconds(times.coalesce)}, {"assign", microseconds(times.assign)},
      {"lower", microseconds(times.lower)},       {"check", microseconds(check)}};
  for (const alloc::PathCount& path : allocator.path_counts()) {
    results["paths"][std::string(path.name)] = path.count;
  }
}

const ir::Program& chosen_output(const AllocOptions& options, const alloc::Allocator& allocator) {
  return options.emit == "lowered" ? allocator.lowered() : allocator.assigned();
}

void emit_output(const AllocOptions& options, const alloc::Allocator& allocator, Results& results) {
  // A program can be far larger than the figures, so JSON holds one only on request.
  if (!results.wants_json() || !options.output.empty() || !options.emit.empty()) {
    results.add_program(ir::print_program(chosen_output(options, allocator)), options.output);
  }
}

void report_allocation(const AllocOptions& options, const ir::Program& input,
                       const alloc::Allocator& allocator, std::chrono::nanoseconds check_time,
                       Results& results) {
  const auto start = fuzz::Clock::now();
  const verifier::MoveCounts moves =
      verifier::count_moves(input, allocator.assigned(), verifier::aco::other_copies(input));
  check_time += fuzz::Clock::now() - start;

  const ir::RegisterCounts used = allocator.lowered().header.usage.value().registers;
  results["vgprs"] = used.vgprs;
  results["sgprs"] = used.sgprs;
  results["occupancy"] = input.header.target.occupancy(used);
  results["lowered_instructions"] = allocator.lowered().instructions.size();
  add_costs(moves, results);
  add_effort(allocator, check_time, results);
  emit_output(options, allocator, results);
  // A comment, so that standard output stays a program.
  results.print(fmt::format(
      "; {}: {} instructions in {} VGPRs and {} SGPRs, {} avoidable "
      "moves, {} spills\n",
      results.unjudged() == 0 ? "verified" : "not judged, since some constraints are guessed",
      input.instructions.size(), used.vgprs, used.sgprs, moves.avoidable_moves, moves.spills));
}

std::optional<uint32_t> blamed_instruction(const fuzz::PipelineResult& result) {
  return result.findings.empty() ? result.outcome.instruction
                                 : result.findings.front().input_instruction;
}

/// `output` if all holds, else the first stage that is wrong, or else the input.
fuzz::ProgramPage page_of(const std::string& title, const ir::Program& input,
                          const fuzz::PipelineResult& result, const ir::Program& output) {
  if (result.status == fuzz::PipelineResult::Status::holds) {
    const ir::Usage usage = output.header.usage.value();
    return {title,
            "verified",
            "",
            fmt::format("{} VGPRs, {} SGPRs and {} slots", usage.registers.vgprs,
                        usage.registers.sgprs, usage.slots),
            output,
            &input};
  }
  const fuzz::Failure failure =
      result.failure.value_or(fuzz::Failure{"", "does not fit", result.outcome.message});
  if (result.wrong_output) {
    const verifier::Finding& first = result.findings.front();
    return {title,
            failure.signature,
            failure.message,
            result.heading(),
            *result.wrong_output,
            &input,
            {first.output_instruction, first.at, first.message}};
  }
  return {title,   failure.signature,           failure.message, "The input", input,
          nullptr, {blamed_instruction(result)}};
}

Exit run_alloc(const AllocOptions& options, Results& results) {
  if (options.html == "-") {
    throw fuzz::UserError("--html needs a file: standard output is for the program");
  }
  fuzz::LoadedProgram loaded = load_program(options.file, options.machine, options.shader);
  results.add_warnings(loaded.warnings);
  for (const auto& [where, reason] : loaded.unjudged) {
    results.add_unjudged(options.file, where, reason);
  }
  ir::Program& input = loaded.program;
  for (const ir::Option option : options.switches) {
    input.header.options.set(option);
  }
  results["target"] = input.header.target.info().name;
  results["wave"] = input.header.target.wave_size;
  results["instructions"] = input.instructions.size();

  fuzz::Pipeline pipeline(options.verify_every_stage);
  const fuzz::PipelineResult result = pipeline.run(input);
  using enum fuzz::PipelineResult::Status;
  if (result.status == invalid_input) {
    fuzz::require_valid_input(options.file, input, result.findings);
  }
  if (!options.html.empty()) {
    fuzz::write_file(options.html, fuzz::make_program_page(
                                       page_of(fuzz::print_place(options.file, {}), input, result,
                                               chosen_output(options, pipeline.allocator()))));
  }
  const ir::SourcePosition where = fuzz::position_of(input, blamed_instruction(result));
  if (result.status == does_not_fit) {
    const alloc::Outcome refusal = alloc::tighten_refusal(input, result.outcome);
    results["needed"] = refusal.needed;
    results["available"] = refusal.available;
    results["bank"] = refusal.scalar ? "sgprs" : "vgprs";
    results.add_error({options.file, where, refusal.message});
    return Exit::does_not_fit;
  }
  if (result.failure) {
    results.add_finding(*result.failure, fuzz::print_place(options.file, where));
    if (result.outcome && !options.output.empty()) {
      emit_output(options, pipeline.allocator(), results);
    }
    return Exit::finding;
  }
  report_allocation(options, input, pipeline.allocator(), result.check_time, results);
  return results.unjudged() == 0 ? Exit::holds : Exit::undecided;
}

} // namespace

void add_alloc_command(Commands& commands) {
  auto [app, options] =
      commands.add("alloc", "Allocate registers for a program, then verify the result", run_alloc);
  app.add_option("FILE", options.file, "An .rp program or an ACO dump; - is standard input")
      ->required();
  app.add_option("-o,--output", options.output, "Write the result here")->type_name("FILE");
  app.add_option("--emit", options.emit, "The stage to write; assigned by default")
      ->transform(CLI::IsMember({"assigned", "lowered"}, CLI::ignore_case));
  app.add_option("--html", options.html, "Draw registers against instructions on this page")
      ->type_name("FILE");
  add_machine_options(app, options.machine);
  add_shader_option(app, options.shader);
  add_names_option(app, "--option", ir::kOptionNames,
                   "Switches of the allocator, such as force-compaction or no-spill",
                   [&switches = options.switches](size_t index) {
                     switches.push_back(static_cast<ir::Option>(index));
                   })
      ->type_name("NAME,...");
  app.add_flag("--verify-every-stage", options.verify_every_stage,
               "Also verify the stages before assignment");
}

} // namespace regproof::cli
