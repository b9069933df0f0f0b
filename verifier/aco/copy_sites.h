#pragma once

#include "alloc/ir/parallel_copy.h"
#include "verifier/aco/dump.h"
#include "verifier/aco/listing.h"

namespace regproof::verifier::aco {

/// One parallel copy that ACO has to lower: a copy-like line, or the phis of an edge.
struct CopySite {
  enum class Kind : uint8_t {
    parallel,
    of_lanes,   ///< `p_spill` or `p_reload`. It has no entries.
    of_address, ///< A sample puts operands over the start of its linear one. The lowering says
                ///< where.
  };

  Kind kind = Kind::parallel;
  /// Counts the lines after allocation. Phis are copied before the line that this names.
  uint32_t line = 0;
  ir::SourcePosition position;
  std::string_view opcode;
  std::vector<Item> results;
  std::vector<Item> operands; ///< With the size of each constant.
  bool is_of_phis = false;
  bool has_open_constant = false; ///< The dump leaves a width or an extension open.

  /// What it must do: the entries that move something that is read later. Any SGPR that holds no
  /// live value is dead, which judges the scratch register and scc that ACO chooses unseen. Of the
  /// VGPRs, only those that the copy names have dead bytes.
  ir::ParallelCopy copy;
  std::vector<ir::CopyEntry> dead_entries; ///< Those that move what nothing reads.
  std::vector<ir::Location> booleans;      ///< The sources that are 0 or 1.

  /// Whether each byte is at its destination already, dead bytes too.
  [[nodiscard]] bool moves_nothing() const {
    return kind == Kind::parallel && copy.entries.empty() && dead_entries.empty();
  }
  /// In ACO's syntax, on one line.
  [[nodiscard]] std::string describe() const;
};

/// In order. `shader` has the verdict on `after`. Like ACO's own later passes,
/// this goes by names. So, if there is no finding yet, it adds one if two live temporaries share a
/// byte, even one that holds what both of them should.
std::vector<CopySite> find_copy_sites(const Listing& after, const Temporaries& temporaries,
                                      PhiCopies place, CheckedShader& shader);

} // namespace regproof::verifier::aco
