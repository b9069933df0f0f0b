#pragma once

#include "fuzz/core/format.h"

namespace regproof::fuzz {

/// A case is an input program, or several that go through one allocator in turn.
FormatFactory make_rp_format;

/// The same, but mostly fresh programs of a few instructions, whose features are not counted.
FormatFactory make_small_rp_format;

/// A case is a `CopyCase`.
FormatFactory make_copy_format;

/// A case is a MIR function, under a RUN line that says how llc gets it.
FormatFactory make_mir_format;

/// A case is a module of LLVM IR, under its RUN line.
FormatFactory make_ll_format;

/// A case is a shader for Mesa's ACO, in its own opcodes.
FormatFactory make_aco_format;

const FormatRow& rp_format();
const FormatRow& copy_format();
const FormatRow& mir_format();
const FormatRow& ll_format();
const FormatRow& aco_format();

/// Those that `gen` offers; the first is its default.
std::vector<const FormatRow*> generated_formats();

/// Whether a file in a folder is worth replaying.
bool is_case_file(const std::string& path);

} // namespace regproof::fuzz
