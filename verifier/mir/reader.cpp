// The body of one function.
#include "alloc/ir/cursor.h"
#include "verifier/mir/meaning.h"
#include "verifier/mir/memory_order.h"
#include "verifier/mir/names.h"
#include "verifier/mir/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

namespace regproof::verifier::mir {
namespace {

using ir::Cursor;
using ir::excerpt;
using Kind = Operand::Kind;

/// None of them changes which bytes an instruction reads or writes.
constexpr auto kInstructionFlags = std::to_array<std::string_view>(
    {"nofpexcept",   "nnan",          "ninf",        "nsz",           "arcp",     "contract",
     "afn",          "reassoc",       "nuw",         "nsw",           "exact",    "disjoint",
     "noconvergent", "unpredictable", "frame-setup", "frame-destroy", "samesign", "nneg",
     "nusw",         "inbounds",      "lr-split"});

std::string_view peek_name(const Cursor& line) {
  return line.peek_while([](char c) { return ir::is_letter(c) || ir::is_digit(c) || c == '-'; });
}

void skip_comments(Cursor& line) {
  while (line.rest().starts_with("/*")) {
    const size_t end = line.rest().find("*/");
    if (end == std::string_view::npos) {
      line.fail("this comment does not end on its line");
    }
    line.take(end + 2);
  }
}

std::optional<unsigned> find_cap(const FunctionText& text, std::string_view key) {
  for (std::string_view attributes : {text.attributes, text.attribute_group}) {
    if (const size_t at = attributes.find(key); at != std::string_view::npos) {
      attributes.remove_prefix(at + key.size());
      const std::optional<unsigned> cap = take_number(attributes);
      return cap == 0U ? std::nullopt : cap;
    }
  }
  return std::nullopt;
}

class BodyReader {
public:
  BodyReader(const FunctionText& text, Subset subset)
      : text_(text), takes_any_(subset == Subset::any) {}

  Function read() {
    function_.name = text_.name;
    function_.vgpr_cap = find_cap(text_, R"("amdgpu-num-vgpr"=")");
    function_.sgpr_cap = find_cap(text_, R"("amdgpu-num-sgpr"=")");
    function_.is_snapshot = !value_of(text_, "after").empty();
    read_register_list();
    read_frame();
    ir::Lines lines(text_.body, text_.body_line);
    for (Cursor line; lines.next(line);) {
      skip_comments(line);
      if (!line.at_end() && line.peek() != '#') {
        read_line(line);
      }
    }
    require_whole({std::max(lines.number(), text_.line), 1});
    for (Block& block : function_.blocks) {
      resolve(block);
    }
    return std::move(function_);
  }

private:
  void require_whole(ir::SourcePosition end) const {
    if (function_.blocks.empty()) {
      throw ir::InputError(end, "the function has no block");
    }
    const std::vector<Instruction>& last = function_.blocks.back().instructions;
    if (in_bundle_ || (!text_.closed && (last.empty() || !is_terminator(last.back().meaning)))) {
      throw ir::InputError(end, "the function stops in the middle: is the file truncated?");
    }
  }

  uint32_t register_named(std::string_view name) {
    const auto [entry, fresh] =
        registers_.try_emplace(name, static_cast<uint32_t>(function_.registers.size()));
    if (fresh) {
      function_.registers.push_back({.name = std::string(name)});
    }
    return entry->second;
  }

  void set_class(uint32_t index, Cursor& line) {
    const std::string_view name = line.peek_word();
    VirtualRegister& entry = function_.registers[index];
    if (entry.size == 0) {
      const std::optional<RegisterType> type = find_class(name);
      if (!type) {
        outside_subset(line.position(), "the register class " + excerpt(name));
      }
      entry = {std::move(entry.name), std::string(name), type->bank, type->size};
    } else if (entry.class_name != name) {
      line.fail(fmt::format("%{} already has the class {}", entry.name, entry.class_name));
    }
    line.take(name.size());
  }

