#include <nlohmann/json.hpp>

#include "api/operations/admin_settings.h"
#include "api/operations/force.h"
#include "api/operations/naming.h"
#include "api/operations/operations.h"
#include "engine/commands/commands.h"
#include "engine/commands/site_edit.h"
#include "manifests/node_marks.h"

namespace berth::api {

using namespace engine;

namespace {

void change_one(SiteStore& core, const Workload& workload, const Control& request) {
  State& state = core.state();
  const bool sets_priority = request.action == Control::Action::SetPriority;
  WorkloadSpec spec = workload.spec;
  if (sets_priority) {
    set_priority(spec, request.priority, state.objects());
    core.caller().check_priority(spec, state.objects());
  } else {
    spec.active = request.action == Control::Action::Release;
  }
  check_may_change(core.caller(), workload, changed_fields(workload.spec, spec));
  const bool changes_spec = spec != workload.spec;
  if (changes_spec) change_spec(state, workload, std::move(spec));

  const auto field = sets_priority ? AdminSetting::Field::Priority : AdminSetting::Field::Hold;
  const std::uint64_t revision = state.revision();
  note_admin_settings(core, workload, {field});
  if (!changes_spec && state.revision() != revision) state.record(workload, "SetByAdmin", name_of(field));
}

}  // namespace

Applied control(SiteStore& core, const Control& request) {
  constexpr std::array done{"cancelled", "held", "released", "configured"};
  if (request.force && request.action != Control::Action::Cancel)
    throw Error(Error::Code::Invalid, "force: only cancelling takes it");
  Applied result;
  std::vector<const Workload*> targets;
  std::set<ScopedName> seen;
  for (const Name& name : request.workloads) {
    if (!seen.insert(scoped(name)).second) continue;
    const std::size_t earlier = targets.size();
    for (const WorkloadId id : own_workloads(core, name)) {
      if (const Workload* live = lookup(core.state().site().workloads, id)) targets.push_back(live);
    }
    result.changes.push_back(
        {"Workload", name.name,
         targets.size() > earlier ? done.at(static_cast<std::size_t>(request.action)) : "finished already"});
  }
  if (targets.empty() && !request.workloads.empty()) {
    throw Error(Error::Code::Conflict,
                cat("workload ", scoped(request.workloads.front()).text(), " has finished already"));
  }
  for (const Workload* workload : targets) {
    if (workload->finished()) continue;
    if (request.force) kill_stray(core.state(), *workload);
    request.action == Control::Action::Cancel ? cancel(core.state(), *workload) : change_one(core, *workload, request);
    if (request.force) kill_workload(core.state(), *workload, result);
  }
  return result;
}

Applied control_nodes(SiteStore& core, const NodeControl& request) {
  using manifests::NodeMark;
  const NodeMark mark = request.action == NodeControl::Action::Cordon  ? NodeMark::Cordoned
                        : request.action == NodeControl::Action::Drain ? NodeMark::Drained
                                                                       : NodeMark::None;
  if (request.force && mark != NodeMark::Drained) throw Error(Error::Code::Invalid, "force: only draining takes it");
  State& state = core.state();
  SiteEdit edit;
  Applied result;
  for (const std::string& name : request.nodes) {
    storage::StoredObject stored = existing_object(core, key_of(Kind::Node, {name}));
    auto document = Json::parse(stored.document);
    manifests::mark_node(document, mark);
    const bool same = std::exchange(stored.document, document.dump()) == stored.document;
    result.changes.push_back({"Node", name, same ? "unchanged" : "configured"});
    if (same) continue;
    ++stored.generation;
    const Object& node =
        edit.puts.emplace_back(stored.key.name, manifests::parse_object(Kind::Node, stored.document)).second;
    storage::put_object(core.sql(), stored, node, core.signature());
  }
  edit_site(state, std::move(edit));
  if (request.force) kill_on_nodes(state, {request.nodes.begin(), request.nodes.end()}, result);
  return result;
}

void report(SiteStore& core, const Report& report) {
  engine::report(core.state(), unfinished_workload(core, report.workload), static_cast<RunReport>(report.event),
                 report.exit_code);
}

void answer(SiteStore& core, const CheckAnswer& answer) {
  constexpr std::size_t longest_message = 1024;
  Answer given{answer.check, answer.option, static_cast<Verdict>(answer.verdict),
               valid_text(shortened(answer.message, longest_message))};
  if (answer.requeue_after_seconds) given.requeue_after = Seconds(std::max(0, *answer.requeue_after_seconds));
  answer_check(core.state(), unfinished_workload(core, answer.workload), given);
}

}  // namespace berth::api
