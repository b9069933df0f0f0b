#include "fuzz/harness/harness.h"

namespace regproof::fuzz {
namespace {

class PairedHarness : public Harness {
public:
  PairedHarness(std::unique_ptr<Subject> subject, std::unique_ptr<Format> format)
      : subject_(std::move(subject)), format_(std::move(format)) {}

  Verdict run(std::string_view input, Counters& counters) override {
    Verdict verdict = subject_->run(input, counters);
    if (!input.empty() && input == latest_.text) {
      account_for(latest_, verdict, counters);
      latest_.features.clear();
    }
    return verdict;
  }

  Verdict run_program(const SharedProgram& program, Counters& counters) override {
    return subject_->run_program(program, counters);
  }

  Format* format() override { return format_.get(); }

  std::optional<std::string> mutate(std::string_view input, uint64_t seed) override {
    return format_ ? std::optional((latest_ = format_->mutate(input, seed)).text) : std::nullopt;
  }

  std::optional<std::string> cross_over(std::string_view input, std::string_view donor,
                                        uint64_t seed) override {
    return format_ ? std::optional((latest_ = format_->cross_over(input, donor, seed)).text)
                   : std::nullopt;
  }

private:
  std::unique_ptr<Subject> subject_;
  std::unique_ptr<Format> format_;
  NewCase latest_;
};

} // namespace

std::unique_ptr<Harness> pair_up(std::unique_ptr<Subject> subject, std::unique_ptr<Format> format) {
  return std::make_unique<PairedHarness>(std::move(subject), std::move(format));
}

} // namespace regproof::fuzz
