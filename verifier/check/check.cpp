#include "verifier/check/check.h"

#include "verifier/check/copy_check.h"
#include "verifier/check/explain.h"
#include "verifier/check/input_check.h"
#include "verifier/check/report.h"

namespace regproof::verifier {

using namespace checking;

namespace {

/// How many cells a report searches for the wanted byte.
constexpr size_t kMostCellsInquired = 4096;

Findings as_findings(std::optional<Finding> finding) {
  return finding ? Findings{std::move(*finding)} : Findings{};
}

} // namespace

struct Checker::Parts {
  FlowGraphs graphs;
  InputCheck input_check{graphs};
  Pairing pairing{graphs};
  Footprint footprint;
  Evaluation evaluation;
  Equivalence equivalence;
  Sequence sequence;

  std::optional<std::pair<Reading, Mismatch>> first_mismatch() {
    equivalence.reset(pairing, evaluation);
    for (const Reading& reading : evaluation.readings()) {
      if (const auto mismatch = equivalence.check(reading)) {
        return std::pair(reading, *mismatch);
      }
    }
    return std::nullopt;
  }

  /// A correct output pays nothing for reports: a wrong one is evaluated again, with a trace.
  std::optional<Finding> follow_bytes() {
    if (auto finding = evaluation.run(pairing, footprint)) {
      return finding;
    }
    const auto failure = first_mismatch();
    if (!failure) {
      return std::nullopt;
    }
    const auto& [reading, mismatch] = *failure;
    Evaluation::Inquiry inquiry;
    inquiry.point = mismatch.claim.point != kNone ? Point{mismatch.claim.point}
                                                  : Point{reading.node, reading.instruction};
    for (const Key key : evaluation.storage().used()) {
      const Storage::Owner owner = evaluation.storage().owner(key);
      if ((owner.at || owner.virtual_register) && inquiry.keys.size() < kMostCellsInquired) {
        inquiry.keys.push_back(key);
      }
    }
    evaluation.run(pairing, footprint, &inquiry);
    if (const auto traced = first_mismatch()) {
      return explain(pairing, evaluation, equivalence, inquiry, traced->first, traced->second);
    }
    Finding finding = make_finding(Rule::flow, "wrong-value", "",
                                   "an instruction reads another byte than the input reads there");
    blame_output(finding, pairing.output(), reading.instruction);
    return finding;
  }

  Findings judge(const ir::Program& valid_input, const ir::Program& output, Places places) {
    Findings findings = as_findings(pairing.run(valid_input, output));
    if (!findings.empty()) {
      return findings;
    }
    check_placement(pairing, places, footprint, findings);
    if (auto finding = footprint.meaningful ? follow_bytes() : std::nullopt) {
      findings.push_back(std::move(*finding));
    }
    return findings;
  }
};

Checker::Checker() : parts_(std::make_unique<Parts>()) {}
Checker::~Checker() = default;
Checker::Checker(Checker&&) noexcept = default;
Checker& Checker::operator=(Checker&&) noexcept = default;

Findings Checker::check_input(const ir::Program& input) {
  return as_findings(parts_->input_check.run(input));
}

Findings Checker::check(const ir::Program& input, const ir::Program& output) {
  Findings findings = check_input(input);
  return findings.empty() ? check_output(input, output) : findings;
}

Findings Checker::check_output(const ir::Program& valid_input, const ir::Program& output) {
  return parts_->judge(valid_input, output, Places::once_assigned);
}

Findings Checker::check_partly_assigned(const ir::Program& valid_input, const ir::Program& output) {
  return parts_->judge(valid_input, output, Places::wherever_given);
}

Findings Checker::check_copy(const ir::Target& target, const ir::ParallelCopy& copy,
                             std::span<const ir::MachineInstruction> sequence) {
  return as_findings(check_lowered_copy(target, copy, sequence, parts_->sequence));
}

} // namespace regproof::verifier
