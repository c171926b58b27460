#pragma once

// The only code that changes a Site or its snapshot.

#include <functional>
#include <memory>

#include "engine/snapshot/agenda.h"
#include "engine/snapshot/changes.h"
#include "engine/snapshot/snapshot.h"

namespace berth::engine {

/// A Site, its snapshot, and the changes that are not stored yet. Every change goes through here, which keeps the
/// three in step. If a call throws, the State may be half changed: drop it and load the Site again.
class State {
 public:
  State(Site site, Time now);
  State(const State&) = delete;
  State& operator=(const State&) = delete;

  /// Sets the time of what follows, and whom the audit names for it.
  void begin(Time now, std::string actor);
  [[nodiscard]] Time now() const { return now_; }
  [[nodiscard]] const std::string& actor() const { return actor_; }

  [[nodiscard]] const Site& site() const { return site_; }
  [[nodiscard]] const Objects& objects() const { return site_.objects; }
  [[nodiscard]] const Workload& workload(WorkloadId id) const { return site_.workloads.at(id); }
  Snapshot& snapshot() { return *snapshot_; }
  Agenda& agenda() { return agenda_; }

  const Workload& add(Workload workload);
  /// Takes back a workload that had finished, and whose row is still there.
  const Workload& revive(Workload workload);
  /// Before a workload gets another definition. The snapshot may be built anew, as by edit_objects().
  void prepare_for(const Definition& definition);

  /// Changes a workload, and draws the consequences for its queue, its tree and the record of reservations.
  /// While `change` runs, the workload is not in the snapshot; it must not edit another, nor add or move pods.
  void edit(const Workload& workload, const std::function<void(Workload&)>& change);

  /// Sets a condition that no decision reads, if that changes its status, reason or message.
  void note(const Workload& workload, Condition condition);

  /// For what the snapshot does not read: task progress and exit codes.
  WorkloadStatus& amend(const Workload& workload) { return touch(workload).status; }

  /// Takes the place of the pod that had its rank, if there was one.
  void put_pod(const Workload& workload, Pod pod, const PodUse& used = {});
  /// Now; or, if the end of its last pod has only just been heard of, when that was. No server may have been running.
  [[nodiscard]] Time idle_since(const Workload& workload) const;
  void record(const Workload& workload, EventAction action, std::string_view reason = "", Event::Detail detail = {});

  /// For what somebody asked for earlier, and happens only now.
  void record_for(std::string actor, const Workload& workload, EventAction action);

  /// Changes any other objects. The snapshot is built anew, so nothing that pointed into it stays valid.
  void edit_objects(const std::function<void(Objects&)>& change);

  void block(ClusterQueueSnapshot& queue, ClassId blocked);

  /// The same, if a rule of the site may be the cause. The rest is as in QueueMemory.
  void block(ClusterQueueSnapshot& queue, ClassId blocked, std::optional<Time> until,
             std::optional<std::uint64_t> promises);

  /// Leaves those that are parked on their own account.
  void unblock(ClusterQueueSnapshot& queue);

  void make_sticky(ClusterQueueSnapshot& queue, WorkloadSnapshot* workload);
  void restore_memory(const ByName<QueueMemory>& memory);
  void set_history(const Name& queue, UsageHistory history);
  void set_share(const QueueUser& user, std::optional<ShareHistory> history);
  void set_spent(const Period& period, const Expense& expense, double used);

  /// Makes every parked workload in the tree ready again.
  void wake(const CohortTree& tree);
  void wake(ClusterQueueSnapshot& queue);
  void wake_topology_users();

  /// Wakes the queues in which a rule of the site has blocked a class.
  void wake_those_behind_rules();

  /// Has the rules asked again about a workload that is Parking::PassedOver.
  void reconsider(const Workload& passed_over);

  /// The same for all that any rule keeps out.
  void reconsider_all();

  /// Lets all in the tree preempt afresh, because something has happened that was not their doing.
  void forget_preemptions(const CohortTree& tree);
  void outdate_bookmarks(const ClusterQueueSnapshot& queue);

  /// Grows with every change.
  [[nodiscard]] std::uint64_t revision() const { return revision_; }
  [[nodiscard]] const Changes& changes() const { return changes_; }
  Changes take_changes();

 private:
  struct Before;

  Workload& touch(const Workload& workload);
  void remember(std::string_view queue);

  void tidy_queue_state(Workload& workload, ClusterQueueSnapshot* left, bool class_changed);
  void log_reservations(const Workload& workload, const Before& before);
  void log_options(const Workload& workload, const Before& before);
  void wake_others(const Workload& workload, const Before& before);
  void follow_share(const Workload& workload, ClusterQueueSnapshot* queue);
  void follow_share(ClusterQueueSnapshot& queue, const std::string& user);
  void follow_all_shares();
  void spend(const Workload& workload, const Admission& admission, Period run);

  void check_in_step(const Workload& workload);
  void forget_deleted_queues();

  Site site_;
  Time now_;
  std::string actor_;
  std::unique_ptr<Snapshot> snapshot_;
  Agenda agenda_;
  Changes changes_;
  ByName<QueueMemory> stored_memory_;
  bool is_editing_ = false;
  std::uint64_t revision_ = 0;
};

}  // namespace berth::engine