  /// Entries may be in flow or block style, and LLVM wraps long ones.
  void read_register_list() {
    std::optional<uint32_t> listed;
    ir::Lines lines(text_.registers, text_.registers_line);
    for (Cursor line; lines.next(line);) {
      while (!line.at_end() && line.peek() != '#') {
        if (line.accept("id:")) {
          listed = register_named(line.word());
        } else if (listed && line.accept("class:")) {
          static_cast<void>(line.accept('\'') || line.accept('"'));
          // Selection leaves behind registers that nothing uses, of classes that have no place.
          if (!takes_any_ || find_class(line.peek_word())) {
            set_class(*listed, line);
          }
        } else {
          line.take(std::max<size_t>(peek_name(line).size(), 1));
        }
      }
    }
  }

  /// Such as `s0-3 s32-32 v40-255`.
  static std::vector<ir::Location> read_dwords(Cursor& line) {
    std::vector<ir::Location> dwords;
    while (ir::is_letter(line.peek())) {
      const ir::Space file = line.peek() == 's'
                                 ? ir::Space::sgpr
                                 : (line.peek() == 'v' ? ir::Space::vgpr : ir::Space::agpr);
      line.advance(1);
      const uint32_t first = line.number(ir::kMaxVgprs - 1, "a register");
      line.expect('-');
      for (uint32_t number = first, last = line.number(ir::kMaxVgprs - 1, "a register");
           number <= last; ++number) {
        dwords.emplace_back(file, number * ir::kDwordBytes);
      }
    }
    return dwords;
  }

  void read_frame() {
    Cursor reserved(value_of(text_, "reserved"), text_.line);
    function_.reserved = read_dwords(reserved);
    Cursor preserved(value_of(text_, "preserved"), text_.line);
    function_.preserved = read_dwords(preserved);
    for (const char* key : {"scratchRSrcReg:", "stackPtrOffsetReg:", "frameOffsetReg:"}) {
      const std::string_view rest = text_.machine_info.substr(
          std::min(text_.machine_info.find(key), text_.machine_info.size()));
      const Operand named = find_physical_register(word_after(rest.substr(0, rest.find('\n')), "$"))
                                .value_or(Operand());
      for (unsigned byte = 0; named.is_physical() && byte < named.bytes.size;
           byte += ir::kDwordBytes) {
        function_.reserved.push_back(named.at + byte);
      }
    }
    StackObject* object = nullptr;
    ir::Lines lines(text_.stack, text_.line);
    for (Cursor line; lines.next(line);) {
      while (!line.at_end() && line.peek() != '#') {
        if (line.accept("id:")) {
          object = &function_.stack[line.number(INT32_MAX, "the number of a slot")];
        } else if (object != nullptr && line.accept("size:")) {
          object->size = line.wide_number();
        } else if (object != nullptr && line.accept("type:")) {
          object->is_spill_slot = line.accept("spill-slot");
        } else {
          line.take(std::max<size_t>(peek_name(line).size(), 1));
        }
      }
    }
  }

  Operand symbol(std::string_view text) {
    function_.symbols.emplace_back(text);
    return {.kind = Kind::symbol,
            .index = static_cast<uint32_t>(function_.symbols.size() - 1),
            .immediate = static_cast<int64_t>(std::hash<std::string_view>()(text))};
  }

  /// Up to the comma that ends the operand.
  Operand read_symbol(Cursor& line) {
    if (line.at_end() || line.peek() == ',') {
      line.expected("an operand");
    }
    if (!takes_any_) {
      outside_subset(line.position(), "the operand " + excerpt(line.peek_token()));
    }
    bool in_quotes = false;
    int depth = 0;
    const std::string_view rest = line.rest();
    std::string_view text = line.peek_while([&](char c) {
      in_quotes = in_quotes != (c == '"');
      depth += in_quotes ? 0 : (c == '(' ? 1 : (c == ')' ? -1 : 0));
      return in_quotes || depth > 0 || (c != ',' && c != ';' && c != '{' && c != ':');
    });
    line.take(text.size());
    return symbol(rest.substr(0, text.find_last_not_of(" \t\r") + 1));
  }

