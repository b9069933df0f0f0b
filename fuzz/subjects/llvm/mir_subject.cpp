#include "fuzz/subjects/llvm/bug_report.h"
#include "fuzz/subjects/llvm/kernels.h"
#include "fuzz/subjects/llvm/llc_runner.h"
#include "fuzz/subjects/llvm/subject.h"

#include <numeric>
#include <set>
#include <utility>

namespace regproof::fuzz::llvm {
namespace {

/// LLVM's verifiers double its time and stop it at each report, while wrong code needs neither. So
/// only the first functions of a batch run under them, and any that goes wrong without.
constexpr size_t kVerifiedPerBatch = 60;

/// Cases that one process can take: they have one function each, of its own name, and share their
/// options.
struct LlcBatch {
  LlcBatch(std::span<const std::string> texts, const Machine& machine)
      : options(read_cases(texts.front(), machine).front().options), chosen(texts.size()) {
    for (const std::string& text : texts) {
      functions.push_back(std::move(mir::read_functions(text).front()));
    }
    std::iota(chosen.begin(), chosen.end(), 0);
  }

  /// Compiles the chosen functions.
  std::vector<LlcResult> run(LlcRunner& runner, bool verifiers,
                             const LlcRunner::Enough& enough = {}) {
    std::vector<const mir::Function*> pointers(chosen.size());
    std::ranges::transform(chosen, pointers.begin(), [this](size_t i) { return &functions[i]; });
    options.verifiers = verifiers;
    return runner.run(pointers, options, enough);
  }

  LlcOptions options;
  std::vector<mir::Function> functions;
  std::vector<size_t> chosen;
};

class MirSubject : public Subject {
public:
  MirSubject(Llc llc, const HarnessSettings& settings)
      : llc_(std::move(llc)), machine_(settings.machine) {
    llc_.limits = settings.limits;
  }

  Verdict run(std::string_view text, Counters& /*counters*/) override {
    return examine_file(text, false);
  }

  Verdict diagnose(std::string_view text, Counters& /*counters*/) override {
    return examine_file(text, true);
  }

  std::vector<Verdict> run_batch(std::span<const std::string> cases, Counters& counters) override {
    LlcBatch batch(cases, machine_);
    std::vector<LlcResult> results = batch.run(runner_, false);
    std::erase_if(batch.chosen, [&](size_t i) {
      return !results[i].is_fault() && results[i].outcome != LlcOutcome::not_proved &&
             (i >= kVerifiedPerBatch || results[i].outcome != LlcOutcome::passed);
    });
    const std::vector<LlcResult> verified = batch.run(runner_, true);
    std::vector<Verdict> verdicts(cases.size());
    for (size_t rank = 0; rank < verified.size(); ++rank) {
      const size_t i = batch.chosen[rank];
      const Case one{batch.functions[i], batch.options, ""};
      runner_.blame(one, results[i]);
      Examination examination = combine(verified[rank], results[i]);
      results[i] = examination.verdict;
      if (results[i].is_fault()) {
        verdicts[i] = confirm(one, std::move(examination));
      }
      counters.add("outcomes", "run-under-verifiers", 1);
    }
    for (size_t i = 0; i < cases.size(); ++i) {
      counters.add("outcomes", name_of(results[i].outcome), 1);
      verdicts[i].refused = results[i].outcome == LlcOutcome::out_of_registers;
      if (!verdicts[i].refused && results[i].outcome != LlcOutcome::not_proved) {
        counters.add_program(batch.functions[i].instruction_count());
      }
    }
    return verdicts;
  }

