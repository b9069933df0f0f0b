#include "verifier/aco/hardware_rules.h"

#include "alloc/ir/text.h"
#include "verifier/aco/constraints.h"

#include <fmt/core.h>

namespace regproof::verifier::aco {
namespace {

using enum ir::Generation;
using ir::Bank;
using ir::kDwordBytes;

/// The distinct SGPRs and literals that a vector instruction reads.
unsigned constant_bus_reads(std::span<const Item> operands) {
  unsigned reads = 0;
  for (auto item = operands.begin(); item != operands.end(); ++item) {
    const bool is_scalar = item->bank == Bank::scalar && (item->temporary || item->at);
    const bool repeats = std::any_of(operands.begin(), item, [&](const Item& other) {
      return item->at ? other.at == item->at
                      : other.temporary == item->temporary && other.constant == item->constant;
    });
    reads += (is_scalar || item->is_literal()) && !repeats ? 1U : 0U;
  }
  return reads;
}

class HardwareRules {
public:
  HardwareRules(const Listings& listings, const Line* origin, const Line& line,
                std::vector<EncodingFault>& faults)
      : listings_(listings), target_(listings.input.header.target), origin_(origin), line_(line),
        results_(listings.after.results(line)), operands_(listings.after.operands(line)),
        faults_(faults) {}

  void run() {
    for (const Item& item : listings_.after.results_and_operands(line_)) {
      if (item.at.byte_in_dword() != 0) {
        check_offset(item);
      }
    }
    if (line_.kind() >= Kind::copy) {
      return;
    }
    check_groups();
    for (unsigned i = 0; i < results_.size(); ++i) {
      check_tie(i);
    }
    if (line_.kind() == Kind::vector_alu) {
      check_vector_alu();
    } else if (line_.opcode->has(kReduces) && !results_.empty()) {
      check_reduction();
    }
  }

private:
  void fail(Rule rule, std::string_view kind, std::string message) {
    faults_.push_back({rule, kind, std::move(message)});
  }

  void check_offset(const Item& item) {
    if (target_.generation == gfx7) {
      fail(Rule::subdword, "offset",
           fmt::format("gfx7 writes whole registers, so no value can start at {}", place_of(item)));
    } else if (item.at.byte_in_dword() + item.size > ir::dwords_for(item.size) * kDwordBytes) {
      fail(Rule::subdword, "across-registers",
           fmt::format("the {} bytes at {} reach into one more register than they need", item.size,
                       place_of(item)));
    }
  }

  /// The instruction names only the first register of a group.
  void check_groups() {
    ir::Location next;
    for (size_t i = 0; i < operands_.size(); ++i) {
      const Item& item = operands_[i];
      if (next && item.what != Item::What::undef && item.at != next) {
        fail(Rule::constraint, "adjacent",
             fmt::format("operand {} is in a group, so it must start at {}", i,
                         ir::print_location(next, kDwordBytes)));
      }
      const ir::Location at = item.at ? item.at : next;
      next = item.joins_next && at ? at + item.size : ir::Location();
    }
  }

  /// The input's ties are the checker's, unless the IR cannot state them.
  void check_tie(unsigned result) {
    const std::optional<unsigned> tied = tied_operand(listings_.after, line_, result);
    if (!tied || operands_[*tied].what == Item::What::undef ||
        operands_[*tied].at == results_[result].at) {
      return;
    }
    if (origin_ != nullptr && origin_->opcode == line_.opcode && operands_[*tied].temporary &&
        operands_[*tied].size >= results_[result].size) {
      return;
    }
    fail(Rule::constraint, "tied",
         fmt::format("{} works in place, but its result is in {} and operand {} is not", line_.name,
                     place_of(results_[result]), *tied));
  }

  /// The result comes last, from the temporaries, and a register at a time from the first.
  void check_reduction() {
    for (const Item& operand : operands_) {
      if (operand.is_in(Bank::linear) && results_[0].size > kDwordBytes &&
          results_[0].at > operand.at &&
          ir::overlaps(operand.at, operand.size, results_[0].at, kDwordBytes)) {
        fail(Rule::constraint, "partial-overlap",
             "a reduction's result starts in the middle of its temporary");
      }
    }
  }

  void check_vector_alu() {
    if (line_.sdwa && (target_.generation < gfx8 || target_.generation >= gfx11) &&
        origin_ != nullptr && origin_->sdwa) {
      fail(Rule::subdword, "no-sdwa", fmt::format("{} has no SDWA", target_.info().name));
    }
    const size_t permuted = target_.info().dpp_scalar_src1 ? 1 : 2;
    for (size_t i = 0; line_.dpp && i < std::min(permuted, operands_.size()); ++i) {
      if (operands_[i].bank == Bank::scalar) {
        fail(Rule::constraint, "dpp-source",
             fmt::format("under DPP, operand {} must be in a VGPR", i));
      }
    }
    if (!results_.empty() && results_.back().at == ir::kM0 && origin_ != nullptr &&
        origin_->result_count != 0 && listings_.before.results(*origin_).back().at == ir::kM0) {
      fail(Rule::constraint, "avoid", "no vector instruction can write m0");
    }
    if (line_.opcode->has(kMatrix) && !results_.empty() && operands_.size() > 2) {
      const Item& addend = operands_[2];
      if (addend.at != results_[0].at &&
          ir::overlaps(addend.at, addend.size, results_[0].at, results_[0].size)) {
        fail(Rule::constraint, "partial-overlap",
             "a matrix result is either on its addend or clear of it");
      }
    }
    if (line_.opcode->has(kTiedTo2) && operands_.size() > 2) {
      check_accumulator();
    }
    check_constant_bus();
  }

  /// An accumulating opcode holds less than the general one that it replaces.
  void check_accumulator() {
    if (line_.opcode->has(kOnlyShort) && target_.generation != gfx90a &&
        (line_.clamps || line_.scales || operands_[1].bank == Bank::scalar)) {
      fail(Rule::constraint, "short-encoding",
           fmt::format("{} takes no output modifier, and only a VGPR as operand 1", line_.name));
    }
    if (target_.generation < gfx11 &&
        std::ranges::any_of(
            listings_.after.results_and_operands(line_),
            [](const Item& item) { return item.selectors.half == Half::high; })) {
      fail(Rule::subdword, "selector", fmt::format("{} has no opsel before gfx11", line_.name));
    }
  }

  /// One temporary that is read from two registers takes two places on the bus.
  void check_constant_bus() {
    const bool shifts_pair = contains(line_.name, "rev_b64") || line_.name == "v_ashrrev_i64";
    const unsigned limit = target_.generation >= gfx10 && !shifts_pair ? 2 : 1;
    if (operands_.size() <= limit || origin_ == nullptr || line_.opcode->has(kWritesLane)) {
      return;
    }
    const unsigned reads = constant_bus_reads(operands_);
    if (reads > limit && reads > constant_bus_reads(listings_.before.operands(*origin_))) {
      fail(Rule::constraint, "constant-bus",
           fmt::format("it reads {} SGPRs and literals, but the constant bus takes {}", reads,
                       limit));
    }
  }

  const Listings& listings_;
  const ir::Target& target_;
  const Line* origin_;
  const Line& line_;
  std::span<const Item> results_;
  std::span<const Item> operands_;
  std::vector<EncodingFault>& faults_;
};

} // namespace

void check_against_hardware(const Listings& listings, const Line* origin, const Line& line,
                            std::vector<EncodingFault>& faults) {
  HardwareRules(listings, origin, line, faults).run();
}

} // namespace regproof::verifier::aco
