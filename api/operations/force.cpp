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
  std::vector<WorkloadId> ids = state.snapshot().holders_on({nodes.begin(), nodes.end()});
  std::erase_if(ids, [&](WorkloadId id) { return std::ranges::none_of(state.workload(id).status.run.pods, is_there); });
  for (const WorkloadId id : ids) {
    const Workload& workload = state.workload(id);
    settle(state, workload);
    kill_pods(state, workload, is_there, result);
  }
}

}  // namespace berth::api
