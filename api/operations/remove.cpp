#include "api/operations/force.h"
#include "api/operations/naming.h"
#include "api/operations/operations.h"
#include "engine/commands/commands.h"
#include "engine/commands/site_edit.h"
#include "storage/records.h"

namespace berth::api {

using namespace engine;

namespace {

std::vector<ObjectKey> keys_of(SiteStore& store, const Caller& caller, const Delete& request) {
  std::vector<ObjectKey> keys;
  for (const manifests::Manifest& manifest :
       manifests::read_manifests(request.files, manifests::Purpose::Delete, request.space).items) {
    // As `apply` may have skipped it.
    const Kind kind = manifest.key.kind;
    const bool is_for_admins = kind == Kind::PriorityClass || kind == Kind::LimitRange;
    if ((is_for_admins && caller.is_submitter()) ||
        ((is_for_admins || kind == Kind::ConfigMap) && !storage::find_object(store.sql(), manifest.key)))
      continue;
    keys.push_back(manifest.key);
  }
  for (const std::string& name : request.names)
    keys.push_back(key_of(kind_on_site(store, request.kind), {.name = name, .space = request.space}));
  std::set<ObjectKey> seen;
  std::erase_if(keys, [&](const ObjectKey& key) { return !seen.insert(key).second; });
  return keys;
}

std::string remove_workload(SiteStore& store, const Caller& caller, const Name& name, bool force, Applied& result) {
  bool stopping = false;
  for (const WorkloadId id : own_workloads(store, caller, name)) {
    const Workload* workload = lookup(store.state().site().workloads, id);
    if (!workload) store.delete_finished(id, "");
    if (!workload || workload->finished()) continue;
    if (force) kill_stray(store.state(), *workload);
    engine::remove(store.state(), *workload);
    if (force) kill_workload(store.state(), *workload, result);
    stopping = stopping || !workload->finished();
  }
  return stopping ? "stopping" : "deleted";
}

}  // namespace

Applied remove(SiteStore& store, const Caller& caller, const Delete& request) {
  State& state = store.state();
  Applied result;
  SiteEdit edit;
  std::set<std::string> nodes;
  for (const ObjectKey& key : keys_of(store, caller, request)) {
    result.changes.push_back({.kind = std::string(name_of(key.kind)), .name = key.name.name, .action = "deleted"});
    if (key.kind == Kind::Workload) {
      result.changes.back().action = remove_workload(store, caller, key.name, request.force, result);
    } else {
      if (key.kind != Kind::ConfigMap) caller.check_admin(formatted("delete a {}", name_of(key.kind)));
      const storage::StoredObject stored = existing_object(store, caller, key);
      if (key.kind == Kind::ConfigMap) caller.check_config_owner(key.name, state.objects().config_maps.at(key.name));
      storage::delete_object(store.sql(), stored, store.signature());
      edit.removals.push_back(key);
      if (key.kind == Kind::Node) nodes.insert(key.name.name);
    }
  }
  edit_site(state, std::move(edit));
  if (request.force && !nodes.empty()) kill_on_nodes(state, nodes, result);
  return result;
}

}  // namespace berth::api