  void read_facts(Cursor& line, Instruction& instruction) {
    line.expect(';');
    instruction.is_pure = line.accept("pure");
    instruction.is_removable = line.accept("removable");
    instruction.is_ordered = line.accept("ordered");
    MemoryAccess& memory = instruction.memory;
    memory = {line.accept("reads"), line.accept("writes")};
    if (line.accept("at")) {
      memory.pointer = line.number(INT32_MAX, "a pointer");
      memory.offset = line.number(INT32_MAX, "an offset");
      memory.size = line.number(ir::kMaxValueBytes, "a size");
    }
    if (line.accept("outside")) {
      instruction.misplaced =
          static_cast<uint8_t>(line.number(ir::kMaxOperands, "an operand's number"));
      instruction.wanted_class = symbol(line.word()).index;
    }
  }

  void read_line(Cursor& line) {
    if (line.rest().starts_with("bb.")) {
      read_label(line);
      return;
    }
    if (function_.blocks.empty()) {
      line.expected("a block, such as 'bb.0:'");
    }
    Block& block = function_.blocks.back();
    if (line.accept("successors:")) {
      read_successors(line, block);
    } else if (line.accept("liveins:")) {
      read_live_ins(line, block);
    } else if (in_bundle_ && line.accept('}')) {
      in_bundle_ = false;
    } else {
      block.instructions.push_back(read_instruction(line));
      if (function_.is_snapshot) {
        read_facts(line, block.instructions.back());
      }
    }
    skip_comments(line);
    line.expect_end();
  }

  void read_label(Cursor& line) {
    Block& block = function_.blocks.emplace_back();
    block.position = line.position();
    line.advance(3);
    block.number = line.digits(INT32_MAX, "a block number");
    if (!blocks_.try_emplace(block.number, function_.blocks.size() - 1).second) {
      throw ir::InputError(block.position, fmt::format("bb.{} is defined twice", block.number));
    }
    const std::string_view rest = line.peek_while([](char c) { return c != ':' && c != ';'; });
    for (const char* entry : {"landing-pad", "address-taken", "inlineasm-br", "ehfunclet-entry"}) {
      if (rest.find(entry) != std::string_view::npos) {
        outside_subset(block.position, fmt::format("a block marked {}", entry));
      }
    }
    line.take(rest.size());
    line.expect(':');
    line.expect_end();
  }

  /// A block or a slot may have a name after its number.
  static uint32_t read_numbered(Cursor& line) {
    const uint32_t number = line.digits(INT32_MAX, "a number");
    const auto in_name = [](char c) {
      return !ir::is_blank(c) && c != ',' && c != '(' && c != ';';
    };
    line.take(line.peek() == '.' ? line.peek_while(in_name).size() : 0);
    return number;
  }

  static void read_successors(Cursor& line, Block& block) {
    if (!block.listed_successors) {
      block.listed_successors.emplace();
    }
    while (line.accept("%bb.")) {
      block.listed_successors->push_back(read_numbered(line));
      if (line.accept('(')) {
        line.word();
        line.expect(')');
      }
      line.accept(',');
    }
  }

  void read_live_ins(Cursor& line, Block& block) const {
    while (line.peek() == '$') {
      if (const Operand operand = read_physical(line); operand.is_physical()) {
        block.live_ins.push_back(operand);
      }
      if (line.accept(':')) {
        line.word();
      }
      line.accept(',');
    }
  }

  Operand read_physical(Cursor& line) const {
    const ir::SourcePosition where = line.position();
    line.advance(1);
    const std::string_view name = line.word();
    const std::optional<Operand> operand = find_physical_register(name);
    if (!operand || (!takes_any_ && !operand->is_physical() && operand->at != kMode)) {
      outside_subset(where, "the register " + excerpt(fmt::format("${}", name)));
    }
    return *operand;
  }

  static ir::ByteRange read_subregister(Cursor& line) {
    const std::optional<ir::ByteRange> bytes = find_subregister(line.peek_word());
    if (!bytes) {
      outside_subset(line.position(), "the sub-register " + excerpt(line.peek_word()));
    }
    line.word();
    return *bytes;
  }

