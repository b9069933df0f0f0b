#pragma once

#include "fuzz/io/machine_choice.h"
#include "fuzz/llvm/reduce.h"

// MIR files that users name. Bad input throws `UserError`.
namespace regproof::fuzz::llvm {

/// One for each function of the file, with the pipeline that its comments state.
std::vector<Case> load_cases(const std::string& path, std::string_view text,
                             const MachineChoice& machine);

/// The llc that the user has named, or else the one in the file's RUN line.
Llc llc_for_file(const std::string& path, std::string_view text,
                 const std::optional<std::string>& named, const InputLimits& limits);

struct FailingCase {
  Case subject;
  Examination examination;

  /// For a file that `print_case` wrote, wrong code keeps the features in its signature.
  [[nodiscard]] Failure failure() const;
};

/// The first function of the file that llc gets wrong, if any.
std::optional<FailingCase> replay_file(Examiner& examiner, const std::string& path,
                                       std::string_view text, const MachineChoice& machine);

} // namespace regproof::fuzz::llvm
