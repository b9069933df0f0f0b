#pragma once

#include "fuzz/formats/aco/shader.h"

#include <string_view>

// All that regproof sees of a Mesa tree: a shared library, built from this folder and that tree's
// ACO, which compiles a shader and prints what each stage made of it. It judges nothing.
namespace regproof::fuzz::mesa {

struct FileSizes {
  unsigned vgprs = 0;
  unsigned sgprs = 0;
};

struct Chip {
  unsigned gfx_level = 0; ///< Times ten: 103 is gfx10.3.
  unsigned wave_size = 64;
  unsigned max_waves = 0;
  FileSizes per_simd; ///< For wave64, as is the granule.
  FileSizes granule;
  unsigned max_sgprs = 0;
  bool sram_ecc = false;
  bool lds_16_banks = false;
};

struct CompileJob {
  const SelectedShader* shader = nullptr;
  Chip chip;
  /// Every temporary has its register already, so the shader is only lowered.
  bool is_allocated = false;
  bool prints_every_stage = false;
  double most_seconds = 0;
  size_t most_bytes = 0;

  /// The files to allocate in, given the shader's demand and the chip's own. It must not throw.
  FileSizes (*choose_limits)(const void* context, FileSizes demand, FileSizes real) = nullptr;
  const void* context = nullptr;
};

/// `input` is all that comes before the spiller.
enum class Pass : uint8_t { input, spill, ra, lower };

enum class Ending : uint8_t {
  finished,
  unsupported, ///< This version lacks the chip, an opcode or a modifier.
  rejected,    ///< By one of ACO's validators.
  assertion,
  crash,
  timeout,
  out_of_memory,
};

/// A program as ACO prints it, and the width of each of its constants, which it does not print.
struct Printout {
  std::string_view text;
  std::vector<uint8_t> constant_sizes;
};

/// What has become of one copy-like instruction, or of the phis that are copied before a line.
struct LoweredLines {
  uint32_t line = 0; ///< Counts the instructions after allocation.
  std::string_view text;
};

struct MemorySizes {
  unsigned scratch_bytes = 0; ///< For each lane.
  unsigned lds_bytes = 0;
};

/// It lives in the library, until the next job. What comes after the ending is empty.
struct Compilation {
  Ending ending = Ending::finished;
  Pass pass = Pass::input;   ///< The last that was begun.
  std::string_view reporter; ///< The validator, or the function that holds the assertion.
  std::string_view message;
  std::string_view place; ///< Of an assertion: its file and line.

  FileSizes demand;
  FileSizes real_limits;
  FileSizes limits;
  FileSizes declared;
  MemorySizes memory; ///< After spilling.

  bool spills = false;
  Printout before_spilling; ///< Only if it spills, or prints every stage.
  Printout after_spilling;
  /// For each instruction after spilling, its number before; `kNewInstruction` if it had none.
  std::vector<uint32_t> origins;
  Printout after_ra;
  std::vector<LoweredLines> lowered; ///< In order; where there are no instructions, there is none.

  double seconds_printing = 0;
};

constexpr uint32_t kNewInstruction = UINT32_MAX;

struct Adapter {
  const char* mesa_version;
  Dialect dialect;
  const Compilation& (*compile)(const CompileJob& job);
};

/// The name under which the library exports its `Adapter`.
constexpr const char* kAdapterSymbol = "regproof_mesa_adapter";

} // namespace regproof::fuzz::mesa
