#include "engine/binding/binding.h"

#include <map>
#include <utility>

#include "base/ensure.h"
#include "engine/binding/binder.h"
#include "engine/binding/early_starts.h"
#include "engine/lifecycle/pods.h"
#include "engine/lifecycle/tasks.h"
#include "engine/lifecycle/transitions.h"
#include "engine/model/time_limits.h"

namespace berth::engine {
namespace {

/// The pods that a pod set lacks, each with the domain of its rank.
std::vector<Pod> missing_pods(const Workload& workload, std::size_t pod_set, Time now) {
  const Admission& admission = *workload.status.admission;
  const auto& topology = admission.pod_sets[pod_set].topology;
  Timer timer(now);
  std::vector<Pod> missing = pods_to_start(workload, pod_set, timer);
  if (!topology) return missing;

  const auto key = [&](std::string_view path) { return topology->host_level() ? leaf_of_path(path) : path; };
  std::map<std::string_view, int> staying;
  for (const Pod& pod : workload.status.run.pods) {
    if (pod.pod_set == pod_set && !std::ranges::binary_search(missing, pod.rank, {}, &Pod::rank))
      ++staying[key(pod.domain)];
  }

  if (workload.pod_sets()[pod_set].topology.own_domain) {
    for (Pod& pod : missing) {
      const std::size_t last = workload.pod_index(pod_set, pod.rank);
      if (last == workload.status.run.pods.size()) continue;
      const auto* same = find_by(topology->domains, &DomainAssignment::path, workload.status.run.pods[last].domain);
      if (!same) continue;
      pod.domain = same->path;
      ++staying[key(same->path)];
    }
  }
  auto next = missing.begin();
  for (const auto& [path, count] : topology->domains) {
    for (int spare = count - staying[key(path)]; spare > 0 && next != missing.end(); ++next) {
      if (!next->domain.empty()) continue;
      next->domain = path;
      --spare;
    }
  }
  return missing;
}

void put_pods(State& state, const Workload& workload, std::vector<Pod> pods) {
  std::ranges::sort(pods, {}, [](const Pod& pod) { return std::pair(pod.pod_set, pod.rank); });
  Snapshot& snapshot = state.snapshot();
  for (Pod& pod : pods) {
    const auto node = snapshot.fleet().node_named(pod.node);
    const Request& request = snapshot.of(workload.id).demand->pod_sets[pod.pod_set].pod->request;
    ensure(!node || snapshot.fleet().node_room(Occupancy::AsItIs).fit(*node, request) > 0,
           "a pod is bound only where it has room");
    for (const auto& [id, amount] : request) {
      if (const std::string& resource = snapshot.resources().name(id); node && is_device(resource))
        snapshot.devices().pick(*node, *snapshot.fleet().nodes()[*node].node, resource, amount, pod.devices);
    }
    state.put_pod(workload, std::move(pod));
  }
}

void restart_clock(State& state, const Workload& workload) {
  state.edit(workload, [&](Workload& edited) {
    delay_clock(edited, state.now() - edited.status.conditions.find(condition::admitted)->since);
  });
}

/// Its nodes were open to it when it got its quota, and are no longer.
void give_way_to_reservation(State& state, const Workload& workload) {
  // Admission judges each pod set by itself, so it may well take the workload again.
  constexpr Seconds pause(10);
  state.edit(workload, [&](Workload& edited) {
    edited.status.history.requeue_at = state.now() + pause;
    evict(state, edited, {.reason = eviction::nodes_reserved, .message = "the nodes that it needs are set aside"});
  });
}

Condition unbound_because(std::string_view reason, std::string message, Time now) {
  return {.type = std::string(condition::pods_bound),
          .status = Truth::False,
          .reason = std::string(reason),
          .message = std::move(message),
          .since = now};
}

Condition bound_condition(Binder::Prospect prospect, Time now) {
  if (prospect == Binder::Prospect::Now)
    return {.type = std::string(condition::pods_bound),
            .status = Truth::True,
            .reason = "Bound",
            .message = "",
            .since = now};
  return unbound_because("WaitingForNodes",
                         prospect == Binder::Prospect::Later ? "its nodes have no room yet"
                                                             : "the nodes that it may use are too few or too small",
                         now);
}

/// Whether the pods of two workloads have the same choice of nodes, as far as is quick to tell.
bool have_the_same_choice(const Workload& one, const Workload& other) {
  return one.spec.definition == other.spec.definition && one.status.checks.empty() && other.status.checks.empty() &&
         one.status.admission->pod_sets == other.status.admission->pod_sets;
}

/// Goes through those that lack pods, in order. Past the last that might bind, it only looks at those with news.
class BindingPass {
 public:
  BindingPass(State& state, std::set<WorkloadId> news)
      : state_(state),
        binder_(state),
        unbound_(state.agenda().unbound.up_to(Time::max())),
        too_early_(too_early_to_start(state.snapshot(), unbound_)),
        news_(std::move(news)),
        hopeful_(unbound_.size()) {}

