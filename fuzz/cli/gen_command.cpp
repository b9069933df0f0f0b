#include "alloc/ir/text.h"
#include "fuzz/cli/command.h"
#include "fuzz/generate/generate.h"

namespace regproof::cli {
namespace {

struct GenOptions {
  uint64_t seed = 0;
  std::optional<uint32_t> size;
  std::string format = "rp";
  std::string output;
  fuzz::MachineChoice machine;
  fuzz::Policy policy;
  MirFeatures mir;
};

Exit run_gen(const GenOptions& options, Results& results) {
  options.mir.require_known(options.format == "mir");
  if (options.format == "mir") {
    fuzz::llvm::Request request = mir_request(options.mir, options.machine);
    request.seed = options.seed;
    request.size = options.size;
    generate_mir(request, options.machine, options.output, results);
    return Exit::holds;
  }
  fuzz::Generator generator(options.policy);
  const ir::Program& program = generator.generate(
      {.seed = options.seed, .size = options.size, .machine = generator_machine(options.machine)});
  results["seed"] = options.seed;
  results["target"] = program.header.target.info().name;
  results["wave"] = program.header.target.wave_size;
  results["instructions"] = program.instructions.size();
  results["blocks"] = program.blocks.size();
  for (const fuzz::FeatureInfo& info : fuzz::kFeatures) {
    results["features"][std::string(info.name)] = generator.counts()[info.feature];
  }
  results.add_program(ir::print_program(program), options.output);
  return Exit::holds;
}

} // namespace

void add_gen_command(Commands& commands) {
  auto [app, options] = commands.add("gen", "Print a random valid program", run_gen);
  app.add_option("--seed", options.seed, "The same seed gives the same program")->required();
  app.add_option("--size", options.size, "About this many instructions")
      ->check(CLI::Range(1U, fuzz::kMaxGeneratedSize).description(""));
  app.add_option("--format", options.format, "The text format")
      ->transform(CLI::IsMember({"rp", "mir"}, CLI::ignore_case));
  app.add_option("-o,--output", options.output, "Write the program here")->type_name("FILE");
  add_machine_options(app, options.machine);
  add_feature_options(app, options.policy, options.mir);
}

} // namespace regproof::cli
