#include "engine/lifecycle/tasks.h"

#include "engine/lifecycle/pods.h"
#include "engine/lifecycle/transitions.h"

namespace berth::engine {
namespace {

/// The tasks of one pod set of an admitted workload.
class Tasks {
 public:
  Tasks(const Workload& workload, std::size_t pod_set)
      : workload_(workload),
        pod_set_(pod_set),
        rules_(workload.spec.definition->run.tasks[pod_set]),
        progress_(pod_set < workload.status.run.progress.size() ? workload.status.run.progress[pod_set]
                                                                : no_progress()),
        ranks_(workload.status.admission->pod_sets[pod_set].count),
        width_(workload.pod_sets()[pod_set].count / std::max(1, rules_.replicas)),
        size_(tasks_per_replica(workload, pod_set)) {
    const auto own = std::ranges::equal_range(workload.status.run.pods, pod_set, {}, &Pod::pod_set);
    pods_ = {own.begin(), own.end()};
  }

  [[nodiscard]] const TaskRules& rules() const { return rules_; }
  [[nodiscard]] int size() const { return size_; }

  std::vector<Pod> to_start(Timer& timer) const {
    std::vector<Pod> pods;
    IndexSet taken = progress_.closed;
    std::vector<int> busy(static_cast<std::size_t>(rules_.replicas));
    std::vector<const Pod*> latest(static_cast<std::size_t>(ranks_));
    for (const Pod& pod : pods_) {
      latest.at(static_cast<std::size_t>(pod.rank)) = &pod;
      if (!holds_its_rank(pod)) continue;
      taken.insert(pod.task);
      ++busy.at(static_cast<std::size_t>(pod.task / size_));
    }
    int replica = 0;
    for (int rank = 0; rank < ranks_; ++rank) {
      const Pod* last = latest[static_cast<std::size_t>(rank)];
      Pod pod{.attempt = workload_.status.admission->attempt,
              .pod_set = pod_set_,
              .rank = rank,
              .try_number = last ? last->try_number + 1 : 1};
      if (last && holds_its_rank(*last)) {
        pod.task = last->task;
        if (may_start_again(*last, timer)) pods.push_back(pod);
        continue;
      }
      while (replica < rules_.replicas && !has_room_and_work(replica, busy, taken)) ++replica;
      if (replica == rules_.replicas) continue;
      taken.insert(pod.task = taken.next_missing(replica * size_));
      ++busy[static_cast<std::size_t>(replica)];
      pods.push_back(pod);
    }
    return pods;
  }

  /// Why the work cannot succeed any more.
  [[nodiscard]] std::optional<Ending> failure() const {
    std::map<int, int> by_replica;
    for (const auto& [task, count] : progress_.failures) {
      const int total = by_replica[task / size_] += count;
      if (total > rules_.failures_per_replica.value_or(total))
        return Ending{.reason = "BackoffLimitExceeded",
                      .message = formatted("its pods failed {}", counted(total, "time"))};
    }
    for (const auto& [replica, failures] : by_replica) {
      const int failed = progress_.given_up.count(replica * size_, (replica + 1) * size_);
      if (failed > rules_.failed_tasks_allowed.value_or(failed) || (failed > 0 && remaining(replica) == 0)) {
        return Ending{.reason = "FailedIndexes", .message = formatted("{} failed for good", counted(failed, "task"))};
      }
    }
    return std::nullopt;
  }

  [[nodiscard]] int replicas_done() const {
    std::set<int> running;
    for (const Pod& pod : pods_) {
      if (!pod.has_ended()) running.insert(pod.task / size_);
    }
    int done = 0;
    for (int replica = 0; replica < rules_.replicas; ++replica)
      done += remaining(replica) == 0 && !running.contains(replica) ? 1 : 0;
    return done;
  }

  [[nodiscard]] bool is_up() const {
    return !pods_.empty() && std::ranges::all_of(pods_, [](const Pod& pod) {
      return pod.state == PodState::Running || pod.state == PodState::Succeeded;
    });
  }

  /// The pods that it will never need again. A JobSet gives them back only a replica at a time.
  [[nodiscard]] int reclaimable() const {
    if (workload_.spec.definition->run.origin == Origin::JobSet) return replicas_done() * width_;
    // Where the completions follow the admitted pods, fewer pods would mean less work.
    if (!rules_.completions && !rules_.one_success_suffices) return 0;
    return std::max(0, width_ - (rules_.completions.value_or(width_) - progress_.closed.count(0, size_)));
  }

 private:
  static const TaskProgress& no_progress() {
    static const TaskProgress none;
    return none;
  }

  [[nodiscard]] int remaining(int replica) const {
    const int closed = progress_.closed.count(replica * size_, (replica + 1) * size_);
    return rules_.one_success_suffices && closed > 0 ? 0 : size_ - closed;
  }

  /// A task stays with its rank until it is closed, so a retry finds the same place in the topology.
  [[nodiscard]] bool holds_its_rank(const Pod& pod) const {
    return pod.takes_room() || (!progress_.closed.contains(pod.task) && remaining(pod.task / size_) > 0);
  }

  [[nodiscard]] bool has_room_and_work(int replica, const std::vector<int>& busy, const IndexSet& taken) const {
    return busy[static_cast<std::size_t>(replica)] < width_ && remaining(replica) > 0 &&
           taken.next_missing(replica * size_) < (replica + 1) * size_;
  }

