#include "api/operations/after.h"
#include "api/operations/operations.h"
#include "api/operations/selection.h"
#include "api/operations/site_rules.h"
#include "engine/commands/commands.h"
#include "engine/commands/run_again.h"
#include "engine/explain/explain.h"
#include "manifests/workload.h"
#include "storage/load.h"

namespace berth::api {

using namespace engine;

namespace {

class Retrier {
 public:
  Retrier(SiteStore& store, const Caller& caller, const Retry& request)
      : store_(store), caller_(caller), request_(request) {}

  void retry(WorkloadId id, Applied& result) {
    State& state = store_.state();
    Workload workload = storage::load_workload(store_.sql(), store_.definitions(), id);
    if (workload.spec.definition->run.interaction != Interaction::None)
      refuse(workload, "is interactive, so it cannot run again");
    await_dependencies(workload);
    WorkloadSpec& spec = workload.spec;
    const auto [known, is_new] = resized_.try_emplace(spec.definition);
    if (is_new) known->second = request_.resources.empty() ? spec.definition : resized(workload);
    spec.definition = known->second;
    memory_.fill_in(workload.name.space, spec);
    workload.status.admin.reserved_as = let_into_reservation(store_, caller_, workload);
    spec.active = !request_.held;
    if (request_.time_limit_seconds) spec.time_limit = Seconds(*request_.time_limit_seconds);
    if (!request_.priority.empty()) set_priority(spec, request_.priority, state.objects());
    caller_.check_priority(spec, state.objects());
    const Workload& revived = engine::retry(state, std::move(workload));
    if (const auto obstacle = is_new ? why_it_never_fits(state, revived, caller_.name_filter()) : std::nullopt)
      result.warnings.push_back(formatted("{} can never fit this site as it is: {}", revived.name.name, *obstacle));
  }

 private:
  using DefinitionPtr = std::shared_ptr<const Definition>;

  /// One that has never run may have ended before its time had come.
  void await_dependencies(Workload& workload) {
    const auto& after = workload.spec.definition->run.after;
    if (workload.status.history.first_admitted_at) return;
    if (after.empty() && workload.reason() == "DependencyNeverMet")
      refuse(workload, "has no record of what it waited for; submit it again");
    if (const auto ending = dependencies_.add_to(workload))
      refuse(workload, formatted("cannot start, since {}; retry that too", ending->message));
  }

  /// A limit follows its request, and a job's memory is always a limit.
  DefinitionPtr resized(const Workload& workload) {
    const Definition& old = *workload.spec.definition;
    if (old.pod_sets.size() != 1 || old.pod_sets.front().pod.containers.size() != 1)
      refuse(workload,
             "has several containers, so its requests cannot be changed here; delete it, and apply its manifest");
    Json document = Json::parse(store_.definitions().document(old.id));
    Json& resources = document["podSets"][0]["template"]["spec"]["containers"][0]["resources"];
    for (const auto& [name, amount] : request_.resources) {
      resources["requests"][name] = amount;
      if (name == "memory" || (resources.contains("limits") && resources["limits"].contains(name)))
        resources["limits"][name] = amount;
    }
    return store_.definitions().intern(*manifests::written_definition(document));
  }

  SiteStore& store_;
  const Caller& caller_;
  const Retry& request_;
  std::map<DefinitionPtr, DefinitionPtr> resized_;  ///< The tasks of an array share one.
  DependencyFinder dependencies_{store_, caller_};
  MemoryDefaults memory_{store_};
};

}  // namespace

Applied retry(SiteStore& store, const Caller& caller, const Retry& request) {
  if (request.time_limit_seconds.value_or(1) < 1)
    throw Error(Error::Code::Invalid, "--time: a limit is at least a second");
  Applied result;
  // Before any comes back, and the oldest first, so that a dependant finds what it waits for.
  std::set<WorkloadId> targets;
  for (const Query& query : request.selections) {
    const auto selected = selected_own_workloads(store, caller, query);
    std::vector<const WorkloadRecord*> chosen;
    for (const auto& [record, definition, id] : selected) {
      const bool is_named = record.name.name == query.name || !query.states.empty();
      if (!record.finished() || (!is_named && state_of(record) == WorkloadState::Succeeded)) continue;
      chosen.push_back(&record);
      targets.insert(id);
    }
    if (chosen.empty() && !query.name.empty()) {
      const bool is_array = !has_workload(store, name_in(query));
      throw Error(Error::Code::Conflict,
                  is_array ? formatted("no such task of {} has finished without success", query.name)
                           : formatted("workload {} has not finished; to start it over: berth requeue {}",
                                       name_in(query).text(), query.name));
    }
    report_changes(chosen, "retried", result);
  }
  Retrier retrier(store, caller, request);
  for (const WorkloadId id : targets) retrier.retry(id, result);
  return result;
}

}  // namespace berth::api
