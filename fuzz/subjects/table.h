#pragma once

#include "fuzz/core/kernel_check.h"
#include "fuzz/core/subject.h"
#include "fuzz/formats/load.h"

// Every subject, and how users name it. A new subject is one more row of `subject_options`.
namespace regproof::fuzz {

/// The option of `fuzz`, `replay` and `reduce` that names subjects of one kind.
struct SubjectOption {
  std::string_view flag;
  std::string_view value_name;
  std::string_view description;
  /// A row for each format that it takes cases in. Throws `UserError`.
  std::vector<SubjectRow> (*find)(const std::string& argument, const InputLimits& limits);
  bool takes_several = false; ///< In a campaign.
  /// Throws `UserError` if a campaign against it would be worthless.
  void (*try_out)(const SubjectRow& row, const HarnessSettings& settings) = nullptr;
  /// Such files are its own, whichever subject is chosen, and give the argument. It leaves programs
  /// and dumps to the others in turn.
  bool (*owns)(const std::string& path, std::string_view text) = nullptr;
  std::string (*argument_in)(const std::string& path, std::string_view text) = nullptr;
  /// For a subject that no saved case can start: the name under which its findings are saved.
  std::string_view saved_as;
  /// If set, `check` takes the option too, and has the copies of a dump lowered. Throws
  /// `UserError`.
  CopyLowerer (*make_lowerer)(const std::string& argument) = nullptr;
  /// Likewise, but `check` has it compile whole files.
  KernelChecker (*make_checker)(const std::string& argument,
                                const KernelRequest& request) = nullptr;
};

std::span<const SubjectOption> subject_options();

struct SubjectName {
  const SubjectOption* option = nullptr;
  std::string argument;

  auto operator<=>(const SubjectName&) const = default;
};

/// Those of a campaign for which the user has chosen none.
std::vector<SubjectName> default_subjects();

/// Those that may take a file, given the user's choice. Throws `UserError`.
std::vector<SubjectName> subjects_for_file(const std::string& path, std::string_view text,
                                           std::span<const SubjectName> chosen);

/// What `replay` needs besides a saved case of that subject, such as ` --allocator COMMAND`.
std::string replay_options(std::string_view subject);

} // namespace regproof::fuzz
