#include "fuzz/formats/rp/reducer.h"

#include <algorithm>

// Passes go backwards, so that readers go before what they read, and so that an edit leaves the
// indices that are still to come alone.
namespace regproof::fuzz {

using namespace ir;

namespace {

/// Visits the indices of a table of the best program, which may shrink meanwhile.
template <class Table, class Visit>
void backwards(Reducer& reducer, Table Program::* table, Visit visit) {
  for (size_t end = SIZE_MAX;;) {
    end = std::min(end, (reducer.best().*table).size());
    if (end == 0) {
      return;
    }
    visit(static_cast<uint32_t>(--end));
  }
}

std::optional<unsigned>& limit_of(Header& header, Bank bank) {
  return bank == Bank::scalar ? header.sgpr_limit : header.vgpr_limit;
}

bool lower_limit(Reducer& reducer, Bank bank, unsigned dwords) {
  auto& limit = limit_of(reducer.draft.pool.header, bank);
  if (!limit || dwords == 0 || *limit <= dwords) {
    return false;
  }
  *limit -= dwords;
  return true;
}

/// A fault often needs a full file. An edit that frees registers is therefore tried again in a file
/// that is smaller by as many.
template <class Edit> bool attempt_freeing(Reducer& reducer, const Access& freed, Edit edit) {
  const unsigned dwords = freed.value ? dwords_for(freed.size()) : 0;
  return reducer.attempt(edit) ||
         reducer.attempt([&] { return lower_limit(reducer, freed.bank, dwords) && edit(); });
}

/// Erases an instruction, and lets the readers of its first result read an operand instead.
bool forward_operand(Reducer& reducer, uint32_t at, unsigned position) {
  const Program& program = reducer.best();
  const auto results = program.results(program.instructions[at]);
  const Operand& source = program.operands(program.instructions[at])[position];
  if (results.empty() || !results[0].value || !source.value || source.bank != results[0].bank ||
      source.size() < results[0].size()) {
    return false;
  }
  reducer.editor.forward(results[0].value, source);
  reducer.editor.erase(at);
  return true;
}

/// Turns an instruction that has a meaning into one that only reads and writes the same values.
bool make_opaque(Reducer& reducer, uint32_t at) {
  Draft& draft = reducer.draft;
  const Opcode opcode = draft.opcode(at);
  if (opcode == Opcode::opaque || !reducer.editor.is_plain(at)) {
    return false;
  }
  Sketch sketch;
  draft.get(at, sketch);
  if (opcode == Opcode::phi) {
    const ProgramPoint point =
        reducer.editor.survey().lanes_begin(reducer.editor.survey().block_of(at));
    auto& code = draft[point.block].code;
    reducer.editor.erase(at);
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
bool fuse(Reducer& reducer, uint32_t from, uint32_t into) {
  Draft& draft = reducer.draft;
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
  reducer.editor.erase(from);
  return true;
}

/// Cuts the instructions into runs of `length`, and tries to erase the chosen ones of each.
void erase_in_runs(Reducer& reducer, size_t length, Editor::Choice choice = nullptr) {
  for (size_t end = reducer.best().instructions.size(); end > 0;) {
    const size_t first = end - std::min(end, length);
    reducer.attempt([&] {
      return reducer.editor.erase_plain(static_cast<uint32_t>(first), static_cast<uint32_t>(end),
                                        choice);
    });
    end = first;
  }
}

bool has_meaning(const Program& program, const Survey&, uint32_t at) {
  return program.instructions[at].opcode != Opcode::opaque;
}

bool is_unread(const Program& program, const Survey& survey, uint32_t at) {
  return std::ranges::all_of(program.results(program.instructions[at]), [&](const Result& result) {
    return !result.value || survey.readers(result.value).empty();
  });
}

/// Whether it neither writes nor reads a value that crosses from one block to another.
bool is_local(const Program& program, const Survey& survey, uint32_t at) {
  const auto is_here = [&](uint32_t other) {
    return survey.block_of(other) == survey.block_of(at);
  };
  const auto stays = [&](const Result& result) {
    return !result.value || std::ranges::all_of(survey.readers(result.value), is_here);
  };
  const auto is_from_here = [&](const Operand& operand) {
    return !operand.value || is_here(*survey.definition(operand.value));
  };
  const Instruction& instruction = program.instructions[at];
  return std::ranges::all_of(program.results(instruction), stays) &&
         std::ranges::all_of(program.operands(instruction), is_from_here);
}

/// Halving finds an early end of a long program in few steps.
void exit_early(Reducer& reducer) {
  for (size_t part = 2; part <= 16 && part <= reducer.best().blocks.size();) {
    const size_t blocks = reducer.best().blocks.size();
    const BlockId last(static_cast<uint32_t>(blocks - blocks / part - 1));
    part *= reducer.attempt([&] { return reducer.editor.exit_at(last); }) ? 1U : 2U;
  }
}

constexpr size_t kShortestSkip = 8;

void skip_stretches(Reducer& reducer, size_t length) {
  for (size_t end = reducer.best().blocks.size(); end > length; end -= length) {
    reducer.attempt([&] {
      return end <= reducer.best().blocks.size() &&
             reducer.editor.skip_to(BlockId(static_cast<uint32_t>(end - length - 1)),
                                    BlockId(static_cast<uint32_t>(end - 1)));
    });
  }
}

} // namespace

void reduce_coarsely(Reducer& reducer) {
  constexpr size_t kShortestRun = 16;
  constexpr size_t kLeastSize = 256;
  constexpr size_t kMostPartsByKind = 8;
  const auto size = [&reducer] { return reducer.best().instructions.size(); };
  for (size_t parts = 2; size() >= std::max(kLeastSize, parts * kShortestRun);) {
    const size_t before = size();
    erase_in_runs(reducer, size() / parts + 1);
    if (parts == 2) {
      exit_early(reducer);
      reducer.attempt([&] { return reducer.editor.make_uniform(); });
    }
    if (const size_t length = reducer.best().blocks.size() / parts; length >= kShortestSkip) {
      skip_stretches(reducer, length);
    }
    // A fault that needs many of one thing leaves no run to spare, but does without the rest.
    if (parts <= kMostPartsByKind) {
      for (const Editor::Choice choice : {is_local, has_meaning, is_unread}) {
        erase_in_runs(reducer, 2 * size() / parts + 1, choice);
      }
    }
    // What is left of a program that has lost half is worth the long runs again.
    parts = 2 * size() <= before ? 2 : 2 * parts;
  }
}

void reduce_header(Reducer& reducer) {
  Header& header = reducer.draft.pool.header;
  for (size_t i = 0; i < kOptionNames.size(); ++i) {
    reducer.attempt([&] {
      const bool was_set = header.options.has(static_cast<Option>(i));
      header.options.set(static_cast<Option>(i), false);
      return was_set;
    });
  }
  for (const Bank bank : {Bank::vector, Bank::scalar}) {
    reducer.attempt(
        [&] { return std::exchange(limit_of(header, bank), std::nullopt).has_value(); });
    for (unsigned step = 64; step > 0; step /= 2) {
      while (reducer.attempt([&] { return lower_limit(reducer, bank, step); })) {
      }
    }
  }
}

void reduce_flow(Reducer& reducer) {
  Editor& editor = reducer.editor;
  exit_early(reducer);
  reducer.attempt([&] { return editor.make_uniform(); });
  for (size_t length = reducer.best().blocks.size() / 2; length >= kShortestSkip; length /= 2) {
    skip_stretches(reducer, length);
  }
  backwards(reducer, &Program::blocks, [&](uint32_t index) {
    const BlockId block(index);
    const auto either_way = [&](bool (Editor::*decide)(BlockId, unsigned)) {
      return reducer.attempt([&] { return (editor.*decide)(block, 0); }) ||
             reducer.attempt([&] { return (editor.*decide)(block, 1); });
    };
    const auto once = [&](bool (Editor::*edit)(BlockId)) {
      return reducer.attempt([&] { return (editor.*edit)(block); });
    };
    return once(&Editor::exit_at) || either_way(&Editor::decide_lanes) ||
           either_way(&Editor::decide_branch) || once(&Editor::bypass) ||
           once(&Editor::absorb_successor);
  });
}

void erase_runs(Reducer& reducer) {
  for (size_t length = reducer.best().instructions.size(); length > 1;) {
    length = (length + 1) / 2;
    erase_in_runs(reducer, length);
  }
}

void erase_singles(Reducer& reducer) {
  backwards(reducer, &Program::instructions, [&](uint32_t at) {
    const Instruction instruction = reducer.best().instructions[at];
    if (is_terminator(instruction.opcode)) {
      return;
    }
    const Result freed =
        instruction.result_count > 0 ? reducer.best().results(instruction)[0] : Result{};
    const auto erase = [&] {
      reducer.editor.erase(at);
      return true;
    };
    if (reducer.attempt([&] { return reducer.editor.erase_mask_code(at); }) ||
        attempt_freeing(reducer, freed, erase)) {
      return;
    }
    for (unsigned position = 0; position < instruction.operand_count; ++position) {
      if (reducer.attempt([&] { return forward_operand(reducer, at, position); })) {
        return;
      }
    }
    reducer.attempt([&] { return make_opaque(reducer, at); });
  });
}

void simplify_instructions(Reducer& reducer) {
  backwards(reducer, &Program::instructions, [&](uint32_t at) {
    // After a success the list is a new one, but what came before that place has mostly been tried.
    for (size_t next = 0;;) {
      Sketch sketch;
      reducer.draft.get(at, sketch);
      const std::vector<Sketch> versions = simpler_versions(sketch);
      for (; next < versions.size(); ++next) {
        const Sketch& version = versions[next];
        const auto lost = std::ranges::mismatch(sketch.results, version.results, {}, &Result::value,
                                                &Result::value)
                              .in1;
        if (attempt_freeing(reducer, lost == sketch.results.end() ? Result{} : *lost, [&] {
              reducer.draft.set(at, version);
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

void fuse_instructions(Reducer& reducer) {
  constexpr uint32_t kReach = 8;
  const auto is_opaque = [&](uint32_t at) { return reducer.draft.opcode(at) == Opcode::opaque; };
  backwards(reducer, &Program::instructions, [&](uint32_t later) {
    for (uint32_t earlier = later;
         is_opaque(later) && earlier-- > later - std::min(later, kReach);) {
      if (is_opaque(earlier) && (reducer.attempt([&] { return fuse(reducer, later, earlier); }) ||
                                 reducer.attempt([&] { return fuse(reducer, earlier, later); }))) {
        return;
      }
    }
  });
}

void narrow_values(Reducer& reducer) {
  backwards(reducer, &Program::values, [&](uint32_t index) {
    const ValueId value(index);
    if (!reducer.editor.survey().definition(value)) {
      return;
    }
    const unsigned dwords = dwords_for(reducer.best()[value].size);
    for (const unsigned fewer : {dwords - 1, dwords / 2, 1U}) {
      Result freed = reducer.best().whole<Result>(value);
      freed.bytes.size = static_cast<uint8_t>(fewer * kDwordBytes);
      if (dwords > 1 && attempt_freeing(reducer, freed, [&] {
            return reducer.editor.resize(value, (dwords - fewer) * kDwordBytes);
          })) {
        return;
      }
    }
  });
}

} // namespace regproof::fuzz
