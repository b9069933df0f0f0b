#pragma once

#include <sha1.h>

#include <array>
#include <string>
#include <string_view>

namespace regproof::fuzz {

/// In lower-case hexadecimal: the name that libFuzzer gives to a corpus entry with these bytes.
inline std::string sha1(std::string_view bytes) {
  std::array<char, SHA1_DIGEST_STRING_LENGTH> digits{};
  return SHA1Data(reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size(), digits.data());
}

inline bool is_sha1(std::string_view name) {
  return name.size() == SHA1_DIGEST_STRING_LENGTH - 1 &&
         name.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

} // namespace regproof::fuzz
