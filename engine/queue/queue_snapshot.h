#pragma once

// A ClusterQueue as a round sees it: its offers, its holders and its line.

#include <list>
#include <set>
#include <vector>

#include "engine/queue/waiting_line.h"

namespace berth::engine {

/// One flavor of one resource group.
struct Offer {
  const std::string* name = nullptr;
  const ResourceFlavor* flavor = nullptr;  ///< Never null in an active queue.
  FlavorTopology* topology = nullptr;
  std::vector<PairId> pairs;  ///< One for each resource of the group.
};

struct GroupSnapshot {
  std::vector<ResourceId> resources;
  std::vector<Offer> offers;
};

/// Why a ClusterQueue admits nothing.
struct Inactivity {
  std::string_view reason;
  std::string message;
};

struct ClusterQueueSnapshot : QuotaNode {
  const ClusterQueue* spec = nullptr;
  std::optional<Inactivity> inactivity;
  std::vector<GroupSnapshot> groups;
  bool all_flavors_have_topology = true;
  bool orders_by_usage = false;

  bool has_timed_rules = false;  ///< Some rule of the site goes by how long a workload may run.
  bool knows_users = false;
  std::vector<const Budget*> budgets_of_some;  ///< Those that some of its users share, and others are free of.
  ByName<UserSnapshot> users;

  Headcount headcount;
  std::int64_t pending = 0;  ///< In the state Pending: those in its line, and those that wait for something else first.
  WaitingLine waiting;
  std::set<WorkloadId> parked_until_woken;
  std::set<WorkloadId> bookmarked;
  std::set<WorkloadId> preemptors;  ///< Those whose count of preemptions is not 0.

  std::set<WorkloadSnapshot*, VictimOrder> holders;
  std::vector<WorkloadSnapshot*> victim_order;  ///< A cache; see candidates_of().

  [[nodiscard]] bool active() const { return !inactivity; }

  /// Whether workloads that differ only in their time limits are of different classes.
  [[nodiscard]] bool minds_time_limits() const {
    return has_timed_rules || spec->strategy == QueueingStrategy::Backfill;
  }

  [[nodiscard]] bool uses_topology() const {
    return std::ranges::any_of(groups, [](const GroupSnapshot& group) {
      return std::ranges::any_of(group.offers, [](const Offer& offer) { return offer.topology != nullptr; });
    });
  }
  [[nodiscard]] bool covers(ResourceId resource) const {
    return std::ranges::any_of(groups, [&](const GroupSnapshot& group) { return contains(group.resources, resource); });
  }
};

/// By name. One can come or go without moving the others.
using Queues = std::list<ClusterQueueSnapshot>;

}  // namespace berth::engine
