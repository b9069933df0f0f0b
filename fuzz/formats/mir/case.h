#pragma once

#include "fuzz/core/format.h"
#include "fuzz/formats/mir/features.h"

namespace regproof::fuzz::llvm {

/// What llc is asked to do.
struct LlcOptions {
  std::string processor;
  std::string attributes; ///< For `-mattr`.
  ir::Target target;
  std::string start_before = "detect-dead-lanes";
  std::string stop_after; ///< By default, the last rewriter.
  bool scheduler = false;
  bool verifiers = false;
};

LlcOptions options_for(ir::Target target);

/// The options in the comments of a file, such as its RUN line, laid over `options_for`. `target`
/// outranks the file. Throws `ir::InputError`.
LlcOptions stated_options(std::string_view text, std::optional<ir::Target> target);

/// The triple, the processor and the attributes, as llc takes them.
std::vector<std::string> target_options(const LlcOptions& options);

/// The chosen processor, or else the typical one of `otherwise`. The wave size is the processor's
/// own unless one is chosen that it has.
ir::Target target_for(const Machine& machine, ir::Generation otherwise = ir::Generation::gfx9);

/// One function, and how llc gets it.
struct Case {
  mir::Function function;
  LlcOptions options;
  std::string text; ///< If not empty, what llc reads in place of the printed function.
};

/// One for each function of a file, with the options that its comments state. Throws
/// `ir::InputError` unless all are valid inputs.
std::vector<Case> read_cases(std::string_view file, const Machine& machine);

/// The function, under a RUN line that holds for any version and that `stated_options` reads back.
std::string print_case(const mir::Function& function, const LlcOptions& options);

/// Those of the function and of its options.
Features features_of(const mir::Function& function, const LlcOptions& options);

void reduce(Case best, const Oracle& oracle);

} // namespace regproof::fuzz::llvm
