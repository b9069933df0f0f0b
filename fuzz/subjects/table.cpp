#include "fuzz/subjects/table.h"

#include "fuzz/core/case_text.h"
#include "fuzz/core/user_error.h"
#include "fuzz/formats/rp/policy.h"
#include "fuzz/formats/table.h"
#include "fuzz/os/files.h"
#include "fuzz/subjects/builtin/subjects.h"
#include "fuzz/subjects/command/answer.h"
#include "fuzz/subjects/command/subject.h"
#include "fuzz/subjects/llvm/kernels.h"
#include "fuzz/subjects/llvm/subject.h"
#include "fuzz/subjects/mesa/subject.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>
#include <set>

namespace regproof::fuzz {
namespace {

namespace fs = std::filesystem;

struct BuiltInSubject {
  std::string_view name;
  SubjectFactory* make;
  unsigned share; ///< Percentage of a campaign's time.
};

/// The first two take the programs and copies that users write.
constexpr auto kBuiltInSubjects = std::to_array<BuiltInSubject>({
    {"pipeline", make_pipeline_subject, 90},
    {"copy", make_copy_subject, 5},
    {"pressure", make_pressure_subject, 2},
    {"parsers", make_parsers_subject, 3},
});
constexpr unsigned kOtherShare = 10;
constexpr std::string_view kBinaryPrefix = "regproof-fuzz-";
constexpr std::string_view kFastPrefix = "regproof-fast-";

std::string if_present(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored) ? path.string() : std::string();
}

/// The built-in subjects, then the other binaries beside this program.
std::vector<std::string> harness_names() {
  std::vector<std::string> names(kBuiltInSubjects.size());
  std::ranges::transform(kBuiltInSubjects, names.begin(), &BuiltInSubject::name);
  std::set<std::string> others;
  for (const fs::directory_entry& entry : fs::directory_iterator(program_folder())) {
    const std::string file = entry.path().filename();
    if (file.starts_with(kBinaryPrefix) && is_plain_name(file) &&
        std::ranges::count(names, file.substr(kBinaryPrefix.size())) == 0) {
      others.insert(file.substr(kBinaryPrefix.size()));
    }
  }
  names.insert(names.end(), others.begin(), others.end());
  return names;
}

/// Takes the path of a harness binary, or NAME for `regproof-fuzz-NAME` beside this program.
SubjectRow find_harness(const std::string& name_or_path, const InputLimits& /*limits*/) {
  const fs::path home = program_folder();
  const bool is_path = name_or_path.find('/') != std::string::npos;
  SubjectRow row{.name = fs::path(name_or_path).filename(),
                 .formats = {&rp_format(), &copy_format()},
                 .share = kOtherShare};
  if (row.name.starts_with(kBinaryPrefix)) {
    row.name.erase(0, kBinaryPrefix.size());
  }
  row.binary =
      if_present(is_path ? fs::path(name_or_path) : home / (std::string(kBinaryPrefix) + row.name));
  if (is_path && (row.binary.empty() || !is_plain_name(row.name))) {
    throw UserError(name_or_path, "not a harness binary");
  }
  for (const BuiltInSubject& built_in : kBuiltInSubjects) {
    if (built_in.name == row.name) {
      row.make = built_in.make;
      row.share = built_in.share;
    }
  }
  if (const std::string options = replay_options(row.name);
      row.binary.empty() && !options.empty()) {
    throw UserError(
        fmt::format("the harness '{}' runs an allocator of your own: give{}", row.name, options));
  }
  if (row.binary.empty() && !row.make) {
    throw UserError(fmt::format("there is no harness '{}': give one of {}, or the path of a "
                                "harness binary to --harness",
                                name_or_path, fmt::join(harness_names(), ", ")));
  }
  if (!row.binary.empty()) {
    row.fast_binary =
        if_present(fs::path(row.binary).replace_filename(std::string(kFastPrefix) + row.name));
  }
  if (!row.fast_binary.empty()) {
    row.batch_size = 1;
    row.switches[static_cast<size_t>(Feature::large_program)] = Switch::on;
  }
  row.seeds = if_present(home / "seeds" / row.name);
  row.dictionary = if_present(home / "seeds" / (row.name + ".dict"));
  return row;
}

void require_binary(const SubjectRow& row, const HarnessSettings& /*settings*/) {
  if (row.binary.empty()) {
    throw UserError(fmt::format("{}{} is not beside this program: fuzzing needs a build with clang "
                                "and -DREGPROOF_FUZZERS=ON, as fuzz/run makes",
                                kBinaryPrefix, row.name));
  }
}

template <auto Find>
std::vector<SubjectRow> as_only_row(const std::string& argument, const InputLimits& limits) {
  return {Find(argument, limits)};
}

constexpr auto kSubjectOptions = std::to_array<SubjectOption>({
    {.flag = "--harness",
     .value_name = "NAME|PATH",
     .description = "By default a file's own, or pipeline, copy, pressure and parsers",
     .find = as_only_row<find_harness>,
     .takes_several = true,
     .try_out = require_binary},
    {.flag = "--allocator",
     .value_name = "COMMAND",
     .description = "Test your own allocator, started by this command",
     .find = as_only_row<find_command_subject>,
     .saved_as = kCommandSubjectName},
    {.flag = "--llc",
     .value_name = "PATH",
     .description = "Test LLVM's AMDGPU back end, through this llc",
     .find = find_llc_subjects,
     .try_out = try_out_llc,
     .owns =
         [](const std::string& path, std::string_view) {
           return extension_of(path) == ".mir" || extension_of(path) == ".ll";
         },
     .argument_in = llc_of_file,
     .make_checker = make_llc_checker},
    {.flag = "--mesa",
     .value_name = "DIR",
     .description = "Test the ACO of this source tree of Mesa",
     .find = as_only_row<find_mesa_subject>,
     .try_out = try_out_mesa,
     .owns = is_case_for_mesa,
     .argument_in = [](const std::string& path, std::string_view) -> std::string {
       throw UserError(path, "this is a case for Mesa's ACO: give --mesa and a source tree");
     },
     .saved_as = kMesaSubjectName,
     .make_lowerer = make_mesa_lowerer},
});

std::vector<SubjectName> first_harnesses(size_t count) {
  std::vector<SubjectName> names;
  for (std::string& name : harness_names()) {
    names.push_back({kSubjectOptions.data(), std::move(name)});
  }
  names.resize(std::min(count, names.size()));
  return names;
}

} // namespace

