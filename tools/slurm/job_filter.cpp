#include "tools/slurm/job_filter.h"
#include "tools/slurm/table.h"

namespace berth::slurm {

JobFilter::JobFilter(const Options& options)
    : partitions_(wanted_partitions(options)),
      accounts_(options.list(options.has("accounts") ? "accounts" : "account")),
      qos_(options.list("qos")),
      nodes_(hosts_of(options, "nodelist")) {}

bool JobFilter::takes(const JobView& job) const {
  const Words own_nodes = job.run().nodes();
  return is_wanted(partitions_, job.workload().local_queue) && is_wanted(accounts_, job.job().account) &&
         is_wanted(qos_, job.qos()) &&
         (nodes_.empty() || std::ranges::find_first_of(own_nodes, nodes_) != own_nodes.end());
}

bool is_among(const JobRecord& job, const std::vector<JobId>& ids) {
  return ids.empty() || std::ranges::any_of(ids, [&](const JobId& id) {
           if (id.indexes.empty()) return id.number == job.workload.id || id.number == job.array_id;
           return id.number == job.array_id && std::ranges::binary_search(id.indexes, job.array_index.value_or(-1));
         });
}

bool is_among(const JobRecord& job, const std::string& step, const std::vector<JobId>& ids) {
  return ids.empty() || std::ranges::any_of(ids, [&](const JobId& id) {
           return (id.step.empty() || id.step == step) && is_among(job, {id});
         });
}

bool names_tasks(const std::vector<JobId>& ids) {
  return std::ranges::any_of(ids, [](const JobId& id) { return !id.indexes.empty(); });
}

}  // namespace berth::slurm
