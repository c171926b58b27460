#include <nlohmann/json.hpp>

#include "api/operations/admin_settings.h"
#include "api/operations/after.h"
#include "api/operations/job_manifest.h"
#include "api/operations/naming.h"
#include "api/operations/operations.h"
#include "api/operations/selection.h"
#include "api/operations/site_rules.h"
#include "engine/commands/commands.h"
#include "engine/explain/rules.h"
#include "engine/lifecycle/settle.h"
#include "engine/lifecycle/transitions.h"
#include "engine/model/time_limits.h"
#include "manifests/definition.h"
#include "manifests/job_annotations.h"
#include "manifests/workload.h"

namespace berth::api {

using namespace engine;

namespace {

class Amender {
 public:
  Amender(SiteStore& store, const Caller& caller, const Amend& request)
      : store_(store), caller_(caller), request_(request) {}

  void amend(const Workload& workload, Applied& result) {
    State& state = store_.state();
    if (workload.holds_quota() && (request_.queue || request_.not_before || request_.after))
      refuse(workload, "no longer waits, so its queue, its start and its dependencies stay");
    WorkloadSpec spec = workload.spec;
    spec.queue = request_.queue.value_or(spec.queue);
    if (request_.queue && !state.objects().local_queues.contains({.name = spec.queue, .space = workload.name.space}))
      throw Error(Error::Code::NotFound,
                  formatted("namespace {} has no LocalQueue {}", workload.name.space, spec.queue));
    if (request_.time_limit_seconds) spec.time_limit = time_limit_for(workload);
    const bool exceeds_queue = exceeds_its_queue(workload, spec);
    const SpecFields fields = changed_fields(workload.spec, spec);
    check_may_change(caller_, workload, fields);
    const auto [known, is_new] = amended_.try_emplace(spec.definition);
    if (is_new) known->second = amended(workload);
    spec.definition = known->second;
    if (request_.queue) memory_.fill_in(workload.name.space, spec);
    change_spec(state, workload, std::move(spec), exceeds_queue);
    if (workload.finished()) return;
    if (request_.time_limit_seconds && workload.holds_quota()) warn_of_stop(workload, result);
    note_admin_settings(store_, caller_, workload, fields);

    if (request_.after || request_.array_limit) renew_ties(workload);
  }

 private:
  using DefinitionPtr = std::shared_ptr<const Definition>;

  [[nodiscard]] std::optional<Seconds> time_limit_for(const Workload& workload) const {
    const Seconds given(request_.time_limit_seconds.value());
    const auto& old = workload.spec.time_limit;
    if (workload.holds_quota() && old && (given == Seconds(0) || given > *old))
      caller_.check_admin("give a running job more time");
    return given > Seconds(0) ? std::optional(given) : std::nullopt;
  }

  /// Only an admin may give it more time than its queue allows.
  [[nodiscard]] bool exceeds_its_queue(const Workload& workload, const WorkloadSpec& spec) const {
    if (!request_.queue && !request_.time_limit_seconds) return workload.status.admin.limit_waived;
    const auto excess = excess_time_limit(queue_for(store_.state().objects(), workload.name.space, spec), spec);
    const bool is_allowed =
        request_.time_limit_seconds && (caller_.access.role == Role::Admin || workload.holds_quota());
    if (excess && !is_allowed) refuse(workload, "would have " + *excess);
    return excess && (caller_.access.role == Role::Admin || workload.status.admin.limit_waived);
  }

  void warn_of_stop(const Workload& holder, Applied& result) const {
    State& state = store_.state();
    const auto stop = state.snapshot().policy().calendar.stop_of(state.snapshot().of(holder.id), state.now());
    if (stop && !holder.leaving() && result.warnings.size() < most_named)
      result.warnings.push_back(formatted("NodeReservation {} will stop {} at {}, before its time limit",
                                          stop->booking->name, holder.name.name, format_second(stop->at)));
  }

