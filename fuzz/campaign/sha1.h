#pragma once

#include <string>
#include <string_view>

namespace regproof::fuzz {

/// In lower-case hexadecimal: the name that libFuzzer gives to a corpus entry with these bytes.
std::string sha1(std::string_view bytes);

bool is_sha1(std::string_view name);

} // namespace regproof::fuzz
