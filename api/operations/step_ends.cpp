#include "api/operations/step_ends.h"

#include "api/operations/naming.h"
#include "engine/commands/commands.h"
#include "storage/records.h"
#include "storage/steps.h"

namespace berth::api {

using namespace engine;

namespace {

const Workload* unfinished_with_uid(SiteStore& store, const std::string& uid) {
  const auto id = storage::find_workload_by_uid(store.sql(), uid);
  const Workload* workload = id ? lookup(store.state().site().workloads, *id) : nullptr;
  return workload && !workload->finished() ? workload : nullptr;
}

}  // namespace

void check_may_attach(SiteStore& store, const Caller& caller, const StepId& step) {
  const WorkloadRecord workload =
      storage::workload_record(store.sql(), workload_with_uid(store, caller, step.workload_uid)).record;
  caller.check_ownership(workload.name, workload.submitted_by);
  const auto found = storage::step_records(store.sql(), step.workload_uid, step.number);
  if (found.empty())
    throw Error(Error::Code::NotFound, formatted("workload {} has no step {}", workload.name.text(), step.number));
  if (found.front().started_by != caller.name())
    caller.check_admin(formatted("attach to a step of {}", found.front().started_by));
}

StepPlace locate_step(SiteStore& store, const StepId& step) {
  const auto found = storage::step_records(store.sql(), step.workload_uid, step.number);
  const Workload* workload = found.empty() ? nullptr : unfinished_with_uid(store, step.workload_uid);
  StepPlace place{.record = found.empty() ? StepRecord() : found.front()};
  if (!workload) return place;
  PodId& wanted = place.record.pod;
  for (const Pod& pod : workload->status.run.pods) {
    const PodId id = pod_id(*workload, pod);
    if (step.number > 0 ? id != wanted : pod.pod_set != 0 || pod.rank != 0) continue;
    wanted = id;
    if (!pod.has_ended()) place.state = pod.started_at ? StepPlace::State::Running : StepPlace::State::NotYet;
    if (!pod.has_ended() || pod.started_at) return place;
  }
  if (step.number == 0) place.state = StepPlace::State::NotYet;
  return place;
}

void record_step_end(SiteStore& store, const StepId& step, std::optional<int> exit_code, const PodUse& used) {
  storage::end_step(store.sql(), step, exit_code, used, store.signature().at);
}

void cancel_for_lack_of_client(SiteStore& store, const std::string& workload_uid) {
  const Workload* workload = unfinished_with_uid(store, workload_uid);
  if (workload && !workload->status.run.ending)
    cancel(store.state(), *workload, "it is interactive, and its client has gone");
}

bool has_open_steps(SiteStore& store) { return storage::has_open_steps(store.sql()); }

std::vector<StepId> steps_that_need_a_client(SiteStore& store) {
  return storage::steps_that_need_a_client(store.sql());
}

std::vector<StepId> steps_to_signal(SiteStore& store, const std::string& workload_uid, std::optional<int> group) {
  std::vector<StepId> steps;
  for (const StepRecord& step : storage::open_steps(store.sql(), workload_uid)) {
    if (step.group && (!group || group == step.group)) steps.push_back(step.id);
  }
  return steps;
}

}  // namespace berth::api