  void amend_policy(const Workload& workload, Json& annotations) const {
    const RunPolicy& run = workload.spec.definition->run;
    if (run.origin != Origin::Command) refuse(workload, "is from a manifest, so it has no dependencies and no array");
    if (request_.array_limit && !run.array) refuse(workload, "is no task of an array");
    Json policy = Json::parse(annotations[manifests::run_policy_key].get<std::string>());
    if (request_.after) write_ties(*request_.after, request_.after_any_one, request_.singleton, policy);
    if (request_.array_limit > 0) policy["array"]["mostAtOnce"] = request_.array_limit.value();
    if (request_.array_limit == 0) policy["array"].erase("mostAtOnce");
    annotations[manifests::run_policy_key] = policy.dump();
  }

  DefinitionPtr amended(const Workload& workload) {
    namespace keys = manifests::annotation;
    Json document = Json::parse(store_.definitions().document(workload.spec.definition->id));
    Json annotations = document.value("annotations", Json::object());
    const Json before = annotations;
    for (const auto& [key, text] : {std::pair(keys::title, request_.title),
                                    {keys::account, request_.account},
                                    {keys::comment, request_.comment},
                                    {keys::begin, request_.not_before}}) {
      if (text && valid_text(*text) != *text)
        throw Error(Error::Code::Invalid, formatted("{} must be UTF-8 text", key));
      if (text) annotations[key] = *text;
      if (text == "") annotations.erase(std::string(key));
    }
    if (request_.requeue) annotations[keys::requeue] = *request_.requeue ? "true" : "false";
    if (request_.after || request_.array_limit) amend_policy(workload, annotations);
    if (annotations == before) return workload.spec.definition;
    document["annotations"] = std::move(annotations);
    return store_.definitions().intern(*manifests::written_definition(document));
  }

  void renew_ties(const Workload& workload) {
    State& state = store_.state();
    Workload renewed = workload;
    const auto ending = request_.after ? dependencies_.add_to(renewed) : std::nullopt;
    TieStatus& ties = renewed.status.ties;
    const auto& array = workload.spec.definition->run.array;
    if (find_by(ties.dependencies, &Dependency::uid, workload.uid) ||
        (array && find_by(ties.dependencies, &Dependency::uid, array->uid)))
      refuse(workload, "cannot wait for itself");
    if (request_.after) ties.behind_namesake = request_.singleton;
    if (request_.array_limit && !workload.holds_quota()) ties.throttled = request_.array_limit > 0;
    state.edit(workload, [&](Workload& edited) {
      edited.status.ties = std::move(ties);
      if (ending) conclude(state, edited, *ending);
    });
    settle(state, workload);
  }

  SiteStore& store_;
  const Caller& caller_;
  const Amend& request_;
  std::map<DefinitionPtr, DefinitionPtr> amended_;  ///< The tasks of an array share one.
  DependencyFinder dependencies_{store_, caller_};
  MemoryDefaults memory_{store_};
};

}  // namespace

Applied amend(SiteStore& store, const Caller& caller, const Amend& request) {
  if (request.time_limit_seconds.value_or(0) < 0 || request.array_limit.value_or(0) < 0)
    throw Error(Error::Code::Invalid, "a limit cannot be negative");
  Applied result;
  Amender amender(store, caller, request);
  const Promises promises = request.time_limit_seconds ? promises_of(store.state()) : Promises();
  for (const Query& query : request.selections) {
    const auto selected = selected_own_workloads(store, caller, query);
    std::vector<const WorkloadRecord*> changed;
    for (const auto& [record, definition, id] : selected) {
      const Workload* live = lookup(store.state().site().workloads, id);
      if (!live || live->finished()) continue;
      amender.amend(*live, result);
      changed.push_back(&record);
    }
    if (changed.empty() && !query.name.empty())
      throw Error(Error::Code::Conflict, formatted("workload {} has finished already", name_in(query).text()));
    report_changes(changed, "configured", result);
  }
  if (!promises.empty())
    std::ranges::move(moved_promises(store.state(), promises, caller.name_filter()),
                      std::back_inserter(result.warnings));
  return result;
}

}  // namespace berth::api
