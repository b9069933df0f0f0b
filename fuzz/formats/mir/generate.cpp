#include "fuzz/formats/mir/generate.h"

#include "fuzz/core/dice.h"
#include "verifier/check/flow_graph.h"
#include "verifier/mir/meaning.h"
#include "verifier/mir/names.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

namespace regproof::fuzz::llvm {
namespace {

using ir::kDwordBytes;
using ir::Space;
using mir::Operand;

constexpr uint32_t kNoValue = UINT32_MAX;
constexpr unsigned kHalfBytes = 2;

Dice dice_for(uint64_t seed, uint64_t purpose) {
  return Dice(seed ^ purpose << 56);
}

struct RegisterType {
  Space file;
  unsigned size;

  bool operator==(const RegisterType&) const = default;
};

/// LLVM's coalescer and allocator go wrong where few values of few types are copied into each other
/// again and again, so each function draws a small palette of types and its own mix of
/// instructions.
class FunctionMaker {
public:
  explicit FunctionMaker(const FunctionRequest& request)
      : request_(request), dice_(dice_for(request.seed, 0)) {}

  mir::Function make() {
    function_.name = fmt::format("f{}", request_.seed);
    choose_style();
    const uint32_t size = request_.size ? *request_.size : dice_.mostly_low(20, 100);
    make_graph(size);
    newest_.assign(graph_.size(), kNoValue);
    for (block_ = 0; block_ < graph_.size(); ++block_) {
      fill_block(std::max(size / graph_.size(), 3U) - 2);
    }
    for (const auto& [block, position] : phis_) {
      fill_phi(block, position);
    }
    for (block_ = 0; block_ < graph_.size(); ++block_) {
      end_block();
    }
    set_caps();
    return std::move(function_);
  }

private:
  using Make = void (FunctionMaker::*)();

  [[nodiscard]] bool allows(Feature feature) const { return allowed_.has(feature); }
  bool wants(Feature feature, unsigned chance) { return allows(feature) && dice_.percent(chance); }
  [[nodiscard]] bool has_agprs() const { return request_.target.info().agprs; }
  [[nodiscard]] bool aligns_tuples() const {
    return request_.target.info().vgpr_tuple_alignment > 1;
  }

  void choose_style() {
    for (size_t i = 0; i < kFeatures.size(); ++i) {
      const auto feature = static_cast<Feature>(i);
      const bool exists =
          (feature != Feature::agpr || has_agprs()) &&
          (feature != Feature::half || request_.target.generation >= ir::Generation::gfx11);
      allowed_.add(feature, exists && draw_feature(request_.seed, request_.switches, feature));
    }
    std::vector files{Space::vgpr};
    if (allows(Feature::scalar)) {
      files.insert(files.end(), dice_.between(1, 3), Space::sgpr);
    }
    if (allows(Feature::agpr)) {
      files.push_back(Space::agpr);
    }
    for (unsigned count = dice_.mostly_low(1, 5); count != 0; --count) {
      const Space file = dice_.pick(files);
      const unsigned dwords = file == Space::sgpr
                                  ? dice_.pick(std::array{2U, 2U, 2U, 4U, 4U, 4U, 8U})
                                  : dice_.pick(std::array{2U, 2U, 2U, 3U, 3U, 3U, 4U, 4U, 5U, 8U});
      palette_.push_back({file, dwords * kDwordBytes});
    }
    if (allows(Feature::half) || dice_.percent(30)) {
      palette_.push_back({allows(Feature::half) ? Space::vgpr : dice_.pick(files), kDwordBytes});
    }
    if (allows(Feature::half)) {
      palette_.push_back({Space::vgpr, kHalfBytes});
    }
    const auto offer = [this](bool allowed, unsigned most, Make maker) {
      menu_.insert(menu_.end(), allowed ? dice_.between(1, most) : 0, maker);
    };
    offer(true, 3, &FunctionMaker::make_opaque);
    offer(true, 5, &FunctionMaker::make_reader);
    offer(true, 3, &FunctionMaker::make_copy);
    offer(allows(Feature::insert), 12, &FunctionMaker::make_insert);
    offer(allows(Feature::sequence), 4, &FunctionMaker::make_sequence);
    offer(allows(Feature::tie), 4, &FunctionMaker::make_update);
    offer(allows(Feature::constant), 3, &FunctionMaker::make_constant);
    offer(allows(Feature::commute), 6, &FunctionMaker::make_multiply_add);
    offer(allows(Feature::fixed), 2, &FunctionMaker::make_fixed);
    undef_chance_ = dice_.pick(std::array{3U, 8U, 12U, 16U});
    slice_chance_ = dice_.pick(std::array{15U, 35U, 60U});
    reach_ = dice_.pick(std::array{3U, 5U, 8U, 16U});
  }

