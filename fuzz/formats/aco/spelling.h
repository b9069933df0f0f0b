#pragma once

#include "alloc/ir/cursor.h"
#include "fuzz/formats/aco/case.h"

#include <array>

// The words that the reader and the printer of cases share, and the table of forms too.
namespace regproof::fuzz::mesa {

constexpr unsigned kCaseVersion = 1;

/// By `Keyword`.
constexpr auto kKeywords =
    std::to_array<std::string_view>({"", "if", "break_if", "continue_if", "loop", "else", "end"});
/// By `ShaderStage`.
constexpr auto kShaderStages = std::to_array<std::string_view>({"compute", "fragment", "wqm"});
/// By `SlowPath`.
constexpr auto kSlowPaths =
    std::to_array<std::string_view>({"", "skip_optimistic_path", "use_compact_relocate"});

constexpr auto kNamedPins = std::to_array<std::pair<std::string_view, Pin>>(
    {{"vcc", Pin::vcc}, {"m0", Pin::m0}, {"scc", Pin::scc}});

/// Such as `v2b`, `s4`, `lv1`, `bool` or `lm`.
RegisterClass read_class(ir::Cursor& text, const ir::Target& target);

/// What follows the colon in `%1:m0` or `%1:v[4]`.
Pin read_pin(ir::Cursor& text, RegisterClass type);

} // namespace regproof::fuzz::mesa
