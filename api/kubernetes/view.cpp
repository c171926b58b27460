#include "api/kubernetes/view.h"

#include "api/auth/redaction.h"
#include "api/kubernetes/event_view.h"
#include "api/kubernetes/job_view.h"
#include "api/kubernetes/old_version.h"
#include "api/kubernetes/pod_view.h"
#include "api/operations/operations.h"
#include "base/object_columns.h"
#include "base/pod_fields.h"
#include "storage/load.h"
#include "storage/records.h"
#include "storage/revisions.h"
#include "storage/search.h"

namespace berth::api::kubernetes {

using namespace engine;
using storage::StoredObject;

namespace {

constexpr std::int64_t workloads_in_a_batch = 500;
constexpr std::int64_t latest_events = 500;

/// Each way in which it could be WORKLOAD-PODSET-TASK.
std::vector<std::string> workloads_of_pod(const std::string& name) {
  std::vector<std::string> names;
  const std::string without_task = name.substr(0, name.rfind('-'));
  for (auto dash = without_task.find('-'); dash != std::string::npos; dash = without_task.find('-', dash + 1))
    names.push_back(name.substr(0, dash));
  return names;
}

std::vector<Item::Cell> workload_cells(const Workload& workload) {
  const auto state = name_of(workload.state());
  return {{"Queue", workload.spec.queue},
          {"Reserved in", workload.status.admission ? workload.status.admission->cluster_queue : ""},
          {"State", std::string(state)},
          {"Reason", std::string(workload.reason() == state ? "" : workload.reason())},
          {"Priority", cat(workload.spec.priority), true},
          {"User", workload.submitted_by, true}};
}

/// A namespace exists without an object.
void add_implied_namespaces(storage::Sql& sql, std::vector<StoredObject>& namespaces) {
  std::set<std::string> names{"default"};
  for (const StoredObject& queue : storage::list_objects(sql, Kind::LocalQueue, "")) names.insert(queue.key.name.space);
  for (const StoredObject& each : namespaces) names.erase(each.key.name.name);
  for (const std::string& name : names)
    namespaces.push_back({.key = {.kind = Kind::Namespace, .name = {.name = name, .space = ""}}, .document = "{}"});
  std::ranges::sort(namespaces, {}, &StoredObject::key);
}

}  // namespace

View::View(SiteStore& store, const Caller& caller, const Selection& selection)
    : store_(store),
      caller_(caller),
      resource_(*selection.resource),
      space_(selection.space),
      selectors_(selection.selectors),
      writer_(store, caller, manifests::Form::Kueue) {
  caller.check_namespace(space_);
}

bool View::shows_workloads() const {
  return resource_.form == Resource::Form::Job || resource_.kind == "Workload" || resource_.kind == "Pod";
}

bool View::could_have_shown(const Name& name) const {
  return (space_.empty() || name.space == space_) && caller_.sees(name.space) &&
         !selectors_.excludes("metadata.name", name.name);
}

std::vector<Item> View::selected(std::vector<Item> items) const {
  std::erase_if(items, [this](const Item& item) {
    const std::string space = item.object["metadata"].value("namespace", "");
    return (!space_.empty() && space != space_) || !caller_.sees(space) || !selectors_.match(item.object);
  });
  for (Item& item : items) {
    if (resource_.is_old_version()) to_old_version(item.object);
  }
  return items;
}

std::vector<Item> View::items_of(const Workload& workload) {
  const bool is_job = resource_.form == Resource::Form::Job;
  const bool is_pod = resource_.kind == "Pod";
  const bool has_run = workload.status.history.attempts > 0;
  if (!caller_.may_inspect(workload.name, workload.submitted_by) || (is_pod && !has_run) ||
      (is_job && name_of(workload.spec.definition->run.origin) != resource_.kind))
    return {};
  Json object = writer_.write(workload);
  object["metadata"]["resourceVersion"] = cat(storage::revision_of(store_.sql(), workload.id));
  if (!is_job && !is_pod) return selected({{.object = std::move(object), .cells = workload_cells(workload)}});

  WorkloadFacts facts{.workload = workload, .object = object};
  if (has_run) facts.tasks = runs_by_task(workload, storage::pod_records(store_.sql(), workload.id));
  if (is_job) return selected({job_item(facts, resource_.version)});
  std::vector<Item> pods;
  const std::string name = selectors_.field("metadata.name");
  for (const TaskRuns& task : facts.tasks) {
    if (!name.empty() && !name.ends_with(cat('-', task.latest().task))) continue;
    Item& pod = pods.emplace_back(Item{.object = pod_object(facts, task)});
    pod.cells = pod_cells(pod.object);
  }
  return selected(std::move(pods));
}

std::vector<Item> View::items_of(const StoredObject& stored) {
  Item item{.object = writer_.write(stored)};
  Json& metadata = item.object["metadata"];
  if (stored.uid.empty()) metadata = {{"name", stored.key.name.name}};
  if (!stored.uid.empty()) metadata["resourceVersion"] = cat(storage::revision_of(store_.sql(), stored));
  if (stored.key.kind == Kind::Namespace) item.object["status"]["phase"] = "Active";
  if (stored.key.kind == Kind::Pod) {
    item.cells = pod_cells(item.object);
  } else {
    for (const Column& column : columns_of(std::string(resource_.kind)))
      item.cells.push_back({column.heading, column.cell(item.object)});
  }
  if (stored.key.kind == Kind::Node) item.cells.push_back({"Taints", node_taints(item.object), true});
  return selected({std::move(item)});
}

std::vector<Item> View::items_of(EventRecord event) {
  if (caller_.is_submitter()) {
    const auto id = event.kind == "Workload" ? storage::find_workload_by_uid(store_.sql(), event.uid) : std::nullopt;
    if (!id || !caller_.may_inspect(event.name, storage::submitter_of(store_.sql(), *id))) return {};
  }
  redact(caller_, event);
  return selected({event_item(event, selectors_.field("involvedObject.kind"))});
}

bool View::visit_stored(const Name& after, const std::function<bool(const StoredObject&)>& visit) {
  const Kind kind = resource_.stored_kind();
  const std::string name = selectors_.field("metadata.name");
  const auto stops_at = [&](const StoredObject& stored) { return stored.key.name > after && !visit(stored); };
  if (!name.empty() && resource_.is_namespaced != space_.empty()) {
    if (const auto found = storage::find_object(store_.sql(), {.kind = kind, .name = {.name = name, .space = space_}}))
      return stops_at(*found);
    if (kind != Kind::Namespace) return false;
  }
  if (kind != Kind::Namespace) return storage::visit_objects(store_.sql(), kind, space_, after, visit);
  auto all = storage::list_objects(store_.sql(), kind, space_);
  add_implied_namespaces(store_.sql(), all);
  return std::ranges::any_of(all, stops_at);
}

/// Nothing if the selectors could mean any.
std::optional<std::vector<WorkloadId>> View::workloads_meant() {
  const bool is_pod = resource_.kind == "Pod";
  std::vector<WorkloadId> ids;
  const auto pod_label = [&](ControllerKey key) { return is_pod ? selectors_.label(name_of(key)) : ""; };
  if (const auto id = storage::find_workload_by_uid(store_.sql(), pod_label(ControllerKey::JobUid))) {
    const Name name = storage::workload_record(store_.sql(), *id).record.name;
    return storage::find_workload(store_.sql(), name) == id ? std::vector{*id} : ids;
  }
  if (const std::string node = selectors_.field("spec.nodeName"); is_pod && !node.empty() &&
                                                                  selectors_.excludes("status.phase", "Succeeded") &&
                                                                  selectors_.excludes("status.phase", "Failed")) {
    storage::search_workloads(store_.sql(), {.node = node},
                              [&](const storage::Found& each) { ids.push_back(each.id); });
    return ids;
  }
  const std::string name = selectors_.field("metadata.name");
  std::vector<std::string> names = is_pod ? workloads_of_pod(name) : std::vector{name};
  for (const auto key : {ControllerKey::Workload, ControllerKey::JobSetName}) {
    if (!pod_label(key).empty()) names = {pod_label(key)};
  }
  if (space_.empty() || (name.empty() && (names.empty() || !is_pod))) return std::nullopt;
  for (const std::string& each : names) {
    if (const auto id = storage::find_workload(store_.sql(), {.name = each, .space = space_})) ids.push_back(*id);
  }
  return ids;
}

bool View::page_of_workloads(std::string& cursor, std::int64_t most, const Visit& visit) {
  if (const auto ids = workloads_meant()) {
    for (const WorkloadId id : *ids) {
      const Workload workload = storage::load_workload(store_.sql(), store_.definitions(), id);
      visit(workload.uid, items_of(workload));
    }
    return false;
  }
  for (;;) {
    const WorkloadId after{parse_integer(cursor).value_or(0)};
    const auto batch = storage::load_workloads(store_.sql(), store_.definitions(), space_, after, workloads_in_a_batch);
    if (batch.empty()) return false;
    for (const auto& [id, workload] : batch) {
      if (most <= 0) return true;
      auto items = items_of(workload);
      most -= std::ssize(items);
      cursor = cat(static_cast<std::int64_t>(id));
      visit(workload.uid, std::move(items));
    }
  }
}

void View::visit_events(const Visit& visit) {
  const std::string kind = selectors_.field("involvedObject.kind");
  if (!kind.empty() && !kind_named(kind)) return;
  for (EventRecord& event :
       events(store_, caller_,
              {.kind = kind, .name = selectors_.field("involvedObject.name"), .space = space_, .most = latest_events}))
    visit("", items_of(std::move(event)));
}

bool View::page(std::string& cursor, std::int64_t most, const Visit& visit) {
  if (resource_.form == Resource::Form::Event) visit_events(visit);
  // The Pods that were applied all come first.
  if (resource_.form == Resource::Form::Stored && resource_.kind != "Workload" &&
      (cursor.empty() || !shows_workloads())) {
    const auto parts = split(cursor, '_');
    const auto take = [&](const StoredObject& stored) {
      if (most <= 0 && !shows_workloads()) return false;
      auto items = items_of(stored);
      most -= std::ssize(items);
      cursor = shows_workloads() ? "0" : formatted("{}_{}", stored.key.name.space, stored.key.name.name);
      visit(stored.uid, std::move(items));
      return true;
    };
    if (visit_stored({.name = parts.back(), .space = parts.front()}, take)) return true;
  }
  return shows_workloads() && page_of_workloads(cursor, most, visit);
}

std::optional<Item> View::find(const std::string& name) {
  if (!subdomain.accepts(name)) return std::nullopt;
  const Selection named{.resource = &resource_, .space = space_, .selectors = {"", "metadata.name=" + name}};
  std::optional<Item> found;
  std::string cursor;
  View(store_, caller_, named).page(cursor, 1, [&](const std::string& /*uid*/, std::vector<Item> items) {
    if (!found && !items.empty()) found = std::move(items.front());
  });
  return found;
}

Item View::one(const std::string& name) {
  if (auto found = find(name)) return std::move(*found);
  const Name full{.name = name, .space = space_};
  if (const auto id = shows_workloads() ? storage::find_workload(store_.sql(), full) : std::nullopt)
    caller_.check_inspection(full, storage::submitter_of(store_.sql(), *id));
  throw Error(Error::Code::NotFound, formatted("{} \"{}\" not found", resource_.plural(), name));
}

std::optional<std::pair<Workload, TaskRuns>> View::find_task(const std::string& name) {
  for (const std::string& each : workloads_of_pod(name)) {
    const auto id = storage::find_workload(store_.sql(), {.name = each, .space = space_});
    if (!id) continue;
    Workload workload = storage::load_workload(store_.sql(), store_.definitions(), *id);
    for (TaskRuns& task : runs_by_task(workload, storage::pod_records(store_.sql(), *id))) {
      if (name == formatted("{}-{}-{}", each, task.latest().id.pod_set, task.latest().task))
        return {{std::move(workload), std::move(task)}};
    }
  }
  return std::nullopt;
}

}  // namespace berth::api::kubernetes
