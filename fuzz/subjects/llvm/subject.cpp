#include "fuzz/subjects/llvm/subject.h"

#include "fuzz/core/user_error.h"
#include "fuzz/formats/table.h"

#include <fmt/core.h>

namespace regproof::fuzz {

std::vector<SubjectRow> find_llc_subjects(const std::string& name, const InputLimits& limits) {
  const llvm::Llc llc = llvm::find_llc(name, limits);
  const auto row_for = [&llc](const FormatRow& format, auto* make, uint32_t batch_size) {
    return SubjectRow{
        .name = llc.name(),
        .title = fmt::format("{} ({}) on {}", llc.path, llc.version, format.title),
        .formats = {&format},
        .make = [llc, make](const HarnessSettings& settings) { return make(llc, settings); },
        .reduce_time = Seconds(120), // Each step starts a process.
        .batch_size = batch_size,
        .runs_programs = true,
        .timed_as = "llc"};
  };
  SubjectRow on_ir = row_for(ll_format(), llvm::make_ll_subject, 48);
  on_ir.name += "-ll";
  on_ir.share = 2;
  on_ir.trouble = llc.plugin.trouble;
  on_ir.reports_events = true;
  return {row_for(mir_format(), llvm::make_mir_subject, 300), on_ir};
}

void try_out_llc(const SubjectRow& row, const HarnessSettings& settings) {
  std::string text = "; RUN: llc -mcpu=gfx900\ndefine amdgpu_kernel void @f() {\n  ret void\n}\n";
  if (&row.format() == &mir_format()) {
    verifier::mir::Function function{.name = "f"};
    function.blocks.emplace_back().instructions.push_back(
        verifier::mir::make_instruction("S_ENDPGM", {verifier::mir::immediate_operand(0)}));
    text = llvm::print_case(function, llvm::options_for(llvm::target_for(settings.machine)));
  }
  if (const Verdict verdict = row.make(settings)->run(text, *std::make_unique<Counters>());
      verdict.failure || verdict.refused || !verdict.unjudged.empty()) {
    throw UserError(row.title + " cannot compile an empty function" +
                    (verdict.failure ? ": " + verdict.failure->message : ""));
  }
}

std::string llc_of_file(const std::string& path, std::string_view text) {
  std::optional<std::string> name = llvm::stated_llc(text);
  if (!name) {
    throw UserError(path, "no RUN line names an llc for this file: give --llc");
  }
  return *std::move(name);
}

} // namespace regproof::fuzz
