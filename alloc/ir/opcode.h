#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace regproof::ir {

/// What an instruction means; `docs/format.md` defines each. The predicates below rely on the
/// order.
enum class Opcode : uint8_t {
  opaque,

  mask_and,
  mask_andn2,
  mask_or,
  mask_save,

  lanes_begin,
  lanes_end,

  jump,
  branch,
  exit,

  phi,
  copy,
  create,
  split,
  extract,
  insert,
  spill,
  reload,

  s_mov,
  s_xor,
  s_not,
  s_cmp_lg,
  s_cselect,
  v_mov,
  v_xor,
  v_swap,
  v_alignbyte,
  v_perm,
  v_and,
  v_or,
  v_lshl,
  v_lshr,
  v_pk_mov,
  v_readlane,
  v_writelane,
  scratch_load,
  scratch_store,
};

constexpr auto kOpcodeNames = std::to_array<std::string_view>({
    "opaque",        "mask_and", "mask_andn2",  "mask_or",    "mask_save",   "lanes_begin",
    "lanes_end",     "jump",     "branch",      "exit",       "phi",         "copy",
    "create",        "split",    "extract",     "insert",     "spill",       "reload",
    "s_mov",         "s_xor",    "s_not",       "s_cmp_lg",   "s_cselect",   "v_mov",
    "v_xor",         "v_swap",   "v_alignbyte", "v_perm",     "v_and",       "v_or",
    "v_lshl",        "v_lshr",   "v_pk_mov",    "v_readlane", "v_writelane", "scratch_load",
    "scratch_store",
});
static_assert(kOpcodeNames.size() == static_cast<size_t>(Opcode::scratch_store) + 1);

constexpr std::string_view name_of(Opcode opcode) {
  return kOpcodeNames[static_cast<size_t>(opcode)];
}
constexpr bool is_mask_operation(Opcode opcode) {
  return opcode >= Opcode::mask_and && opcode <= Opcode::mask_save;
}
constexpr bool is_marker(Opcode opcode) {
  return opcode == Opcode::lanes_begin || opcode == Opcode::lanes_end;
}
constexpr bool is_terminator(Opcode opcode) {
  return opcode >= Opcode::jump && opcode <= Opcode::exit;
}
constexpr bool is_copy_like(Opcode opcode) {
  return opcode >= Opcode::phi && opcode <= Opcode::reload;
}
constexpr bool is_machine(Opcode opcode) {
  return opcode >= Opcode::s_mov;
}

} // namespace regproof::ir
