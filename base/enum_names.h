#pragma once

// Enums to and from text, from one list for each.

#include <array>
#include <cstddef>
#include <optional>
#include <string_view>

namespace berth {

/// An enum has names when an overload of `names_of` beside it lists them in the order of its enumerators.
consteval auto named(auto... names) { return std::array<std::string_view, sizeof...(names)>{names...}; }

template <class Enum>
constexpr std::string_view name_of(Enum value) {
  return names_of(value)[static_cast<std::size_t>(value)];
}

template <class Enum>
constexpr std::optional<Enum> from_name(std::string_view name) {
  constexpr auto names = names_of(Enum{});
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (names[i] == name) return static_cast<Enum>(i);
  }
  return std::nullopt;
}

/// All its enumerators, in order.
template <class Enum>
constexpr auto all_values() {
  std::array<Enum, names_of(Enum{}).size()> values{};
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = static_cast<Enum>(i);
  return values;
}

}  // namespace berth
