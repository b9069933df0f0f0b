#include "verifier/mir/proof/prove.h"

#include "verifier/mir/proof/claims.h"
#include "verifier/mir/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <unordered_map>
#include <utility>

namespace regproof::verifier::mir::proof {
namespace {

struct PartHash {
  size_t operator()(const Part& part) const {
    const std::string_view bytes(reinterpret_cast<const char*>(part.bits.data()),
                                 part.bits.size() * sizeof(uint32_t));
    return std::hash<std::string_view>()(bytes) + part.blocks[0] * size_t{0x9E3779B1} +
           part.blocks[1];
  }
};

/// The claims that have been taken up at one part.
class ClaimSet {
public:
  /// Whether it is new.
  bool insert(const Claim& claim) {
    if (2 * ++size_ > keys_.size()) {
      const std::vector<uint64_t> old =
          std::exchange(keys_, std::vector<uint64_t>(std::max<size_t>(16, 2 * keys_.size())));
      for (const uint64_t key : old) {
        slot_for(key) = key;
      }
    }
    const uint64_t key = uint64_t{static_cast<uint32_t>(claim.wanted)} << 33 |
                         uint64_t{static_cast<uint32_t>(claim.found)} << 1 |
                         (claim.needs_all_bits ? 1 : 0);
    const bool is_new = std::exchange(slot_for(key), key) == 0;
    size_ -= is_new ? 0 : 1;
    return is_new;
  }

private:
  uint64_t& slot_for(uint64_t key) {
    size_t at = key * 0x9E3779B97F4A7C15 >> 40;
    while (keys_[at & (keys_.size() - 1)] != 0 && keys_[at & (keys_.size() - 1)] != key) {
      ++at;
    }
    return keys_[at & (keys_.size() - 1)];
  }

  std::vector<uint64_t> keys_;
  size_t size_ = 0;
};

class Prover {
public:
  Prover(const Comparison& comparison, Strictness strictness)
      : comparison_(comparison), segments_(comparison, strictness, terms_),
        reducer_(terms_, comparison.target),
        most_work_(1'000'000 +
                   kWorkPerInstruction * (comparison.input.size + comparison.output.size)) {}

  void run() {
    for (const uint32_t bit : {0U, 1U}) {
      Part start;
      for (const SideName side : {SideName::input, SideName::output}) {
        for (uint32_t half = 0; half < ir::dwords_for(comparison_.target.mask_bytes()); ++half) {
          start.bits.push_back(entry_tag(side, kExecCell + half) * 8 + half * 2 + bit);
        }
      }
      nodes_[node_for(std::move(start))].is_start = true;
    }
    for (uint32_t node = 0; node < nodes_.size(); ++node) {
      explore(node);
    }
    // Later parts were found later, so most claims reach a part before it has its turn.
    for (bool has_open = true; std::exchange(has_open, false);) {
      for (auto node = static_cast<uint32_t>(nodes_.size()); node-- > 0;) {
        has_open |= carry_back(nodes_[node]);
      }
    }
  }

private:
  static constexpr uint64_t kWorkPerInstruction = 1500;

  struct Node {
    const Part* part = nullptr;
    bool is_start = false;
    std::vector<std::pair<uint32_t, const Passage*>>
        arrivals; ///< Each with the node that it leaves.
    ClaimSet known;
    std::vector<Claim> open;
  };

  uint32_t node_for(Part part) {
    const auto [entry, is_new] = numbers_.try_emplace(std::move(part), nodes_.size());
    if (is_new) {
      nodes_.push_back({&entry->first});
    }
    return entry->second;
  }

  void take_up(Node& node, bool holds, const Claim& claim) {
    if (!holds) {
      throw Obstacle{"an operand may differ", claim.reader};
    }
    for (const Claim& earlier : reduced_) {
      if (node.known.insert(earlier)) {
        node.open.push_back(earlier);
      }
    }
    reduced_.clear();
    if (++work_ + segments_.work() > most_work_) {
      throw Obstacle{"it has too many ways for a lane to take"};
    }
  }

  void explore(uint32_t node) {
    for (Passage& found : segments_.passages_from(*nodes_[node].part)) {
      Passage& passage = passages_.emplace_back(std::move(found));
      take_up(nodes_[node], true, {});
      for (const Claim& claim : std::exchange(passage.claims, {})) {
        take_up(nodes_[node], reducer_.reduce(passage, claim, reduced_), claim);
      }
      for (Part& next : std::exchange(passage.next, {})) {
        nodes_[node_for(std::move(next))].arrivals.emplace_back(node, &passage);
      }
    }
  }

  /// Whether there was anything to do.
  bool carry_back(Node& node) {
    const std::vector<Claim> claims = std::exchange(node.open, {});
    for (const auto& [from, passage] :
         std::span(node.arrivals).first(claims.empty() ? 0 : node.arrivals.size())) {
      for (const Claim& claim : claims) {
        take_up(nodes_[from], reducer_.reduce_from_end(*passage, claim, reduced_), claim);
      }
    }
    for (const Claim& claim : std::span(claims).first(node.is_start ? claims.size() : 0)) {
      take_up(node, reducer_.holds_at_start(comparison_, claim), claim);
    }
    return !claims.empty();
  }

  const Comparison& comparison_;
  Terms terms_;
  Segments segments_;
  ClaimReducer reducer_;
  uint64_t most_work_;
  uint64_t work_ = 0;
  std::unordered_map<Part, uint32_t, PartHash> numbers_;
  std::deque<Node> nodes_;
  std::deque<Passage> passages_;
  std::vector<Claim> reduced_;
};

} // namespace

std::string prove(const Comparison& comparison, Strictness strictness) {
  try {
    Prover(comparison, strictness).run();
    return "";
  } catch (const Obstacle& obstacle) {
    if (obstacle.line == nullptr) {
      return std::string(obstacle.cause);
    }
    const Function& output = *comparison.output.function;
    return fmt::format("{}, in bb.{}: {}", obstacle.cause,
                       output.blocks[obstacle.line->block].number,
                       print_instruction(output, *obstacle.line->instruction));
  }
}

} // namespace regproof::verifier::mir::proof
