#include <filesystem>
#include <iostream>
#include <nlohmann/json.hpp>
#include <random>
#include <thread>

#include "base/host_list.h"
#include "base/job_variables.h"
#include "tools/berth/job_site.h"
#include "tools/slurm/allocation.h"
#include "tools/slurm/commands.h"
#include "tools/slurm/job_filter.h"
#include "tools/slurm/step_plan.h"
#include "tools/slurm/step_run.h"

namespace berth::slurm {
namespace {

using Variables = std::map<std::string, std::string>;

class StepLauncher {
 public:
  StepLauncher(Context& context, const Options& options, const JobView& job)
      : context_(context), options_(options), job_(job), planner_(job, options) {
    if (!options.has("quiet")) {
      for (const std::string& warning : planner_.warnings()) context.warn(warning);
    }
    tools::take_from_shell(shell_);
    if (uppercase(options.text("propagate")) == "NONE") shell_.limits.clear();
  }

  int run() {
    await_room();
    const std::string group = cat(records_.front().group.value());
    std::vector<SlurmJob::Writer> writers(static_cast<std::size_t>(planner_.tasks()));
    for (int node = 0; const StepPart& part : parts_) {
      for (const int rank : part.tasks)
        writers[static_cast<std::size_t>(rank)] = {
            .step = group, .node = part.pod->node, .node_number = node, .task = rank};
      ++node;
    }
    try {
      streams_.emplace(options_, job_.for_programs(), std::move(writers), directory_);
    } catch (const std::exception&) {
      abandon_steps();
      throw;
    }
    const Variables common = common_variables(group);
    std::vector<NodeLaunch> launches;
    for (std::size_t node = 0; node < parts_.size(); ++node) launches.push_back(launch_on(node, common));
    return StepRun(context_, options_, job_.job(), cat(job_.workload().id, '.', group), *streams_, std::move(launches))
        .wait();
  }

 private:
  /// Returns false if another step was quicker.
  bool add_steps() {
    std::random_device chance;
    NewSteps request{.workload = job_.workload().name,
                     .pod_set = parts_.front().pod->id.pod_set,
                     .command = {cat('$', program_variable), "slurm", "tasks"},
                     .terminal = options_.has("pty"),
                     .idempotency_key = formatted("srun-{}-{}-{}", chance(), chance(), chance()),
                     .name = options_.has("job-name")
                                 ? options_.text("job-name")
                                 : std::filesystem::path(options_.operands.front()).filename().string(),
                     .overlaps = options_.has("overlap")};
    std::ranges::copy(options_.operands, std::back_inserter(request.command));
    for (const StepPart& part : parts_)
      request.shares.push_back({.rank = part.pod->id.rank,
                                .tasks = static_cast<int>(part.tasks.size()),
                                .cpus = static_cast<int>(part.cpus),
                                .gpus = static_cast<int>(part.gpus)});
    tools::call_patiently(context_.session(), [&](Client& client) { records_ = client.add_steps(request); });
    return !records_.empty();
  }

  void await_room() {
    const auto patience = patience_in(options_);
    const Time asked_at = wall_time();
    for (int tries = 0;; ++tries) {
      std::vector<StepRecord> open;
      tools::call_patiently(context_.session(), [&](Client& client) {
        open = client.steps({.workload_uid = job_.workload().uid, .only_open = true});
      });
      parts_ = planner_.plan(open).value_or(std::vector<StepPart>());
      if (!parts_.empty() && add_steps()) return block_step_signals();
      if (patience && wall_time() >= asked_at + *patience)
        throw Refusal(formatted("Unable to create step for job {}: Requested nodes are busy", job_.workload().id));
      if (tries == 8 && !options_.has("quiet"))
        context_.tell(formatted("Job {} step creation temporarily disabled, retrying (Requested nodes are busy)",
                                job_.workload().id));
      std::this_thread::sleep_for(std::chrono::milliseconds(std::min(1000, 20 << std::min(tries, 6))));
    }
  }

  /// Or they would hold their cores for as long as the job runs. Without orders, each ends at once.
  void abandon_steps() {
    for (const StepRecord& record : records_) {
      StepOptions options = context_.session().step_options();
      options.write = [](StepStream, std::string_view) { return true; };
      attach_step(record.id, std::move(options))->wait();
    }
  }