  Survivors sift(const KeptFailure& goal, std::span<const std::string> candidates,
                 Counters& counters) override {
    if (std::exchange(goal_text_, goal.text) != goal.text) {
      goal_ = {};
      for (const Case& one : cases_in(goal.text)) {
        goal_ = goal_.verdict.is_fault() ? goal_ : runner_.examine(one);
      }
    }
    const LlcResult& wanted = goal_.verdict;
    if (!wanted.is_fault() || cases_in(candidates.front()).size() != 1) {
      return Subject::sift(goal, candidates, counters);
    }
    LlcBatch batch(candidates, machine_);
    keep_like(batch, wanted, wanted.outcome == LlcOutcome::verifier);
    Survivors survivors{batch.chosen, wanted.ends_llc() && !batch.chosen.empty()
                                          ? batch.chosen[0] + 1
                                          : candidates.size()};
    survivors.confirm_first([&](size_t i) {
      return runner_.examine({batch.functions[i], batch.options, ""}).keeps(goal_);
    });
    return survivors;
  }

private:
  /// None if it is outside the subset that the generator keeps to.
  [[nodiscard]] std::vector<Case> cases_in(std::string_view text) const {
    try {
      return read_cases(text, machine_);
    } catch (const ir::InputError&) {
      return {};
    }
  }

  Verdict examine_file(std::string_view text, bool with_attachments) {
    const std::vector<Case> cases = cases_in(text);
    if (cases.empty() && llc_.plugin.trouble.empty() && is_readable(text)) {
      std::vector<std::string> warnings;
      const Kernel kernel = read_kernel("case.mir", std::string(text), {machine_}, warnings);
      return examine_kernel(llc_, kernel, {}).as_verdict();
    }
    Verdict verdict{.accepted = !cases.empty()};
    for (const Case& one : cases) {
      const Examination examination = runner_.examine(one);
      if (examination.verdict.is_fault()) {
        verdict = report(one, examination);
        if (with_attachments) {
          verdict.attachments = attachments_for(
              llc_, kernel_of(llc_, {one.function, one.options, ""}), {}, *verdict.failure);
        }
        break;
      }
      verdict.refused |= examination.verdict.is_refusal();
      verdict.unjudged += examination.as_verdict().unjudged;
    }
    return verdict;
  }

  /// Keeps those functions for which llc gives `wanted`; only the first, if that ends the process.
  void keep_like(LlcBatch& batch, const LlcResult& wanted, bool verifiers) {
    const auto matches = [&](const LlcResult& result) { return result.may_be(wanted); };
    const std::vector<LlcResult> results =
        batch.run(runner_, verifiers, wanted.ends_llc() ? LlcRunner::Enough(matches) : nullptr);
    size_t next = 0;
    std::erase_if(batch.chosen, [&](size_t) { return !matches(results[next++]); });
  }

  /// A function may end llc otherwise when it is alone, so it runs so until its signature is known.
  Verdict confirm(const Case& one, Examination in_batch) {
    if (in_batch.verdict.ends_llc() && !confirmed_.contains(in_batch.failure().signature)) {
      if (Examination alone = runner_.examine(one); alone.verdict.is_fault()) {
        confirmed_.insert(alone.failure().signature);
        in_batch = std::move(alone);
      }
    }
    return report(one, in_batch);
  }

  [[nodiscard]] Verdict report(const Case& one, const Examination& examination) const {
    Verdict verdict = examination.as_verdict();
    const Kernel kernel = kernel_of(llc_, one);
    // With them, llc would stop before its wrong code is seen.
    const bool omits_verifiers =
        examination.verifiers_object && examination.verdict.outcome == LlcOutcome::wrong_code;
    verdict.reproducer =
        print_header(llc_, omits_verifiers ? kernel : with_verifiers(kernel), *verdict.failure) +
        print_function(one.function);
    return verdict;
  }

  Llc llc_;
  Machine machine_;
  LlcRunner runner_{llc_};
  std::set<std::string> confirmed_;
  std::string goal_text_;
  Examination goal_;
};

} // namespace

std::unique_ptr<Subject> make_mir_subject(const Llc& llc, const HarnessSettings& settings) {
  return std::make_unique<MirSubject>(llc, settings);
}

} // namespace regproof::fuzz::llvm
