#pragma once

// Older versions of ACO include all of NIR, whose headers take long to generate, for these alone.
#include "ac_binary.h"
#include "compiler/shader_enums.h"
#include "util/bitscan.h"
#include "util/compiler.h"
#include "util/enum_operators.h"
#include "util/macros.h"
#include "util/ralloc.h"
#include "util/u_math.h"

#include <array>
#include <climits>
#include <cstdio>
#include <stdexcept>

struct nir_shader;

enum nir_selection_control {
  nir_selection_control_none,
  nir_selection_control_flatten,
  nir_selection_control_dont_flatten,
  nir_selection_control_divergent_always_taken,
};

enum glsl_sampler_dim { GLSL_SAMPLER_DIM_1D };
