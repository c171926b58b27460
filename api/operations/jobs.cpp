#include "storage/jobs.h"
#include "api/auth/redaction.h"
#include "api/operations/lists.h"
#include "api/operations/naming.h"
#include "base/index_list.h"
#include "engine/model/requests.h"
#include "storage/load.h"
#include "storage/records.h"
#include "storage/steps.h"

namespace berth::api {

using namespace engine;

namespace {

class JobLister {
 public:
  JobLister(SiteStore& store, const Caller& caller, const JobQuery& query)
      : store_(store), caller_(caller), query_(query) {}

  std::optional<JobRecord> record_of(WorkloadId id) {
    JobRecord job{.workload = storage::workload_record(store_.sql(), id).record};
    if (!caller_.sees(job.workload.name.space)) return std::nullopt;
    storage::add_run(store_.sql(), id, store_.now(), job.workload);
    redact(caller_, job.workload);
    const Workload workload = storage::load_workload(store_.sql(), store_.definitions(), id);
    // So that the next task of its array finds it parsed.
    definition_ = workload.spec.definition;
    add_names(workload, job);
    add_request(workload, job);
    add_ties(workload, job);
    if (job.workload.pod_runs > 0) job.runs = storage::pod_records(store_.sql(), id);
    if (caller_.may_inspect(workload.name, workload.submitted_by)) add_what_is_private(workload, job);
    return job;
  }

 private:
  void add_names(const Workload& workload, JobRecord& job) {
    const auto& array = definition_->run.array;
    job.array_index = array_index_of(job.workload);
    job.array_id = array ? storage::array_id_of(store_.sql(), workload.id) : job.workload.id;
    if (array) job.array_limit = array->most_at_once;
    job.title = !definition_->title.empty() ? definition_->title : array ? array->name : workload.name.name;
    job.account = definition_->account;
    job.reservation = definition_->reservation;
    job.comment = definition_->comment;
    job.priority_class = workload.spec.priority_class;
    job.deleted = workload.finished() && storage::is_deleted(store_.sql(), workload.id);
    const AdminSetting* hold = find_by(workload.status.admin.settings, &AdminSetting::field, AdminSetting::Field::Hold);
    job.held_by_admin = hold && hold->by != workload.submitted_by;
    if (workload.state() == WorkloadState::Cancelled)
      job.cancelled_by = storage::cancelled_by(store_.sql(), workload.id);
  }

  void add_request(const Workload& workload, JobRecord& job) const {
    for (const PodSet& pod_set : workload.pod_sets()) job.pods += pod_set.count;
    for (const auto& [resource, amount] : to_amounts(raw_request(workload.pod_sets().front().pod))) {
      if (resource == cpu_resource) job.cpu_millis = amount;
      if (resource == "memory") job.memory_bytes = amount;
      if (is_device(resource)) job.gpus = plus(job.gpus, amount);
    }
    const RunPolicy& run = definition_->run;
    job.exclusive = definition_->exclusive;
    job.requeue = run.requeue;
    if (run.not_before) job.not_before = format_time(*run.not_before);
    job.notes = run.notes;
    job.has_script = !run.script.empty();
  }

  void add_ties(const Workload& workload, JobRecord& job) {
    job.after_any_one = definition_->run.after_any_one;
    job.awaits_namesakes = workload.status.ties.behind_namesake;
    for (const Dependency& dependency : workload.status.ties.dependencies) {
      const Name name{.name = dependency.name, .space = workload.name.space};
      const auto [known, is_new] = targets_.try_emplace(name);
      if (const auto id = is_new ? storage::last_named(store_.sql(), name) : std::nullopt) {
        const WorkloadRecord target = storage::workload_record(store_.sql(), *id).record;
        known->second = {.id = storage::array_id_of(store_.sql(), *id),
                         .array_index = target.name == name ? array_index_of(target) : std::nullopt};
      }
      job.awaited.push_back({.id = known->second.id,
                             .array_index = known->second.array_index,
                             .on = dependency.on,
                             .never = dependency.outcome == Dependency::Outcome::Never});
    }
  }

  void add_what_is_private(const Workload& workload, JobRecord& job) const {
    const RunPolicy& run = definition_->run;
    if (const auto& containers = workload.pod_sets().front().pod.containers; !containers.empty()) {
      job.command = containers.front().command;
      job.directory = containers.front().working_directory;
    }
    if (query_.with_script) job.script = run.script;
    job.input_file = run.input_file;
    job.output_file = run.output_file;
    job.error_file = run.error_file;
    if (query_.with_steps && job.workload.pod_runs > 0) job.steps = storage::step_records(store_.sql(), workload.uid);
  }

  SiteStore& store_;
  const Caller& caller_;
  const JobQuery& query_;
  std::shared_ptr<const Definition> definition_;
  std::map<Name, JobRecord::Awaited> targets_;
};

}  // namespace

void list_jobs(SiteStore& store, const Caller& caller, const JobQuery& query, const Sink<JobRecord>& take) {
  caller.check_namespace(query.space);
  JobLister lister(store, caller, query);
  for (const WorkloadId id :
       storage::find_jobs(store.sql(), query, optional_time(query.since), optional_time(query.until))) {
    if (auto record = lister.record_of(id)) take(std::move(*record));
  }
}

std::vector<JobRecord> jobs(SiteStore& store, const Caller& caller, const JobQuery& query) {
  std::vector<JobRecord> records;
  list_jobs(store, caller, query, [&](JobRecord record) { records.push_back(std::move(record)); });
  return records;
}

}  // namespace berth::api
