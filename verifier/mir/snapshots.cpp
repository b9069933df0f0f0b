#include "verifier/mir/snapshots.h"

#include "verifier/mir/names.h"

#include <algorithm>

namespace regproof::verifier::mir {
namespace {

/// LLVM does not list that read, so it is no wrong claim to call the last write before it dead.
void revive(Block& block, const Operand& sgpr) {
  for (Instruction& instruction : block.instructions) {
    for (Operand& operand : instruction.operands) {
      operand.ends_life &= !(operand.def && operand.is_physical() && overlap(operand, sgpr));
    }
  }
}

/// Has each return of both functions read the SGPRs that the output must preserve, and does write.
/// The input keeps their first values in registers of its own.
void read_preserved_at_returns(Function& input, Function& output) {
  const auto returns = [](const Instruction& instruction) {
    return instruction.opcode == "SI_RETURN" || instruction.opcode.starts_with("SI_TCRETURN");
  };
  std::set<ir::Location> touched;
  std::set<ir::Location> returned;
  for (const Instruction& instruction : all_instructions(output)) {
    for (const Operand& operand : instruction.operands) {
      for (unsigned byte = 0; operand.is_physical() && byte < operand.bytes.size &&
                              (operand.def || returns(instruction));
           byte += ir::kDwordBytes) {
        (operand.def ? touched : returned).insert(operand.at + byte);
      }
      if (operand.kind == Operand::Kind::clobbers && !returns(instruction)) {
        touched.insert(output.clobber_sets[operand.index].begin(),
                       output.clobber_sets[operand.index].end());
      }
    }
  }
  for (const ir::Location sgpr : output.preserved) {
    if (!touched.contains(sgpr) || returned.contains(sgpr)) {
      continue;
    }
    const Operand own = physical_operand(sgpr, ir::kDwordBytes);
    const uint32_t kept = input.add_register("sreg_32");
    input.registers[kept].name = "entry_" + physical_register_name(sgpr, ir::kDwordBytes);
    Block& entry = input.blocks.front();
    entry.live_ins.push_back(own);
    entry.instructions.insert(entry.instructions.begin(),
                              make_instruction("COPY", {input.def(kept), own}));
    for (const auto& [function, operand] :
         {std::pair(&input, input.use(kept)), std::pair(&output, own)}) {
      for (Block& block : function->blocks) {
        if (!block.instructions.empty() && returns(block.instructions.back())) {
          std::vector<Operand>& operands = block.instructions.back().operands;
          operands.insert(std::ranges::find_if(operands, &Operand::implicit), operand);
          revive(block, own);
        }
      }
    }
  }
}

/// Without the facts and the numbers that the plug-in has added.
std::string print_marked(const FunctionText& text, std::span<const Mark> marks) {
  std::string listing;
  uint32_t number = text.body_line;
  for (std::string_view rest = text.body; !rest.empty(); ++number) {
    std::string_view line = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(rest.size(), line.size() + 1));
    line = line.substr(0, std::min(line.find(" ;"), line.find(" debug-instr-number")));
    listing += line.substr(0, line.find_last_not_of(',') + 1);
    const auto mark =
        std::ranges::find(marks, number, [](const Mark& one) { return one.position.line; });
    listing += mark == marks.end() ? "\n" : "  ; <<< " + mark->note + '\n';
  }
  return listing;
}

bool has_notes_of_intervals(const Snapshot& snapshot) {
  return snapshot.text.body.find("IMPLICIT_DEF &") != std::string_view::npos;
}

/// From a reference to the last snapshot before the next.
CompileJudgement judge_span(std::span<const Snapshot> span, const JudgeOptions& options,
                            bool believes_intervals = true) {
  Function reference = read_function(span.front().text, Subset::any);
  if (!believes_intervals) {
    for (Block& block : reference.blocks) {
      std::erase_if(block.instructions, is_note_of_interval);
    }
  }
  const auto judge_after = [&](const Snapshot& snapshot) {
    Function output = read_function(snapshot.text, Subset::any);
    std::optional<Function> extended;
    if (!output.preserved.empty() && reference.preserved.empty()) {
      read_preserved_at_returns(extended.emplace(reference), output);
    }
    return CompileJudgement{judge(extended ? *extended : reference, output, options),
                            std::string(snapshot.pass), reference.instruction_count()};
  };
  CompileJudgement last = judge_after(span.back());
  // The first pass whose output has a fault as grave as that.
  size_t high = span.size() - 1;
  for (size_t low = 1; last.standing == Standing::faulty && low < high;) {
    const size_t middle = (low + high) / 2;
    CompileJudgement earlier;
    try {
      earlier = judge_after(span[middle]);
    } catch (const ir::InputError& error) {
      earlier = last;
      earlier.pass = span[middle].pass;
      earlier.marks.clear();
      earlier.shape = {"malformed-mir",
                       std::string("After that pass the MIR has no meaning: ") + error.what()};
    }
    if (earlier.standing == Standing::faulty && earlier.offence <= last.offence &&
        (!earlier.is_claim_of_interval || last.is_claim_of_interval)) {
      last = std::move(earlier);
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  if (last.standing == Standing::faulty) {
    for (const Snapshot& earlier : span.subspan(1, high - 1)) {
      last.earlier_passes.emplace_back(earlier.pass);
      if (last.lane && last.misled_by.empty() && has_notes_of_intervals(earlier) &&
          judge_after(earlier).is_claim_of_interval) {
        last.misled_by = earlier.pass;
      }
    }
    last.listing = print_marked(span[high].text, last.marks);
  }
  return last;
}

/// What a later reference calls undefined is believed only if the span `before` has not refuted it.
/// So wrong code that follows from a wrong interval is found even if wrong claims are allowed.
CompileJudgement judge_behind(std::span<const Snapshot> before, std::span<const Snapshot> span,
                              const JudgeOptions& options) {
  JudgeOptions strict = options;
  strict.allowed = {};
  const CompileJudgement claim = before.size() > 1 && has_notes_of_intervals(before.back())
                                     ? judge_span(before, strict)
                                     : CompileJudgement();
  CompileJudgement part = judge_span(span, options, !claim.is_claim_of_interval);
  if (claim.is_claim_of_interval && part.lane) {
    part.misled_by = claim.pass;
    part.carriers = claim.carriers;
  }
  return part;
}

} // namespace

std::vector<Compile> find_compiles(std::string_view text) {
  constexpr std::string_view kEnd = "\n...";
  std::vector<Compile> compiles;
  for (size_t end = 0; (end = text.find(kEnd)) != std::string_view::npos; text.remove_prefix(end)) {
    end += kEnd.size();
    const FunctionText part = find_functions(text.substr(0, end)).front();
    const std::string_view role = value_of(part, "role");
    if (role.starts_with("first") || compiles.empty()) {
      compiles.push_back({part.name, value_of(part, "number")});
    }
    compiles.back().snapshots.push_back(
        {part, value_of(part, "after"), role.starts_with("first") || role.starts_with("anew")});
    compiles.back().events = value_of(part, "events");
    compiles.back().is_complete = role.ends_with("last");
  }
  return compiles;
}

CompileJudgement judge_compile(const Compile& compile, JudgeOptions options) {
  const FunctionText& first = compile.snapshots.front().text;
  if (!compile.is_complete) {
    return {{.reason = "llc has not finished it"}};
  }
  // A snapshot says all else that differs between processors.
  options.machine.target =
      ir::find_target(value_of(first, "processor"))
          .value_or(ir::Target{value_of(first, "gfx8") == "true" ? ir::Generation::gfx12
                                                                 : ir::Generation::gfx7});
  options.machine.target.wave_size = value_of(first, "wave") == "32" ? 32 : 64;
  CompileJudgement whole{{.standing = Standing::proved}};
  for (std::span<const Snapshot> before, rest = compile.snapshots; !rest.empty();) {
    const auto count = static_cast<size_t>(
        std::ranges::find_if(rest.subspan(1), &Snapshot::is_reference) - rest.begin());
    try {
      const bool may_be_refuted =
          whole.standing != Standing::proved || options.allowed.contains(Rule::wrong_claim);
      CompileJudgement part = count > 1 ? judge_behind(may_be_refuted ? before : before.first(0),
                                                       rest.first(count), options)
                                        : whole;
      part.instructions = whole.instructions != 0 ? whole.instructions : part.instructions;
      whole.instructions = part.instructions;
      part.allowed = whole.allowed += count > 1 ? part.allowed : 0;
      if (part.standing > whole.standing ||
          (part.standing == Standing::faulty && part.offence < whole.offence)) {
        whole = std::move(part);
      }
    } catch (const ir::InputError& error) {
      if (whole.standing != Standing::faulty) {
        whole = {{.reason = error.what()}};
      }
    }
    before = rest.first(count);
    rest = rest.subspan(count);
  }
  return whole;
}

} // namespace regproof::verifier::mir
