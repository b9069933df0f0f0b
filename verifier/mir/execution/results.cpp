// What operations read and give.
#include "verifier/mir/execution/wave.h"

#include <algorithm>

namespace regproof::verifier::mir::execution {
namespace {

LaneMask whole_quads(LaneMask lanes) {
  return ((lanes | lanes >> 1 | lanes >> 2 | lanes >> 3) & 0x1111111111111111) * 15;
}

/// Nothing unless each lane that is on holds 0 or 1.
std::optional<Bits> lanes_not_one(const Value& value, LaneMask exec, unsigned lanes) {
  Bits mask;
  for (unsigned lane = 0; lane < lanes; ++lane) {
    const Word word = (exec >> lane & 1) != 0 ? value.at(0, lane) : 1;
    if (word > 1 && word <= UINT32_MAX) {
      return std::nullopt;
    }
    (word > 1 ? mask.undefined : mask.ones) |= uint64_t{word != 1} << lane;
  }
  return mask;
}

} // namespace

Bits apply(Logic logic, Bits a, Bits b) {
  b = logic == Logic::and_not || logic == Logic::or_not ? ~b : b;
  return logic == Logic::xor_ ? a ^ b
                              : (logic == Logic::and_ || logic == Logic::and_not ? a & b : a | b);
}

void Wave::read_inputs(std::vector<Value>& inputs) {
  const Operation& operation = line().operation;
  inputs.resize(std::max(inputs.size(), operation.inputs.size()));
  const auto read = [&](bool tied) {
    for (size_t i = 0; i < operation.inputs.size(); ++i) {
      if ((operation.inputs[i].operand.tied_def != ir::kNoOperand) == tied) {
        registers_.read(operation.inputs[i].operand, inputs[i]);
      }
    }
  };
  read(true);
  for (const Operand& result : operation.results) {
    if (result.early_clobber && result.is_physical() && !is_exec(result.at)) {
      forget(result, exec(), line());
    }
  }
  read(false);
}

/// It may be computed again elsewhere, so it is a hash of its inputs.
void Wave::compute_pure(const Operation& operation, std::span<const Value> inputs,
                        Value& result) const {
  for (unsigned lane = 0; lane < result.lanes; ++lane) {
    uint64_t hash = operation.name;
    Word undefined = 0;
    for (size_t i = 0; i < operation.inputs.size(); ++i) {
      const Input& input = operation.inputs[i];
      const Word counted = input.operand.bytes.size < ir::kDwordBytes ? kLowHalfOfWord : UINT64_MAX;
      uint64_t part =
          mixed(operation.commutes && i < 2 ? 0 : i, static_cast<uint64_t>(input.modifier));
      for (unsigned dword = 0; dword < inputs[i].dwords; ++dword) {
        part = mixed(part, inputs[i].at(dword, lane) & counted);
        undefined |= inputs[i].at(dword, lane) & counted & kUndefinedWord;
      }
      hash += part;
    }
    for (unsigned dword = 0; dword < result.dwords; ++dword) {
      const auto address =
          static_cast<uint64_t>(operation.first_address) + uint64_t{dword} * operation.address_step;
      result.words[dword * result.lanes + lane] =
          undefined != 0 ? kUndefinedWord : mixed(hash, address) & UINT32_MAX;
    }
  }
}

/// Of what masks are made from. False if it leaves the results to chance.
bool Wave::compute_known(const Line& line, std::span<const Value> inputs,
                         std::vector<Value>& results) {
  const Operation& operation = line.operation;
  std::optional<Bits> mask;
  if (line.meaning == Meaning::logic) {
    const Bits first = read_mask(line[1]);
    mask = apply(line.logic, first, read_mask(line[2])) & Bits{all_lanes_};
  } else if (operation.quirk == Quirk::whole_quads) {
    const Bits lanes = operation.inputs.empty() ? exec_ : inputs[0].bits();
    mask = Bits{whole_quads(lanes.ones), whole_quads(lanes.undefined)};
  } else if (operation.quirk == Quirk::is_not_one) {
    mask = lanes_not_one(inputs[0], exec(), comparison_.target.wave_size);
  } else if (operation.quirk == Quirk::select && inputs[2].bits().undefined == 0) {
    results[0] = inputs[inputs[2].bits().ones != 0 ? 0 : 1];
    results[0].origins.clear();
    return true;
  } else if (operation.quirk == Quirk::mask_as_number) {
    const Bits bits = inputs[0].bits();
    for (unsigned lane = 0; lane < results[0].lanes; ++lane) {
      results[0].words[lane] =
          (bits.undefined >> lane & 1) != 0 ? kUndefinedWord : bits.ones >> lane & 1;
    }
    return true;
  }
  for (size_t i = 0; mask && i < operation.results.size(); ++i) {
    const bool is_old_exec =
        operation.inputs.empty() && operation.quirk == Quirk::whole_quads && i == 0;
    results[i].assign(operation.results[i].at == ir::kScc ? is_nonzero(*mask)
                                                          : (is_old_exec ? exec_ : *mask),
                      results[i].dwords);
  }
  for (size_t i = 0; line.meaning == Meaning::logic && i < 2; ++i) {
    if (inputs[i].bits().undefined != 0 && inputs[i].dwords == results[0].dwords) {
      results[0].origins = inputs[i].origins;
    }
  }
  return mask.has_value();
}

void Wave::make_results(std::span<const Value> inputs, uint64_t hash, std::vector<Value>& results) {
  const Operation& operation = line().operation;
  results.resize(std::max(results.size(), operation.results.size()));
  for (size_t i = 0; i < operation.results.size(); ++i) {
    const Operand& result = operation.results[i];
    const bool has_lanes = side_.function->bank_of(result) != ir::Bank::scalar;
    results[i].reset(has_lanes ? comparison_.target.wave_size : 1,
                     ir::dwords_for(result.bytes.size));
  }
  if (compute_known(line(), inputs, results)) {
    // A mask that is merged with an undefined one would else end the run at its first branch.
    for (size_t i = 0;
         line().pair != kUnpaired && i < operation.results.size() && results[i].lanes == 1; ++i) {
      for (Word& word : results[i].words) {
        word = (word & UINT32_MAX & ~(word >> 32)) | ((hash = mixed(hash, 1)) & word >> 32);
      }
    }
    return;
  }
  if (operation.is_pure && comparison_.recomputed.contains(operation.name)) {
    return compute_pure(operation, inputs, results[0]);
  }
  for (size_t i = 0; i < operation.results.size(); ++i) {
    const Operand& result = operation.results[i];
    Value& value = results[i];
    hash = mixed(hash, i);
    if (is_exec(result.at) && line().instruction->opcode.starts_with("V_CMPX_")) {
      const LaneMask first = exec() & -exec(); // So that a waterfall loop ends.
      value.assign({exec() & (hash % 2 == 0 ? all_lanes_ : mixed(hash, 1) | first)}, value.dwords);
    } else if (is_exec(result.at)) { // No lane is killed.
      registers_.read(registers_.place_of(result), value);
    } else if (result.at == ir::kScc) {
      value.assign({hash & 1}, 1);
    } else if (value.lanes == 1 && result.bytes.size == comparison_.target.mask_bytes() &&
               (operation.gives_masks || result.at == ir::kVcc)) {
      // A branch is skipped only if no lane takes it, which chance would hardly bring about.
      const LaneMask one = LaneMask{1} << (hash >> 8) % comparison_.target.wave_size;
      const LaneMask lanes = std::array{LaneMask{0}, LaneMask{0},    all_lanes_,     all_lanes_,
                                        one,         mixed(hash, 1), mixed(hash, 1), mixed(hash, 1)}
                                 .at(hash % 8);
      value.assign({lanes & (operation.gives_masks ? exec() : all_lanes_)}, value.dwords);
    } else {
      for (unsigned dword = 0; dword < value.dwords; ++dword) {
        fill_with_noise(&value.words[size_t{dword} * value.lanes], value.lanes, mixed(hash, dword));
      }
    }
  }
}

void Wave::finish_operation(std::span<const Value> results) {
  const Line& current = line();
  const Operation& operation = current.operation;
  const LaneMask lanes = exec();
  if (operation.clobbers != nullptr) {
    for (const ir::Location dword : *operation.clobbers) {
      if (dword.space() != ir::Space::sgpr ||
          std::ranges::count(comparison_.input.function->reserved, dword) == 0) {
        forget(physical_operand(dword, ir::kDwordBytes), lanes, current);
      }
    }
  }
  for (const Operand& result : operation.results) {
    forget_rest(result, lanes, current);
  }
  for (size_t i = 0; i < operation.results.size(); ++i) {
    write(operation.results[i], results[i], lanes, current);
  }
  if (const LaneMask own = LaneMask{1} << operation.lane;
      operation.quirk == Quirk::writes_lane && strictness_.inactive_lanes) {
    forget(operation.results[0], own & ~lanes, current);
  }
  end_line(current);
}

} // namespace regproof::verifier::mir::execution
