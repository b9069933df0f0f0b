#include "verifier/aco/dump.h"

#include "alloc/ir/structure.h"
#include "verifier/aco/allocation.h"
#include "verifier/aco/booleans.h"
#include "verifier/aco/import.h"
#include "verifier/aco/lane_code.h"
#include "verifier/aco/line_rules.h"
#include "verifier/aco/operand_groups.h"
#include "verifier/aco/reader.h"
#include "verifier/aco/stages.h"
#include "verifier/aco/woken_lanes.h"

#include <fmt/core.h>

#include <algorithm>

namespace regproof::verifier::aco {
namespace {

[[noreturn]] void refuse_input(const ShaderText& text, const ir::Program& input,
                               std::optional<uint32_t> instruction, const std::string& cause) {
  throw ir::InputError(
      instruction ? input.position(*instruction) : ir::SourcePosition{text.first_line, 1}, cause);
}

/// Judges one shader, with the copies for its phis at one place.
class ShaderJudge {
public:
  /// The syntax of the dump says which, if it can. `copies` may be null.
  ShaderJudge(const ShaderText& text, const ir::Header& machine, Checker& checker,
              const Unprinted& unprinted, std::vector<CopySite>* copies = nullptr)
      : text_(text), checker_(checker), temporaries_(text.text.size()),
        before_(
            read_listing(text, kInputHeading, temporaries_, shader, unprinted.input_constants)) {
    const size_t input_temporaries = temporaries_.all().size();
    after_ = read_listing(text, kOutputHeading, temporaries_, shader, unprinted.output_constants);
    const Listing as_printed = copies != nullptr ? after_ : Listing();
    PhiCopies place = PhiCopies::unknown;
    for (const PhiCopies shown : {before_.phi_copies, after_.phi_copies, unprinted.phi_copies}) {
      place = place == PhiCopies::unknown ? shown : place;
    }
    version_matters = extend_lane_code(before_, after_, place, temporaries_, shader) &&
                      place == PhiCopies::unknown;
    shader.input = import_input(before_, std::span(temporaries_.all()).first(input_temporaries),
                                machine.target, Purpose::judge, shader);
    shader.input.header.vgpr_limit = machine.vgpr_limit;
    shader.input.header.sgpr_limit = machine.sgpr_limit;
    const bool follows_scc = infer_booleans(shader.input, shader);
    if (const Findings faults = checker.check_input(shader.input); !faults.empty()) {
      refuse_input(text, shader.input, faults[0].input_instruction, faults[0].message);
    }
    judge();
    if (copies != nullptr && !shader.output.blocks.empty()) {
      *copies = find_copy_sites(as_printed, temporaries_, place, shader);
    }
    if (!follows_scc) {
      std::erase_if(shader.findings, [](const Finding& finding) {
        return finding.kind == "scc" || finding.kind == "not-boolean";
      });
    }
  }

  CheckedShader shader;
  bool version_matters = false;

private:
  void judge() {
    using Clock = std::chrono::steady_clock;
    const ir::Usage usage = usage_of(after_, temporaries_);
    Clock::time_point start = Clock::now();
    const Listings listings(before_, after_, shader.input);
    Pairing pairing = pair_lines(listings);
    if (pairing.mismatch) {
      shader.findings.push_back(std::move(*pairing.mismatch));
      shader.check_time = Clock::now() - start;
      return;
    }
    LineRules rules(listings, pairing.origins, temporaries_, text_.declared, shader);
    if (auto finding =
            check_woken_lanes(listings, pairing.origins, temporaries_.all().size(), shader)) {
      rules.findings.insert(rules.findings.begin(), std::move(*finding));
    }
    shader.check_time = Clock::now() - start;

    // The rest of the reading, which had to wait for the pairing.
    for (const Encoding& encoding : rules.encodings) {
      if (encoding.drops_scc) {
        --shader.input.instructions[pairing.origins[encoding.line].index].result_count;
      }
    }
    shader.output = import_allocation(listings, temporaries_, pairing.origins, rules.encodings);
    shader.output.header.usage = usage;

    start = Clock::now();
    shader.findings = checker_.check_output(shader.input, shader.output);
    shader.judged_all = checker_.has_judged_all();
    for (Finding& finding : shader.findings) {
      for (const std::optional<uint32_t>& line : {finding.destroyer, finding.output_instruction}) {
        if (line) {
          finding.message += "\n  " + quote(after_.lines[*line]);
        }
      }
    }
    std::ranges::move(rules.findings, std::back_inserter(shader.findings));
    shader.check_time += Clock::now() - start;
  }

  const ShaderText& text_;
  Checker& checker_;
  Temporaries temporaries_;
  Listing before_;
  Listing after_;
};

} // namespace

Shader read_shader(const ShaderText& text, ir::Target target) {
  Shader shader;
  Temporaries temporaries(text.text.size());
  Listing listing = read_listing(text, kInputHeading, temporaries, shader);
  extend_lane_code(listing);
  gather_operand_groups(listing, temporaries);
  shader.input = import_input(listing, temporaries.all(), target, Purpose::allocate, shader);
  infer_booleans(shader.input, shader);
  if (const auto fault = ir::check_structure(shader.input)) {
    refuse_input(text, shader.input, fault->instruction, fault->message);
  }
  return shader;
}

CheckedShader check_shader(const ShaderText& text, ir::Target target, Checker& checker) {
  return check_shader(text, ir::Header{.target = target}, checker);
}

CheckedShader check_shader(const ShaderText& text, const ir::Header& machine, Checker& checker) {
  ShaderJudge judge(text, machine, checker, {});
  CheckedShader& shader = judge.shader;
  // Such a dump is from 25.0 or later. All of these keep a phi's operands until the branch, so what
  // is wrong there is a fault in any of them.
  if (judge.version_matters) {
    const CheckedShader early =
        ShaderJudge(text, machine, checker, {PhiCopies::at_logical_end}).shader;
    if (early.findings.size() > shader.findings.size()) {
      const std::optional<uint32_t> line = early.findings[0].output_instruction;
      shader.add_unjudged(
          early.output.position(line.value_or(0)),
          "a phi is right if Mesa copies it before the branch, as from 25.0.1, but not if at "
          "p_logical_end, as in 25.0.0; the dump does not show its version");
    }
  }
  return std::move(shader);
}

CheckedShader check_allocation(const ShaderText& text, const ir::Header& machine,
                               const Unprinted& unprinted, Checker& checker,
                               std::vector<CopySite>& copies) {
  return std::move(ShaderJudge(text, machine, checker, unprinted, &copies).shader);
}

std::vector<ir::StableId> other_copies(const ir::Program& input) {
  std::vector<ir::StableId> ids;
  for (const ir::Instruction& instruction : input.instructions) {
    if (instruction.opcode == ir::Opcode::copy &&
        find_opcode(input.name(instruction)).kind == Kind::named_copy) {
      ids.push_back(instruction.id);
    }
  }
  std::ranges::sort(ids);
  return ids;
}

} // namespace regproof::verifier::aco
