#include "api/kubernetes/changes.h"

#include "api/operations/collection.h"
#include "api/operations/naming.h"
#include "api/operations/verbs.h"
#include "manifests/definition.h"

namespace berth::api::kubernetes {

using engine::Kind;

namespace {

[[noreturn]] void refuse_change(const std::string& why) { throw Error(Error::Code::Invalid, why); }

std::string warning_of_skipping(const Resource& resource) {
  return formatted("{}: berth has no use for this kind, and skips it", resource.kind);
}

Written in_write_or_rehearsal(SiteStore& store, const Caller& caller, const Target& target,
                              const std::function<Written()>& work) {
  struct Nobody final : ChangeListener {
    void stored(const engine::Changes& /*changes*/, const engine::Objects& /*objects*/) override {}
  } nobody;
  if (!target.is_dry_run) return store.write(caller.name(), work);
  std::optional<Written> result;
  store.rehearse(caller.name(), nobody, [&] { result.emplace(work()); });
  return std::move(result).value();
}

Applied apply_one(SiteStore& store, const Caller& caller, const Target& target, const Json& object, bool is_new) {
  const std::string& space = target.selection.space;
  Applied result = verbs::apply(store, caller,
                                {.files = {{.name = "", .text = json_text(object)}},
                                 .space = space.empty() ? "default" : space,
                                 .create_only = is_new});
  if (result.changes.empty()) refuse_change("the object is a part of another, and is not stored by itself");
  return result;
}

void check_body(Json& object, const Target& target) {
  const Resource& resource = *target.selection.resource;
  if (text_at(object, "/kind") != resource.kind) refuse_change(formatted("kind: this path is for a {}", resource.kind));
  agree_with_path(object, {.name = target.name, .space = target.selection.space});
}

void refuse_task(View& view, const Target& target) {
  if (target.selection.resource->kind != "Pod") return;
  if (const auto task = view.find_task(target.name))
    refuse_change(
        formatted("pod {} is a part of the workload {}, and cannot be changed or deleted by itself; to empty a node, "
                  "use berth drain",
                  target.name, task->first.name.name));
}

/// All of a job that goes into its workload's spec.
Json substance_of(const Json& job) {
  Json substance = job.value("spec", Json::object());
  if (substance.is_object()) substance.erase("suspend");
  for (const char* map : {"labels", "annotations"}) {
    for (const auto& each : value_at(job, cat("/metadata/", map)).items()) {
      if (each.key().starts_with("kueue.x-k8s.io/") || each.key() == manifests::own_domain_key)
        substance[each.key()] = each.value();
    }
  }
  return substance;
}

/// A job whose labels alone change keeps the queue, the priority and the time limit that commands have given it.
Json as_relabelled_workload(SiteStore& store, const Caller& caller, const Name& name, const Json& old,
                            const Json& job) {
  Json workload = Collection::one(store, caller, key_of(Kind::Workload, name));
  for (const char* map : {"labels", "annotations"}) {
    Json& own = workload["metadata"][map];
    for (const auto& each : value_at(old, cat("/metadata/", map)).items()) own.erase(each.key());
    for (const auto& each : value_at(job, cat("/metadata/", map)).items()) own[each.key()] = each.value();
  }
  return workload;
}

Written put_changed(SiteStore& store, const Caller& caller, const Target& target, const Json& old, Json object) {
  const Resource& resource = *target.selection.resource;
  const bool was_cordoned = value_at(old, "/spec/unschedulable") == true;
  const bool flips_cordon =
      resource.kind == "Node" && was_cordoned != (value_at(object, "/spec/unschedulable") == true);
  if (flips_cordon && value_at(object, "/spec").is_object()) object["spec"].erase("unschedulable");
  const bool is_job = resource.form == Resource::Form::Job;
  const bool suspends = is_job && value_at(object, "/spec/suspend") != old["spec"]["suspend"];
  if (is_job && substance_of(old) == substance_of(object))
    object = as_relabelled_workload(store, caller, {.name = target.name, .space = target.selection.space}, old, object);

  Written written{.warnings = apply_one(store, caller, target, object, false).warnings};
  if (flips_cordon)
    verbs::control_nodes(
        store, caller,
        {.action = was_cordoned ? NodeControl::Action::Uncordon : NodeControl::Action::Cordon, .nodes = {target.name}});
  if (suspends)
    written.warnings.push_back(
        formatted("{}: berth sets suspend itself; to hold or release this job, set spec.active of the workload {}",
                  resource.kind, target.name));
  written.object = View(store, caller, target.selection).one(target.name).object;
  // No such version will ever exist.
  if (target.is_dry_run) written.object["metadata"]["resourceVersion"] = text_at(old, "/metadata/resourceVersion");
  return written;
}

}  // namespace

void agree_with_path(Json& object, const Name& name) {
  if (!object["metadata"].is_object()) refuse_change("metadata: must be a map");
  for (const auto& [field, value] : {std::pair("name", name.name), std::pair("namespace", name.space)}) {
    if (value.empty() || object["metadata"].emplace(field, value).first.value() == value) continue;
    refuse_change(formatted("metadata.{}: the path has {}", field, value));
  }
}

std::optional<std::string> name_in_use(SiteStore& store, const Target& target, const Json& object) {
  const Resource& resource = *target.selection.resource;
  const auto key =
      key_of(resource.stored_kind(), {.name = text_at(object, "/metadata/name"), .space = target.selection.space});
  if (resource.form == Resource::Form::Skipped ||
      !(key.kind == Kind::Workload ? has_workload(store, key.name)
                                   : storage::find_object(store.sql(), key).has_value()))
    return std::nullopt;
  return formatted("{} \"{}\" already exists", key.kind == Kind::Workload ? "a workload named" : resource.plural(),
                   key.name.name);
}

Written create(SiteStore& store, const Caller& caller, const Target& target, Json object) {
  const Resource& resource = *target.selection.resource;
  check_body(object, target);
  if (resource.form == Resource::Form::Skipped)
    return {.object = std::move(object), .warnings = {warning_of_skipping(resource)}};
  return in_write_or_rehearsal(store, caller, target, [&] {
    Applied result = apply_one(store, caller, target, object, true);
    if (resource.kind == "Pod")
      result.warnings.emplace_back(
          "Pod: berth does not run it, and only keeps its room on spec.nodeName free; to run it, make it a Job");
    auto made = View(store, caller, target.selection).find(result.changes.front().name);
    // One that is to be deleted when it has finished may be gone already.
    return Written{.object = made ? std::move(made->object) : object, .warnings = std::move(result.warnings)};
  });
}

Written replace(SiteStore& store, const Caller& caller, const Target& target,
                const std::function<void(Json&)>& change) {
  View view(store, caller, target.selection);
  const Json old = view.one(target.name).object;
  refuse_task(view, target);
  Json object = old;
  change(object);
  check_body(object, target);
  const std::string version = text_at(old, "/metadata/resourceVersion");
  if (const std::string given = text_at(object, "/metadata/resourceVersion"); !given.empty() && given != version)
    throw Error(Error::Code::Conflict,
                formatted("{} has changed: it is at resourceVersion {}; read it again", target.name, version));
  return in_write_or_rehearsal(store, caller, target, [&] { return put_changed(store, caller, target, old, object); });
}

Written erase(SiteStore& store, const Caller& caller, const Target& target, const Json& options) {
  const Resource& resource = *target.selection.resource;
  Written written{.object = {{"apiVersion", "v1"}, {"kind", "Status"}, {"status", "Success"}}};
  if (resource.form == Resource::Form::Skipped)
    return {.object = written.object, .warnings = {warning_of_skipping(resource)}};
  View view(store, caller, target.selection);
  const Json metadata = view.one(target.name).object["metadata"];
  refuse_task(view, target);
  for (const auto& each : value_at(options, "/preconditions").items()) {
    if (metadata.value(each.key(), Json()) != each.value())
      throw Error(Error::Code::Conflict,
                  formatted("{} has another {} than the precondition names", target.name, each.key()));
  }
  const bool is_workload = resource.stored_kind() == Kind::Workload;
  if (is_workload &&
      (text_at(options, "/propagationPolicy") == "Orphan" || value_at(options, "/orphanDependents") == true))
    refuse_change("the pods of a job cannot be left behind as orphans");
  written.object["details"] = {{"name", target.name}, {"kind", resource.plural()}, {"uid", metadata.value("uid", "")}};
  return in_write_or_rehearsal(store, caller, target, [&] {
    written.warnings = verbs::remove(store, caller,
                                     {.space = target.selection.space,
                                      .kind = std::string(name_of(resource.stored_kind())),
                                      .names = {target.name},
                                      .force = is_workload && value_at(options, "/gracePeriodSeconds") == 0})
                           .warnings;
    if (resource.kind == "Namespace")
      written.warnings.emplace_back("Namespace: only its labels go; its queues and workloads stay");
    return written;
  });
}

}  // namespace berth::api::kubernetes
