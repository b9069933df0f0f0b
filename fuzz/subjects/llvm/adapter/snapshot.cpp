#include "fuzz/subjects/llvm/adapter/snapshot.h"

#include <llvm/CodeGen/MachineFrameInfo.h>
#include <llvm/CodeGen/MachineRegisterInfo.h>
#include <llvm/CodeGen/TargetFrameLowering.h>
#include <llvm/CodeGen/TargetInstrInfo.h>
#include <llvm/CodeGen/TargetRegisterInfo.h>
#include <llvm/CodeGen/TargetSubtargetInfo.h>
#include <llvm/CodeGen/VirtRegMap.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Function.h>
#include <llvm/Target/TargetMachine.h>

#include <map>

namespace regproof::plugin {
namespace {

using namespace llvm;

/// The registers of one dword that `has`, as in `s0-3 s32 v40-255`.
template <class Has> std::string print_registers(const TargetRegisterInfo& registers, Has has) {
  static const auto dwords = [&registers] {
    std::map<std::pair<char, unsigned>, MCRegister> found;
    for (unsigned id = 1; id < registers.getNumRegs(); ++id) {
      const StringRef name = registers.getName(id);
      unsigned number = 0;
      if (name.drop_front().starts_with("GPR") && !name.drop_front(4).getAsInteger(10, number) &&
          number < 256) {
        found[{toLower(name[0]), number}] = id;
      } else if (name == "VCC_LO" || name == "VCC_HI") {
        found[{'s', name == "VCC_LO" ? 106 : 107}] = id;
      }
    }
    return std::vector<std::pair<std::pair<char, unsigned>, MCRegister>>(found.begin(),
                                                                         found.end());
  }();
  std::string text;
  for (size_t first = 0, end = 1; first < dwords.size(); first = end++) {
    if (has(dwords[first].second)) {
      const auto [file, number] = dwords[first].first;
      while (end < dwords.size() && dwords[end].first.first == file && has(dwords[end].second)) {
        ++end;
      }
      text += (text.empty() ? "" : " ") + (file + utostr(number)) + '-' +
              utostr(dwords[end - 1].first.second);
    }
  }
  return text;
}

/// Fit for a line of YAML, or for a pair of quotes.
std::string plain(StringRef text) {
  std::string escaped;
  for (const char c : text) {
    escaped += isPrint(c) && !StringRef("\"'\\;#").contains(c) ? std::string(1, c)
                                                               : '\\' + toHex(StringRef(&c, 1));
  }
  return escaped;
}

class BodyPrinter {
public:
  BodyPrinter(const MachineFunction& function, const VirtRegMap* assignment,
              const UndefinedParts& undefined)
      : function_(function), assignment_(assignment), undefined_(undefined),
        instructions_(*function.getSubtarget().getInstrInfo()),
        registers_(*function.getSubtarget().getRegisterInfo()),
        has_class_(function.getRegInfo().getNumVirtRegs()) {
    for (const auto& substitution : function.DebugValueSubstitutions) {
      replaced_[substitution.Dest.first] = substitution.Src.first;
    }
  }

  std::string print() && {
    out_ << "body: |\n";
    for (const MachineBasicBlock& block : function_) {
      out_ << "  bb." << block.getNumber() << ":\n    successors:";
      for (const MachineBasicBlock* successor : block.successors()) {
        out_ << " %bb." << successor->getNumber() << ',';
      }
      if (block.isEntryBlock()) {
        out_ << "\n    liveins:";
        for (const auto& live : block.liveins_dbg()) {
          out_ << " $" << lower(registers_.getName(live.PhysReg)) << ',';
        }
      }
      out_ << '\n';
      // Before the terminators, exec still has the lanes that take any of the edges.
      const auto terminators = block.getFirstTerminator().getInstrIterator();
      print(make_range(block.instr_begin(), terminators));
      print_not_live(undefined_.leaving(block));
      print(make_range(terminators, block.instr_end()));
    }
    out_ << "...\n";
    return std::move(text_);
  }

private:
  /// LLVM's names are constants, so their addresses identify them.
  static StringRef lower(const char* name) {
    static std::map<const char*, std::string> names;
    std::string& known = names[name];
    return known.empty() ? known = StringRef(name).lower() : known;
  }

