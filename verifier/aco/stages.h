#pragma once

#include "alloc/ir/pimpl.h"
#include "verifier/aco/copy_sites.h"
#include "verifier/aco/dump.h"
#include "verifier/aco/machine_code.h"

// The judges of ACO's three passes, for those who can run a tree of Mesa's, and so see more than a
// dump shows. A program that cannot be read throws `ir::InputError`.
namespace regproof::verifier::aco {

/// What ACO does not print of two programs. Each part may be missing.
struct Unprinted {
  PhiCopies phi_copies = PhiCopies::unknown;
  /// In bytes, for each constant operand in turn.
  std::span<const uint8_t> input_constants;
  std::span<const uint8_t> output_constants;
};

constexpr uint32_t kAddedLine = UINT32_MAX;

/// In bytes. Scratch memory is counted for one lane, and LDS for the workgroup.
struct SpillMemory {
  unsigned scratch = 0;
  unsigned lds = 0;
};

struct Spilling {
  std::string_view before; ///< Under the heading `After Instruction Selection:`.
  std::string_view after;
  /// For each instruction after, its number before, or `kAddedLine`. The spiller renames all
  /// values.
  std::span<const uint32_t> origins;
  Unprinted unprinted;
  SpillMemory own;      ///< What the shader itself uses.
  SpillMemory declared; ///< What it is given, spills included.
  unsigned workgroup_size = 64;
};

/// The output is a rewritten program, in which ACO's spill code has become slots and lanes.
CheckedShader check_spilling(const Spilling& spilling, const ir::Target& target, Checker& checker);

/// As `check_shader`. It also lists the copies to be lowered, if the two programs pair up. Where
/// the dump itself shows its place for phis, that counts.
CheckedShader check_allocation(const ShaderText& text, const ir::Header& machine,
                               const Unprinted& unprinted, Checker& checker,
                               std::vector<CopySite>& copies);

struct LoweringVerdict {
  /// Of rule `copy`. Unless its kind is `encoding`, it is an execution that goes wrong.
  std::optional<Finding> finding;
  std::string unjudged;   ///< Why there is neither a finding nor a proof; empty if there is one.
  bool is_proved = false; ///< With a finding too, the two judges disagree.
  size_t instructions = 0;
};

/// Judges what ACO has lowered copies to: by a proof, and by execution. It reuses its memory.
class LoweringJudge {
public:
  LoweringJudge();

  /// `code` has one instruction a line.
  LoweringVerdict judge(const WaveSetup& wave, const CopySite& site, std::string_view code);

private:
  struct Impl;
  ir::Pimpl<Impl> impl_;
};

} // namespace regproof::verifier::aco
