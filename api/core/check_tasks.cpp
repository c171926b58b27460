#include "api/core/check_tasks.h"

namespace berth::api {

using namespace engine;

std::vector<CheckTask> pending_check_tasks(Core& core) {
  const auto& declared = core.state().objects().checks;
  std::vector<CheckTask> tasks;
  if (std::ranges::all_of(declared, [](const auto& entry) { return entry.second.command.empty(); })) return tasks;

  const auto add = [&](const Workload& workload, const Admission& admission, const Checks& checks) {
    for (const CheckState& check : checks) {
      const AdmissionCheck* source = lookup(declared, check.name);
      if (check.verdict != Verdict::Pending || !source || source->command.empty()) continue;
      tasks.push_back({{workload.id, admission.attempt, check.name},
                       {workload.name.name, workload.name.space},
                       workload.has_options() ? admission.option : "",
                       source->command,
                       source->timeout,
                       check.retries});
    }
  };
  for (const auto& [uid, workload] : core.state().snapshot().holders()) {
    if (workload->leaving()) continue;
    if (!workload->has_options()) add(*workload, *workload->status.admission, workload->status.checks);
    for (const Option& option : workload->status.options) {
      if (option.admission) add(*workload, *option.admission, option.checks);
    }
  }
  std::ranges::sort(tasks, {}, &CheckTask::key);
  return tasks;
}

}  // namespace berth::api
