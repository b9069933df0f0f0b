#include "verifier/aco/copy_sites.h"

#include "verifier/check/placement.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

namespace regproof::verifier::aco {
namespace {

using ir::Bank;
using ir::kDwordBytes;

constexpr unsigned kFileBytes = ir::kMaxVgprs * kDwordBytes;

/// One operand of one phi.
struct PhiInput {
  const Line* phi;
  const Item* result;
  const Item* operand;
};

bool is_copy_line(const Listing& listing, const Line& line) {
  if (line.result_count == 0 || line.operand_count == 0) {
    return false;
  }
  if (line.kind() == Kind::named_copy) { // From a VGPR to an SGPR, it reads one lane.
    return listing.results(line)[0].bank != Bank::scalar ||
           listing.operands(line)[0].bank == Bank::scalar;
  }
  return (line.kind() >= Kind::copy && line.kind() <= Kind::extract) ||
         line.name == "p_start_linear_vgpr";
}

std::optional<CopySite::Kind> kind_of_copy(const Listing& listing, const Line& line) {
  if (line.name == "p_spill"
          ? line.operand_count == 3
          : line.name == "p_reload" && line.operand_count == 2 && line.result_count == 1) {
    return CopySite::Kind::of_lanes;
  }
  if (line.kind() == Kind::image && line.operand_count > kFirstAddress &&
      listing.operands(line)[kFirstAddress].is_in(Bank::linear)) {
    return CopySite::Kind::of_address;
  }
  return is_copy_line(listing, line) ? std::optional(CopySite::Kind::parallel) : std::nullopt;
}

/// Gives the constants their sizes. False if the dump leaves them open.
bool size_constants(CopySite& site) {
  const bool gathers = site.opcode == "p_create_vector" || site.opcode == "p_start_linear_vgpr";
  std::vector<Part> parts;
  for (size_t i = 0; i < site.operands.size(); ++i) {
    const Item& operand = site.operands[i];
    const bool is_as_its_result =
        site.kind == CopySite::Kind::parallel && !gathers && i < site.results.size();
    const unsigned known_size = std::max(operand.size, operand.constant.size);
    const unsigned open_size = is_as_its_result ? site.results[i].size : kDwordBytes;
    parts.push_back({operand.is_constant() ? &operand.constant : nullptr,
                     known_size != 0 ? known_size : open_size});
  }
  bool is_known =
      !gathers || std::ranges::none_of(site.operands, &Item::is_constant) ||
      share_bytes(parts, site.results[0].size,
                  site.results[0].bank == Bank::scalar ? kDwordBytes : 1) == Sharing::even;
  for (size_t i = 0; i < parts.size(); ++i) {
    Item& operand = site.operands[i];
    operand.size = static_cast<uint8_t>(parts[i].size);
    is_known &= !operand.is_literal() || operand.size < 8 || operand.constant.value <= INT32_MAX;
  }
  return is_known;
}

class SiteFinder {
public:
  SiteFinder(const Listing& after, const Temporaries& temporaries, PhiCopies place,
             CheckedShader& shader)
      : after_(after), values_(temporaries.all()), input_(shader.input), place_(place),
        findings_(shader.findings), homes_(values_.size()), defining_blocks_(values_.size()),
        is_boolean_(values_.size()), phi_inputs_(after.blocks.size()),
        live_out_(after.blocks.size()), granules_(values_.size(), 1) {
    for (const ir::Instruction& instruction : shader.output.instructions) {
      for (unsigned i = 0; instruction.opcode == ir::Opcode::opaque && instruction.id &&
                           i < instruction.result_count;
           ++i) {
        if (const ir::ValueId value = shader.output.results(instruction)[i].value) {
          granules_[value.index] = input_
                                       .result_placement(input_.instructions[instruction.id.index],
                                                         instruction.chosen_form, i)
                                       .granule;
        }
      }
    }
  }

