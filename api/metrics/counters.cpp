#include "api/metrics/counters.h"

#include "engine/model/reasons.h"
#include "engine/model/timeline.h"

namespace berth::api {

using namespace engine;

namespace {

/// Observes the transitions of one workload.
class Observer {
 public:
  Observer(const Workload& workload, const Objects& objects, std::vector<Observation>& into)
      : workload_(workload), objects_(objects), into_(into) {
    const LocalQueue* local =
        lookup(objects.local_queues, Name{.name = workload.spec.queue, .space = workload.name.space});
    queue_ = workload.status.admission ? workload.status.admission->cluster_queue : local ? local->cluster_queue : "";
  }

  void reservation(const ReservationChange& change) {
    if (!change.before) {
      add("quota_reserved_workloads_total");
      add("quota_reserved_wait_time_seconds", change.at - queued_at());
    }
    if (!change.admitted_at) return;
    add("admitted_workloads_total");
    add("admission_wait_time_seconds", change.at - queued_at());
    if (!workload_.status.checks.empty())
      add("admission_checks_wait_time_seconds", change.at - change.admission->held_from);
    const QuotaOwner* below = lookup(objects_.cluster_queues, queue_);
    for (; below && !below->parent.empty(); below = lookup(objects_.cohorts, below->parent)) {
      if (objects_.leads_into_cycle(below->parent)) break;
      into_.push_back(
          {.metric = "cohort_subtree_admitted_workloads_total",
           .labels = metric_labels({{"cohort", below->parent}, {"priority_class", workload_.spec.priority_class}}),
           .value = 1,
           .about = ObjectKey{.kind = Kind::Cohort, .name = {.name = below->parent, .space = ""}}});
    }
  }

  void event(const Event& event) {
    const Conditions& conditions = workload_.status.conditions;
    const Condition* admitted = conditions.if_true(condition::admitted);
    if (event.action == EventAction::Evicted) {
      eviction(event);
    } else if (const Condition* evicted = conditions.if_true(condition::evicted);
               evicted && event.action == EventAction::Released) {
      into_.push_back({.metric = "workload_eviction_latency_seconds",
                       .labels = metric_labels({{"cluster_queue", queue_}, {"reason", evicted->reason}}),
                       .value = seconds(event.at - evicted->since),
                       .about = cluster_queue(queue_)});
    } else if (event.action == EventAction::Started && admitted) {
      add("ready_wait_time_seconds", event.at - queued_at());
      add("admitted_until_ready_wait_time_seconds", event.at - admitted->since);
    } else if (event.action == EventAction::Finished) {
      add("finished_workloads_total");
      into_.push_back(
          {.metric = "berth_workload_outcomes_total",
           .labels = metric_labels(
               {{"cluster_queue", queue_}, {"state", name_of(workload_.state())}, {"reason", workload_.reason()}}),
           .about = cluster_queue(queue_)});
      if (admitted)
        add("execution_time_seconds", workload_.status.history.past_execution + (event.at - admitted->since));
    }
  }

 private:
  static ObjectKey cluster_queue(const std::string& name) {
    return {.kind = Kind::ClusterQueue, .name = {.name = name, .space = ""}};
  }
  static double seconds(Duration span) { return std::max(0.0, in_seconds(span)); }

  [[nodiscard]] Time queued_at() const {
    const Condition* requeued = workload_.status.conditions.if_true(condition::requeued);
    return requeued ? requeued->since : workload_.created_at;
  }

  /// For the ClusterQueue, and its twin for the LocalQueue.
  void add(std::string_view metric, std::optional<Duration> span = std::nullopt, const std::string& more = "") {
    const double value = span ? seconds(*span) : 1;
    const std::string rest =
        formatted(",{}{}", more, metric_labels({{"priority_class", workload_.spec.priority_class}}));
    into_.push_back({.metric = std::string(metric),
                     .labels = metric_labels({{"cluster_queue", queue_}}) + rest,
                     .value = value,
                     .about = cluster_queue(queue_)});
    into_.push_back(
        {.metric = cat("local_queue_", metric),
         .labels = metric_labels({{"name", workload_.spec.queue}, {"namespace", workload_.name.space}}) + rest,
         .value = value,
         .about = ObjectKey{.kind = Kind::LocalQueue,
                            .name = {.name = workload_.spec.queue, .space = workload_.name.space}}});
  }

