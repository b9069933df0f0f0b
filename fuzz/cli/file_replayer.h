#pragma once

#include "fuzz/campaign/replay.h"
#include "fuzz/subjects/table.h"

#include <list>
#include <map>

namespace regproof::cli {

struct Replayed {
  fuzz::Replayer& replayer;
  std::string text; ///< As its subject got it.
  fuzz::Verdict verdict;
};

/// What `replay` and `reduce` share of their options.
struct ReplayChoice {
  std::vector<fuzz::SubjectName> subjects;
  fuzz::Machine machine;
  fuzz::InputLimits limits;
};

/// Replays files, each through the subject that it is for.
class FileReplayer {
public:
  explicit FileReplayer(ReplayChoice choice) : choice_(std::move(choice)) {}

  /// Takes a saved finding, a raw libFuzzer artifact or corpus entry, a program, MIR, LLVM IR or an
  /// ACO dump. Throws `UserError` for a file that no subject accepts.
  Replayed replay(const std::string& path);

private:
  fuzz::Replayer& replayer_for(const fuzz::SubjectName& name, const std::string& path);
  Replayed try_each(std::span<const fuzz::SubjectName> names, const std::string& path,
                    std::string_view text);

  ReplayChoice choice_;
  std::map<fuzz::SubjectName, std::list<fuzz::Replayer>> replayers_;
};

} // namespace regproof::cli