  [[nodiscard]] Variables common_variables(const std::string& group) const {
    const bool is_inside = tools::variable("SLURM_JOB_ID") == cat(job_.workload().id);
    Variables all = exported(options_, is_inside ? process_environment() : environment_for_another_job());
    std::erase_if(all, [](const auto& each) {
      return each.first.starts_with("BERTH_") || each.first.starts_with("PMI_") || each.first == "SLURM_STEP_GPUS";
    });
    all.merge(job_.for_programs().variables());
    Words nodes;
    std::vector<std::int64_t> tasks;
    for (const StepPart& part : parts_) {
      nodes.push_back(slurm_node_name(part.pod->node));
      tasks.push_back(std::ssize(part.tasks));
    }
    all.emplace("TMPDIR", "/tmp");
    all["PWD"] = directory_;
    all["SLURM_STEP_ID"] = all["SLURM_STEPID"] = group;
    all["SLURM_STEP_NODELIST"] = fold_hosts(nodes);
    all["SLURM_STEP_NUM_NODES"] = all["SLURM_NNODES"] = cat(parts_.size());
    all["SLURM_STEP_NUM_TASKS"] = all["SLURM_NTASKS"] = all["SLURM_NPROCS"] = cat(planner_.tasks());
    all["SLURM_STEP_TASKS_PER_NODE"] = all["SLURM_TASKS_PER_NODE"] = fold_counts(tasks);
    if (options_.has("ntasks-per-node")) all["SLURM_NTASKS_PER_NODE"] = options_.text("ntasks-per-node");
    if (const auto cpus = planner_.cpus_per_task()) all["SLURM_CPUS_PER_TASK"] = cat(*cpus);
    if (options_.text("mpi") == "pmi2")
      all.insert({{"PMI_SIZE", cat(planner_.tasks())}, {"PMI_JOBID", cat(job_.workload().id, '.', group)}});
    return all;
  }

  [[nodiscard]] TaskOrders orders_on(std::size_t node) const {
    const std::vector<int>& gpus = records_[node].gpus;
    TaskOrders orders{.gpus = gpus,
                      .appends = appends(options_),
                      .serves_pmi = options_.text("mpi") == "pmi2",
                      .umask = shell_.umask.value(),
                      .limits = shell_.limits};
    for (auto next = gpus.begin(); const int rank : parts_[node].tasks) {
      const std::int64_t own = planner_.gpus_per_task();
      orders.tasks.emplace_back(streams_.value().order_for(rank)).gpus = own > 0 ? std::vector(next, next + own) : gpus;
      next += own;
    }
    return orders;
  }

  NodeLaunch launch_on(std::size_t node, const Variables& common) {
    const StepPart& part = parts_[node];
    NodeLaunch launch{.step = records_[node].id,
                      .node = slurm_node_name(part.pod->node),
                      .tasks = part.tasks,
                      .options = context_.session().step_options(),
                      .has_terminal = options_.has("pty") && node == 0};
    Variables& variables = launch.options.environment = common;
    variables["SLURMD_NODENAME"] = launch.node;
    variables["SLURM_NODEID"] = cat(node);
    variables["SLURM_GTIDS"] = join(part.tasks, ",");
    variables["SLURM_CPUS_ON_NODE"] = cat(part.cpus);
    if (part.gpus > 0) variables["SLURM_GPUS_ON_NODE"] = cat(part.gpus);
    variables[task_orders_variable] = to_tree(orders_on(node)).dump(-1, ' ', false, Json::error_handler_t::replace);
    launch.options.directory = directory_;
    launch.options.replaces_environment = launch.options.kills_leftovers = true;
    return launch;
  }

