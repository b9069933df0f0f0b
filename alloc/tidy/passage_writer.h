#pragma once

#include "alloc/tidy/passage_reader.h"
#include "alloc/tidy/routes.h"

namespace regproof::alloc {

/// Writes solutions of passages back into their program, which stays as it is until the end.
class PassageWriter {
public:
  void reset(Program& assigned);
  /// Each passage comes before those that were added earlier.
  void add(const Passage& passage, const PassageOrigin& origin, const Routes& routes);
  void finish();

private:
  /// An instruction of `added_` goes before one of the program.
  struct Insertion {
    uint32_t before;
    uint32_t passage; ///< One may end where the next begins.
    uint32_t added;
  };

  void add_instruction(Opcode opcode, uint32_t before);
  [[nodiscard]] Operand located(AtomId id, unsigned reg) const;
  void write_top(const PassageOrigin::Top& top);
  void write_gap(unsigned cell);

  Program* program_ = nullptr;
  const Passage* passage_ = nullptr;
  const PassageOrigin* origin_ = nullptr;
  const Routes* routes_ = nullptr;
  uint32_t passages_ = 0;
  std::vector<std::pair<Location*, Location>> relocations_;
  std::vector<bool> is_dissolved_; ///< Per instruction.
  Program added_;
  std::vector<Insertion> insertions_;
  Program rebuilt_;
};

} // namespace regproof::alloc
