// Stands in for the one function of Mesa's whose result the spiller puts into its code. Versions
// without this header make the descriptor themselves.
#if __has_include("ac_descriptors.h")
#include "ac_descriptors.h"

/// For the spiller, before gfx9. These are the fields that say where each lane's dwords go.
void ac_build_buffer_descriptor(const amd_gfx_level /*level*/, const ac_buffer_state* state,
                                uint32_t desc[4]) {
  desc[2] = state->size;
  desc[3] = static_cast<uint32_t>(state->element_size << 19 | state->index_stride << 21 |
                                  state->add_tid << 23);
}
#endif
