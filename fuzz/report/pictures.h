#pragma once

#include "fuzz/campaign/records.h"
#include "fuzz/core/settings.h"
#include "fuzz/report/drawing.h"

// Which program to draw, for a finding or for an allocation.
namespace regproof::fuzz {

constexpr uint32_t kMostRowsOfProgram = 20'000;
constexpr uint32_t kMostRowsOfFinding = 400;

/// What the page of `alloc --html` shows.
struct ProgramPage {
  std::string title;
  std::string badge;
  std::string message; ///< What is wrong; empty if all holds.
  std::string heading;
  const ir::Program& program;
  const ir::Program* input = nullptr;
  Fault fault;
};

std::string make_program_page(const ProgramPage& page);

/// One finding of the page that `check --html` writes.
Markup describe_and_draw(std::string_view file, const Failure& failure, const Evidence& evidence,
                         const std::string& id);
std::string make_check_page(std::string_view summary, bool all_holds, const Markup& findings);

/// The programs saved with the finding, or else its reproducer if that is one. Whatever they do to
/// the reader, it returns within the limits.
Markup draw_finding(const FindingRecord& record, std::string_view reproducer, const std::string& id,
                    const InputLimits& limits);

} // namespace regproof::fuzz