  void eviction(const Event& event) {
    const std::string reason =
        event.reason.starts_with(eviction::deactivated) ? std::string(eviction::deactivated) : event.reason;
    const std::string cause = event.text_of("cause");
    const std::string why = metric_labels({{"reason", reason}, {"underlying_cause", cause}});
    const std::string in_queue = formatted("{},{}", metric_labels({{"cluster_queue", queue_}}), why);
    add("evicted_workloads_total", std::nullopt, why + ",");
    if (std::ranges::any_of(workload_.status.history.evictions, [&](const EvictionCount& each) {
          return each.reason == reason && each.cause == cause && each.count == 1;
        })) {
      into_.push_back(
          {.metric = "evicted_workloads_once_total",
           .labels = formatted("{},{}", in_queue, metric_labels({{"priority_class", workload_.spec.priority_class}})),
           .value = 1,
           .about = cluster_queue(queue_)});
    }
    if (const Condition* ready = workload_.status.conditions.if_true(condition::pods_ready)) {
      into_.push_back({.metric = "pods_ready_to_evicted_time_seconds",
                       .labels = in_queue,
                       .value = seconds(event.at - ready->since),
                       .about = cluster_queue(queue_)});
    }
    if (reason != eviction::preempted) return;
    into_.push_back({.metric = "preempted_workloads_total",
                     .labels = metric_labels({{"preempting_cluster_queue", event.text_of("preemptorQueue")},
                                              {"reason", event.text_of("preemptionReason")}}),
                     .value = 1,
                     .about = cluster_queue(event.text_of("preemptorQueue"))});
  }

  const Workload& workload_;
  const Objects& objects_;
  std::vector<Observation>& into_;
  std::string queue_;
};

}  // namespace

std::string metric_labels(std::initializer_list<std::pair<std::string_view, std::string_view>> labels) {
  std::string text;
  for (const auto& [name, value] : labels) {
    text.append(text.empty() ? "" : ",").append(name).append("=\"");
    for (const char letter : value) {
      if (letter == '\\' || letter == '"' || letter == '\n') text += '\\';
      text += letter == '\n' ? 'n' : letter;
    }
    text += '"';
  }
  return text;
}

void observe(const Changes& changes, const Objects& objects, std::vector<Observation>& into) {
  const auto observer = [&](WorkloadId id) { return Observer(*changes.workloads.at(id).workload, objects, into); };
  for (const ReservationChange& change : changes.reservations) observer(change.workload).reservation(change);
  for (const Event& event : changes.events) {
    if (event.action != EventAction::Created) observer(event.workload).event(event);
  }
}

std::span<const double> Counters::bounds_of(std::string_view metric) {
  static constexpr std::array brief{0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0};
  static constexpr std::array waits{1.0,   2.5,   5.0,    10.0,   20.0,   40.0,    80.0,    160.0,
                                    320.0, 640.0, 1280.0, 2560.0, 5120.0, 10240.0, 20480.0, 40960.0};
  if (!metric.ends_with("_seconds")) return {};
  if (metric.ends_with("duration_seconds")) return brief;
  const bool longer = metric == "admission_wait_time_seconds" || metric.ends_with("execution_time_seconds");
  return std::span(waits).first(waits.size() - (longer ? 0 : 2));
}

void Counters::forget_deleted(State& state) {
  const std::scoped_lock lock(mutex_);
  const auto exists = [&](const ObjectKey& key) {
    if (key.kind == Kind::LocalQueue) return state.objects().local_queues.contains(key.name);
    if (key.kind == Kind::ClusterQueue) return state.objects().cluster_queues.contains(key.name.name);
    return state.snapshot().forest().cohorts().contains(key.name.name);
  };
  for (auto& [metric, all] : metrics_) {
    series_count_ -=
        std::erase_if(all, [&](const auto& entry) { return entry.second.about && !exists(*entry.second.about); });
  }
  std::erase_if(metrics_, [](const auto& entry) { return entry.second.empty(); });
  kept_count_ = series_count_;
}

void Counters::add(const Observation& observation) {
  const std::scoped_lock lock(mutex_);
  const auto [entry, is_new] = metrics_[observation.metric].try_emplace(observation.labels);
  Series& series = entry->second;
  if (is_new) series.about = observation.about;
  series_count_ += is_new ? 1 : 0;
  series.sum += observation.value;
  const auto bounds = bounds_of(observation.metric);
  if (bounds.empty()) return;
  series.buckets.resize(bounds.size() + 1);
  ++series.buckets[static_cast<std::size_t>(std::ranges::lower_bound(bounds, observation.value) - bounds.begin())];
}

}  // namespace berth::api
