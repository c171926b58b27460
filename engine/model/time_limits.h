#pragma once

// The bounds that a ClusterQueue sets on time limits and grace periods.

#include "engine/model/site.h"

namespace berth::engine {

/// The ClusterQueue that its LocalQueue leads to; may be null.
inline const ClusterQueue* queue_for(const Objects& objects, const std::string& space, const WorkloadSpec& spec) {
  const LocalQueue* local = lookup(objects.local_queues, Name{.name = spec.queue, .space = space});
  return local ? lookup(objects.cluster_queues, local->cluster_queue) : nullptr;
}

/// A workload without a limit is given this one, and keeps it whatever becomes of the queue.
inline std::optional<Seconds> default_time_limit(const ClusterQueue* queue) {
  if (!queue) return std::nullopt;
  return queue->default_time_limit ? queue->default_time_limit : queue->maximum_time_limit;
}

/// In words, if the queue does not allow so long a limit.
inline std::optional<std::string> excess_time_limit(const ClusterQueue* queue, const WorkloadSpec& spec) {
  if (!queue || !queue->maximum_time_limit || spec.time_limit <= queue->maximum_time_limit) return std::nullopt;
  return formatted("a time limit of {}, and its ClusterQueue allows at most {}", format_duration(*spec.time_limit),
                   format_duration(*queue->maximum_time_limit));
}

/// The same for the limit that a workload has, unless an admin has allowed it.
inline std::optional<std::string> excess_time_limit(const ClusterQueue* queue, const Workload& workload) {
  return workload.status.admin.limit_waived ? std::nullopt : excess_time_limit(queue, workload.spec);
}

/// In words, if the queue will cut the workload's grace period.
inline std::optional<std::string> excess_grace(const ClusterQueue* queue, const Workload& workload) {
  if (workload.grace_period() <= maximum_grace_in(queue)) return std::nullopt;
  return formatted("its grace period of {} is cut to {}, the maximumGracePeriodSeconds of its ClusterQueue",
                   format_duration(workload.grace_period()), format_duration(maximum_grace_in(queue)));
}

/// When an admitted workload will have spent its time limit; nothing if it has none.
inline std::optional<Time> time_limit_reached_at(const Workload& workload) {
  if (!workload.spec.time_limit || !workload.admitted()) return std::nullopt;
  return workload.status.conditions.find(condition::admitted)->since + *workload.spec.time_limit -
         workload.status.history.past_execution;
}

/// What is left of its time limit for an attempt that has not begun; nothing if it has none.
inline std::optional<Seconds> time_left(const Workload& workload) {
  if (!workload.spec.time_limit) return std::nullopt;
  return std::max(Seconds(0), *workload.spec.time_limit - workload.status.history.past_execution);
}

/// When an admitted workload's attempt began to count as use.
inline Time admitted_at(const Workload& workload) {
  return workload.status.conditions.find(condition::admitted)->since - workload.status.run.clock_delay;
}

/// Makes an admitted workload's time limits count from later on.
inline void delay_clock(Workload& workload, Duration delay) {
  Condition admitted = *workload.status.conditions.find(condition::admitted);
  admitted.since += delay;
  workload.status.conditions.erase(condition::admitted);
  workload.status.conditions.set(std::move(admitted));
  workload.status.run.clock_delay += delay;
}

/// Until when nobody may preempt a holder in this queue.
inline Time protected_until(const Workload& holder, const ClusterQueue& queue) {
  if (queue.preemption.minimum_run == Seconds(0) || holder.leaving()) return Time::min();
  if (!holder.admitted()) return Time::max();
  return holder.status.conditions.find(condition::admitted)->since + queue.preemption.minimum_run;
}

}  // namespace berth::engine
