#include "alloc/lower/dword_copy.h"

namespace regproof::alloc::lowering {
namespace {

constexpr unsigned kWholeRegister = 0xF;

} // namespace

bool DwordSetting::is_dead(Location reg) const {
  return dead->bytes_of_register(reg) == kWholeRegister;
}

bool may_touch(Location reg, ir::RegisterCounts files) {
  if (reg.space() == ir::Space::vgpr) {
    return reg.dword() < files.vgprs;
  }
  return reg.dword() < files.sgprs || ir::is_vcc(reg) || reg == ir::kM0;
}

Location find_spare(const ir::RegisterSet& spare, ir::Space file, ir::RegisterCounts files,
                    unsigned size) {
  const auto usable = [&](Location reg) {
    return spare.bytes_of_register(reg) == kWholeRegister && may_touch(reg, files);
  };
  const unsigned end = file == ir::Space::vgpr ? files.vgprs * kDwordBytes : ir::kExec.byte();
  for (Location reg(file, 0); reg.byte() + size <= end; reg = reg + size) {
    if (usable(reg) && usable(reg + (size - kDwordBytes))) {
      return reg;
    }
  }
  return {};
}

} // namespace regproof::alloc::lowering
