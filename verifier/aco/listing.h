#pragma once

#include "alloc/ir/label_map.h"
#include "alloc/ir/spelling.h"
#include "verifier/aco/constant.h"
#include "verifier/aco/dump.h"
#include "verifier/aco/opcodes.h"

#include <map>

// One program of a dump as it was printed, before it is given any meaning.
namespace regproof::verifier::aco {

constexpr std::string_view kInputHeading = "After Spilling:";
constexpr std::string_view kOutputHeading = "After RA:";
constexpr std::string_view kCaptureSettings = "RADV_DEBUG=shaders ACO_DEBUG=liveinfo,nosched";

/// The temporaries of one shader. Its two programs share them, so those of the input come first.
class Temporaries {
public:
  explicit Temporaries(size_t text_size) : ids_(text_size) {}

  /// The size of a temporary is 0 until its definition has been read.
  ir::ValueId intern(uint32_t label);
  [[nodiscard]] ir::Value& operator[](ir::ValueId id) { return values_[id.index]; }
  [[nodiscard]] const ir::Value& operator[](ir::ValueId id) const { return values_[id.index]; }
  [[nodiscard]] const std::vector<ir::Value>& all() const { return values_; }

  /// The temporaries that start out in a trap register.
  std::map<ir::ValueId, ir::Location> in_trap_registers;

private:
  ir::LabelMap<ir::ValueId> ids_;
  std::vector<ir::Value> values_;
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
  uint8_t select = 0;       ///< The first byte addressed, by `hi()`, a swizzle or an SDWA selector.
  uint8_t select_size = 0;  ///< Of an SDWA selector.
  uint8_t upper_select = 2; ///< The byte at which a packed operation finds its second half.
  bool killed = false;
  bool late = false;
  bool modified = false; ///< Negated, or taken as an absolute value.

  [[nodiscard]] bool is_constant() const { return what == What::constant; }
  [[nodiscard]] bool is_literal() const { return is_constant() && constant.is_literal(); }
  [[nodiscard]] bool is_exec() const { return what == What::bare_register && ir::is_exec(at); }
  [[nodiscard]] bool is_in(ir::Bank wanted) const { return temporary && bank == wanted; }
  [[nodiscard]] bool is_narrow() const { return temporary && size % ir::kDwordBytes != 0; }
};

struct Line {
  std::string_view text; ///< From the first definition on.
  std::string_view name;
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

/// Block n is `BBn`. Each ends with a branch or `s_endpgm`, and each block mentioned exists.
struct Listing {
  std::vector<ListedBlock> blocks;
  std::vector<Line> lines;
  std::vector<Item> items;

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

/// Appends the instruction at the cursor.
void read_line(ir::Cursor text, Temporaries& temporaries, Listing& listing);

/// Reads the program under `heading`. Nothing if the shader has no such heading.
std::optional<Listing> read_listing(const ShaderText& shader, std::string_view heading,
                                    Temporaries& temporaries, std::vector<Warning>& warnings);

} // namespace regproof::verifier::aco
