#include "engine/lifecycle/dependencies.h"

#include "engine/lifecycle/transitions.h"

namespace berth::engine {
namespace {

bool is_met(const Dependency& dependency) {
  switch (dependency.on) {
    case Dependency::On::Success: return !dependency.failed && !dependency.skipped;
    case Dependency::On::Failure: return dependency.failed;
    case Dependency::On::NoSuccess: return dependency.failed || dependency.skipped;
    default: return true;
  }
}

void update_dependencies(State& state, const Workload& dependant, const std::string& uid,
                         const std::function<void(Dependency&)>& change) {
  state.edit(dependant, [&](Workload& edited) {
    for (Dependency& dependency : edited.status.ties.dependencies) {
      if (dependency.uid == uid) change(dependency);
    }
    if (auto ending = judge_dependencies(edited.spec.definition->run, edited.status.ties.dependencies))
      conclude(state, edited, std::move(*ending));
  });
}

/// `end` has the flags of the workload or task that has finished; `over` says that its array has no other left.
void notify_of(State& state, const std::string& uid, const Dependency& end, bool over) {
  if (!end.failed && !end.skipped && !over) return;
  for (const WorkloadId id : state.snapshot().ties().dependants_of(uid)) {
    const Workload& dependant = state.workload(id);
    const bool is_news = std::ranges::any_of(dependant.status.ties.dependencies, [&](const Dependency& known) {
      return known.uid == uid && known.outcome == Dependency::Outcome::Open &&
             (over || !(end.failed ? known.failed : known.skipped));
    });
    if (!is_news) continue;
    update_dependencies(state, dependant, uid, [&](Dependency& dependency) {
      dependency.failed = dependency.failed || end.failed;
      dependency.skipped = dependency.skipped || end.skipped;
      decide(dependency, over);
    });
  }
}

}  // namespace

void decide(Dependency& dependency, bool is_over) {
  if (dependency.outcome != Dependency::Outcome::Open) return;
  if (is_over) dependency.outcome = is_met(dependency) ? Dependency::Outcome::Met : Dependency::Outcome::Never;
  if (dependency.on == Dependency::On::Success && !is_met(dependency)) dependency.outcome = Dependency::Outcome::Never;
}

const Dependency* hopeless_dependency(const RunPolicy& rules, const std::vector<Dependency>& dependencies) {
  const bool has_another_way =
      rules.after_any_one && find_by(dependencies, &Dependency::outcome, Dependency::Outcome::Open);
  return has_another_way ? nullptr : find_by(dependencies, &Dependency::outcome, Dependency::Outcome::Never);
}

std::string why_never(const Dependency& dependency) {
  return dependency.name + (dependency.on == Dependency::On::Success ? " did not succeed"
                            : dependency.skipped                     ? " never ran"
                                                                     : " did not fail");
}

std::optional<Ending> judge_dependencies(const RunPolicy& rules, std::vector<Dependency>& dependencies) {
  const auto drop = [&](Dependency::Outcome outcome) {
    return std::erase_if(dependencies, [&](const Dependency& each) { return each.outcome == outcome; });
  };
  if (drop(Dependency::Outcome::Met) > 0 && rules.after_any_one) dependencies.clear();
  const Dependency* hopeless = hopeless_dependency(rules, dependencies);
  if (!hopeless || rules.waits_in_vain) return std::nullopt;
  Ending ending{.reason = "DependencyNeverMet", .message = why_never(*hopeless)};
  drop(Dependency::Outcome::Never);
  return ending;
}

void notify_of_start(State& state, const Workload& started) {
  for (const WorkloadId id : state.snapshot().ties().dependants_of(started.uid)) {
    const auto awaits_it = [&](const Dependency& each) {
      return each.uid == started.uid && each.on == Dependency::On::Start;
    };
    if (std::ranges::none_of(state.workload(id).status.ties.dependencies, awaits_it)) continue;
    update_dependencies(state, state.workload(id), started.uid,
                        [&](Dependency& each) { decide(each, awaits_it(each)); });
  }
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

void give_turns(State& state) {
  while (const auto next = state.snapshot().ties().next_to_open()) {
    state.edit(state.workload(*next), [](Workload& task) { task.status.ties.throttled = false; });
  }
  while (const auto next = state.snapshot().ties().next_singleton()) {
    state.edit(state.workload(*next), [](Workload& singleton) { singleton.status.ties.behind_namesake = false; });
  }
}

}  // namespace berth::engine
