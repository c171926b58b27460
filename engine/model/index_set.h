#pragma once

// For the tasks of a job that are done.

#include <algorithm>
#include <map>

namespace berth::engine {

/// A set of numbers, kept as runs, so that a million that were added more or less in order take a few entries.
class IndexSet {
 public:
  /// The first number of each run, and the one after its last.
  [[nodiscard]] const std::map<int, int>& runs() const { return runs_; }

  void insert(int number) { insert(number, number + 1); }

  void insert(int first, int end) {
    auto next = runs_.upper_bound(first);
    if (next != runs_.begin() && std::prev(next)->second >= first) first = (--next)->first;
    for (; next != runs_.end() && next->first <= end; next = runs_.erase(next)) end = std::max(end, next->second);
    runs_[first] = end;
  }

  /// The least number from `first` on that is not in the set.
  [[nodiscard]] int next_missing(int first) const {
    const auto after = runs_.upper_bound(first);
    return after == runs_.begin() ? first : std::max(first, std::prev(after)->second);
  }

  [[nodiscard]] bool contains(int number) const { return next_missing(number) != number; }

  /// How many lie from `first` up to, but not including, `end`.
  [[nodiscard]] int count(int first, int end) const {
    int total = 0;
    auto run = runs_.upper_bound(first);
    for (run = run == runs_.begin() ? run : std::prev(run); run != runs_.end() && run->first < end; ++run) {
      total += std::max(0, std::min(end, run->second) - std::max(first, run->first));
    }
    return total;
  }

  bool operator==(const IndexSet&) const = default;

 private:
  std::map<int, int> runs_;
};

}  // namespace berth::engine
