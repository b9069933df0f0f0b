#include "verifier/aco/constraints.h"

#include <algorithm>
#include <bit>

namespace regproof::verifier::aco {
namespace {

using ir::Bank;
using ir::kDwordBytes;
using ir::Placement;
using enum ir::Generation;

constexpr uint8_t kEitherHalf = 0b0101;
constexpr uint8_t kAnyByte = 0b1111;
constexpr unsigned kAccumulator = 2;

/// The offsets that are multiples of `step` and at which `size` bytes need no further register.
uint8_t offsets_for(unsigned size, unsigned step) {
  const unsigned spare_bytes = ir::dwords_for(size) * kDwordBytes - size;
  const unsigned multiples = step == 1 ? kAnyByte : (step == 2 ? kEitherHalf : 1);
  return static_cast<uint8_t>(multiples & ((2U << spare_bytes) - 1));
}

unsigned natural_step(unsigned size) {
  return size % 2 == 0 ? 2 : 1;
}

class Constrainer {
public:
  Constrainer(const Listing& listing, const Line& line, Purpose purpose, ir::Program& program,
              Names& names)
      : listing_(listing), line_(line), opcode_(*line.opcode), purpose_(purpose), program_(program),
        names_(names), generation_(program.header.target.generation),
        chip_(program.header.target.info()), instruction_(program.instructions.back()),
        results_(program.results(instruction_)), operands_(program.operands(instruction_)),
        sources_(listing.operands(line)), items_(listing.results_and_operands(line)) {}

  void run() {
    for (size_t i = 0; i < operands_.size(); ++i) {
      operands_[i].late_kill = sources_[i].late && operands_[i].value;
    }
    if (opcode_.kind == Kind::unknown) {
      unknown();
      return;
    }
    if (opcode_.has(kUpdatesLinear)) {
      update_linear_operands();
    }
    late_operands();
    free_of_alignment();
    if (opcode_.kind == Kind::vector_alu) {
      vector_alu();
    } else {
      scalar_or_memory();
    }
    if (!results_.empty() && is_free_scalar(results_[0])) {
      results_[0].avoid.vcc = opcode_.has(kNoVccResult);
    }
    for (ir::Result& result : results_) {
      result.avoid.m0 = is_free_scalar(result) && result.size() == kDwordBytes && !writes_m0();
    }
    for (unsigned i = 0; i < results_.size(); ++i) {
      tie(i);
    }
    attributes();
    const bool narrow = generation_ >= gfx8 && std::ranges::any_of(items_, &Item::is_narrow);
    if (narrow) {
      narrow_placements();
    }
    // Further forms start from form 0, so it is complete by now.
    literal_form();
    lane_form();
    if (narrow && !line_.sdwa) {
      sdwa_form();
      opsel_form();
      reach_form();
      narrow_form();
      accumulate_form();
    }
  }

private:
  /// Of form 0; `i` counts results first.
  Placement& placement(size_t i) {
    return i < results_.size() ? results_[i].placement : operands_[i - results_.size()].placement;
  }

  /// Adds a copy of form 0, as `change` leaves it, unless it changes nothing.
  template <class Change> void add_form(std::string_view name, Change change) {
    std::vector<Placement> form(items_.size());
    for (size_t i = 0; i < form.size(); ++i) {
      form[i] = placement(i);
    }
    const std::vector<Placement> first = form;
    change(std::span(form));
    if (form != first) {
      program_.add_form(names_[name], form);
    }
  }

  void unknown() {
    if (purpose_ == Purpose::judge) {
      exact_bytes();
      return;
    }
    const auto avoid_named_registers = [](ir::Access& access) {
      if (is_free_scalar(access)) {
        access.avoid = {true, true, true};
      }
    };
    update_linear_operands();
    std::ranges::for_each(results_, avoid_named_registers);
    for (ir::Operand& operand : operands_) {
      avoid_named_registers(operand);
      operand.late_kill = operand.late_kill || (operand.value && !operand.placement.fixed);
    }
  }

