#include "engine/lifecycle/clock_jump.h"

namespace berth::engine {
namespace {

void shift(std::optional<Time>& time, Seconds jump) {
  if (time) *time += jump;
}

void shift(Checks& checks, Seconds jump) {
  for (CheckState& check : checks) check.since += jump;
}

void shift(WorkloadStatus& status, Seconds jump) {
  Conditions shifted;
  for (Condition each : status.conditions.all()) {
    each.since += jump;
    shifted.set(std::move(each));
  }
  status.conditions = std::move(shifted);
  shift(status.checks, jump);
  shift(status.history.requeue_at, jump);
  shift(status.history.first_admitted_at, jump);
  for (auto& [place, time] : status.run.tolerated_until) time += jump;
  for (Option& option : status.options) {
    option.clock_started_at += jump;
    for (auto* time : {&option.activates_at, &option.expires_at, &option.preempted_at}) shift(*time, jump);
    shift(option.checks, jump);
  }
}

}  // namespace

void shift_statuses(State& state, Seconds jump) {
  // Budgets and reservations go by the date, so their answers are no longer known.
  state.reconsider_all();
  for (auto [user, history] : std::map(state.site().shares)) {
    history.since += jump;
    state.set_share(user, history);
  }
  for (const auto& [id, workload] : state.site().workloads) {
    const WorkloadStatus& status = workload.status;
    const bool has_times = !status.conditions.all().empty() || !status.checks.empty() || !status.options.empty();
    if (has_times) state.edit(workload, [jump](Workload& edited) { shift(edited.status, jump); });
  }
}

}  // namespace berth::engine
