#include "api/driver/slurm_launch.h"

#include "storage/jobs.h"

namespace berth::api {

using namespace engine;

SlurmJob slurm_view_of(storage::Sql& sql, const Workload& workload, std::int64_t cpu_millis) {
  const Definition& definition = *workload.spec.definition;
  const auto id = static_cast<std::int64_t>(workload.id);
  const int attempt = workload.status.admission->attempt;
  SlurmJob job{.id = id,
               .array_id = definition.run.array ? storage::array_id_of(sql, workload.id) : id,
               .array_index = parse_integer(workload.array_index()),
               .title = definition.title.empty() ? workload.name.name : definition.title,
               .user = workload.submitted_by,
               .queue = workload.spec.queue,
               .account = definition.account,
               .reservation = definition.reservation,
               .priority_class = workload.spec.priority_class,
               .cpus_per_node = std::max<std::int64_t>(1, (cpu_millis + 999) / 1000),
               .earlier_runs = attempt > 1 ? storage::runs_before(sql, workload.id, attempt) : 0,
               .notes = definition.run.notes};
  for (const Pod& pod : workload.status.run.pods) job.nodes.push_back(pod.node);
  return job;
}

void add_slurm_variables(const SlurmJob& job, Job::Slurm extent, const Pod& pod, Environment& own) {
  own.merge(job.variables());
  own.insert({{"SLURMD_NODENAME", slurm_node_name(pod.node)},
              {"SLURM_CPUS_ON_NODE", cat(job.cpus_per_node)},
              {"SLURM_NODEID", cat(pod.rank)},
              {"SLURM_PROCID", cat(pod.rank)},
              {"SLURM_GTIDS", cat(pod.rank)},
              {"SLURM_LOCALID", "0"}});
  std::vector<std::string> gpus;
  std::ranges::transform(pod.devices, std::back_inserter(gpus), &Device::id);
  if (!gpus.empty()) own.insert({{"SLURM_GPUS_ON_NODE", cat(gpus.size())}, {"SLURM_JOB_GPUS", join(gpus, ",")}});
  if (extent == Job::Slurm::Whole) {
    if (!pod.node.empty()) own["HOSTNAME"] = pod.node;
    return;
  }
  own.erase("SLURM_JOBID");
  own.erase("SLURM_TASKS_PER_NODE");
}

std::string slurm_stop_notice(const Workload& workload, const Pod& pod) {
  const auto& ending = workload.status.run.ending;
  const Condition* evicted = workload.status.conditions.if_true(condition::evicted);
  const std::string_view reason = ending ? ending->reason : evicted ? evicted->reason : std::string_view();
  const char* due_to = reason == name_of(WorkloadState::TimedOut) ? " DUE TO TIME LIMIT"
                       : reason == eviction::preempted            ? " DUE TO PREEMPTION"
                       : reason == eviction::requeued             ? " DUE TO JOB REQUEUE"
                                                                  : "";
  return formatted(" *** JOB {} ON {} CANCELLED{} ***", static_cast<std::int64_t>(workload.id),
                   slurm_node_name(pod.node), due_to);
}

}  // namespace berth::api
