#pragma once

#include "verifier/aco/dump.h"
#include "verifier/aco/listing.h"

// From the text of a dump to its listings.
namespace regproof::verifier::aco {

/// Where what is read goes.
struct Reading {
  Temporaries& temporaries;
  Listing& listing;
  Remarks& remarks;
};

/// Whether the text starts with a register class, such as `v2b:`, but not `s_nop` or `offset:`.
bool at_register_class(const ir::Cursor& text);

/// Appends the instruction at the cursor.
void read_line(ir::Cursor text, const Reading& reading);

/// From Mesa 26.0, a long `p_parallelcopy` has one `result = operand` on each of the lines below
/// it. If the text is such a line, this adds it to the last instruction.
bool read_copy_entry(ir::Cursor text, const Reading& reading);

/// Reads the program under `heading`, which the shader must have. `constant_sizes` has the bytes of
/// each constant operand in turn, or is empty.
Listing read_listing(const ShaderText& shader, std::string_view heading, Temporaries& temporaries,
                     Remarks& remarks, std::span<const uint8_t> constant_sizes = {});

} // namespace regproof::verifier::aco
