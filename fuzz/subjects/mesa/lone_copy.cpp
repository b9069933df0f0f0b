#include "fuzz/subjects/mesa/lone_copy.h"

#include "fuzz/core/format.h"
#include "fuzz/formats/aco/case.h"
#include "fuzz/subjects/mesa/library.h"
#include "fuzz/subjects/mesa/signatures.h"

#include <fmt/core.h>

#include <algorithm>

namespace regproof::fuzz::mesa {
namespace {

using verifier::aco::CopySite;
using verifier::aco::Item;
using verifier::aco::LoweringVerdict;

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

SelectedShader shader_of(const CopySite& site, const ir::Target& target, const ShaderSetup& setup) {
  const auto is_scc = [](const Item& item) { return item.at == ir::kScc; };
  const bool scc_is_taken = !site.copy.dead.contains(ir::kScc) ||
                            std::ranges::any_of(site.results, is_scc) ||
                            std::ranges::any_of(site.operands, is_scc);
  SelectedShader shader{.setup = setup, .temporaries = std::vector<RegisterClass>(1)};
  // p_wqm is a plain copy, which newer versions no longer have.
  Operation copy{.opcode = std::string(site.opcode == "p_wqm" ? "p_parallelcopy" : site.opcode),
                 .modifiers = fmt::format("{}:{}", scc_is_taken ? "scratch_beside_scc" : "scratch",
                                          free_sgpr(site, target).value_or(ir::kM0.dword()))};
  if (site.kind == CopySite::Kind::of_address) {
    copy.modifiers = "strict_wqm";
  }
  for (const Item& result : site.results) {
    copy.definitions.push_back(reference_to(result, shader));
  }
  for (const Item& operand : site.operands) {
    // A sample's masks come after its address, and are for a later pass.
    if (copy.operands.size() <= verifier::aco::kFirstAddress ||
        site.kind != CopySite::Kind::of_address || operand.bank != ir::Bank::scalar) {
      copy.operands.push_back(reference_to(operand, shader));
    }
  }
  shader.blocks.push_back(
      {.kind = kTopLevel | kUniform, .operations = {std::move(copy), {"s_endpgm"}}});
  return shader;
}

/// A `p_parallelcopy` of these entries alone, in the surroundings of `whole`.
CopySite site_of(const CopySite& whole, const std::vector<ir::CopyEntry>& entries) {
  CopySite site{.opcode = "p_parallelcopy", .copy = whole.copy, .booleans = whole.booleans};
  site.copy.entries = entries;
  for (const ir::CopyEntry& entry : entries) {
    site.copy.dead.remove(entry.to, entry.size);
    const auto item_at = [&entry](ir::Location at) {
      return Item{.constant = {entry.from.constant},
                  .at = at,
                  .what = at ? Item::What::bare_register : Item::What::constant,
                  .bank = entry.whole_wave ? ir::Bank::linear : ir::natural_bank(at),
                  .size = entry.size};
    };
    site.results.push_back(item_at(entry.to));
    site.operands.push_back(item_at(entry.from.at));
  }
  return site;
}

/// Whether some entries must wait for each other.
bool has_cycle(std::vector<ir::CopyEntry> entries) {
  for (size_t count = SIZE_MAX; entries.size() < count;) {
    count = entries.size();
    const std::vector<ir::CopyEntry> readers = entries;
    std::erase_if(entries, [&](const ir::CopyEntry& entry) {
      return std::ranges::none_of(readers, [&](const ir::CopyEntry& reader) {
        return reader != entry && ir::overlaps(reader.from.at, reader.size, entry.to, entry.size);
      });
    });
  }
  return !entries.empty();
}

std::string describe_shape(const std::vector<ir::CopyEntry>& entries) {
  const auto any = [&entries](auto has) { return std::ranges::any_of(entries, has); };
  const auto fans_out = [&](const ir::CopyEntry& one) {
    return one.from.at && any([&](const ir::CopyEntry& other) {
             return &other != &one &&
                    ir::overlaps(other.from.at, other.size, one.from.at, one.size);
           });
  };
  std::string shape = "scalar";
  if (any([](auto& entry) { return entry.to == ir::kScc || entry.from.at == ir::kScc; })) {
    shape = "scc";
  } else if (any(&ir::CopyEntry::whole_wave)) {
    shape = "linear";
  } else if (any([](auto& entry) { return entry.size % ir::kDwordBytes != 0; })) {
    shape = "subdword";
  } else if (any([](auto& entry) { return entry.to.space() == ir::Space::vgpr; })) {
    shape = "vector";
  }
  return shape + (any(fans_out) ? "-fan-out" : "") + (has_cycle(entries) ? "-cycle" : "") +
         (any([](auto& entry) { return static_cast<bool>(entry.from.at); }) ? "" : "-constant");
}

} // namespace

LoweringVerdict LoneCopies::lower_and_judge(const CopySite& site) {
  const SelectedShader shader = shader_of(site, target_, setup_);
  const Compilation& compiled = adapter_.compile({.shader = &shader,
                                                  .chip = chip_of(target_),
                                                  .is_allocated = true,
                                                  .most_seconds = 1,
                                                  .most_bytes = size_t{256} << 20});
  if (compiled.ending != Ending::finished) {
    return {.unjudged = describe_ending(compiled)};
  }
  return judge_.judge({target_, target_.max_registers(), setup_.flushes_denormals}, site,
                      compiled.lowered.empty() ? "" : compiled.lowered[0].text);
}

CopyVerdict LoneCopies::judge(const CopySite& site) {
  if (target_.generation == ir::Generation::gfx7 && !adapter_.dialect.has_subdwords_on_gfx7 &&
      (std::ranges::any_of(site.results, &Item::is_narrow) ||
       std::ranges::any_of(site.operands, &Item::is_narrow))) {
    return {.unjudged =
                "this Mesa has no parts of registers on gfx7, so the dump is of an older one"};
  }
  const LoweringVerdict verdict = lower_and_judge(site);
  return {verdict.finding ? std::optional(failure_of(site, verdict)) : std::nullopt,
          verdict.unjudged, verdict.instructions};
}

std::string LoneCopies::shape_of(const CopySite& site, const verifier::Finding& finding) {
  if (site.kind != CopySite::Kind::parallel) {
    return site.kind == CopySite::Kind::of_lanes ? "spill-lanes" : "sample-address";
  }
  const auto goes_wrong = [&](const std::vector<ir::CopyEntry>& entries) {
    const LoweringVerdict verdict =
        entries.empty() ? LoweringVerdict() : lower_and_judge(site_of(site, entries));
    return verdict.finding && verdict.finding->kind != "encoding";
  };
  std::vector<ir::CopyEntry> entries = site.copy.entries;
  entries.insert(entries.end(), site.dead_entries.begin(), site.dead_entries.end());
  if (!goes_wrong(entries)) {
    // Then the fault lies in what the allocator has told the lowering, or in a dead part of the
    // copy.
    return lower_and_judge(site).finding
               ? describe_shape(entries)
               : (finding.kind == "clobber" ? "scratch-register" : "misplaced");
  }
  while (remove_parts(entries, goes_wrong)) {
  }
  return describe_shape(entries);
}

Failure LoneCopies::failure_of(const CopySite& site, const LoweringVerdict& verdict) {
  const verifier::Finding& finding = verdict.finding.value();
  if (finding.kind == "encoding") {
    return failure_in(Pass::lower, "illegal-code",
                      finding.message.substr(0, finding.message.find(':')), finding.message);
  }
  if (verdict.is_proved) {
    return failure_in(Pass::lower, "checker", "misses",
                      "the proof accepts what goes wrong when it runs: " + finding.message);
  }
  return failure_in(Pass::lower, "wrong-code", shape_of(site, finding), finding.message);
}

} // namespace regproof::fuzz::mesa
