#pragma once

#include "fuzz/core/subject.h"
#include "fuzz/subjects/llvm/llc.h"

namespace regproof::fuzz {
namespace llvm {

std::unique_ptr<Subject> make_mir_subject(const Llc& llc, const HarnessSettings& settings);
/// Needs the plug-in.
std::unique_ptr<Subject> make_ll_subject(const Llc& llc, const HarnessSettings& settings);

} // namespace llvm

/// LLVM's AMDGPU back end, through the llc of that path or name: one row for MIR, and one for LLVM
/// IR. Throws `UserError` if it is none.
std::vector<SubjectRow> find_llc_subjects(const std::string& name, const InputLimits& limits);

/// An llc that cannot compile the plainest function would make a finding of every other. Throws
/// `UserError`.
void try_out_llc(const SubjectRow& row, const HarnessSettings& settings);

/// The llc that the file's RUN line names. Throws `UserError` if there is none.
std::string llc_of_file(const std::string& path, std::string_view text);

} // namespace regproof::fuzz