  std::vector<CopySite> run() && {
    for (uint32_t block = 0; block < after_.blocks.size(); ++block) {
      survey(block);
    }
    find_live_out();
    for (auto block = static_cast<uint32_t>(after_.blocks.size()); block-- > 0;) {
      walk_back(block);
    }
    std::ranges::reverse(sites_);
    return std::move(sites_);
  }

private:
  void survey(uint32_t block) {
    const ListedBlock& listed = after_.blocks[block];
    for (const Line& line :
         std::span(after_.lines).first(listed.end_line).subspan(listed.first_line)) {
      const auto results = after_.results(line);
      const auto operands = after_.operands(line);
      const auto& edges = line.kind() == Kind::linear_phi ? listed.linear_predecessors
                                                          : listed.logical_predecessors;
      for (size_t i = 0; i < operands.size(); ++i) {
        const bool is_on_edge = is_phi(line.kind()) && i < edges.size() && !results.empty();
        if (is_on_edge && operands[i].what != Item::What::undef) {
          phi_inputs_[edges[i].index].push_back({&line, results.data(), &operands[i]});
        }
        if (operands[i].temporary) {
          uses_.emplace_back(operands[i].temporary.index, is_on_edge ? edges[i].index : block);
        }
      }
      for (size_t i = 0; i < results.size(); ++i) {
        if (const ir::ValueId id = results[i].temporary) {
          homes_[id.index] = results[i].at;
          defining_blocks_[id.index] = block;
          // What the allocator has added is another name for its first source.
          const ir::ValueId source = i < operands.size() ? operands[i].temporary : ir::ValueId();
          is_boolean_[id.index] = id.index < input_.values.size()
                                      ? input_[id].boolean
                                      : source && is_boolean_[source.index];
        }
      }
    }
  }

  /// Walks from each use up to the definition, along the graph of the value's bank.
  void find_live_out() {
    std::ranges::sort(uses_);
    constexpr uint32_t kNoValue = UINT32_MAX;
    std::vector<uint32_t> last_live_in(after_.blocks.size(), kNoValue);
    std::vector<uint32_t> open;
    for (const auto& [value, using_block] : uses_) {
      for (open.push_back(using_block); !open.empty();) {
        const uint32_t block = open.back();
        open.pop_back();
        if (block == defining_blocks_[value] ||
            std::exchange(last_live_in[block], value) == value) {
          continue;
        }
        for (const ir::BlockId from :
             after_.blocks[block].predecessors(ir::graph_of(values_[value].bank))) {
          live_out_[from.index].push_back(value);
          open.push_back(from.index);
        }
      }
    }
  }

  void set_live(const Item& item, bool is_live) {
    if (item.temporary && item.at && item.at.byte() + item.size <= kFileBytes) {
      is_live ? live_.add(item.at, item.size) : live_.remove(item.at, item.size);
    }
  }

  /// A result ends its name's hold on its bytes, as we walk back, and a read begins it.
  void set_owner(const Item& item, bool holds, const Line& line) {
    if (!item.temporary || !item.at || item.at.byte() + item.size > kFileBytes) {
      return;
    }
    const size_t first = item.at.byte() + (item.at.space() == ir::Space::vgpr ? kFileBytes : 0);
    for (ir::ValueId& owner : std::span(owners_).subspan(first, item.size)) {
      if (owner && owner != item.temporary && findings_.empty()) {
        findings_.push_back(
            make_finding(Rule::form, "names-overlap", "",
                         fmt::format("%{} in {} shares a byte with %{}, which is live\n  {}",
                                     values_[item.temporary.index].label, place_of(item),
                                     values_[owner.index].label, quote(line))));
      }
      owner = holds ? item.temporary : ir::ValueId();
    }
  }

  /// Newer versions lower the two kinds of entry apart, and in either order.
  void keep_linear_apart(const Line& line) {
    for (const Item& operand : after_.operands(line)) {
      const auto takes_its_place = [&operand](const Item& result) {
        return result.is_in(Bank::vector) &&
               ir::overlaps(result.at, result.size, operand.at, operand.size);
      };
      if (operand.is_in(Bank::linear) && findings_.empty() &&
          std::ranges::any_of(after_.results(line), takes_its_place)) {
        findings_.push_back(make_finding(
            Rule::form, "names-overlap", "",
            "a copy writes the active lanes of a linear VGPR that it reads\n  " + quote(line)));
      }
    }
  }

