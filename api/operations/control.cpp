#include <nlohmann/json.hpp>

#include "api/operations/admin_settings.h"
#include "api/operations/force.h"
#include "api/operations/naming.h"
#include "api/operations/operations.h"
#include "api/operations/reach.h"
#include "api/operations/selection.h"
#include "base/signals.h"
#include "engine/commands/commands.h"
#include "engine/commands/run_again.h"
#include "engine/lifecycle/transitions.h"

namespace berth::api {

using namespace engine;

namespace {

void change_one(SiteStore& store, const Caller& caller, const Workload& workload, const Control& request) {
  State& state = store.state();
  const bool sets_priority = request.action == Control::Action::SetPriority;
  WorkloadSpec spec = workload.spec;
  if (sets_priority) {
    set_priority(spec, request.priority, state.objects());
    caller.check_priority(spec, state.objects());
  } else {
    spec.active = request.action == Control::Action::Release;
  }
  check_may_change(caller, workload, changed_fields(workload.spec, spec));
  const bool changes_spec = spec != workload.spec;
  if (changes_spec) change_spec(state, workload, std::move(spec));

  const auto field = sets_priority ? AdminSetting::Field::Priority : AdminSetting::Field::Hold;
  const std::uint64_t revision = state.revision();
  note_admin_settings(store, caller, workload, {field});
  if (!changes_spec && state.revision() != revision) state.record(workload, EventAction::SetByAdmin, name_of(field));
}

/// Completes "workload NAME …"; empty if the action can be done.
std::string obstacle_to(SiteStore& store, Control::Action action, const Workload* workload) {
  if (!workload || workload->finished()) return "has finished already";
  if (action == Control::Action::Signal) return why_out_of_reach(store, *workload);
  if (action != Control::Action::Requeue || can_requeue(*workload)) return "";
  return workload->spec.definition->run.interaction == Interaction::None ? "is not running"
                                                                         : "is interactive, so it cannot run again";
}

void act_on(SiteStore& store, const Caller& caller, const Workload& workload, const Control& request, Applied& result) {
  State& state = store.state();
  switch (request.action) {
    case Control::Action::Cancel:
      if (request.force) kill_stray(state, workload);
      cancel(state, workload);
      if (request.force) kill_workload(state, workload, result);
      return;
    case Control::Action::Requeue: return requeue(state, workload);
    case Control::Action::Signal:
      state.amend(workload);
      return record_signal(
          state, workload,
          {.number = parse_signal(request.signal).value(), .target = request.target, .step_group = request.step_group},
          "");
    default: change_one(store, caller, workload, request);
  }
}

void check_flags(const Control& request) {
  if (request.force && request.action != Control::Action::Cancel)
    throw Error(Error::Code::Invalid, "force: only cancelling takes it");
  if (request.action == Control::Action::Signal ? !parse_signal(request.signal) : !request.signal.empty())
    throw Error(Error::Code::Invalid, formatted("{} is not a signal to send, such as USR1 or 10", request.signal));
}

std::vector<Query> queries_of(const Control& request) {
  std::vector<Query> queries;
  std::set<Name> seen;
  for (const Name& name : request.workloads) {
    if (name.name.empty()) throw Error(Error::Code::NotFound, "the workload's name is empty");
    if (seen.insert(name).second) queries.push_back({.name = name.name, .space = name.space});
  }
  for (Query query : request.selections) {
    query.active = query.active || (query.name.empty() && (narrows_workloads(query) || !query.selector.empty()));
    queries.push_back(std::move(query));
  }
  return queries;
}

}  // namespace

Applied control(SiteStore& store, const Caller& caller, const Control& request) {
  constexpr std::array done{"cancelled", "held", "released", "configured", "requeued", "signalled"};
  check_flags(request);
  Applied result;
  std::vector<const Workload*> targets;
  std::set<WorkloadId> seen;
  std::string refusal;
  for (const Query& query : queries_of(request)) {
    const auto selected = selected_own_workloads(store, caller, query);
    std::vector<const WorkloadRecord*> changed;
    std::string obstacle = "is not among those chosen";
    for (const auto& [record, definition, id] : selected) {
      const Workload* live = lookup(store.state().site().workloads, id);
      if (std::string found = obstacle_to(store, request.action, live); !found.empty()) {
        obstacle = std::move(found);
        continue;
      }
      changed.push_back(&record);
      if (seen.insert(id).second) targets.push_back(live);
    }
    const std::string action = done.at(static_cast<std::size_t>(request.action));
    if (!changed.empty() && !narrows_workloads(query)) {
      result.changes.push_back({.kind = "Workload", .name = query.name, .action = action});
    } else if (!changed.empty()) {
      report_changes(changed, action, result);
    } else if (!query.name.empty()) {
      result.changes.push_back({.kind = "Workload",
                                .name = query.name,
                                .action = obstacle == "has finished already" ? "finished already" : obstacle});
      if (refusal.empty()) refusal = formatted("workload {} {}", name_in(query).text(), obstacle);
    }
  }
  if (targets.empty() && !refusal.empty()) throw Error(Error::Code::Conflict, refusal);
  for (const Workload* workload : targets) {
    if (!workload->finished()) act_on(store, caller, *workload, request, result);
  }
  return result;
}

}  // namespace berth::api
