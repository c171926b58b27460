#include "api/driver/check_tasks.h"

namespace berth::api {

using namespace engine;

namespace {

void add_check_tasks(const Workload& workload, const Objects& objects, std::vector<CheckTask>& tasks) {
  const auto add = [&](const Admission& admission, const Checks& checks) {
    for (const CheckState& check : checks) {
      const AdmissionCheck* source = lookup(objects.checks, check.name);
      if (check.verdict != Verdict::Pending || !source || source->command.empty()) continue;
      tasks.push_back({.key = {.workload = workload.id, .attempt = admission.attempt, .check = check.name},
                       .workload = workload.name,
                       .submitted_by = workload.submitted_by,
                       .option = workload.has_options() ? admission.option : "",
                       .command = source->command,
                       .timeout = source->timeout,
                       .retries = check.retries});
    }
  };
  if (!workload.holds_quota() || workload.leaving()) return;
  if (!workload.has_options()) add(*workload.status.admission, workload.status.checks);
  for (const Option& option : workload.status.options) {
    if (option.admission) add(*option.admission, option.checks);
  }
}

}  // namespace

std::vector<CheckTask> pending_check_tasks(SiteStore& store) {
  const Objects& objects = store.state().objects();
  std::vector<CheckTask> tasks;
  if (std::ranges::all_of(objects.checks, [](const auto& entry) { return entry.second.command.empty(); })) return tasks;
  for (const auto& [uid, workload] : store.state().snapshot().holders()) add_check_tasks(*workload, objects, tasks);
  std::ranges::sort(tasks, {}, &CheckTask::key);
  return tasks;
}

bool is_pending(SiteStore& store, const CheckTask::Key& key) {
  std::vector<CheckTask> tasks;
  const Site& site = store.state().site();
  if (const Workload* workload = lookup(site.workloads, key.workload)) add_check_tasks(*workload, site.objects, tasks);
  return find_by(tasks, &CheckTask::key, key) != nullptr;
}

}  // namespace berth::api
