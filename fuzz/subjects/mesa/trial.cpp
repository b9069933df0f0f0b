#include "fuzz/subjects/mesa/trial.h"

#include "fuzz/formats/aco/limits.h"
#include "fuzz/formats/aco/selection.h"
#include "fuzz/subjects/mesa/library.h"
#include "fuzz/subjects/mesa/lone_copy.h"
#include "fuzz/subjects/mesa/signatures.h"

#include <fmt/core.h>

#include <algorithm>
#include <ctime>

namespace regproof::fuzz::mesa {
namespace {

using namespace std::chrono_literals;
using verifier::Finding;
using verifier::Rule;
using verifier::aco::CheckedShader;
using verifier::aco::CopySite;

Seconds own_cpu_time() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return std::chrono::seconds(now.tv_sec) + std::chrono::nanoseconds(now.tv_nsec);
}

uint64_t in_microseconds(Seconds time) {
  return static_cast<uint64_t>(std::max(time.count(), 0.0) * 1e6);
}

/// Whether the finding says that a value is lost, which an execution can bear out.
bool is_about_values(const Finding& finding) {
  return finding.rule == Rule::flow || finding.rule == Rule::interference ||
         finding.rule == Rule::wave;
}

} // namespace

class Trials::Trial {
public:
  Trial(Trials& trials, const ShaderCase& shader, Thoroughness thoroughness)
      : trials_(trials), case_(shader), target_(shader.target),
        is_full_(thoroughness == Thoroughness::full), compiled_(compile()) {}

  TrialResult judge(Counters& counters) && {
    TrialResult result{.demand = compiled_.demand,
                       .limits = compiled_.limits,
                       .real_limits = compiled_.real_limits};
    if (compiled_.ending == Ending::unsupported) {
      verdict_ = {.refused = true, .unjudged = describe_ending(compiled_)};
    } else if (compiled_.ending == Ending::rejected && compiled_.pass == Pass::input) {
      verdict_ = {.accepted = false, .failure = failure_of_ending(compiled_)};
    } else {
      judge_passes();
      counters.add_program(case_.instruction_count());
    }
    count(counters);
    result.listings = is_full_ && verdict_.failure ? listings() : "";
    if (wrong_copy_) { // This comes last, since it compiles again.
      verdict_.failure = LoneCopies(trials_.adapter_, target_, case_.setup)
                             .failure_of(wrong_copy_->first, wrong_copy_->second);
    }
    result.verdict = std::move(verdict_);
    return result;
  }

private:
  const Compilation& compile() {
    const SelectedShader selected = select_instructions(case_, trials_.adapter_.dialect);
    const LimitChooser chooser(case_);
    // ACO takes some ten microseconds and kilobytes for an instruction, and hangs are common.
    const auto size = static_cast<double>(case_.statements.size());
    const Seconds patience = (is_full_ ? 20 : 1) * (30ms + size * 200us + size * size * 1us);
    const CompileJob job{
        .shader = &selected,
        .chip = chip_of(target_),
        .prints_every_stage = is_full_,
        .most_seconds = std::min(patience, trials_.limits_.timeout / 3).count(),
        .most_bytes = std::min<size_t>(trials_.limits_.memory_mib, SIZE_MAX >> 20) << 19,
        .choose_limits =
            [](const void* context, FileSizes demand, FileSizes real) {
              const ir::RegisterCounts chosen = static_cast<const LimitChooser*>(context)->choose(
                  {demand.vgprs, demand.sgprs}, {real.vgprs, real.sgprs});
              return FileSizes{chosen.vgprs, chosen.sgprs};
            },
        .context = &chooser};
    const Seconds start = own_cpu_time();
    const Compilation& compiled = trials_.adapter_.compile(job);
    time_compiling_ = own_cpu_time() - start;
    return compiled;
  }

  void judge_passes() {
    try {
      // Each says whether the next pass was given right code.
      has_finished(Pass::input) && judge_spilling() && judge_allocation() && judge_lowering();
    } catch (const ir::InputError& error) {
      const std::string cause =
          fmt::format("line {} of ACO's output: {}", error.position().line, error.what());
      if (verdict_.failure && guilty_pass_ == pass_) {
        verdict_.failure->message += "\nregproof agrees: " + cause;
      } else {
        fail(failure_in(pass_, "checker", "unreadable", cause));
      }
    }
  }

