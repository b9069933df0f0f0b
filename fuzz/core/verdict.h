#pragma once

#include "alloc/ir/program.h"
#include "fuzz/core/failure.h"

#include <map>
#include <optional>

namespace regproof::verifier::mir {
struct Judgement;
}

namespace regproof::fuzz {

/// The programs that show a failure, as `.rp` text. They are saved with a finding, so that a report
/// draws it without running its subject.
struct Evidence {
  std::string heading;
  std::string program;                 ///< Empty if there is no evidence.
  std::string input;                   ///< What `program` was made from; it may be empty.
  std::optional<uint32_t> instruction; ///< The faulty one of `program`.
  ir::Location at;                     ///< The faulty byte.
};

/// For an output that a judge has rejected.
Evidence evidence_of(std::string heading, const ir::Program& input, const ir::Program& output,
                     const verifier::Finding& finding);

/// For a function of LLVM's that an execution shows to be wrong.
Evidence evidence_of(const verifier::mir::Judgement& judgement);

/// Further files for a bug report, by their names.
using Attachments = std::map<std::string, std::string>;

/// What became of one case.
struct Verdict {
  /// Whether the case is of the kind that the subject takes. Others stay out of the corpus.
  bool accepted = true;
  std::optional<Failure> failure;
  /// What to save for the failure, if that is not the case itself.
  std::string reproducer;
  /// The allocator has declined the case, which is neither a fault nor a pass.
  bool refused = false;
  /// If not empty, why the case, or a part of it, was not judged. Then no failure is no pass.
  std::string unjudged;
  Evidence evidence;
  Attachments attachments;
  /// What the allocator has done with the case, as numbers that are the same for the same deed.
  std::vector<uint64_t> events;

  [[nodiscard]] bool shows(const std::string& signature) const {
    return failure && failure->signature == signature;
  }
};

/// The message of a failure may end with what an allocator printed.
void attach_output(Failure& failure, std::string_view output);

struct SplitMessage {
  std::string_view explanation;
  std::string_view output; ///< Empty if there is none.
};
SplitMessage split_message(std::string_view message);

} // namespace regproof::fuzz
