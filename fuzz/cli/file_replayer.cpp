#include "fuzz/cli/file_replayer.h"

#include "fuzz/core/case_text.h"
#include "fuzz/core/log_text.h"
#include "fuzz/core/user_error.h"
#include "fuzz/os/files.h"

namespace regproof::cli {

fuzz::Replayer& FileReplayer::replayer_for(const fuzz::SubjectName& name, const std::string& path) {
  std::list<fuzz::Replayer>& rows = replayers_[name];
  if (rows.empty()) {
    for (fuzz::SubjectRow& row : name.option->find(name.argument, choice_.limits)) {
      rows.emplace_back(std::move(row), choice_.limits, choice_.machine);
    }
  }
  const auto own = std::ranges::find(rows, fuzz::extension_of(path), [](const fuzz::Replayer& one) {
    return one.subject().format().extension;
  });
  fuzz::Replayer& replayer = own == rows.end() ? rows.front() : *own;
  if (!replayer.subject().trouble.empty()) {
    throw fuzz::UserError(path, replayer.subject().trouble);
  }
  return replayer;
}

/// The first that fails, else the first that accepts the case.
Replayed FileReplayer::try_each(std::span<const fuzz::SubjectName> names, const std::string& path,
                                std::string_view text) {
  std::optional<Replayed> telling;
  for (const fuzz::SubjectName& name : names) {
    fuzz::Replayer& replayer = replayer_for(name, path);
    fuzz::Verdict verdict = replayer.diagnose(text);
    if (!telling || !telling->verdict.accepted || verdict.failure) {
      telling.emplace(Replayed{replayer, std::string(text), std::move(verdict)});
    }
    if (telling->verdict.failure) {
      break;
    }
  }
  return std::move(telling).value();
}

Replayed FileReplayer::replay(const std::string& path) {
  const std::string file = fuzz::read_file(path);
  const std::vector<fuzz::SubjectName> names =
      fuzz::subjects_for_file(path, file, choice_.subjects);
  if (choice_.machine == fuzz::Machine{}) {
    if (Replayed replayed = try_each(names, path, fuzz::split_tag(file).input);
        replayed.verdict.accepted) {
      return replayed;
    }
  }
  // A dump, a program to put on another machine, or a file whose fault the user needs to be told.
  const fuzz::FormatRow& format = replayer_for(names.front(), path).subject().format();
  Replayed replayed =
      try_each(names, path, format.import(path, fuzz::as_text(path, file), choice_.machine));
  if (const fuzz::Verdict& verdict = replayed.verdict; !verdict.accepted) {
    throw fuzz::UserError(path, verdict.failure
                                    ? verdict.failure->rule + ": " + verdict.failure->message
                                    : "not an input that the harness takes");
  }
  return replayed;
}

} // namespace regproof::cli
