#include "tools/slurm/accounting_fields.h"

#include <cmath>

#include "base/amount.h"
#include "base/host_list.h"
#include "tools/slurm/queue_fields.h"

namespace berth::slurm {
namespace {

std::string of_job(const AccountingRow& row, std::string text) { return row.step ? "" : std::move(text); }
std::string step_suffix(const AccountingRow& row) { return row.step ? "." + row.step->id : ""; }
std::string time_or_unknown(std::optional<Time> time) { return time ? local_time(*time) : "Unknown"; }
bool has_started(const AccountingRow& row) { return row.job->state() != JobState::Pending; }

std::string state_text(const AccountingRow& row) {
  if (row.step) return std::string(name_of(row.step->state()));
  const std::string& canceller = row.job->job().cancelled_by;
  const std::string uid = canceller.empty() || row.job->state() != JobState::Cancelled ? "" : uid_of(canceller);
  return cat(name_of(accounted_state(*row.job)), uid.empty() ? "" : " by ", uid);
}

std::optional<Time> start_of(const AccountingRow& row) {
  return row.step ? row.step->start : has_started(row) ? row.job->expected_start() : std::nullopt;
}
std::int64_t elapsed_of(const AccountingRow& row) {
  return row.step ? seconds_between(row.step->start, row.step->end) : row.job->elapsed_seconds();
}
std::int64_t cpus_of(const AccountingRow& row) { return row.step ? row.step->cpus : row.job->cpus(); }
std::int64_t nodes_of(const AccountingRow& row) {
  return row.step ? std::ssize(row.step->nodes) : row.job->node_count();
}

std::string nodes_text(const AccountingRow& row) {
  const Words nodes = row.step ? row.step->nodes : has_started(row) ? row.job->run().nodes() : Words();
  return nodes.empty() ? "None assigned" : fold_hosts(nodes);
}

/// As in 00:01.250, or from an hour on without the fraction.
std::string processor_time(double seconds) {
  const std::int64_t millis = std::llround(seconds * 1000);
  return millis == 0 || millis >= 3'600'000
             ? full_span(millis / 1000)
             : formatted("{:02}:{:02}.{:03}", millis / 60'000, millis / 1000 % 60, millis % 1000);
}

double cpu_seconds_of(const AccountingRow& row) {
  if (row.step) return row.step->cpu_seconds;
  double sum = 0;
  for (const PodRecord& pod : row.job->run().pods) sum += pod.used.cpu_seconds.value_or(0);
  return sum;
}

std::string in_unit(std::int64_t bytes, char unit) {
  const double amount =
      std::ldexp(static_cast<double>(bytes), -10 * static_cast<int>(std::string_view("KMGTP").find(unit) + 1));
  return cat(fixed(amount, amount == std::floor(amount) ? 0 : 2), unit);
}

std::string peak_memory(const AccountingRow& row) {
  if (!row.step || !row.step->peak_memory_bytes) return "";
  return in_unit(*row.step->peak_memory_bytes / 1024 * 1024, row.unit == 0 ? 'K' : row.unit);
}

std::string requested_memory(const AccountingRow& row) {
  const std::int64_t bytes = times(row.job->job().memory_bytes, row.job->node_count());
  return row.step || bytes == 0 ? "" : row.unit == 0 ? size_text(bytes) : in_unit(bytes, row.unit);
}

std::string limit_text(const AccountingRow& row, bool in_minutes) {
  const auto& limit = row.job->workload().time_limit_seconds;
  return of_job(row, !limit ? "UNLIMITED" : in_minutes ? cat((*limit + 59) / 60) : full_span(*limit));
}

std::string worst_of_steps(const AccountingRow& row) {
  int status = 0;
  for (const StepView& step : row.job->steps())
    status = std::max(status, step.id == "batch" ? 0 : step.status.value_or(0));
  return of_job(row, exit_text(status));
}

/// In the order of their names.
std::string resources_of(const AccountingRow& row) {
  const std::int64_t gpus = row.step && row.step->gpus > 0 ? row.step->gpus : row.job->gpus_per_node() * nodes_of(row);
  const std::int64_t bytes = times(row.job->job().memory_bytes, nodes_of(row));
  return cat(row.step ? "" : cat("billing=", cpus_of(row), ','), "cpu=", cpus_of(row),
             gpus > 0 ? cat(",gres/gpu=", gpus) : "", bytes > 0 ? ",mem=" + size_text(bytes) : "",
             ",node=", nodes_of(row));
}

std::string time_waited(const AccountingRow& row) {
  return of_job(row, full_span(seconds_between(row.job->submitted(), start_of(row))));
}
std::string not_measured(const AccountingRow& /*row*/) { return ""; }

constexpr auto accounting_table = std::to_array<AccountingField>({
    {"JobID", -12, [](const AccountingRow& row) -> std::string { return row.job->id() + step_suffix(row); }},
    {"JobIDRaw", -12, [](const AccountingRow& row) -> std::string { return cat(row.job->raw_id(), step_suffix(row)); }},
    {"JobName", 10,
     [](const AccountingRow& row) -> std::string { return row.step ? row.step->name : row.job->job().title; }},
    {"User", 9, [](const AccountingRow& row) -> std::string { return of_job(row, row.job->workload().submitted_by); }},
    {"UID", 6,
     [](const AccountingRow& row) -> std::string { return of_job(row, uid_of(row.job->workload().submitted_by)); }},
    {"Group", 9,
     [](const AccountingRow& row) -> std::string { return of_job(row, group_of(row.job->workload().submitted_by)); }},
    {"GID", 6,
     [](const AccountingRow& row) -> std::string { return of_job(row, gid_of(row.job->workload().submitted_by)); }},
    {"Account", 10, [](const AccountingRow& row) -> std::string { return row.job->job().account; }},
    {"Cluster", 10, [](const AccountingRow&) -> std::string { return slurm_cluster_name; }},
    {"Partition", 10,
     [](const AccountingRow& row) -> std::string { return of_job(row, row.job->workload().local_queue); }},
    {"QOS", 10, [](const AccountingRow& row) -> std::string { return of_job(row, row.job->qos()); }},
    {"Priority", 10, [](const AccountingRow& row) -> std::string { return of_job(row, cat(row.job->priority())); }},
    {"State", 10, [](const AccountingRow& row) -> std::string { return state_text(row); }},
    {"Reason", 22,
     [](const AccountingRow& row) -> std::string {
       return of_job(row, has_started(row) ? "None" : row.job->reason());
     }},
    {"ExitCode", 8,
     [](const AccountingRow& row)
         -> std::string { return exit_text(row.step ? row.step->status.value_or(0) : row.job->status()); }},
    {"DerivedExitCode", 15, [](const AccountingRow& row) -> std::string { return worst_of_steps(row); }},
    {"Restarts", 8, [](const AccountingRow& row) -> std::string { return of_job(row, cat(row.job->restarts())); }},
    {"Submit", 19,
     [](const AccountingRow& row)
         -> std::string { return time_or_unknown(row.step ? row.step->start : row.job->submitted()); }},
    {"Eligible", 19,
     [](const AccountingRow& row) -> std::
                                      string {
                                        return time_or_unknown(row.step
                                                                   ? row.step->start
                                                                   : std::max(parse_time(row.job->job().not_before),
                                                                              std::optional(row.job->submitted())));
                                      }},
    {"Start", 19, [](const AccountingRow& row) -> std::string { return time_or_unknown(start_of(row)); }},
    {"End", 19,
     [](const AccountingRow& row)
         -> std::string { return time_or_unknown(row.step ? row.step->end : row.job->end()); }},
    {"Elapsed", 10, [](const AccountingRow& row) -> std::string { return full_span(elapsed_of(row)); }},
    {"ElapsedRaw", 10, [](const AccountingRow& row) -> std::string { return cat(elapsed_of(row)); }},
    {"Reserved", 10, [](const AccountingRow& row) -> std::string { return time_waited(row); }},
    {"Planned", 10, [](const AccountingRow& row) -> std::string { return time_waited(row); }},
    {"Timelimit", 10, [](const AccountingRow& row) -> std::string { return limit_text(row, false); }},
    {"TimelimitRaw", 10, [](const AccountingRow& row) -> std::string { return limit_text(row, true); }},
    {"CPUTime", 10, [](const AccountingRow& row) -> std::string { return full_span(elapsed_of(row) * cpus_of(row)); }},
    {"CPUTimeRAW", 10, [](const AccountingRow& row) -> std::string { return cat(elapsed_of(row) * cpus_of(row)); }},
    {"TotalCPU", 10, [](const AccountingRow& row) -> std::string { return processor_time(cpu_seconds_of(row)); }},
    {"AveCPU", 10,
     [](const AccountingRow& row) -> std::
                                      string {
                                        return row.step ? full_span(std::llround(row.step->cpu_seconds) /
                                                                    std::max<std::int64_t>(1, row.step->tasks))
                                                        : "";
                                      }},
    {"MaxRSS", 10, [](const AccountingRow& row) -> std::string { return peak_memory(row); }},
    {"ReqMem", 10, [](const AccountingRow& row) -> std::string { return requested_memory(row); }},
    {"AllocCPUS", 10, [](const AccountingRow& row) -> std::string { return cat(cpus_of(row)); }},
    {"NCPUS", 10, [](const AccountingRow& row) -> std::string { return cat(cpus_of(row)); }},
    {"ReqCPUS", 8, [](const AccountingRow& row) -> std::string { return cat(cpus_of(row)); }},
    {"NNodes", 8, [](const AccountingRow& row) -> std::string { return cat(nodes_of(row)); }},
    {"ReqNodes", 8, [](const AccountingRow& row) -> std::string { return cat(nodes_of(row)); }},
    {"AllocNodes", 10,
     [](const AccountingRow& row) -> std::string { return cat(has_started(row) ? nodes_of(row) : 0); }},
    {"NTasks", 8, [](const AccountingRow& row) -> std::string { return row.step ? cat(row.step->tasks) : ""; }},
    {"AllocTRES", 10,
     [](const AccountingRow& row) -> std::string { return has_started(row) ? resources_of(row) : ""; }},
    {"ReqTRES", 10, [](const AccountingRow& row) -> std::string { return of_job(row, resources_of(row)); }},
    {"NodeList", 15, [](const AccountingRow& row) -> std::string { return nodes_text(row); }},
    {"WorkDir", 20, [](const AccountingRow& row) -> std::string { return of_job(row, row.job->job().directory); }},
    {"StdOut", 20, [](const AccountingRow& row) -> std::string { return of_job(row, row.job->job().output_file); }},
    {"StdErr", 20, [](const AccountingRow& row) -> std::string { return of_job(row, row.job->job().error_file); }},
    {"Comment", 14, [](const AccountingRow& row) -> std::string { return of_job(row, row.job->job().comment); }},
    {"Constraints", 19, [](const AccountingRow& row) -> std::string { return of_job(row, row.job->note("features")); }},
    {"WCKey", 10, [](const AccountingRow& row) -> std::string { return of_job(row, row.job->note("wckey")); }},
    {"UserCPU", 10, not_measured},
    {"SystemCPU", 10, not_measured},
    {"AveRSS", 10, not_measured},
    {"MaxRSSNode", 10, not_measured},
    {"MaxRSSTask", 10, not_measured},
    {"MaxVMSize", 10, not_measured},
    {"AveVMSize", 10, not_measured},
    {"MaxDiskRead", 10, not_measured},
    {"MaxDiskWrite", 10, not_measured},
    {"AveDiskRead", 10, not_measured},
    {"AveDiskWrite", 10, not_measured},
    {"MaxPages", 10, not_measured},
    {"ConsumedEnergy", 10, not_measured},
    {"Reservation", 10, [](const AccountingRow& row) -> std::string { return row.job->job().reservation; }},
    {"AdminComment", 10, not_measured},
});

}  // namespace

std::span<const AccountingField> accounting_fields() { return accounting_table; }

}  // namespace berth::slurm
