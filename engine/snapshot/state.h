#pragma once

// The only code that changes a Site or its snapshot.

#include <functional>
#include <memory>

#include "engine/snapshot/agenda.h"
#include "engine/snapshot/changes.h"
#include "engine/snapshot/snapshot.h"
#include "engine/snapshot/undo.h"

namespace berth::engine {

/// A Site, its snapshot, and the changes that are not stored yet. Every change goes through here, which keeps the
/// three in step. If a call throws, the State may be half changed: undo() that, or drop it and load the Site again.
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

  /// The same without that, in the way that Snapshot::way_to_follow() has named. Returns those attached anew.
  std::vector<WorkloadId> replace_object(const ObjectKey& key, std::optional<Object> next, Following way);

  void block(ClusterQueueSnapshot& queue, std::span<const ClassId> classes, bool lacks_quota);

  /// After block(), if a rule of the site may be the cause. The arguments are as in QueueMemory.
  void expect(ClusterQueueSnapshot& queue, std::optional<Time> until, std::optional<std::uint64_t> promises);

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
  /// Wakes the queues that may lack nothing but nodes.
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

  /// A cycle mostly blocks again what has just been woken, so within a transaction a wake is best kept for later.
  enum class Wakes : std::uint8_t { Take, Keep };
  Changes take_changes(Wakes wakes = Wakes::Take);

  /// From here on it keeps what undo() needs. There must be no changes to take.
  void mark();
  void drop_mark() { undo_.reset(); }
  /// Null without a mark.
  [[nodiscard]] const Undo* since_mark() const { return undo_ ? &*undo_ : nullptr; }
  /// Goes back to the mark, and drops it. If it returns false, the State is of no more use.
  [[nodiscard]] bool undo();

  /// It is called now and then during many changes, and must not use the State.
  std::function<void()> while_busy;

 private:
  struct Before;

  Workload& touch(const Workload& workload);
  void remember(std::string_view queue);
  void rebuild_snapshot(bool whole_nodes);

  void keep_for_undo(WorkloadId id);
  void take_out(const Undo& undo);
  void put_back(WorkloadId id, Undo::OfWorkload kept);
  void put_back_accounts(Undo& undo);

  void tidy_queue_state(Workload& workload, ClusterQueueSnapshot* left, bool class_changed);
  void log_reservations(const Workload& workload, const Before& before);
  void log_options(const Workload& workload, const Before& before);
  void wake_others(const Workload& workload, const Before& before);
  void follow_share(const Workload& workload, ClusterQueueSnapshot* queue);
  void follow_share(ClusterQueueSnapshot& queue, const std::string& user);
  void follow_all_shares();
  void follow_shares(ClusterQueueSnapshot& queue);
  void spend(const Workload& workload, const Admission& admission, Period run);

  void check_in_step(const Workload& workload);

  void follow_quotas(const ObjectKey& key);
  void follow_queues();
  void follow_objects(const Workload& workload);
  void forget_deleted_queues();

  Site site_;
  Time now_;
  std::string actor_;
  std::unique_ptr<Snapshot> snapshot_;
  Agenda agenda_;
  Changes changes_;
  ByName<QueueMemory> stored_memory_;
  std::optional<Undo> undo_;
  bool is_editing_ = false;
  std::uint64_t revision_ = 0;
};

}  // namespace berth::engine
