#pragma once

// A queue can be very long, and a tree of nodes would miss the cache at each step.

#include <algorithm>
#include <span>
#include <vector>

namespace berth::engine {

/// A sorted set in one block of memory, for items that mostly come at the back and leave at the front.
/// A change elsewhere moves the items on its nearer side.
template <class Item>
class SortedLine {
 public:
  [[nodiscard]] std::span<const Item> items() const { return std::span(items_).subspan(gap_); }

  /// Returns its index.
  std::size_t insert(const Item& item) {
    const std::size_t index = items().empty() || items_.back() < item ? items().size() : index_of(item);
    if (gap_ > 0 && is_near_front(index)) {
      *std::move(at(0), at(index), at(0) - 1) = item;
      --gap_;
    } else {
      items_.insert(at(index), item);
    }
    return index;
  }

  /// Returns whether it was there.
  bool erase(const Item& item) {
    const std::size_t index = index_of(item);
    if (index == items().size() || item < *at(index)) return false;
    if (is_near_front(index)) {
      std::move_backward(at(0), at(index), at(index + 1));
      ++gap_;
    } else {
      items_.erase(at(index));
    }
    if (gap_ > items().size()) {
      items_.erase(items_.begin(), at(0));
      gap_ = 0;
    }
    return true;
  }

 private:
  auto at(std::size_t index) { return items_.begin() + static_cast<std::ptrdiff_t>(gap_ + index); }
  [[nodiscard]] bool is_near_front(std::size_t index) const { return 2 * index < items().size(); }
  std::size_t index_of(const Item& item) {
    return static_cast<std::size_t>(std::lower_bound(at(0), items_.end(), item) - at(0));
  }

  std::vector<Item> items_;
  std::size_t gap_ = 0;  ///< Unused places before the first item.
};

}  // namespace berth::engine
