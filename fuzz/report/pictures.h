#pragma once

#include "fuzz/campaign/folder.h"
#include "fuzz/campaign/worker.h"
#include "fuzz/harness/pipeline.h"
#include "fuzz/report/markup.h"

// Which program to draw, for a finding or for an allocation.
namespace regproof::fuzz {

constexpr uint32_t kMostRowsOfProgram = 20'000;
constexpr uint32_t kMostRowsOfFinding = 400;

/// The page of `alloc --html`: `output` if all holds, else the first stage that is wrong, or else
/// the input.
std::string make_allocation_page(std::string_view title, const ir::Program& input,
                                 const PipelineResult& result, const ir::Program& output);

/// Empty if the reproducer is no program. Whatever the reproducer does to the reader or to the
/// allocator, it returns within twice the time limit.
Markup draw_finding(const FindingRecord& record, std::string_view reproducer, const std::string& id,
                    const InputLimits& limits);

/// Runs `draw` in a process of its own. Nothing if that crashes or breaks a limit.
std::optional<Markup> draw_in_isolation(const std::function<Markup()>& draw,
                                        const InputLimits& limits);

} // namespace regproof::fuzz
