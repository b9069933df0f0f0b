#pragma once

#include "verifier/prove/problem.h"
#include "verifier/prove/scanner.h"

#include <string>
#include <string_view>

// Copies as people type them; `docs/proving.md` has the syntax. Faults are `ir::InputError`s.
namespace regproof::fuzz {

/// Starts with every register live but scc.
class TypedCopy {
public:
  TypedCopy(const ir::Target& target, ir::RegisterCounts files);

  /// Such as `v0=v1, v1=v0` or `v0.l, s[2:3] <- v1.h, 7`.
  void read_entries(verifier::Scanner in);
  /// Lists of registers. What is named live stays so, whichever comes first.
  void read_dead(verifier::Scanner in);
  void read_live(verifier::Scanner in);

  /// Its registers are the copy's and those named live, and its unit is still to be chosen.
  [[nodiscard]] verifier::CopyProblem problem() const;

private:
  struct Written {
    ir::SourcePosition where;
    verifier::RegisterRange range;
    std::optional<verifier::Number> number;
  };

  Written read_register(verifier::Scanner& in) const;
  std::vector<Written> read_list(verifier::Scanner& in) const;
  void add_entry(const Written& to, const Written& from);
  void check_lanes(const ir::CopyEntry& entry, ir::SourcePosition where);

  verifier::CopyProblem problem_;
  std::vector<Written> live_;
  ir::RegisterSet destinations_;
  ir::RegisterSet whole_wave_;
  ir::RegisterSet per_lane_;
  bool writes_exec_ = false;
};

/// Joins the entries that continue each other within one register.
void merge_entries(ir::ParallelCopy& copy);

std::string print_entries(const ir::ParallelCopy& copy);

} // namespace regproof::fuzz
