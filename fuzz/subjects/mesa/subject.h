#pragma once

#include "fuzz/core/subject.h"
#include "fuzz/formats/load.h"

namespace regproof::fuzz {

constexpr std::string_view kMesaSubjectName = "mesa";
/// Tells the libFuzzer binary which build of ACO to load.
constexpr const char* kMesaLibraryVariable = "REGPROOF_LIBACO";

/// Builds the tree first. Throws `UserError`.
SubjectRow find_mesa_subject(const std::string& tree, const InputLimits& limits);
/// Throws `UserError` unless that ACO compiles a shader for the chosen machine.
void try_out_mesa(const SubjectRow& row, const HarnessSettings& settings);

/// Builds the tree first, as well.
CopyLowerer make_mesa_lowerer(const std::string& tree);

bool is_case_for_mesa(const std::string& path, std::string_view text);

std::unique_ptr<Subject> make_mesa_subject(const std::string& library,
                                           const HarnessSettings& settings);

} // namespace regproof::fuzz
