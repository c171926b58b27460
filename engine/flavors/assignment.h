#pragma once

// The outcome of one try at giving a workload flavors and nodes.

#include <vector>

#include "engine/queue/queue_snapshot.h"
#include "engine/topology/gang_plan.h"

namespace berth::engine {

/// From worst to best.
enum class Mode : std::uint8_t { NoFit, Preempt, Fit };

/// What keeps an assignment from fitting.
enum class Obstacle : std::uint8_t {
  NoMatchingFlavor,
  ExceedsMaxQuota,
  QuotaInUse,
  NodesTooSmall,
  NodesInUse,
  Promised,  ///< To an earlier workload of its Backfill queue.
  // With these it is passed over.
  PromisedOnSite,
  NodesReserved,
  Objection,  ///< At this size.
};

/// A flavor for one resource of one pod set.
struct Grant {
  ResourceId resource = 0;
  const Offer* offer = nullptr;
  PairId pair = 0;
  Amount amount = 0;
  bool is_short = false;
};

struct PodSetGrants {
  int count = 0;
  std::vector<Grant> grants;
};

/// Flavors, and leaves where they are needed, for a whole workload.
struct Assignment {
  Mode mode = Mode::Fit;
  Obstacle obstacle = Obstacle::QuotaInUse;
  int level = 0;               ///< How far up the tree it borrows.
  bool lacks_victims = false;  ///< Some quota is short, and no eviction would free enough of it.
  std::vector<PodSetGrants> pod_sets;
  Usage usage;
  std::vector<Bookmark> bookmarks;
  GangPlan gangs;
  Placements placements;

  /// Of pods, by pod set.
  [[nodiscard]] std::vector<int> counts() const {
    std::vector<int> all;
    std::ranges::transform(pod_sets, std::back_inserter(all), &PodSetGrants::count);
    return all;
  }

  /// Whether it would fail however free the nodes were.
  [[nodiscard]] bool lacks_quota() const {
    return lacks_victims ||
           (mode == Mode::NoFit && (obstacle == Obstacle::ExceedsMaxQuota || obstacle == Obstacle::QuotaInUse));
  }

  /// The pairs that are short.
  [[nodiscard]] std::vector<PairId> contested() const {
    std::vector<PairId> pairs;
    for (const PodSetGrants& pod_set : pod_sets) {
      for (const Grant& grant : pod_set.grants) {
        if (grant.is_short && !contains(pairs, grant.pair)) pairs.push_back(grant.pair);
      }
    }
    return pairs;
  }
};

}  // namespace berth::engine
