#include "alloc/analysis/liveness.h"

#include "alloc/analysis/counting_sort.h"
#include "alloc/analysis/live_set_limit.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>
#include <utility>

namespace regproof::alloc {
namespace {

/// A stamp holds a block and one flag; 0 belongs to no block.
constexpr uint32_t stamp_of(BlockId block, bool flag) {
  return 2 * (block.index + 1) + (flag ? 1 : 0);
}
constexpr bool stamped_by(uint32_t stamp, BlockId block) {
  return stamp / 2 == block.index + 1;
}

} // namespace

void Liveness::compute(const Program& program) {
  program_ = &program;
  layout_.compute(program);
  subranges_.compute(program);

  facts_.clear();
  stamps_.assign(subranges_.size(), 0);
  bit_of_part_.assign(subranges_.size(), kLocal);
  first_written_in_.assign(subranges_.size(), {});
  for (const BlockId block : layout_.order()) {
    collect_facts(block);
  }
  number_crossing_parts();

  const size_t word_count = part_of_bit_.size() / 64;
  sort_into_runs(
      facts_, word_count, sorted_facts_, first_fact_,
      [](const Fact& fact) { return fact.subject / 64; }, std::identity{});
  flow_.assign(program.blocks.size(), {});
  solved_.clear();
  queue_.reset(static_cast<uint32_t>(program.blocks.size()));
  for (uint32_t index = 0; index < word_count; ++index) {
    solve_word(index,
               std::span(sorted_facts_)
                   .subspan(first_fact_[index], first_fact_[index + 1] - first_fact_[index]));
    if (solved_.size() > most_live_words(program)) {
      throw TooLarge(kTooManyLiveValues, 0);
    }
  }
  store_sets();
  reject_uses_without_definition();

  std::ranges::fill(stamps_, 0);
  place_ = 0;
  live_out_bits_.assign(word_count, 0);
  for (const BlockId block : layout_.order()) {
    mark_deaths(block);
  }
}

void Liveness::collect_facts(BlockId block) {
  const uint32_t read = stamp_of(block, false);
  const uint32_t written = stamp_of(block, true);
  const auto crosses = [this](uint32_t part, BlockId where, FactKind event) {
    bit_of_part_[part] = 0;
    facts_.push_back({part, where, event});
  };
  for (const Instruction& instruction : program_->body(block)) {
    const auto operands = subranges_.operands(instruction);
    if (instruction.opcode == Opcode::phi) {
      const auto from = program_->predecessors(block, graph_of_phi(*program_, instruction));
      for (size_t i = 0; i < operands.size(); ++i) {
        for (unsigned k = 0; k < operands[i].count; ++k) {
          crosses(operands[i].first + k, from[i], FactKind::read_by_phi);
        }
      }
    } else {
      for (const SubrangeSpan& span : operands) {
        for (uint32_t part = span.first; part < span.first + span.count; ++part) {
          if (!stamped_by(stamps_[part], block)) {
            stamps_[part] = read;
            crosses(part, block, FactKind::read_before_written);
          }
        }
      }
    }
    for (const SubrangeSpan& span : subranges_.results(instruction)) {
      for (uint32_t part = span.first; part < span.first + span.count; ++part) {
        stamps_[part] = written;
        if (const BlockId first = first_written_in_[part]; !first) {
          first_written_in_[part] = block;
        } else if (first != block) {
          facts_.push_back({part, block, FactKind::written});
        }
      }
    }
  }
}

void Liveness::number_crossing_parts() {
  part_of_bit_.clear();
  crossing_.clear();
  for (uint32_t part = 0; part < subranges_.size(); ++part) {
    if (bit_of_part_[part] != kLocal) {
      crossing_.push_back(part);
      if (first_written_in_[part]) {
        facts_.push_back({part, first_written_in_[part], FactKind::written});
      }
    }
  }
  for (const Graph graph : kGraphs) {
    for (const uint32_t part : crossing_) {
      if (ir::graph_of(subranges_[SubrangeId(part)].bank) == graph) {
        bit_of_part_[part] = static_cast<uint32_t>(part_of_bit_.size());
        part_of_bit_.emplace_back(part);
      }
    }
    // No word mixes the two graphs.
    part_of_bit_.resize(round_up(static_cast<unsigned>(part_of_bit_.size()), 64));
    if (graph == Graph::linear) {
      linear_words_ = static_cast<uint32_t>(part_of_bit_.size() / 64);
    }
  }
  for (Fact& fact : facts_) {
    fact.subject = bit_of_part_[fact.subject];
  }
  std::erase_if(facts_, [](const Fact& fact) { return fact.subject == kLocal; });
}

void Liveness::solve_word(uint32_t index, std::span<const Fact> facts) {
  const auto touch = [this](BlockId block) -> BlockBits& {
    BlockBits& flow = flow_[block.index];
    if (!std::exchange(flow.touched, true)) {
      touched_.push_back(block);
    }
    return flow;
  };
  // Taking the latest block first lets most blocks be visited once.
  const auto enqueue = [this](BlockId block) { queue_.insert(layout_.rank(block)); };

  for (const Fact& fact : facts) {
    BlockBits& flow = touch(fact.block);
    const uint64_t bit = uint64_t{1} << (fact.subject % 64);
    if (fact.event == FactKind::written) {
      flow.written |= bit;
    } else {
      (fact.event == FactKind::read_by_phi ? flow.out : flow.in) |= bit;
      enqueue(fact.block);
    }
  }
  const Graph graph = graph_of_word(index);
  while (!queue_.empty()) {
    const BlockId block = layout_.order()[queue_.take_greatest()];
    BlockBits& flow = flow_[block.index];
    flow.in |= flow.out & ~flow.written;
    for (const BlockId from : program_->predecessors(block, graph)) {
      if ((flow.in & ~flow_[from.index].out) != 0) {
        touch(from).out |= flow.in;
        enqueue(from);
      }
    }
  }
  for (const BlockId block : touched_) {
    const BlockBits flow = std::exchange(flow_[block.index], {});
    if ((flow.in | flow.out) != 0) {
      solved_.push_back({block, {index, flow.in, flow.out}});
    }
  }
  touched_.clear();
}

void Liveness::store_sets() {
  sort_into_runs(
      solved_, 2 * program_->blocks.size(), words_, first_word_,
      [this](const Solved& solved) {
        return size_t{2} * solved.block.index +
               static_cast<size_t>(graph_of_word(solved.word.index));
      },
      [](const Solved& solved) { return solved.word; });
}

void Liveness::reject_uses_without_definition() const {
  for (const Graph graph : kGraphs) {
    for_each(live_in(BlockId(0), graph), [this](SubrangeId part) {
      const ValueId value = subranges_[part].value;
      const auto reader = std::ranges::find_if(program_->instructions, [&](const Instruction& at) {
        return std::ranges::count(program_->operands(at), value, &Operand::value) != 0;
      });
      throw InvalidInput(
          fmt::format("%{} is read on a path that does not define it", (*program_)[value].label),
          program_->index_of(*reader));
    });
  }
}

void Liveness::mark_deaths(BlockId block) {
  const auto words = std::span(words_).subspan(first_word_[size_t{2} * block.index],
                                               first_word_[size_t{2} * block.index + 2] -
                                                   first_word_[size_t{2} * block.index]);
  for (const BitWord& word : words) {
    live_out_bits_[word.index] = word.out;
  }
  // Here a stamp is the place of the part's next event, with flags for its kind. Places rise as the
  // walk goes on, so those of other blocks are at most `bottom`.
  constexpr uint32_t kRead = 1;
  constexpr uint32_t kLastRead = 2;
  constexpr uint32_t kPlaceStep = 4;
  const uint32_t bottom = place_ + kPlaceStep - 1;
  uint32_t* const stamps = stamps_.data();
  const auto is_live_out = [this](uint32_t part) {
    const uint32_t bit = bit_of_part_[part];
    return bit != kLocal && (live_out_bits_[bit / 64] >> (bit % 64) & 1) != 0;
  };
  uint32_t place = place_;
  for (const Instruction& instruction : std::views::reverse(program_->body(block))) {
    place += kPlaceStep;
    for (SubrangeSpan& span : subranges_.results(instruction)) {
      for (unsigned k = 0; k < span.count; ++k) {
        const uint32_t next = std::exchange(stamps[span.first + k], place);
        const bool live = next > bottom ? (next & kRead) != 0 : is_live_out(span.first + k);
        span.dying |= live ? 0 : 1U << k;
      }
    }
    if (instruction.opcode == Opcode::phi) {
      continue;
    }
    for (SubrangeSpan& span : subranges_.operands(instruction)) {
      for (unsigned k = 0; k < span.count; ++k) {
        const uint32_t next = stamps[span.first + k];
        // Two reads of one part by one instruction must agree.
        const bool dies = next == (place | kRead | kLastRead) ||
                          (next > bottom ? (next & kRead) == 0 : !is_live_out(span.first + k));
        stamps[span.first + k] = place | kRead | (dies ? kLastRead : 0);
        span.dying |= dies ? 1U << k : 0;
      }
    }
  }
  place_ = place;
  for (const BitWord& word : words) {
    live_out_bits_[word.index] = 0;
  }
}

bool Liveness::contains(LiveSet set, SubrangeId part) const {
  const uint32_t bit = bit_of_part_[part.index];
  const auto word = std::ranges::lower_bound(set.words, bit / 64, {}, &BitWord::index);
  return word != set.words.end() && word->index == bit / 64 &&
         ((*word).*set.side >> (bit % 64) & 1) != 0;
}

} // namespace regproof::alloc
