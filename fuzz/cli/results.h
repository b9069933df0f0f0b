#pragma once

#include "fuzz/io/user_error.h"

#include <nlohmann/json.hpp>

#include <string_view>

namespace regproof::cli {

using Json = nlohmann::ordered_json;

/// What a command has to say. It states each result both as text and as JSON, and the user's choice
/// decides which reaches standard output.
class Results {
public:
  explicit Results(bool json) : json_(json), object_({{"findings", Json::array()}}) {}

  [[nodiscard]] bool wants_json() const { return json_; }

  Json& operator[](const char* key) { return object_[key]; }

  /// Writes `text` as it is, unless the user wants JSON.
  void print(std::string_view text) const;

  /// Appends to `findings` and prints the same. `place` may be empty. The caller may add keys to
  /// the entry.
  Json& add_finding(std::string_view rule, std::string_view signature, std::string_view message,
                    std::string_view place = {});

  /// These two go to standard error, and to the lists `warnings` and `errors`.
  void add_warning(std::string_view text);
  void add_error(const fuzz::UserError& error);

  /// Prints the object if it is wanted. False, with a message, if standard output lost anything.
  [[nodiscard]] bool finish() const;

private:
  bool json_;
  Json object_;
};

} // namespace regproof::cli
