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
class WaitingLine {
 public:
  WaitingLine() = default;

  /// With `by_usage`, the LocalQueue that has used least goes first.
  WaitingLine(QueueMemory& memory, bool by_usage) : memory_(&memory), by_usage_(by_usage) {}

  void add(WorkloadSnapshot& workload);
  void remove(WorkloadSnapshot& workload);

  /// The first that is not parked; null if there is none.
  [[nodiscard]] WorkloadSnapshot* head() const;

  /// The first that is parked with its class and passes the test, which must be the same for all of a class.
  [[nodiscard]] const WorkloadSnapshot* first_parked(const std::function<bool(const WorkloadSnapshot&)>& test) const;

  /// These two count one by one, parked or not.
  [[nodiscard]] std::int64_t count_before(const WorkloadSnapshot& workload) const;
  [[nodiscard]] std::int64_t size() const;

  [[nodiscard]] bool goes_before(const WorkloadSnapshot& a, const WorkloadSnapshot& b) const;
  [[nodiscard]] bool is_parked(const WorkloadSnapshot& workload) const;

  [[nodiscard]] const QueueMemory& memory() const { return *memory_; }
  void block(ClassId blocked);
  void unblock_all();

  /// Null leaves the queue without a sticky workload.
  void make_sticky(WorkloadSnapshot* workload);

 private:
  /// In QueueOrder. It repeats what that compares, since following the pointer nearly always misses the cache.
  struct Place {
    explicit Place(WorkloadSnapshot& of) : priority(of.priority), order_time(of.order_time), workload(&of) {}

    bool operator<(const Place& other) const {
      if (priority != other.priority) return priority > other.priority;
      if (order_time != other.order_time) return order_time < other.order_time;
      return workload != other.workload && QueueOrder()(workload, other.workload);
    }

    int priority;
    Time order_time;
    WorkloadSnapshot* workload;
  };

  using Ordered = std::set<Place>;

  /// Within a lane the order is fixed; between lanes it follows usage.
  using Lane = const LocalQueueSnapshot*;

  [[nodiscard]] Lane lane_of(const WorkloadSnapshot& workload) const {
    return by_usage_ ? workload.local_queue : nullptr;
  }

  Ordered& fronts_of(const WorkloadSnapshot& workload);
  [[nodiscard]] std::int64_t count_if(const std::function<bool(const WorkloadSnapshot*)>& test) const;

  QueueMemory* memory_ = nullptr;
  bool by_usage_ = false;
  std::map<std::pair<ClassId, Lane>, SortedLine<Place>> classes_;
  std::map<Lane, Ordered> fronts_;            ///< The first of each class that is not blocked.
  std::map<Lane, Ordered> parked_fronts_;     ///< And of each that is.
  std::vector<WorkloadSnapshot*> claimants_;  ///< Never parked, so kept out of the classes.
  WorkloadSnapshot* sticky_ = nullptr;
};

}  // namespace berth::engine
