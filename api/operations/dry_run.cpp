#include "api/operations/dry_run.h"

#include "api/auth/redaction.h"
#include "engine/commands/commands.h"
#include "engine/explain/explain.h"
#include "engine/round/cycle.h"

namespace berth::api {

using namespace engine;

namespace {

constexpr std::size_t most_explained = 10;

/// By the assignment if there is one, since a pod may not be bound yet.
std::vector<DryRunResult::Place> places_of(const Workload& workload, const Admission& admission) {
  std::vector<DryRunResult::Place> places;
  for (std::size_t i = 0; i < admission.pod_sets.size(); ++i) {
    const PodSetAssignment& pod_set = admission.pod_sets[i];
    std::map<std::string, int> pods;
    if (pod_set.topology) {
      for (const auto& [path, count] : pod_set.topology->domains) pods[path] += count;
    } else {
      for (const Pod& pod : workload.status.run.pods) {
        if (pod.pod_set == i && pod.attempt == admission.attempt && pod.live()) ++pods[pod.node];
      }
    }
    if (pods.empty()) pods[""] = pod_set.count;
    for (const auto& [where, count] : pods)
      places.push_back({.pod_set = pod_set.name, .flavors = pod_set.flavors(), .where = where, .pods = count});
  }
  return places;
}

DryRunResult::Start start_of(const Workload& workload, const Admission& admission, bool after_stops) {
  return {.workload = workload.name,
          .cluster_queue = admission.cluster_queue,
          .option = admission.option,
          .places = places_of(workload, admission),
          .awaits_checks = !workload.admitted(),
          .after_stops = after_stops};
}

struct EvictionList final : ChangeListener {
  void stored(const Changes& changes, const Objects& /*objects*/) override {
    for (const Event& event : changes.events) {
      if (event.action != EventAction::Evicted) continue;
      all.push_back({.workload = changes.workloads.at(event.workload).workload->name,
                     .reason = event.reason,
                     .message = event.text_of("message")});
    }
  }

  std::vector<DryRunResult::Eviction> all;
};

/// Reads what has happened since a dry run began.
class DryRunReader {
 public:
  DryRunReader(SiteStore& store, const Caller& caller, const EvictionList& evictions)
      : store_(store), caller_(caller), evictions_(evictions), first_new_(store.next_workload_id()) {}

  DryRunResult run() {
    State& state = store_.state();
    run_cycle(state, {});
    read_starts(false);
    read_evictions();
    assume_stopped(state);
    run_cycle(state, {});
    read_moves();
    read_starts(true);
    read_waits();
    hide_other_namespaces();
    return std::move(result_);
  }

 private:
  /// That somebody would be evicted concerns the caller; who that is, and what else would start, does not.
  void hide_other_namespaces() {
    for (auto* starts : {&result_.starts, &result_.moves})
      std::erase_if(*starts, [&](const DryRunResult::Start& start) { return !caller_.sees(start.workload.space); });
    for (DryRunResult::Eviction& eviction : result_.evictions) {
      if (!caller_.sees(eviction.workload.space))
        eviction = {.workload = {.name = "", .space = ""}, .reason = eviction.reason};
      redact(caller_, eviction.message);
    }
  }

  [[nodiscard]] const auto& changed() const { return store_.state().since_mark()->workloads; }

  void read_starts(bool after_stops) {
    for (const auto& [id, kept] : changed()) {
      const Workload* workload = lookup(store_.state().site().workloads, id);
      if (!workload) continue;
      int& told = attempts_.try_emplace(id, kept.workload ? kept.workload->status.history.attempts : 0).first->second;
      const int known = std::exchange(told, workload->status.history.attempts);
      for (const AdmissionPtr& admission : workload->reservations()) {
        if (admission->attempt > known) result_.starts.push_back(start_of(*workload, *admission, after_stops));
      }
    }
  }

  void read_evictions() {
    store_.flush();
    result_.evictions = evictions_.all;
  }

  void read_moves() {
    for (const auto& [id, kept] : changed()) {
      const Workload* workload = lookup(store_.state().site().workloads, id);
      const auto& before = kept.workload;
      if (!before || before->status.run.pods.empty() || !workload || !workload->admitted() || workload->leaving() ||
          workload->status.history.attempts != before->status.history.attempts)
        continue;
      DryRunResult::Start now = start_of(*workload, *workload->status.admission, true);
      if (now.places != places_of(*before, *before->status.admission)) result_.moves.push_back(std::move(now));
    }
  }

  void read_waits() {
    const auto& workloads = store_.state().site().workloads;
    for (auto next = workloads.lower_bound(first_new_); next != workloads.end(); ++next) {
      const Workload& workload = next->second;
      if (workload.status.admission || workload.finished()) continue;
      ++result_.waiting;
      if (result_.waits.size() == most_explained) continue;
      result_.waits.push_back(
          {.workload = workload.name, .why = explain(store_.state(), workload, caller_.name_filter())});
    }
  }

  SiteStore& store_;
  const Caller& caller_;
  const EvictionList& evictions_;
  WorkloadId first_new_{};
  std::map<WorkloadId, int> attempts_;  ///< Up to which the starts have been told.
  DryRunResult result_;
};

}  // namespace

DryRunResult dry_run(SiteStore& store, const Caller& caller, const std::function<void()>& work) {
  DryRunResult outlook;
  EvictionList evictions;
  store.rehearse(caller.name(), evictions, [&] {
    DryRunReader reader(store, caller, evictions);
    work();
    outlook = reader.run();
  });
  return outlook;
}

}  // namespace berth::api