  void update_linear_operands() {
    for (ir::Operand& operand : operands_) {
      operand.update = operand.value && operand.bank == Bank::linear &&
                       std::ranges::count(operands_, operand.value, &ir::Operand::value) == 1;
    }
  }

  static bool is_free_scalar(const ir::Access& access) {
    return access.value && access.bank == Bank::scalar && !access.placement.fixed;
  }

  /// Only the scalar ALU can.
  [[nodiscard]] bool writes_m0() const {
    return opcode_.kind == Kind::scalar_alu || (opcode_.is_pseudo() && !opcode_.has(kNoM0Result));
  }

  /// From Mesa 25.2, an operand that lives on is not marked, though a copy of it may die here.
  void late_operands() {
    constexpr size_t kInterpolationWithBothCoordinates = 7;
    for (size_t i = 0; i < operands_.size(); ++i) {
      // Mesa 22.3 lets a reduction end in its own temporaries. `HardwareRules` says how it may.
      const bool may_be_reused =
          purpose_ == Purpose::judge && opcode_.has(kReduces) && sources_[i].killed;
      const bool late =
          opcode_.has(kAllLate) || (operands_[i].bank == Bank::linear && !may_be_reused) ||
          (opcode_.has(kMatrix) && (i != kAccumulator || purpose_ == Purpose::allocate)) ||
          (line_.name == "p_interp_gfx11" &&
           operands_.size() == kInterpolationWithBothCoordinates && i == 5) ||
          (line_.name == "p_init_scratch" && i == operands_.size() - 1) ||
          (line_.name == "v_interp_p1_f32" && i == 0 && chip_.lds_16_banks);
      operands_[i].late_kill |= late && operands_[i].value && !operands_[i].placement.fixed;
    }
  }

  /// What a pseudo-instruction does with SGPRs, it does with one or two at a time.
  void free_of_alignment() {
    const auto free = [this](ir::Access& access) {
      const ir::Location fixed = access.placement.fixed;
      access.unaligned =
          opcode_.is_pseudo() && access.value &&
          (fixed ? fixed.dword() % program_.header.target.alignment(access.bank, access.size()) != 0
                 : purpose_ == Purpose::judge && access.bank == Bank::scalar &&
                       !std::has_single_bit(access.size()));
    };
    std::ranges::for_each(results_, free);
    std::ranges::for_each(operands_, free);
  }

  void scalar_or_memory() {
    for (size_t i = 0; i < operands_.size(); ++i) {
      if (!is_free_scalar(operands_[i])) {
        continue;
      }
      ir::Avoid& avoid = operands_[i].avoid;
      if (opcode_.kind == Kind::scalar_memory) {
        const bool is_offset = i == 1 || i == operands_.size() - 1;
        const bool is_stored = results_.empty() && i == 2;
        avoid = {.vcc = generation_ < gfx10 && !is_stored, .m0 = i == 0 || !is_offset, .scc = true};
      } else {
        // The field for a scalar address is too narrow to name scc.
        avoid.scc = (opcode_.has(kNoSccSource) && i == 0) ||
                    (opcode_.kind == Kind::other && !opcode_.is_pseudo()) ||
                    (opcode_.kind == Kind::buffer && generation_ >= gfx12);
      }
    }
  }

  /// The positions, results first, that the short encoding puts in vcc.
  template <class Visit> void for_each_implied_vcc(Visit visit) {
    if (!opcode_.has(kShort)) {
      return;
    }
    if (opcode_.has(kWritesMask) && !results_.empty() && is_free_scalar(results_.back())) {
      visit(results_.size() - 1, results_.back());
    }
    if (opcode_.has(kReadsMask) && operands_.size() > kMaskOperand &&
        is_free_scalar(operands_[kMaskOperand])) {
      visit(results_.size() + kMaskOperand, operands_[kMaskOperand]);
    }
  }

