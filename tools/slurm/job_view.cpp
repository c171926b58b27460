#include "tools/slurm/job_view.h"

#include <cmath>
#include <csignal>
#include <filesystem>

#include "base/amount.h"
#include "base/host_list.h"
#include "base/index_list.h"
#include "base/signals.h"
#include "tools/slurm/syntax/formats.h"

namespace berth::slurm {
namespace {

std::vector<Run> runs_of(std::vector<PodRecord> pods) {
  std::vector<Run> runs;
  for (PodRecord& pod : pods) {
    if (runs.empty() || runs.back().pods.back().id.attempt != pod.id.attempt) runs.emplace_back();
    auto& own = runs.back().pods;
    if (!own.empty() && own.back().id.pod_set == pod.id.pod_set && own.back().id.rank == pod.id.rank) own.pop_back();
    own.push_back(std::move(pod));
  }
  return runs;
}

/// The resource of a limit or a budget follows the reason, after a slash.
std::string reason_for_waiting(const std::string& reason) {
  static const ByName<std::string> words{{"WaitingForDependency", "Dependency"},
                                         {"DependencyNeverMet", "DependencyNeverSatisfied"},
                                         {"WaitingForBeginTime", "BeginTime"},
                                         {"WaitingForArrayLimit", "JobArrayTaskLimit"},
                                         {"Suspended", "PartitionDown"},
                                         {"Misconfigured", "PartitionConfig"},
                                         {"AdmissionGated", "JobHeldAdmin"},
                                         {"NoMatchingFlavor", "BadConstraints"},
                                         {"ExceedsMaxQuota", "PartitionConfig"},
                                         {"", "Priority"},
                                         {"PendingEvaluation", "Priority"},
                                         {"GivingWay", "Priority"},
                                         {"RoomIsReserved", "Priority"},
                                         {"NodesReserved", "ReqNodeNotAvail"},
                                         {"WaitingForReservation", "Reservation"},
                                         {"UserLimit", "QOSMaxJobsPerUserLimit"},
                                         {"UserLimit/cpu", "QOSMaxCpuPerUserLimit"},
                                         {"UserLimit/memory", "QOSMaxMemoryPerUser"},
                                         {"UserLimit/", "QOSMaxGRESPerUser"},
                                         {"BudgetSpent", "AssocGrpBillingMinutes"},
                                         {"BudgetSpent/cpu", "AssocGrpCPUMinutesLimit"},
                                         {"BudgetSpent/memory", "AssocGrpMemMinutes"},
                                         {"BudgetSpent/", "AssocGrpGRESMinutes"}};
  const std::string* known = lookup(words, reason);
  if (!known && contains(reason, '/')) known = lookup(words, reason.substr(0, reason.find('/') + 1));
  return known ? *known : "Resources";
}

void add_part(const StepRecord& part, const Run& run, StepView& step) {
  for (const PodRecord& pod : run.pods) {
    if (pod.id.pod_set == part.pod.pod_set && pod.id.rank == part.pod.rank)
      step.nodes.push_back(slurm_node_name(pod.node));
  }
  const auto end = parse_time(part.ended_at);
  step.end = end && (step.end || !step.start) ? std::max(end, step.end) : std::nullopt;
  step.start = parse_time(part.started_at);
  step.name = part.name;
  step.tasks += part.tasks;
  step.cpus += part.cpus;
  step.gpus += std::ssize(part.gpus);
  // One that went with its pod was killed.
  if (end) step.status = std::max(step.status.value_or(0), part.exit_code.value_or(status_after_signal + SIGKILL));
  step.cpu_seconds += part.used.cpu_seconds.value_or(0);
  step.peak_memory_bytes = std::max(step.peak_memory_bytes, part.used.peak_memory_bytes);
}

}  // namespace

std::string_view short_name(JobState state) {
  return std::array{"PD", "R", "CG", "CD", "CA", "F", "TO", "NF", "PR", "OOM", "RQ"}.at(
      static_cast<std::size_t>(state));
}

std::vector<JobState> parse_states(const Words& names) {
  // Of Slurm's states, those that no job of berth's is ever in.
  const Words unused = split(
      "BF BOOT_FAIL CF CONFIGURING DL DEADLINE RD RESV_DEL_HOLD RF REQUEUE_FED RH REQUEUE_HOLD RS RESIZING RV REVOKED "
      "SI SIGNALING SE SPECIAL_EXIT SO STAGE_OUT ST STOPPED S SUSPENDED",
      ' ');
  std::vector<JobState> states;
  for (const std::string& given : names) {
    const std::string name = uppercase(given);
    const std::size_t before = states.size();
    std::ranges::copy_if(all_values<JobState>(), std::back_inserter(states), [&](JobState state) {
      return name == "ALL" || name == name_of(state) || name == short_name(state);
    });
    if (states.size() == before && !contains(unused, name)) throw Refusal("Invalid job state specified: " + given);
  }
  return states;
}

int signal_in(int status) {
  return status > status_after_signal && status <= status_after_signal + SIGRTMAX ? status - status_after_signal : 0;
}

std::string exit_text(int status) { return signal_in(status) > 0 ? cat("0:", signal_in(status)) : cat(status, ":0"); }

std::optional<Time> Run::start() const {
  std::optional<Time> first;
  for (const PodRecord& pod : pods) keep_earliest(first, parse_time(pod.started_at));
  return first;
}

std::optional<Time> Run::end() const {
  std::optional<Time> last;
  for (const PodRecord& pod : pods) {
    if (pod.ended_at.empty()) return std::nullopt;
    last = std::max(last, parse_time(pod.ended_at));
  }
  return last;
}

Words Run::nodes() const {
  Words names;
  for (const PodRecord& pod : pods) names.push_back(slurm_node_name(pod.node));
  return names;
}

JobState StepView::state() const {
  if (!end) return JobState::Running;
  return status.value_or(0) == 0             ? JobState::Completed
         : signal_in(status.value_or(0)) > 0 ? JobState::Cancelled
                                             : JobState::Failed;
}

JobView::JobView(JobRecord job) : job_(std::move(job)), earlier_runs_(runs_of(std::move(job_.runs))) {
  const bool waits = state_of(job_.workload) <= WorkloadState::Reserved;
  const bool has_latest = !earlier_runs_.empty() && !waits &&
                          (state_of(job_.workload) != WorkloadState::Admitted || !earlier_runs_.back().end());
  if (has_latest) run_ = std::move(earlier_runs_.back());
  if (has_latest) earlier_runs_.pop_back();
  std::erase_if(earlier_runs_, [](const Run& run) { return !run.start(); });
  state_ = state_now();
}

JobState JobView::state_now() const {
  const std::string& reason = job_.workload.reason;
  switch (state_of(job_.workload).value()) {
    case WorkloadState::Admitted: return run_.start() ? JobState::Running : JobState::Pending;
    case WorkloadState::Running: return JobState::Running;
    case WorkloadState::Evicting: return JobState::Completing;
    case WorkloadState::Succeeded: return JobState::Completed;
    case WorkloadState::TimedOut: return JobState::Timeout;
    case WorkloadState::Cancelled: return JobState::Cancelled;
    case WorkloadState::Failed: break;
    default: return JobState::Pending;
  }
  if (reason.ends_with("OutOfMemory")) return JobState::OutOfMemory;
  if (reason == "NodeFailures" || reason == "OutcomeUnknown" || reason == "MachineShutdown" || reason == "PodsLost")
    return JobState::NodeFail;
  return reason == "Preempted"            ? JobState::Preempted
         : reason == "DependencyNeverMet" ? JobState::Cancelled
                                          : JobState::Failed;
}

std::string JobView::array_tasks() const {
  if (folded_.empty()) return job_.array_index ? cat(*job_.array_index) : "";
  return cat(index_list(folded_), job_.array_limit ? cat('%', *job_.array_limit) : "");
}

std::string JobView::id() const {
  if (!job_.array_index) return cat(job_.workload.id);
  return folded_.empty() ? cat(job_.array_id, '_', array_tasks()) : formatted("{}_[{}]", job_.array_id, array_tasks());
}

std::string JobView::reason() const {
  const WorkloadState own = state_of(job_.workload).value();
  if (own == WorkloadState::Held) return job_.held_by_admin ? "JobHeldAdmin" : "JobHeldUser";
  if (own == WorkloadState::Pending) return reason_for_waiting(job_.workload.reason);
  if (own == WorkloadState::Reserved) return "Prolog";
  if (state_ == JobState::Failed) return "NonZeroExitCode";
  return state_ == JobState::Timeout ? "TimeLimit" : state_ == JobState::OutOfMemory ? "OutOfMemory" : "None";
}

std::string JobView::note(const std::string& name) const {
  const std::string* text = lookup(job_.notes, name);
  return text ? *text : "";
}

std::string JobView::partition() const {
  const Words asked = split(note("partitions"), ',');
  const bool is_as_asked = std::ranges::any_of(
      asked, [&](const std::string& name) { return object_name(name) == job_.workload.local_queue; });
  return state_ == JobState::Pending && is_as_asked ? note("partitions") : job_.workload.local_queue;
}

std::string JobView::dependencies() const {
  Words parts;
  for (const auto& [id, index, on, never] : job_.awaited)
    parts.push_back(formatted("{}:{}{}({})", dependency_word(on), id, index ? cat('_', *index) : "",
                              never ? "failed" : "unfulfilled"));
  if (job_.awaits_namesakes) parts.emplace_back("singleton(unfulfilled)");
  return join(parts, job_.after_any_one ? "?" : ",");
}

std::int64_t JobView::priority() const {
  return state_of(job_.workload) == WorkloadState::Held
             ? 0
             : std::max<std::int64_t>(1, std::int64_t{1'000'000} + job_.workload.priority);
}

int JobView::status() const {
  return state_ == JobState::Failed || state_ == JobState::OutOfMemory ? job_.workload.exit_code.value_or(1) : 0;
}

int JobView::restarts() const { return static_cast<int>(earlier_runs_.size()); }

JobView JobView::at_end_of(const Run& earlier) const {
  JobView then = *this;
  then.run_ = earlier;
  then.state_ = JobState::Requeued;
  then.folded_.clear();
  return then;
}

std::vector<StepView> JobView::steps() const {
  if (!run_.start()) return {};
  std::map<int, StepView> by_group;
  const PodRecord& first = run_.pods.front();
  double on_first_node = 0;
  for (const StepRecord& part : job_.steps) {
    if (!part.group || part.pod.attempt != first.id.attempt) continue;
    add_part(part, run_, by_group.try_emplace(*part.group, StepView{.id = cat(*part.group)}).first->second);
    if (part.pod == first.id) on_first_node += part.used.cpu_seconds.value_or(0);
  }
  std::vector<StepView> steps;
  if (job_.has_script)
    steps.push_back({.id = "batch",
                     .name = "batch",
                     .nodes = {slurm_node_name(first.node)},
                     .tasks = 1,
                     .cpus = cpus_per_node(),
                     .start = run_.start(),
                     .end = parse_time(first.ended_at),
                     .status = first.exit_code,
                     .cpu_seconds = std::max(0.0, first.used.cpu_seconds.value_or(0) - on_first_node),
                     .peak_memory_bytes = first.used.peak_memory_bytes});
  for (auto& [group, step] : by_group) steps.push_back(std::move(step));
  return steps;
}

std::optional<Time> JobView::end() const {
  return state_ == JobState::Requeued ? run_.end() : parse_time(job_.workload.finished_at);
}

std::optional<Time> JobView::expected_start() const {
  if (const auto start = run_.start()) return start;
  if (state_ == JobState::Pending)
    return job_.workload.reason == "WaitingForBeginTime" ? parse_time(job_.not_before) : std::nullopt;
  // An outside launcher may have run it without pods.
  return job_.workload.admitted_at.empty() ? end() : parse_time(job_.workload.admitted_at);
}

std::optional<Time> JobView::expected_end() const {
  const auto start = expected_start();
  const auto& limit = job_.workload.time_limit_seconds;
  return end() || !start || !limit ? end() : *start + Seconds(*limit);
}

std::int64_t JobView::elapsed_seconds() const {
  return state_ == JobState::Pending ? 0 : seconds_between(expected_start(), end());
}

std::int64_t JobView::cpus_per_node() const {
  const double cpus = run_.pods.empty() ? static_cast<double>(job_.cpu_millis) / 1000 : run_.pods.front().requested_cpu;
  return std::max<std::int64_t>(1, std::llround(std::ceil(cpus)));
}

std::int64_t JobView::least_cpus_per_node() const {
  const SlurmJob seen{.notes = job_.notes};
  return job_.notes.empty()
             ? cpus_per_node()
             : seen.noted("SLURM_CPUS_PER_TASK").value_or(1) * seen.noted("SLURM_NTASKS_PER_NODE").value_or(1);
}

std::int64_t JobView::gpus_per_node() const {
  const bool has_devices = !run_.pods.empty() && !run_.pods.front().devices.empty();
  return has_devices ? std::ssize(split(run_.pods.front().devices, ',')) : job_.gpus;
}

std::int64_t JobView::tasks() const {
  const SlurmJob seen{.notes = job_.notes};
  return seen.noted("SLURM_NTASKS").value_or(node_count() * seen.noted("SLURM_NTASKS_PER_NODE").value_or(1));
}

std::string JobView::resources() const {
  return cat("cpu=", cpus(), job_.memory_bytes > 0 ? ",mem=" + size_text(times(job_.memory_bytes, node_count())) : "",
             ",node=", node_count(), gpus_per_node() > 0 ? cat(",gres/gpu=", gpus_per_node() * node_count()) : "");
}

std::string JobView::path_of(const std::string& pattern) const {
  if (pattern.empty()) return "";
  const bool is_slurms = job_.notes.contains("batch");
  return std::filesystem::path(job_.directory) /
         (is_slurms ? for_programs().file_name(pattern, {.node = run_.pods.empty() ? "%N" : run_.pods.front().node})
                    : pattern);
}

SlurmJob JobView::for_programs() const {
  return {.id = job_.workload.id,
          .array_id = job_.array_id,
          .array_index = job_.array_index,
          .title = job_.title,
          .user = job_.workload.submitted_by,
          .queue = job_.workload.local_queue,
          .account = job_.account,
          .priority_class = job_.priority_class,
          .nodes = run_.nodes(),
          .cpus_per_node = cpus_per_node(),
          .earlier_runs = restarts(),
          .notes = job_.notes};
}

bool JobView::can_fold() const {
  return job_.array_index && job_.workload.pod_runs == 0 && state_ == JobState::Pending;
}

void JobView::fold() {
  if (can_fold() && folded_.empty()) folded_ = {job_.array_index.value()};
}

bool JobView::fold_in(const JobView& next) {
  if (folded_.empty() || !next.can_fold() || next.job_.array_id != job_.array_id || next.reason() != reason())
    return false;
  folded_.push_back(next.job_.array_index.value());
  return true;
}

std::vector<JobView> views_of(std::vector<JobRecord> jobs) {
  std::vector<JobView> views;
  views.reserve(jobs.size());
  for (JobRecord& job : jobs) views.emplace_back(std::move(job));
  return views;
}

std::vector<JobView> folded(std::vector<JobView> jobs) {
  std::vector<JobView> rows;
  for (JobView& job : jobs) {
    if (rows.empty() || !rows.back().fold_in(job)) rows.emplace_back(std::move(job)).fold();
  }
  return rows;
}

std::int64_t seconds_between(std::optional<Time> start, std::optional<Time> end) {
  return start ? std::max<std::int64_t>(0, std::chrono::floor<Seconds>(end.value_or(wall_time()) - *start).count()) : 0;
}

}  // namespace berth::slurm
