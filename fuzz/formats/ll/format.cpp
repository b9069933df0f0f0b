#include "fuzz/formats/ll/cases.h"
#include "fuzz/formats/table.h"

namespace regproof::fuzz {
namespace ll {
namespace {

NewCase describe(const Module& module) {
  NewCase made{print_module(module),
               {},
               target_of(module),
               module.instruction_count(),
               module.functions.front().blocks.size()};
  for (const FeatureInfo& feature : kFeatures) {
    uint64_t& count = made.features.emplace_back(feature.name, 0).second;
    for (size_t at = 0; (at = made.text.find(feature.sign, at + 1)) != std::string::npos;) {
      ++count;
    }
  }
  return made;
}

class LlFormat : public Format {
public:
  explicit LlFormat(const HarnessSettings& settings) : settings_(settings) {}

  NewCase generate(uint64_t seed, uint32_t index, std::optional<uint32_t> size) override {
    FeatureDice batch(~seed, settings_.switches);
    FeatureDice dice(seed + index, settings_.switches);
    return describe(generate_module(random_options(batch, settings_.machine, true), dice,
                                    settings_.machine, size));
  }

  NewCase mutate(std::string_view text, uint64_t seed) override {
    std::optional<Module> module = parse_module(text);
    FeatureDice dice(seed, settings_.switches);
    if (module && !is_generated(*module)) {
      vary_kernel(*module, dice, settings_.machine);
    } else if (module && suits_machine(target_of(*module))) {
      mutate_generated(*module, dice, settings_.machine);
    } else {
      return generate(std::hash<std::string_view>()(text.substr(0, text.find('\n'))),
                      static_cast<uint32_t>(seed), {});
    }
    return describe(*module);
  }

  bool reduce(const std::string& text, const Oracle& oracle) override {
    std::optional<Module> module = parse_module(text);
    if (!module || !survives(oracle, {print_module(*module), module->instruction_count()})) {
      return false;
    }
    reduce_module(*std::move(module), oracle);
    return true;
  }

private:
  [[nodiscard]] bool suits_machine(const ir::Target& target) const {
    const Machine& machine = settings_.machine;
    return machine.wave_size.value_or(target.wave_size) == target.wave_size &&
           (!machine.generation ||
            ir::Target{.generation = *machine.generation, .processor = machine.processor}
                    .info()
                    .processor == target.info().processor);
  }

  HarnessSettings settings_;
};

} // namespace
} // namespace ll

std::unique_ptr<Format> make_ll_format(const HarnessSettings& settings) {
  return std::make_unique<ll::LlFormat>(settings);
}

} // namespace regproof::fuzz