  std::int64_t run() {
    std::int64_t bound = 0;
    for (std::size_t i = 0; i < unbound_.size(); ++i) {
      while (hopeful_ > i && !might_bind(state_.workload(unbound_[hopeful_ - 1]))) --hopeful_;
      if (hopeful_ <= i) binder_.stop_caring();
      if (hopeful_ > i || news_.contains(unbound_[i]) || too_early_.contains(unbound_[i]))
        bound += bind(state_.workload(unbound_[i]));
    }
    return bound;
  }

 private:
  const ClosedNodes* closed_to(const Workload& workload) {
    Snapshot& snapshot = state_.snapshot();
    const Calendar& calendar = snapshot.policy().calendar;
    const bool may_be_any = !calendar.bookings().empty();
    return may_be_any ? calendar.closed_to_holder(snapshot.of(workload.id), state_.now()) : nullptr;
  }

  /// Room only shrinks during a pass, so a "no" stays true.
  bool might_bind(const Workload& workload) {
    if (waits_for_stopping_pods(workload)) return true;
    const ClosedNodes* closed = closed_to(workload);
    const Workload*& like = hopeless_[{workload.spec.definition.get(), closed}];
    if (like && like->holds_quota() && have_the_same_choice(*like, workload)) return false;
    if (binder_.might_bind(workload, closed)) return true;
    like = &workload;
    return false;
  }

  std::int64_t bind(const Workload& workload) {
    if (too_early_.contains(workload.id)) {
      state_.note(workload,
                  unbound_because(waiting_for_stopping_pods,
                                  "it is admitted, and starts once the pods that still use its quota have stopped",
                                  state_.now()));
      return 0;
    }
    if (auto missing = state_.objects().missing_config(workload)) {
      state_.note(workload, unbound_because(reasons::waiting_for_config_map, std::move(*missing), state_.now()));
      return 0;
    }
    if (waits_for_stopping_pods(workload)) restart_clock(state_, workload);
    std::vector<Pod> pods;
    for (std::size_t i = 0; i < workload.pod_sets().size(); ++i) {
      std::ranges::move(missing_pods(workload, i, state_.now()), std::back_inserter(pods));
    }
    const ClosedNodes* closed = closed_to(workload);
    const Binder::Prospect prospect = binder_.find_nodes(workload, pods, closed);
    if (closed && prospect == Binder::Prospect::Never &&
        std::ranges::none_of(workload.status.run.pods, &Pod::takes_room) && binder_.could_bind_to_any(workload, pods)) {
      give_way_to_reservation(state_, workload);
      return 0;
    }
    if (prospect != Binder::Prospect::Now || workload.status.conditions.find(condition::pods_bound)) {
      state_.note(workload, bound_condition(prospect, state_.now()));
    }
    if (prospect != Binder::Prospect::Now) return 0;
    const std::int64_t count = std::ssize(pods);
    put_pods(state_, workload, std::move(pods));
    return count;
  }

  State& state_;
  Binder binder_;
  std::vector<WorkloadId> unbound_;
  std::set<WorkloadId> too_early_;
  std::set<WorkloadId> news_;
  std::size_t hopeful_;  ///< None from this index on can bind.
  std::map<std::pair<const Definition*, const ClosedNodes*>, const Workload*> hopeless_;
};

}  // namespace

std::int64_t bind_pods(State& state) {
  Agenda& agenda = state.agenda();
  Snapshot& snapshot = state.snapshot();
  const Room& room = snapshot.fleet().node_room(Occupancy::AsItIs);
  Agenda::BindingInputs inputs{.room = room.mark(),
                               .holdings = snapshot.holdings_version(),
                               .calendar_phase = snapshot.policy().calendar.phase(state.now())};
  std::set<WorkloadId> news = std::exchange(agenda.unbound_with_news, {});
  if (agenda.unbound.size() == 0 || (news.empty() && inputs == agenda.bound_nothing_with)) return 0;
  if (!agenda.bound_nothing_with || inputs.calendar_phase != agenda.bound_nothing_with->calendar_phase) {
    for (const WorkloadId id : agenda.unbound.up_to(Time::max())) news.insert(id);
  }
  const std::int64_t bound = BindingPass(state, std::move(news)).run();
  // The binder has taken room and given it back.
  if (bound == 0) inputs.room = room.mark();
  agenda.bound_nothing_with = inputs;
  return bound;
}

void launch_pods(State& state) {
  for (const WorkloadId id : std::exchange(state.agenda().unlaunched, {})) {
    const Workload& workload = state.workload(id);
    if (workload.status.run.runner == Runner::Nobody) {
      state.edit(workload, [&](Workload& edited) {
        edited.status.run.runner = Runner::Executor;
        edited.status.run.port = state.snapshot().ports().free_for(id);
      });
    }
    for (std::size_t i = 0; i < workload.status.run.pods.size(); ++i) {
      Pod pod = workload.status.run.pods[i];
      if (pod.state != PodState::Bound) continue;
      pod.state = PodState::Starting;
      state.put_pod(workload, std::move(pod));
    }
  }
}

}  // namespace berth::engine
