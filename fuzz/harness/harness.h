#pragma once

#include "fuzz/core/subject.h"

namespace regproof::fuzz {

/// What a libFuzzer binary runs: a subject that also mutates its cases.
class Harness : public Subject {
public:
  /// A harness that returns nothing gets libFuzzer's own mutations of bytes.
  virtual std::optional<std::string> mutate(std::string_view /*input*/, uint64_t /*seed*/) {
    return std::nullopt;
  }
  virtual std::optional<std::string> cross_over(std::string_view /*input*/,
                                                std::string_view /*donor*/, uint64_t /*seed*/) {
    return std::nullopt;
  }

  /// Where its cases come from in a fast build, which only a harness with a format can have.
  virtual Format* format() { return nullptr; }
};

/// A subject with the mutations of a format, or with libFuzzer's if that is null.
std::unique_ptr<Harness> pair_up(std::unique_ptr<Subject> subject, std::unique_ptr<Format> format);

/// The one function that the entry file of a libFuzzer binary defines.
std::unique_ptr<Harness> make_harness(const HarnessSettings& settings);

} // namespace regproof::fuzz
