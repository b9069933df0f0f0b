#include "fuzz/harness/program_image.h"

#include "alloc/ir/structure.h"

#include <algorithm>

namespace regproof::fuzz {
namespace {

/// `pass` writes or reads one table, and says whether it could.
template <class Program, class Pass> bool pass_tables(Program& program, Pass pass) {
  return pass(program.values) && pass(program.blocks) && pass(program.instructions) &&
         pass(program.all_results) && pass(program.all_operands) && pass(program.all_forms) &&
         pass(program.all_placements) && std::ranges::all_of(program.names, pass);
}

struct Preamble {
  ir::Header header;
  size_t names = 0;
};

} // namespace

size_t write_image(const ir::Program& program, std::span<char> room) {
  size_t used = 0;
  const auto put = [&](const auto* from, size_t count) {
    const std::string_view bytes(reinterpret_cast<const char*>(from), count * sizeof *from);
    if (bytes.size() > room.size() - used) {
      return false;
    }
    used += bytes.copy(room.data() + used, bytes.size());
    return true;
  };
  const Preamble preamble{program.header, program.names.size()};
  const bool fits = put(&preamble, 1) && pass_tables(program, [&put](const auto& table) {
                      const size_t count = table.size();
                      return put(&count, 1) && put(table.data(), count);
                    });
  return fits ? used : 0;
}

std::optional<ir::Program> read_image(std::string_view image) {
  const auto take = [&image](auto* to, size_t count) {
    const size_t bytes = count * sizeof *to;
    if (bytes > image.size()) {
      return false;
    }
    image.remove_prefix(image.copy(reinterpret_cast<char*>(to), bytes));
    return true;
  };
  Preamble preamble;
  if (!take(&preamble, 1) || preamble.names > image.size()) {
    return std::nullopt;
  }
  ir::Program program;
  program.header = preamble.header;
  program.names.resize(preamble.names);
  const bool is_whole = pass_tables(program, [&](auto& table) {
    size_t count = 0;
    if (!take(&count, 1) || count > image.size() / sizeof table[0]) {
      return false;
    }
    table.resize(count);
    return take(table.data(), count);
  });
  if (!is_whole) {
    return std::nullopt;
  }
  program.link();
  return ir::check_structure(program) ? std::nullopt : std::optional(std::move(program));
}

} // namespace regproof::fuzz
