#pragma once

#include "fuzz/core/dice.h"
#include "fuzz/formats/aco/forms.h"
#include "fuzz/formats/aco/writer.h"

#include <functional>

namespace regproof::fuzz::mesa {

/// The dice of one case, and the traits that it may have. Cases that leave many traits out drive
/// the others further than an even mix would.
class TraitDice : public Dice {
public:
  TraitDice(uint64_t seed, const Switches& switches);

  [[nodiscard]] bool allows(Trait trait) const { return weights_[trait] != 0; }
  [[nodiscard]] unsigned weight(Trait trait) const { return weights_[trait]; }

private:
  PerTrait<unsigned> weights_{};
};

/// Writes random statements wherever the writer stands.
class CaseGenerator : public CaseWriter {
public:
  CaseGenerator(const CaseHeader& header, uint32_t id_bound, TraitDice& dice);

  void add_start();
  /// About that many lines.
  void add_random(size_t count);
  /// An `if` or a loop around what `fill` adds.
  void add_construct(const std::function<void()>& fill);
  /// Reads some of the unread values of the innermost arm, from the `first` on.
  void read_leftovers(size_t first = 0);
  /// Reads this one.
  void add_reader(const Scope::Value& value);
  /// Ends the shader by handing values to another, in registers of its choice.
  void add_hand_over();

  std::optional<Reference> supply(RegisterClass type) override;
  Reference supply_for_phi(RegisterClass type) override;
  bool may_diverge() override { return dice_.allows(Trait::divergent); }

private:
  /// A value in scope, mostly a recent or an unread one.
  template <class Fits> std::optional<Reference> pick_value(Fits fits);
  std::optional<Reference> pick_of(RegisterClass type);
  std::optional<Reference> make(RegisterClass type);
  RegisterClass random_class();
  std::vector<Reference> random_phis(bool may_be_uniform);
  Reference condition(bool must_be_uniform);

  template <class Fits> const OpcodeForm* pick_form(Fits fits);
  std::optional<Reference> fill(std::span<const Filler> place, const Statement& so_far);
  /// Its first result, or an undef if it has none. Nothing if it could not be added.
  std::optional<Reference> add_form(const OpcodeForm& form, const Scope::Value* reading = nullptr);
  Reference add_create(RegisterClass type);
  Reference random_part(RegisterClass whole, unsigned offset, unsigned element_bytes);
  void add_split_or_extract();
  void add_arm(size_t lines);
  void add_jump(Keyword keyword, size_t lines);
  void add_one(size_t lines_left);

  TraitDice& dice_;
  std::vector<const OpcodeForm*> forms_; ///< Those that are allowed, each as often as it is likely.
  unsigned keeping_percent_;             ///< Of unread values, how many get a late reader.
  unsigned scalar_percent_;
  unsigned making_depth_ = 0;
};

} // namespace regproof::fuzz::mesa