  /// Each block has a predecessor before it, so its dominators come before it, and a successor
  /// after it, so every path can end.
  void make_graph(uint32_t size) {
    constexpr uint32_t kSpan = 3;
    const uint32_t count =
        allows(Feature::branch) ? std::max(size / dice_.between(5, 10), 2U) + 1 : 1;
    graph_.reset(count);
    function_.blocks.resize(count);
    std::vector<bool> reached(count);
    for (uint32_t block = 0; block < count; ++block) {
      function_.blocks[block].number = block;
      if (block + 1 == count) {
        break;
      }
      const uint32_t furthest = std::min(block + kSpan, count - 1);
      std::vector targets{reached[block + 1] ? dice_.between(block + 1, furthest) : block + 1};
      if (block != 0 && wants(Feature::loop, 45)) {
        targets.push_back(block - dice_.mostly_low(0, std::min(block - 1, kSpan)));
      } else if (const uint32_t other = dice_.between(block + 1, furthest); other != targets[0]) {
        targets.push_back(other);
      }
      dice_.shuffle(targets);
      for (const uint32_t to : targets) {
        reached[to] = true;
        graph_.add_edge(block, to);
      }
      function_.blocks[block].listed_successors = std::move(targets);
    }
    graph_.analyse();
  }

  uint32_t new_register(RegisterType type) {
    types_.push_back(type);
    older_.push_back(kNoValue);
    return function_.add_register(class_name(type.file, type.size, aligns_tuples()));
  }

  /// Its defs become available to what follows.
  void emit(std::string_view opcode, std::vector<Operand> operands) {
    std::array<unsigned, 2> demand{};
    for (const Operand& operand : operands) {
      if (operand.is_virtual()) {
        // A reload brings back the whole tuple.
        const RegisterType type = types_[operand.index];
        const unsigned dwords = ir::dwords_for(type.size);
        demand[type.file == Space::sgpr ? 1 : 0] += dwords + (aligns_tuples() ? dwords % 2 : 0);
        if (operand.def) {
          older_[operand.index] = std::exchange(newest_[block_], operand.index);
        }
      }
    }
    // A copy-like instruction becomes one copy for each source.
    if (opcode != "REG_SEQUENCE") {
      widest_ = {std::max(widest_.vgprs, demand[0]), std::max(widest_.sgprs, demand[1])};
    }
    function_.blocks[block_].instructions.push_back(
        mir::make_instruction(opcode, std::move(operands)));
  }

  void emit_opaque(std::vector<Operand> operands) {
    std::ranges::transform(operands, operands.begin(), mir::as_implicit);
    operands.insert(operands.begin(), mir::immediate_operand(++tag_ % (INT16_MAX + 1)));
    emit("S_NOP", std::move(operands));
  }

  Operand fresh(RegisterType type) {
    const uint32_t value = new_register(type);
    emit_opaque({function_.def(value)});
    return function_.use(value);
  }

