#include "fuzz/cli/command.h"
#include "fuzz/formats/rp/generate.h"
#include "fuzz/formats/table.h"

namespace regproof::cli {
namespace {

struct GenOptions {
  uint64_t seed = 0;
  std::optional<uint32_t> size;
  std::string format = "rp";
  std::string output;
  fuzz::Machine machine;
  FeatureChoice features;
};

Exit run_gen(const GenOptions& options, Results& results) {
  const std::vector<const fuzz::FormatRow*> formats = fuzz::generated_formats();
  const fuzz::FormatRow& format =
      **std::ranges::find(formats, options.format, &fuzz::FormatRow::name);
  const fuzz::NewCase made =
      format.make(generator_settings(format, options.machine, options.features))
          ->generate(options.seed, 0, options.size);
  results["seed"] = options.seed;
  results["target"] = made.target.info().name;
  results["wave"] = made.target.wave_size;
  results["instructions"] = made.instructions;
  results["blocks"] = made.blocks;
  for (const auto& [name, count] : made.features) {
    results["features"][std::string(name)] = count;
  }
  results.add_program(made.text, options.output);
  return Exit::holds;
}

} // namespace

void add_gen_command(Commands& commands) {
  auto [app, options] = commands.add("gen", "Print a random valid program", run_gen);
  app.add_option("--seed", options.seed, "The same seed gives the same program")->required();
  app.add_option("--size", options.size, "About this many instructions")
      ->check(CLI::Range(1U, fuzz::kMaxGeneratedSize).description(""));
  add_format_option(app, options.format, "The text format");
  app.add_option("-o,--output", options.output, "Write the program here")->type_name("FILE");
  add_machine_options(app, options.machine);
  add_feature_options(app, options.features);
}

} // namespace regproof::cli