std::span<const SubjectOption> subject_options() {
  return kSubjectOptions;
}

std::vector<SubjectName> default_subjects() {
  return first_harnesses(kBuiltInSubjects.size());
}

std::vector<SubjectName> subjects_for_file(const std::string& path, std::string_view text,
                                           std::span<const SubjectName> chosen) {
  const std::string extension = extension_of(path);
  const SubjectOption* choice = chosen.empty() ? nullptr : chosen[0].option;
  for (const SubjectOption& option : kSubjectOptions) {
    if (option.owns != nullptr && option.owns(path, text)) {
      return {&option == choice ? chosen[0] : SubjectName{&option, option.argument_in(path, text)}};
    }
  }
  if (choice != nullptr &&
      (choice->owns == nullptr || (extension != ".rp" && extension != ".aco"))) {
    return {chosen[0]};
  }
  if (const std::string_view tag = split_tag(text).harness; !tag.empty()) {
    if (!is_plain_name(tag)) {
      throw UserError(path, {1, 1}, "not the name of a harness");
    }
    return {{kSubjectOptions.data(), std::string(tag)}};
  }
  // libFuzzer does not say which harness wrote a file. An artifact is worth giving to all of them,
  // but a whole corpus only to the fast ones.
  if (is_sha1(fs::path(path).filename().native())) {
    return default_subjects();
  }
  return first_harnesses(is_libfuzzer_file(path) ? SIZE_MAX : 2);
}

std::string replay_options(std::string_view subject) {
  const auto* option = std::ranges::find(kSubjectOptions, subject, &SubjectOption::saved_as);
  return option == kSubjectOptions.end() || subject.empty()
             ? ""
             : fmt::format(" {} {}", option->flag, option->value_name);
}

} // namespace regproof::fuzz