  /// From gfx9 on, SDWA has a field for the result of a comparison. `i` counts results first.
  [[nodiscard]] bool sdwa_names_mask(size_t i) const {
    return generation_ != gfx8 && results_.size() == 1 && i == 0;
  }

  void vector_alu() {
    for_each_implied_vcc([this](size_t i, ir::Access& mask) {
      mask.prefer_vcc = true;
      if ((line_.dpp && generation_ < gfx11) || (line_.sdwa && !sdwa_names_mask(i))) {
        mask.placement.fixed = ir::kVcc;
      }
    });
    if (purpose_ == Purpose::allocate) {
      const unsigned count = operands_read_twice(listing_, line_, program_.header.target);
      for (ir::Operand& operand : operands_.first(count)) {
        operand.late_kill = operand.late_kill || is_free_scalar(operand);
      }
    }
  }

  /// A tie that the IR cannot state, as to a group or to exec, is left to `LineRules`.
  void tie(unsigned index) {
    const std::optional<unsigned> tied = tied_operand(listing_, line_, index);
    ir::Result& result = results_[index];
    if (!tied || !result.value) {
      return;
    }
    ir::Operand& operand = operands_[*tied];
    if (operand.is_constant()) {
      operand = resized_constant(line_, sources_[*tied], operand.constant,
                                 std::min(result.size(), 8U), result.bank);
    }
    if (!operand.is_undef() && !sources_[*tied].is_exec() && operand.size() >= result.size()) {
      result.placement.tied = static_cast<uint8_t>(*tied);
      operand.late_kill = false;
    }
    // The result takes the place of the operand's whole group.
    for (size_t i = *tied; i + 1 < sources_.size() && sources_[i].joins_next; ++i) {
      operands_[i].late_kill = operands_[i + 1].late_kill = false;
    }
  }

  [[nodiscard]] bool has_operand_modifiers() const {
    return line_.sdwa || line_.dpp || std::ranges::any_of(sources_, [](const Item& item) {
             return !item.is_constant() && !item.is_plain();
           });
  }

  /// The accumulating opcode, if the operands fit its short encoding.
  [[nodiscard]] const OpcodeInfo* accumulating() const {
    const Rewrite* rewrite = opcode_.rewrite(Rewrite::Why::accumulate, generation_);
    const bool fits =
        rewrite != nullptr && results_.size() == 1 && sources_.size() == 3 &&
        results_[0].bank == Bank::vector && sources_[kAccumulator].is_in(Bank::vector) &&
        sources_[kAccumulator].size >= results_[0].size() && !sources_[kAccumulator].late &&
        (sources_[0].is_in(Bank::vector) || sources_[1].is_in(Bank::vector)) &&
        !has_operand_modifiers() && !line_.clamps && !line_.scales;
    return fits ? rewrite->to : nullptr;
  }

  void attributes() {
    if (opcode_.kind == Kind::image && operands_.size() > kFirstAddress + 1) {
      instruction_.row_from = kFirstAddress;
    }
    if (opcode_.has(kCommutes) && sources_.size() >= 2 && sources_[0].temporary &&
        sources_[1].is_in(sources_[0].bank) && sources_[0].size == sources_[1].size &&
        !has_operand_modifiers()) {
      instruction_.commute_a = 0;
      instruction_.commute_b = 1;
    }
    instruction_.pure = opcode_.has(kMove) && results_.size() == 1 && results_[0].value &&
                        sources_.size() == 1 && sources_[0].is_constant() &&
                        sources_[0].is_plain() && line_.modifiers.empty();
    if (accumulating() != nullptr) {
      results_[0].prefer_operand = kAccumulator;
    } else if (opcode_.rewrite(Rewrite::Why::immediate, generation_) != nullptr) {
      if (const auto literal = immediate_operand(listing_, line_);
          literal && sources_[1 - *literal].temporary) {
        results_[0].prefer_operand = static_cast<uint8_t>(1 - *literal);
      }
    }
  }

