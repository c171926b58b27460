#include "api/operations/after.h"

#include "api/operations/naming.h"
#include "engine/lifecycle/dependencies.h"
#include "storage/records.h"

namespace berth::api {

using namespace engine;

namespace {

/// An array has started when each of its tasks has.
std::vector<Dependency> starts_of(SiteStore& store, const Caller& caller, const Name& name) {
  std::vector<Dependency> starts;
  for (const WorkloadId id : existing_workloads(store, caller, name)) {
    const Workload* live = lookup(store.state().site().workloads, id);
    if (live && !live->finished() && !(live->admitted() && live->pods_ready()))
      starts.push_back({.on = Dependency::On::Start, .uid = live->uid, .name = live->name.name});
  }
  if (starts.empty()) starts.push_back({.on = Dependency::On::Start, .outcome = Dependency::Outcome::Met});
  return starts;
}

/// Its uid is empty if all of its target has finished.
Dependency dependency_on(SiteStore& store, const Caller& caller, const Name& name, Job::After::On on) {
  const bool is_array = !has_workload(store, name);
  const auto ids = existing_workloads(store, caller, name);
  Dependency dependency{.on = on, .name = name.name};
  for (const auto [id, has_run] : storage::unsuccessful_ends(store.sql(), ids.front(), is_array)) {
    // The same request may have retried it.
    if (!store.state().site().workloads.contains(id)) (has_run ? dependency.failed : dependency.skipped) = true;
  }
  for (const WorkloadId id : ids) {
    const Workload* live = lookup(store.state().site().workloads, id);
    if (live) dependency.uid = is_array ? live->spec.definition->run.array.value().uid : live->uid;
  }
  decide(dependency, dependency.uid.empty());
  return dependency;
}

}  // namespace

const DependencyFinder::Found& DependencyFinder::dependencies_on(const Name& name, Job::After::On on) {
  if (const Found* found = lookup(known_, std::pair(name, on))) return *found;
  if (!has_workload(store_, name) && storage::array_tasks(store_.sql(), name).empty())
    throw Error(Error::Code::NotFound, formatted("--after: there is no workload {}", name.text()));
  return known_[{name, on}] = on == Job::After::On::Start ? starts_of(store_, caller_, name)
                                                          : Found{dependency_on(store_, caller_, name, on)};
}

std::optional<Ending> DependencyFinder::add_to(Workload& workload) {
  const RunPolicy& rules = workload.spec.definition->run;
  Found& all = workload.status.ties.dependencies = {};
  std::set<std::pair<Name, Job::After::On>> awaited;
  for (const auto& [given, on, each_task] : rules.after) {
    const Name task{.name = formatted("{}-{}", given, workload.array_index()), .space = workload.name.space};
    const Name name =
        each_task && rules.array && has_workload(store_, task) ? task : Name{.name = given, .space = task.space};
    if (!awaited.emplace(name, on).second) continue;
    const Found& found = dependencies_on(name, on);
    if (found.size() > 1 && rules.after_any_one && rules.after.size() > 1)
      throw Error(Error::Code::Invalid,
                  formatted("the start of the whole array {} cannot be one of several alternatives", given));
    all.insert(all.end(), found.begin(), found.end());
  }
  return judge_dependencies(rules, all);
}

}  // namespace berth::api
