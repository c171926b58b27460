#include "tools/slurm/queue_fields.h"

#include "base/account.h"
#include "base/host_list.h"

namespace berth::slurm {
namespace {

const std::optional<Account>& account_of(const std::string& user) {
  static ByName<std::optional<Account>> known;
  return known.contains(user) ? known[user] : known[user] = find_account(user);
}

std::string time_or_not_available(std::optional<Time> time) { return time ? local_time(*time) : "N/A"; }
std::int64_t ticks(std::optional<Time> time) { return time.value_or(Time::max()).time_since_epoch().count(); }

std::int64_t limit_of(const JobView& job) {
  return job.workload().time_limit_seconds.value_or(std::numeric_limits<int>::max());
}
std::int64_t time_left(const JobView& job) { return std::max<std::int64_t>(0, limit_of(job) - job.elapsed_seconds()); }
std::string if_limited(const JobView& job, std::int64_t seconds) {
  return job.workload().time_limit_seconds ? brief_span(seconds) : "UNLIMITED";
}

std::string node_list(const JobView& job) {
  return job.state() == JobState::Pending ? "" : fold_hosts(job.run().nodes());
}

std::string nodes_or_reason(const JobView& job) {
  return job.state() == JobState::Pending || job.reason() != "None" ? formatted("({})", job.reason()) : node_list(job);
}

std::int64_t least_memory(const JobView& job) {
  const auto per_cpu = SlurmJob{.notes = job.job().notes}.noted("SLURM_MEM_PER_CPU");
  return per_cpu ? *per_cpu << 20 : job.job().memory_bytes;
}

std::string gres_of(const JobView& job) { return job.job().gpus > 0 ? cat("gres:gpu:", job.job().gpus) : "N/A"; }
std::string first_node(const JobView& job) { return node_list(job).empty() ? "n/a" : job.run().nodes().front(); }
std::string command_of(const JobView& job) {
  return job.job().command.empty() || job.note("batch") == "inline" ? "(null)" : job.job().command.front();
}

}  // namespace

std::string uid_of(const std::string& user) { return account_of(user) ? cat(account_of(user).value().uid) : ""; }
std::string gid_of(const std::string& user) { return account_of(user) ? cat(account_of(user).value().gid) : ""; }

std::string group_of(const std::string& user) {
  static ByName<std::string> known;
  const auto [group, is_new] = known.try_emplace(user, gid_of(user));
  const auto entry = is_new ? ask_about("getent group", group->second, ':') : Words();
  return entry.empty() ? group->second : group->second = entry.front();
}

namespace {

constexpr auto job_table = std::to_array<Field<JobView>>({
    {"i", "jobarrayid", "JOBID", [](const JobView& job) -> std::string { return job.id(); },
     [](const JobView& job) -> std::int64_t { return job.raw_id(); }},
    {"A", "jobid", "JOBID", [](const JobView& job) -> std::string { return cat(job.raw_id()); },
     [](const JobView& job) -> std::int64_t { return job.raw_id(); }},
    {"F", "arrayjobid", "ARRAY_JOB_ID", [](const JobView& job) -> std::string { return cat(job.job().array_id); },
     [](const JobView& job) -> std::int64_t { return job.job().array_id; }},
    {"K", "arraytaskid", "ARRAY_TASK_ID",
     [](const JobView& job) -> std::string { return job.job().array_index ? job.array_tasks() : "N/A"; },
     [](const JobView& job) -> std::int64_t { return job.job().array_index.value_or(-1); }},
    {"j", "name", "NAME", [](const JobView& job) -> std::string { return job.job().title; }},
    {"P", "partition", "PARTITION", [](const JobView& job) -> std::string { return job.partition(); }},
    {"t", "statecompact", "ST", [](const JobView& job) -> std::string { return std::string(short_name(job.state())); },
     [](const JobView& job) -> std::int64_t {
       return job.state() == JobState::Completing ? -1 : static_cast<int>(job.state());
     }},
    {"T", "state", "STATE", [](const JobView& job) -> std::string { return std::string(name_of(job.state())); }},
    {"r", "reason", "REASON", [](const JobView& job) -> std::string { return job.reason(); }},
    {"R", "reasonlist", "NODELIST(REASON)", [](const JobView& job) -> std::string { return nodes_or_reason(job); }},
    {"N", "nodelist", "NODELIST", [](const JobView& job) -> std::string { return node_list(job); }},
    {"B", "batchhost", "EXEC_HOST", [](const JobView& job) -> std::string { return first_node(job); }},
    {"u", "username", "USER", [](const JobView& job) -> std::string { return job.workload().submitted_by; }},
    {"U", "userid", "UID", [](const JobView& job) -> std::string { return uid_of(job.workload().submitted_by); }},
    {"g", "groupname", "GROUP",
     [](const JobView& job) -> std::string { return group_of(job.workload().submitted_by); }},
    {"G", "groupid", "GROUP", [](const JobView& job) -> std::string { return gid_of(job.workload().submitted_by); }},
    {"a", "account", "ACCOUNT", [](const JobView& job) -> std::string { return or_null(job.job().account); }},
    {"k", "comment", "COMMENT", [](const JobView& job) -> std::string { return or_null(job.job().comment); }},
    {"q", "qos", "QOS", [](const JobView& job) -> std::string { return job.qos(); }},
    {"w", "wckey", "WCKEY", [](const JobView& job) -> std::string { return or_null(job.note("wckey")); }},
    {"p", "priority", "PRIORITY",
     [](const JobView& job) -> std::string { return fixed(static_cast<double>(job.priority()) / 4294967295.0, 14); },
     [](const JobView& job) -> std::int64_t { return job.priority(); }},
    {"Q", "prioritylong", "PRIORITY", [](const JobView& job) -> std::string { return cat(job.priority()); },
     [](const JobView& job) -> std::int64_t { return job.priority(); }},
    {"y", "nice", "NICE", [](const JobView& job) -> std::string { return cat(job.nice()); }},
    {"l", "timelimit", "TIME_LIMIT", [](const JobView& job) -> std::string { return if_limited(job, limit_of(job)); },
     [](const JobView& job) -> std::int64_t { return limit_of(job); }},
    {"L", "timeleft", "TIME_LEFT", [](const JobView& job) -> std::string { return if_limited(job, time_left(job)); },
     [](const JobView& job) -> std::int64_t { return time_left(job); }},
    {"M", "timeused", "TIME", [](const JobView& job) -> std::string { return brief_span(job.elapsed_seconds()); },
     [](const JobView& job) -> std::int64_t { return job.elapsed_seconds(); }},
    {"V", "submittime", "SUBMIT_TIME", [](const JobView& job) -> std::string { return local_time(job.submitted()); },
     [](const JobView& job) -> std::int64_t { return ticks(job.submitted()); }},
    {"S", "starttime", "START_TIME",
     [](const JobView& job) -> std::string { return time_or_not_available(job.expected_start()); },
     [](const JobView& job) -> std::int64_t { return ticks(job.expected_start()); }},
    {"e", "endtime", "END_TIME",
     [](const JobView& job) -> std::string { return time_or_not_available(job.expected_end()); },
     [](const JobView& job) -> std::int64_t { return ticks(job.expected_end()); }},
    {"D", "numnodes", "NODES", [](const JobView& job) -> std::string { return cat(job.node_count()); },
     [](const JobView& job) -> std::int64_t { return job.node_count(); }},
    {"C", "numcpus", "CPUS", [](const JobView& job) -> std::string { return cat(job.cpus()); },
     [](const JobView& job) -> std::int64_t { return job.cpus(); }},
    {"c", "mincpus", "MIN_CPUS", [](const JobView& job) -> std::string { return cat(job.least_cpus_per_node()); },
     [](const JobView& job) -> std::int64_t { return job.least_cpus_per_node(); }},
    {"", "numtasks", "TASKS", [](const JobView& job) -> std::string { return cat(job.tasks()); },
     [](const JobView& job) -> std::int64_t { return job.tasks(); }},
    {"", "cpus-per-task", "CPUS_PER_TASK",
     [](const JobView& job)
         -> std::string { return cat(job.for_programs().noted("SLURM_CPUS_PER_TASK").value_or(1)); }},
    {"m", "minmemory", "MIN_MEMORY", [](const JobView& job) -> std::string { return size_text(least_memory(job)); },
     [](const JobView& job) -> std::int64_t { return least_memory(job); }},
    {"b", "tres-per-node", "TRES_PER_NODE", [](const JobView& job) -> std::string { return gres_of(job); }},
    {"", "gres", "TRES_PER_NODE", [](const JobView& job) -> std::string { return gres_of(job); }},
    {"", "tres-alloc", "TRES_ALLOC", [](const JobView& job) -> std::string { return job.resources(); }},
    {"", "tres", "TRES_ALLOC", [](const JobView& job) -> std::string { return job.resources(); }},
    {"E", "dependency", "DEPENDENCY", [](const JobView& job) -> std::string { return or_null(job.dependencies()); }},
    {"f", "feature", "FEATURES", [](const JobView& job) -> std::string { return or_null(job.note("features")); }},
    {"n", "reqnodes", "REQ_NODES", [](const JobView& job) -> std::string { return job.note("nodelist"); }},
    {"x", "excnodes", "EXC_NODES", [](const JobView& job) -> std::string { return job.note("exclude"); }},
    {"h", "oversubscribe", "OVER_SUBSCRIBE",
     [](const JobView& job) -> std::string { return job.job().exclusive ? "NO" : "OK"; }},
    {"o", "command", "COMMAND", [](const JobView& job) -> std::string { return command_of(job); }},
    {"Z", "workdir", "WORK_DIR", [](const JobView& job) -> std::string { return job.job().directory; }},
    {"", "stdin", "STDIN",
     [](const JobView& job)
         -> std::string { return job.job().input_file.empty() ? "/dev/null" : job.path_of(job.job().input_file); }},
    {"", "stdout", "STDOUT", [](const JobView& job) -> std::string { return job.path_of(job.job().output_file); }},
    {"", "stderr", "STDERR",
     [](const JobView& job) -> std::
                                string {
                                  return job.path_of(job.job().error_file.empty() ? job.job().output_file
                                                                                  : job.job().error_file);
                                }},
    {"", "exit_code", "EXIT_CODE",
     [](const JobView& job)
         -> std::string { return cat(signal_in(job.status()) > 0 ? signal_in(job.status()) : job.status() * 256); }},
    {"", "restartcnt", "RESTART_COUNT", [](const JobView& job) -> std::string { return cat(job.restarts()); }},
    {"", "requeue", "REQUEUE",
     [](const JobView& job) -> std::string { return job.job().requeue == false ? "0" : "1"; }},
    {"", "batchflag", "BATCH_FLAG", [](const JobView& job) -> std::string { return job.job().has_script ? "1" : "0"; }},
    {"", "cluster", "CLUSTER", [](const JobView&) -> std::string { return slurm_cluster_name; }},
    {"v", "reservation", "RESERVATION",
     [](const JobView& job) -> std::string { return or_null(job.job().reservation); }},
    {"W", "licenses", "LICENSES", [](const JobView&) -> std::string { return "(null)"; }},
    {"Y", "schednodes", "SCHEDNODES", [](const JobView&) -> std::string { return "(null)"; }},
    {"d", "mintmpdisk", "MIN_TMP_DISK", [](const JobView&) -> std::string { return "0"; }},
    {"z", "sct", "S:C:T", [](const JobView&) -> std::string { return "*:*:*"; }},
});

}  // namespace

std::span<const Field<JobView>> job_fields() { return job_table; }

std::span<const Field<StepRow>> step_fields() {
  static constexpr auto all = std::to_array<Field<StepRow>>({
      {"i", "stepid", "STEPID", [](const StepRow& row) -> std::string { return cat(row.job->id(), '.', row.step.id); },
       [](const StepRow& row) -> std::int64_t { return row.job->raw_id(); }},
      {"j", "stepname", "NAME", [](const StepRow& row) -> std::string { return row.step.name; }},
      {"P", "partition", "PARTITION", [](const StepRow& row) -> std::string { return row.job->partition(); }},
      {"u", "username", "USER", [](const StepRow& row) -> std::string { return row.job->workload().submitted_by; }},
      {"U", "userid", "UID",
       [](const StepRow& row) -> std::string { return uid_of(row.job->workload().submitted_by); }},
      {"M", "timeused", "TIME",
       [](const StepRow& row) -> std::string { return brief_span(seconds_between(row.step.start, row.step.end)); }},
      {"S", "starttime", "START_TIME",
       [](const StepRow& row) -> std::string { return time_or_not_available(row.step.start); }},
      {"N", "nodes", "NODELIST", [](const StepRow& row) -> std::string { return fold_hosts(row.step.nodes); }},
      {"A", "numtasks", "TASKS", [](const StepRow& row) -> std::string { return cat(row.step.tasks); }},
      {"C", "numcpus", "CPUS", [](const StepRow& row) -> std::string { return cat(row.step.cpus); }},
      {"l", "timelimit", "TIME_LIMIT", [](const StepRow&) -> std::string { return "UNLIMITED"; }},
  });
  return all;
}

}  // namespace berth::slurm
