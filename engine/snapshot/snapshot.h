#pragma once

// Dense ids, flat arrays and indexes over a Site. Nothing in it is stored.

#include <map>
#include <set>
#include <unordered_map>

#include "engine/policy/policy.h"
#include "engine/queue/ties.h"
#include "engine/snapshot/following.h"
#include "engine/snapshot/forest.h"
#include "engine/snapshot/holders_by_node.h"
#include "engine/snapshot/ports.h"
#include "engine/topology/devices.h"

namespace berth::engine {

/// The site in the form that rounds need. It is derived from a Site, and points into it.
///
/// A workload is detached before it changes and attached again afterwards. Loading attaches each one in the same
/// way, which is why a snapshot that was kept up to date equals one built afresh. It also follows most changes to
/// other objects; after those that bear on every workload or node it is built anew.
class Snapshot {
 public:
  /// With `whole_nodes`, it is ready for exclusive workloads even if the site has none yet. `while_busy` is as in
  /// State.
  Snapshot(Site& site, Time now, bool whole_nodes = false, const std::function<void()>& while_busy = {});
  Snapshot(const Snapshot&) = delete;
  Snapshot& operator=(const Snapshot&) = delete;

  void attach(const Workload& workload);
  void detach(const Workload& workload);

  /// The same, with its pods.
  void put_in(const Workload& workload);
  void take_out(const Workload& workload);

  /// Drops a finished workload, which holds nothing and waits for nothing.
  void forget(const Workload& workload);

  /// How it can follow a change to this object, if at all. Null stands for a deletion.
  [[nodiscard]] std::optional<Following> way_to_follow(const ObjectKey& key, const Object* next);
  /// Changes the Site and the snapshot, and returns the workloads that it has attached anew. The same way leads back.
  /// Followed directly, a change to a LocalQueue is seen by a workload when that is next attached.
  std::vector<WorkloadId> replace(const ObjectKey& key, std::optional<Object> next, Following way,
                                  const std::function<void()>& while_busy = {});

  /// In order. It looks at every workload, but that is far quicker than attaching each.
  [[nodiscard]] std::vector<WorkloadId> find_workloads(const auto& test) const {
    std::vector<WorkloadId> ids;
    for (const auto& [id, seen] : workloads_) {
      if (test(seen)) ids.push_back(id);
    }
    std::ranges::sort(ids);
    return ids;
  }

  /// Puts a pod on its node (sign 1) or takes it off (-1). Returns whether placement sees the difference.
  bool count_pod(const Workload& workload, const Pod& pod, int sign);

  /// Queues the workloads whose backoff is over.
  void advance(Time now);

  /// Call after a LocalQueue's history has changed.
  void refresh_usage(LocalQueueSnapshot& queue);

  [[nodiscard]] const Objects& objects() const { return site_.objects; }
  [[nodiscard]] const Configuration& configuration() const { return site_.objects.configuration; }
  ResourceIds& resources() { return resources_; }
  Fleet& fleet() { return fleet_; }
  Forest& forest() { return forest_; }
  Policy& policy() { return policy_; }
  [[nodiscard]] const Ties& ties() const { return ties_; }
  [[nodiscard]] const Devices& devices() const { return devices_; }
  [[nodiscard]] const Ports& ports() const { return ports_; }
  std::map<Name, LocalQueueSnapshot>& local_queues() { return local_queues_; }
  [[nodiscard]] const std::vector<LocalQueueSnapshot*>& tracked_local_queues() const { return tracked_; }

  WorkloadSnapshot& of(WorkloadId id) { return workloads_.at(id); }

  /// Null unless that workload holds quota.
  [[nodiscard]] const Workload* holder(std::string_view uid) const;
  [[nodiscard]] const auto& holders() const { return holders_; }
  /// In order.
  [[nodiscard]] std::vector<WorkloadId> holders_on(const NodeNames& names);
  /// Their ClusterQueue has been deleted.
  [[nodiscard]] const auto& holders_without_queue() const { return holders_without_queue_; }
  [[nodiscard]] bool still_holds(const ClaimedVictim& victim) const;

  /// The queue whose quota it holds, or else the one that its LocalQueue leads to; may be null.
  ClusterQueueSnapshot* queue_of(const Workload& workload);

  /// The holders that are leaving, or have pods that are; each with the number of such causes.
  [[nodiscard]] const std::map<WorkloadId, int>& ending() const { return ending_; }
  [[nodiscard]] const std::set<WorkloadId>& due_for_repair() const { return due_for_repair_; }
  [[nodiscard]] const std::set<WorkloadId>& recently_bookmarked() const { return recently_bookmarked_; }
  [[nodiscard]] std::int64_t holders_not_ready() const { return holders_not_ready_; }

