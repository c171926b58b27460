#include "engine/lifecycle/dependencies.h"

#include "engine/lifecycle/transitions.h"

namespace berth::engine {
namespace {

void notify_of(State& state, const std::string& uid, bool failed, bool over) {
  if (!failed && !over) return;
  for (const WorkloadId id : state.snapshot().ties().dependants_of(uid)) {
    const Workload& dependant = state.workload(id);
    if (!over && find_by(dependant.status.dependencies, &Dependency::uid, uid)->failed) continue;
    state.edit(dependant, [&](Workload& edited) {
      std::erase_if(edited.status.dependencies, [&](Dependency& dependency) {
        if (dependency.uid != uid) return false;
        dependency.failed = dependency.failed || failed;
        const bool decided = over || dependency.on == Dependency::On::Success;
        if (decided && !is_met(dependency)) conclude(state, edited, never_met(dependency));
        return decided;
      });
    });
  }
}

}  // namespace

bool is_met(const Dependency& dependency) {
  return dependency.on == Dependency::On::Any || dependency.failed == (dependency.on == Dependency::On::Failure);
}

Ending never_met(const Dependency& dependency) {
  return {"DependencyNeverMet", cat(dependency.name, dependency.failed ? " did not succeed" : " did not fail")};
}

void notify_dependants(State& state, const Workload& finished) {
  const bool failed = finished.state() != WorkloadState::Succeeded;
  notify_of(state, finished.uid, failed, true);
  if (const auto& array = finished.spec.definition->run.array) {
    notify_of(state, array->uid, failed, !state.snapshot().ties().has_tasks(array->uid));
  }
}

void open_arrays(State& state) {
  while (const auto next = state.snapshot().ties().next_to_open()) {
    state.edit(state.workload(*next), [](Workload& task) { task.status.throttled = false; });
  }
}

}  // namespace berth::engine
