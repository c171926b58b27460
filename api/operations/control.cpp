#include <nlohmann/json.hpp>

#include "api/operations/admin_settings.h"
#include "api/operations/force.h"
#include "api/operations/naming.h"
#include "api/operations/operations.h"
#include "engine/commands/commands.h"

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

}  // namespace

Applied control(SiteStore& store, const Caller& caller, const Control& request) {
  constexpr std::array done{"cancelled", "held", "released", "configured"};
  if (request.force && request.action != Control::Action::Cancel)
    throw Error(Error::Code::Invalid, "force: only cancelling takes it");
  Applied result;
  std::vector<const Workload*> targets;
  std::set<Name> seen;
  for (const Name& name : request.workloads) {
    if (!seen.insert(name).second) continue;
    const std::size_t earlier = targets.size();
    for (const WorkloadId id : own_workloads(store, caller, name)) {
      if (const Workload* live = lookup(store.state().site().workloads, id)) targets.push_back(live);
    }
    result.changes.push_back(
        {.kind = "Workload",
         .name = name.name,
         .action = targets.size() > earlier ? done.at(static_cast<std::size_t>(request.action)) : "finished already"});
  }
  if (targets.empty() && !request.workloads.empty()) {
    throw Error(Error::Code::Conflict, formatted("workload {} has finished already", request.workloads.front().text()));
  }
  for (const Workload* workload : targets) {
    if (workload->finished()) continue;
    if (request.force) kill_stray(store.state(), *workload);
    request.action == Control::Action::Cancel ? cancel(store.state(), *workload)
                                              : change_one(store, caller, *workload, request);
    if (request.force) kill_workload(store.state(), *workload, result);
  }
  return result;
}

}  // namespace berth::api