  /// Grows whenever a holder comes, goes or changes.
  [[nodiscard]] std::uint64_t holdings_version() const { return holdings_version_; }

  /// Those that have come, gone or changed; nothing if that is too long ago to tell.
  [[nodiscard]] std::optional<std::set<WorkloadId>> holdings_changed_since(std::uint64_t version) const;

  /// Changes whenever any bookmark does.
  [[nodiscard]] std::uint64_t bookmark_digest() const { return bookmark_digest_; }

 private:
  /// What has to be linked anew for a change.
  enum class Reach : std::uint8_t { Queues, WholeTrees };

  void add_local_queue(const Name& name, const LocalQueue& spec);
  void link_local_queue(LocalQueueSnapshot& queue);
  [[nodiscard]] bool can_follow_directly(const ObjectKey& key, const Object* next);
  void follow_directly(const ObjectKey& key, std::optional<Object> next);
  [[nodiscard]] bool can_replace_local_queue(const Name& name, const LocalQueue* next);
  void replace_local_queue(const Name& name, std::optional<Object> next);
  [[nodiscard]] bool can_replace_node(const std::string& name, const Node* next);
  void replace_node(const std::string& name, std::optional<Object> next);
  [[nodiscard]] bool can_replace_queue(const std::string& name, const ClusterQueue* next);
  void replace_queue(const std::string& name, std::optional<Object> next);
  void follow_quotas(CohortTree& tree);
  [[nodiscard]] bool can_follow_by_attaching(const ObjectKey& key, const Object* next);
  [[nodiscard]] Forest::Members members_concerned(const ObjectKey& key, const Object* next);
  [[nodiscard]] std::vector<WorkloadId> workloads_in(const Forest::Members& members, const ObjectKey& key);
  [[nodiscard]] NodeNames names_of(const std::string& name, const Node* next) const;
  void attach_anew(std::span<const WorkloadId> ids, const std::function<void()>& while_busy,
                   const std::function<void()>& change);
  void relink(const Forest::Members& members, Reach reach, const ObjectKey& key, std::optional<Object> next);
  std::vector<WorkloadId> follow_reservation(const ObjectKey& key, std::optional<Object> next);
  void count_ending(WorkloadId id, int sign);
  void count_heads(const WorkloadSnapshot& snapshot, int sign);
  LocalQueueSnapshot* local_queue_of(const Workload& workload);
  void describe(WorkloadSnapshot& snapshot, const Workload& workload);
  void describe_holding(WorkloadSnapshot& holder);
  void count_holding(WorkloadSnapshot& holder, int sign);
  void count_waiting(WorkloadSnapshot& waiter, int sign);
  void count_bookmarks(const WorkloadSnapshot& waiter, int sign);
  void count_preemptor(const Workload& workload, int sign);
  void count_local_usage(const WorkloadSnapshot& snapshot, int sign);
  void count_unlisted_pods(const WorkloadSnapshot& holder, int sign);
  void release_demand(WorkloadSnapshot& snapshot);

  Site& site_;
  Time now_;
  ResourceIds resources_;
  Fleet fleet_;
  Forest forest_;
  Policy policy_;
  Ties ties_;
  Devices devices_;
  Ports ports_;
  std::map<Name, LocalQueueSnapshot> local_queues_;
  ByName<std::unordered_map<std::string_view, LocalQueueSnapshot*>> local_queues_by_space_;
  std::vector<LocalQueueSnapshot*> tracked_;
  std::unordered_map<const Definition*, std::shared_ptr<const Demand>> demands_;
  std::unordered_map<WorkloadId, WorkloadSnapshot> workloads_;
  std::unordered_map<std::string_view, const Workload*> holders_;
  HoldersByNode holders_by_node_;
  std::set<WorkloadSnapshot*> holders_without_queue_;
  std::set<std::pair<Time, WorkloadId>> backing_off_;
  std::map<WorkloadId, int> ending_;
  std::set<WorkloadId> due_for_repair_;
  std::set<WorkloadId> recently_bookmarked_;
  std::int64_t on_missing_nodes_ = 0;  ///< Holders and pods.
  std::int64_t holders_not_ready_ = 0;
  std::uint64_t bookmark_digest_ = 0;
  std::uint64_t holdings_version_ = 0;
  std::array<WorkloadId, 64> latest_holdings_{};  ///< A ring, by version.
};

/// What a pod set is charged for a resource: less than was reserved, once some of its pods are no longer needed.
Amount charged_amount(const Workload& workload, const Admission& admission, std::size_t pod_set, Amount reserved);

/// Its charge by resource, over all flavors; nothing unless it is admitted.
Resources admitted_usage(const Workload& workload);

}  // namespace berth::engine
