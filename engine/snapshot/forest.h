#pragma once

// Builds the trees of quota from the objects.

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

  Queues& queues() { return queues_; }
  std::list<CohortTree>& trees() { return trees_; }
  ClusterQueueSnapshot* queue(std::string_view name);

  /// Includes those that are named but not declared, and leaves out any in or below a cycle.
  ByName<CohortSnapshot>& cohorts() { return cohorts_; }

  /// Whether a queue like this can come or go while every cohort stays, and every pair keeps its id. One that is to go
  /// is named as `self`.
  [[nodiscard]] bool can_do_without(const ClusterQueue& queue, const Objects& objects,
                                    const ClusterQueueSnapshot* self);
  /// After the Site has got it.
  ClusterQueueSnapshot& insert(const std::string& name, Site& site, ResourceIds& resources, Fleet& fleet);
  /// Before the Site loses it. Returns its tree, or null if that goes with it.
  CohortTree* erase(std::string_view name);

 private:
  ClusterQueueSnapshot& link_queue(Queues::iterator before, const std::string& name, Site& site);
  void order_trees();
  CohortSnapshot* link_cohort(const Objects& objects, const std::string& name);
  void plant_trees();

  Queues queues_;
  std::unordered_map<std::string_view, ClusterQueueSnapshot*> queues_by_name_;
  ByName<CohortSnapshot> cohorts_;
  std::list<CohortTree> trees_;
};

}  // namespace berth::engine
