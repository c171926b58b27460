#include "api/operations/force.h"

#include "engine/commands/commands.h"
#include "engine/lifecycle/settle.h"
#include "engine/lifecycle/strays.h"

namespace berth::api {

using namespace engine;

namespace {

void kill_pods(State& state, const Workload& workload, const std::function<bool(const Pod&)>& is_meant,
               Applied& result) {
  if (force_stop(state, workload, is_meant)) return;
  result.warnings.push_back(
      formatted("an outside launcher runs {}, so berth cannot kill it; once it has gone: berth report {} stopped",
                workload.name.text(), workload.name.text()));
}

}  // namespace

void kill_workload(State& state, const Workload& workload, Applied& result) {
  kill_pods(
      state, workload, [](const Pod&) { return true; }, result);
}

void kill_stray(State& state, const Workload& workload) {
  if (awaits_stray(workload)) state.record(workload, EventAction::Killed, "Stray");
}

void kill_on_nodes(State& state, const std::set<std::string>& nodes, Applied& result) {
  const auto is_there = [&](const Pod& pod) { return pod.takes_room() && nodes.contains(pod.node); };
  std::set<WorkloadId> ids;
  for (const auto& [uid, holder] : state.snapshot().holders()) {
    if (std::ranges::any_of(holder->status.run.pods, is_there)) ids.insert(holder->id);
  }
  for (const WorkloadId id : ids) {
    const Workload& workload = state.workload(id);
    settle(state, workload);
    kill_pods(state, workload, is_there, result);
  }
}

}  // namespace berth::api
