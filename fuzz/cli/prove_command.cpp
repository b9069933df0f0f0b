#include "fuzz/cli/command.h"
#include "fuzz/cli/prove_allocation.h"
#include "fuzz/formats/load.h"
#include "fuzz/prove/program_copies.h"
#include "fuzz/prove/report.h"
#include "fuzz/prove/request.h"
#include "fuzz/prove/sweep.h"
#include "fuzz/subjects/builtin/pipeline.h"

#include <fmt/core.h>

#include <chrono>

namespace regproof::cli {
namespace {

struct ProveOptions {
  std::vector<std::string> words; ///< A file, or a copy that the shell may have split.
  std::optional<std::string> sweep;
  std::optional<std::string> table;
  fuzz::CopyRequest request;
  fuzz::SweepSelection selection;
  bool allocation = false;
  std::string witness;
  unsigned jobs = 1;
  std::optional<unsigned> limit;
  fuzz::Machine machine;
  std::optional<size_t> shader;

  /// Each row of a table was chosen, so it is worth a longer wait than one case among thousands.
  [[nodiscard]] fuzz::ProofSettings settings() const {
    return {limit.value_or(verifier::kDefaultResourceLimit * (table ? 10 : 1)), jobs};
  }
};

Json proof_json(const fuzz::ProofResult& result) {
  const verifier::Judgement& judgement = result.judgement;
  Json entry{{"copy", result.copy},
             {"length", result.sequence ? Json(result.sequence->size()) : Json()},
             {"optimum", judgement.optimum ? Json(*judgement.optimum) : Json()},
             {"verdict", name_of(judgement.verdict)},
             {"correct", judgement.correct},
             {"lower_bound", judgement.lower_bound},
             {"set", result.set.name()},
             {"registers", result.registers},
             {"scratch", result.scratch},
             {"sequence", assembly_lines(result, result.sequence.value_or(verifier::Sequence{}))}};
  if (judgement.verdict == verifier::ProofVerdict::beaten) {
    entry["shorter"] = assembly_lines(result, judgement.shorter);
  }
  if (!judgement.reason.empty()) {
    entry["reason"] = judgement.reason;
  }
  if (result.position.line != 0) {
    entry["line"] = result.position.line;
  }
  return entry;
}

std::vector<fuzz::ProofResult> judge_with_progress(const fuzz::ProofBatch& batch,
                                                   fuzz::ProofSettings settings) {
  using Clock = std::chrono::steady_clock;
  constexpr std::chrono::seconds kInterval{2};
  const Clock::time_point start = Clock::now();
  Clock::time_point shown = start;
  settings.progress = [&](const fuzz::ProofTally& tally) {
    const Clock::time_point now = Clock::now();
    const size_t done = tally.cases + tally.correct_only;
    if (batch.size > 1 && (now - shown >= kInterval || done == batch.size)) {
      shown = now;
      fmt::print(stderr, "{}/{} in {:.0f} s: {}{}\n", done, batch.size,
                 std::chrono::duration<double>(now - start).count(), describe_verdicts(tally),
                 tally.correct_only == 0 ? ""
                                         : fmt::format(", {} correct only", tally.correct_only));
    }
  };
  return judge_all(batch, settings);
}

enum class ProofDetail : uint8_t { every_case, line_per_case, exceptions };

void print_proof(const fuzz::ProofResult& result, const std::string& file, ProofDetail detail,
                 Results& results) {
  const std::string place = file.empty() ? "" : fuzz::print_place(file, result.position);
  const verifier::Judgement& judgement = result.judgement;
  if (const std::optional<fuzz::Failure> failure = failure_of(result)) {
    results.add_finding(*failure, place);
  } else if (detail == ProofDetail::every_case) {
    results.print(describe(result) + "\n");
  } else if (judgement.verdict != verifier::ProofVerdict::proved) {
    results.print(fmt::format("{}{}{}\n\n", place, place.empty() ? "" : ":\n", describe(result)));
  } else if (detail == ProofDetail::line_per_case) {
    results.print(fmt::format("{}: proved, length {}: {} ({}; scratch: {})\n", place,
                              *judgement.optimum, result.copy, result.set.name(), result.scratch));
  }
}

Exit report_proofs(const std::vector<fuzz::ProofResult>& proofs, const std::string& file,
                   ProofDetail detail, Results& results) {
  using enum verifier::ProofVerdict;
  fuzz::ProofTally tally;
  Json cases = Json::array();
  for (const fuzz::ProofResult& result : proofs) {
    tally.add(result);
    print_proof(result, file, detail, results);
    if (results.wants_json()) {
      cases.push_back(proof_json(result));
    }
  }
  results["cases"] = std::move(cases);
  for (const verifier::ProofVerdict verdict : {proved, beaten, undecided, wrong}) {
    results["verdicts"][std::string(name_of(verdict))] = tally[verdict];
  }
  if (detail != ProofDetail::every_case) {
    results.print(fmt::format("{} cases: {}\n{}\n", tally.cases, describe_verdicts(tally),
                              describe_lengths(tally)));
  }
  if (tally[wrong] + tally[beaten] != 0) {
    return Exit::finding;
  }
  return tally[undecided] != 0 ? Exit::undecided : Exit::holds;
}

Exit prove_sweep(const ProveOptions& options, Results& results) {
  const fuzz::Sweep sweep = fuzz::find_sweep(*options.sweep, options.machine.applied_to({}));
  if (options.machine.generation.value_or(sweep.set.target.generation) !=
      sweep.set.target.generation) {
    throw fuzz::UserError("--sweep and --target name different targets");
  }
  const fuzz::ProofBatch batch = sweep_batch(sweep, options.selection);
  results.print(fmt::format("set: {}; {} {}, and as scratch their dead bytes{}\n", sweep.set.name(),
                            sweep.registers,
                            sweep.file == ir::Space::sgpr
                                ? "SGPRs"
                                : (sweep.stride == 1 ? "VGPRs" : "VGPRs that are no neighbours"),
                            sweep.file == ir::Space::vgpr ? "" : " and scc"));
  return report_proofs(judge_with_progress(batch, options.settings()), "", ProofDetail::exceptions,
                       results);
}

Exit prove_program(const ProveOptions& options, Results& results) {
  const std::string& path = options.words.front();
  const fuzz::LoadedProgram loaded = load_program(path, options.machine, options.shader);
  const fuzz::CopyRequest& request = options.request;
  if (!request.live.empty() || !request.dead.empty() || request.unit || request.sequence) {
    throw fuzz::UserError("--live, --dead, --unit and --sequence go with a copy, not with a file");
  }
  results.add_warnings(loaded.warnings);
  // The copies are judged as they are, whatever constraints brought them about.
  results.add_warnings(fuzz::print_remarks(path, loaded.unjudged));
  const ir::Program& input = loaded.program;
  fuzz::Pipeline pipeline;
  const fuzz::PipelineResult allocated = pipeline.run(input);
  if (allocated.status == fuzz::PipelineResult::Status::invalid_input) {
    fuzz::require_valid_input(path, input, allocated.findings);
  }
  if (allocated.failure) {
    results.add_finding(*allocated.failure, path);
    return Exit::finding;
  }
  if (!allocated.outcome) {
    results.add_error(
        {path, fuzz::position_of(input, allocated.outcome.instruction), allocated.outcome.message});
    return Exit::does_not_fit;
  }
  std::vector<fuzz::ProofResult> proofs = judge_with_progress(
      fuzz::batch_of(fuzz::program_tasks(input, pipeline.allocator().assigned())),
      options.settings());
  const size_t large = std::erase_if(proofs, std::mem_fn(&fuzz::ProofResult::is_correct_only));
  const Exit status = report_proofs(proofs, path, ProofDetail::line_per_case, results);
  results["correct_only"] = large;
  if (large != 0) {
    results.print(fmt::format("{} large or whole-wave copies are proved correct only\n", large));
  }
  return status;
}

Exit run_prove(const ProveOptions& options, Results& results) {
  if (options.allocation) {
    return run_allocation_proof(
        {options.words, options.witness, options.machine, options.shader, options.limit}, results);
  }
  if (options.sweep) {
    return prove_sweep(options, results);
  }
  if (options.table) {
    const fuzz::ProofBatch batch = fuzz::batch_of(fuzz::load_table(*options.table));
    return report_proofs(judge_with_progress(batch, options.settings()), *options.table,
                         ProofDetail::line_per_case, results);
  }
  if (options.words.empty()) {
    throw fuzz::UserError("give a copy such as 'v0=v1, v1=v0', a program, --sweep or --table");
  }
  if (!fuzz::is_typed_copy(options.words.front())) {
    if (options.words.size() > 1) {
      throw fuzz::UserError(fmt::format(
          "'{}' is not a copy, and only one program is judged at a time", options.words.front()));
    }
    return prove_program(options, results);
  }
  fuzz::CopyRequest request = options.request;
  request.copy = CLI::detail::join(options.words, " ");
  const fuzz::ProofBatch batch = fuzz::batch_of({typed_task(request, options.machine)});
  return report_proofs(judge_all(batch, options.settings()), "", ProofDetail::every_case, results);
}

void read_sweep_slice(const std::string& text, fuzz::SweepSelection& selection) {
  const std::vector<std::string> parts = CLI::detail::split(text, '/');
  uint32_t slice = 0;
  uint32_t slices = 0;
  if (parts.size() != 2 || !CLI::detail::lexical_cast(parts[0], slice) ||
      !CLI::detail::lexical_cast(parts[1], slices) || slice == 0 || slice > slices) {
    throw CLI::ValidationError("--slice", "expected I/N with I from 1 to N, such as 2/8");
  }
  selection.slice = slice - 1;
  selection.slices = slices;
}

} // namespace

void add_prove_command(Commands& commands) {
  const auto declared = commands.add(
      "prove", "Prove the instructions for parallel copies correct and shortest, with Z3",
      run_prove);
  CLI::App& app = declared.app;
  ProveOptions& options = declared.options;
  CLI::Option* subject = app.add_option(
      "COPY", options.words,
      "A copy such as 'v0=v1, v1=v0' or 'v0.l=v1.h, s[0:1]=7', or the file of a program");
  const auto add_list = [&](const char* name, std::vector<std::string>& list, const char* help) {
    app.add_option(name, list, help)
        ->type_name("REGISTERS")
        ->allow_extra_args(false)
        ->needs(subject);
  };
  add_list("--dead", options.request.dead, "What may end as anything; by default only scc");
  add_list("--live", options.request.live, "What must keep its value, such as scc");
  app.add_option("--unit", options.request.unit,
                 "Keep to instructions that move whole units of this many bytes")
      ->check(CLI::IsMember({1U, 2U, 4U}))
      ->needs(subject);
  app.add_option("--sequence", options.request.sequence,
                 "Judge this assembly for the copy: a file, or instructions parted by ';'")
      ->type_name("FILE")
      ->needs(subject);

  CLI::Option* sweep =
      app.add_option("--sweep", options.sweep,
                     "Judge a whole class: [TARGET-]tuple|dwords|halves|bytes-REGISTERS, such as "
                     "gfx11-halves-2 or salu-dwords-4")
          ->type_name("NAME")
          ->excludes(subject);
  CLI::Option* sample =
      app.add_option("--sample", options.selection.sample, "Only this many cases, drawn at random")
          ->check(CLI::Range(1U, 100'000'000U))
          ->needs(sweep);
  app.add_option("--seed", options.selection.seed, "The seed of the sample")->needs(sample);
  app.add_option_function<std::string>(
         "--slice",
         [&options](const std::string& text) { read_sweep_slice(text, options.selection); },
         "Only the Ith of N even shares of the sweep")
      ->type_name("I/N")
      ->needs(sweep);
  CLI::Option* table =
      app.add_option("--table", options.table, "Judge each row of a table of copies")
          ->type_name("FILE.tsv")
          ->excludes(subject)
          ->excludes(sweep);

  CLI::Option* allocation = app.add_flag("--allocation", options.allocation,
                                         "Prove the fewest moves of a whole small program, and "
                                         "judge our allocation or that of a second file")
                                ->needs(subject);
  for (const char* name : {"--dead", "--live", "--unit", "--sequence"}) {
    allocation->excludes(name);
  }
  app.add_option("-o,--output", options.witness, "Write the best allocation here")
      ->type_name("FILE")
      ->needs(allocation);

  app.add_option("--jobs", options.jobs, "Threads")
      ->check(CLI::Range(1U, 256U))
      ->capture_default_str();
  app.add_option("--limit", options.limit,
                 "Z3's resource limit for each length, in its own units of work; by default "
                 "10000000, which is a few seconds, and ten times that for --table. For "
                 "--allocation, 300000000 in all")
      ->check(CLI::Range(1U, UINT32_MAX));
  add_machine_options(app, options.machine);
  add_shader_option(app, options.shader);
  for (const char* name : {"--target", "--wave", "--vgprs", "--sgprs"}) {
    table->excludes(name);
  }
  sweep->excludes("--vgprs")->excludes("--sgprs");
}

} // namespace regproof::cli
