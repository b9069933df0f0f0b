#pragma once

#include <fmt/format.h>

#include <string>
#include <string_view>

namespace regproof::fuzz {

/// HTML, SVG or XML under construction. Every string that is given as an argument is escaped, so
/// only the literal patterns in the source, and other `Markup`, can make a tag.
class Markup {
public:
  template <class T> using Argument = std::conditional_t<std::is_arithmetic_v<T>, T, std::string>;

  template <class... Values>
  Markup& add(fmt::format_string<Argument<Values>...> pattern, const Values&... values) {
    fmt::format_to(std::back_inserter(text_), pattern, argument(values)...);
    return *this;
  }

  /// For text that a `Markup` has made, or a constant of the source.
  static Markup trusted(std::string_view text);

  [[nodiscard]] const std::string& text() const { return text_; }

  /// Any bytes become valid XML text: control characters turn into their pictures, and what is not
  /// UTF-8 into the replacement character.
  static std::string escape(std::string_view bytes);

private:
  template <class T> static Argument<T> argument(const T& value) {
    if constexpr (std::is_arithmetic_v<T>) {
      return value;
    } else if constexpr (std::is_same_v<T, Markup>) {
      return value.text_;
    } else {
      return escape(value);
    }
  }

  std::string text_;
};

/// A whole page, which loads nothing and runs no script.
std::string make_page(std::string_view title, const Markup& body);

/// 1,234,567.
std::string with_commas(uint64_t number);

} // namespace regproof::fuzz
