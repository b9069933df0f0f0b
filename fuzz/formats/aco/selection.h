#pragma once

#include "fuzz/formats/aco/case.h"

namespace regproof::fuzz::mesa {

/// The blocks, phis and branches that one version's instruction selection would make of a case.
/// Temporaries keep their numbers. A phi that nothing reads is left out, as NIR would.
SelectedShader select_instructions(ShaderCase shader, const Dialect& dialect);

/// The results of `p_startpgm`, each in its register. Before gfx9 the first two are the driver's,
/// by which spills reach scratch memory, and have no id.
std::vector<Reference> pinned_arguments(const ShaderCase& shader);

} // namespace regproof::fuzz::mesa
