#include "alloc/allocator.h"

#include "alloc/assign/assigner.h"
#include "alloc/assign/emit.h"
#include "alloc/coalesce/rewrite.h"
#include "alloc/internal_error.h"
#include "alloc/ir/structure.h"
#include "alloc/lower/lower.h"
#include "alloc/pressure/fit_bounds.h"
#include "alloc/spill/close_gap.h"
#include "alloc/spill/prepare.h"
#include "alloc/spill/spill.h"
#include "alloc/tidy/recolour.h"
#include "alloc/tidy/redundant_moves.h"

#include <fmt/core.h>

namespace regproof::alloc {
namespace {

/// After a larger program, the caller has more use for the passes' memory than the next one has.
constexpr size_t kMostInstructionsWorthReuse = 50'000;

/// Adds the time of its scope to one of the timings.
class Stopwatch {
public:
  explicit Stopwatch(std::chrono::nanoseconds& total) : total_(total) {}
  ~Stopwatch() { total_ += std::chrono::steady_clock::now() - start_; }
  Stopwatch(const Stopwatch&) = delete;
  Stopwatch& operator=(const Stopwatch&) = delete;

private:
  std::chrono::nanoseconds& total_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

/// Which file ran out, and at the instruction with which id.
struct Overflow {
  bool scalar = false;
  ir::StableId at;
};

Location frame_in(const ir::Target& target, unsigned sgprs) {
  const unsigned size = target.info().frame_sgprs;
  const unsigned alignment = target.alignment(Bank::scalar, size * kDwordBytes);
  const unsigned top = std::max(size, std::min(sgprs, kGuaranteedSgprs));
  return size == 0 ? Location() : ir::sgpr((top - size) / alignment * alignment);
}

/// The next larger file that costs occupancy. Each try is a whole assignment, so the sizes below
/// `least` are skipped.
ir::RegisterCounts grown(const ir::Header& header, ir::RegisterCounts size, bool scalar,
                         ir::RegisterCounts least) {
  const ir::Target& target = header.target;
  if (scalar) {
    const auto next = target.largest_files(target.occupancy({1, size.sgprs + 1})).sgprs;
    size.sgprs = std::min(header.limits().sgprs, std::max(next, least.sgprs));
  } else {
    const auto next = target.largest_files(target.occupancy({size.vgprs + 1, 1})).vgprs;
    size.vgprs = std::min(header.limits().vgprs, std::max(next, least.vgprs));
  }
  return size;
}

std::optional<uint32_t> index_of_id(const Program& program, ir::StableId id) {
  const auto found = std::ranges::find(program.instructions, id, &Instruction::id);
  return found == program.instructions.end() ? std::nullopt
                                             : std::optional(program.index_of(*found));
}

} // namespace

struct Allocator::Passes {
  void start(const StageObserver& stages);
  Outcome allocate(const Program& input);
  void analyse(const Program& program);
  [[nodiscard]] ir::RegisterCounts files_for_demand(const Files& reserved) const;
  [[nodiscard]] ir::RegisterCounts first_files(const Files& reserved) const;
  void tidy(const Files& files);
  std::optional<Overflow> assign_and_lower(Files files);
  bool can_afford(ir::RegisterCounts hoisted);
  void join();
  void rewrite(const Program& input, Rewriter::Choices choices);
  std::optional<Overflow> with_spilling(const Program& program, Overflow overflow);
  std::optional<Overflow> spill_and_assign(SpillAim scalars, SpillAim vectors);
  Outcome refuse(const Program& input, Overflow overflow);
  ir::Pimpl<Passes> without_working_memory();
  void observe(std::string_view stage, const Program& program) const {
    if (observer != nullptr && *observer) {
      (*observer)(stage, program);
    }
  }

  Rewriter rewriter;
  Liveness liveness;
  LinearRegion region;
  Coalescer coalescer;
  Assigner assigner;
  Assignment assignment;
  Emitter emitter;
  Recolourer recolourer;
  RedundantMoves redundant_moves;
  Lowering lowering;