  void print_not_live(const UndefinedParts::Parts& all) {
    for (const auto& [named, parts] : all) {
      const TargetRegisterClass* type = function_.getRegInfo().getRegClass(named);
      SmallVector<unsigned> indices;
      if (parts == type->getLaneMask()) {
        indices.push_back(0);
      } else if (!registers_.getCoveringSubRegIndexes(type, parts, indices)) {
        continue;
      }
      for (const unsigned index : indices) {
        out_ << "    %" << named.virtRegIndex() << (index == 0 ? "" : ".")
             << (index == 0 ? "" : registers_.getSubRegIndexName(index)) << ':'
             << lower(registers_.getRegClassName(type)) << " = IMPLICIT_DEF &\"not live\" ;\n";
      }
    }
  }

  void print(iterator_range<MachineBasicBlock::const_instr_iterator> instructions) {
    for (const MachineInstr& instruction : instructions) {
      if (is_printed(instruction)) {
        print_not_live(undefined_.at(instruction));
        print(instruction);
      }
    }
  }

  void print(const MachineInstr& instruction) {
    const auto operands = instruction.operands();
    const auto* uses = find_if(operands, [](const MachineOperand& operand) {
      return !operand.isReg() || !operand.isDef() || operand.isImplicit();
    });
    out_ << "    ";
    for (const auto* def = operands.begin(); def != uses; ++def) {
      print(*def, true);
      out_ << (def + 1 == uses ? " = " : ", ");
    }
    out_ << instructions_.getName(instruction.getOpcode());
    const char* separator = " ";
    for (const auto* use = uses; use != operands.end(); ++use) {
      out_ << std::exchange(separator, ", ");
      print(*use, false);
    }
    // An instruction that the two-address pass has made anew keeps the identity of the old one.
    unsigned number = instruction.peekDebugInstrNum();
    for (auto older = replaced_.find(number); older != replaced_.end();
         older = replaced_.find(number)) {
      number = older->second;
    }
    if (number != 0) {
      out_ << separator << "debug-instr-number " << number;
    }
    out_ << (instruction.isBundledWithSucc() && !instruction.isBundledWithPred() ? " {" : "");
    print_facts(instruction);
    out_ << (instruction.isBundledWithPred() && !instruction.isBundledWithSucc() ? "\n    }\n"
                                                                                 : "\n");
  }

  [[nodiscard]] bool fits(const MachineOperand& operand, const TargetRegisterClass& wanted) const {
    if (operand.getReg().isPhysical()) {
      return wanted.contains(operand.getReg());
    }
    const TargetRegisterClass* type = function_.getRegInfo().getRegClassOrNull(operand.getReg());
    return type == nullptr ||
           (operand.getSubReg() != 0
                ? registers_.getMatchingSuperRegClass(type, &wanted, operand.getSubReg())
                : registers_.getCommonSubClass(type, &wanted)) != nullptr;
  }

  /// A load of memory that never changes may be repeated, even if it may not be speculated.
  static bool reads_what_may_change(const MachineInstr& instruction) {
    return instruction.mayLoad() && !instruction.isDereferenceableInvariantLoad() &&
           (instruction.hasOrderedMemoryRef() ||
            !all_of(instruction.memoperands(), std::mem_fn(&MachineMemOperand::isInvariant)));
  }

  void print_access(const MachineInstr& instruction) {
    const bool reads = reads_what_may_change(instruction);
    out_ << (reads ? " reads" : "") << (instruction.mayStore() ? " writes" : "");
    if (!instruction.hasOneMemOperand() || (!reads && !instruction.mayStore())) {
      return;
    }
    // From there on are buffers and images, whose pointer is only a part of the address.
    constexpr unsigned kFirstSpaceOfResources = 7;
    constexpr uint64_t kLargest = 128;
    const MachineMemOperand& access = **instruction.memoperands_begin();
    const LocationSize size = access.getSize();
    if (access.getValue() != nullptr && !isa<UndefValue>(access.getValue()) &&
        access.getAddrSpace() < kFirstSpaceOfResources &&
        isUInt<31>(static_cast<uint64_t>(access.getOffset())) && size.isPrecise() &&
        size.getValue() <= kLargest) {
      out_ << " at " << pointers_.try_emplace(access.getValue(), pointers_.size() + 1).first->second
           << ' ' << access.getOffset() << ' ' << size.getValue().getFixedValue();
    }
  }

