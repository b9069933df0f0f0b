#include "verifier/mir/proof/terms.h"

#include <algorithm>

namespace regproof::verifier::mir::proof {

Terms::Terms()
    : nodes_{{},
             {TermKind::undefined},
             {TermKind::known_bit},
             {.kind = TermKind::known_bit, .tag = 1}},
      table_(256) {}

Term& Terms::slot_for(const TermNode& node) {
  const uint64_t children =
      uint64_t{static_cast<uint32_t>(node.left)} << 32 | static_cast<uint32_t>(node.right);
  const uint64_t hash = (children * 0x9E3779B97F4A7C15 +
                         (uint64_t{node.tag} << 8 | static_cast<uint8_t>(node.kind))) *
                        0xBF58476D1CE4E5B9;
  for (size_t at = hash >> 32;; ++at) {
    Term& slot = table_[at & (table_.size() - 1)];
    const TermNode& known = (*this)[slot];
    if (slot == Term::none || (known.kind == node.kind && known.tag == node.tag &&
                               known.left == node.left && known.right == node.right)) {
      return slot;
    }
  }
}

Term Terms::folded(TermKind kind, uint32_t tag, Term left, Term right) {
  using enum TermKind;
  const TermNode a = (*this)[left];
  const TermNode b = (*this)[right];
  const bool are_opposite =
      (a.kind == not_ && a.left == right) || (b.kind == not_ && b.left == left);
  switch (kind) {
  case half:
    if (a.kind == pack) {
      return tag == 0 ? a.left : a.right;
    }
    return a.kind == constant ? make(constant, a.tag >> (16 * tag) & 0xffff)
                              : (left == Term::undefined ? left : Term::none);
  case pack:
    if (a.kind == half && b.kind == half && a.left == b.left && a.tag == 0 && b.tag == 1) {
      return a.left;
    }
    return a.kind == constant && b.kind == constant
               ? make(constant, a.tag | b.tag << 16)
               : (left == Term::undefined && right == left ? left : Term::none);
  case not_:
    return is_truth(left) ? truth(left == Term::off) : (a.kind == not_ ? a.left : Term::none);
  case and_:
    if (left == Term::off || right == Term::off || are_opposite) {
      return Term::off;
    }
    return left == Term::on || left == right ? right : (right == Term::on ? left : Term::none);
  case xor_:
    if (left == right || are_opposite) {
      return truth(are_opposite);
    }
    if (is_truth(left)) {
      std::swap(left, right);
    }
    return right == Term::on ? negated(left) : (right == Term::off ? left : Term::none);
  default:
    return Term::none;
  }
}

Term Terms::make(TermKind kind, uint32_t tag, Term left, Term right) {
  if (const Term simpler = left == Term::none ? left : folded(kind, tag, left, right);
      simpler != Term::none) {
    return simpler;
  }
  const TermNode& a = (*this)[left];
  const TermNode& b = (*this)[right];
  const bool is_result = kind == TermKind::result;
  const unsigned depth =
      is_result ? 0 : std::max(a.depth, b.depth) + (kind == TermKind::apply ? 1U : 0U);
  const TermNode node{kind,
                      !is_result && (kind == TermKind::entry || a.has_entry || b.has_entry),
                      is_result || a.has_result || b.has_result,
                      static_cast<uint8_t>(std::min(depth, 255U)),
                      tag,
                      left,
                      right};
  if (const Term known = slot_for(node); known != Term::none) {
    return known;
  }
  nodes_.push_back(node);
  if (2 * nodes_.size() > table_.size()) {
    table_.assign(4 * table_.size(), Term::none);
    for (auto number = static_cast<uint32_t>(Term::on) + 1; number < nodes_.size(); ++number) {
      slot_for(nodes_[number]) = Term{number};
    }
  }
  return slot_for(node) = Term{static_cast<uint32_t>(nodes_.size() - 1)};
}

Term Terms::apply(uint64_t name, int64_t address, Term arguments) {
  return make(TermKind::apply,
              functions_.try_emplace({name, address}, functions_.size()).first->second, arguments);
}

} // namespace regproof::verifier::mir::proof