  /// A recent value that `suits`, or none.
  template <class Suits> uint32_t find_value(Suits suits) {
    std::array<uint32_t, 16> found{};
    unsigned count = 0;
    uint32_t value = newest_[block_];
    for (unsigned steps = 0; value != kNoValue && count < reach_ && steps < 64;
         value = older_[value], ++steps) {
      if (suits(types_[value])) {
        found[count++] = value;
      }
    }
    return count == 0 ? kNoValue : found[dice_.below(count)];
  }

  RegisterType any_type() {
    const uint32_t value =
        dice_.percent(30) ? find_value([](RegisterType) { return true; }) : kNoValue;
    return value == kNoValue ? dice_.pick(palette_) : types_[value];
  }

  /// In bytes: where a part of that size may start.
  [[nodiscard]] unsigned step_of(RegisterType part) const {
    if (part.size <= kDwordBytes) {
      return part.size;
    }
    return kDwordBytes * (part.file == Space::sgpr ? std::min(part.size / kDwordBytes, 4U)
                                                   : (aligns_tuples() ? 2 : 1));
  }
  unsigned offset_of(RegisterType part, unsigned whole) {
    return step_of(part) * dice_.below((whole - part.size) / step_of(part) + 1);
  }
  /// A type for a part of at most `most` bytes.
  RegisterType part_type(Space file, unsigned most) {
    if (most < kDwordBytes || (file == Space::vgpr && wants(Feature::half, 35))) {
      return {file, kHalfBytes};
    }
    const unsigned dwords = dice_.mostly_low(1, std::min(most / kDwordBytes, 4U));
    return {file, (file == Space::sgpr && dwords == 3 ? 2 : dwords) * kDwordBytes};
  }
  [[nodiscard]] bool has_parts(RegisterType type) const {
    return type.size >
           (type.file == Space::vgpr && allows(Feature::half) ? kHalfBytes : kDwordBytes);
  }
  RegisterType proper_part_type(RegisterType whole) {
    return part_type(whole.file, whole.size == kDwordBytes ? kHalfBytes : whole.size - kDwordBytes);
  }

  Operand undefined(RegisterType type) {
    Operand operand = function_.use(new_register(type));
    if (dice_.percent(40)) {
      emit("IMPLICIT_DEF", {function_.def(operand.index)});
    } else {
      operand.undef = true;
    }
    return operand;
  }

  /// A value or a sub-register of this type. With `for_copy` it may lie in another file.
  Operand source(RegisterType type, bool for_copy = false) {
    if (wants(Feature::undefined, for_copy ? undef_chance_ : undef_chance_ / 4)) {
      return undefined(type);
    }
    const bool may_cross =
        for_copy && type.file != Space::sgpr && type.size != kHalfBytes && dice_.percent(25);
    const bool may_slice = wants(Feature::subregister, 70);
    const uint32_t value = find_value([&](RegisterType other) {
      const bool exists = other.file != Space::sgpr || std::has_single_bit(type.size);
      return (other.file == type.file || (may_cross && exists)) &&
             (other.size == type.size || (may_slice && other.size > type.size));
    });
    if (value == kNoValue) {
      return fresh(type);
    }
    const RegisterType found = types_[value];
    return slice(function_.use(value), {offset_of({found.file, type.size}, found.size), type.size});
  }

  /// Whatever is there, often in part, so that other lanes go unread.
  Operand any_source() {
    const uint32_t value = find_value([](RegisterType) { return true; });
    if (value == kNoValue) {
      return fresh(any_type());
    }
    if (!has_parts(types_[value]) || !wants(Feature::subregister, slice_chance_)) {
      return function_.use(value);
    }
    const RegisterType part = proper_part_type(types_[value]);
    return slice(function_.use(value), {offset_of(part, types_[value].size), part.size});
  }

  [[nodiscard]] RegisterType type_of(const Operand& use) const {
    return {types_[use.index].file, use.bytes.size};
  }
  Operand new_def(RegisterType type) { return function_.def(new_register(type)); }

