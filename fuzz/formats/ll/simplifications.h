#pragma once

#include "fuzz/formats/ll/module.h"

#include <functional>

// The steps of a reduction. Each keeps a module valid and makes it simpler, so they come to an end.
namespace regproof::fuzz::ll {

/// It finds its place by names and text, so it still applies after others. False if it has none.
using Edit = std::function<bool(Module&)>;

std::vector<Edit> function_choices(const Module& module);
/// Only one way of a branch stays, or a block that does nothing goes.
std::vector<Edit> branch_removals(const Module& module);
/// Of `run` lines in a row.
std::vector<Edit> line_removals(const Module& module, size_t run);
/// A result gives way to an earlier value.
std::vector<Edit> forwardings(const Module& module);
/// An instruction loses operands or clobbers, or becomes a plain definition.
std::vector<Edit> line_simplifications(const Module& module);
/// Options, caps, arguments and the lines around the functions.
std::vector<Edit> setting_removals(const Module& module);

} // namespace regproof::fuzz::ll