  void print_facts(const MachineInstr& instruction) {
    // The scheduler gathers exports and sorts them on purpose.
    const bool is_export = instructions_.getName(instruction.getOpcode()).starts_with("EXP");
    const bool is_ordered = !is_export && instructions_.isGlobalMemoryObject(&instruction);
    const bool is_pure = instruction.getDesc().isRematerializable() && !is_ordered &&
                         !instruction.mayStore() && !reads_what_may_change(instruction);
    const bool is_removable = instruction.wouldBeTriviallyDead() ||
                              (instruction.isInlineAsm() && !instruction.hasUnmodeledSideEffects());
    out_ << " ;" << (is_pure ? " pure" : "") << (is_removable ? " removable" : "")
         << (is_ordered ? " ordered" : "");
    if (!is_export) {
      print_access(instruction);
    }
    for (const MachineOperand& operand : instruction.operands()) {
      // Selection may hand assembly a VGPR for an SGPR, which is then no fault of the allocator's.
      if (!operand.isReg() || !operand.getReg() || operand.isImplicit() ||
          (operand.getReg().isVirtual() && !instruction.isInlineAsm())) {
        continue;
      }
      const TargetRegisterClass* wanted =
          instruction.getRegClassConstraint(operand.getOperandNo(), &instructions_, &registers_);
      if (wanted != nullptr && !fits(operand, *wanted)) {
        out_ << " outside " << operand.getOperandNo() << ' '
             << lower(registers_.getRegClassName(wanted));
        return;
      }
    }
  }

  void print(const MachineOperand& operand, bool leads) {
    if (operand.isReg()) {
      print_register(operand, leads);
    } else if (operand.isImm() && operand.getParent()->isOperandSubregIdx(operand.getOperandNo())) {
      out_ << "%subreg." << registers_.getSubRegIndexName(static_cast<unsigned>(operand.getImm()));
    } else if (operand.isImm()) {
      out_ << operand.getImm();
    } else if (operand.isMBB()) {
      out_ << "%bb." << operand.getMBB()->getNumber();
    } else if (operand.isFI() && operand.getIndex() >= 0) {
      out_ << "%stack." << operand.getIndex();
    } else if (operand.isRegMask()) {
      out_ << "clobbers(" << print_registers(registers_, [&](MCRegister dword) {
        return operand.clobbersPhysReg(dword);
      }) << ')';
    } else {
      std::string text;
      raw_string_ostream stream(text);
      if (operand.isSymbol() && operand.getParent()->isInlineAsm()) {
        stream << operand.getSymbolName();
      } else if (!operand.isMetadata()) { // To print that, LLVM numbers the whole module.
        operand.print(stream, &registers_);
      }
      out_ << "&\"" << plain(text) << '"';
    }
  }

  /// So a wrong assignment shows at the allocator that made it, and not at the rewriter.
  [[nodiscard]] Register assigned(const MachineOperand& operand) const {
    const Register named = operand.getReg();
    if (assignment_ == nullptr || !named.isVirtual() || !assignment_->hasPhys(named)) {
      return named;
    }
    const MCRegister whole = assignment_->getPhys(named);
    return operand.getSubReg() == 0 ? whole : registers_.getSubReg(whole, operand.getSubReg());
  }

