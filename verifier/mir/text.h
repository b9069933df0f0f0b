#pragma once

#include "alloc/ir/input_error.h"
#include "verifier/mir/function.h"

#include <span>

// MIR files. What cannot be read, or lies outside the subset, throws `ir::InputError`.
namespace regproof::verifier::mir {

/// One function of a file, found but not yet read. It points into the file's text.
struct FunctionText {
  std::string_view name;
  std::string_view attributes;      ///< On its `define` line,
  std::string_view attribute_group; ///< and in the group that this line names.
  std::string_view registers;
  std::string_view stack;
  std::string_view machine_info;
  std::string_view head; ///< All from its name to its body.
  std::string_view body;
  uint32_t line = 0;
  uint32_t registers_line = 0;
  uint32_t body_line = 0;
  bool closed = false; ///< Something follows the document, so it was not cut short.
};

/// Whether the text is MIR, rather than another format that regproof reads.
bool is_mir(std::string_view text);

/// At least one, with distinct names.
std::vector<FunctionText> find_functions(std::string_view text);
/// Which opcodes and operands a function may have.
enum class Subset : uint8_t { generated, any };
Function read_function(const FunctionText& text, Subset subset = Subset::generated);
std::vector<Function> read_functions(std::string_view text);

/// Of a key that has its own line in `head`; empty if there is none.
std::string_view value_of(const FunctionText& text, std::string_view key);

/// What follows the first `key`, up to a blank, a quote or a comma; empty if there is no `key`.
std::string_view word_after(std::string_view text, std::string_view key);

/// What a file says of its processor, in a `target-cpu` attribute or else as `-mcpu=` in a comment.
/// Empty if it says nothing.
std::string_view stated_processor(std::string_view text);
/// Nothing if no processor is stated.
std::optional<ir::Target> stated_target(std::string_view text);

/// A file that llc reads, in which each function is a kernel that can spill.
std::string print_functions(std::span<const Function* const> functions);
std::string print_function(const Function& function);
std::string print_instruction(const Function& function, const Instruction& instruction);

} // namespace regproof::verifier::mir
