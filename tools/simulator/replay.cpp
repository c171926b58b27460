#include "tools/simulator/replay.h"

#include "engine/backfill/backfill.h"
#include "engine/commands/commands.h"
#include "engine/model/time_limits.h"
#include "engine/round/cycle.h"
#include "engine/round/heads.h"
#include "manifests/default_memory.h"

namespace berth::simulator {
namespace {

using namespace engine;

ByName<double> capacity_of(const Objects& objects) {
  ByName<double> quota;
  ByName<double> on_nodes;
  const auto add = [&](const QuotaOwner& owner) {
    for (const ResourceGroup& group : owner.groups) {
      for (const auto& [flavor, quotas] : group.flavors) {
        for (std::size_t i = 0; i < quotas.size(); ++i) {
          quota[group.resources[i]] += Quantity::of(group.resources[i], quotas[i].nominal).to_double();
        }
      }
    }
  };
  for (const auto& [name, queue] : objects.cluster_queues) add(queue);
  for (const auto& [name, cohort] : objects.cohorts) add(cohort);
  for (const auto& [name, node] : objects.nodes) {
    for (const auto& [resource, amount] : node.allocatable)
      on_nodes[resource] += Quantity::of(resource, amount).to_double();
  }
  for (auto& [resource, amount] : quota) {
    if (const double* has = lookup(on_nodes, resource)) amount = std::min(amount, *has);
  }
  return quota;
}

std::shared_ptr<const manifests::WrittenDefinition> with_queues_memory(const JobKind& kind, const Objects& objects) {
  const ClusterQueue* queue = queue_for(objects, kind.space, {.queue = kind.queue});
  if (!queue || !queue->default_memory_per_cpu || !manifests::lacks_memory(kind.definition->definition))
    return kind.definition;
  return manifests::with_default_memory(*kind.definition, *queue->default_memory_per_cpu, objects);
}

class Player {
 public:
  Player(const Trace& trace, SimulatedSite& site)
      : trace_(trace),
        site_(site),
        has_limits_(
            std::ranges::any_of(trace.arrivals, [](const Arrival& each) { return each.time_limit.has_value(); })),
        definitions_(trace.kinds.size()) {
    result_.jobs.resize(trace.arrivals.size());
  }

  Replay run(const std::function<void(std::size_t)>& progress) {
    // A gang that never binds is evicted and admitted again for ever, so timers alone do not keep the play going.
    constexpr int most_idle_steps = 100;
    site_.at(site_.now(), [this](State& state) { result_.capacity = capacity_of(state.objects()); });
    start_ = site_.now();
    for (int idle = 0; idle < most_idle_steps;) {
      std::optional<Time> next = ends_.earliest();
      if (arrived_ < trace_.arrivals.size()) keep_earliest(next, start_ + trace_.arrivals[arrived_].at);
      idle = next ? 0 : idle + 1;
      if (!next && !has_timers_) break;
      keep_earliest(next, deadline_);
      site_.at(next.value(), [this](State& state) { step(state); });
      progress(finished_);
    }
    return std::move(result_);
  }

 private:
  static std::size_t index_of(WorkloadId id) { return static_cast<std::size_t>(id) - 1; }

  void step(State& state) {
    for (const WorkloadId id : ends_.up_to(state.now())) {
      end_stint(state, id, false);
      report(state, state.workload(id), berth::Report::Event::Succeeded, 0);
    }
    while (arrived_ < trace_.arrivals.size() && start_ + trace_.arrivals[arrived_].at <= state.now()) arrive(state);
    for (bool acted = true; acted; ++result_.cycles) {
      const bool settled = run_cycle(state, {}).settled;
      acted = act_on_changes(state) || !settled;
    }
    if (has_limits_) note_promises(state);
    deadline_ = next_deadline(state);
    has_timers_ = state.agenda().deadlines.earliest() || next_change_of_rules(state);
  }