  /// A finding that leaves the values right is kept only until a later pass gives a graver one.
  bool fail(Failure failure) {
    verdict_.failure = std::move(failure);
    guilty_pass_ = pass_;
    return false;
  }

  bool has_finished(Pass pass) {
    pass_ = pass;
    return compiled_.ending == Ending::finished || compiled_.pass != pass ||
           fail(failure_of_ending(compiled_));
  }

  [[nodiscard]] verifier::aco::Unprinted unprinted(const Printout& input,
                                                   const Printout& output) const {
    return {phi_copies_of(trials_.adapter_.dialect), input.constant_sizes, output.constant_sizes};
  }

  bool judge_spilling() {
    if (!has_finished(Pass::spill) || !compiled_.spills) {
      return !verdict_.failure;
    }
    const ShaderSetup& setup = case_.setup;
    return conclude(verifier::aco::check_spilling(
        {.before = compiled_.before_spilling.text,
         .after = compiled_.after_spilling.text,
         .origins = compiled_.origins,
         .unprinted = unprinted(compiled_.before_spilling, compiled_.after_spilling),
         .own = {setup.scratch_bytes, setup.lds_bytes},
         .declared = {compiled_.memory.scratch_bytes, compiled_.memory.lds_bytes},
         .workgroup_size = setup.workgroup_size},
        target_, trials_.judge_.checker));
  }

  bool judge_allocation() {
    const bool is_valid = has_finished(Pass::ra);
    if (!is_valid && compiled_.reporter != "validate_ra") {
      return false;
    }
    dump_.append(compiled_.after_spilling.text).append(compiled_.after_ra.text);
    const CheckedShader shader = verifier::aco::check_allocation(
        {.text = dump_, .declared = declared()},
        {.target = target_,
         .vgpr_limit = compiled_.limits.vgprs,
         .sgpr_limit = compiled_.limits.sgprs},
        unprinted(compiled_.after_spilling, compiled_.after_ra), trials_.judge_.checker, copies_);
    if (is_valid) {
      return conclude(shader);
    }
    const auto is_fault = [](const Finding& finding) {
      return finding.rule != Rule::wave64_overlap;
    };
    if (const auto ours = std::ranges::find_if(shader.findings, is_fault);
        ours != shader.findings.end()) {
      verdict_.failure->message += "\nregproof agrees: " + ours->message;
      keep_evidence(shader, *ours);
      return false;
    }
    return fail(
        failure_in(pass_, "checker", "accepts/" + rejection_kind(compiled_),
                   "regproof accepts an allocation of which " + describe_ending(compiled_)));
  }

  [[nodiscard]] ir::RegisterCounts declared() const {
    return {compiled_.declared.vgprs, compiled_.declared.sgprs};
  }

  void keep_evidence(const CheckedShader& shader, const Finding& finding) {
    if (is_full_ && !shader.output.blocks.empty()) {
      verdict_.evidence = evidence_of(fmt::format("ACO's output after {}", name_of(pass_)),
                                      shader.input, shader.output, finding);
    }
  }

  /// The static rules have spoken. Execution has the last word on whether the code is wrong.
  bool conclude(const CheckedShader& shader) {
    if (!shader.unjudged.empty()) {
      verdict_.unjudged = shader.unjudged[0].message;
    }
    if (shader.output.blocks.empty() || (shader.findings.empty() && !shader.judged_all)) {
      return shader.findings.empty() || fail(illegal_code_failure(pass_, shader.findings[0]));
    }
    const verifier::Findings findings = trials_.judge_.conclude(
        shader.input, shader.output, shader.findings, {.count = is_full_ ? 16U : 0U});
    if (findings.empty()) {
      return true;
    }
    const auto lost = std::ranges::find_if(findings, is_about_values);
    const Finding& finding = lost != findings.end() ? *lost : findings[0];
    keep_evidence(shader, finding);
    if (lost == findings.end()) {
      fail(illegal_code_failure(pass_, finding));
      return finding.rule == Rule::wave64_overlap;
    }
    if (finding.rule == Rule::wave) {
      return fail(
          failure_in(pass_, "checker", "misses",
                     "the static rules accept what goes wrong when it runs: " + finding.message));
    }
    const verifier::Findings witness = trials_.judge_.find_witness(shader.input, shader.output);
    Failure failure = failure_in(pass_, witness.empty() ? "unconfirmed" : "wrong-code",
                                 shape_of_loss(pass_, shader, finding), finding.message);
    failure.message += witness.empty()
                           ? "\nNo execution bears this out: no wave may ever take that path."
                           : "\nExecution confirms it: " + witness[0].message;
    return fail(std::move(failure));
  }

