// The parts that `tests/bench/run` compares with their peers; see `docs/benchmarks.md`.
//
//     regproof-bench [--benchmark_...] shader DUMP [VGPRS]
//     regproof-bench [--benchmark_...] loop LLC
#include "fuzz/formats/load.h"
#include "fuzz/formats/mir/generate.h"
#include "fuzz/formats/rp/generate.h"
#include "fuzz/os/files.h"
#include "fuzz/subjects/builtin/pipeline.h"
#include "fuzz/subjects/llvm/llc.h"
#include "verifier/check/moves.h"
#include "verifier/mir/text.h"
#include "verifier/mir/translate.h"

#include <benchmark/benchmark.h>
#include <fmt/core.h>

namespace regproof::bench {
namespace {

using benchmark::State;

/// ACO's own times are the least of as many runs.
constexpr int kRuns = 5;
constexpr uint64_t kBatch = 400;

template <class Run> void add_timed(const char* name, Run run) {
  benchmark::RegisterBenchmark(name,
                               [run](State& state) {
                                 while (state.KeepRunning()) {
                                   state.SetIterationTime(fuzz::Seconds(run(state)).count());
                                 }
                               })
      ->UseManualTime()
      ->Iterations(1)
      ->Repetitions(kRuns);
}

void report(State& state, const ir::Program& input, const ir::Program& output) {
  const verifier::MoveCounts moves =
      verifier::count_moves(input, output, verifier::aco::other_copies(input));
  const auto set = [&state](const char* name, uint64_t count) {
    state.counters[name] = static_cast<double>(count);
  };
  set("instructions", input.instructions.size());
  set("avoidable", moves.avoidable_moves);
  set("weighted", moves.weighted_moves);
  set("all", moves.avoidable_moves + moves.const_dwords + moves.other_moved_dwords);
  set("spills", moves.spills);
  set("vcc", moves.vcc_met);
  set("accumulator", moves.accumulator_met);
}

/// `added` counts the machine instructions that stand for the output's copy-like operations.
void add_moves(const char* name, const ir::Program& input, const ir::Program& output,
               ptrdiff_t added = 0) {
  benchmark::RegisterBenchmark(name, [&, added](State& state) {
    while (state.KeepRunning()) {
      report(state, input, output);
      state.counters["added"] = static_cast<double>(added);
    }
  })->Iterations(1);
}

/// Without `vgprs`, the files are the largest that keep the occupancy of ACO's allocation.
void run_shader(const std::string& path, std::optional<unsigned> vgprs) {
  ir::Program input = fuzz::parse_file(path, fuzz::read_text(path), {}).program;
  const ir::Target target = input.header.target;
  const std::string text = fuzz::read_file(path);
  verifier::Checker checker;
  const auto mesa = check_shader(verifier::aco::find_shaders(text).at(0), target, checker);
  ir::RegisterCounts used = mesa.output.header.usage.value().registers;
  used.vgprs = vgprs.value_or(used.vgprs);
  const ir::RegisterCounts files = target.largest_files(target.occupancy(used));
  input.header.vgpr_limit = vgprs.value_or(files.vgprs);
  input.header.sgpr_limit = files.sgprs;

  fuzz::Pipeline pipeline;
  const alloc::Timings& times = pipeline.allocator().timings();
  if (pipeline.run(input).status != fuzz::PipelineResult::Status::holds) {
    throw std::runtime_error(path + " was not allocated and verified");
  }
  add_moves("our-moves", input, pipeline.allocator().assigned(),
            std::ranges::count_if(pipeline.allocator().lowered().instructions, ir::is_machine,
                                  &ir::Instruction::opcode));
  add_moves("aco-moves", mesa.input, mesa.output);
  alloc::Allocator allocator;
  add_timed("allocate", [&](State& state) {
    allocator.allocate_valid(input);
    const alloc::Timings& last = allocator.timings();
    state.counters["first_ns"] =
        static_cast<double>((times.liveness + times.spill + times.coalesce + times.assign).count());
    state.counters["assign_ns"] = static_cast<double>(last.assign.count());
    state.counters["lower_ns"] = static_cast<double>(last.lower.count());
    return last.liveness + last.spill + last.coalesce + last.assign;
  });
  add_timed("check", [&](State& state) {
    state.counters["first_ns"] = static_cast<double>(mesa.check_time.count());
    return check_shader(verifier::aco::find_shaders(text).at(0), target, checker).check_time;
  });
  benchmark::RunSpecifiedBenchmarks();
}

/// For gfx9, and as large as the programs of the libFuzzer harness, whose peer this also is.
verifier::mir::Function mir_function(uint64_t seed) {
  return fuzz::llvm::generate({.seed = seed, .size = 100});
}

void take_through(fuzz::Pipeline& pipeline, const ir::Program& input) {
  if (const fuzz::PipelineResult result = pipeline.run(input); result.failure) {
    throw std::runtime_error(result.failure->message);
  }
}

/// llc gives up on a whole batch for one function that it gets wrong, so those are left out.
std::vector<uint64_t> seeds_that_llc_takes(const fuzz::llvm::Llc& llc,
                                           const fuzz::llvm::LlcOptions& passes,
                                           std::string& text) {
  std::vector<uint64_t> seeds;
  std::vector<verifier::mir::Function> functions;
  const auto print = [&functions](size_t first) {
    std::vector<const verifier::mir::Function*> batch;
    for (size_t at = first; at < functions.size(); ++at) {
      batch.push_back(&functions[at]);
    }
    return verifier::mir::print_functions(batch);
  };
  constexpr uint64_t kTrial = 20;
  for (uint64_t seed = 0; seeds.size() < kBatch; seed += kTrial) {
    if (seed > 100 * kBatch) {
      throw std::runtime_error(llc.path + " fails on nearly every batch");
    }
    const size_t known = seeds.size();
    for (uint64_t next = seed; next < seed + kTrial; ++next) {
      seeds.push_back(next);
      functions.push_back(mir_function(next));
    }
    if (run_llc(llc, passes, print(known), kTrial).status != 0) {
      seeds.resize(known);
      functions.resize(known);
    }
  }
  text = print(0);
  return seeds;
}

void run_loop(const std::string& llc_name) {
  const fuzz::llvm::Llc llc = fuzz::llvm::find_llc(llc_name, {});
  const ir::Target target{ir::Generation::gfx9};
  fuzz::llvm::LlcOptions passes = fuzz::llvm::options_for(target);
  passes.verifiers = true;
  std::string batch;
  const std::vector<uint64_t> seeds = seeds_that_llc_takes(llc, passes, batch);
  int64_t instructions = 0;
  for (const uint64_t seed : seeds) {
    instructions += static_cast<int64_t>(mir_function(seed).instruction_count());
  }

  add_timed("llc", [&](State& state) {
    // On some batches llc crashes now and then. Such a run is short, but has not done the work.
    for (int attempt = 0; attempt < 2 * kRuns; ++attempt) {
      const fuzz::Seconds start = fuzz::cpu_times().outside;
      if (run_llc(llc, passes, batch, seeds.size()).status == 0) {
        state.SetItemsProcessed(instructions);
        return fuzz::cpu_times().outside - start;
      }
    }
    throw std::runtime_error(llc.path + " does not get through the batch");
  });
  fuzz::Pipeline pipeline;
  for (const bool recolours : {true, false}) {
    const auto run = [&, recolours](State& state) {
      verifier::Checker checker;
      while (state.KeepRunning()) {
        for (const uint64_t seed : seeds) {
          ir::Program input = translate_input(mir_function(seed), target, checker).program;
          input.header.options.set(ir::Option::no_recolour, !recolours);
          take_through(pipeline, input);
        }
      }
      state.SetItemsProcessed(state.iterations() * instructions);
    };
    benchmark::RegisterBenchmark(recolours ? "same-programs" : "same-unrecoloured", run)
        ->Repetitions(kRuns);
  }
  benchmark::RegisterBenchmark("own-programs", [&](State& state) {
    fuzz::Generator generator;
    size_t count = 0;
    for (uint64_t seed = 0; state.KeepRunning(); ++seed) {
      const ir::Program& program = generator.generate({.seed = seed});
      take_through(pipeline, program);
      count += program.instructions.size();
    }
    state.SetItemsProcessed(static_cast<int64_t>(count));
  })->Repetitions(kRuns);
  benchmark::RunSpecifiedBenchmarks();
}

} // namespace
} // namespace regproof::bench

int main(int argc, char** argv) try {
  benchmark::Initialize(&argc, argv);
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (words.size() == 2 && words[0] == "loop") {
    regproof::bench::run_loop(words[1]);
  } else if (words.size() == 2 && words[0] == "shader") {
    regproof::bench::run_shader(words[1], std::nullopt);
  } else if (words.size() == 3 && words[0] == "shader") {
    regproof::bench::run_shader(words[1], static_cast<unsigned>(std::stoul(words[2])));
  } else {
    throw std::runtime_error("expected 'shader DUMP [VGPRS]' or 'loop LLC'");
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "regproof-bench: %s\n", error.what());
  return 2;
}
