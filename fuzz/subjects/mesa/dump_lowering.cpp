#include "fuzz/subjects/mesa/dump_lowering.h"

#include "fuzz/formats/aco/case.h"
#include "fuzz/subjects/mesa/library.h"
#include "fuzz/subjects/mesa/tree.h"

#include <fmt/core.h>

#include <algorithm>

namespace regproof::fuzz {
namespace mesa {
namespace {

using verifier::aco::CopySite;
using verifier::aco::Item;

Reference reference_to(const Item& item, SelectedShader& shader) {
  if (!item.at && item.is_constant()) {
    return constant(item.constant.bits(item.size), item.size);
  }
  constexpr std::array kKinds{RegisterKind::scalar, RegisterKind::vector, RegisterKind::linear};
  const RegisterClass type{kKinds.at(static_cast<size_t>(item.bank)), item.size};
  if (!item.at) {
    return undefined(type);
  }
  const auto pin = static_cast<Pin>(static_cast<unsigned>(pin_at(type, 0)) + item.at.byte());
  if (!item.temporary) {
    return {.what = Reference::What::bare_register, .type = type, .pin = pin};
  }
  shader.temporaries.push_back(type);
  return {
      .type = type, .id = TempId{static_cast<uint32_t>(shader.temporaries.size() - 1)}, .pin = pin};
}

/// A dump does not name the SGPR that the allocator has set aside, but it is one that the copy does
/// not touch and that holds nothing.
std::optional<unsigned> free_sgpr(const CopySite& site, const ir::Target& target) {
  for (unsigned number = 0; number < std::min(target.max_registers().sgprs, ir::kVcc.dword());
       ++number) {
    const auto is_there = [number](const Item& item) {
      return ir::overlaps(item.at, item.size, ir::sgpr(number), ir::kDwordBytes);
    };
    if (site.copy.dead.contains(ir::sgpr(number)) && std::ranges::none_of(site.results, is_there) &&
        std::ranges::none_of(site.operands, is_there)) {
      return number;
    }
  }
  return std::nullopt;
}

LoweredCopy lower_copy(const Adapter& adapter, const ir::Target& target, const CopySite& site) {
  if (target.generation == ir::Generation::gfx7 && !adapter.dialect.has_subdwords_on_gfx7 &&
      (std::ranges::any_of(site.results, &Item::is_narrow) ||
       std::ranges::any_of(site.operands, &Item::is_narrow))) {
    return {.obstacle =
                "this Mesa has no parts of registers on gfx7, so the dump is of an older one"};
  }
  const auto is_scc = [](const Item& item) { return item.at == ir::kScc; };
  const bool scc_is_taken = !site.copy.dead.contains(ir::kScc) ||
                            std::ranges::any_of(site.results, is_scc) ||
                            std::ranges::any_of(site.operands, is_scc);
  const std::optional<unsigned> scratch = free_sgpr(site, target);
  SelectedShader shader{.temporaries{1}};
  // p_wqm is a plain copy, which newer versions no longer have.
  Operation copy{.opcode = std::string(site.opcode == "p_wqm" ? "p_parallelcopy" : site.opcode),
                 .modifiers = fmt::format("{}:{}", scc_is_taken ? "scratch_beside_scc" : "scratch",
                                          scratch.value_or(ir::kM0.dword()))};
  for (const Item& result : site.results) {
    copy.definitions.push_back(reference_to(result, shader));
  }
  for (const Item& operand : site.operands) {
    copy.operands.push_back(reference_to(operand, shader));
  }
  shader.blocks.push_back(
      {.kind = kTopLevel | kUniform, .operations = {std::move(copy), {"s_endpgm"}}});
  const Compilation& compiled = adapter.compile({.shader = &shader,
                                                 .chip = chip_of(target),
                                                 .is_allocated = true,
                                                 .most_seconds = 1,
                                                 .most_bytes = size_t{256} << 20});
  if (compiled.ending != Ending::finished) {
    return {.obstacle = describe_ending(compiled)};
  }
  return {.code = compiled.lowered.empty() ? "" : std::string(compiled.lowered[0].text)};
}

} // namespace
} // namespace mesa

CopyLowerer make_mesa_lowerer(const std::string& tree) {
  const mesa::MesaBuild build = mesa::build_tree(tree);
  const mesa::Adapter& adapter = mesa::load_adapter(build.library);
  return {"Mesa " + build.version, mesa::phi_copies_of(adapter.dialect),
          [&adapter](const ir::Target& target, const verifier::aco::CopySite& site) {
            return mesa::lower_copy(adapter, target, site);
          }};
}

} // namespace regproof::fuzz
