#pragma once

#include "fuzz/generate/generate.h"
#include "fuzz/harness/counters.h"
#include "fuzz/harness/failure.h"

#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace regproof::fuzz {

constexpr size_t kMaxFuzzInputBytes = size_t{128} << 10;

struct HarnessSettings {
  Machine machine;
  Policy policy;
  bool verify_every_stage = false;
  /// Each verdict must depend on its input alone, and checks that are sampled while fuzzing run
  /// every time.
  bool replaying = false;
};

struct Verdict {
  /// Whether the input is of the kind that the harness tests. Others stay out of the corpus.
  bool accepted = true;
  std::optional<Failure> failure;
  /// What to save for the failure, if that is not the input itself.
  std::string reproducer;
};

/// Something to fuzz. The same object serves libFuzzer, replay, reduction and the tests.
class Harness {
public:
  Harness() = default;
  Harness(const Harness&) = delete;
  Harness& operator=(const Harness&) = delete;
  virtual ~Harness() = default;

  /// `input` is any bytes at all.
  virtual Verdict run(std::string_view input, Counters& counters) = 0;

  /// A harness that returns nothing gets libFuzzer's own mutations of bytes.
  virtual std::optional<std::string> mutate(std::string_view /*input*/, uint64_t /*seed*/) {
    return std::nullopt;
  }
  virtual std::optional<std::string> cross_over(std::string_view /*input*/,
                                                std::string_view /*donor*/, uint64_t /*seed*/) {
    return std::nullopt;
  }
};

using HarnessFactory = std::unique_ptr<Harness>(const HarnessSettings& settings);

/// The one function that the entry file of a libFuzzer binary defines.
HarnessFactory make_harness;

} // namespace regproof::fuzz
