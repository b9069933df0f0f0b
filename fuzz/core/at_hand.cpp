#include "fuzz/core/at_hand.h"

namespace regproof::fuzz {
namespace {

std::function<void(const ir::Program&)>& program_listener() {
  static std::function<void(const ir::Program&)> listener = [](const ir::Program&) {};
  return listener;
}

} // namespace

void listen_for_programs(std::function<void(const ir::Program&)> listener) {
  program_listener() = std::move(listener);
}

void announce_program(const ir::Program& program) {
  program_listener()(program);
}

} // namespace regproof::fuzz
