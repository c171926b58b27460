#pragma once

// What a server counts from its start, for its metrics.

#include <mutex>
#include <span>

#include "engine/snapshot/state.h"

namespace berth::api {

/// As Prometheus writes them: a="1",b="2".
std::string metric_labels(std::initializer_list<std::pair<std::string_view, std::string_view>> labels);

/// A name that ends in _seconds is a histogram's, and any other a counter's.
struct Observation {
  std::string metric;
  std::string labels;
  double value = 1;
  std::optional<engine::ObjectKey> about;  ///< The queue or cohort with which its series goes.
};

/// The transitions in these changes.
void observe(const engine::Changes& changes, const engine::Objects& objects, std::vector<Observation>& into);

/// Any thread may use it.
class Counters {
 public:
  struct Series {
    double sum = 0;
    std::vector<std::int64_t> buckets;  ///< By bounds_of(), with one more for the rest. Empty for a counter.
    std::optional<engine::ObjectKey> about;
  };

  static std::span<const double> bounds_of(std::string_view metric);

  void add(const Observation& observation);

  /// Drops the series of queues and cohorts that no longer exist.
  void forget_deleted(engine::State& state);

  /// Since the last such call. That bounds their number on a site that nobody scrapes.
  [[nodiscard]] bool has_doubled() const {
    const std::scoped_lock lock(mutex_);
    return series_count_ > 2 * kept_count_ + 1000;
  }

  /// By metric, then by labels.
  using All = ByName<ByName<Series>>;
  [[nodiscard]] All all() const {
    const std::scoped_lock lock(mutex_);
    return metrics_;
  }

 private:
  mutable std::mutex mutex_;
  All metrics_;
  std::size_t series_count_ = 0;
  std::size_t kept_count_ = 0;
};

}  // namespace berth::api