  /// One buffer with two uses: the rewritten program, and once lowering has succeeded, the lowered
  /// one. Nothing reads the first by then, and touching fresh pages would cost as much as all the
  /// rest of lowering. A lowering that throws leaves it as it was.
  Program rewritten_or_lowered;
  Program prepared;
  PerBank<Program> spilled;
  Program assigned;

  const StageObserver* observer = nullptr;
  unsigned spare_vgprs = 0;
  Timings timings;
  PathCounters paths;
};

void Allocator::Passes::start(const StageObserver& stages) {
  observer = &stages;
  spare_vgprs = 0;
  timings = {};
  paths = {};
  assigned.clear();
  rewritten_or_lowered.clear();
}

void Allocator::Passes::analyse(const Program& program) {
  const Stopwatch watch(timings.liveness);
  liveness.compute(program);
  region.compute(liveness);
}

/// The files of the occupancy that the demand allows.
ir::RegisterCounts Allocator::Passes::files_for_demand(const Files& reserved) const {
  const ir::Target& target = liveness.program().header.target;
  ir::RegisterCounts demand = peak_demand(liveness);
  demand.vgprs += reserved.lane_vgprs;
  return target.largest_files(target.occupancy(demand));
}

ir::RegisterCounts Allocator::Passes::first_files(const Files& reserved) const {
  const ir::Header& header = liveness.program().header;
  if (header.options.has(ir::Option::force_growth)) {
    return {std::min(header.limits().vgprs, reserved.lane_vgprs + 1),
            std::min(header.limits().sgprs, 1U)};
  }
  if (header.vgpr_limit && header.sgpr_limit) {
    return header.limits();
  }
  const ir::RegisterCounts files = files_for_demand(reserved);
  return {header.vgpr_limit.value_or(files.vgprs), header.sgpr_limit.value_or(files.sgprs)};
}

/// Recolouring counts on a register being free once its value is dead, so it goes first.
void Allocator::Passes::tidy(const Files& files) {
  const ir::Options options = assigned.header.options;
  if (!options.has(ir::Option::no_recolour)) {
    recolourer.run(liveness, assignment, files, assigned, paths);
  }
  if (!options.has(ir::Option::no_erase_redundant)) {
    redundant_moves.erase(assigned, liveness.layout(),
                          files.lane_vgprs != 0 || liveness.subranges().is_touched(Bank::linear),
                          paths);
  }
}

/// For the program last analysed and joined.
std::optional<Overflow> Allocator::Passes::assign_and_lower(Files files) {
  const Program& program = liveness.program();
  ir::RegisterCounts least;
  {
    const Stopwatch watch(timings.liveness);
    files.size = first_files(files);
    if (program.header.options.has(ir::Option::force_growth)) {
      least = files_for_demand(files);
    }
  }
  for (;;) {
    {
      const Stopwatch watch(timings.assign);
      files.spare_vgprs = spare_vgprs;
      files.frame =
          files.slots != 0 ? frame_in(program.header.target, files.size.sgprs) : Location();
      std::optional<Shortage> shortage = files.shortage(program.header.target);
      if (!shortage) {
        shortage = assigner.run(liveness, coalescer, region, files, assignment, paths);
      }
      if (shortage) {
        const bool scalar = shortage->bank == Bank::scalar;
        const ir::RegisterCounts larger = grown(program.header, files.size, scalar, least);
        if (larger == files.size) {
          return Overflow{scalar, program.instructions[shortage->instruction].id};
        }
        paths.count(Path::file_growth);
        files.size = larger;
        continue;
      }
      emitter.run(liveness, assignment, files, assigned, paths);
      tidy(files);
      if (files.lane_vgprs != 0 || region.peak() != 0) {
        close_gap_below_whole_wave_vgprs(assigned, spare_vgprs);
      }
    }
    // A spilled program that did not fit promises nothing, so only this one is shown.
    if (&program == &spilled[Bank::scalar] || &program == &spilled[Bank::vector]) {
      observe("spill", program);
    }
    observe("assign", assigned);
    try {
      const Stopwatch watch(timings.lower);
      lowering.lower(assigned, rewritten_or_lowered);
      paths.add(lowering.paths());
      break;
    } catch (const NoScratchVgpr&) {
      // Most copies on gfx7 manage without, so the register is set aside only once one does not.
      require(spare_vgprs == 0, "a spare VGPR is enough for any copy");
      spare_vgprs = 1;
    }
  }
  observe("lower", rewritten_or_lowered);
  return std::nullopt;
}

/// Whether the files hold what hoisting has added. One without a limit must keep its occupancy.
bool Allocator::Passes::can_afford(ir::RegisterCounts hoisted) {
  const Stopwatch watch(timings.coalesce);
  const ir::Header& header = liveness.program().header;
  const ir::RegisterCounts with = coalescer.intervals().most_overlap(liveness);
  const ir::RegisterCounts without{
      with.vgprs - (header.vgpr_limit ? 0 : std::min(with.vgprs, hoisted.vgprs)),
      with.sgprs - (header.sgpr_limit ? 0 : std::min(with.sgprs, hoisted.sgprs))};
  return (hoisted.vgprs == 0 || with.vgprs <= header.limits().vgprs) &&
         (hoisted.sgprs == 0 || with.sgprs <= header.limits().sgprs) &&
         header.target.occupancy(with) == header.target.occupancy(without);
}

void Allocator::Passes::join() {
  const Stopwatch watch(timings.coalesce);
  coalescer.compute(liveness, paths);
}

/// Leaves the rewritten program analysed and joined. It starts again without hoisting if that took
/// too much room, and once more to recompute the cheap values that could not be joined.
void Allocator::Passes::rewrite(const Program& input, Rewriter::Choices choices) {
  for (;;) {
    paths = {};
    {
      const Stopwatch watch(timings.coalesce);
      rewriter.run(input, choices, rewritten_or_lowered, paths);
    }
    observe("rewrite", rewritten_or_lowered);
    analyse(rewritten_or_lowered);
    join();
    if (rewriter.hoisted() != ir::RegisterCounts{} && !can_afford(rewriter.hoisted())) {
      choices.hoists = false;
      continue;
    }
    if (!choices.recomputed.empty()) {
      return;
    }
    for (const CheapValues::Move& move : rewriter.cheap_moves()) {
      if (!coalescer.are_joined(move.result, move.source, move.distance) &&
          !coalescer.are_joined(move.result, move.commuted, 0)) {
        choices.recomputed.push_back(move.operand);
      }
    }
    if (choices.recomputed.empty()) {
      return;
    }
    std::ranges::sort(choices.recomputed);
  }
}

/// Scalars go first, since their lanes take VGPRs. Slots take SGPRs in turn, but a known number.
std::optional<Overflow> Allocator::Passes::spill_and_assign(SpillAim scalars, SpillAim vectors) {
  const ir::Target& target = prepared.header.target;
  const ir::RegisterCounts limits = prepared.header.limits();
  Files files{.size = limits, .spare_vgprs = spare_vgprs};
  analyse(prepared);
  if (scalars != SpillAim::none) {
    {
      const Stopwatch watch(timings.spill);
      files.frame = vectors != SpillAim::none ? frame_in(target, limits.sgprs) : Location();
      const uint32_t lanes =
          spill(liveness, region, Bank::scalar, std::min(files.usable_sgprs(), kGuaranteedSgprs),
                scalars, spilled[Bank::scalar], paths);
      files.lane_vgprs = round_up(lanes, target.wave_size) / target.wave_size;
    }
    if (files.lane_vgprs > limits.vgprs) {
      return Overflow{};
    }
    analyse(spilled[Bank::scalar]);
  }
  if (vectors != SpillAim::none) {
    {
      const Stopwatch watch(timings.spill);
      files.slots = spill(liveness, region, Bank::vector, files.usable_vgprs(), vectors,
                          spilled[Bank::vector], paths);
    }
    analyse(spilled[Bank::vector]);
  }
  join();
  return assign_and_lower(files);
}

/// Spills only the banks that prove too small, and each only as far as proves necessary.
std::optional<Overflow> Allocator::Passes::with_spilling(const Program& program,
                                                         Overflow overflow) {
  {
    const Stopwatch watch(timings.spill);
    prepare_for_spilling(program, prepared);
  }
  SpillAim scalars = SpillAim::none;
  SpillAim vectors = SpillAim::none;
  const bool forced = program.header.options.has(ir::Option::force_compaction);
  // Each round aims one step higher in the bank that overflowed. Past the last step, another round
  // can differ only if lowering has set a VGPR aside that the last plan did not know of.
  for (unsigned planned_spare = spare_vgprs;;) {
    SpillAim& aim = overflow.scalar ? scalars : vectors;
    if (aim == SpillAim::bound && planned_spare == spare_vgprs) {
      return overflow;
    }
    aim = aim == SpillAim::none && !forced ? SpillAim::pressure : SpillAim::bound;
    planned_spare = spare_vgprs;
    const std::optional<Overflow> next = spill_and_assign(scalars, vectors);
    if (!next) {
      return std::nullopt;
    }
    overflow = *next;
  }
}

Outcome Allocator::Passes::refuse(const Program& input, Overflow overflow) {
  analyse(input);
  const FitBounds bounds = measure_fit_bounds(liveness, region);
  const ir::RegisterCounts limits = input.header.limits();
  const bool may_spill = !input.header.options.has(ir::Option::no_spill);
  ir::RegisterCounts enough = may_spill ? bounds.sizes.least : bounds.sizes.bound;
  if (may_spill && bounds.sizes.bound.sgprs + frame_reserve(input.header.target) <=
                       std::min(limits.sgprs, kGuaranteedSgprs)) {
    enough.vgprs -= bounds.lane_vgprs;
  }
  const bool few_sgprs = enough.sgprs > std::min(limits.sgprs, kGuaranteedSgprs);
  const bool few_vgprs = enough.vgprs > limits.vgprs;
  require(few_sgprs || few_vgprs, "a program that fits is allocated");

  const bool scalar = few_sgprs && (overflow.scalar || !few_vgprs);
  Outcome outcome{.status = Status::does_not_fit, .scalar = scalar};
  outcome.needed = scalar ? enough.sgprs : enough.vgprs;
  outcome.available = scalar ? std::min(limits.sgprs, kGuaranteedSgprs) : limits.vgprs;
  const Alone alone = scalar ? bounds.scalar_alone : bounds.vector_alone;
  const char* registers = scalar ? "SGPRs" : "VGPRs";
  if (may_spill) {
    outcome.instruction = alone.instruction;
    outcome.message =
        fmt::format("needs {} {} ({} for itself, {} reserved for spilling{}), but there are {}",
                    outcome.needed, registers, alone.file_size, outcome.needed - alone.file_size,
                    scalar ? "" : " and linear values", outcome.available);
  } else {
    outcome.instruction = index_of_id(input, overflow.at).value_or(alone.instruction);
    outcome.message = fmt::format("needs up to {} {} without spilling, but there are {}",
                                  outcome.needed, registers, outcome.available);
  }
  return outcome;
}

/// Rewriting removes moves, but can join lanes in ways that take more room. The guarantees are
/// stated for the input, so each attempt falls back on it.
Outcome Allocator::Passes::allocate(const Program& input) {
  std::optional<Overflow> overflow;
  try {
    rewrite(input, {});
    overflow = assign_and_lower({});
    if (overflow && rewriter.hoisted() != ir::RegisterCounts{}) {
      rewrite(input, {.hoists = false});
      overflow = assign_and_lower({});
    }
  } catch (const TooLarge&) {
    throw;
  } catch (const InvalidInput&) {
    // Found again in the input, where its place is known.
    analyse(input);
    throw InternalError("rewriting keeps every use dominated");
  }
  if (!overflow) {
    return {};
  }
  const Overflow first = *overflow;
  analyse(input);
  const ir::RegisterCounts demand = [this] {
    const Stopwatch watch(timings.liveness);
    return peak_demand(liveness);
  }();
  const ir::RegisterCounts limits = input.header.limits();
  if (demand.vgprs <= limits.vgprs && demand.sgprs <= limits.sgprs) {
    join();
    overflow = assign_and_lower({});
    if (!overflow) {
      paths.count(Path::rewrite_abandoned);
      return {};
    }
  }
  if (input.header.options.has(ir::Option::no_spill)) {
    return refuse(input, *overflow);
  }
  if (!with_spilling(rewritten_or_lowered, first)) {
    return {};
  }
  paths.count(Path::rewrite_abandoned);
  overflow = with_spilling(input, *overflow);
  return overflow ? refuse(input, *overflow) : Outcome{};
}

ir::Pimpl<Allocator::Passes> Allocator::Passes::without_working_memory() {
  auto kept = ir::make_pimpl<Passes>();
  kept->assigned = std::move(assigned);
  kept->rewritten_or_lowered = std::move(rewritten_or_lowered);
  kept->timings = timings;
  kept->paths = paths;
  return kept;
}

Allocator::Allocator() : passes_(ir::make_pimpl<Passes>()) {}

Outcome Allocator::allocate(const Program& input, const StageObserver& observer) {
  std::optional<ir::StructureFault> fault = ir::check_structure(input);
  if (!fault) {
    return allocate_valid(input, observer);
  }
  passes_->start(observer);
  return {Status::invalid_input, std::move(fault->message), fault->instruction};
}

Outcome Allocator::allocate_valid(const Program& valid_input, const StageObserver& observer) {
  Passes& passes = *passes_;
  passes.start(observer);
  if (valid_input.header.stage != ir::Stage::input) {
    return {Status::invalid_input, "the program is already an allocator's output"};
  }
  Outcome outcome;
  try {
    outcome = passes.allocate(valid_input);
  } catch (const TooLarge& fault) {
    outcome = {Status::too_large, fault.what()};
  } catch (const InvalidInput& fault) {
    outcome = {Status::invalid_input, fault.what(), fault.instruction};
  } catch (const InternalError& fault) {
    outcome = {Status::internal_error, fault.what()};
  }
  if (!outcome) {
    passes.assigned.clear();
    passes.rewritten_or_lowered.clear();
  }
  if (valid_input.instructions.size() > kMostInstructionsWorthReuse) {
    passes_ = passes.without_working_memory();
  }
  return outcome;
}

std::optional<RegisterNeeds> Allocator::measure(const Program& input) {
  return ir::check_structure(input) ? std::nullopt : measure_valid(input);
}

std::optional<RegisterNeeds> Allocator::measure_valid(const Program& valid_input) {
  if (valid_input.header.stage != ir::Stage::input) {
    return std::nullopt;
  }
  try {
    passes_->liveness.compute(valid_input);
  } catch (const InvalidInput&) {
    return std::nullopt;
  }
  passes_->region.compute(passes_->liveness);
  return measure_fit_bounds(passes_->liveness, passes_->region).sizes;
}

const Program& Allocator::assigned() const {
  return passes_->assigned;
}

const Program& Allocator::lowered() const {
  return passes_->rewritten_or_lowered;
}

const Timings& Allocator::timings() const {
  return passes_->timings;
}

std::vector<PathCount> Allocator::path_counts() const {
  std::vector<PathCount> counts;
  counts.reserve(kPathNames.size());
  for (size_t path = 0; path < kPathNames.size(); ++path) {
    counts.push_back({kPathNames[path], passes_->paths[static_cast<Path>(path)]});
  }
  return counts;
}

const PathCounters& Allocator::paths() const {
  return passes_->paths;
}

} // namespace regproof::alloc