  void make_reader() {
    std::vector<Operand> uses;
    for (unsigned count = dice_.mostly_low(1, 3); count != 0; --count) {
      uses.push_back(any_source());
    }
    emit_opaque(std::move(uses));
  }

  void make_opaque() {
    std::vector<Operand> uses;
    for (unsigned count = dice_.below(3); count != 0; --count) {
      uses.push_back(dice_.percent(85) ? any_source() : source(any_type()));
    }
    std::vector<Operand> operands;
    for (unsigned count = dice_.percent(80) ? 1 : 2; count != 0; --count) {
      operands.push_back(new_def(dice_.pick(palette_)));
      operands.back().early_clobber = wants(Feature::early_clobber, 40);
    }
    operands.insert(operands.end(), uses.begin(), uses.end());
    emit_opaque(std::move(operands));
  }

  void make_update() {
    Operand tied = dice_.percent(80) ? any_source() : source(any_type());
    tied.tied_def = 1;
    std::vector operands{tied};
    if (dice_.percent(40)) {
      operands.push_back(any_source());
    }
    operands.insert(operands.begin(), new_def(type_of(tied)));
    // With both, LLVM's verifier wants a register of its own for each other operand.
    operands[0].early_clobber = operands.size() == 2 && wants(Feature::early_clobber, 20);
    emit_opaque(std::move(operands));
  }

  void make_copy() {
    const bool as_it_is = dice_.percent(60);
    const RegisterType type = any_type();
    const Operand from = as_it_is ? any_source() : source(type, true);
    emit("COPY", {new_def(as_it_is ? type_of(from) : type), from});
  }

  /// A type with parts: one of the function's if it has one, or else a pair of VGPRs.
  RegisterType tuple_type() {
    for (unsigned tries = 0; tries < 4; ++tries) {
      if (const RegisterType type = any_type(); has_parts(type)) {
        return type;
      }
    }
    return {Space::vgpr, 2 * kDwordBytes};
  }

  void make_insert() {
    const RegisterType type = tuple_type();
    const RegisterType part = proper_part_type(type);
    // A tuple that differs from another only in undefined lanes tempts LLVM to take one for both.
    const Operand inserted =
        wants(Feature::undefined, 3 * undef_chance_) ? undefined(part) : source(part, true);
    Operand base = source(type);
    if (function_.is_part(base)) {
      const Operand whole = new_def(type);
      emit("COPY", {whole, base});
      base = function_.use(whole.index);
    }
    const Operand index = mir::subregister_operand({offset_of(part, type.size), part.size});
    emit("INSERT_SUBREG", {new_def(type), base, inserted, index});
  }

  void make_sequence() {
    const RegisterType type = tuple_type();
    std::vector<std::pair<Operand, Operand>> parts;
    for (unsigned offset = 0; offset < type.size;) {
      RegisterType part =
          offset == 0 ? proper_part_type(type) : part_type(type.file, type.size - offset);
      if (offset % step_of(part) != 0) {
        part.size = offset % kDwordBytes == 0 ? kDwordBytes : kHalfBytes;
      }
      const bool is_last_chance = parts.empty() && offset + part.size == type.size;
      if (is_last_chance || !wants(Feature::undefined, undef_chance_)) {
        parts.emplace_back(source(part, true), mir::subregister_operand({offset, part.size}));
      }
      offset += part.size;
    }
    dice_.shuffle(parts);
    std::vector operands{new_def(type)};
    for (const auto& [value, index] : parts) {
      operands.insert(operands.end(), {value, index});
    }
    widest_.vgprs = std::max(widest_.vgprs, type.file == Space::sgpr ? 0 : type.size / 2);
    emit("REG_SEQUENCE", std::move(operands));
  }

  [[nodiscard]] static Operand exec() {
    return mir::as_implicit(mir::physical_operand(ir::kExec, 2 * kDwordBytes));
  }