  Operand read_virtual(Cursor& line) {
    const ir::SourcePosition where = line.position();
    line.advance(1);
    const std::string_view name = line.peek_word();
    if (name.empty()) {
      line.expected("the name of a register");
    }
    if (line.peek(name.size()) == '.' && ir::is_digit(line.peek(name.size() + 1))) {
      outside_subset(where, "the operand " + excerpt(fmt::format("%{}", line.peek_token())));
    }
    line.take(name.size());
    Operand operand{.kind = Kind::virtual_register, .index = register_named(name)};
    if (line.accept('.')) {
      operand.bytes = read_subregister(line);
    }
    if (line.peek() == ':' && line.peek(1) != ':') {
      line.take(1);
      set_class(operand.index, line);
    }
    return operand;
  }

  Operand read_bare_operand(Cursor& line) {
    if (line.peek() == '$' && !line.rest().starts_with("$noreg")) {
      return read_physical(line);
    }
    if (function_.is_snapshot && line.accept("clobbers(")) {
      function_.clobber_sets.push_back(read_dwords(line));
      line.expect(')');
      return {.kind = Kind::clobbers,
              .index = static_cast<uint32_t>(function_.clobber_sets.size() - 1)};
    }
    if (line.accept("%bb.")) {
      return block_operand(read_numbered(line));
    }
    if (line.accept("%stack.")) {
      return {.kind = Kind::stack_slot, .index = read_numbered(line)};
    }
    if (line.accept("%subreg.")) {
      return subregister_operand(read_subregister(line));
    }
    if (line.peek() == '%' && !line.rest().starts_with("%fixed-stack.")) {
      return read_virtual(line);
    }
    const bool negative = line.peek() == '-';
    if (!ir::is_digit(line.peek(negative ? 1 : 0))) {
      return read_symbol(line);
    }
    line.advance(negative ? 1 : 0);
    const uint64_t magnitude = line.wide_number();
    line.skip_blanks();
    return immediate_operand(static_cast<int64_t>(negative ? 0 - magnitude : magnitude));
  }

  Operand read_operand(Cursor& line) {
    Operand flags;
    for (skip_comments(line); ir::is_letter(line.peek());) {
      const std::string_view flag = peek_name(line);
      if (flag == "implicit" || flag == "implicit-def" || flag == "def") {
        flags.implicit = flag != "def";
        flags.def = flag != "implicit";
      } else if (flag == "undef") {
        flags.undef = true;
      } else if (flag == "early-clobber") {
        flags.early_clobber = true;
      } else if (flag == "killed" || flag == "dead") {
        flags.ends_life = true;
      } else if (flag != "renamable" && flag != "internal") {
        break;
      }
      line.take(flag.size());
    }
    Operand operand = read_bare_operand(line);
    operand.def = flags.def;
    operand.implicit = flags.implicit;
    operand.undef = flags.undef;
    operand.early_clobber = flags.early_clobber;
    operand.ends_life = flags.ends_life && takes_any_;
    if (line.accept('(')) {
      if (line.accept("tied-def")) {
        operand.tied_def =
            static_cast<uint8_t>(line.number(ir::kMaxOperands, "an operand's number"));
      } else if (takes_any_) { // Selection leaves types on some registers that have a class too.
        line.take(line.peek_while([](char c) { return c != ')'; }).size());
      } else {
        outside_subset(line.position(), "a register with a generic type");
      }
      line.expect(')');
    }
    skip_comments(line);
    return operand;
  }

  /// The opcode comes first, so that an instruction outside the subset is named by it, and not by
  /// one of its operands.
  static Cursor find_opcode_in(Cursor line) {
    const std::string_view defs = line.peek_while([](char c) { return c != '=' && c != ';'; });
    const bool starts_with_opcode = line.peek() >= 'A' && line.peek() <= 'Z';
    if (!starts_with_opcode && line.peek(defs.size()) == '=') {
      line.take(defs.size() + 1);
    }
    while (std::ranges::count(kInstructionFlags, peek_name(line)) != 0) {
      line.take(peek_name(line).size());
    }
    return line;
  }

