#pragma once

// Putting text together and taking it apart.

#include <fmt/core.h>

#include <array>
#include <charconv>
#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace berth {

inline void append(std::string& text, std::string_view part) { text += part; }
inline void append(std::string& text, char part) { text += part; }
void append(std::string& text, std::integral auto part) { text += std::to_string(part); }

std::string cat(const auto&... parts) {
  std::string text;
  (append(text, parts), ...);
  return text;
}

std::string format_arguments(fmt::string_view pattern, fmt::format_args arguments);

/// fmt::format(), of which only one copy is compiled. For sentences; cat() is for plain runs of parts.
template <class... Argument>
std::string formatted(fmt::format_string<const Argument&...> pattern, const Argument&... arguments) {
  return format_arguments(pattern, fmt::make_format_args(arguments...));
}

std::string join(const auto& parts, std::string_view separator) {
  std::string text;
  std::string_view before;
  for (const auto& part : parts) {
    text += before;
    append(text, part);
    before = separator;
  }
  return text;
}

inline std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  for (auto end = text.find(separator); end != std::string_view::npos; end = text.find(separator)) {
    parts.emplace_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  parts.emplace_back(text);
  return parts;
}

inline std::string_view trim(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  const auto first = text.find_first_not_of(blanks);
  return first == std::string_view::npos ? "" : text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

inline std::string_view without_byte_order_mark(std::string_view text) {
  return text.substr(text.starts_with("\xEF\xBB\xBF") ? 3 : 0);
}

inline std::string lowercase(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) letter = letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
  return lower;
}

inline std::string uppercase(std::string_view text) {
  std::string upper(text);
  for (char& letter : upper) letter = letter >= 'a' && letter <= 'z' ? static_cast<char>(letter - 'a' + 'A') : letter;
  return upper;
}

/// At most `bytes` long, without cutting a UTF-8 character in two.
inline std::string shortened(std::string_view text, std::size_t bytes) {
  while (bytes > 0 && bytes < text.size() && (static_cast<unsigned char>(text[bytes]) & 0xC0U) == 0x80U) --bytes;
  return std::string(text.substr(0, bytes));
}

inline std::optional<std::int64_t> parse_integer(std::string_view text) {
  std::int64_t value = 0;
  const char* end = text.data() + text.size();
  const auto result = std::from_chars(text.data(), end, value);
  return result.ec == std::errc() && result.ptr == end ? std::optional(value) : std::nullopt;
}

inline std::string fixed(double number, int decimals) {
  std::array<char, 400> text{};
  return {text.data(), std::to_chars(text.begin(), text.end(), number, std::chars_format::fixed, decimals).ptr};
}

/// With two decimals at most, as in "5000" and "0.25".
inline std::string rounded(double number) {
  std::string text = fixed(number, 2);
  text.erase(text.find_last_not_of('0') + 1);
  if (text.ends_with('.')) text.pop_back();
  return text;
}

/// Lists in messages are cut to this many.
inline constexpr std::size_t most_named = 5;

/// As in "a, b and 3 more". `count` takes in those that `names` lacks.
inline std::string some_of(std::vector<std::string> names, std::int64_t count) {
  names.resize(std::min(names.size(), most_named));
  return cat(join(names, ", "), count > std::ssize(names) ? cat(" and ", count - std::ssize(names), " more") : "");
}

/// "1 pod", "2 pods".
inline std::string counted(std::integral auto count, std::string_view noun) {
  return cat(count, " ", noun, count == 1 ? "" : "s");
}

/// Of a file with any line ends, and with or without a byte order mark. A line may keep a carriage return.
inline std::vector<std::string> lines_in(std::string_view text) {
  return split(without_byte_order_mark(text), text.find('\n') == std::string_view::npos ? '\r' : '\n');
}

}  // namespace berth
