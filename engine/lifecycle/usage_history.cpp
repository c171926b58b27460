#include "engine/lifecycle/usage_history.h"

#include <cmath>
#include <utility>

namespace berth::engine {
namespace {

const UsageDecay& decay_of(const State& state) { return state.objects().configuration.admission_fair_sharing.value(); }

/// The weight that a sample gets after this long.
double alpha(Duration elapsed, const UsageDecay& decay) {
  if (decay.half_life == Duration(0) || elapsed <= Duration(0)) return 0;
  using Real = std::chrono::duration<double>;
  return 1 - std::pow(0.5, Real(elapsed) / Real(decay.half_life));
}

UsageHistory sampled(const State& state, const LocalQueueSnapshot& queue, const Resources& current) {
  const UsageHistory* before = lookup(state.site().usage_history, *queue.name);
  UsageHistory history{.sampled_at = state.now()};
  if (!before || decay_of(state).half_life == Duration(0)) return history;
  const double weight = alpha(state.now() - before->sampled_at.value_or(state.now()), decay_of(state));
  for (const auto& [resource, quantity] : before->consumed) history.consumed[resource] = quantity.scaled(1 - weight);
  for (const auto& [resource, quantity] : current) history.consumed[resource] += quantity.scaled(weight);
  return history;
}

Time sample_due(const State& state, const LocalQueueSnapshot& queue) {
  const UsageHistory* history = lookup(state.site().usage_history, *queue.name);
  return history && history->sampled_at ? *history->sampled_at + decay_of(state).sampling_interval : state.now();
}

}  // namespace

void add_penalty(State& state, Workload& workload) {
  const WorkloadSnapshot& seen = state.snapshot().of(workload.id);
  workload.status.turn.penalty.clear();
  if (!seen.local_queue || !seen.local_queue->tracked) return;
  const bool only_covered = state.objects().configuration.resources.ignore_undeclared;
  Request total;
  for (std::size_t i = 0; i < seen.demand->pod_sets.size(); ++i) {
    for (const auto& [resource, amount] : seen.demand->pod_sets[i].quota) {
      if (!only_covered || seen.local_queue->queue->covers(resource))
        total.add(resource, times(amount, workload.count(i)));
    }
  }
  const double weight = alpha(decay_of(state).sampling_interval, decay_of(state));
  for (const auto& [resource, amount] : total) {
    const std::string& name = state.snapshot().resources().name(resource);
    workload.status.turn.penalty[name] = Quantity::of(name, amount).scaled(weight);
  }
}

void absorb_penalty(State& state, Workload& workload) {
  const Resources penalty = std::exchange(workload.status.turn.penalty, {});
  const LocalQueueSnapshot* queue = state.snapshot().of(workload.id).local_queue;
  if (!queue || !queue->tracked) return;
  Resources current = queue->admitted;
  for (const auto& [resource, quantity] : admitted_usage(workload)) current[resource] += quantity;
  UsageHistory history = sampled(state, *queue, current);
  for (const auto& [resource, quantity] : penalty) history.consumed[resource] += quantity;
  state.set_history(*queue->name, std::move(history));
}

void sample_usage(State& state) {
  for (const LocalQueueSnapshot* queue : state.snapshot().tracked_local_queues()) {
    if (sample_due(state, *queue) <= state.now())
      state.set_history(*queue->name, sampled(state, *queue, queue->admitted));
  }
}

std::optional<Time> next_sample(State& state) {
  std::optional<Time> next;
  for (const LocalQueueSnapshot* queue : state.snapshot().tracked_local_queues()) {
    keep_earliest(next, sample_due(state, *queue));
  }
  return next;
}

}  // namespace berth::engine
