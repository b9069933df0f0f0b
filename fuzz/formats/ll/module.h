#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

// LLVM IR as lines of text, of which only the names and the shape of the graph are understood. That
// is enough to edit any module and keep it valid, a user's own too.
namespace regproof::fuzz::ll {

constexpr size_t kNowhere = std::string_view::npos;

struct Block {
  std::string label;              ///< With its `%`.
  std::vector<std::string> lines; ///< Phis first, and a terminator last.
};

struct Function {
  std::string head; ///< From `define` to before the `{`.
  std::vector<Block> blocks;

  /// With its `@`.
  [[nodiscard]] std::string_view name() const;
  [[nodiscard]] size_t instruction_count() const;
};

struct Module {
  std::vector<std::string> options; ///< Of its RUN line.
  std::vector<std::string> others;  ///< The lines outside functions, but for comments.
  std::vector<Function> functions;

  [[nodiscard]] size_t instruction_count() const;
};

/// Nothing unless it has a function, laid out as LLVM prints one.
std::optional<Module> parse_module(std::string_view text);

/// Its first line is the RUN line. Declarations that nothing uses are left out.
std::string print_module(const Module& module);
/// Likewise, without that line.
std::string print_definitions(const Module& module);

/// Whether it is one function that needs only declarations, so that many fit into one module.
bool is_self_contained(const Module& module);

/// The local names in a line, each with its `%`. They point into it.
std::vector<std::string_view> names_in(std::string_view line);
/// Empty if it has none.
std::string_view result_of(std::string_view line);
/// Empty if it is not known.
std::string type_of_result(std::string_view line);
void replace_name(std::string& line, std::string_view name, std::string_view by);

/// Cuts at the commas outside all brackets and quotes, and trims each part.
std::vector<std::string> split_list(std::string_view list);

struct Phi {
  std::string start;                                       ///< Up to its first entry.
  std::vector<std::pair<std::string, std::string>> inputs; ///< Each value with its block.

  [[nodiscard]] std::string print() const;
};
std::optional<Phi> as_phi(std::string_view line);

/// The number of an attribute such as `"amdgpu-num-vgpr"="8"` in the head.
std::optional<unsigned> cap_of(const Function& function, std::string_view attribute);
void set_cap(Function& function, std::string_view attribute, std::optional<unsigned> cap);

constexpr std::string_view kVgprCap = "amdgpu-num-vgpr";
constexpr std::string_view kSgprCap = "amdgpu-num-sgpr";

} // namespace regproof::fuzz::ll
