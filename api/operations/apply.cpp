#include "api/operations/apply.h"

#include <nlohmann/json.hpp>
#include <random>

#include "api/operations/naming.h"
#include "api/operations/site_abilities.h"
#include "api/operations/site_rules.h"
#include "engine/commands/commands.h"
#include "engine/commands/site_edit.h"
#include "engine/explain/rules.h"
#include "manifests/node_marks.h"
#include "manifests/site_objects.h"
#include "storage/records.h"

namespace berth::api {

using namespace engine;
using manifests::Manifest;

namespace {

void generate_name(SiteStore& store, Manifest& manifest, const std::map<ObjectKey, Manifest*>& taken) {
  constexpr std::string_view letters = "bcdfghjklmnpqrstvwxz2456789";
  std::random_device chance;
  ObjectKey& key = manifest.key;
  do {
    key.name.name = manifest.generate_name;
    for (int i = 0; i < 5; ++i) key.name.name += letters[chance() % letters.size()];
  } while (taken.contains(key) || storage::find_object(store.sql(), key) ||
           storage::find_workload(store.sql(), key.name));
}

/// In the order of the input. Of two with one name the later counts, as if they had been applied one by one.
std::vector<Manifest*> distinct(SiteStore& store, std::vector<Manifest>& manifests, Applied& result) {
  std::map<ObjectKey, Manifest*> latest;
  std::set<const Manifest*> replaced;
  for (Manifest& manifest : manifests) {
    if (!manifest.generate_name.empty()) generate_name(store, manifest, latest);
    const Manifest* earlier = std::exchange(latest[manifest.key], &manifest);
    if (!earlier) continue;
    if (manifest.workload) manifest.refuse("metadata.name", "appears twice in the input");
    replaced.insert(earlier);
    if (earlier->document != manifest.document)
      result.warnings.push_back(formatted("{} appears twice; the later one counts", manifest.key.text()));
  }
  std::vector<Manifest*> kept;
  for (Manifest& manifest : manifests) {
    if (!replaced.contains(&manifest)) kept.push_back(&manifest);
  }
  return kept;
}

void check_immutable_fields(const Manifest& manifest, const Objects& objects) {
  const Object& object = manifest.object.value();
  const Name& name = manifest.key.name;
  const auto keep = [&](std::string_view field, const std::string& old, const std::string& given) {
    if (!old.empty() && old != given)
      manifest.refuse(field, formatted("cannot change from {}; delete the object first", old));
  };
  if (const auto* queue = std::get_if<LocalQueue>(&object)) {
    keep("spec.clusterQueue", objects.local_queues.at(name).cluster_queue, queue->cluster_queue);
  } else if (const auto* flavor = std::get_if<ResourceFlavor>(&object)) {
    keep("spec.topologyName", objects.flavors.at(name.name).topology, flavor->topology);
  } else if (const auto* check = std::get_if<AdmissionCheck>(&object)) {
    keep("spec.controllerName", objects.checks.at(name.name).controller, check->controller);
  }
}

/// What commands and controllers have written survives applying the same file again.
void keep_what_others_set(Manifest& manifest, const storage::StoredObject& stored) {
  const Kind kind = manifest.key.kind;
  if (kind != Kind::Node && kind != Kind::AdmissionCheck) return;
  Json document = Json::parse(manifest.document);
  const Json old = Json::parse(stored.document);
  if (kind == Kind::Node) manifests::keep_node_mark(old, document);
  if (kind == Kind::AdmissionCheck && old.contains("status")) document["status"] = old["status"];
  manifest.document = document.dump();
  manifest.object = manifests::parse_object(kind, manifest.document);
}

/// A submitter's ConfigMap is marked as that user's, so that it can set no variable of anybody else's job.
void settle_config_map(const Objects& objects, const Caller& caller, const storage::StoredObject* stored,
                       Manifest& manifest) {
  const ConfigMap* old = lookup(objects.config_maps, manifest.key.name);
  auto& given = std::get<ConfigMap>(manifest.object.value());
  if (old) caller.check_config_owner(manifest.key.name, *old);
  if (old && old->data != given.data && Json::parse(stored->document).value("immutable", false))
    manifest.refuse("data", "cannot change, since it is immutable; delete the object first");
  if (caller.is_submitter()) given.owner = caller.access.user;
  if (old && given.owner.empty()) given.owner = old->owner;
  if (given.owner.empty()) return;
  Json document = Json::parse(manifest.document);
  document["metadata"]["annotations"][manifests::config_owner_key] = given.owner;
  manifest.document = document.dump();
}

std::string put_object(SiteStore& store, const Caller& caller, Manifest& manifest, bool importing, SiteEdit& edit) {
  auto stored = storage::find_object(store.sql(), manifest.key);
  if (manifest.key.kind == Kind::ConfigMap && !importing)
    settle_config_map(store.state().objects(), caller, stored ? &*stored : nullptr, manifest);
  const bool existed = stored.has_value();
  if (stored) {
    if (!importing) keep_what_others_set(manifest, *stored);
    if (stored->document == manifest.document) return "unchanged";
    check_immutable_fields(manifest, store.state().objects());
    ++stored->generation;
  } else {
    stored = {.key = manifest.key,
              .uid = manifest.uid.empty() ? store.new_uid() : manifest.uid,
              .created_at = manifest.created_at.value_or(store.signature().at),
              .generation = manifest.generation};
  }
  stored->document = std::move(manifest.document);
  storage::put_object(store.sql(), *stored, manifest.object.value(), store.signature());
  edit.puts.emplace_back(manifest.key.name, std::move(manifest.object.value()));
  return existed ? "configured" : "created";
}

void check_option_gate(const Objects& objects, const std::vector<Manifest*>& manifests) {
  if (objects.configuration.concurrent_admission) return;
  for (const Manifest* manifest : manifests) {
    for (const auto& [name, queue] : objects.cluster_queues) {
      if (!queue.option_policy) continue;
      if (manifest->key == ObjectKey{.kind = Kind::ClusterQueue, .name = {.name = name, .space = ""}}) {
        manifest->refuse("spec.concurrentAdmissionPolicy",
                         "the Configuration turns the feature gate ConcurrentAdmission off");
      }
      if (manifest->key.kind == Kind::Configuration) {
        manifest->refuse("featureGates.ConcurrentAdmission",
                         formatted("ClusterQueue {} has a concurrentAdmissionPolicy", name));
      }
    }
  }
}

/// They often come in one file with a job, which a submitter can apply.
void skip_site_settings(std::vector<Manifest>& manifests, Applied& result) {
  std::erase_if(manifests, [&](const Manifest& each) {
    if (each.key.kind != Kind::PriorityClass && each.key.kind != Kind::LimitRange) return false;
    result.warnings.push_back(formatted("{} is skipped: only an admin can change one", each.key.text()));
    return true;
  });
}

void check_before_any_change(SiteStore& store, const Caller& caller, const std::vector<Manifest*>& manifests,
                             const Apply& request) {
  if (request.keep_status) caller.check_admin("import, which writes status");
  for (const Manifest* manifest : manifests) {
    const ObjectKey& key = manifest->key;
    if (!manifest->workload && key.kind != Kind::ConfigMap)
      caller.check_admin(formatted("change a {}", name_of(key.kind)));
    caller.check_namespace(key.name.space);
    if (!request.create_only) continue;
    if (manifest->workload ? storage::find_workload(store.sql(), key.name).has_value()
                           : storage::find_object(store.sql(), key).has_value()) {
      throw Error(Error::Code::Conflict, formatted("{} exists already", key.text()));
    }
  }
}

/// Order is free, so these are no errors. But they cannot be changed, so a slip should show at once.
void warn_of_missing(const Objects& objects, const std::vector<Manifest*>& manifests, Applied& result) {
  for (const Manifest* manifest : manifests) {
    const auto warn = [&](std::string_view kind, const std::string& name) {
      result.warnings.push_back(
          formatted("{} refers to the {} {}, which does not exist", manifest->key.text(), kind, name));
    };
    const Name& name = manifest->key.name;
    if (manifest->key.kind == Kind::LocalQueue) {
      const std::string& queue = objects.local_queues.at(name).cluster_queue;
      if (!objects.cluster_queues.contains(queue)) warn("ClusterQueue", queue);
    } else if (manifest->key.kind == Kind::ResourceFlavor) {
      const std::string& topology = objects.flavors.at(name.name).topology;
      if (!topology.empty() && !objects.topologies.contains(topology)) warn("Topology", topology);
    }
  }
}

void warn_of_user_limit(State& state, const Workload& workload, Applied& result) {
  constexpr std::size_t most_warnings = 100;
  const WorkloadSnapshot& seen = state.snapshot().of(workload.id);
  if (!seen.user || result.warnings.size() >= most_warnings) return;
  if (const auto excess = exceeds_user_limit_alone(state.snapshot(), seen, *state.snapshot().queue_of(workload)))
    result.warnings.push_back(formatted("{} can never fit this site as it is: {}", workload.name.name, *excess));
}

bool has_kind(const std::vector<Manifest*>& manifests, Kind kind) {
  return std::ranges::any_of(manifests, [kind](const Manifest* each) { return each->key.kind == kind; });
}

void restore_queue_state(State& state, const std::vector<Manifest*>& manifests) {
  ByName<QueueMemory> memory;
  for (const Manifest* manifest : manifests) {
    if (manifest->queue_memory) memory[manifest->key.name.name] = *manifest->queue_memory;
    if (manifest->usage_history) state.set_history(manifest->key.name, *manifest->usage_history);
    for (const auto& [user, history] : manifest->shares)
      state.set_share({.cluster_queue = manifest->key.name.name, .user = user}, history);
    for (const auto& [period, ledger] : manifest->ledgers) {
      for (const auto& [expense, used] : ledger) state.set_spent(period, expense, used);
    }
  }
  if (!memory.empty()) state.restore_memory(memory);
}

}  // namespace

Applied apply_manifests(SiteStore& store, const Caller& caller, manifests::Manifests input, const Apply& request) {
  State& state = store.state();
  const bool importing = request.keep_status;
  Applied result{.warnings = {input.warnings.begin(), input.warnings.end()}};
  if (caller.is_submitter()) skip_site_settings(input.items, result);
  const auto manifests = distinct(store, input.items, result);
  check_before_any_change(store, caller, manifests, request);

  // A new Budget reads what has been stored.
  if (has_kind(manifests, Kind::Budget)) store.flush();
  SiteEdit edit{.allow_cohort_cycles = importing, .allow_evictions = request.force || importing};
  for (Manifest* manifest : manifests) {
    result.changes.push_back(
        {.kind = std::string(name_of(manifest->key.kind)),
         .name = manifest->key.name.name,
         .action = manifest->workload ? "created" : put_object(store, caller, *manifest, importing, edit)});
  }
  edit_site(state, std::move(edit));
  check_option_gate(state.objects(), manifests);
  if (!importing) warn_of_missing(state.objects(), manifests, result);
  if (has_kind(manifests, Kind::Hook) && store.file().lock().serving()) {
    if (auto warning = warning_of_idle_hooks(store)) result.warnings.push_back(std::move(*warning));
  }
  follow_site_rules(store, manifests, result);

  std::set<std::string> uids;
  bool has_pods_elsewhere = false;
  for (std::size_t i = 0; i < manifests.size(); ++i) {
    Manifest& manifest = *manifests[i];
    if (!manifest.workload) continue;
    add_sealed_environment(store, manifest, request.sealed_environment);
    if (const auto id = storage::find_workload(store.sql(), manifest.key.name)) {
      result.changes[i].action = update_workload(store, caller, *id, manifest, importing, result);
      continue;
    }
    // Its uid would tie the workload to the tasks of another's array.
    if (manifest.workload->written->definition.run.array) caller.check_admin("make a task of an array from a manifest");
    if (!storage::array_tasks(store.sql(), manifest.key.name).empty())
      manifest.refuse("metadata.name", "an array has this name");
    Workload workload = new_workload(store, caller, manifest, importing, result);
    if (!uids.insert(workload.uid).second) manifest.refuse("metadata.uid", "appears twice in the input");
    if (workload.status.run.runner == Runner::Executor && !std::exchange(has_pods_elsewhere, true)) {
      result.warnings.emplace_back(
          "some workloads have pods on the site that they came from; a server here runs them again");
    }
    if (importing) {
      restore(state, std::move(workload), !manifest.workload->exact);
    } else {
      warn_of_user_limit(state, engine::submit(state, std::move(workload)), result);
    }
  }
  restore_queue_state(state, manifests);
  return result;
}

manifests::Manifests manifests_of(const Apply& request) {
  const auto purpose = request.keep_status ? manifests::Purpose::Import : manifests::Purpose::Apply;
  return manifests::read_manifests(request.files, purpose, request.space);
}

Applied apply(SiteStore& store, const Caller& caller, const Apply& request) {
  return apply_manifests(store, caller, caller.read_ahead ? std::move(*caller.read_ahead) : manifests_of(request),
                         request);
}

}  // namespace berth::api
