#pragma once

// Builds the trees of quota from the objects.

#include <deque>
#include <unordered_map>

#include "engine/queue/queue_snapshot.h"

namespace berth::engine {

/// Works out the quotas of a tree. It may be called again after a change of their amounts; what is in use stays.
void build_tree(CohortTree& tree, const Objects& objects, ResourceIds& resources);
void refresh_inactivity(ClusterQueueSnapshot& queue, const Objects& objects);

/// All ClusterQueues and cohorts, linked into trees, with their quotas worked out and nothing in use.
class Forest {
 public:
  Forest(Site& site, ResourceIds& resources, Fleet& fleet);
  Forest(const Forest&) = delete;
  Forest& operator=(const Forest&) = delete;

  /// By name.
  std::vector<ClusterQueueSnapshot>& queues() { return queues_; }
  std::deque<CohortTree>& trees() { return trees_; }
  ClusterQueueSnapshot* queue(std::string_view name);

  /// Includes those that are named but not declared, and leaves out any in or below a cycle.
  ByName<CohortSnapshot>& cohorts() { return cohorts_; }

 private:
  CohortSnapshot* link_cohort(const Objects& objects, const std::string& name);
  void plant_trees();

  std::vector<ClusterQueueSnapshot> queues_;
  std::unordered_map<std::string_view, ClusterQueueSnapshot*> queues_by_name_;
  ByName<CohortSnapshot> cohorts_;
  std::deque<CohortTree> trees_;
};

}  // namespace berth::engine
