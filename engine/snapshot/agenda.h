#pragma once

// Lets a cycle cost what has changed or is due, and not what exists.

#include <map>
#include <set>
#include <utility>
#include <vector>

#include "engine/model/timer.h"
#include "engine/model/workload.h"

namespace berth::engine {

/// Workloads in order of a time, each at most once.
class Schedule {
 public:
  void set(WorkloadId id, std::optional<Time> time) {
    if (const auto old = times_.extract(id)) ordered_.erase({old.mapped(), id});
    if (!time) return;
    times_.emplace(id, *time);
    ordered_.emplace(*time, id);
  }

  [[nodiscard]] std::optional<Time> of(WorkloadId id) const { return optional_copy(lookup(times_, id)); }

  [[nodiscard]] std::size_t size() const { return times_.size(); }

  [[nodiscard]] std::optional<Time> earliest() const {
    return ordered_.empty() ? std::nullopt : std::optional(ordered_.begin()->first);
  }

  [[nodiscard]] std::vector<WorkloadId> up_to(Time time) const {
    std::vector<WorkloadId> ids;
    for (auto next = ordered_.begin(); next != ordered_.end() && next->first <= time; ++next)
      ids.push_back(next->second);
    return ids;
  }

 private:
  std::map<WorkloadId, Time> times_;
  std::set<std::pair<Time, WorkloadId>> ordered_;
};

/// Which workloads a cycle has to look at. It is only a cache: looking at all of them fills it again.
struct Agenda {
  /// What binding goes by, beside the workloads that lack pods.
  struct BindingInputs {
    std::uint64_t room = 0;
    std::uint64_t holdings = 0;
    std::size_t calendar_phase = 0;

    bool operator==(const BindingInputs&) const = default;
  };

  std::vector<WorkloadId> changed;  ///< May repeat.
  Schedule deadlines;
  Schedule unbound;                                 ///< By time of admission.
  std::set<WorkloadId> unbound_with_news;           ///< Since binding last looked at them.
  std::optional<BindingInputs> bound_nothing_with;  ///< Nothing if all of them have news.
  std::set<WorkloadId> unlaunched;
  std::set<WorkloadId> just_reported;  ///< Those of whose pods an end has been heard for the cycle that is under way.
  std::optional<std::uint64_t> settled_revision;  ///< The State's, at the end of the latest cycle that settled.
};

}  // namespace berth::engine
