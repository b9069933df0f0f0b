#include "tests/kernels/corruptions.h"

#include "verifier/mir/meaning.h"

#include <algorithm>

namespace regproof::test {
namespace {

using namespace verifier::mir;
using Body = std::vector<Instruction>;

bool writes_exec(const Instruction& instruction) {
  return std::ranges::any_of(instruction.operands, [&instruction](const Operand& operand) {
    // The copy that saves exec only says that it writes it.
    return operand.def && is_exec(operand.at) &&
           (!operand.implicit || instruction.meaning != Meaning::move);
  });
}

bool is_spill(const Instruction& instruction) {
  return instruction.meaning == Meaning::save || instruction.meaning == Meaning::restore;
}

bool is_move(const Instruction& instruction) {
  const bool moves =
      (instruction.meaning >= Meaning::save && instruction.meaning <= Meaning::restore_from_lane) ||
      (instruction.meaning == Meaning::move &&
       instruction.operands[0].at != instruction.operands[1].at);
  return moves && !instruction.bundled && instruction.operands[0].is_physical() &&
         !writes_exec(instruction);
}

bool is_vector_move(const Instruction& instruction) {
  return is_move(instruction) && (instruction.meaning == Meaning::move || is_spill(instruction)) &&
         instruction.operands[0].at.space() != ir::Space::sgpr;
}

/// The nearest change of exec in its block.
std::optional<size_t> change_of_exec_near(const Body& body, size_t at) {
  constexpr size_t kNear = 4;
  for (size_t distance = 1; distance <= kNear; ++distance) {
    for (const size_t other : {at - distance, at + distance}) {
      if (other < body.size() && writes_exec(body[other])) {
        return other;
      }
    }
  }
  return std::nullopt;
}

/// Such as the copy for a phi: it is the last to touch its register before sleeping lanes wake up.
bool ends_an_arm(const Function& function, size_t block, size_t at) {
  const Body& body = function.blocks[block].instructions;
  const auto touches = [&](const Instruction& later) {
    return std::ranges::any_of(later.operands, [&](const Operand& operand) {
      return overlap(operand, body[at].operands[0]);
    });
  };
  const auto wakes = [&function](uint32_t successor) {
    const Body& next = function.blocks[successor].instructions;
    const auto first = std::ranges::find_if(next, writes_exec);
    return first != next.end() && first->opcode.starts_with("S_OR_");
  };
  const auto& successors = function.blocks[block].listed_successors;
  return successors && successors->size() == 1 && wakes(successors->front()) &&
         std::none_of(body.begin() + static_cast<ptrdiff_t>(at) + 1, body.end(), touches);
}

bool is_site(const Function& function, size_t block, size_t at, Corruption kind) {
  const Body& body = function.blocks[block].instructions;
  switch (kind) {
  case Corruption::dropped_move:
  case Corruption::wrong_register:
    return is_move(body[at]);
  case Corruption::wrong_slot:
    return is_spill(body[at]) && function.stack.size() > 1;
  case Corruption::across_exec:
    return is_vector_move(body[at]) && change_of_exec_near(body, at);
  case Corruption::all_lanes:
    return is_vector_move(body[at]) && ends_an_arm(function, block, at);
  case Corruption::too_few_lanes:
    return is_vector_move(body[at]);
  }
  return false;
}

/// Runs the instruction with exec set to a constant, or narrowed by one.
void change_mask_around(Function& function, Body& body, size_t at, const ir::Target& target,
                        int64_t lanes) {
  const std::string width = target.wave_size == 32 ? "32" : "64";
  const uint32_t saved = function.add_register("sreg_" + width);
  const Operand exec = physical_operand(ir::kExec, target.mask_bytes());
  Operand exec_def = exec;
  exec_def.def = true;
  const Instruction change =
      lanes == -1 ? make_instruction("S_MOV_B" + width, {exec_def, immediate_operand(-1)})
                  : Instruction{"S_AND_B" + width,
                                Meaning::logic,
                                {exec_def, exec, immediate_operand(lanes)}};
  const auto place = body.insert(body.begin() + static_cast<ptrdiff_t>(at) + 1,
                                 make_instruction("COPY", {exec_def, function.use(saved)}));
  body.insert(place - 1, {make_instruction("COPY", {function.def(saved), exec}), change});
}

} // namespace

std::optional<Function> corrupted(const Function& output, const ir::Target& target, Corruption kind,
                                  std::mt19937& random) {
  std::vector<std::pair<size_t, size_t>> sites;
  for (size_t block = 0; block < output.blocks.size(); ++block) {
    for (size_t at = 0; at < output.blocks[block].instructions.size(); ++at) {
      if (is_site(output, block, at, kind)) {
        sites.emplace_back(block, at);
      }
    }
  }
  if (sites.empty()) {
    return std::nullopt;
  }
  Function broken = output;
  const auto [block, at] = sites[random() % sites.size()];
  Body& body = broken.blocks[block].instructions;
  const auto place = body.begin() + static_cast<ptrdiff_t>(at);
  switch (kind) {
  case Corruption::dropped_move:
    body.erase(place);
    break;
  case Corruption::wrong_register: {
    Operand& operand = place->operands[place->operands[1].is_physical() ? random() % 2 : 0];
    const unsigned step = ir::dwords_for(operand.bytes.size) * ir::kDwordBytes;
    operand.at = operand.at.byte() >= step ? operand.at - step : operand.at + step;
    break;
  }
  case Corruption::wrong_slot:
    for (const uint32_t right = place->operands[1].index; place->operands[1].index == right;) {
      place->operands[1].index =
          std::next(broken.stack.begin(), static_cast<ptrdiff_t>(random() % broken.stack.size()))
              ->first;
    }
    break;
  case Corruption::across_exec: {
    const auto change =
        body.begin() + static_cast<ptrdiff_t>(change_of_exec_near(body, at).value());
    change < place ? std::rotate(change, place, place + 1)
                   : std::rotate(place, place + 1, change + 1);
    break;
  }
  case Corruption::all_lanes:
    change_mask_around(broken, body, at, target, -1);
    break;
  case Corruption::too_few_lanes:
    if (const size_t word = place->opcode.find("WWM_"); word != std::string::npos) {
      place->opcode.erase(word, 4);
    } else {
      change_mask_around(broken, body, at, target, ~(int64_t{1} << (random() % 31)));
    }
  }
  return broken;
}

} // namespace regproof::test