  void make_constant() {
    const bool scalar = wants(Feature::scalar, 55);
    const bool wide = dice_.percent(45);
    int64_t value = dice_.between(1, 64);
    if (const unsigned shape = dice_.below(10); shape < 2) {
      value = -static_cast<int64_t>(dice_.between(1, 16));
    } else if (shape < 4) {
      value = dice_.between(65, INT32_MAX);
    } else if (shape < 6 && wide && !scalar) {
      value = static_cast<int64_t>(dice_.next());
    }
    std::vector operands{new_def({scalar ? Space::sgpr : Space::vgpr, wide ? 8U : 4U}),
                         mir::immediate_operand(value)};
    if (scalar) {
      emit(wide ? "S_MOV_B64" : "S_MOV_B32", std::move(operands));
    } else {
      operands.push_back(exec());
      emit(wide ? "V_MOV_B64_PSEUDO" : "V_MOV_B32_e32", std::move(operands));
    }
  }

  void make_multiply_add() {
    const RegisterType dword{Space::vgpr, kDwordBytes};
    std::vector operands{source(dword), source(dword), source(dword)};
    operands.insert(operands.begin(), new_def(dword));
    operands.insert(operands.end(),
                    {mir::as_implicit(*mir::find_physical_register("mode")), exec()});
    emit(request_.target.generation <= ir::Generation::gfx9 ? "V_MAC_F32_e32" : "V_FMAC_F32_e32",
         std::move(operands));
  }

  void make_fixed() {
    const Operand from = any_source();
    const RegisterType type = type_of(from);
    const unsigned first = offset_of(type, type.size + 4 * kDwordBytes);
    // The low SGPRs may hold a kernel's arguments.
    const unsigned base = type.file == Space::sgpr ? 8 * kDwordBytes : 0;
    const Operand place = mir::physical_operand({type.file, base + first}, type.size);
    Operand written = place;
    written.def = true;
    unsigned& highest = type.file == Space::sgpr ? fixed_end_.sgprs : fixed_end_.vgprs;
    highest = std::max(highest, ir::dwords_for(base + first + type.size));
    const bool reads = dice_.percent(75);
    const bool writes = !reads || dice_.percent(60);
    std::vector<Operand> operands;
    if (writes) {
      operands.push_back(written);
    }
    if (reads) {
      emit("COPY", {written, from});
      operands.push_back(place);
    }
    emit_opaque(std::move(operands));
    if (writes) {
      emit("COPY", {new_def(type), place});
    }
  }

  void fill_block(uint32_t length) {
    newest_[block_] = block_ == 0 ? kNoValue : newest_[graph_.dominator(block_)];
    const std::vector<mir::Instruction>& made = function_.blocks[block_].instructions;
    const bool merges = graph_.predecessors(block_).size() > 1 && allows(Feature::phi);
    for (unsigned count = merges ? dice_.mostly_low(1, 4) : 0; count != 0; --count) {
      phis_.emplace_back(block_, made.size());
      const RegisterType type = any_type();
      emit("PHI", {new_def(type)});
    }
    const size_t goal =
        graph_.size() == 1 ? length : dice_.between(block_ == 0 ? 2 : 0, 2 * length);
    while (made.size() < goal) {
      (this->*dice_.pick(menu_))();
    }
    for (unsigned count = block_ + 1 == graph_.size() ? dice_.between(2, 4) : 0; count != 0;
         --count) {
      make_reader();
    }
  }

  void fill_phi(uint32_t block, size_t position) {
    const RegisterType type =
        types_[function_.blocks[block].instructions[position].operands[0].index];
    for (const uint32_t from : graph_.predecessors(block)) {
      block_ = from;
      const Operand value =
          wants(Feature::undefined, undef_chance_ / 2) ? undefined(type) : source(type);
      std::vector<Operand>& operands = function_.blocks[block].instructions[position].operands;
      operands.insert(operands.end(), {value, mir::block_operand(from)});
    }
  }

