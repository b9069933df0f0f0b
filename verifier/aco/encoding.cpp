#include "verifier/aco/encoding.h"

#include "alloc/ir/text.h"
#include "verifier/aco/constraints.h"

#include <fmt/core.h>

namespace regproof::verifier::aco {
namespace {

class Decoder {
public:
  Decoder(const Listings& listings, uint32_t origin, const Line& line, Encoding& encoding)
      : listings_(listings), instruction_(listings.input.instructions[origin]),
        before_(listings.before.lines[origin]), after_(line),
        old_operands_(listings.before.operands(before_)), results_(listings.after.results(line)),
        operands_(listings.after.operands(line)), encoding_(encoding) {}

  void run() {
    encoding_.operands.clear();
    encoding_.form = 0;
    encoding_.fault.reset();
    if (after_.opcode != before_.opcode ||
        (after_.kind() == Kind::unknown && after_.name != before_.name)) {
      undo_rewrite();
    }
    // The checker reports other counts.
    if (operands_.size() == old_operands_.size() && results_.size() == before_.result_count) {
      check_selectors();
      choose_form();
    }
  }

private:
  void fail(Rule rule, std::string_view kind, std::string message) {
    if (!encoding_.fault) {
      encoding_.fault = EncodingFault{rule, kind, std::move(message)};
    }
  }

  [[nodiscard]] bool is_rewritten(Rewrite::Why why) const {
    return rewrite_ != nullptr && rewrite_->why == why;
  }

  void undo_rewrite() {
    rewrite_ = before_.opcode->rewrite_to(*after_.opcode, listings_.input.header.target.generation);
    if (is_rewritten(Rewrite::Why::accumulate) && operands_.size() == 3 &&
        old_operands_.size() == 3) {
      undo_accumulate();
    } else if (is_rewritten(Rewrite::Why::immediate) && !operands_.empty() && after_.immediate &&
               immediate_operand(listings_.before, before_)) {
      require_tie(operands_[0]);
      Item literal{.what = Item::What::constant};
      const auto extended = static_cast<uint32_t>(static_cast<int16_t>(*after_.immediate));
      literal.constant.value = extended;
      std::vector<Item>& operands = encoding_.operands;
      operands.assign(operands_.begin(), operands_.end());
      operands.insert(operands.begin() + *immediate_operand(listings_.before, before_), literal);
      operands_ = operands;
    } else if (!is_rewritten(Rewrite::Why::reach)) {
      fail(Rule::form, "other-opcode",
           fmt::format("{} cannot stand for this {}", ir::excerpt(after_.name),
                       ir::excerpt(before_.name)));
    }
  }

  void undo_accumulate() {
    require_tie(operands_[2]);
    std::vector<Item>& operands = encoding_.operands;
    operands.assign(operands_.begin(), operands_.end());
    operands_ = operands;
    // The short encoding needs a VGPR in second place.
    if (!old_operands_[1].is_in(ir::Bank::vector) && operands_[1].is_in(ir::Bank::vector)) {
      std::swap(operands[0], operands[1]);
    }
    // It has no swizzle either, so that of a packed constant is folded into its bits.
    for (size_t i = 0; i < 2; ++i) {
      const Item& old = old_operands_[i];
      if (!old.is_constant() || !operands_[i].is_constant()) {
        continue;
      }
      const bool real = old.constant.spelling == Constant::Spelling::real;
      const uint64_t bits = old.constant.bits(real ? 2 : ir::kDwordBytes);
      const uint64_t folded =
          (bits >> (8 * old.select) & 0xffff) | (bits >> (8 * old.upper_select) & 0xffff) << 16;
      if (operands_[i].is_literal() && operands_[i].constant.value == folded) {
        operands[i] = old;
      } else if (operands_[i].is_literal() && folded != bits) {
        fail(Rule::flow, "wrong-constant",
             fmt::format("{} has no swizzle, so its constant must become {:#x}", after_.name,
                         folded));
      }
    }
  }

  void require_tie(const Item& operand) {
    if (!results_.empty() && results_[0].at != operand.at) {
      fail(Rule::constraint, "tied",
           fmt::format("{} accumulates in place, but its result is in {} and its addend is not",
                       after_.name, ir::print_location(results_[0].at, results_[0].size)));
    }
  }