  bool judge_lowering() {
    const bool is_valid = has_finished(Pass::lower);
    auto lowered = compiled_.lowered.begin();
    for (auto site = copies_.begin();
         is_valid && (site != copies_.end() || lowered != compiled_.lowered.end());) {
      const bool has_code = lowered != compiled_.lowered.end() &&
                            (site == copies_.end() || lowered->line <= site->line);
      const bool has_site = site != copies_.end() && (!has_code || site->line == lowered->line);
      // Code where nothing is to be copied must leave everything as it is.
      const CopySite nothing{.opcode = "no copy"};
      if ((has_code || !site->copy.entries.empty() || site->kind != CopySite::Kind::parallel) &&
          !judge_copy(has_site ? *site : nothing, has_code ? lowered->text : "")) {
        return false;
      }
      site += has_site ? 1 : 0;
      lowered += has_code ? 1 : 0;
    }
    return is_valid;
  }

  bool judge_copy(const CopySite& site, std::string_view code) {
    const verifier::aco::LoweringVerdict verdict = trials_.lowering_judge_.judge(
        {target_, declared(), case_.setup.flushes_denormals}, site, code);
    if (!verdict.unjudged.empty()) {
      ++unjudged_copies_;
      verdict_.unjudged = fmt::format("{}: {}", site.describe(), verdict.unjudged);
      return true;
    }
    ++judged_copies_;
    if (verdict.finding) {
      wrong_copy_.emplace(site, verdict);
    }
    return !verdict.finding || fail({});
  }

  [[nodiscard]] std::string listings() const {
    const std::array printed{&compiled_.before_spilling, &compiled_.after_spilling,
                             &compiled_.after_ra};
    std::string text;
    for (size_t i = guilty_pass_ == Pass::input ? 0 : static_cast<size_t>(guilty_pass_) - 1;
         i <= std::min<size_t>(static_cast<size_t>(guilty_pass_), printed.size() - 1); ++i) {
      text += printed.at(i)->text;
    }
    for (const LoweredLines& lowered :
         std::span(compiled_.lowered)
             .first(guilty_pass_ == Pass::lower ? compiled_.lowered.size() : 0)) {
      const auto site = std::ranges::find(copies_, lowered.line, &CopySite::line);
      text += fmt::format("Lowered: {}\n{}", site != copies_.end() ? site->describe() : "a copy",
                          lowered.text);
    }
    return text;
  }

  void count(Counters& counters) const {
    counters.add("microseconds", "aco", in_microseconds(time_compiling_));
    counters.add("microseconds", "of-aco-printing",
                 in_microseconds(std::min(Seconds(compiled_.seconds_printing), time_compiling_)));
    counters.add("copy sequences", "judged", judged_copies_);
    counters.add("copy sequences", "unjudged", unjudged_copies_);
    counters.add("outcomes", "unsupported", verdict_.refused ? 1 : 0);
    counters.add("outcomes", "partly-unjudged",
                 !verdict_.refused && !verdict_.unjudged.empty() ? 1 : 0);
    counters.add("outcomes", "spilled", compiled_.spills ? 1 : 0);
    const bool is_real = compiled_.limits.vgprs == compiled_.real_limits.vgprs &&
                         compiled_.limits.sgprs == compiled_.real_limits.sgprs;
    counters.add("outcomes", "at-real-limits", is_real && !verdict_.refused ? 1 : 0);
    counters.add("outcomes", "spilled-at-real-limits", is_real && compiled_.spills ? 1 : 0);
  }

  Trials& trials_;
  const ShaderCase& case_;
  const ir::Target& target_;
  bool is_full_;
  Seconds time_compiling_{};
  const Compilation& compiled_;
  Pass pass_ = Pass::input;
  Pass guilty_pass_ = Pass::input;
  Verdict verdict_;
  std::string dump_; ///< The copies point into it.
  std::vector<CopySite> copies_;
  std::optional<std::pair<CopySite, verifier::aco::LoweringVerdict>> wrong_copy_;
  uint64_t judged_copies_ = 0;
  uint64_t unjudged_copies_ = 0;
};

TrialResult Trials::run(const ShaderCase& shader, Thoroughness thoroughness, Counters& counters) {
  return Trial(*this, shader, thoroughness).judge(counters);
}

} // namespace regproof::fuzz::mesa