  Context& context_;
  const Options& options_;
  const JobView& job_;
  StepPlanner planner_;
  std::string directory_ = options_.has("chdir") ? std::filesystem::current_path() / options_.text("chdir")
                                                 : std::filesystem::current_path();
  Job shell_;  ///< For the umask and the limits of this process.
  std::vector<StepPart> parts_;
  std::vector<StepRecord> records_;  ///< One for each part.
  std::optional<TaskStreams> streams_;
};

void check_step_options(const Context& context, const Options& options) {
  if (options.operands.empty()) throw Refusal("fatal: No command given to execute.");

  if (!contains(std::array{"", "none", "pmi2"}, options.text("mpi")))
    throw Refusal(
        formatted("Invalid MPI type '{}': berth has none and pmi2; for Open MPI, use mpirun", options.text("mpi")));
  if (options.has("time") && !time_limit(options.text("time")))
    throw Refusal("Invalid --time specification", unreadable_status);
  const auto binds = [](const std::string& word) {
    return !contains(std::array{"none", "no", "q", "quiet", "v", "verbose"}, word);
  };
  if (std::ranges::any_of(options.list("cpu-bind"), binds))
    context.warn("--cpu-bind is ignored: berth does not bind tasks to cores");
  std::ignore = appends(options);
}

void check_options_within_job(const Context& context, const Options& options) {
  if (const Words refused = refused_among(options); !refused.empty())
    throw Refusal(refused.front() + ": it is not supported by berth");
  for (const char* name : {"begin", "constraint", "dependency", "hold", "test-only"}) {
    if (options.has(name))
      throw Refusal(formatted("--{}: berth has it for a job, and not for a step within one", name));
  }
  const std::string order = options.text("distribution");
  if (order.starts_with("plane") || order.starts_with("arbitrary"))
    throw Refusal("--distribution: berth has only block and cyclic");
  for (const std::string& name : ignored_among(options)) context.warn(name + " is ignored");
}

std::optional<JobView> job_around(Context& context, const Options& options) {
  std::string id = options.has("jobid") ? options.text("jobid") : tools::variable("SLURM_JOB_ID");
  if (id.empty() && context.session().is_in_job())
    id = cat(context.session()
                 .reader()
                 .workloads({.name = tools::variable("BERTH_WORKLOAD"), .space = tools::variable("BERTH_NAMESPACE")})
                 .at(0)
                 .id);
  if (id.empty()) return std::nullopt;
  const JobId wanted = checked_id(id);
  std::vector<JobRecord> found;
  tools::call_patiently(context.session(),
                        [&](Client& client) { found = client.jobs({.space = "", .ids = {wanted.number}}); });
  std::erase_if(found, [&](const JobRecord& job) {
    return wanted.indexes.empty() ? job.workload.id != wanted.number : !is_among(job, {wanted});
  });
  if (found.empty()) throw Refusal(formatted("Unable to confirm allocation for job {}: Invalid job id specified", id));
  JobView job(std::move(found.front()));
  if (job.has_ended() || job.run().pods.empty())
    throw Refusal(
        formatted("Unable to confirm allocation for job {}: it is {}; if that job is not meant, unset SLURM_JOB_ID", id,
                  name_of(job.state())));
  return job;
}

int run_in_own_job(Context& context, Options options) {
  const std::string title = std::filesystem::path(options.operands.front()).filename();
  if (options.has("test-only"))
    return tell_outlook(context, context.submit(options, [&](Job& job) { job.command = options.operands; }));
  Allocation allocation(context, options, title, false);
  const JobView job = allocation.await(options);
  // They have gone into the job, all of which the step has.
  for (const char* name : {"time", "nodes", "nodelist", "nodefile", "exclude", "exclusive", "gpus", "gpus-per-node",
                           "gres", "mem", "mincpus", "cpus-per-gpu", "ntasks-per-gpu"})
    options.erase(name);
  options.set("whole", "");
  const int status = StepLauncher(context, options, job).run();
  allocation.release(status);
  return status;
}

}  // namespace

int srun(Context& context, const Words& words) {
  const Options options = overlaid(options_from_variables(Asker::Srun), parse_job_options(Asker::Srun, words));
  if (context.answers_about_itself(options, options_as_help(Asker::Srun))) return 0;
  if (options.text("mpi") == "list") {
    std::cout << "MPI plugin types are...\n\tnone\n\tpmi2\n";
    return 0;
  }
  check_step_options(context, options);
  const auto job = job_around(context, options);
  if (!job) return run_in_own_job(context, options);
  check_options_within_job(context, options);
  return StepLauncher(context, options, *job).run();
}

}  // namespace berth::slurm
