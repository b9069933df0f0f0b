#include "fuzz/prove/request.h"

#include "fuzz/core/user_error.h"
#include "fuzz/os/files.h"
#include "fuzz/prove/table.h"
#include "fuzz/prove/typed_copy.h"
#include "verifier/prove/assembly.h"

#include <fmt/core.h>

#include <unistd.h>

namespace regproof::fuzz {
namespace {

using verifier::Scanner;

bool exists(const std::string& path) {
  return access(path.c_str(), F_OK) == 0;
}

verifier::Sequence load_sequence(const std::string& word, const ir::Target& target) {
  if (exists(word) || word.find_first_of(" \t") == std::string::npos) {
    return reading(word, [&] { return verifier::parse_assembly(target, read_text(word)); });
  }
  // Text with line ends is as in a file, where a semicolon starts a comment.
  std::string text = word;
  if (text.find('\n') == std::string::npos) {
    std::ranges::replace(text, ';', '\n');
  }
  return reading("--sequence", [&] { return verifier::parse_assembly(target, text); });
}

} // namespace

bool is_typed_copy(const std::string& word) {
  if (word == "-" || exists(word)) {
    return false;
  }
  // What starts with a register and a separator is a copy with a slip in it.
  try {
    Scanner in(word);
    in.registers();
    if (in.at_end() || in.accept(",") || word.find(' ') != std::string::npos) {
      return true;
    }
  } catch (const ir::InputError&) { // NOLINT(bugprone-empty-catch): the test below decides.
  }
  return word.empty() || word.find_first_of("=<>") != std::string::npos ||
         word.find("\u2190") != std::string::npos;
}

ProofTask typed_task(const CopyRequest& request, const Machine& machine) {
  ir::Header header;
  machine.apply(header);
  TypedCopy typed(header.target, header.limits());
  reading("copy", [&] { typed.read_entries(Scanner(request.copy)); });
  for (const std::string& list : request.dead) {
    reading("--dead", [&] { typed.read_dead(Scanner(list)); });
  }
  for (const std::string& list : request.live) {
    reading("--live", [&] { typed.read_live(Scanner(list)); });
  }
  ProofTask task{.problem = typed.problem(), .scratch = ir::kMaxVgprs, .unit = request.unit};
  if (task.problem.copy.entries.empty()) {
    throw UserError("the copy is empty: give one such as 'v0=v1, v1=v0'");
  }
  if (request.unit > task.problem.natural_unit()) {
    throw UserError(fmt::format("--unit {} is too wide: the copy or its dead bytes need --unit {}",
                                *request.unit, task.problem.natural_unit()));
  }
  if (request.sequence) {
    task.sequence = load_sequence(*request.sequence, header.target);
    task.foreign = true;
  }
  return task;
}

std::vector<ProofTask> load_table(const std::string& path) {
  return reading(path, [&] { return parse_table(read_text(path)); });
}

} // namespace regproof::fuzz
