// Puts a pass that only looks behind each pass from SSA to the first machine-cp, and prints the
// function there to standard output. It judges nothing, and leaves the code as it would have been.
#include "fuzz/subjects/llvm/adapter/events.h"
#include "fuzz/subjects/llvm/adapter/snapshot.h"

#include <llvm/CodeGen/MachineFunctionPass.h>
#include <llvm/CodeGen/MachineInstrBuilder.h>
#include <llvm/CodeGen/TargetInstrInfo.h>
#include <llvm/CodeGen/TargetPassConfig.h>
#include <llvm/CodeGen/TargetSubtargetInfo.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/PassInfo.h>
#include <llvm/PassRegistry.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Target/RegisterTargetPassConfigCallback.h>

#include <utility>

namespace regproof::plugin {
namespace {

using namespace llvm;

cl::list<std::string>
    functions_in_full("regproof-every-pass",
                      cl::desc("Print the function of this number after every pass"),
                      cl::CommaSeparated);
cl::opt<bool> starts_with_input("regproof-mir-input",
                                cl::desc("The input is MIR, and may be the reference"));
cl::list<std::string> run_passes("regproof-run-passes",
                                 cl::desc("What each regproof-observe of -run-pass follows"),
                                 cl::CommaSeparated);
cl::opt<bool> prints_events("regproof-events", cl::desc("Say what each pass has done"));
cl::list<std::string> marks("regproof-mark",
                            cl::desc("FUNCTION:RANK:TEXT puts a comment before that instruction"));

/// The first two are the last passes in SSA form, without optimisation and with it.
constexpr const char* kPasses[] = {"localstackalloc",
                                   "amdgpu-prepare-agpr-alloc",
                                   "detect-dead-lanes",
                                   "dead-mi-elimination",
                                   "init-undef",
                                   "processimpdefs",
                                   "unreachable-mbb-elimination",
                                   "si-opt-vgpr-liverange",
                                   "phi-node-elimination",
                                   "si-lower-control-flow",
                                   "twoaddressinstruction",
                                   "register-coalescer",
                                   "rename-independent-subregs",
                                   "rewrite-partial-reg-uses",
                                   "machine-scheduler",
                                   "amdgpu-pre-ra-optimizations",
                                   "si-wqm",
                                   "si-optimize-exec-masking-pre-ra",
                                   "si-form-memory-clauses",
                                   "amdgpu-pre-ra-long-branch-reg",
                                   "greedy",
                                   "regallocfast",
                                   "regallocbasic",
                                   "virtregrewriter",
                                   "stack-slot-coloring",
                                   "si-lower-sgpr-spills",
                                   "si-pre-allocate-wwm-regs",
                                   "si-lower-wwm-copies",
                                   "amdgpu-reserve-wwm-regs",
                                   "amdgpu-nsa-reassign",
                                   "amdgpu-rewrite-agpr-copy-mfma",
                                   "amdgpu-mark-last-scratch-load",
                                   "machine-cp"};
constexpr const char* kInput = "input";

/// Gives instructions their identity, and takes it away again.
class Numbering {
public:
  void begin(MachineFunction& function) {
    own_numbers_ = function.DebugInstrNumberingCount;
    own_substitutions_ = function.DebugValueSubstitutions.size();
    extend(function);
  }

  /// What only moves data is followed by its meaning, and needs none.
  static void extend(MachineFunction& function) {
    for (MachineBasicBlock& block : function) {
      for (MachineInstr& instruction : block.instrs()) {
        if (!instruction.isTransient() && !instruction.isBundle()) {
          instruction.getDebugInstrNum();
        }
      }
    }
  }