  bool may_start_again(const Pod& last, Timer& timer) const {
    const int* failures = lookup(progress_.failures, last.task);
    if (last.takes_room()) return false;
    if (last.state != PodState::Failed || !failures) return last.state != PodState::Lost;
    const Seconds first_delay(workload_.spec.definition->run.keeps_progress() ? 10 : 1);
    return timer.reached(last.ended_at.value_or(Time()) +
                         std::min(first_delay * (1 << std::min(*failures - 1, 10)), Seconds(360)));
  }

  const Workload& workload_;
  std::size_t pod_set_;
  const TaskRules& rules_;
  const TaskProgress& progress_;
  int ranks_;
  int width_;  ///< The pods that one replica runs at once.
  int size_;   ///< The tasks of one replica.
  std::span<const Pod> pods_;
};

bool is_complete(const Workload& workload) {
  const auto& progress = workload.status.run.progress;
  if (workload.spec.definition->run.once) return !progress.empty() && progress.front().closed.contains(0);
  bool all = true;
  for (std::size_t i = 0; i < workload.pod_sets().size(); ++i) {
    const Tasks tasks(workload, i);
    if (!tasks.rules().decides_success) continue;
    const int done = tasks.replicas_done();
    if (done > 0 && workload.spec.definition->run.any_replica_suffices) return true;
    all = all && done == tasks.rules().replicas;
  }
  return all;
}

std::optional<Ending> failure_of(const Workload& workload, Timer& timer) {
  for (std::size_t i = 0; i < workload.pod_sets().size(); ++i) {
    const Tasks tasks(workload, i);
    if (auto failure = tasks.failure()) return failure;
    const auto& deadline = tasks.rules().deadline;
    if (deadline && !workload.leaving() &&
        timer.reached(workload.status.conditions.find(condition::admitted)->since + *deadline) &&
        tasks.replicas_done() < tasks.rules().replicas) {
      return Ending{.reason = reasons::deadline_exceeded,
                    .message = formatted("it ran for longer than its activeDeadlineSeconds of {}", deadline->count())};
    }
  }
  return std::nullopt;
}

/// The pod whose failure counts is named, since that is what its user wants to know.
Ending with_last_failure(const Workload& workload, Ending ending) {
  const auto& failure = workload.status.run.last_failure;
  if (!failure || ending.reason == reasons::deadline_exceeded) return ending;
  if (failure->reason.ends_with(reasons::out_of_memory) || !workload.spec.definition->run.keeps_progress())
    return *failure;
  return {.reason = ending.reason, .message = formatted("{}; {}", ending.message, failure->message)};
}

void fail_or_restart(State& state, const Workload& workload, const Ending& failure) {
  const bool restarts = workload.status.run.restarts < workload.spec.definition->run.restarts_allowed &&
                        failure.reason != reasons::deadline_exceeded;
  state.edit(workload, [&](Workload& edited) {
    if (!restarts) return conclude(state, edited, failure);
    ++edited.status.run.restarts;
    edited.status.run.progress.clear();
    state.record(edited, EventAction::Restarted, failure.reason, {{"message", failure.message}});
  });
  if (restarts) stop_pods(state, workload);
}

bool reclaim(State& state, const Workload& workload) {
  const RunPolicy& policy = workload.spec.definition->run;
  if (!policy.keeps_progress() || policy.restarts_allowed > 0 || workload.status.run.progress.empty()) return false;
  std::vector<int> reclaimable = workload.status.reclaimable;
  reclaimable.resize(workload.pod_sets().size());
  bool grew = false;
  for (std::size_t i = 0; i < reclaimable.size(); ++i) {
    const int now = Tasks(workload, i).reclaimable();
    grew = grew || now > reclaimable[i];
    reclaimable[i] = std::max(reclaimable[i], now);
  }
  if (grew) state.edit(workload, [&](Workload& edited) { edited.status.reclaimable = std::move(reclaimable); });
  return grew;
}

}  // namespace

std::vector<Pod> pods_to_start(const Workload& workload, std::size_t pod_set, Timer& timer) {
  const Tasks tasks(workload, pod_set);
  // An outside launcher reports only whole workloads, so once it has begun it gets all pods.
  if (workload.status.run.runner == Runner::Outside) return tasks.to_start(timer);
  for (const auto& [earlier, must_complete] : tasks.rules().prerequisites) {
    const Tasks other(workload, earlier);
    if (other.replicas_done() < other.rules().replicas && (must_complete || !other.is_up())) return {};
  }
  return tasks.to_start(timer);
}

void count_outcome(WorkloadStatus& status, const Pod& pod, const TaskRules& rules) {
  TaskProgress& progress = status.run.progress.at(pod.pod_set);
  if (pod.state == PodState::Failed) {
    const int failures = ++progress.failures[pod.task];
    if (failures <= rules.retries_per_task.value_or(failures)) return;
    progress.given_up.insert(pod.task);
  }
  progress.closed.insert(pod.task);
}

bool judge_tasks(State& state, const Workload& workload, Timer& timer) {
  if (workload.status.run.ending || !workload.admitted() || workload.status.run.starts_over) return false;
  if (const auto failure = failure_of(workload, timer)) {
    fail_or_restart(state, workload, with_last_failure(workload, *failure));
    return true;
  }
  if (workload.status.run.runner != Runner::Executor) return false;
  if (!is_complete(workload)) return reclaim(state, workload);
  state.edit(workload, [&](Workload& edited) {
    edited.status.run.exit_code = 0;
    conclude(state, edited, WorkloadState::Succeeded, note_on_success(edited));
  });
  return true;
}

std::pair<int, int> index_and_replica(const Workload& workload, const Pod& pod) {
  const int size = Tasks(workload, pod.pod_set).size();
  return {pod.task % size, pod.task / size};
}

}  // namespace berth::engine
