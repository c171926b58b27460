#pragma once

// A workload as a round sees it, and the orders in which workloads are admitted and preempted.

#include <memory>
#include <span>
#include <vector>

#include "engine/model/site.h"
#include "engine/quota/quota_node.h"
#include "engine/topology/fleet.h"

namespace berth::engine {

/// What a Definition asks for, under the site's resource rules.
struct Demand {
  struct PodSet {
    Request quota;  ///< For one pod.
    Request raw;    ///< For one pod, before the rules; zeros included.
    PodShapePtr pod;
  };

  Demand(std::shared_ptr<const Definition> source, const Objects& objects, ResourceIds& resources);

  std::shared_ptr<const Definition> definition;
  std::vector<PodSet> pod_sets;
  std::vector<std::vector<std::size_t>> units;  ///< The pod sets that get their flavors together.
  bool exceeds_limits = false;
};

/// How many workloads a queue has.
struct Headcount {
  std::int64_t pending = 0;  ///< Those that want quota, and hold none.
  std::int64_t reserving = 0;
  std::int64_t admitted = 0;
  std::int64_t with_options = 0;  ///< Of those that reserve.

  static Headcount of(const Workload& workload);
  /// Adds them (sign 1), or takes them out (-1).
  void add(const Headcount& more, int sign);
};

struct LocalQueueSnapshot {
  const Name* name = nullptr;
  const LocalQueue* spec = nullptr;
  ClusterQueueSnapshot* queue = nullptr;  ///< Null if it is missing.
  Headcount headcount;
  std::int64_t held_elsewhere = 0;  ///< Of those that reserve: the ones that do so in another ClusterQueue.

  // The rest is kept only under admission fair sharing.
  bool tracked = false;
  Resources penalties;
  Resources admitted;
  double usage = 0;
};

/// One user's part in one ClusterQueue. It is kept only where a rule asks who the user is.
struct UserSnapshot {
  const UserLimits* limits = nullptr;  ///< Null without `perUser`.
  int submitted = 0;
  int running = 0;
  Request held;
  double score = 0;  ///< Only WaitingLine::rescore() changes it.
};

/// The first bytes of a uid, as numbers that compare as the text does. They tell berth's own uids apart.
using UidStart = std::array<std::uint64_t, 3>;
UidStart start_of(std::string_view uid);

/// What a round needs of one unfinished workload. With options it can hold quota and wait at the same time.
struct WorkloadSnapshot {
  const Workload* workload = nullptr;
  WorkloadId id{};
  std::shared_ptr<const Demand> demand;
  LocalQueueSnapshot* local_queue = nullptr;
  UserSnapshot* user = nullptr;
  int priority = 0;
  Time order_time;
  UidStart uid_start{};

  ClusterQueueSnapshot* waits_in = nullptr;  ///< Parked or not.
  ClassId class_id{};

  ClusterQueueSnapshot* holds_in = nullptr;
  Usage charge;
  NodeUsage node_usage;
  Time reserved_at;
  Time protected_until;
  mutable std::optional<Time> gone_by;  ///< A cache; see latest_end().
  bool leaving = false;
  bool lacks_a_host = false;  ///< One that it is assigned has been deleted.
  bool may_be_on_booked_nodes = false;

  bool is_attached = false;
  bool victim_in_this_round = false;

  [[nodiscard]] bool has_claim() const { return !workload->status.turn.claim.empty(); }
  [[nodiscard]] double local_usage() const { return local_queue ? local_queue->usage : 0; }

  [[nodiscard]] double user_score() const { return user ? user->score : 0; }

  /// What it takes of its queue's quota at these counts of pods, over all flavors.
  [[nodiscard]] Request quota_needed(std::span<const int> counts) const;

  /// Its own, as far as its queue allows.
  [[nodiscard]] Seconds grace_period() const;

  /// The pod as nodes see it, with what the checks that are Ready add. Null if they contradict it.
  [[nodiscard]] PodShapePtr pod_shape(std::size_t pod_set, const Checks& checks) const;
};

/// Higher priority, then the longer wait.
struct QueueOrder {
  bool operator()(const WorkloadSnapshot* a, const WorkloadSnapshot* b) const {
    if (a->priority != b->priority) return a->priority > b->priority;
    if (a->order_time != b->order_time) return a->order_time < b->order_time;
    if (a->uid_start != b->uid_start) return a->uid_start < b->uid_start;
    return a->workload->uid < b->workload->uid;
  }
};

/// Who is preempted first: those already leaving, then lower priority, then the more recent.
struct VictimOrder {
  bool operator()(const WorkloadSnapshot* a, const WorkloadSnapshot* b) const {
    if (a->leaving != b->leaving) return a->leaving;
    if (a->priority != b->priority) return a->priority < b->priority;
    if (a->reserved_at != b->reserved_at) return a->reserved_at > b->reserved_at;
    if (a->uid_start != b->uid_start) return a->uid_start < b->uid_start;
    return a->workload->uid < b->workload->uid;
  }
};

/// Whether it wants quota, as far as the workload itself has a say.
bool competes(const Workload& workload);

/// The fewest pods with which it could be admitted, by pod set.
std::vector<int> least_counts(const Workload& workload, const ClusterQueue& queue);

ClassId class_of(const Workload& workload, const ClusterQueueSnapshot& queue);

/// In a queue that minds time limits, these bits of a class are its time limit, so that classes which differ only in
/// that are neighbours.
inline constexpr std::uint64_t time_limit_bits = (std::uint64_t{1} << 24U) - 1;
Time order_time_of(const Workload& workload, const Configuration& configuration);

}  // namespace berth::engine
