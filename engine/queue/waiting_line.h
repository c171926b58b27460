#pragma once

// The order of a queue, and who in it is parked.

#include <functional>
#include <map>
#include <set>
#include <vector>

#include "engine/queue/sorted_line.h"
#include "engine/queue/workload_snapshot.h"

namespace berth::engine {

/// The workloads that wait in one ClusterQueue. They are kept by class, and only the first of each class competes
/// for the head, so parking and waking cost the number of classes, however many workloads there are.
///
/// Where rules ask who the user is, one user's workloads of one class form a strand, and only the first of each strand
/// is in the class. So passing over a strand, or a change of its user's score, moves one workload.
class WaitingLine {
 public:
  WaitingLine() = default;

  /// With `by_usage`, the LocalQueue that has used least goes first.
  WaitingLine(QueueMemory& memory, const ClusterQueue& queue, bool by_usage)
      : memory_(&memory),
        by_usage_(by_usage),
        by_user_(queue.orders_users()),
        sticky_has_promise_(queue.strategy == QueueingStrategy::Backfill) {}

  using Test = std::function<bool(const WorkloadSnapshot&)>;

  void add(WorkloadSnapshot& workload);
  void remove(WorkloadSnapshot& workload);

  /// Takes the strand of a workload that is passed over out of its class (sign 1), or puts it back (-1).
  void withhold(const WorkloadSnapshot& passed_over, int sign);

  void rescore(UserSnapshot& user, double score);

  /// The first that is not parked; null if there is none.
  [[nodiscard]] WorkloadSnapshot* head() const;

  /// The first that is parked with its class and passes the test, which must be the same for all of a class.
  [[nodiscard]] WorkloadSnapshot* first_parked(const Test& test) const;

  /// The same among those that are parked with their class or not at all.
  [[nodiscard]] WorkloadSnapshot* first_of_all(const Test& test) const;

  /// These two count one by one, parked or not, but leave out the strands that are passed over.
  [[nodiscard]] std::int64_t count_before(const WorkloadSnapshot& workload) const;
  [[nodiscard]] std::int64_t size() const;

  [[nodiscard]] bool goes_before(const WorkloadSnapshot& a, const WorkloadSnapshot& b) const;
  [[nodiscard]] bool is_parked(const WorkloadSnapshot& workload) const;

  [[nodiscard]] const QueueMemory& memory() const { return *memory_; }
  /// Those of the waiting workloads that differ from this one only in `time_limit_bits`.
  [[nodiscard]] std::vector<ClassId> classes_like(ClassId one) const;

  void block(ClassId blocked, bool lacks_quota);
  void unblock_all();

  /// Goes back to an earlier memory. A sticky workload that is out of the line for now finds its place by itself.
  void restore(QueueMemory memory, WorkloadSnapshot* sticky);
  [[nodiscard]] WorkloadSnapshot* sticky() const { return sticky_; }

  /// Notes what the blocked classes wait for beside free room.
  void expect(std::optional<Time> time, std::optional<std::uint64_t> promises);

  /// Null leaves the queue without a sticky workload.
  void make_sticky(WorkloadSnapshot* workload);

 private:
  /// In QueueOrder, but by score after priority. It repeats what it compares, since following the pointer nearly always
  /// misses the cache.
  struct Place {
    Place(WorkloadSnapshot& of, double its_score)
        : priority(of.priority), score(its_score), order_time(of.order_time), uid_start(of.uid_start), workload(&of) {}
    explicit Place(WorkloadSnapshot& of) : Place(of, of.user_score()) {}

    bool operator<(const Place& other) const {
      if (priority != other.priority) return priority > other.priority;
      if (score != other.score) return score < other.score;
      if (order_time != other.order_time) return order_time < other.order_time;
      if (uid_start != other.uid_start) return uid_start < other.uid_start;
      return workload != other.workload && QueueOrder()(workload, other.workload);
    }

    int priority;
    double score;
    Time order_time;
    UidStart uid_start;
    WorkloadSnapshot* workload;
  };

  using Ordered = std::set<Place>;

  /// Within a lane the order is fixed; between lanes it follows usage.
  using Lane = const LocalQueueSnapshot*;

  [[nodiscard]] Lane lane_of(const WorkloadSnapshot& workload) const {
    return by_usage_ ? workload.local_queue : nullptr;
  }

  struct Strand {
    SortedLine<Place> members;  ///< Without their score.
    int passed_over = 0;

    [[nodiscard]] WorkloadSnapshot* in_class() const {
      return passed_over > 0 || members.items().empty() ? nullptr : members.items().front().workload;
    }
  };
  using StrandKey = std::tuple<const UserSnapshot*, ClassId, Lane>;

  [[nodiscard]] StrandKey strand_of(const WorkloadSnapshot& workload) const {
    return {workload.user, workload.class_id, lane_of(workload)};
  }

  void change_strand(const WorkloadSnapshot& of, const std::function<void(Strand&)>& change);
  void enter_class(WorkloadSnapshot& workload);
  void leave_class(WorkloadSnapshot& workload);
  [[nodiscard]] bool is_set_aside(const WorkloadSnapshot& workload) const;
  [[nodiscard]] WorkloadSnapshot* earlier(WorkloadSnapshot* a, WorkloadSnapshot* b) const;
  [[nodiscard]] WorkloadSnapshot* first_among(const std::map<Lane, Ordered>& fronts, const Test& test) const;
  Ordered& fronts_of(const WorkloadSnapshot& workload);
  [[nodiscard]] std::int64_t count_if(const std::function<bool(const WorkloadSnapshot*)>& test) const;

  QueueMemory* memory_ = nullptr;
  bool by_usage_ = false;
  bool by_user_ = false;
  bool sticky_has_promise_ = false;  ///< Then it goes first only among those of its priority.
  std::map<StrandKey, Strand> strands_;
  std::map<std::pair<ClassId, Lane>, SortedLine<Place>> classes_;
  std::map<Lane, Ordered> fronts_;            ///< The first of each class that is not blocked.
  std::map<Lane, Ordered> parked_fronts_;     ///< And of each that is.
  std::vector<WorkloadSnapshot*> claimants_;  ///< Never parked, so kept out of the classes.
  WorkloadSnapshot* sticky_ = nullptr;
};

}  // namespace berth::engine
