#include "api/operations/after.h"
#include "api/operations/apply.h"
#include "api/operations/job_manifest.h"
#include "api/operations/naming.h"
#include "api/operations/site_abilities.h"
#include "api/operations/site_of_one.h"
#include "base/names.h"
#include "engine/commands/commands.h"
#include "engine/explain/explain.h"
#include "storage/records.h"
#include "storage/steps.h"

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
  const std::filesystem::path program =
      job.command.empty() ? job.image.substr(job.image.rfind('/') + 1) : job.command.front();
  const std::string given = !job.name_stem.empty() ? job.name_stem
                            : !job.title.empty()   ? job.title
                                                   : program.stem().string();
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

/// Otherwise it only warns.
void object_if(bool refuses, const std::string& objection, Applied& result) {
  if (refuses) throw Error(Error::Code::Conflict, objection);
  result.warnings.push_back(objection);
}

std::string queue_in_place_of_default(const Objects& objects, const std::string& space) {
  if (objects.local_queues.contains({.name = "default", .space = space})) return "default";
  for (const auto& [name, queue] : objects.local_queues) {
    if (name.space == space && queue.is_default) return name.name;
  }
  return "default";
}

void check_reach(SiteStore& store, const Job& job, Applied& result) {
  const bool is_interactive = job.interaction != Interaction::None;
  if (is_interactive && (!job.array.empty() || job.retries > 0 || job.requeue == true || !job.script.empty()))
    throw Error(Error::Code::Invalid,
                "an interactive job runs one command, once: it takes no --array, --retries, --requeue or script");
  if (store.executor.reaches_into_pods || !store.file().lock().serving()) return;
  if (is_interactive)
    throw Error(Error::Code::Conflict, "this server's executor cannot give a job input or a terminal");
  if (!job.warning_signal.empty()) result.warnings.emplace_back("--signal: this server's executor cannot send it");
  if (job.once) result.warnings.emplace_back("--once: this server's executor cannot start steps in the other pods");
  if (!job.sealed_environment.empty() && store.file().setting("executor") == "none")
    result.warnings.emplace_back("--all-env: an outside launcher cannot read the environment");
}

}  // namespace

Submitted submit(SiteStore& store, const Caller& caller, const Job& request) {
  Job job = request;
  const bool has_entrypoint = !job.image.empty() && job.script.empty() && job.interaction == Interaction::None;
  if (job.command.empty() ? !has_entrypoint : job.command.front().empty())
    throw Error(Error::Code::Invalid, "the job has no command");
  State& state = store.state();
  caller.check_namespace(job.name.space);
  if (job.array.size() > most_tasks_of_a_submitter)
    caller.check_admin(formatted("submit more than {} tasks at once", most_tasks_of_a_submitter));
  if (state.objects().cluster_queues.empty()) create_site_of_one(store, caller, job.name.space);
  Applied result;
  check_reach(store, job, result);
  check_container(store, job);
  if (!store.file().lock().serving() && !is_site_of_one(store)) {
    object_if(job.attended, "no server is running for this site; nothing starts without `berth serve`", result);
  }
  if (job.name.name.empty()) job.name.name = made_up_name(store, job);
  if (job.singleton && job.title.empty()) throw Error(Error::Code::Invalid, "--singleton: the job has no --title");
  if (job.queue == "default") job.queue = queue_in_place_of_default(state.objects(), job.name.space);

  if (!dns_label.accepts(job.name.space))
    throw Error(Error::Code::Invalid, formatted("\"{}\" is not the name of a namespace", job.name.space));
  const Json document = job_manifest(job, job.array.empty() ? "" : store.new_uid(), state.objects());
  auto input = manifests::read_own_manifests(Json::array({document}), job.name.space);
  manifests::Manifest& manifest = input.items.front();
  add_sealed_environment(store, manifest, job.sealed_environment);
  if (!job.priority.empty()) set_priority(manifest.workload->workload.spec, job.priority, state.objects());
  manifest.workload->gives_priority = !job.priority.empty();
  Workload model = new_workload(store, caller, manifest, false, result);
  model.status.ties.throttled = !job.array.empty() && job.array_limit.has_value();

  DependencyFinder dependencies(store, caller);
  const auto names = workload_names(store, job);
  check_room_to_submit(state, model, std::ssize(names));
  const auto uids = store.new_uids(names.size());
  for (std::size_t i = 0; i < names.size(); ++i) {
    Workload workload = model;
    workload.id = WorkloadId{static_cast<std::int64_t>(model.id) + static_cast<std::int64_t>(i)};
    workload.name.name = names[i];
    workload.uid = uids[i];
    workload.status.run.ending = dependencies.add_to(workload);
    if (workload.status.ties.dependencies.size() * job.array.size() > most_array_tasks)
      throw Error(Error::Code::Invalid,
                  formatted("--after: an array's tasks times its dependencies may be at most {}", most_array_tasks));
    const Workload& added = engine::submit(state, std::move(workload));
    if (const auto obstacle = i == 0 ? why_it_never_fits(state, added, caller.name_filter()) : std::nullopt) {
      object_if(job.attended || job.must_fit,
                formatted("{} can never fit this site as it is: {}", job.name.name, *obstacle), result);
    }
  }
  store.flush();
  std::optional<StepId> step;
  if (job.interaction != Interaction::None) {
    step = {.workload_uid = uids.front(),
            .number = storage::add_step(store.sql(),
                                        {.workload = model.id,
                                         .command = job.command,
                                         .terminal = job.interaction == Interaction::Terminal,
                                         .name = std::filesystem::path(job.command.front()).filename()},
                                        store.signature())};
  }
  return {.name = job.name,
          .workload = storage::workload_record(store.sql(), model.id).record,
          .warnings = std::move(result.warnings),
          .step = step,
          .id = static_cast<std::int64_t>(model.id) + std::ssize(names) - 1};
}

}  // namespace berth::api
