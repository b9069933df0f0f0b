#pragma once

#include "fuzz/formats/load.h"
#include "verifier/mir/judge.h"

#include <chrono>
#include <functional>

// MIR from the user's files. Bad input, and what is outside the subset, throws `UserError`.
namespace regproof::fuzz {

struct NamedText {
  const std::string& path;
  std::string_view text;
};

bool is_mir_file(const std::string& path, std::string_view text);

/// The one that the user has chosen, else the one that the file states or needs.
ir::Target mir_target(const NamedText& file, const Machine& machine);

/// The first function, as an input program.
LoadedProgram load_mir(const NamedText& file, const Machine& machine);

/// Calls `visit` with a way to load each function.
void for_each_function(const NamedText& file, const Machine& machine, const ProgramVisitor& visit);

using JudgedPair = std::function<void(const verifier::mir::Function& input,
                                      const verifier::mir::Function& output, const ir::Target&,
                                      const verifier::mir::Judgement&, std::chrono::nanoseconds)>;

/// Judges each function of `output` against the one of its name in `input`. The machine of the
/// options follows from `machine` and the files.
void check_mir(const NamedText& input, const NamedText& output, const Machine& machine,
               verifier::mir::JudgeOptions options, const JudgedPair& report);

} // namespace regproof::fuzz