  void end_block() {
    const auto successors = graph_.successors(block_);
    if (successors.empty()) {
      emit("S_ENDPGM", {mir::immediate_operand(0)});
      return;
    }
    if (successors.size() == 2) {
      Operand scc = mir::as_implicit(mir::physical_operand(ir::kScc, kDwordBytes));
      scc.def = true;
      emit_opaque({scc});
      scc.def = false;
      emit("S_CBRANCH_SCC1", {mir::block_operand(successors[0].to), scc});
    }
    emit("S_BRANCH", {mir::block_operand(successors.back().to)});
  }

  void set_caps() {
    if (allows(Feature::cap)) {
      const bool spills_sgprs = widest_.sgprs != 0 && dice_.percent(70);
      // One more VGPR holds spilled SGPRs, and LLVM keeps one to copy between AGPRs.
      const unsigned reserved = (spills_sgprs ? 1U : 0U) + (has_agprs() ? 1U : 0U);
      function_.vgpr_cap =
          std::max({widest_.vgprs, fixed_end_.vgprs, 2U}) + reserved + dice_.mostly_low(0, 4);
      if (spills_sgprs) {
        function_.sgpr_cap = std::max(widest_.sgprs, fixed_end_.sgprs) + dice_.between(14, 20);
      }
    }
    function_.vgpr_cap = request_.vgpr_cap ? request_.vgpr_cap : function_.vgpr_cap;
    function_.sgpr_cap = request_.sgpr_cap ? request_.sgpr_cap : function_.sgpr_cap;
  }

  const FunctionRequest& request_;
  Dice dice_;
  mir::Function function_;
  Features allowed_;
  std::vector<RegisterType> palette_;
  std::vector<Make> menu_;
  unsigned undef_chance_ = 0;
  unsigned slice_chance_ = 0;
  unsigned reach_ = 0; ///< How many recent values an operand chooses among.

  verifier::checking::FlowGraph graph_;
  uint32_t block_ = 0;
  std::vector<RegisterType> types_;
  // The values that dominate the end of a block form a list, which shares its tail with others.
  std::vector<uint32_t> newest_;
  std::vector<uint32_t> older_;
  std::vector<std::pair<uint32_t, size_t>> phis_;
  int64_t tag_ = 0;
  ir::RegisterCounts widest_;
  ir::RegisterCounts fixed_end_;
};

} // namespace

mir::Function generate(const FunctionRequest& request) {
  return FunctionMaker(request).make();
}

std::string class_name(Space file, unsigned size, bool aligned) {
  const unsigned bits = 8 * size;
  if (file == Space::sgpr) {
    return fmt::format("{}_{}", bits <= 64 ? "sreg" : "sgpr", bits);
  }
  const char letter = file == Space::agpr ? 'a' : 'v';
  return bits <= 32 ? fmt::format("{}gpr_{}", letter, bits)
                    : fmt::format("{}reg_{}{}", letter, bits, aligned ? "_align2" : "");
}

ir::Generation varied_generation(uint64_t seed) {
  using enum ir::Generation;
  return dice_for(seed, 1).pick(std::array{gfx9, gfx90a, gfx10_3, gfx11});
}

bool draw_feature(uint64_t seed, const Switches& switches, Feature feature) {
  const auto index = static_cast<size_t>(feature);
  const uint64_t bits = (seed + 1) * 0x9E3779B97F4A7C15 + (index + 1) * 0xD1B54A32D192ED03;
  const uint64_t mixed = (bits ^ bits >> 32) * 0xBF58476D1CE4E5B9;
  return switches[index] == Switch::on || (switches[index] == Switch::varied &&
                                           (mixed ^ mixed >> 29) % 100 < kFeatures[index].programs);
}

} // namespace regproof::fuzz::llvm