  /// Lets item `i` start at any multiple of `step`, and a result write no more than that.
  void allow_step(Placement& place, size_t i, unsigned step) const {
    place.offsets = offsets_for(items_[i].size, step);
    if (i < results_.size()) {
      place.granule = static_cast<uint8_t>(step);
    }
  }

  /// Of the items from `first` on.
  void exact_bytes(size_t first = 0) {
    for (size_t i = first; i < items_.size(); ++i) {
      if (items_[i].is_narrow()) {
        allow_step(placement(i), i, natural_step(items_[i].size));
      }
    }
  }

  void narrow_placements() {
    // What is left opaque of ACO's vector operations still moves bytes as a copy does.
    if (opcode_.has(kExactBytes) ||
        (opcode_.kind >= Kind::copy && opcode_.kind != Kind::named_copy)) {
      exact_bytes();
      return;
    }
    if (line_.sdwa) {
      for (size_t i = 0; i < items_.size(); ++i) {
        if (items_[i].is_narrow() && items_[i].selectors.sdwa.size != 0 &&
            (i >= results_.size() || line_.preserves)) {
          allow_step(
              placement(i), i,
              std::max<unsigned>(items_[i].selectors.sdwa.size, natural_step(items_[i].size)));
        }
      }
      return;
    }
    if (opcode_.has(kAnySourceByte)) {
      exact_bytes(results_.size());
    }
    const bool keeps_halves = opcode_.kind == Kind::vector_alu || !chip_.sram_ecc;
    const bool half = opcode_.writes_half(generation_) ||
                      (opcode_.kind == Kind::image && line_.d16 && generation_ >= gfx9);
    if (!results_.empty() && items_[0].is_narrow() && half && keeps_halves) {
      results_[0].placement.granule = 2;
    }
  }

  /// Before gfx10 only the short encoding holds a literal, and it keeps its masks in vcc. So in the
  /// general form the literal is loaded.
  void literal_form() {
    bool needs_vcc = false;
    for_each_implied_vcc([&](size_t, ir::Access&) { needs_vcc = true; });
    if (generation_ >= gfx10 || !needs_vcc || sources_.empty() || !sources_[0].is_literal()) {
      return;
    }
    const bool bus_is_taken = std::ranges::any_of(
        sources_, [](const Item& item) { return item.is_in(Bank::scalar) || item.is_exec(); });
    const unsigned size = line_.name.ends_with("64") ? 2 * kDwordBytes : kDwordBytes;
    operands_[0] = resized_constant(line_, sources_[0], operands_[0].constant, size,
                                    bus_is_taken ? Bank::vector : Bank::scalar);
    operands_[0].placement.in_register = true;
    add_form(form_name::kVccAndLiteral, [this](std::span<Placement> form) {
      form[results_.size()].in_register = false;
      for_each_implied_vcc([&](size_t i, ir::Access&) { form[i].fixed = ir::kVcc; });
    });
  }

  void lane_form() {
    if (!opcode_.has(kWritesLane) || generation_ >= gfx10 || operands_.size() < 2 ||
        !is_free_scalar(operands_[0]) || !is_free_scalar(operands_[1]) ||
        operands_[0].value == operands_[1].value) {
      return;
    }
    operands_[1].placement.fixed = ir::kM0;
    add_form(form_name::kDataInM0, [this](std::span<Placement> form) {
      std::swap(form[results_.size()].fixed, form[results_.size() + 1].fixed);
    });
  }

  [[nodiscard]] bool operands_fit_sdwa() const {
    const bool compares = opcode_.has(kWritesMask) && results_.size() == 1;
    if (line_.dpp || (line_.scales && generation_ == gfx8) ||
        (line_.clamps && compares && generation_ != gfx8) ||
        (!compares && !results_.empty() && results_[0].size() > kDwordBytes)) {
      return false;
    }
    return std::ranges::all_of(sources_.first(std::min<size_t>(2, sources_.size())),
                               [this](const Item& item) {
                                 return item.size <= kDwordBytes && !item.is_literal() &&
                                        item.selectors.first_byte() == 0 &&
                                        (generation_ != gfx8 || item.is_in(Bank::vector));
                               });
  }

