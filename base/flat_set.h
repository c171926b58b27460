#pragma once

// A set that is quick to copy, to compare and to empty.

#include <algorithm>
#include <vector>

namespace berth {

/// In one block of memory, in order. For small values.
template <class Value>
class FlatSet {
 public:
  /// Returns whether it is new.
  bool insert(Value value) {
    const auto place = std::ranges::lower_bound(values_, value);
    if (place != values_.end() && *place == value) return false;
    values_.insert(place, value);
    return true;
  }

  void clear() { values_.clear(); }
  [[nodiscard]] bool contains(Value value) const { return std::ranges::binary_search(values_, value); }
  [[nodiscard]] bool empty() const { return values_.empty(); }
  [[nodiscard]] auto begin() const { return values_.begin(); }
  [[nodiscard]] auto end() const { return values_.end(); }

  bool operator==(const FlatSet&) const = default;

 private:
  std::vector<Value> values_;
};

}  // namespace berth