  void end(MachineFunction& function) {
    for (MachineBasicBlock& block : function) {
      for (MachineInstr& instruction : block.instrs()) {
        if (instruction.peekDebugInstrNum() > own_numbers_) {
          instruction.dropDebugNumber();
        }
      }
    }
    function.DebugValueSubstitutions.truncate(own_substitutions_);
    function.setDebugInstrNumberingCount(own_numbers_);
  }

private:
  unsigned own_numbers_ = 0;
  size_t own_substitutions_ = 0;
};

/// The rank is that in the last snapshot. A comment is inline assembly, so it may change how later
/// passes order the code around it.
void add_marks(MachineFunction& function) {
  size_t rank = 0;
  for (MachineBasicBlock& block : function) {
    for (MachineInstr& instruction : block.instrs()) {
      if (!is_printed(instruction)) {
        continue;
      }
      const std::string key = utostr(function.getFunctionNumber()) + ':' + utostr(rank++) + ':';
      for (StringRef mark : marks) {
        if (mark.consume_front(key)) {
          BuildMI(block,
                  instruction.isTerminator()
                      ? block.getFirstTerminator()
                      : MachineBasicBlock::iterator(getBundleStart(instruction.getIterator())),
                  DebugLoc(), function.getSubtarget().getInstrInfo()->get(TargetOpcode::INLINEASM))
              .addExternalSymbol(function.createExternalSymbolName(mark))
              .addImm(InlineAsm::Extra_HasSideEffects);
        }
      }
    }
  }
}

/// The observers, in the order in which they run, and what they hand on to each other.
class Span {
public:
  size_t add(StringRef pass) {
    passes_.push_back(pass);
    return passes_.size() - 1;
  }
  [[nodiscard]] size_t size() const { return passes_.size(); }

  void observe(size_t index, MachineFunction& function, const VirtRegMap* assignment,
               const LiveIntervals* intervals) {
    const auto is_start = [](StringRef pass) {
      return pass == kInput || pass == kPasses[0] || pass == kPasses[1];
    };
    const size_t first =
        run_passes.empty()
            ? static_cast<size_t>(passes_.rend() - find_if(reverse(passes_), is_start) - 1)
            : 0;
    const size_t last = std::min(static_cast<size_t>(find(passes_, "machine-cp") - passes_.begin()),
                                 passes_.size() - 1);
    if (index < first || index > last || first == last) {
      return;
    }
    if (index == first) {
      numbering_.begin(function);
    }
    if (prints_events) {
      index == first ? events_.begin(function) : events_.add(function, label(index));
    }
    const bool is_wanted =
        functions_in_full.empty()
            ? index == first || index == last
            : is_contained(functions_in_full, utostr(function.getFunctionNumber()));
    // si-wqm changes the meaning on purpose. Where it acts, the check starts again behind it.
    const bool precedes_wqm = index != last && passes_[index + 1] == "si-wqm";
    const bool is_wqm = passes_[index] == "si-wqm";
    // After each pass they show which one has left a wrong interval. In the first snapshot, nothing
    // would check them.
    const bool traces_intervals =
        is_wanted && index != first && index != last && !awaits_rewriter(index);
    UndefinedParts undefined(function,
                             precedes_wqm || is_wqm || traces_intervals ? intervals : nullptr);
    if (is_wqm) {
      undefined.limit_edges_to(undefined_before_wqm_);
    }
    if (precedes_wqm) {
      undefined_before_wqm_ = undefined;
      before_wqm_ = print_body(function, nullptr, undefined);
      head_before_wqm_ =
          is_wanted || !functions_in_full.empty() ? "" : print_head(function, label(index));
    }
    const bool starts_anew = is_wqm && print_body(function, nullptr, undefined) != before_wqm_;
    if (starts_anew) {
      outs() << head_before_wqm_ << (head_before_wqm_.empty() ? "" : before_wqm_);
      Numbering::extend(function);
    }
    if (is_wanted || (starts_anew && functions_in_full.empty())) {
      const bool has_saves =
          is_contained(ArrayRef(passes_).take_front(index + 1), "si-lower-sgpr-spills");
      outs() << print_head(function, label(index)) << (has_saves ? print_preserved(function) : "")
             << "number: " << function.getFunctionNumber()
             << "\nrole: " << (index == first ? "first" : (starts_anew ? "anew" : "later"))
             << (index == last ? " last\nevents:" + events_.text() + '\n' : "\n")
             << print_body(function, awaits_rewriter(index) ? assignment : nullptr,
                           precedes_wqm || starts_anew || traces_intervals ? undefined
                                                                           : UndefinedParts());
      outs().flush(); // llc may crash in the next pass.
    }
    if (index == last) {
      numbering_.end(function);
      if (!marks.empty()) {
        add_marks(function);
      }
    }
  }

private:
  [[nodiscard]] bool awaits_rewriter(size_t index) const {
    for (const StringRef pass : reverse(ArrayRef(passes_).take_front(index + 1))) {
      if (pass == "virtregrewriter" || pass == "greedy" || pass == "regallocbasic") {
        return pass != "virtregrewriter";
      }
    }
    return false;
  }