  void step_back(std::span<const Item> results, std::span<const Item> operands) {
    for (const Item& result : results) {
      set_live(result, false);
    }
    for (const Item& operand : operands) {
      set_live(operand, true);
    }
  }

  void walk_back(uint32_t block) {
    live_ = {};
    owners_ = {};
    const ListedBlock& listed = after_.blocks[block];
    for (const uint32_t value : live_out_[block]) {
      const Item item{
          .temporary = ir::ValueId(value), .at = homes_[value], .size = values_[value].size};
      set_live(item, true);
      set_owner(item, true, after_.lines[listed.end_line - 1]);
    }
    for (const PhiInput& input : phi_inputs_[block]) {
      set_live(*input.result, true);
    }
    for (uint32_t index = listed.end_line; index-- > listed.first_line;) {
      const Line& line = after_.lines[index];
      const auto results = after_.results(line);
      const auto operands = after_.operands(line);
      const std::optional<CopySite::Kind> kind = kind_of_copy(after_, line);
      if (kind == CopySite::Kind::of_address) { // The copy comes first, and then the sample.
        step_back(results, operands);
      }
      if (kind) {
        add_site({*kind,
                  index,
                  line.position,
                  line.name,
                  {results.begin(), results.end()},
                  {operands.begin(), operands.end()}});
      }
      step_back(results, operands);
      if (kind == CopySite::Kind::parallel && place_ == PhiCopies::before_branch) {
        keep_linear_apart(line);
      }
      for (const Item& result : results) {
        set_owner(result, false, line);
      }
      for (Item written : results) {
        if (written.is_narrow()) {
          const auto [at, size] =
              checking::destroyed_by(written.at, written.size, granules_[written.temporary.index]);
          written.at = at;
          written.size = static_cast<uint8_t>(size);
          set_owner(written, false, line);
        }
      }
      for (const Item& operand : operands.first(is_phi(line.kind()) ? 0 : operands.size())) {
        set_owner(operand, true, line);
      }
      if (ends_block(line.kind()) || line.kind() == Kind::lanes_end) {
        copy_phis(block, index);
      }
    }
  }

  void copy_phis(uint32_t block, uint32_t before) {
    const bool at_branch = ends_block(after_.lines[before].kind());
    CopySite site{.line = before, .opcode = "p_parallelcopy", .is_of_phis = true};
    for (const auto& [phi, result, operand] : phi_inputs_[block]) {
      const bool is_early = phi->kind() == Kind::logical_phi && place_ == PhiCopies::at_logical_end;
      if (is_early == at_branch) {
        continue;
      }
      set_owner(*operand, true, *phi);
      if (result->at != operand->at) {
        site.position = site.results.empty() ? phi->position : site.position;
        site.results.push_back(*result);
        site.operands.push_back(*operand);
      }
    }
    if (!site.results.empty()) {
      add_site(std::move(site));
      step_back(sites_.back().results, sites_.back().operands);
    }
  }

  void add_site(CopySite site) {
    site.has_open_constant = !size_constants(site);
    ir::RegisterSet& dead = site.copy.dead;
    dead.add(ir::sgpr(0), (ir::kVcc.dword() + 2) * kDwordBytes);
    dead.add(ir::kM0, kDwordBytes);
    dead.add(ir::kScc, kDwordBytes);
    for (const auto* items : {&site.results, &site.operands}) {
      for (const Item& item : *items) {
        if (item.at.space() == ir::Space::vgpr) {
          const unsigned end = std::min(ir::dwords_for(item.at.byte() + item.size), ir::kMaxVgprs);
          dead.add(ir::vgpr(item.at.dword()), (end - item.at.dword()) * kDwordBytes);
        }
      }
    }
    for (const ir::Space file : {ir::Space::sgpr, ir::Space::vgpr}) {
      std::ranges::transform(dead.words(file), live_.words(file), dead.words(file).begin(),
                             [](uint64_t named, uint64_t live) { return named & ~live; });
    }
    if (site.kind == CopySite::Kind::parallel) {
      add_entries(site);
    }
    sites_.push_back(std::move(site));
  }

