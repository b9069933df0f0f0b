#pragma once

#include "alloc/ir/pimpl.h"
#include "fuzz/formats/rp/policy.h"

#include <optional>

namespace regproof::fuzz {

constexpr uint32_t kMinGeneratedSize = 10;
constexpr uint32_t kMaxGeneratedSize = 7'000'000;

/// What kind of large program it is to be, if any. Some take ten times as long for each instruction
/// as others, so a campaign gives each a share of its time.
enum class Scale : uint8_t {
  usual,
  long_shader, ///< Mostly plain arithmetic, in files without a limit: as a driver has it.
  long_tangle, ///< A usual program that goes on, often with a great many blocks.
  full_files,  ///< Files of the real size are full, or overflow into a large frame.
};

struct Request {
  uint64_t seed = 0;
  /// In instructions, clamped to the range above. By default it varies, and averages about 95
  /// or, for a large program, some thousands.
  std::optional<uint32_t> size;
  Machine machine;
  /// With `large-program` on, a usual one of 500 instructions or more draws another.
  Scale scale = Scale::usual;
};

/// Makes input programs that are valid by construction. A program depends on the policy and the
/// request alone.
class Generator {
public:
  explicit Generator(const Policy& policy = {});

  /// The result lasts until the next call.
  const ir::Program& generate(const Request& request);

  /// Summed over all programs so far.
  [[nodiscard]] const FeatureCounts& counts() const;

private:
  struct State;
  ir::Pimpl<State> state_;
};

} // namespace regproof::fuzz