  void sdwa_form() {
    // Only gfx8 has SDWA for the accumulating opcodes.
    const bool accumulates =
        generation_ == gfx8 && (accumulating() != nullptr || opcode_.has(kTiedTo2));
    const bool encodable = (opcode_.has(kShort) && !opcode_.has(kNoSdwa)) || accumulates;
    if (generation_ >= gfx11 || !encodable || !operands_fit_sdwa()) {
      return;
    }
    add_form(form_name::kSdwa, [&](std::span<Placement> form) {
      for (size_t i = 0; i < std::min(form.size(), results_.size() + 2); ++i) {
        if (items_[i].is_narrow() && items_[i].size <= 2) {
          allow_step(form[i], i, items_[i].size);
        }
      }
      if (accumulates && !results_.empty() && operands_.size() > kAccumulator) {
        form[0].offsets = 1;
        form[0].tied = kAccumulator;
      }
      for_each_implied_vcc([&](size_t i, ir::Access&) {
        form[i].fixed = sdwa_names_mask(i) ? ir::Location{} : ir::kVcc;
      });
    });
  }

  void opsel_form() {
    add_form(form_name::kOpsel, [this](std::span<Placement> form) {
      const bool high_opcode = opcode_.kind == Kind::vector_alu && opcode_.has(kHalfFromGfx9) &&
                               opcode_.rewrite(Rewrite::Why::reach, generation_) != nullptr;
      for (size_t i = 0; i < std::min(form.size(), results_.size() + kResultPosition); ++i) {
        const bool reaches =
            i < results_.size()
                ? i == 0 && (high_opcode || opcode_.has_opsel(generation_, kResultPosition))
                : opcode_.has_opsel(generation_, static_cast<unsigned>(i - results_.size()));
        if (reaches && items_[i].is_narrow() && items_[i].selectors.first_byte() == 0) {
          form[i].offsets = offsets_for(items_[i].size, 2);
        }
      }
    });
  }

  /// Opcodes with a twin for the upper half, or for each byte.
  void reach_form() {
    const Rewrite* rewrite = opcode_.rewrite(Rewrite::Why::reach, generation_);
    if (rewrite == nullptr || opcode_.has(opsel_from_gfx9(kAnyByte)) ||
        (opcode_.kind == Kind::vector_alu && opcode_.has(kHalfFromGfx9))) {
      return;
    }
    const bool any_byte = rewrite->byte == 1;
    add_form(
        any_byte ? form_name::kHighByte : form_name::kHighHalf, [&](std::span<Placement> form) {
          for (size_t i = 0; i < form.size(); ++i) {
            if (items_[i].is_narrow() && items_[i].size <= 2) {
              form[i].offsets = any_byte ? offsets_for(items_[i].size, items_[i].size) : 1U << 2;
            }
          }
        });
  }

  void narrow_form() {
    if (opcode_.rewrite(Rewrite::Why::narrow, generation_) == nullptr || results_.size() != 1 ||
        results_[0].size() > 2) {
      return;
    }
    add_form(form_name::kNarrow, [this](std::span<Placement> form) {
      for (size_t i = 0; i < form.size(); ++i) {
        if (items_[i].is_narrow() && items_[i].size <= 2) {
          allow_step(form[i], i, 2);
        }
      }
    });
  }

  /// Needed only where the accumulating opcode writes less than the general one.
  void accumulate_form() {
    const OpcodeInfo* accumulator = accumulating();
    if (accumulator != nullptr && items_[0].is_narrow() && accumulator->writes_half(generation_) &&
        !opcode_.writes_half(generation_)) {
      add_form(form_name::kAccumulate, [](std::span<Placement> form) {
        form[0].granule = 2;
        form[0].tied = kAccumulator;
      });
    }
  }

