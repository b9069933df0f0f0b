#include "fuzz/subjects/llvm/bug_report.h"

#include "fuzz/subjects/llvm/blame.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>

namespace regproof::fuzz::llvm {
namespace {

/// Each line that `is_wanted`, behind `prefix`.
template <class Test>
std::string with_prefix(std::string_view prefix, std::string_view text, const Test& is_wanted) {
  std::string result;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(text.size(), line.size() + 1));
    if (is_wanted(line)) {
      result += fmt::format("{}{}\n", prefix, line);
    }
  }
  return result;
}

/// No text can end an indented block of Markdown.
std::string as_code(std::string_view text) {
  return '\n' + with_prefix("    ", text, [](std::string_view line) {
           return !line.empty() && line.find(";;#ASM") == std::string_view::npos;
         });
}

std::string marked_assembly(const Llc& llc, Kernel kernel, const ObservedFunction& function) {
  Words marks;
  for (const mir::Mark& mark : function.marks) {
    marks.push_back(fmt::format("{}:{}:; vvv {}", function.number, mark.rank, mark.note));
  }
  std::erase_if(kernel.options, [](const std::string& option) {
    return option.starts_with("-stop-") || option.starts_with("-filetype");
  });
  if (find_option(kernel.options, "-run-pass") != nullptr) {
    return {};
  }
  const Finished exit = run_observed(llc, kernel, {.marks = marks});
  const size_t start = exit.output.find('\n' + function.name + ':');
  return !exit.succeeded() || start == std::string::npos
             ? ""
             : exit.output.substr(start, std::min(exit.output.find("\t.section", start),
                                                  exit.output.find(".Lfunc_end", start)) -
                                             start);
}

} // namespace

std::string print_header(const Llc& llc, const Kernel& kernel, const Failure& failure) {
  // A build of one's own is `llc` to LLVM's test runner.
  const bool is_packaged = std::filesystem::path(llc.path).filename() == llc.name();
  const char comment = kernel.is_mir ? '#' : ';';
  return fmt::format("{0} RUN: {1} {2} -o - %s\n{0}\n", comment, is_packaged ? llc.name() : "llc",
                     fmt::join(kernel.options, " ")) +
         with_prefix(
             std::string{comment, ' '},
             fmt::format("{}\nLLVM {}: {}", failure.signature, llc.version, failure.message),
             [](std::string_view) { return true; });
}

Attachments attachments_for(const Llc& llc, const Kernel& kernel, const mir::JudgeOptions& options,
                            const Failure& failure) {
  if (failure.rule != name_of(LlcOutcome::wrong_code) || !llc.plugin.trouble.empty()) {
    return {};
  }
  const Observation seen = observe(llc, kernel, options);
  const auto at_end =
      std::ranges::find(seen.functions, mir::Standing::faulty, &ObservedFunction::standing);
  if (at_end == seen.functions.end()) {
    return {};
  }
  ObservedFunction blamed = *at_end;
  blame_passes(llc, kernel, options, {&blamed, 1});
  // A module has its RUN line already.
  const std::string input =
      kernel.is_mir
          ? fmt::format("# RUN: llc {} -o - %s\n{}", fmt::join(kernel.options, " "), kernel.bytes)
          : kernel.bytes;
  std::string report =
      fmt::format("# [AMDGPU] Wrong code from {}\n\nLLVM {}. {}\n{}\n## Input\n{}\n## MIR after "
                  "{}\n\nThe lines with `<<<` "
                  "have a part in the fault.\n{}",
                  result_of(blamed).pass, llc.version, blamed.shape.story, as_code(failure.message),
                  as_code(input), blamed.pass, as_code(blamed.listing));
  if (const std::string assembly = marked_assembly(llc, kernel, *at_end); !assembly.empty()) {
    report +=
        "\n## Assembly\n\nEach `vvv` stands before the code of such a line.\n" + as_code(assembly);
  }
  Attachments files;
  if (const std::optional<Kernel> isolated = isolate_passes(llc, kernel, options, blamed)) {
    files["one-pass.mir"] = print_header(llc, *isolated, failure) + isolated->bytes;
    report += "\n## In isolation\n\n`one-pass.mir` fails too, under these options:\n" +
              as_code(fmt::to_string(fmt::join(isolated->options, " ")));
  }
  files["report.md"] = std::move(report);
  return files;
}

} // namespace regproof::fuzz::llvm
