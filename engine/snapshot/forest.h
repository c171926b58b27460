#pragma once

// Builds the trees of quota from the objects.

#include <unordered_map>

#include "engine/queue/queue_snapshot.h"

namespace berth::engine {

/// Works out the quotas of a tree. It may be called again after a change of their amounts; what is in use stays.
void build_tree(CohortTree& tree, const Objects& objects, ResourceIds& resources);
void refresh_inactivity(ClusterQueueSnapshot& queue, const Objects& objects);

/// Whether only the amounts of their quotas and their weights may differ.
bool have_the_same_pairs(const QuotaOwner& one, const QuotaOwner& other);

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

  /// They need not all exist.
  struct Members {
    std::set<std::string, std::less<>> queues;
    std::set<std::string, std::less<>> cohorts;
  };

  /// Those of the trees that have any of these, and whatever is in or below a cycle.
  [[nodiscard]] Members trees_around(Members some, const Objects& objects) const;
  /// They are whole trees, in which nothing is in use.
  void uproot(const Members& members);
  /// Links them as the Site now has them, and returns the queues.
  std::vector<ClusterQueueSnapshot*> plant(const Members& members, Site& site, ResourceIds& resources, Fleet& fleet);

  /// In place of those two, after a change that moves no queue and leaves each with its pairs. Only these queues have
  /// to be empty.
  std::vector<ClusterQueueSnapshot*> renew(const Members& members, Site& site, ResourceIds& resources, Fleet& fleet);

 private:
  ClusterQueueSnapshot& link_queue(Queues::iterator before, const std::string& name, Site& site);
  void order_trees();
  CohortSnapshot* link_cohort(const Objects& objects, const std::string& name);
  void grow_trees(std::span<ClusterQueueSnapshot* const> linked, const Objects& objects, ResourceIds& resources,
                  Fleet& fleet);

  Queues queues_;
  std::unordered_map<std::string_view, ClusterQueueSnapshot*> queues_by_name_;
  ByName<CohortSnapshot> cohorts_;
  std::list<CohortTree> trees_;
};

}  // namespace berth::engine