  Instruction read_instruction(Cursor& line) {
    Cursor after = find_opcode_in(line);
    const std::string_view opcode = after.peek_word();
    if (opcode.empty()) {
      after.expected("an opcode");
    }
    const std::optional<Meaning> meaning = takes_any_ ? meaning_of(opcode) : find_opcode(opcode);
    if (!meaning) {
      outside_subset(after.position(), "the instruction " + excerpt(opcode));
    }
    Instruction instruction{std::string(opcode), *meaning, {}, in_bundle_, line.position()};
    std::vector<Operand>& operands = instruction.operands;
    operands.reserve(4);
    const std::string_view before(line.rest().begin(), opcode.begin());
    if (before.find('=') != std::string_view::npos) {
      do {
        operands.push_back(read_operand(line));
        operands.back().def = true;
      } while (line.accept(','));
      line.expect('=');
    }
    line = after;
    line.take(opcode.size());
    skip_comments(line);
    if (!line.at_end() && line.peek() != '{' && line.peek() != ':') {
      do {
        if (line.accept("debug-instr-number")) {
          instruction.id = line.number(INT32_MAX, "a number");
        } else if (line.accept("debug-location")) {
          read_symbol(line);
        } else {
          operands.push_back(read_operand(line));
        }
      } while (line.accept(','));
    }
    const std::string_view accesses =
        line.accept("::") ? line.peek_while([](char c) { return c != '{' && c != ';'; }) : "";
    line.take(accesses.size());
    if (!function_.is_snapshot && *meaning == Meaning::other) {
      guess_effects(instruction, accesses);
    }
    in_bundle_ = in_bundle_ || line.accept('{');
    if (!takes_any_ && operands.size() > ir::kMaxOperands && *meaning != Meaning::phi) {
      outside_subset(instruction.position, "an instruction of more than 250 operands");
    }
    return instruction;
  }

  uint32_t block_numbered(uint32_t number, ir::SourcePosition where) const {
    const auto found = blocks_.find(number);
    if (found == blocks_.end()) {
      throw ir::InputError(where, fmt::format("there is no bb.{}{}", number,
                                              text_.closed ? "" : ": is the file truncated?"));
    }
    return found->second;
  }

  /// Blocks and classes may be named before they are given.
  void resolve(Block& block) const {
    if (block.listed_successors) {
      for (uint32_t& successor : *block.listed_successors) {
        successor = block_numbered(successor, block.position);
      }
    }
    for (Instruction& instruction : block.instructions) {
      for (Operand& operand : instruction.operands) {
        if (operand.kind == Kind::block) {
          operand.index = block_numbered(operand.index, instruction.position);
        } else if (operand.is_virtual()) {
          const VirtualRegister& named = function_.registers[operand.index];
          if (named.size == 0 || operand.bytes.end() > named.size) {
            throw ir::InputError(
                instruction.position,
                fmt::format("%{} has no {}", named.name,
                            named.size == 0 ? "register class" : subregister_name(operand.bytes)));
          }
          operand.bytes = operand.bytes.size == 0 ? ir::ByteRange(0, named.size) : operand.bytes;
        }
      }
    }
  }

  const FunctionText& text_;
  bool takes_any_;
  Function function_;
  std::unordered_map<std::string_view, uint32_t> registers_;
  std::unordered_map<uint32_t, uint32_t> blocks_;
  bool in_bundle_ = false;
};

} // namespace

Function read_function(const FunctionText& text, Subset subset) {
  Function function = BodyReader(text, subset).read();
  for (Block& block : function.blocks) {
    for (Instruction& phi : block.instructions) {
      for (size_t i = 1; phi.meaning == Meaning::phi && i + 1 < phi.operands.size(); i += 2) {
        const Operand& from = phi.operands[i + 1];
        if (phi.operands[i].undef && phi.operands[0].is_virtual() &&
            from.kind == Operand::Kind::block &&
            std::ranges::any_of(function.blocks[from.index].instructions, is_wrexec)) {
          phi.operands[i] = function.use(phi.operands[0].index);
        }
      }
    }
  }
  return function;
}

} // namespace regproof::verifier::mir
