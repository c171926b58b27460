#pragma once

// Lets a workload's end find those that wait for it without a search.

#include <set>

#include "engine/model/workload.h"

namespace berth::engine {

/// The unfinished tasks of each array, and who depends on whom.
class Ties {
 public:
  /// Adds a workload (sign 1) or takes it out (-1).
  void count(const Workload& workload, int sign);

  /// By the uid of a workload or of an array.
  [[nodiscard]] std::vector<WorkloadId> dependants_of(std::string_view uid) const;
  [[nodiscard]] bool has_tasks(std::string_view array_uid) const { return arrays_.contains(array_uid); }

  /// A throttled task whose array has room for it.
  [[nodiscard]] std::optional<WorkloadId> next_to_open() const;
  /// A singleton that still waits, though no earlier job of its title is left.
  [[nodiscard]] std::optional<WorkloadId> next_singleton() const;

 private:
  struct Array {
    std::int64_t unfinished = 0;
    std::int64_t open = 0;
    std::set<WorkloadId> throttled;  ///< Without those that are held, which leave their turn to others.
  };

  void count_namesake(const Workload& workload, int sign);

  ByName<Array> arrays_;
  std::set<WorkloadId> to_open_;  ///< The first throttled task of each array that has room.
  ByName<std::set<WorkloadId>> dependants_;
  /// By namespace, user and title; each with whether it waits for those before it.
  ByName<std::map<WorkloadId, bool>> namesakes_;
  std::set<WorkloadId> free_singletons_;
};

}  // namespace berth::engine
