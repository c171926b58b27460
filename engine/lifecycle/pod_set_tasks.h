#pragma once

// The tasks of one pod set of an admitted workload: which need a pod, and how far its replicas have come.

#include <span>

#include "engine/model/timer.h"
#include "engine/model/workload.h"

namespace berth::engine {

struct ReplicaFailure {
  JobFailure reason = JobFailure::BackoffLimitExceeded;
  std::string message;
};

/// A view, which holds until the workload changes.
class Tasks {
 public:
  Tasks(const Workload& workload, std::size_t pod_set);

  [[nodiscard]] const TaskRules& rules() const { return rules_; }
  [[nodiscard]] const TaskProgress& progress() const { return progress_; }

  std::vector<Pod> to_start(Timer& timer) const;

  /// Why the work cannot succeed any more.
  [[nodiscard]] std::optional<ReplicaFailure> failure() const;

  /// Whether a rule says that enough of the replica's tasks have succeeded.
  [[nodiscard]] bool has_enough(int replica) const;
  [[nodiscard]] int replicas_done() const;
  [[nodiscard]] bool is_done() const { return replicas_done() == rules_.replicas; }
  [[nodiscard]] bool is_up() const;

  /// The pods that it will never need again. A JobSet gives them back only a replica at a time.
  [[nodiscard]] int reclaimable() const;

 private:
  [[nodiscard]] int remaining(int replica) const;
  [[nodiscard]] bool holds_its_rank(const Pod& pod) const;
  [[nodiscard]] std::vector<int> replicas_by_domain() const;
  bool may_start_again(const Pod& last, Timer& timer) const;

  const Workload& workload_;
  std::size_t pod_set_;
  const TaskRules& rules_;
  const TaskProgress& progress_;
  int ranks_;
  int width_;  ///< The pods that one replica runs at once.
  int size_;   ///< The tasks of one replica.
  std::span<const Pod> pods_;
};

}  // namespace berth::engine
