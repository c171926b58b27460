#include "tools/slurm/step_plan.h"

#include "base/amount.h"
#include "base/text.h"
#include "tools/berth/session.h"

namespace berth::slurm {

StepPlanner::StepPlanner(const JobView& job, const Options& options)
    : job_(job),
      options_(options),
      sizes_(options),
      is_exact_(!options.has("whole") &&
                (options.has("exact") || options.has("exclusive") || options.has("cpus-per-task"))) {
  choose_candidates();
  count_tasks_and_nodes();
  inherit_sizes();
  check_size();
}

void StepPlanner::refuse(std::string_view why) const {
  throw Refusal(formatted("Unable to create step for job {}: {}", job_.workload().id, why));
}

void StepPlanner::choose_candidates() {
  const Words required = hosts_of(options_, "nodelist");
  const Words excluded = hosts_of(options_, "exclude");
  const Words own = job_.run().nodes();
  for (const std::string& node : required) {
    if (!contains(own, node) || contains(excluded, node))
      refuse(formatted("Requested node configuration is not available: {} is not among its nodes", node));
  }
  const auto first = static_cast<std::size_t>(count_of(options_, "relative", 0).value_or(0));
  for (std::size_t i = first; i < own.size(); ++i) {
    if (!contains(excluded, own[i])) candidates_.push_back(&job_.run().pods[i]);
  }
  const auto others = std::ranges::stable_partition(
      candidates_, [&](const PodRecord* pod) { return contains(required, slurm_node_name(pod->node)); });
  required_ = candidates_.size() - others.size();
}

void StepPlanner::count_tasks_and_nodes() {
  const SlurmJob seen = job_.for_programs();
  // A script may change these for the steps that follow.
  const bool is_inside = tools::variable("SLURM_JOB_ID") == cat(seen.id);
  const auto inherited = [&](const char* name, std::optional<std::int64_t> otherwise) {
    return is_inside ? SlurmJob{.notes = {{name, tools::variable(name)}}}.noted(name) : otherwise;
  };
  const std::int64_t available = std::ssize(candidates_);
  if (sizes_.least_nodes > available || available == 0)
    refuse(formatted("Only allocated {} asked for {}", counted(available, "node"), sizes_.least_nodes.value_or(1)));
  nodes_ = std::min(available, sizes_.most_nodes.value_or(available));
  const auto job_tasks = inherited("SLURM_NTASKS", seen.asked_tasks());
  const bool is_narrowed = nodes_ < std::ssize(seen.nodes);
  if (sizes_.tasks)
    tasks_ = *sizes_.tasks;
  else if (sizes_.tasks_per_node)
    tasks_ = nodes_ * *sizes_.tasks_per_node;
  else if (job_tasks && is_narrowed)
    tasks_ = std::min(*job_tasks, nodes_ * std::max(seen.cpus_per_node / seen.noted("SLURM_CPUS_PER_TASK").value_or(1),
                                                    std::int64_t{1}));
  else
    tasks_ = job_tasks.value_or(nodes_);
  if (tasks_ < sizes_.least_nodes)
    warnings_.push_back(formatted("can't run {} on {} nodes, setting nnodes to {}", counted(tasks_, "task"),
                                  sizes_.least_nodes.value(), tasks_));
  nodes_ = std::min(nodes_, tasks_);
  if (tasks_ > 1'000'000) refuse("it has more than a million tasks");
}

void StepPlanner::inherit_sizes() {
  const SlurmJob seen = job_.for_programs();
  const std::int64_t most_on_a_node = divided_up(tasks_, nodes_);
  const auto job_cpus = seen.noted("SLURM_CPUS_PER_TASK");
  if (!sizes_.cpus_per_task && job_cpus && *job_cpus * most_on_a_node <= seen.cpus_per_node)
    sizes_.cpus_per_task = job_cpus;
  const auto job_gpus = gres(job_.note("SLURM_GPUS_PER_TASK"), "gpu");
  const bool says_of_gpus = sizes_.gpus || sizes_.gpus_per_node || sizes_.gpus_per_task || options_.has("gres");
  if (!says_of_gpus && job_gpus && job_gpus->count * most_on_a_node <= job_.gpus_per_node())
    sizes_.gpus_per_task = job_gpus->count;
  sizes_.overcommits = sizes_.overcommits || seen.notes.contains("SLURM_OVERCOMMIT");
  sizes_.tasks_per_node.reset();
}

StepPart StepPlanner::part_with(std::int64_t tasks) const {
  Sizes own = sizes_;
  own.tasks = tasks;
  if (own.gpus) own.gpus = divided_up(*own.gpus, nodes_);
  const NodeShare share = own.share_on(1);
  return {.tasks = std::vector<int>(static_cast<std::size_t>(tasks)),
          .cpus = is_exact_ ? share.cpus : std::max(share.cpus, job_.cpus_per_node()),
          .gpus = share.gpus};
}

void StepPlanner::check_size() {
  const StepPart largest = part_with(divided_up(tasks_, nodes_));
  if (largest.cpus > job_.cpus_per_node()) refuse("More processors requested than permitted");
  if (largest.gpus > job_.gpus_per_node()) refuse("Invalid generic resource (gres) specification");
  if (job_.job().memory_bytes > 0 && sizes_.memory > job_.job().memory_bytes)
    refuse("Memory specification can not be satisfied");
}

bool StepPlanner::fits(const StepPart& part, const PodRecord& pod, const std::vector<StepRecord>& open) const {
  std::int64_t cpus = part.cpus;
  std::int64_t gpus = part.gpus;
  for (const StepRecord& other : open) {
    if (other.pod != pod.id || other.overlaps || options_.has("overlap")) continue;
    cpus += other.cpus;
    gpus += std::ssize(other.gpus);
  }
  return cpus <= job_.cpus_per_node() && gpus <= job_.gpus_per_node();
}

void StepPlanner::number_tasks(std::vector<StepPart>& parts) const {
  const bool is_cyclic = options_.text("distribution").starts_with("cyclic");
  int next = 0;
  for (std::size_t node = 0; node < parts.size(); ++node) {
    for (std::size_t i = 0; i < parts[node].tasks.size(); ++i)
      parts[node].tasks[i] = is_cyclic ? static_cast<int>(i * parts.size() + node) : next++;
  }
}

std::optional<std::vector<StepPart>> StepPlanner::plan(const std::vector<StepRecord>& open) const {
  const auto shares = even_shares(tasks_, static_cast<std::size_t>(nodes_));
  std::vector<const PodRecord*> chosen;
  for (std::size_t i = 0; i < candidates_.size() && chosen.size() < shares.size(); ++i) {
    // Of more nodes named than it needs, any will do.
    if (i >= required_ && required_ >= shares.size()) break;
    if (fits(part_with(shares.front()), *candidates_[i], open))
      chosen.push_back(candidates_[i]);
    else if (i < required_ && required_ <= shares.size())
      return std::nullopt;
  }
  if (chosen.size() < shares.size()) return std::nullopt;
  std::ranges::sort(chosen);
  std::vector<StepPart> parts;
  for (std::size_t i = 0; i < chosen.size(); ++i) parts.emplace_back(part_with(shares[i])).pod = chosen[i];
  number_tasks(parts);
  return parts;
}

}  // namespace berth::slurm
