#include "api/auth/sealed_environment.h"
#include "api/operations/admin_settings.h"
#include "api/operations/apply.h"
#include "api/operations/site_abilities.h"
#include "api/operations/site_rules.h"
#include "engine/commands/commands.h"
#include "engine/model/time_limits.h"
#include "manifests/default_limits.h"
#include "manifests/default_memory.h"
#include "manifests/definition.h"
#include "manifests/job_annotations.h"
#include "manifests/workload.h"
#include "storage/load.h"
#include "storage/records.h"

namespace berth::api {

using namespace engine;
using manifests::Manifest;

namespace {

constexpr std::size_t most_warnings = 100;

void warn_once(Applied& result, std::string warning) {
  if (!contains(result.warnings, warning)) result.warnings.push_back(std::move(warning));
}

void warn_of_grace(const Objects& objects, const Workload& workload, Applied& result) {
  const ClusterQueue* queue = queue_for(objects, workload.name.space, workload.spec);
  const auto excess = result.warnings.size() < most_warnings ? excess_grace(queue, workload) : std::nullopt;
  if (excess) result.warnings.push_back(formatted("{}: {}", workload.name.name, *excess));
}

/// A job that names no WorkloadPriorityClass goes by the one called default, or else by its pods' PriorityClass.
void choose_priority_class(const Objects& objects, WorkloadSpec& spec) {
  if (spec.definition->run.origin == Origin::Workload || !spec.priority_class.empty()) return;
  for (const PodSet& pod_set : spec.definition->pod_sets) {
    if (spec.priority_class.empty()) spec.priority_class = pod_set.pod.priority_class;
  }
  if (spec.priority_class.empty() && objects.priority_classes.contains("default")) {
    spec.priority_class = "default";
    return;
  }
  const auto* usual = objects.default_pod_priority_class();
  if (spec.priority_class.empty() && usual) spec.priority_class = usual->first;
  if (!spec.priority_class.empty()) spec.priority_class_kind = PriorityClassKind::PriorityClass;
}

/// Stores the definition, and fills in what the spec leaves to the site.
void complete_spec(SiteStore& store, Manifest& manifest, const ResourceNeeds& default_limits, Applied& result) {
  const Objects& objects = store.state().objects();
  WorkloadSpec& spec = manifest.workload->workload.spec;
  auto& written = manifest.workload->written;
  if (written->definition.run.origin != Origin::Command)
    written = manifests::with_default_limits(written, default_limits);
  spec.definition = store.definitions().intern(*written);
  if (manifest.workload->gives_priority) return;

  choose_priority_class(objects, spec);
  if (spec.priority_class.empty()) return;
  const bool is_for_pods = spec.priority_class_kind == PriorityClassKind::PriorityClass;
  const PriorityClass* named = is_for_pods ? lookup(objects.pod_priority_classes, spec.priority_class)
                                           : lookup(objects.priority_classes, spec.priority_class);
  if (named) spec.priority = named->value;
  if (!named)
    warn_once(result, formatted("{} {} does not exist; until {}, its priority is 0", name_of(spec.priority_class_kind),
                                spec.priority_class, is_for_pods ? "it does and the job is applied again" : "it does"));
  if (!named && is_for_pods && spec.definition->run.origin != Origin::Workload) {
    spec.priority_class.clear();
    spec.priority_class_kind = PriorityClassKind::WorkloadPriorityClass;
  }
}

void check_bounds(const Objects& objects, const Manifest& manifest) {
  const Definition& definition = *manifest.workload->workload.spec.definition;
  if (definition.run.origin == Origin::Command) return;
  if (const auto broken = manifests::broken_bound(definition, objects, manifest.key.name.space))
    manifest.refuse("spec", *broken);
}

/// What the file leaves out stays as `berth hold`, `berth priority` and the site's defaults have set it.
void keep_what_is_left_out(SiteStore& store, const Workload& old, manifests::WorkloadManifest& given) {
  WorkloadSpec& spec = given.workload.spec;
  const bool is_settled = old.status.admission || old.finished();
  if (!given.gives_active) spec.active = old.spec.active;
  if (!given.gives_priority && is_settled && spec.priority_class_kind == PriorityClassKind::PriorityClass) {
    spec.priority_class = old.spec.priority_class;
    spec.priority_class_kind = old.spec.priority_class_kind;
  }
  if (!given.gives_priority && spec.priority_class == old.spec.priority_class) spec.priority = old.spec.priority;
  if (!spec.time_limit && default_time_limit(queue_for(store.state().objects(), old.name.space, spec)))
    spec.time_limit = old.spec.time_limit;
  if (const auto kept = manifests::memory_per_cpu_of(*old.spec.definition); kept || !is_settled)
    MemoryDefaults(store).fill_in(old.name.space, spec, kept);
  if (spec.definition->id == old.spec.definition->id) spec.definition = old.spec.definition;
}

void relabel_finished(SiteStore& store, const Workload& old, const Manifest& manifest) {
  WorkloadSpec spec = manifest.workload->workload.spec;
  const auto definition = std::exchange(spec.definition, old.spec.definition);
  if (spec != old.spec || !manifests::differ_only_in_remarks(store.definitions().document(definition->id),
                                                             store.definitions().document(old.spec.definition->id)))
    manifest.refuse("metadata.name", "a workload of this name has finished; delete it first, or choose another name");
  storage::relabel_finished(store.sql(), old.id, definition->id, store.signature());
}

void check_work_stays(SiteStore& store, const Workload& old, const Manifest& manifest) {
  const WorkloadSpec& spec = manifest.workload->workload.spec;
  const auto& tasks = spec.definition->run.tasks;
  const auto& old_tasks = old.spec.definition->run.tasks;
  if (old.holds_quota() && tasks != old_tasks)
    manifest.refuse("spec", "its completions and limits cannot change while it holds quota");
  const auto numbering = [](const TaskRules& each) { return std::pair(each.replicas, each.completions); };
  if (!old.status.run.progress.empty() && !std::ranges::equal(tasks, old_tasks, {}, numbering, numbering))
    manifest.refuse("spec", "its completions cannot change once it has done part of its work");
  if ((old.holds_quota() || !old.status.run.progress.empty()) && spec.definition != old.spec.definition &&
      !manifests::same_pod_sets(store.definitions().document(spec.definition->id),
                                store.definitions().document(old.spec.definition->id))) {
    manifest.refuse("spec.podSets",
                    "cannot change while the workload holds quota, nor once it has done part of its work");
  }
}

void default_queue(const Objects& objects, const Manifest& manifest) {
  WorkloadSpec& spec = manifest.workload->workload.spec;
  if (spec.queue.empty() && spec.definition->run.origin != Origin::Workload &&
      objects.local_queues.contains({.name = "default", .space = manifest.key.name.space})) {
    spec.queue = "default";
  }
}

}  // namespace

Workload new_workload(SiteStore& store, const Caller& caller, Manifest& manifest, bool importing, Applied& result) {
  State& state = store.state();
  complete_spec(store, manifest,
                importing ? ResourceNeeds() : manifests::default_limits_in(state.objects(), manifest.key.name.space),
                result);
  if (!importing) check_bounds(state.objects(), manifest);
  default_queue(state.objects(), manifest);
  caller.check_priority(manifest.workload->workload.spec, state.objects());
  if (!caller.server_can_run_its_jobs) {
    throw Error(Error::Code::Forbidden, "this server does not run as root, so it takes jobs only from its own user");
  }
  if (!manifest.uid.empty() && storage::find_workload_by_uid(store.sql(), manifest.uid)) {
    manifest.refuse("metadata.uid", "another workload has had this uid");
  }

  Workload workload = std::move(manifest.workload->workload);
  workload.id = store.next_workload_id();
  workload.name = manifest.key.name;
  workload.uid = manifest.uid.empty() ? store.new_uid() : manifest.uid;
  workload.created_at = manifest.created_at.value_or(state.now());
  workload.generation = manifest.generation;
  if (workload.submitted_by.empty()) workload.submitted_by = store.signature().actor;
  if (!workload.status.admission && !workload.finished())
    MemoryDefaults(store).fill_in(workload.name.space, workload.spec);
  if (!importing) workload.status.admin.reserved_as = let_into_reservation(store, caller, workload);
  warn_of_grace(state.objects(), workload, result);
  if (!workload.finished()) {
    for (std::string& warning : unmet_wishes(store, *workload.spec.definition)) warn_once(result, std::move(warning));
  }
  return workload;
}

std::string update_workload(SiteStore& store, const Caller& caller, WorkloadId id, Manifest& manifest, bool importing,
                            Applied& result) {
  State& state = store.state();
  const Workload* live = lookup(state.site().workloads, id);
  const Workload old = live ? *live : storage::load_workload(store.sql(), store.definitions(), id);
  caller.check_ownership(old.name, old.submitted_by);
  if (!manifest.uid.empty() && manifest.uid != old.uid)
    manifest.refuse("metadata.uid", formatted("cannot change from {}", old.uid));
  const bool keeps_limits = importing || old.status.history.attempts > 0 || old.finished() ||
                            old.spec.definition->annotations.contains(manifests::default_limits_key);
  complete_spec(store, manifest,
                keeps_limits ? manifests::default_limits_of(*old.spec.definition)
                             : manifests::default_limits_in(state.objects(), old.name.space),
                result);
  default_queue(state.objects(), manifest);
  keep_what_is_left_out(store, old, *manifest.workload);
  WorkloadSpec& spec = manifest.workload->workload.spec;
  if (spec == old.spec && !(importing && live)) return "unchanged";
  if (spec.priority != old.spec.priority || spec.priority_class != old.spec.priority_class)
    caller.check_priority(spec, state.objects());
  if (spec.definition->run.array != old.spec.definition->run.array)
    caller.check_admin("move a workload into or out of an array");
  if ((spec.definition->run.array || old.spec.definition->run.array) && spec.definition != old.spec.definition)
    manifest.refuse("", "a task of an array keeps its pod sets, labels and annotations");

  if (!live) {
    relabel_finished(store, old, manifest);
    return "configured";
  }
  check_work_stays(store, old, manifest);
  if (importing) {
    overwrite(state, *live, std::move(manifest.workload->workload));
  } else {
    if (!old.holds_quota()) check_bounds(state.objects(), manifest);
    const SpecFields fields = changed_fields(old.spec, spec);
    check_may_change(caller, old, fields);
    std::string reserved_as = old.status.admin.reserved_as;
    if (spec.definition->reservation != old.spec.definition->reservation) {
      if (old.holds_quota()) refuse(old, "holds quota, so its reservation cannot change");
      reserved_as = let_into_reservation(store, caller, {.submitted_by = old.submitted_by, .spec = spec});
    }
    if (old.holds_quota() && old.spec.time_limit && spec.time_limit.value_or(Seconds::max()) > *old.spec.time_limit &&
        state.snapshot().policy().is_in_use())
      caller.check_admin("give more time to a job that holds quota");
    update(state, *live, std::move(spec));
    if (reserved_as != old.status.admin.reserved_as) state.amend(*live).admin.reserved_as = std::move(reserved_as);
    note_admin_settings(store, caller, *live, fields);
    warn_of_grace(state.objects(), *live, result);
  }
  return "configured";
}

void add_sealed_environment(SiteStore& store, Manifest& manifest, const std::map<std::string, std::string>& variables) {
  constexpr std::size_t largest_bytes = 200 << 10;
  if (variables.empty()) return;
  const std::string sealed = seal_environment(store.file().path(), store.signature().actor, variables);
  if (sealed.size() > largest_bytes)
    throw Error(Error::Code::Invalid, "--all-env: the environment is larger than 150 KiB");
  Json document = Json::parse(manifest.workload->written->document);
  document["annotations"][manifests::annotation::sealed_environment] = sealed;
  manifest.workload->written = manifests::written_definition(document);
}

}  // namespace berth::api
