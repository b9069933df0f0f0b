#include "verifier/mir/snapshots.h"

#include <algorithm>

namespace regproof::verifier::mir {
namespace {

/// From a reference to the last snapshot before the next.
CompileJudgement judge_span(std::span<const Snapshot> span, const JudgeOptions& options) {
  const Function reference = read_function(span.front().text, Subset::any);
  const auto judge_after = [&](const Snapshot& snapshot) {
    return CompileJudgement{judge(reference, read_function(snapshot.text, Subset::any), options),
                            std::string(snapshot.pass), reference.instruction_count()};
  };
  CompileJudgement last = judge_after(span.back());
  // The first pass whose output has a fault as grave as that.
  for (size_t low = 1, high = span.size() - 1; last.standing == Standing::faulty && low < high;) {
    const size_t middle = (low + high) / 2;
    CompileJudgement earlier = judge_after(span[middle]);
    if (earlier.standing == Standing::faulty && earlier.offence <= last.offence) {
      last = std::move(earlier);
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return last;
}

} // namespace

std::vector<Compile> find_compiles(std::string_view text) {
  constexpr std::string_view kEnd = "\n...";
  std::vector<Compile> compiles;
  for (size_t end = 0; (end = text.find(kEnd)) != std::string_view::npos; text.remove_prefix(end)) {
    end += kEnd.size();
    const FunctionText part = find_functions(text.substr(0, end)).front();
    const std::string_view role = value_of(part, "role");
    if (role.starts_with("first") || compiles.empty()) {
      compiles.push_back({part.name, value_of(part, "number")});
    }
    compiles.back().snapshots.push_back(
        {part, value_of(part, "after"), role.starts_with("first") || role.starts_with("anew")});
    compiles.back().is_complete = role.ends_with("last");
  }
  return compiles;
}

CompileJudgement judge_compile(const Compile& compile, JudgeOptions options) {
  const FunctionText& first = compile.snapshots.front().text;
  if (!compile.is_complete) {
    return {{.reason = "llc has not finished it"}};
  }
  // A snapshot says all else that differs between processors.
  options.machine.target =
      ir::find_target(value_of(first, "processor"))
          .value_or(ir::Target{value_of(first, "gfx8") == "true" ? ir::Generation::gfx12
                                                                 : ir::Generation::gfx7});
  options.machine.target.wave_size = value_of(first, "wave") == "32" ? 32 : 64;
  CompileJudgement whole{{.standing = Standing::proved}};
  for (std::span<const Snapshot> rest = compile.snapshots; !rest.empty();) {
    const auto count = static_cast<size_t>(
        std::ranges::find_if(rest.subspan(1), &Snapshot::is_reference) - rest.begin());
    try {
      CompileJudgement part = count > 1 ? judge_span(rest.first(count), options) : whole;
      part.instructions = whole.instructions != 0 ? whole.instructions : part.instructions;
      whole.instructions = part.instructions;
      part.allowed = whole.allowed += count > 1 ? part.allowed : 0;
      if (part.standing > whole.standing) {
        whole = std::move(part);
      }
    } catch (const ir::InputError& error) {
      if (whole.standing != Standing::faulty) {
        whole = {{.reason = error.what()}};
      }
    }
    rest = rest.subspan(count);
  }
  return whole;
}

} // namespace regproof::verifier::mir
