#pragma once

// What each user holds in a ClusterQueue, against its limits; and the scores by which users take turns.

#include "engine/queue/queue_snapshot.h"

namespace berth::engine {

/// A limit that a workload would take its user past.
struct Excess {
  std::string_view resource;  ///< Empty for the number of holders.
  Amount held = 0;
  Amount needed = 0;
  Amount limit = 0;
};

/// The one that it exceeds alone, if there is one. `needed` is its quota, over all flavors.
std::optional<Excess> excess_over_limits(const UserSnapshot& user, const Request& needed, ResourceIds& resources);

/// Adds a workload to its user's figures (sign 1), or takes it out (-1).
void count_for_user(const WorkloadSnapshot& workload, int sign);

/// Keeps the scores of the users in the queues that are ordered by least usage.
///
/// A score moves all the time. So that a line need not be sorted for every cycle, all are taken at the end of the
/// present 256th of a half-life.
class UserScores {
 public:
  explicit UserScores(const Site& site) : site_(site) {}

  /// Call rescale() and advance() next.
  void add(ClusterQueueSnapshot& queue);
  void forget(ClusterQueueSnapshot& queue) { queues_.erase(&queue); }

  /// The user's dominant share now.
  [[nodiscard]] double share_of(const ClusterQueueSnapshot& queue, const UserSnapshot& user) const;

  void advance(Time now);

  /// Call after the quotas of a tree have changed.
  void rescale(const CohortTree& tree);

  /// Call after the user's history has changed.
  void refresh(ClusterQueueSnapshot& queue, const std::string& user);

  /// When time alone may give a queue another head.
  [[nodiscard]] std::optional<Time> next_change() const;

 private:
  struct Scale {
    Request nominal;
    Time scored_at;
  };

  const Site& site_;
  std::map<ClusterQueueSnapshot*, Scale, std::less<>> queues_;
};

}  // namespace berth::engine
