#include "fuzz/formats/ll/cases.h"
#include "fuzz/formats/ll/run_line.h"

#include <fmt/ranges.h>

#include <algorithm>

namespace regproof::fuzz::ll {
namespace {

constexpr auto kProcessors = std::to_array<std::string_view>(
    {"gfx900", "gfx900", "gfx908", "gfx90a", "gfx942", "gfx950", "gfx1010", "gfx1030", "gfx1100",
     "gfx1100", "gfx1150", "gfx1200"});

/// LLVM takes these from a cap for itself: VGPRs for whole-wave values and for spill lanes, and
/// SGPRs for vcc, the scratch descriptor and their like.
constexpr unsigned kOwnVgprs = 2;
constexpr unsigned kOwnSgprs = 12;

ir::Target random_target(FeatureDice& dice, const Machine& machine) {
  for (;;) {
    ir::Target target = machine.generation ? ir::Target{.generation = *machine.generation,
                                                        .processor = machine.processor}
                                           : ir::find_target(dice.pick(kProcessors)).value();
    const bool is_narrow = dice.percent(60);
    target.wave_size = target.info().wave32 ? machine.wave_size.value_or(is_narrow ? 32 : 64) : 64;
    if (machine.generation || target.wave_size == machine.wave_size.value_or(target.wave_size)) {
      return target;
    }
  }
}

std::string random_head(const Module& module, FeatureDice& dice, std::string& returned) {
  const bool is_graphics = llvm::option_value(module.options, "-mtriple").ends_with("amdpal");
  const bool is_entry = dice.percent(is_graphics ? 85 : 70);
  returned = is_entry || dice.percent(30) ? "void" : "i32";
  std::vector<std::string> arguments(dice.below(4));
  for (size_t i = 0; i < arguments.size(); ++i) {
    const bool is_kernel = is_entry && !is_graphics;
    const bool is_uniform = is_kernel || (is_graphics && dice.percent(50));
    arguments[i] = fmt::format("{}{} %{}{}", dice.uses(Feature::tuple, 50) ? "<2 x i32>" : "i32",
                               is_uniform && !is_kernel ? " inreg" : "", is_uniform ? 's' : 'v', i);
  }
  const char* convention =
      is_graphics ? (is_entry ? "amdgpu_ps " : "amdgpu_gfx ") : (is_entry ? "amdgpu_kernel " : "");
  return fmt::format("define {}{} @f({})", convention, returned, fmt::join(arguments, ", "));
}

} // namespace

std::vector<std::string> random_options(FeatureDice& dice, const Machine& machine,
                                        bool may_be_graphics) {
  const ir::Target target = random_target(dice, machine);
  const bool is_graphics = may_be_graphics && !target.info().agprs && dice.percent(45) &&
                           (dice.allows(Feature::wqm) || dice.allows(Feature::kill));
  std::vector<std::string> options{
      fmt::format("-mtriple=amdgcn-amd-{}", is_graphics ? "amdpal" : "amdhsa"),
      fmt::format("-mcpu={}", target.info().processor)};
  std::vector<std::string_view> attributes;
  if (target.generation >= ir::Generation::gfx11 && dice.percent(70)) {
    attributes.emplace_back("+real-true16");
  }
  if (target.info().wave32 && target.wave_size == 64) {
    attributes.emplace_back("+wavefrontsize64");
  }
  if (!attributes.empty()) {
    options.push_back(fmt::format("-mattr={}", fmt::join(attributes, ",")));
  }
  options.push_back(fmt::format("-enable-misched={:d}", dice.allows(Feature::scheduler)));
  if (dice.allows(Feature::global_isel)) { // What it cannot select goes to the other selector.
    options.insert(options.end(), {"-global-isel", "-global-isel-abort=0"});
  }
  if (dice.allows(Feature::unoptimized)) {
    options.emplace_back("-O0");
  }
  return options;
}

ir::Target target_of(const Module& module) {
  ir::Target target =
      ir::find_target(llvm::option_value(module.options, "-mcpu")).value_or(ir::Target{});
  const bool is_wide = llvm::option_value(module.options, "-mattr").find("+wavefrontsize64") !=
                       std::string_view::npos;
  target.wave_size = target.info().wave32 && !is_wide ? 32 : 64;
  return target;
}

Setting setting_of(const Module& module) {
  constexpr unsigned kVgprsOfAnyWorkgroup = 64;
  constexpr unsigned kSgprsOfAnyChip = 100;
  const Function& function = module.functions.front();
  return {.target = target_of(module),
          .is_graphics = llvm::option_value(module.options, "-mtriple").ends_with("amdpal"),
          .is_pixel_shader = function.head.find("amdgpu_ps") != std::string::npos,
          .vgprs = std::clamp(cap_of(function, kVgprCap).value_or(kVgprsOfAnyWorkgroup),
                              kOwnVgprs + 3, kVgprsOfAnyWorkgroup) -
                   kOwnVgprs,
          .sgprs = std::clamp(cap_of(function, kSgprCap).value_or(kSgprsOfAnyChip), 2 * kOwnSgprs,
                              kSgprsOfAnyChip) -
                   kOwnSgprs};
}

void choose_caps(Function& function, FeatureDice& dice, const Machine& machine,
                 unsigned least_vgprs) {
  const unsigned vgprs = dice.mostly_low(least_vgprs, least_vgprs + 32);
  const unsigned sgprs =
      dice.allows(Feature::call) ? dice.between(48, 64) : dice.mostly_low(28, 56);
  const bool caps_vgprs = dice.uses(Feature::cap, 90);
  const bool caps_sgprs = dice.uses(Feature::cap, 65);
  set_cap(function, kVgprCap, caps_vgprs && !machine.vgpr_limit ? vgprs : machine.vgpr_limit);
  set_cap(function, kSgprCap, caps_sgprs && !machine.sgpr_limit ? sgprs : machine.sgpr_limit);
}

Module generate_module(std::vector<std::string> options, FeatureDice& dice, const Machine& machine,
                       std::optional<uint32_t> size) {
  constexpr unsigned kFirstNumber = 4;
  Module module{std::move(options)};
  std::string returned;
  Function& function = module.functions.emplace_back(
      Function{random_head(module, dice, returned), {{"%entry", {"unreachable"}}}});
  choose_caps(function, dice, machine,
              dice.allows(Feature::wwm) || dice.allows(Feature::call) ? 8 : 6);
  const Setting setting = setting_of(module);
  module.others.push_back(declaration_of_callee(setting.is_graphics));
  std::vector<Value> arguments;
  for (NamedValue& argument : Graph(function).values_at({})) {
    arguments.push_back(value_named(std::move(argument.name), std::move(argument.type)));
  }
  CodeWriter writer(setting, dice, {"%entry"}, std::move(arguments), kFirstNumber);
  const unsigned drawn = dice.mostly_low(8, 90);
  writer.add_code(size ? 4 * *size / 5 : drawn);
  std::vector<Value> kept;
  const unsigned share = dice.between(20, 90);
  std::ranges::copy_if(writer.scope(), std::back_inserter(kept),
                       [&](const Value&) { return dice.percent(share); });
  writer.add_readers(std::move(kept));
  writer.add_return(returned);
  function.blocks = std::move(writer).take_blocks();
  return module;
}

} // namespace regproof::fuzz::ll
