#include "api/operations/apply.h"
#include "api/operations/job_manifest.h"
#include "api/operations/naming.h"
#include "api/operations/site_of_one.h"
#include "base/names.h"
#include "engine/commands/commands.h"
#include "engine/explain/explain.h"
#include "engine/lifecycle/dependencies.h"
#include "storage/records.h"

namespace berth::api {

using namespace engine;

namespace {

constexpr std::size_t most_array_tasks = 1'000'000;

/// Nothing else happens on the site while they are stored.
constexpr std::size_t most_tasks_of_a_submitter = 10'000;

bool is_taken(SiteStore& store, const Name& name) {
  return storage::find_workload(store.sql(), name) || !storage::array_tasks(store.sql(), name).empty();
}

/// The program's name and a number, as in "train-17".
std::string made_up_name(SiteStore& store, const Job& job) {
  std::string stem;
  const std::string given =
      job.name_stem.empty() ? std::filesystem::path(job.command.front()).stem().string() : job.name_stem;
  for (const char letter : lowercase(given.substr(0, 40))) {
    const bool plain = std::isalnum(static_cast<unsigned char>(letter)) != 0;
    if (plain) stem += letter;
    if (!plain && !stem.empty() && stem.back() != '-') stem += '-';
  }
  if (!stem.ends_with('-')) stem += stem.empty() ? "job-" : "-";
  auto number = static_cast<std::int64_t>(store.next_workload_id());
  while (is_taken(store, {.name = cat(stem, number), .space = job.name.space})) ++number;
  return cat(stem, number);
}

/// Keeps the dependencies whose targets have not finished, and ends the workload if one can never be met.
void add_dependency(SiteStore& store, const Caller& caller, const Job& job, const Job::After& after,
                    WorkloadStatus& status) {
  const Name name{.name = after.name, .space = job.name.space};
  if (!is_taken(store, name))
    throw Error(Error::Code::NotFound, formatted("--after: there is no workload {}", name.text()));
  const auto ids = existing_workloads(store, caller, name);
  const bool is_array = !storage::find_workload(store.sql(), name);
  Dependency dependency = storage::ends_so_far(store.sql(), ids.front(), is_array);
  dependency.on = after.on;
  dependency.name = after.name;
  for (const WorkloadId id : ids) {
    const Workload* live = lookup(store.state().site().workloads, id);
    if (live) dependency.uid = is_array ? live->spec.definition->run.array.value().uid : live->uid;
  }
  const bool decided = dependency.uid.empty() || (dependency.on == Dependency::On::Success && !is_met(dependency));
  if (!decided) status.ties.dependencies.push_back(dependency);
  if (decided && !is_met(dependency)) status.run.ending = never_met(dependency);
}

std::vector<std::string> workload_names(SiteStore& store, const Job& job) {
  if (job.array.size() > most_array_tasks)
    throw Error(Error::Code::Invalid, formatted("--array: at most {} tasks are allowed", most_array_tasks));
  std::vector<std::string> names;
  for (const int index : std::set(job.array.begin(), job.array.end()))
    names.push_back(formatted("{}-{}", job.name.name, index));
  if (!names.empty() && (std::ranges::min(job.array) < 0 || !subdomain.accepts(names.back()))) {
    throw Error(Error::Code::Invalid, "--array: an index is negative, or makes the name too long");
  }
  names.push_back(job.name.name);
  for (const std::string& name : names) {
    if (!is_taken(store, {.name = name, .space = job.name.space})) continue;
    throw Error(Error::Code::Conflict,
                formatted("--name: workload {}/{} exists already; choose another name, or: berth delete wl {}",
                          job.name.space, name, name));
  }
  if (!job.array.empty()) names.pop_back();
  return names;
}

/// A user who is going to wait is refused; any other is warned.
void object_to(const Job& job, const std::string& objection, Applied& result) {
  if (job.attended) throw Error(Error::Code::Conflict, objection);
  result.warnings.push_back(objection);
}

}  // namespace

Submitted submit(SiteStore& store, const Caller& caller, const Job& request) {
  Job job = request;
  if (job.command.empty() || job.command.front().empty()) throw Error(Error::Code::Invalid, "the job has no command");
  State& state = store.state();
  caller.check_namespace(job.name.space);
  if (job.array.size() > most_tasks_of_a_submitter)
    caller.check_admin(formatted("submit more than {} tasks at once", most_tasks_of_a_submitter));
  if (state.objects().cluster_queues.empty()) create_site_of_one(store, caller, job.name.space);
  Applied result;
  if (!store.file().lock().serving() && !is_site_of_one(store)) {
    object_to(job, "no server is running for this site; nothing starts without `berth serve`", result);
  }
  if (job.name.name.empty()) job.name.name = made_up_name(store, job);

  if (!dns_label.accepts(job.name.space))
    throw Error(Error::Code::Invalid, formatted("\"{}\" is not the name of a namespace", job.name.space));
  const Json document = job_manifest(job, job.array.empty() ? "" : store.new_uid(), state.objects());
  auto input = manifests::read_own_manifests(Json::array({document}), job.name.space);
  manifests::Manifest& manifest = input.items.front();
  if (!job.priority.empty()) set_priority(manifest.workload->workload.spec, job.priority, state.objects());
  manifest.workload->gives_priority = !job.priority.empty();
  Workload model = new_workload(store, caller, manifest, result);
  std::set<std::pair<std::string, Job::After::On>> awaited;
  for (const Job::After& after : job.after) {
    if (awaited.emplace(after.name, after.on).second) add_dependency(store, caller, job, after, model.status);
  }
  if (model.status.ties.dependencies.size() * job.array.size() > most_array_tasks) {
    throw Error(Error::Code::Invalid,
                formatted("--after: an array's tasks times its dependencies may be at most {}", most_array_tasks));
  }
  model.status.ties.throttled = !job.array.empty() && job.array_limit.has_value();

  const auto names = workload_names(store, job);
  const auto uids = store.new_uids(names.size());
  for (std::size_t i = 0; i < names.size(); ++i) {
    Workload workload = model;
    workload.id = WorkloadId{static_cast<std::int64_t>(model.id) + static_cast<std::int64_t>(i)};
    workload.name.name = names[i];
    workload.uid = uids[i];
    const Workload& added = engine::submit(state, std::move(workload));
    if (const auto obstacle = i == 0 ? why_it_never_fits(state, added, caller.name_filter()) : std::nullopt) {
      object_to(job, formatted("{} can never fit this site as it is: {}", job.name.name, *obstacle), result);
    }
  }
  store.flush();
  return {.name = job.name,
          .workload = storage::workload_record(store.sql(), model.id).record,
          .warnings = std::move(result.warnings)};
}

}  // namespace berth::api
