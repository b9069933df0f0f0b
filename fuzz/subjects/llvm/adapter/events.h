#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/CodeGen/MachineFunction.h>

#include <string>

namespace regproof::plugin {

/// Tells what each pass has done, by the kinds of instructions of which it leaves more or fewer. A
/// kind is an opcode, the form of its operands, and the kind of mask that it runs under.
class EventLog {
public:
  void begin(const llvm::MachineFunction& function);
  void add(const llvm::MachineFunction& function, llvm::StringRef pass);

  /// A word for each, such as `greedy,2+SI_SPILL_V32_RESTORE/wl`.
  [[nodiscard]] const std::string& text() const { return text_; }

private:
  llvm::DenseMap<unsigned, int> counts_;
  std::string text_;
};

} // namespace regproof::plugin
