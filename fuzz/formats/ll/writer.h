#pragma once

#include "alloc/ir/target.h"
#include "fuzz/formats/ll/features.h"
#include "fuzz/formats/ll/graph.h"

#include <functional>

namespace regproof::fuzz::ll {

/// A name says what may be done with a value, so that a case needs no analysis to be mutated. `%s`
/// is uniform and `%v` divergent. After that, `p` marks one that may hold poison, which therefore
/// only reaches assembly and never a branch. `%w` is within whole-wave code, and nothing else reads
/// it.
struct Value {
  std::string name; ///< Or a constant.
  std::string type;
  bool is_uniform = false;
  bool may_be_poison = false;

  [[nodiscard]] std::string typed() const { return type + ' ' + name; }
  [[nodiscard]] unsigned dwords() const;
};
/// One of a foreign name is divergent, and may be poison.
Value value_named(std::string name, std::string type);
/// Whether what reads `old` stays valid and defined if it reads `other`.
bool can_stand_for(const Value& other, const Value& old);

/// What a function is compiled for, and within.
struct Setting {
  ir::Target target;
  bool is_graphics = false; ///< The triple is amdpal.
  bool is_pixel_shader = false;
  unsigned vgprs = 0; ///< That the function may use.
  unsigned sgprs = 0;
};

/// Writes random code with one entry and one exit, behind the lines of a block.
class CodeWriter {
public:
  /// `next_number` is above those of all names and labels in the function.
  CodeWriter(const Setting& setting, FeatureDice& dice, Block start, std::vector<Value> scope,
             unsigned next_number);

  /// About so many lines.
  void add_code(unsigned lines);
  /// Keeps the values alive up to here.
  void add_readers(std::vector<Value> values);
  void add_return(const std::string& type);

  [[nodiscard]] const std::vector<Value>& scope() const { return scope_; }
  /// The last is still open.
  std::vector<Block> take_blocks() && { return std::move(blocks_); }

private:
  struct Need {
    bool uniform = false;
    bool takes_poison = false;
  };
  /// A way into a block that is yet to come, with what it brings for the phis there.
  struct Edge {
    std::string from;
    std::vector<Value> values;
  };
  struct Loop {
    std::string head;
    std::string exit;
    std::vector<Value> carried;
    std::vector<Value> results;
    std::vector<Edge> again;
    std::vector<Edge> leaving;
    bool is_uniform = false;
  };

  // values.cpp
  Value fresh_value(std::string type, bool is_uniform, bool may_be_poison = false);
  Value define(const Value& result, const std::string& expression);
  void add_line(std::string line);
  std::string random_type(bool is_uniform);
  std::optional<Value> pick(const std::function<bool(const Value&)>& fits);
  /// One in scope, or else a constant or a new one.
  Value operand(const std::string& type, Need need);
  Value constant_of(const std::string& type);
  Value condition(bool is_uniform);
  char bank_for(const Value& value);

  // instructions.cpp
  void add_instruction();
  void add_assembly();
  void add_clobber();
  void add_arithmetic();
  void add_mask_logic();
  void add_tuple_operation();
  void add_half_operation();
  void add_call();
  void add_whole_wave_code();
  void add_pixel_operation();
  void add_waterfall();
  void add_matrix_product();

  // flow.cpp
  std::string fresh_label(std::string_view stem);
  void start_block(std::string label);
  std::vector<Value> random_phis(unsigned most, bool may_be_uniform);
  Edge edge_for(const std::vector<Value>& phis);
  static std::vector<std::string> phi_lines(const std::vector<Value>& phis,
                                            const std::vector<Edge>& edges);
  void add_if(unsigned lines);
  void add_loop(unsigned lines);
  void add_early_exit();

  Setting setting_;
  FeatureDice& dice_;
  std::vector<Block> blocks_;
  std::vector<Value> scope_;
  unsigned next_number_;
  unsigned lines_written_ = 0;
  unsigned depth_ = 0;
  unsigned divergent_depth_ = 0; ///< Within the innermost loop.
  std::vector<Loop*> loops_;
};

/// The functions that generated code calls.
std::string declaration_of_callee(bool is_graphics);

} // namespace regproof::fuzz::ll