  void print_register(const MachineOperand& operand, bool leads) {
    if (operand.isImplicit()) {
      out_ << (operand.isDef() ? "implicit-def " : "implicit ");
    } else if (operand.isDef() && !leads) {
      out_ << "def ";
    }
    const Register named = assigned(operand);
    const bool is_rewritten = named != operand.getReg();
    out_ << (operand.isUndef() && !(is_rewritten && operand.isDef()) ? "undef " : "")
         << (operand.isEarlyClobber() ? "early-clobber " : "");
    if (!named.isVirtual()) {
      out_ << (operand.isDead() && !is_rewritten ? "dead " : "")
           << (operand.isKill() && !is_rewritten ? "killed $" : "$")
           << (named ? lower(registers_.getName(named)) : "noreg");
    } else {
      out_ << '%' << named.virtRegIndex();
      if (operand.getSubReg() != 0) {
        out_ << '.' << registers_.getSubRegIndexName(operand.getSubReg());
      }
      const TargetRegisterClass* type = function_.getRegInfo().getRegClassOrNull(named);
      if (type != nullptr && !has_class_.test(named.virtRegIndex())) {
        has_class_.set(named.virtRegIndex());
        out_ << ':' << lower(registers_.getRegClassName(type));
      }
    }
    if (operand.isTied() && operand.isUse()) {
      out_ << "(tied-def " << operand.getParent()->findTiedOperandIdx(operand.getOperandNo())
           << ')';
    }
  }

  const MachineFunction& function_;
  const VirtRegMap* assignment_;
  const UndefinedParts& undefined_;
  const TargetInstrInfo& instructions_;
  const TargetRegisterInfo& registers_;
  BitVector has_class_;
  DenseMap<unsigned, unsigned> replaced_;
  DenseMap<const Value*, unsigned> pointers_;
  std::string text_;
  raw_string_ostream out_{text_};
};

} // namespace

bool is_printed(const MachineInstr& instruction) {
  return instruction.isBundled() ||
         (!instruction.isDebugInstr() && !instruction.isCFIInstruction());
}

std::string print_preserved(const MachineFunction& function) {
  const TargetRegisterInfo& registers = *function.getSubtarget().getRegisterInfo();
  const MachineRegisterInfo& uses = function.getRegInfo();
  // Where LLVM sees all the callers, it tells them what is clobbered, and saves nothing.
  const bool saves = !function.getTarget().Options.EnableIPRA ||
                     !TargetFrameLowering::isSafeForNoCSROpt(function.getFunction());
  const MCPhysReg* const callee_saved = uses.getCalleeSavedRegs();
  return "preserved: " +
         print_registers(
             registers,
             [&](MCRegister dword) {
               const StringRef name = registers.getName(dword);
               bool is_saved = name == "SGPR30" || name == "SGPR31"; // The return address.
               for (const MCPhysReg* saved = callee_saved; saves && *saved != 0; ++saved) {
                 is_saved |= *saved == dword;
               }
               return is_saved && name.starts_with("SGPR") && !uses.isReserved(dword);
             }) +
         '\n';
}

std::string print_head(const MachineFunction& function, StringRef pass) {
  const TargetSubtargetInfo& target = function.getSubtarget();
  const MachineRegisterInfo& uses = function.getRegInfo();
  std::string text;
  raw_string_ostream out(text);
  out << "---\nname: "
      << (function.getName().empty() ? '@' + utostr(function.getFunctionNumber())
                                     : plain(function.getName()))
      << "\nafter: " << pass << "\nprocessor: " << target.getCPU()
      << "\ngfx8: " << (target.checkFeatures("+gfx8-insts") ? "true" : "false")
      << "\nwave: " << (target.checkFeatures("+wavefrontsize32") ? 32 : 64) << "\nreserved: "
      << print_registers(
             *target.getRegisterInfo(),
             [&](MCRegister dword) { return uses.reservedRegsFrozen() && uses.isReserved(dword); })
      << "\nstack:\n";
  const MachineFrameInfo& frame = function.getFrameInfo();
  for (int slot = 0; slot < frame.getObjectIndexEnd(); ++slot) {
    if (!frame.isDeadObjectIndex(slot)) {
      out << "  - { id: " << slot
          << ", type: " << (frame.isSpillSlotObjectIndex(slot) ? "spill-slot" : "default")
          << ", size: " << frame.getObjectSize(slot) << " }\n";
    }
  }
  return text;
}

std::string print_body(const MachineFunction& function, const VirtRegMap* assignment,
                       const UndefinedParts& undefined) {
  return BodyPrinter(function, assignment, undefined).print();
}

} // namespace regproof::plugin
