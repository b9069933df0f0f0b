#pragma once

#include "alloc/ir/program.h"
#include "fuzz/io/machine_choice.h"
#include "verifier/aco/dump.h"

#include <string>
#include <vector>

// Programs from the user's files; `-` is standard input. Bad input throws `UserError`.
namespace regproof::fuzz {

struct LoadedProgram {
  /// Linked, but whether it is valid is for the verifier to say.
  ir::Program program;
  std::vector<std::string> warnings; ///< Each with its place.
};

/// Reads `.rp` text, a MIR function, or the allocator's input from an ACO dump. `shader` counts
/// from 1; without it the first is read, with a warning if there are more.
LoadedProgram load_program(const std::string& path, const MachineChoice& machine,
                           std::optional<size_t> shader = {});
/// The same, for a file that has been read.
LoadedProgram parse_file(const std::string& path, std::string_view text,
                         const MachineChoice& machine, std::optional<size_t> shader = {});

struct CheckedDump {
  std::vector<verifier::aco::CheckedShader> shaders;
  std::vector<std::string> warnings;
};

/// Judges Mesa's own allocation of each shader in a dump, or of one.
CheckedDump check_dump(const std::string& path, const MachineChoice& machine,
                       std::optional<size_t> shader = {});

/// Turns what `Checker::check_input` has found, if anything, into an error at its place.
void require_valid_input(const std::string& path, const ir::Program& program,
                         const verifier::Findings& findings);

/// Unknown for no instruction.
ir::SourcePosition position_of(const ir::Program& program, std::optional<uint32_t> instruction);

} // namespace regproof::fuzz
