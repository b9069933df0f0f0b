#include "fuzz/formats/aco/generate.h"
#include "fuzz/formats/aco/reduce.h"
#include "fuzz/formats/table.h"

namespace regproof::fuzz {
namespace mesa {
namespace {

/// A mutant keeps its chip, so new cases must go on coming.
constexpr unsigned kFreshPercent = 25;

NewCase describe(const ShaderCase& shader) {
  NewCase made{print_case(shader), {}, shader.target, shader.instruction_count()};
  const PerTrait<unsigned> counts = count_traits(shader);
  for (size_t i = 0; i < kTraits.size(); ++i) {
    made.features.emplace_back(kTraits[i].name, counts.at(i));
  }
  // The arms of its ifs and loops. How many blocks those take depends on the version of ACO.
  made.blocks = 1 + static_cast<size_t>(std::ranges::count_if(shader.statements, [](auto& line) {
                  return line.keyword != Keyword::instruction;
                }));
  return made;
}

class AcoFormat : public Format {
public:
  explicit AcoFormat(const HarnessSettings& settings) : settings_(settings) {}

  NewCase generate(uint64_t seed, uint32_t index, std::optional<uint32_t> size) override {
    TraitDice dice(seed + index, settings_.switches);
    return describe(generate_case(dice, settings_.machine, size));
  }

  NewCase mutate(std::string_view text, uint64_t seed) override {
    return cross_over(text, "", seed);
  }

  NewCase cross_over(std::string_view text, std::string_view donor_text, uint64_t seed) override {
    TraitDice dice(seed, settings_.switches);
    std::optional<ShaderCase> shader = dice.percent(kFreshPercent) ? std::nullopt : recall(text);
    if (!shader || settings_.machine.applied_to(shader->target) != shader->target) {
      return remember(generate_case(dice, settings_.machine, {}));
    }
    const std::optional<ShaderCase> donor =
        donor_text.empty() ? std::nullopt : try_parse_case(donor_text);
    return remember(
        mutate_case(*std::move(shader), donor ? &*donor : nullptr, dice, settings_.machine));
  }

  bool reduce(const std::string& text, const Oracle& oracle) override {
    std::optional<ShaderCase> shader = try_parse_case(text);
    if (!shader || !survives(oracle, {print_case(*shader), shader->instruction_count()})) {
      return false;
    }
    reduce_case(*std::move(shader), oracle);
    return true;
  }

private:
  // libFuzzer mostly goes on from the case that was made last, which need not be parsed for that.
  NewCase remember(ShaderCase shader) {
    NewCase made = describe(shader);
    last_text_ = made.text;
    last_case_ = std::move(shader);
    return made;
  }

  std::optional<ShaderCase> recall(std::string_view text) {
    return last_case_ && text == last_text_ ? std::exchange(last_case_, {}) : try_parse_case(text);
  }

  HarnessSettings settings_;
  std::string last_text_;
  std::optional<ShaderCase> last_case_;
};

} // namespace
} // namespace mesa

std::unique_ptr<Format> make_aco_format(const HarnessSettings& settings) {
  return std::make_unique<mesa::AcoFormat>(settings);
}

} // namespace regproof::fuzz
