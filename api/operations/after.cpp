#include "api/operations/after.h"

#include "api/operations/naming.h"
#include "engine/lifecycle/dependencies.h"
#include "storage/records.h"

namespace berth::api {

using namespace engine;

namespace {

/// Its uid is empty if all of its target has finished.
Dependency dependency_on(SiteStore& store, const Caller& caller, const Name& name, Job::After::On on) {
  const bool is_array = !has_workload(store, name);
  if (is_array && storage::array_tasks(store.sql(), name).empty())
    throw Error(Error::Code::NotFound, formatted("--after: there is no workload {}", name.text()));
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
  return dependency;
}

}  // namespace

void add_dependencies(SiteStore& store, const Caller& caller, const std::string& space,
                      const std::vector<Job::After>& list, WorkloadStatus& status) {
  std::set<std::pair<std::string, Job::After::On>> awaited;
  for (const auto& [name, on] : list) {
    if (!awaited.emplace(name, on).second) continue;
    const Dependency dependency = dependency_on(store, caller, {.name = name, .space = space}, on);
    const bool decided = dependency.uid.empty() || (on == Dependency::On::Success && !is_met(dependency));
    if (!decided) status.ties.dependencies.push_back(dependency);
    if (decided && !is_met(dependency)) status.run.ending = never_met(dependency);
  }
}

}  // namespace berth::api
