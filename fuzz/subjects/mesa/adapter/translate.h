#pragma once

#include "fuzz/subjects/mesa/adapter/versions.h"

namespace regproof::fuzz::mesa {

/// Comes before the first job, so that what it keeps lies outside the arena.
void learn_opcodes();

/// Fills a new program with the job's shader. It gives up on what this version lacks.
void translate(const CompileJob& job, aco::Program& program, ac_shader_config& config);

} // namespace regproof::fuzz::mesa
