#pragma once

#include "alloc/ir/program.h"
#include "fuzz/core/failure.h"
#include "fuzz/core/machine.h"
#include "fuzz/core/user_error.h"
#include "verifier/aco/stages.h"

#include <functional>
#include <string>
#include <vector>

// Programs from the text of the user's files. Bad input throws `UserError`.
namespace regproof::fuzz {

struct LoadedProgram {
  /// Linked, but whether it is valid is for the verifier to say.
  ir::Program program;
  std::vector<std::string> warnings; ///< Each with its place.
  /// What the program may lack of the file's meaning.
  std::vector<verifier::aco::Remark> unjudged;
};

/// Reads `.rp` text, a MIR function, or the allocator's input from an ACO dump. `shader` counts
/// from 1; without it the first is read, with a warning if there are more.
LoadedProgram parse_file(const std::string& path, std::string_view text, const Machine& machine,
                         std::optional<size_t> shader = {});

/// Is given a call that loads one program of a file, or throws `UserError`.
using ProgramVisitor = std::function<void(const std::function<ir::Program()>& load)>;

/// The same for every program, function or shader of the file.
void for_each_program(const std::string& path, std::string_view text, const Machine& machine,
                      const ProgramVisitor& visit);

struct CopyVerdict {
  std::optional<Failure> failure;
  std::string unjudged; ///< Why there is neither that nor a proof, if so.
  size_t instructions = 0;
};

/// Lowers the copies of a dump as some version of ACO does, and judges the result.
struct CopyLowerer {
  std::string title;
  verifier::aco::PhiCopies phi_copies;
  std::function<CopyVerdict(const ir::Target&, const verifier::aco::CopySite&)> judge;
};

struct DumpObserver {
  /// The copies are listed only for a `lowerer`.
  std::function<void(const verifier::aco::CheckedShader&, std::span<const verifier::aco::CopySite>)>
      judged;
  /// For a shader that cannot be read. The others are judged all the same.
  std::function<void(const UserError&)> refused;
  const CopyLowerer* lowerer = nullptr;
};

/// Judges Mesa's own allocation of each shader in a dump, or of one.
void check_dump(const std::string& path, std::string_view text, const Machine& machine,
                std::optional<size_t> shader, verifier::Checker& checker,
                const DumpObserver& observer);

/// Each with its place.
std::vector<std::string> print_remarks(const std::string& path,
                                       std::span<const verifier::aco::Remark> remarks);

/// Turns what `Checker::check_input` has found, if anything, into an error at its place.
void require_valid_input(const std::string& path, const ir::Program& program,
                         const verifier::Findings& findings);

/// Unknown for no instruction.
ir::SourcePosition position_of(const ir::Program& program, std::optional<uint32_t> instruction);

} // namespace regproof::fuzz
