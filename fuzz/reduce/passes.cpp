#include "fuzz/reduce/search.h"

#include <algorithm>

// Passes go backwards, so that readers go before what they read, and so that an edit leaves the
// indices that are still to come alone.
namespace regproof::fuzz {

using namespace ir;

namespace {

/// Visits the indices of a table of the best program, which may shrink meanwhile.
template <class Table, class Visit>
void backwards(Search& search, Table Program::* table, Visit visit) {
  for (size_t end = SIZE_MAX; !search.is_spent();) {
    end = std::min(end, (search.best().*table).size());
    if (end == 0) {
      return;
    }
    visit(static_cast<uint32_t>(--end));
  }
}

std::optional<unsigned>& limit_of(Header& header, Bank bank) {
  return bank == Bank::scalar ? header.sgpr_limit : header.vgpr_limit;
}

bool lower_limit(Search& search, Bank bank, unsigned dwords) {
  auto& limit = limit_of(search.draft.pool.header, bank);
  if (!limit || dwords == 0 || *limit <= dwords) {
    return false;
  }
  *limit -= dwords;
  return true;
}

/// A fault often needs a full file. An edit that frees registers is therefore tried again in a file
/// that is smaller by as many.
template <class Edit> bool attempt_freeing(Search& search, const Access& freed, Edit edit) {
  const unsigned dwords = freed.value ? dwords_for(freed.size()) : 0;
  return search.attempt(edit) ||
         search.attempt([&] { return lower_limit(search, freed.bank, dwords) && edit(); });
}

/// Erases an instruction, and lets the readers of its first result read an operand instead.
bool forward_operand(Search& search, uint32_t at, unsigned position) {
  const Program& program = search.best();
  const auto results = program.results(program.instructions[at]);
  const Operand& source = program.operands(program.instructions[at])[position];
  if (results.empty() || !results[0].value || !source.value || source.bank != results[0].bank ||
      source.size() < results[0].size()) {
    return false;
  }
  search.editor.forward(results[0].value, source);
  search.editor.erase(at);
  return true;
}

/// Turns an instruction that has a meaning into one that only reads and writes the same values.
bool make_opaque(Search& search, uint32_t at) {
  Draft& draft = search.draft;
  const Opcode opcode = draft.opcode(at);
  if (opcode == Opcode::opaque || !search.editor.is_plain(at)) {
    return false;
  }
  Sketch sketch;
  draft.get(at, sketch);
  if (opcode == Opcode::phi) {
    const Point point = search.editor.survey().lanes_begin(search.editor.survey().block_of(at));
    auto& code = draft[point.block].code;
    search.editor.erase(at);
    code.insert(std::ranges::find(code, point.before), at);
    sketch.drop_constraints();
    sketch.operands.clear();
    sketch.sources.clear();
  }
  sketch.head.opcode = Opcode::opaque;
  sketch.head.name = draft.name("op");
  sketch.head.byte_offset = 0;
  draft.set(at, sketch);
  return true;
}

/// Moves the results and operands of one opaque instruction to another.
bool fuse(Search& search, uint32_t from, uint32_t into) {
  Draft& draft = search.draft;
  Sketch moved;
  Sketch fused;
  draft.get(from, moved);
  draft.get(into, fused);
  if (!moved.forms.empty() || !fused.forms.empty() ||
      moved.operands.size() + fused.operands.size() > kMaxOperands ||
      moved.results.size() + fused.results.size() > kMaxResults) {
    return false;
  }
  for (Result& result : moved.results) {
    for (uint8_t* position : {&result.placement.tied, &result.prefer_operand}) {
      if (*position != kNoOperand) {
        *position = static_cast<uint8_t>(*position + fused.operands.size());
      }
    }
  }
  fused.results.insert(fused.results.end(), moved.results.begin(), moved.results.end());
  fused.operands.insert(fused.operands.end(), moved.operands.begin(), moved.operands.end());
  draft.set(into, fused);
  search.editor.erase(from);
  return true;
}

} // namespace

void reduce_header(Search& search) {
  Header& header = search.draft.pool.header;
  for (size_t i = 0; i < kOptionNames.size(); ++i) {
    search.attempt([&] {
      const bool was_set = header.options.has(static_cast<Option>(i));
      header.options.set(static_cast<Option>(i), false);
      return was_set;
    });
  }
  for (const Bank bank : {Bank::vector, Bank::scalar}) {
    search.attempt([&] { return std::exchange(limit_of(header, bank), std::nullopt).has_value(); });
    for (unsigned step = 64; step > 0; step /= 2) {
      while (search.attempt([&] { return lower_limit(search, bank, step); })) {
      }
    }
  }
}

void reduce_flow(Search& search) {
  Editor& editor = search.editor;
  // Halving finds an early end of a long program in few steps.
  for (size_t part = 2; part <= 16 && part <= search.best().blocks.size();) {
    const size_t blocks = search.best().blocks.size();
    const BlockId last(static_cast<uint32_t>(blocks - blocks / part - 1));
    part *= search.attempt([&] { return editor.exit_at(last); }) ? 1U : 2U;
  }
  search.attempt([&] { return editor.make_uniform(); });
  constexpr size_t kShortestSkip = 8;
  for (size_t length = search.best().blocks.size() / 2; length >= kShortestSkip; length /= 2) {
    for (size_t end = search.best().blocks.size(); end > length; end -= length) {
      search.attempt([&] {
        return end <= search.best().blocks.size() &&
               editor.skip_to(BlockId(static_cast<uint32_t>(end - length - 1)),
                              BlockId(static_cast<uint32_t>(end - 1)));
      });
    }
  }
  backwards(search, &Program::blocks, [&](uint32_t index) {
    const BlockId block(index);
    const auto either_way = [&](bool (Editor::*decide)(BlockId, unsigned)) {
      return search.attempt([&] { return (editor.*decide)(block, 0); }) ||
             search.attempt([&] { return (editor.*decide)(block, 1); });
    };
    const auto once = [&](bool (Editor::*edit)(BlockId)) {
      return search.attempt([&] { return (editor.*edit)(block); });
    };
    return once(&Editor::exit_at) || either_way(&Editor::decide_lanes) ||
           either_way(&Editor::decide_branch) || once(&Editor::bypass) ||
           once(&Editor::absorb_successor);
  });
}

void erase_runs(Search& search) {
  for (size_t length = search.best().instructions.size(); length > 1;) {
    length = (length + 1) / 2;
    for (size_t end = search.best().instructions.size(); end > 0 && !search.is_spent();) {
      const size_t first = end - std::min(end, length);
      search.attempt([&] {
        return search.editor.erase_plain(static_cast<uint32_t>(first), static_cast<uint32_t>(end));
      });
      end = first;
    }
  }
}

void erase_singles(Search& search) {
  backwards(search, &Program::instructions, [&](uint32_t at) {
    const Instruction instruction = search.best().instructions[at];
    if (is_terminator(instruction.opcode)) {
      return;
    }
    const Result freed =
        instruction.result_count > 0 ? search.best().results(instruction)[0] : Result{};
    const auto erase = [&] {
      search.editor.erase(at);
      return true;
    };
    if (search.attempt([&] { return search.editor.erase_mask_code(at); }) ||
        attempt_freeing(search, freed, erase)) {
      return;
    }
    for (unsigned position = 0; position < instruction.operand_count; ++position) {
      if (search.attempt([&] { return forward_operand(search, at, position); })) {
        return;
      }
    }
    search.attempt([&] { return make_opaque(search, at); });
  });
}

void simplify_instructions(Search& search) {
  backwards(search, &Program::instructions, [&](uint32_t at) {
    // After a success the list is a new one, but what came before that place has mostly been tried.
    for (size_t next = 0;;) {
      Sketch sketch;
      search.draft.get(at, sketch);
      const std::vector<Sketch> versions = simpler_versions(sketch);
      for (; next < versions.size(); ++next) {
        const Sketch& version = versions[next];
        const auto lost = std::ranges::mismatch(sketch.results, version.results, {}, &Result::value,
                                                &Result::value)
                              .in1;
        if (attempt_freeing(search, lost == sketch.results.end() ? Result{} : *lost, [&] {
              search.draft.set(at, version);
              return true;
            })) {
          break;
        }
      }
      if (next >= versions.size()) {
        return;
      }
    }
  });
}

void fuse_instructions(Search& search) {
  constexpr uint32_t kReach = 8;
  const auto is_opaque = [&](uint32_t at) { return search.draft.opcode(at) == Opcode::opaque; };
  backwards(search, &Program::instructions, [&](uint32_t later) {
    for (uint32_t earlier = later;
         is_opaque(later) && earlier-- > later - std::min(later, kReach);) {
      if (is_opaque(earlier) && (search.attempt([&] { return fuse(search, later, earlier); }) ||
                                 search.attempt([&] { return fuse(search, earlier, later); }))) {
        return;
      }
    }
  });
}

void narrow_values(Search& search) {
  backwards(search, &Program::values, [&](uint32_t index) {
    const ValueId value(index);
    if (!search.editor.survey().definition(value)) {
      return;
    }
    const unsigned dwords = dwords_for(search.best()[value].size);
    for (const unsigned fewer : {dwords - 1, dwords / 2, 1U}) {
      Result freed = search.best().whole<Result>(value);
      freed.bytes.size = static_cast<uint8_t>(fewer * kDwordBytes);
      if (dwords > 1 && attempt_freeing(search, freed, [&] {
            return search.editor.resize(value, (dwords - fewer) * kDwordBytes);
          })) {
        return;
      }
    }
  });
}

} // namespace regproof::fuzz