  void arrive(State& state) {
    const Arrival& arrival = trace_.arrivals[arrived_++];
    const JobKind& kind = trace_.kinds[arrival.kind];
    auto& definition = definitions_[arrival.kind];
    if (!definition) definition = site_.define(with_queues_memory(kind, state.objects()));
    const LocalQueue* local = lookup(state.objects().local_queues, Name{.name = kind.queue, .space = kind.space});
    result_.jobs[arrived_ - 1].cluster_queue = local ? local->cluster_queue : "(none)";

    Workload workload{.id = static_cast<WorkloadId>(arrived_),
                      .name = {.name = cat("job-", arrived_), .space = kind.space},
                      .uid = cat(1'000'000'000 + arrived_),
                      .submitted_by = arrival.user.empty() ? "simulator" : arrival.user,
                      .created_at = start_ + arrival.at,
                      .spec = {.queue = kind.queue,
                               .priority = kind.priority,
                               .time_limit = arrival.time_limit,
                               .definition = definition}};
    workload.status.admin.reserved_as = AdminStatus::by_an_admin;
    workload.status.ties.throttled = definition->run.array && definition->run.array->most_at_once;
    try {
      submit(state, std::move(workload));
    } catch (const Error&) {
      // Its queue does not allow its time limit, or one more of its user's.
      // The report counts it among those that never started.
    }
  }

  /// Returns whether that calls for another cycle.
  bool act_on_changes(State& state) {
    std::vector<const Workload*> changed;
    for (const auto& [id, change] : state.changes().workloads) changed.push_back(change.workload);
    bool acted = false;
    for (const Workload* workload : changed) {
      if (workload->leaving() && running_.contains(workload->id)) {
        stop(state, *workload);
        acted = true;
      }
      acted = pass_a_check(state, *workload) || acted;
      if (workload->state() == WorkloadState::Admitted && !workload->status.run.pods.empty()) start(state, *workload);
    }
    // Pods that are ready may unblock admission.
    const auto& readiness = state.objects().configuration.wait_for_pods_ready;
    return acted || (readiness && readiness->block_admission && !is_at_rest(state));
  }

  static bool pass_a_check(State& state, const Workload& workload) {
    const auto pass = [&](const Checks& checks, const std::string& option) {
      const CheckState* open = find_by(checks, &CheckState::verdict, Verdict::Pending);
      if (open) answer_check(state, workload, {.check = open->name, .option = option});
      return open != nullptr;
    };
    if (!workload.holds_quota() || workload.leaving()) return false;
    if (!workload.has_options()) return pass(workload.status.checks, "");
    return std::ranges::any_of(workload.status.options, [&](const Option& option) {
      return option.admission && pass(option.checks, option.name);
    });
  }

  void start(State& state, const Workload& workload) {
    const std::size_t job = index_of(workload.id);
    running_[workload.id] = {.job = job, .from = state.now() - start_, .usage = admitted_usage(workload)};
    if (!result_.jobs[job].first_start) result_.jobs[job].first_start = state.now() - start_;
    ends_.set(workload.id, state.now() + trace_.arrivals[job].run_time);
    report(state, workload, berth::Report::Event::Started, std::nullopt);
  }

  /// Nobody here holds a workload, so one that is inactive has reached its time limit.
  void stop(State& state, const Workload& workload) {
    const bool timed_out = result_.jobs[index_of(workload.id)].timed_out =
        workload.status.run.ending || !workload.spec.active;
    end_stint(state, workload.id, !timed_out);
    report(state, workload, berth::Report::Event::Stopped, std::nullopt);
    if (timed_out && !workload.finished()) cancel(state, workload);
  }

  void end_stint(const State& state, WorkloadId id, bool evicted) {
    Replay::Stint& stint = result_.stints.emplace_back(std::move(running_.extract(id).mapped()));
    stint.to = result_.span = state.now() - start_;
    stint.evicted = evicted;
    ends_.set(id, std::nullopt);
    result_.jobs[stint.job].finished = !evicted;
    finished_ += evicted ? 0 : 1;
  }

  void note_promises(State& state) {
    Backfill backfill(state.snapshot(), state.now());
    for (const ClusterQueueSnapshot& queue : state.snapshot().forest().queues()) {
      const WorkloadSnapshot* first = backfill.promised_in(queue);
      const auto promise = first ? backfill.forecast(*first) : std::nullopt;
      if (!promise || !promise->at) continue;
      Replay::Job& job = result_.jobs[index_of(first->workload->id)];
      if (!job.first_start) job.promised = std::min(job.promised.value_or(Duration::max()), *promise->at - start_);
    }
  }

  const Trace& trace_;
  SimulatedSite& site_;
  bool has_limits_;
  std::vector<std::shared_ptr<const Definition>> definitions_;  ///< By kind.
  Time start_;
  std::size_t arrived_ = 0;
  std::size_t finished_ = 0;
  std::map<WorkloadId, Replay::Stint> running_;
  Schedule ends_;
  std::optional<Time> deadline_;
  bool has_timers_ = false;
  Replay result_;
};

}  // namespace

Replay replay(const Trace& trace, SimulatedSite& site, const std::function<void(std::size_t)>& progress) {
  return Player(trace, site).run(progress);
}

}  // namespace berth::simulator
