#include "engine/lifecycle/pod_set_tasks.h"

#include <set>

namespace berth::engine {
namespace {

const TaskProgress& progress_of(const Workload& workload, std::size_t pod_set) {
  static const TaskProgress none;
  return pod_set < workload.status.run.progress.size() ? workload.status.run.progress[pod_set] : none;
}

}  // namespace

Tasks::Tasks(const Workload& workload, std::size_t pod_set)
    : workload_(workload),
      pod_set_(pod_set),
      rules_(workload.spec.definition->run.tasks[pod_set]),
      progress_(progress_of(workload, pod_set)),
      ranks_(workload.status.admission->pod_sets[pod_set].count),
      width_(workload.pod_sets()[pod_set].count / std::max(1, rules_.replicas)),
      size_(tasks_per_replica(workload, pod_set)) {
  const auto own = std::ranges::equal_range(workload.status.run.pods, pod_set, {}, &Pod::pod_set);
  pods_ = {own.begin(), own.end()};
}

std::vector<Pod> Tasks::to_start(Timer& timer) const {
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
  const auto has_room_and_work = [&](int replica) {
    return replica < rules_.replicas && busy[static_cast<std::size_t>(replica)] < width_ && remaining(replica) > 0 &&
           taken.next_missing(replica * size_) < (replica + 1) * size_;
  };
  const std::vector<int> owners = replicas_by_domain();
  int next = 0;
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
    while (next < rules_.replicas && !has_room_and_work(next)) ++next;
    const int replica = owners.empty() ? next : owners[static_cast<std::size_t>(rank / width_)];
    if (!has_room_and_work(replica)) continue;
    taken.insert(pod.task = taken.next_missing(replica * size_));
    ++busy[static_cast<std::size_t>(replica)];
    pods.push_back(pod);
  }
  return pods;
}

/// Where replicas have domains of their own, each run of `width_` ranks stays with one. Otherwise this is empty.
std::vector<int> Tasks::replicas_by_domain() const {
  if (!workload_.pod_sets()[pod_set_].topology.own_domain || ranks_ == 0) return {};
  std::vector<int> owners(static_cast<std::size_t>((ranks_ + width_ - 1) / width_), rules_.replicas);
  std::set<int> placed;
  for (const Pod& pod : pods_) placed.insert(owners[static_cast<std::size_t>(pod.rank / width_)] = pod.task / size_);
  int next = 0;
  for (int& owner : owners) {
    while (next < rules_.replicas && (placed.contains(next) || remaining(next) == 0)) ++next;
    if (owner == rules_.replicas && next < rules_.replicas) owner = next++;
  }
  return owners;
}

std::optional<ReplicaFailure> Tasks::failure() const {
  if (progress_.fatal_task)
    return ReplicaFailure{.reason = JobFailure::PodFailurePolicy,
                          .message = "its podFailurePolicy says to fail the job"};
  std::map<int, int> by_replica;
  for (const auto& [task, count] : progress_.failures) {
    const int total = by_replica[task / size_] += count;
    if (total > rules_.failures_per_replica.value_or(total))
      return ReplicaFailure{.reason = JobFailure::BackoffLimitExceeded,
                            .message = formatted("its pods failed {}", counted(total, "time"))};
  }
  for (const auto& [replica, failures] : by_replica) {
    const int failed = progress_.given_up.count(replica * size_, (replica + 1) * size_);
    const bool are_too_many = failed > rules_.failed_tasks_allowed.value_or(failed);
    if (are_too_many || (failed > 0 && remaining(replica) == 0 && !has_enough(replica))) {
      return ReplicaFailure{.reason = are_too_many ? JobFailure::MaxFailedIndexesExceeded : JobFailure::FailedIndexes,
                            .message = formatted("{} failed for good", counted(failed, "task"))};
    }
  }
  return std::nullopt;
}

bool Tasks::has_enough(int replica) const {
  return std::ranges::any_of(rules_.success_rules, [&](const SuccessRule& rule) {
    int succeeded = 0;
    for (const auto& [first, end] : rule.indexes.runs()) {
      const int from = replica * size_ + std::min(first, size_);
      const int to = replica * size_ + std::min(end, size_);
      succeeded += progress_.closed.count(from, to) - progress_.given_up.count(from, to);
    }
    return succeeded >= rule.count;
  });
}

int Tasks::replicas_done() const {
  std::set<int> running;
  for (const Pod& pod : pods_) {
    if (!pod.has_ended()) running.insert(pod.task / size_);
  }
  int done = 0;
  for (int replica = 0; replica < rules_.replicas; ++replica)
    done += remaining(replica) == 0 && (!running.contains(replica) || has_enough(replica)) ? 1 : 0;
  return done;
}

bool Tasks::is_up() const {
  // After a restart, a pod that has succeeded is only a record.
  return !pods_.empty() && std::ranges::all_of(pods_, [this](const Pod& pod) {
    return pod.state == PodState::Running || (pod.state == PodState::Succeeded && progress_.closed.contains(pod.task));
  });
}

int Tasks::reclaimable() const {
  if (workload_.spec.definition->run.origin == Origin::JobSet) return replicas_done() * width_;
  // Where the completions follow the admitted pods, fewer pods would mean less work.
  if (!rules_.completions && !rules_.one_success_suffices) return 0;
  return std::max(0, width_ - (rules_.completions.value_or(width_) - progress_.closed.count(0, size_)));
}

int Tasks::remaining(int replica) const {
  const int closed = progress_.closed.count(replica * size_, (replica + 1) * size_);
  return closed > 0 && (rules_.one_success_suffices || has_enough(replica)) ? 0 : size_ - closed;
}

/// A task stays with its rank until it is closed, so a retry finds the same place in the topology.
bool Tasks::holds_its_rank(const Pod& pod) const {
  return pod.takes_room() || (!progress_.closed.contains(pod.task) && remaining(pod.task / size_) > 0);
}

bool Tasks::may_start_again(const Pod& last, Timer& timer) const {
  if (last.takes_room()) return false;
  int failures = 0;
  for (const auto* counts : {&progress_.failures, &progress_.ignored_failures}) {
    if (const int* count = lookup(*counts, last.task)) failures += *count;
  }
  if (last.state != PodState::Failed || failures == 0) return last.state != PodState::Lost;
  const Seconds first_delay(workload_.spec.definition->run.keeps_progress() ? 10 : 1);
  return timer.reached(last.ended_at.value_or(Time()) +
                       std::min(first_delay * (1 << std::min(failures - 1, 10)), Seconds(360)));
}

}  // namespace berth::engine
