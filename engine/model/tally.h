#pragma once

// Usage is added and taken out in every round, and has few keys, so it is no map.

#include <algorithm>
#include <vector>

#include "base/amount.h"

namespace berth::engine {

/// Amounts by a small key, in one sorted array. A key with the amount 0 is still present.
template <class Key>
class Tally {
 public:
  struct Item {
    Key key;
    Amount amount;

    bool operator==(const Item&) const = default;
  };

  Tally() = default;

  /// Adds up items that share a key.
  explicit Tally(std::vector<Item> items) {
    std::ranges::sort(items, {}, &Item::key);
    items_.reserve(items.size());
    for (const Item& item : items) {
      if (items_.empty() || items_.back().key != item.key) items_.push_back({item.key, 0});
      items_.back().amount = plus(items_.back().amount, item.amount);
    }
  }

  [[nodiscard]] auto begin() const { return items_.begin(); }
  [[nodiscard]] auto end() const { return items_.end(); }
  [[nodiscard]] bool empty() const { return items_.empty(); }
  [[nodiscard]] bool has(Key key) const { return std::ranges::binary_search(items_, key, {}, &Item::key); }

  [[nodiscard]] Amount operator[](Key key) const {
    const auto found = std::ranges::lower_bound(items_, key, {}, &Item::key);
    return found != items_.end() && found->key == key ? found->amount : 0;
  }

  void add(Key key, Amount amount) {
    items_.reserve(2);  // Few have only one key.
    auto place = std::ranges::lower_bound(items_, key, {}, &Item::key);
    if (place == items_.end() || place->key != key) place = items_.insert(place, {key, 0});
    place->amount = plus(place->amount, amount);
  }

  void add(const Tally& other) {
    items_.insert(items_.end(), other.begin(), other.end());
    *this = Tally(std::move(items_));
  }

  /// What would have to be added to `other` to cover this.
  [[nodiscard]] Tally beyond(const Tally& other) const {
    Tally rest = *this;
    for (Item& item : rest.items_) item.amount = std::max<Amount>(0, item.amount - other[item.key]);
    return rest;
  }

  /// Takes the larger amount for each key.
  void raise_to(Tally other) {
    if (empty()) {
      *this = std::move(other);
    } else {
      add(other.beyond(*this));
    }
  }

  bool operator==(const Tally&) const = default;

 private:
  std::vector<Item> items_;
};

}  // namespace berth::engine