  const Listing& listing_;
  const Line& line_;
  const OpcodeInfo& opcode_;
  Purpose purpose_;
  ir::Program& program_;
  Names& names_;
  ir::Generation generation_;
  const ir::ProcessorInfo& chip_;
  ir::Instruction& instruction_;
  std::span<ir::Result> results_;
  std::span<ir::Operand> operands_;
  std::span<const Item> sources_;
  std::span<const Item> items_; ///< Results, then operands.
};

} // namespace

void constrain(const Listing& listing, const Line& line, Purpose purpose, ir::Program& program,
               Names& names) {
  Constrainer(listing, line, purpose, program, names).run();
}

ir::Operand resized_constant(const Line& line, const Item& item, uint64_t constant, unsigned size,
                             Bank bank) {
  // The literal of a double is its upper dword.
  const bool is_upper = item.is_literal() && size == 2 * kDwordBytes && line.name.ends_with("f64");
  return ir::constant_operand(is_upper ? constant << 32 : constant, size, bank);
}

std::optional<unsigned> tied_operand(const Listing& listing, const Line& line, unsigned result) {
  constexpr unsigned kBufferData = 3;
  constexpr unsigned kImageData = 2;
  constexpr unsigned kRayOrigin = 5;
  const OpcodeInfo& opcode = *line.opcode;
  const auto operands = listing.operands(line);
  const auto if_vector = [&](unsigned index) {
    return index < operands.size() && operands[index].bank != Bank::scalar ? std::optional(index)
                                                                           : std::nullopt;
  };
  if (opcode.has(kTiedToRay)) {
    // A group counts as one operand.
    unsigned index = 0;
    for (unsigned group = 0; group < kRayOrigin + result && index < operands.size(); ++index) {
      group += operands[index].joins_next ? 0U : 1U;
    }
    return result < 2 ? if_vector(index) : std::nullopt;
  }
  if (result != 0) {
    return std::nullopt;
  }
  if (opcode.has(kTiedTo0 | kTiedTo1 | kTiedTo2)) {
    const unsigned index = opcode.has(kTiedTo0) ? 0 : (opcode.has(kTiedTo1) ? 1 : kAccumulator);
    return index < operands.size() ? std::optional(index) : std::nullopt;
  }
  if (opcode.kind == Kind::buffer || opcode.kind == Kind::image) {
    return if_vector(opcode.kind == Kind::buffer ? kBufferData : kImageData);
  }
  return std::nullopt;
}

std::optional<unsigned> immediate_operand(const Listing& listing, const Line& line) {
  const auto results = listing.results(line);
  const auto operands = listing.operands(line);
  // The signed addition sets scc differently, so an unsigned one must have no use for its carry.
  if (results.empty() || operands.size() < 2 ||
      (line.name == "s_add_u32" && !results.back().killed)) {
    return std::nullopt;
  }
  for (unsigned i = 0; i < (line.opcode->has(kCommutes) ? 2U : 1U); ++i) {
    const auto value = static_cast<int32_t>(operands[i].constant.value);
    if (operands[i].is_literal() && value == static_cast<int16_t>(value) &&
        (operands[1 - i].is_in(Bank::scalar) || operands[1 - i].at.space() == ir::Space::sgpr)) {
      return i;
    }
  }
  return std::nullopt;
}

unsigned operands_read_twice(const Listing& listing, const Line& line, const ir::Target& target) {
  const auto results = listing.results(line);
  if (target.generation < gfx10 || target.wave_size != 64 || line.kind() != Kind::vector_alu ||
      results.empty() || !results.back().is_in(Bank::scalar) ||
      results.back().size != target.mask_bytes()) {
    return 0;
  }
  // Each half reads its own dword of a carry.
  return line.opcode->has(kReadsMask) ? std::min(line.operand_count, kMaskOperand)
                                      : line.operand_count;
}

} // namespace regproof::verifier::aco
