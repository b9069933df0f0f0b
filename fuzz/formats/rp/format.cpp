#include "alloc/ir/text.h"
#include "fuzz/core/case_text.h"
#include "fuzz/formats/rp/mutate.h"
#include "fuzz/formats/rp/reduce.h"
#include "fuzz/formats/table.h"
#include "verifier/check/check.h"

#include <utility>

namespace regproof::fuzz {
namespace {

Policy policy_of(const Switches& switches) {
  Policy policy;
  static_assert(kFeatures.size() <= Switches().size());
  std::copy_n(switches.begin(), policy.entries.size(), policy.entries.begin());
  return policy;
}

struct LargeKind {
  Scale scale;
  unsigned share;
};

constexpr auto kLargeKinds = std::to_array<LargeKind>(
    {{Scale::long_shader, 22}, {Scale::long_tangle, 6}, {Scale::full_files, 7}});

class RpFormat : public Format {
public:
  explicit RpFormat(const HarnessSettings& settings)
      : mutator_(policy_of(settings.switches), settings.machine),
        prints_(settings.build != Build::fast),
        makes_large_(policy_of(settings.switches)[Feature::large_program] == Switch::on) {}

  NewCase generate(uint64_t seed, uint32_t index, std::optional<uint32_t> size) override {
    return as_case(mutator_.fresh(seed + index, size));
  }

  [[nodiscard]] std::vector<unsigned> large_shares() const override {
    std::vector<unsigned> shares(makes_large_ ? kLargeKinds.size() : 0);
    std::ranges::transform(std::span(kLargeKinds).first(shares.size()), shares.begin(),
                           &LargeKind::share);
    return shares;
  }

  NewCase generate_large(uint64_t seed, size_t kind) override {
    return as_case(mutator_.fresh(seed, {}, kLargeKinds.at(kind).scale));
  }

  NewCase mutate(std::string_view text, uint64_t seed) override {
    const bool edits = !prefers_fresh(seed) && read(text, parent_);
    return as_case(edits ? mutator_.mutate(parent_, seed) : mutator_.fresh(seed));
  }

  NewCase cross_over(std::string_view text, std::string_view donor, uint64_t seed) override {
    if (prefers_fresh(seed) || !read(text, parent_) || !read(donor, donor_)) {
      return RpFormat::mutate(text, seed);
    }
    return as_case(mutator_.cross_over(parent_, donor_, seed));
  }

  NewCase adopt(std::string text) override {
    NewCase adopted{std::move(text)};
    if (ir::Program program; read(adopted.text, program)) {
      adopted.program = std::make_shared<ir::Program>(std::move(program));
    }
    return adopted;
  }

  NewCase breed(const NewCase& parent, const NewCase& donor, uint64_t seed) override {
    constexpr uint64_t kCrossPeriod = 5;
    if (!parent.program) {
      return generate(seed, 0, {});
    }
    return as_case(donor.program && seed % kCrossPeriod == 0
                       ? mutator_.cross_over(*parent.program, *donor.program, seed)
                       : mutator_.mutate(*parent.program, seed));
  }

  NewCase vary(const NewCase& real, uint64_t seed) override {
    return real.program ? as_case(mutator_.vary(*real.program, seed)) : generate(seed, 0, {});
  }

  /// One program after another, from the last, while the others stay.
  bool reduce(const std::string& text, const Oracle& oracle) override {
    std::vector<ir::Program> programs;
    for (const std::string_view part : split_programs(text)) {
      if (!read(part, programs.emplace_back())) {
        return false;
      }
    }
    size_t index = 0;
    const auto fails = [&](const ir::Program& replacement) {
      Candidate candidate{.instructions = 0};
      for (size_t i = 0; i < programs.size(); ++i) {
        const ir::Program& program = i == index ? replacement : programs[i];
        candidate.text += ir::print_program(program);
        *candidate.instructions += program.instructions.size();
      }
      return survives(oracle, candidate);
    };
    if (!fails(programs[0])) {
      return false;
    }
    for (index = programs.size(); index-- > 0;) {
      programs[index] = fuzz::reduce(programs[index], fails).program;
    }
    return true;
  }

private:
  /// Edits of a small corpus resemble each other, so at first most cases are fresh programs. Their
  /// share falls to the mutator's own.
  [[nodiscard]] bool prefers_fresh(uint64_t seed) const {
    constexpr uint64_t kYouth = 50'000;
    constexpr uint64_t kFirstPercent = 80;
    return seed % 100 < kFirstPercent * (kYouth - std::min(made_, kYouth)) / kYouth;
  }

  /// Whether `text` is a valid input. libFuzzer mostly mutates the last case, which is at hand.
  bool read(std::string_view text, ir::Program& program) {
    if (last_ != nullptr && text == last_text_) {
      program = *last_;
      return true;
    }
    std::optional<ir::Program> parsed = try_parse_program(text);
    if (!parsed) {
      return false;
    }
    program = *std::move(parsed);
    return checker_.check_input(program).empty();
  }

  NewCase as_case(const ir::Program& program) {
    ++made_;
    NewCase made{.target = program.header.target,
                 .instructions = program.instructions.size(),
                 .blocks = program.blocks.size()};
    if (prints_) {
      last_ = &program;
      made.text = last_text_ = ir::print_program(program);
    } else {
      made.program = std::make_shared<ir::Program>(program);
    }
    made.features.reserve(kFeatures.size());
    const FeatureCounts before = std::exchange(counted_, mutator_.counts());
    for (const FeatureInfo& info : kFeatures) {
      made.features.emplace_back(info.name, counted_[info.feature] - before[info.feature]);
    }
    return made;
  }

  FeatureCounts counted_;
  Mutator mutator_;
  bool prints_;
  bool makes_large_;
  verifier::Checker checker_;
  uint64_t made_ = 0;
  const ir::Program* last_ = nullptr;
  std::string last_text_;
  ir::Program parent_;
  ir::Program donor_;
};

class SmallRpFormat : public RpFormat {
public:
  using RpFormat::RpFormat;

  NewCase mutate(std::string_view text, uint64_t seed) override {
    constexpr uint32_t kLargest = 25;
    constexpr uint64_t kEditPeriod = 50;
    const auto size = kMinGeneratedSize + seed % (kLargest + 1 - kMinGeneratedSize);
    return {(seed % kEditPeriod == 0 ? RpFormat::mutate(text, seed / kEditPeriod)
                                     : generate(seed, 0, static_cast<uint32_t>(size)))
                .text};
  }

  NewCase cross_over(std::string_view text, std::string_view /*donor*/, uint64_t seed) override {
    return mutate(text, seed);
  }
};

} // namespace

std::unique_ptr<Format> make_rp_format(const HarnessSettings& settings) {
  return std::make_unique<RpFormat>(settings);
}

std::unique_ptr<Format> make_small_rp_format(const HarnessSettings& settings) {
  return std::make_unique<SmallRpFormat>(settings);
}

} // namespace regproof::fuzz