  /// As `-stop-after` takes it.
  [[nodiscard]] std::string label(size_t index) const {
    const auto earlier = count(ArrayRef(passes_).take_front(index), passes_[index]);
    return passes_[index].str() + (earlier == 0 ? "" : ',' + itostr(earlier));
  }

  std::vector<StringRef> passes_;
  Numbering numbering_;
  EventLog events_;
  UndefinedParts undefined_before_wqm_;
  std::string before_wqm_;
  std::string head_before_wqm_; ///< Empty if that snapshot is printed anyway, or never.
};

Span span;

class Observer : public MachineFunctionPass {
public:
  Observer(char& id, StringRef pass) : MachineFunctionPass(id), index_(span.add(pass)) {}

  void getAnalysisUsage(AnalysisUsage& usage) const override {
    usage.setPreservesAll();
    MachineFunctionPass::getAnalysisUsage(usage);
  }

  bool runOnMachineFunction(MachineFunction& function) override {
    const auto* assignment = getAnalysisIfAvailable<VirtRegMapWrapperLegacy>();
    auto* intervals = getAnalysisIfAvailable<LiveIntervalsWrapperPass>();
    span.observe(index_, function, assignment == nullptr ? nullptr : &assignment->getVRM(),
                 intervals == nullptr ? nullptr : &intervals->getLIS());
    return false;
  }

private:
  size_t index_;
};

/// LLVM makes an inserted pass from its type alone.
template <size_t Index> struct ObserverAfter : Observer {
  static inline char ID = 0;
  ObserverAfter() : Observer(ID, kPasses[Index]) {}

  static void insert(TargetPassConfig& config) {
    static const std::string name = std::string("regproof-after-") + kPasses[Index];
    static const RegisterPass<ObserverAfter> registered(name, name);
    if (const PassInfo* pass =
            PassRegistry::getPassRegistry()->getPassInfo(StringRef(kPasses[Index]))) {
      config.insertPass(pass->getTypeInfo(), &ID);
    }
  }
};

/// With `-run-pass`, llc inserts nothing, so this is named before the first pass and after each.
struct NamedObserver : Observer {
  static inline char ID = 0;
  NamedObserver()
      : Observer(ID, span.size() == 0 || span.size() > run_passes.size()
                         ? StringRef(kInput)
                         : run_passes[span.size() - 1]) {}
};

template <size_t... Index>
void insert_observers(TargetPassConfig& config, std::index_sequence<Index...> /*all*/) {
  (ObserverAfter<Index>::insert(config), ...);
}

const RegisterPass<NamedObserver> by_name("regproof-observe", "regproof-observe");

const RegisterTargetPassConfigCallback hook([](TargetMachine& /*machine*/, PassManagerBase& passes,
                                               TargetPassConfig* config) {
  if (starts_with_input) {
    passes.add(new NamedObserver);
  }
  insert_observers(*config, std::make_index_sequence<std::size(kPasses)>());
});

} // namespace
} // namespace regproof::plugin
