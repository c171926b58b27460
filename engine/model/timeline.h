#pragma once

// For charts of use over time.

#include <algorithm>
#include <numeric>
#include <vector>

#include "base/time.h"

namespace berth::engine {

inline double in_seconds(Duration span) { return std::chrono::duration<double>(span).count(); }

/// The mean of some quantity in each of 200 equal parts of a span.
class Timeline {
 public:
  explicit Timeline(Duration span) : width_(in_seconds(span) / parts), means_(parts) {}

  /// The times count from the start of the span, and may lie outside it.
  void add(Duration from, Duration to, double amount) {
    if (width_ == 0) return;
    const double first = std::max(in_seconds(from) / width_, 0.0);
    const double last = std::min<double>(in_seconds(to) / width_, parts);
    for (auto part = static_cast<std::size_t>(first); static_cast<double>(part) < last; ++part) {
      const auto left = static_cast<double>(part);
      means_[part] += amount * std::max(0.0, std::min(last, left + 1) - std::max(first, left));
    }
  }

  [[nodiscard]] const std::vector<double>& means() const { return means_; }
  [[nodiscard]] double mean() const { return std::reduce(means_.begin(), means_.end()) / parts; }

 private:
  static constexpr int parts = 200;

  double width_;
  std::vector<double> means_;
};

}  // namespace berth::engine
