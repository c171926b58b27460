#pragma once

// Short forms of the searches in containers that all code needs.

#include <algorithm>
#include <functional>
#include <iterator>
#include <map>
#include <memory>
#include <optional>
#include <string>

namespace berth {

template <class Value>
using ByName = std::map<std::string, Value, std::less<>>;

/// The value under `key`, or null.
auto* lookup(auto& map, const auto& key) {
  const auto found = map.find(key);
  return found == map.end() ? nullptr : std::addressof(found->second);
}

/// The first item whose `member` equals `value`, or null.
auto* find_by(auto& items, auto member, const auto& value) {
  const auto found = std::find_if(items.begin(), items.end(), [&](const auto& item) { return item.*member == value; });
  return found == items.end() ? nullptr : std::addressof(*found);
}

/// Inserts the key if the sign is positive, and erases it otherwise.
template <class Set>
void include(Set& set, const typename Set::key_type& key, int sign) {
  if (sign > 0) {
    set.insert(key);
  } else {
    set.erase(key);
  }
}

bool contains(const auto& items, const auto& value) {
  return std::find(std::begin(items), std::end(items), value) != std::end(items);
}

/// Of what a look-up has found.
template <class Value>
std::optional<Value> optional_copy(const Value* found) {
  return found ? std::optional(*found) : std::nullopt;
}

}  // namespace berth
