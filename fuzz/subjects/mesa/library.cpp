#include "fuzz/subjects/mesa/library.h"

#include "fuzz/core/user_error.h"
#include "fuzz/formats/aco/case.h"

#include <dlfcn.h>
#include <fmt/core.h>

namespace regproof::fuzz::mesa {

const Adapter& load_adapter(const std::string& library) {
  void* handle = dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL);
  const void* adapter = handle != nullptr ? dlsym(handle, kAdapterSymbol) : nullptr;
  if (adapter == nullptr) {
    throw UserError(dlerror());
  }
  return *static_cast<const Adapter*>(adapter);
}

Chip chip_of(const ir::Target& target) {
  const ir::ProcessorInfo& info = target.info();
  // Where SGPRs never limit occupancy, ACO is told that each wave has 128 of its own.
  constexpr unsigned kSgprsOfWave = 128;
  const bool shares_sgprs = info.sgprs_per_simd != 0;
  return {.gfx_level = gfx_level(target),
          .wave_size = target.wave_size,
          .max_waves = info.max_waves,
          .per_simd = {info.vgprs_per_simd,
                       shares_sgprs ? info.sgprs_per_simd : kSgprsOfWave * info.max_waves},
          .granule = {info.vgpr_granule, shares_sgprs ? info.sgpr_granule : kSgprsOfWave},
          .max_sgprs = info.max_sgprs,
          .sram_ecc = info.sram_ecc,
          .lds_16_banks = info.lds_16_banks};
}

verifier::aco::PhiCopies phi_copies_of(const Dialect& dialect) {
  using enum verifier::aco::PhiCopies;
  return dialect.copies_phis_at_logical_end ? at_logical_end : before_branch;
}

std::string_view function_name(std::string_view declaration) {
  size_t end = declaration.find('(');
  while (end != std::string_view::npos && declaration.substr(end).starts_with("(anonymous")) {
    end = declaration.find('(', end + 1);
  }
  const std::string_view head = declaration.substr(0, end);
  return head.substr(head.find_last_of(": *&") + 1);
}

std::string describe_ending(const Compilation& compilation) {
  const std::string_view message =
      compilation.message.substr(0, compilation.message.find_last_not_of('\n') + 1);
  switch (compilation.ending) {
  case Ending::unsupported:
    return fmt::format("this Mesa lacks {}", message);
  case Ending::rejected:
    return fmt::format("{} says: {}", compilation.reporter, message);
  case Ending::assertion:
    return fmt::format("{}: in {}, the assertion '{}' fails", compilation.place,
                       function_name(compilation.reporter), message);
  case Ending::crash:
    return fmt::format("ACO crashes: {}", message);
  default:
    return "ACO does not come to an end, within hundreds of times its usual time and memory";
  }
}

} // namespace regproof::fuzz::mesa
