#include "engine/lifecycle/dependencies.h"

#include "engine/lifecycle/transitions.h"

namespace berth::engine {
namespace {

/// `end` has the flags of the workload or task that has finished; `over` says that its array has no other left.
void notify_of(State& state, const std::string& uid, const Dependency& end, bool over) {
  if (!end.failed && !end.skipped && !over) return;
  for (const WorkloadId id : state.snapshot().ties().dependants_of(uid)) {
    const Workload& dependant = state.workload(id);
    const Dependency& known = *find_by(dependant.status.ties.dependencies, &Dependency::uid, uid);
    if (!over && (end.failed ? known.failed : known.skipped)) continue;
    state.edit(dependant, [&](Workload& edited) {
      std::erase_if(edited.status.ties.dependencies, [&](Dependency& dependency) {
        if (dependency.uid != uid) return false;
        dependency.failed = dependency.failed || end.failed;
        dependency.skipped = dependency.skipped || end.skipped;
        const bool decided = over || dependency.on == Dependency::On::Success;
        if (decided && !is_met(dependency)) conclude(state, edited, never_met(dependency));
        return decided;
      });
    });
  }
}

}  // namespace

bool is_met(const Dependency& dependency) {
  switch (dependency.on) {
    case Dependency::On::Success: return !dependency.failed && !dependency.skipped;
    case Dependency::On::Failure: return dependency.failed;
    default: return true;
  }
}

Ending never_met(const Dependency& dependency) {
  const char* outcome = dependency.on == Dependency::On::Success ? " did not succeed"
                        : dependency.skipped                     ? " never ran"
                                                                 : " did not fail";
  return {.reason = "DependencyNeverMet", .message = dependency.name + outcome};
}

void notify_dependants(State& state, const Workload& finished) {
  const bool succeeded = finished.state() == WorkloadState::Succeeded;
  const bool ran = finished.status.history.first_admitted_at.has_value();
  const Dependency end{.failed = !succeeded && ran, .skipped = !succeeded && !ran};
  notify_of(state, finished.uid, end, true);
  if (const auto& array = finished.spec.definition->run.array) {
    notify_of(state, array->uid, end, !state.snapshot().ties().has_tasks(array->uid));
  }
}

void open_arrays(State& state) {
  while (const auto next = state.snapshot().ties().next_to_open()) {
    state.edit(state.workload(*next), [](Workload& task) { task.status.ties.throttled = false; });
  }
}

}  // namespace berth::engine
