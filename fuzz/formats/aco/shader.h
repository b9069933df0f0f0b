#pragma once

#include <cstdint>
#include <string>
#include <vector>

// A shader as ACO's instruction selection leaves it, in words that no version of Mesa owns. The
// adapter reads it too, and is built with ACO, so this is C++17 and includes nothing of ours.
namespace regproof::fuzz::mesa {

/// To ACO the first three are all SGPRs. They differ in what may read them.
enum class RegisterKind : uint8_t { scalar, boolean, mask, vector, linear };

struct RegisterClass {
  RegisterKind kind = RegisterKind::vector;
  uint8_t bytes = 4;

  [[nodiscard]] constexpr bool in_sgprs() const { return kind < RegisterKind::vector; }
  [[nodiscard]] constexpr bool is_subdword() const { return bytes % 4 != 0; }
  [[nodiscard]] constexpr unsigned dwords() const { return (bytes + 3U) / 4; }
  constexpr bool operator==(RegisterClass other) const {
    return kind == other.kind && bytes == other.bytes;
  }
};

/// A byte of ACO's one register file, in which the VGPRs start at register 256.
enum class Pin : uint16_t {
  vcc = 106 * 4,
  m0 = 124 * 4,
  exec = 126 * 4,
  scc = 253 * 4,
  first_vgpr = 256 * 4,
  none = UINT16_MAX,
};

/// The `%N` of a temporary, from 1.
enum class TempId : uint32_t { none };

/// A definition or an operand.
struct Reference {
  enum class What : uint8_t { temporary, constant, undef, bare_register };

  What what = What::temporary;
  RegisterClass type; ///< Of a constant, only the size counts.
  TempId id = TempId::none;
  uint64_t constant = 0;
  Pin pin = Pin::none;
  bool late_kill = false;
  bool joins_next = false; ///< The next operand must lie right behind it.

  [[nodiscard]] bool is_temporary() const { return what == What::temporary; }
};

struct Operation {
  std::string opcode;
  std::vector<Reference> definitions;
  std::vector<Reference> operands;
  std::string modifiers; ///< Separated by spaces; `docs/mesa.md` lists them.
};

/// ACO's `block_kind`, whose values change from version to version.
enum BlockKind : uint16_t {
  kUniform = 1 << 0,
  kTopLevel = 1 << 1,
  kLoopPreheader = 1 << 2,
  kLoopHeader = 1 << 3,
  kLoopExit = 1 << 4,
  kContinue = 1 << 5,
  kBreak = 1 << 6,
  kContinueOrBreak = 1 << 7,
  kBranch = 1 << 8,
  kMerge = 1 << 9,
  kInvert = 1 << 10,
  kUsesDiscard = 1 << 11,
};

struct NestingDepths {
  uint16_t loops = 0;
  uint16_t divergent_ifs = 0;
  uint16_t uniform_ifs = 0;
};

struct ShaderBlock {
  unsigned kind = 0;
  NestingDepths depths;
  std::vector<uint32_t> logical_predecessors;
  std::vector<uint32_t> linear_predecessors;
  std::vector<Operation> operations;
};

enum class ShaderStage : uint8_t { compute, fragment, fragment_in_wqm };

/// ACO's `ra_test_policy`.
enum class SlowPath : uint8_t { none, skip_optimistic, compact_relocate };

/// What a driver tells ACO of a shader, besides its code and its chip.
struct ShaderSetup {
  ShaderStage stage = ShaderStage::compute;
  unsigned workgroup_size = 64;
  unsigned scratch_bytes = 0; ///< For each lane, before anything is spilled.
  unsigned lds_bytes = 0;
  bool flushes_denormals = false; ///< Of 16 bits.
  SlowPath slow_path = SlowPath::none;
};

struct SelectedShader {
  ShaderSetup setup;
  std::vector<RegisterClass> temporaries; ///< By `TempId`; the first is unused.
  std::vector<ShaderBlock> blocks;
  /// Before gfx9, the arguments by which spills reach scratch memory.
  TempId scratch_buffer = TempId::none;
  TempId scratch_offset = TempId::none;
  bool needs_ssa_repair = false;
};

/// How one version of instruction selection spells what all of them mean.
struct Dialect {
  bool branches_define_scratch = false;
  bool has_boolean_phi = false;
  bool has_continue = false;
  bool has_short_break = false; ///< `if (c) break` gets no blocks for its empty else.
  bool skips_empty_exec = false;
  bool has_end_wqm = false;
  bool fills_linear_vgprs = false; ///< `p_start_linear_vgpr` takes operands.
  bool has_operand_groups = false;
  bool has_subdwords_on_gfx7 = false; ///< Still, when they reach the allocator.
  bool copies_phis_at_logical_end = false;
};

} // namespace regproof::fuzz::mesa