  /// Lays the operands end to end, and deals their bytes out to the results.
  void add_entries(CopySite& site) const {
    const bool extracts = site.opcode == "p_extract_vector" && site.operands.size() == 2;
    uint64_t taken = extracts ? site.operands[1].constant.value * site.results[0].size : 0;
    auto source = site.operands.begin();
    for (const Item& result : site.results) {
      for (unsigned filled = 0; filled < result.size && source != site.operands.end();) {
        const auto size = static_cast<unsigned>(std::min<uint64_t>(
            result.size - filled, source->size - std::min<uint64_t>(taken, source->size)));
        add_entry(site, result, filled, *source, static_cast<unsigned>(taken), size);
        filled += size;
        taken += size;
        if (taken >= source->size) {
          ++source;
          taken = 0;
        }
      }
    }
  }

  void add_entry(CopySite& site, const Item& result, unsigned result_byte, const Item& source,
                 unsigned source_byte, unsigned size) const {
    const ir::Location to = result.at + result_byte;
    if (source.temporary && is_boolean_[source.temporary.index]) {
      site.booleans.push_back(source.at);
    }
    if (size == 0 || to.byte() + size > kFileBytes) {
      return;
    }
    const bool is_dead = site.copy.dead.contains(to);
    if (source.what == Item::What::undef) {
      site.copy.dead.add(to, size);
    } else if (const ir::Location from = source.at ? source.at + source_byte : ir::Location();
               from != to) {
      const uint64_t bits = from ? 0 : source.constant.bits(source.size) >> (8 * source_byte);
      (is_dead ? site.dead_entries : site.copy.entries)
          .push_back({to,
                      {from, size >= 8 ? bits : bits & ~(UINT64_MAX << (8 * size))},
                      static_cast<uint8_t>(size),
                      result.bank == Bank::linear && source.bank == Bank::linear});
    }
  }

  const Listing& after_;
  const std::vector<ir::Value>& values_;
  const ir::Program& input_;
  PhiCopies place_;
  Findings& findings_;
  std::vector<ir::Location> homes_;
  std::vector<uint32_t> defining_blocks_;
  std::vector<bool> is_boolean_;
  std::vector<std::pair<uint32_t, uint32_t>> uses_; ///< A value and a block.
  std::vector<std::vector<PhiInput>> phi_inputs_;   ///< By predecessor.
  std::vector<std::vector<uint32_t>> live_out_;     ///< Without what only phis read.
  std::vector<uint8_t> granules_; ///< By value: the unit in which its definition writes.
  ir::RegisterSet live_;
  std::array<ir::ValueId, size_t{2} * kFileBytes> owners_; ///< By byte: the SGPRs, then the VGPRs.
  std::vector<CopySite> sites_;
};

} // namespace

std::string CopySite::describe() const {
  const auto list = [](std::span<const Item> items) {
    std::vector<std::string> texts;
    for (const Item& item : items) {
      const uint64_t mask = UINT64_MAX >> (64 - 8 * std::clamp<unsigned>(item.size, 1, 8));
      texts.push_back(item.at ? place_of(item)
                      : item.is_constant()
                          ? fmt::format("{:#x}", item.constant.bits(item.size) & mask)
                          : "undef");
    }
    return fmt::to_string(fmt::join(texts, ", "));
  };
  return fmt::format("{}{}{} {}{}", list(results), results.empty() ? "" : " = ", opcode,
                     list(operands), is_of_phis ? " (for phis)" : "");
}

std::vector<CopySite> find_copy_sites(const Listing& after, const Temporaries& temporaries,
                                      PhiCopies place, CheckedShader& shader) {
  return SiteFinder(after, temporaries, place, shader).run();
}

} // namespace regproof::verifier::aco