  /// The byte that the opcode and modifiers address must have moved along with the value.
  void check_selector(const Item& old, const Item& now, bool opcode_reaches) {
    if (!old.temporary || !now.temporary) {
      return;
    }
    const unsigned addressed =
        now.select + (opcode_reaches && is_rewritten(Rewrite::Why::reach) ? rewrite_->byte : 0U);
    const unsigned wanted = old.select + now.at.byte_in_dword();
    selects_ = selects_ || addressed != old.select;
    if (addressed != wanted) {
      fail(Rule::subdword, "selector",
           fmt::format(
               "{} is encoded to address byte {} of its register, but should address byte {}",
               ir::print_location(now.at, now.size), addressed, wanted));
    }
  }

  void check_selectors() {
    const OpcodeInfo& opcode = *before_.opcode;
    // A pseudo-instruction finds its bytes when it is lowered.
    if (opcode.kind == Kind::unknown || opcode.kind >= Kind::copy || opcode.has(kExactBytes)) {
      return;
    }
    const auto old_results = listings_.before.results(before_);
    const bool result_reaches = opcode.has(kHalfFromGfx9);
    for (size_t i = 0; i < results_.size(); ++i) {
      check_selector(old_results[i], results_[i], result_reaches && i == 0);
    }
    for (size_t i = 0; i < operands_.size(); ++i) {
      const bool is_data = results_.empty() ? i == data_operand() : i == 0;
      check_selector(old_operands_[i], operands_[i], !result_reaches && is_data);
    }
    if (after_.sdwa && !before_.sdwa && !results_.empty() && results_[0].is_narrow() &&
        (!after_.preserves || results_[0].select_size != results_[0].size)) {
      fail(Rule::subdword, "selector",
           "the SDWA result needs dst_preserve and a dst_sel of its own size");
    }
  }

  /// Which operand a store writes to memory.
  [[nodiscard]] size_t data_operand() const {
    if (before_.kind() == Kind::buffer) {
      return 3;
    }
    return before_.name.starts_with("ds_") ? 1 : 2;
  }

  bool use_form(std::string_view name) {
    const ir::Program& input = listings_.input;
    for (unsigned i = 0; i < instruction_.other_forms; ++i) {
      if (input.names[input.all_forms[instruction_.first_form + i].name.index] == name) {
        encoding_.form = static_cast<uint8_t>(i + 1);
        return true;
      }
    }
    return false;
  }

  /// Where the input offers no such form, form 0 stays, and the checker judges by that.
  void choose_form() {
    if (after_.sdwa && !before_.sdwa) {
      if (!use_form(form_name::kSdwa)) {
        fail(Rule::subdword, "no-sdwa", "this instruction has no SDWA encoding on the target");
      }
      return;
    }
    if (instruction_.other_forms == 0 ||
        (is_rewritten(Rewrite::Why::reach) &&
         (use_form(form_name::kHighHalf) || use_form(form_name::kHighByte))) ||
        (selects_ && use_form(form_name::kOpsel)) ||
        (is_rewritten(Rewrite::Why::accumulate) && use_form(form_name::kAccumulate)) ||
        operands_.empty()) {
      return;
    }
    if (operands_[0].is_constant()) {
      use_form(form_name::kVccAndLiteral);
    } else if (operands_[0].at == ir::kM0) {
      use_form(form_name::kDataInM0);
    }
  }

  const Listings& listings_;
  const ir::Instruction& instruction_;
  const Line& before_;
  const Line& after_;
  std::span<const Item> old_operands_;
  std::span<const Item> results_;
  std::span<const Item> operands_;
  Encoding& encoding_;
  const Rewrite* rewrite_ = nullptr;
  bool selects_ = false; ///< Whether any selector differs from the input's.
};

} // namespace

void decode(const Listings& listings, uint32_t origin, uint32_t line, Encoding& encoding) {
  encoding.line = line;
  Decoder(listings, origin, listings.after.lines[line], encoding).run();
}

} // namespace regproof::verifier::aco
