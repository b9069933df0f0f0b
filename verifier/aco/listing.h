#pragma once

#include "alloc/ir/label_map.h"
#include "alloc/ir/spelling.h"
#include "verifier/aco/constant.h"
#include "verifier/aco/opcodes.h"

#include <map>

// One program of a dump as it was printed, before it is given any meaning.
namespace regproof::verifier::aco {

constexpr std::string_view kInputHeading = "After Spilling:";
constexpr std::string_view kOutputHeading = "After RA:";
constexpr std::string_view kCaptureSettings = "RADV_DEBUG=shaders ACO_DEBUG=liveinfo,nosched";

constexpr bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

/// The temporaries of one shader. Its two programs share them, so those of the input come first.
class Temporaries {
public:
  explicit Temporaries(size_t text_size) : ids_(text_size) {}

  /// The size of a temporary is 0 until its definition has been read.
  ir::ValueId intern(uint32_t label);
  /// One that the dump does not have. Call it only once all of the dump has been read.
  ir::ValueId make_up(ir::Bank bank, unsigned size);
  /// So that each may be defined anew, in any class.
  void forget_classes();
  [[nodiscard]] ir::Value& operator[](ir::ValueId id) { return values_[id.index]; }
  [[nodiscard]] const ir::Value& operator[](ir::ValueId id) const { return values_[id.index]; }
  [[nodiscard]] const std::vector<ir::Value>& all() const { return values_; }

  /// The temporaries that start out in a trap register.
  std::map<ir::ValueId, ir::Location> in_trap_registers;

private:
  ir::LabelMap<ir::ValueId> ids_;
  std::vector<ir::Value> values_;
  uint32_t next_made_up_ = 1;
};

/// `hi(...)`, `lo(...)` or `opsel_hi`. On `v_fma_mix`, either also marks the source as 16 bits
/// wide.
enum class Half : uint8_t { unmarked, low, high };

/// Which half of a packed source each half of the operation takes, as in `.yx`.
struct Swizzle {
  bool low_takes_high = false;
  bool high_takes_high = true;

  bool operator==(const Swizzle&) const = default;
};

struct SdwaSelector {
  uint8_t byte = 0; ///< Of the register, not of the value.
  uint8_t size = 0; ///< 0 where there is no selector.
  bool sign_extends = false;

  bool operator==(const SdwaSelector&) const = default;
};

/// All that says which bytes of its register a definition or an operand addresses.
struct Selectors {
  Half half = Half::unmarked;
  Swizzle swizzle;
  SdwaSelector sdwa;

  [[nodiscard]] unsigned first_byte() const {
    return sdwa.byte + (half == Half::high || swizzle.low_takes_high ? 2U : 0U);
  }
  bool operator==(const Selectors&) const = default;
};

struct Signs {
  bool absolute = false;
  bool negates_low = false; ///< A source that is not packed has both of these, or neither.
  bool negates_high = false;

  bool operator==(const Signs&) const = default;
};

/// A definition or an operand.
struct Item {
  enum class What : uint8_t { temporary, bare_register, constant, undef };

  Constant constant;
  ir::ValueId temporary;
  ir::Location at;
  What what = What::temporary;
  ir::Bank bank = ir::Bank::scalar;
  /// From the class, else from the register. 0 for a constant, and for `exec` or `vcc` without a
  /// class, which print alike at either wave size.
  uint8_t size = 0;
  Selectors selectors;
  Signs signs;
  bool killed = false;
  bool late = false;
  bool joins_next = false; ///< The next operand must lie right behind it: they share parentheses.

  [[nodiscard]] bool is_plain() const { return selectors == Selectors{} && signs == Signs{}; }
  [[nodiscard]] bool is_constant() const { return what == What::constant; }
  [[nodiscard]] bool is_literal() const { return is_constant() && constant.is_literal(); }
  [[nodiscard]] bool is_exec() const { return what == What::bare_register && ir::is_exec(at); }
  [[nodiscard]] bool is_in(ir::Bank wanted) const { return temporary && bank == wanted; }
  [[nodiscard]] bool is_narrow() const { return temporary && size % ir::kDwordBytes != 0; }
  /// A name such as `m0` or `vcc_hi` is printed for whatever starts there.
  [[nodiscard]] bool register_shows_size() const {
    return at && (at.space() == ir::Space::vgpr || at <= ir::kVcc || at == ir::kExec);
  }
};

struct Line {
  std::string_view text; ///< From the first definition on.
  std::string_view name;
  std::string_view modifiers; ///< All that follows the operands.
  const OpcodeInfo* opcode = nullptr;
  ir::SourcePosition position;
  uint32_t first_item = 0;
  uint32_t result_count = 0;
  uint32_t operand_count = 0;
  ir::BlockId target;               ///< Where a branch goes if it is taken.
  std::optional<int32_t> immediate; ///< `imm:`
  bool sdwa = false;
  bool preserves = false; ///< `dst_preserve`
  bool dpp = false;
  bool d16 = false;
  bool clamps = false;
  bool scales = false; ///< Has an output modifier such as `*2`.

  [[nodiscard]] Kind kind() const { return opcode->kind; }
};

struct ListedBlock {
  ir::SourcePosition position;
  uint32_t first_line = 0;
  uint32_t end_line = 0;
  std::vector<ir::BlockId> logical_predecessors; ///< In the order of the phis' operands.
  std::vector<ir::BlockId> linear_predecessors;

  [[nodiscard]] const std::vector<ir::BlockId>& predecessors(ir::Graph graph) const {
    return graph == ir::Graph::linear ? linear_predecessors : logical_predecessors;
  }
};

/// Where Mesa puts the copies for `p_phi`. A dump has no version, but its syntax may tell.
enum class PhiCopies : uint8_t {
  unknown,
  at_logical_end, ///< Up to 25.0.0.
  before_branch,
};

/// Block n is `BBn`. Each ends with a branch or `s_endpgm`, and each block mentioned exists.
struct Listing {
  std::vector<ListedBlock> blocks;
  std::vector<Line> lines;
  std::vector<Item> items;
  PhiCopies phi_copies = PhiCopies::unknown;

  [[nodiscard]] std::span<const Item> results(const Line& of) const {
    return {items.data() + of.first_item, of.result_count};
  }
  [[nodiscard]] std::span<const Item> operands(const Line& of) const {
    return {items.data() + of.first_item + of.result_count, of.operand_count};
  }
  [[nodiscard]] std::span<const Item> results_and_operands(const Line& of) const {
    return {items.data() + of.first_item, of.result_count + of.operand_count};
  }
};

/// Makes a line that the dump does not have, at the place of `beside`, and appends its items.
Line make_line(Listing& listing, std::string_view opcode, const Line& beside,
               std::span<const Item> results, std::span<const Item> operands);

/// A line that goes before the one with this index.
using Insertion = std::pair<uint32_t, Line>;
/// `insertions` are in rising order.
void insert_lines(Listing& listing, std::span<const Insertion> insertions);

/// For a message: the registers of the item, or its first byte if it shows no size.
std::string place_of(const Item& item);

/// For a report: the line's number and text.
std::string quote(const Line& line);

} // namespace regproof::verifier::aco
