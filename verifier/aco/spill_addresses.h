#pragma once

#include "verifier/aco/stages.h"

namespace regproof::verifier::aco {

/// Finds the slot that a load or a store of the spiller's reaches.
class SpillAddresses {
public:
  /// `listing` is the program after spilling, with so many temporaries.
  SpillAddresses(const Spilling& spilling, const ir::Target& target, const Listing& listing,
                 size_t temporaries, CheckedShader& shader);

  /// If there is none, `shader` has got a finding, or a remark that the line is not judged.
  std::optional<ir::Location> slot_of(const Line& line);

private:
  [[nodiscard]] const Line* definition_of(const Item& item) const;
  [[nodiscard]] std::optional<int64_t> constant_in(const Item& item) const;
  [[nodiscard]] bool is_wave_offset(const Item& item) const;
  [[nodiscard]] unsigned wave_offsets_in(const Item& item, unsigned depth) const;
  [[nodiscard]] std::optional<int64_t> base_of(const Line& line) const;
  [[nodiscard]] std::string_view fault_in_sharing(const Line& line) const;
  std::nullopt_t report(std::string_view kind, std::string_view message, const Line& line);

  const Spilling& spilling_;
  const ir::Target& target_;
  const Listing& listing_;
  CheckedShader& shader_;
  std::vector<const Line*> definitions_; ///< By temporary.
};

} // namespace regproof::verifier::aco
