#include "tools/slurm/syntax/job_options.h"

#include <cstdlib>

#include "base/text.h"

namespace berth::slurm {
namespace {

enum class Treatment : std::uint8_t {
  Acts,
  Quiet,  ///< It has no effect, and launchers that pass it allow no word about that.
  Ignored,
  Refused,
};

struct JobOption {
  OptionSpec spec;
  unsigned askers = 0;
  Treatment treatment = Treatment::Acts;
  std::string_view variable;  ///< Without the command's prefix.
  std::string_view effect;

  [[nodiscard]] bool is_for(Asker asker) const { return (askers & static_cast<unsigned>(asker)) != 0; }
};

namespace option_table {

using enum OptionSpec::Takes;
using enum Treatment;
constexpr auto sbatch = static_cast<unsigned>(Asker::Sbatch);
constexpr auto srun = static_cast<unsigned>(Asker::Srun);
constexpr auto salloc = static_cast<unsigned>(Asker::Salloc);
constexpr unsigned all = sbatch | srun | salloc;

constexpr auto rows = std::to_array<JobOption>({
    {{"account", 'A', Value}, all, Acts, "ACCOUNT", "Kept as the job's account. Any name is taken"},
    {{"acctg-freq", 0, Value}, all, Ignored},
    {{"array", 'a', Value}, sbatch, Acts, "ARRAY_INX", "Each task is a workload"},
    {{"batch", 0, Value}, sbatch, Refused},
    {{"bb", 0, Value}, all, Refused, "BURST_BUFFER"},
    {{"bbf", 0, Value}, all, Refused},
    {{"bcast", 0, OptionalValue}, srun, Refused},
    {{"begin", 'b', Value}, all, Acts, "", "The job waits until then"},
    {{"bell", 0, Nothing}, salloc, Ignored},
    {{"chdir", 'D', Value}, all, Acts, "", "A script that cannot enter it runs in /tmp"},
    {{"cluster-constraint", 0, Value}, all, Refused},
    {{"clusters", 'M', Value}, all, Quiet, "CLUSTERS", "A site is one cluster"},
    {{"comment", 0, Value}, all, Acts, "", "Kept as the job's comment"},
    {{"constraint", 'C', Value},
     all,
     Acts,
     "CONSTRAINT",
     "Selects nodes by label or flavor, with & and | and parentheses"},
    {{"container", 0, Value}, all, Refused, "CONTAINER"},
    {{"contiguous", 0, Nothing}, all, Refused},
    {{"core-spec", 'S', Value}, all, Refused, "CORE_SPEC"},
    {{"cores-per-socket", 0, Value}, all, Refused},
    {{"cpu-bind", 0, Value},
     srun,
     Acts,
     "",
     "none, quiet and verbose; any other gets a warning, since tasks are not bound"},
    {{"cpu_bind", 0, Value}, srun, Acts, "", "The same"},
    {{"cpu-freq", 0, Value}, all, Ignored},
    {{"cpus-per-gpu", 0, Value}, all, Acts, "", "Sizes the job"},
    {{"cpus-per-task", 'c', Value}, all, Acts, "CPUS_PER_TASK", "Sizes the job; srun inherits it where it fits"},
    {{"deadline", 0, Value}, all, Refused},
    {{"delay-boot", 0, Value}, all, Ignored, "DELAY_BOOT"},
    {{"dependency", 'd', Value},
     all,
     Acts,
     "",
     "after, afterok, afternotok, afterany, aftercorr and singleton, joined by , or ?. A delay is refused"},
    {{"disable-status", 'X', Nothing}, srun, Acts, "", "The first Ctrl-C goes to the tasks"},
    {{"distribution", 'm', Value},
     all,
     Acts,
     "DISTRIBUTION",
     "block or cyclic over nodes; plane and arbitrary are refused"},
    {{"epilog", 0, Value}, srun, Refused},
    {{"error", 'e', Value}, sbatch | srun, Acts, "ERROR", "A file for stderr"},
    {{"exact", 0, Nothing}, srun, Acts, "EXACT", "The step holds only the cores of its tasks"},
    {{"exclude", 'x', Value}, all, Acts, "", "Keeps off these nodes"},
    {{"exclusive", 0, OptionalValue},
     all,
     Acts,
     "EXCLUSIVE",
     "Whole nodes, also for user and mcs; for a step, as --exact"},
    {{"export", 0, Value}, sbatch | srun, Acts, "EXPORT", "Which variables are passed on. They are stored sealed"},
    {{"export-file", 0, Value}, sbatch, Refused},
    {{"extra-node-info", 'B', Value}, all, Refused},
    {{"get-user-env", 0, OptionalValue}, sbatch | salloc, Ignored, "GET_USER_ENV"},
    {{"gid", 0, Value}, all, Refused},
    {{"gpu-bind", 0, Value}, all, Ignored, "GPU_BIND"},
    {{"gpu-freq", 0, Value}, all, Ignored, "GPU_FREQ"},
    {{"gpus", 'G', Value}, all, Acts, "GPUS", "GPUs in all, shared evenly and rounded up; a type selects nodes"},
    {{"gpus-per-node", 0, Value}, all, Acts, "GPUS_PER_NODE", "Sizes the job"},
    {{"gpus-per-socket", 0, Value}, all, Refused, "GPUS_PER_SOCKET"},
    {{"gpus-per-task", 0, Value}, all, Acts, "GPUS_PER_TASK", "Sizes the job, and each task sees its own"},
    {{"gres", 0, Value}, all, Acts, "GRES", "gpu[:TYPE][:N], or any resource that the partition has quota of"},
    {{"gres-flags", 0, Value}, all, Ignored, "GRES_FLAGS"},
    {{"help", 'h', Nothing}, all, Acts, "", "Lists the options"},
    {{"het-group", 0, Value}, srun, Refused},
    {{"hint", 0, Value}, all, Ignored, "HINT"},
    {{"hold", 'H', Nothing}, all, Acts, "", "Submitted held"},
    {{"ignore-pbs", 0, Nothing},
     sbatch,
     Quiet,
     "IGNORE_PBS",
     "#PBS lines are never read; without this, they get a warning"},
    {{"immediate", 'I', OptionalValue},
     srun | salloc,
     Acts,
     "IMMEDIATE",
     "Gives up if it has to wait for longer than so many seconds"},
    {{"input", 'i', Value}, sbatch | srun, Acts, "INPUT", "A file for stdin; for srun also all, none or a rank"},
    {{"job-name", 'J', Value}, all, Acts, "JOB_NAME", "Kept as the job's title"},
    {{"jobid", 0, Value}, srun, Acts, "", "Starts a step in that job"},
    {{"kill-command", 'K', OptionalValue}, salloc, Acts, "KILL_CMD", "Signals the command when the job ends"},
    {{"kill-on-bad-exit", 'K', OptionalValue}, srun, Acts, "KILL_BAD_EXIT", "One task's failure kills the others"},
    {{"kill-on-invalid-dep", 0, Value}, sbatch, Acts, "", "With yes, a job whose dependency cannot be met ends"},
    {{"label", 'l', Nothing}, srun, Acts, "LABELIO", "Begins each line with the task's rank"},
    {{"licenses", 'L', Value}, all, Refused},
    {{"mail-type", 0, Value}, all, Acts, "", "BEGIN, END, FAIL, REQUEUE, ALL or NONE, for an Event hook of the site's"},
    {{"mail-user", 0, Value}, all, Acts, "", "The address for that hook"},
    {{"mcs-label", 0, Value}, all, Refused},
    {{"mem", 0, Value},
     all,
     Acts,
     "MEM_PER_NODE",
     "A request and a limit; 0 is all of the smallest node. A step shares its job's limit"},
    {{"mem-bind", 0, Value}, all, Ignored, "MEM_BIND"},
    {{"mem-per-cpu", 0, Value}, all, Acts, "MEM_PER_CPU", "Sizes the job"},
    {{"mem-per-gpu", 0, Value}, all, Acts, "MEM_PER_GPU", "Sizes the job"},
    {{"mincpus", 0, Value}, all, Acts, "", "The least cores on each node"},
    {{"mpi", 0, Value}, srun, Acts, "MPI_TYPE", "none, or pmi2, which serves PMI-1; any other is refused"},
    {{"multi-prog", 0, Nothing}, srun, Refused},
    {{"network", 0, Value}, all, Ignored, "NETWORK"},
    {{"nice", 0, OptionalValue}, all, Acts, "", "Lowers the priority by so much"},
    {{"no-bell", 0, Nothing}, salloc, Quiet, "", "No bell is rung anyway"},
    {{"no-kill", 'k', OptionalValue}, all, Ignored, "NO_KILL"},
    {{"no-requeue", 0, Nothing}, sbatch, Acts, "NO_REQUEUE", "After an eviction it does not run again"},
    {{"no-shell", 0, Nothing}, salloc, Acts, "", "Leaves the job running, for srun --jobid"},
    {{"nodefile", 'F', Value}, all, Acts, "", "As --nodelist, from a file"},
    {{"nodelist", 'w', Value},
     all,
     Acts,
     "",
     "These nodes, or as many of them as --nodes says; asking for more is refused"},
    {{"nodes", 'N', Value}, all, Acts, "", "A pod on each; of a range, as many as there is room for"},
    {{"ntasks", 'n', Value}, all, Acts, "", "Sizes the job, on as few nodes as can hold it"},
    {{"ntasks-per-core", 0, Value}, all, Ignored},
    {{"ntasks-per-gpu", 0, Value}, all, Acts, "", "Sizes the job"},
    {{"ntasks-per-node", 0, Value}, all, Acts, "", "Sizes the job"},
    {{"ntasks-per-socket", 0, Value}, all, Ignored},
    {{"open-mode", 0, Value}, sbatch | srun, Acts, "OPEN_MODE", "append or truncate"},
    {{"output", 'o', Value}, sbatch | srun, Acts, "OUTPUT", "A file for stdout, and without --error for stderr"},
    {{"overcommit", 'O', Nothing}, all, Acts, "OVERCOMMIT", "The tasks of a node share the cores of one"},
    {{"overlap", 0, Nothing}, srun, Acts, "OVERLAP", "The step neither waits for cores nor holds them"},
    {{"oversubscribe", 's', Nothing}, all, Quiet, "", "Jobs share nodes anyway, and never cores"},
    {{"parsable", 0, Nothing}, sbatch, Acts, "", "Prints only the id"},
    {{"partition", 'p', Value},
     all,
     Acts,
     "PARTITION",
     "A LocalQueue; of several, the first that allows the time limit"},
    {{"power", 0, Value}, all, Ignored, "POWER"},
    {{"prefer", 0, Value}, all, Ignored},
    {{"preserve-env", 'E', Nothing}, srun, Ignored},
    {{"priority", 0, Value}, all, Refused},
    {{"profile", 0, Value}, all, Ignored, "PROFILE"},
    {{"prolog", 0, Value}, srun, Refused},
    {{"propagate", 0, OptionalValue}, sbatch | srun, Acts, "", "ALL or NONE of the limits; a list is refused"},
    {{"pty", 0, Nothing}, srun, Acts, "", "Task 0 gets a terminal"},
    {{"qos", 'q', Value}, all, Acts, "QOS", "A WorkloadPriorityClass; normal needs none"},
    {{"quiet", 'Q', Nothing}, all, Acts, "", "Leaves out what is only information"},
    {{"quit-on-interrupt", 0, Nothing}, srun, Acts, "", "The first Ctrl-C kills the tasks"},
    {{"reboot", 0, Nothing}, all, Refused},
    {{"relative", 'r', Value}, srun, Acts, "", "The step begins on that node of the job"},
    {{"requeue", 0, Nothing},
     sbatch,
     Acts,
     "REQUEUE",
     "The default: after an eviction it runs again, whatever it exited with"},
    {{"reservation", 0, Value}, all, Acts, "RESERVATION", "One NodeReservation"},
    {{"resv-ports", 0, OptionalValue}, srun, Ignored},
    {{"segment", 0, Value}, all, Acts, "SEGMENT_SIZE", "Keeps each run of so many nodes under one switch"},
    {{"signal", 0, Value},
     all,
     Acts,
     "SIGNAL",
     "Warns the tasks, or with B: the script, before the time limit and at an eviction"},
    {{"slurmd-debug", 0, Value}, srun, Ignored},
    {{"sockets-per-node", 0, Value}, all, Refused},
    {{"spread-job", 0, Nothing}, all, Refused, "SPREAD_JOB"},
    {{"switches", 0, Value},
     all,
     Acts,
     "REQ_SWITCH",
     "1 keeps it under one switch; with more, or with a time, that is only preferred"},
    {{"task-epilog", 0, Value}, srun, Refused},
    {{"task-prolog", 0, Value}, srun, Refused},
    {{"tasks-per-node", 0, Value}, all, Acts, "", "As --ntasks-per-node"},
    {{"test-only", 0, Nothing}, sbatch | srun, Acts, "", "Says when it would start, and submits nothing"},
    {{"thread-spec", 0, Value}, all, Refused, "THREAD_SPEC"},
    {{"threads", 'T', Value}, srun, Quiet, "", "It concerns only how Slurm starts tasks"},
    {{"threads-per-core", 0, Value}, all, Ignored, "THREADS_PER_CORE"},
    {{"time", 't', Value}, all, Acts, "TIMELIMIT", "The time limit, rounded up to minutes"},
    {{"time-min", 0, Value}, all, Ignored},
    {{"tmp", 0, Value}, all, Ignored},
    {{"uid", 0, Value}, all, Refused},
    {{"unbuffered", 'u', Nothing}, srun, Acts, "UNBUFFEREDIO", "Passes output on before its line has ended"},
    {{"usage", 0, Nothing}, all, Acts, "", "As --help"},
    {{"use-min-nodes", 0, Nothing}, all, Acts, "USE_MIN_NODES", "Of a range of nodes, the least"},
    {{"verbose", 'v', Nothing}, all, Quiet, "", "berth why says more"},
    {{"version", 'V', Nothing}, all, Acts, "", "Prints berth's version"},
    {{"wait", 'W', Nothing}, sbatch, Acts, "WAIT", "Returns when the job has ended, with its status"},
    {{"wait", 'W', Value}, srun, Acts, "", "Kills the tasks so many seconds after the first has ended"},
    {{"wait-all-nodes", 0, Value}, sbatch | salloc, Quiet, "WAIT_ALL_NODES", "A step waits for its nodes anyway"},
    {{"wckey", 0, Value}, all, Quiet, "WCKEY", "Kept, and shown by squeue and sacct"},
    {{"whole", 0, Nothing}, srun, Quiet, "", "It is the default"},
    {{"wrap", 0, Value}, sbatch, Acts, "", "The script is this command line"},
    {{"x11", 0, OptionalValue}, srun | salloc, Refused},
});

}  // namespace option_table

constexpr std::array kinds_of_memory{"mem", "mem-per-cpu", "mem-per-gpu"};

Words treated_as(Treatment treatment, const Options& options) {
  Words names;
  for (const JobOption& option : option_table::rows) {
    if (option.treatment == treatment && options.has(option.spec.name)) names.push_back(cat("--", option.spec.name));
  }
  return names;
}

/// A job has SLURM_ variables of its own, so srun takes only those that steer a step.
const char* variable_for(const JobOption& option, Asker asker) {
  if (option.variable.empty() || !option.is_for(asker)) return nullptr;
  if (asker != Asker::Srun)
    return option.spec.name == "cpus-per-task"
               ? nullptr
               : std::getenv(cat(asker == Asker::Sbatch ? "SBATCH_" : "SALLOC_", option.variable).c_str());
  if (option.spec.name == "cpus-per-task") return std::getenv("SRUN_CPUS_PER_TASK");
  if (option.spec.name == "export")
    return std::getenv(std::getenv("SRUN_EXPORT_ENV") ? "SRUN_EXPORT_ENV" : "SLURM_EXPORT_ENV");
  const bool steers_a_step = option.askers == static_cast<unsigned>(Asker::Srun) ||
                             contains(std::array{"DISTRIBUTION", "OPEN_MODE", "OVERCOMMIT"}, option.variable);
  return steers_a_step || !std::getenv("SLURM_JOB_ID") ? std::getenv(cat("SLURM_", option.variable).c_str()) : nullptr;
}

std::string spellings_of(const OptionSpec& spec, std::string_view quote) {
  return cat(quote, "--", spec.name, quote, spec.letter == 0 ? "" : cat(", ", quote, '-', spec.letter, quote));
}

std::string askers_of(const JobOption& option) {
  Words names;
  for (const auto& [asker, name] :
       {std::pair(Asker::Sbatch, "sbatch"), {Asker::Srun, "srun"}, {Asker::Salloc, "salloc"}}) {
    if (option.is_for(asker)) names.emplace_back(name);
  }
  return names.size() == 3 ? "all" : join(names, ", ");
}

}  // namespace

Options parse_job_options(Asker asker, const Words& words, Words* unknown) {
  std::vector<OptionSpec> specs;
  for (const JobOption& option : option_table::rows) {
    if (option.is_for(asker)) specs.push_back(option.spec);
  }
  Options options = Options::parse(specs, words, Options::Operands::EndTheOptions, unknown);
  for (const auto& [alias, name] :
       {std::pair("tasks-per-node", "ntasks-per-node"), {"cpu_bind", "cpu-bind"}, {"usage", "help"}}) {
    if (options.has(alias)) options.set(name, options.text(alias));
  }
  if (asker == Asker::Sbatch ? !options.operands.empty() && options.operands.front() == ":"
                             : contains(options.operands, ":"))
    throw Refusal("a lone : asks for a heterogeneous job, which is not supported by berth");
  if (!unknown && std::ranges::count_if(kinds_of_memory, [&](const char* kind) { return options.has(kind); }) > 1)
    throw Refusal("--mem, --mem-per-cpu, and --mem-per-gpu are mutually exclusive");
  return options;
}

Options options_from_variables(Asker asker) {
  Options options;
  for (const JobOption& option : option_table::rows) {
    const char* value = variable_for(option, asker);
    const bool is_off =
        value && option.spec.takes == OptionSpec::Takes::Nothing && contains(std::array{"0", "no"}, lowercase(value));
    if (value && !is_off) options.set(option.spec.name, value);
  }
  return options;
}

Options overlaid(Options lower, const Options& upper) {
  if (std::ranges::any_of(kinds_of_memory, [&](const char* kind) { return upper.has(kind); })) {
    for (const char* kind : kinds_of_memory) lower.erase(kind);
  }
  for (const std::string& name : upper.names()) lower.set(name, upper.text(name));
  lower.operands = upper.operands;
  return lower;
}

std::vector<Directive> directives_in(std::string_view script) {
  constexpr std::string_view tag = "#SBATCH";
  std::vector<Directive> directives;
  int number = 0;
  for (const std::string& line : split(script, '\n')) {
    ++number;
    if (!trim(line).empty() && !trim(line).starts_with('#')) break;
    try {
      if (line.starts_with(tag))
        directives.push_back({.line = number, .words = directive_words(line.substr(tag.size()))});
    } catch (const Refusal& refusal) {
      throw Refusal(formatted("{}: {}", number, refusal.what()));
    }
  }
  return directives;
}

Words refused_among(const Options& options) { return treated_as(Treatment::Refused, options); }
Words ignored_among(const Options& options) { return treated_as(Treatment::Ignored, options); }

std::string options_as_help(Asker asker) {
  std::string text;
  for (const JobOption& option : option_table::rows) {
    if (option.is_for(asker) && !option.effect.empty())
      text += formatted("  {:26}{}\n", spellings_of(option.spec, ""), option.effect);
  }
  return text;
}

std::string options_as_markdown() {
  std::string text = "| Option | Of | In berth |\n|---|---|---|\n";
  std::map<Treatment, Words> rest;
  for (const JobOption& option : option_table::rows) {
    if (option.effect.empty()) rest[option.treatment].push_back(formatted("`--{}`", option.spec.name));
    if (option.effect.empty()) continue;
    text += formatted("| {} | {} | {}{} |\n", spellings_of(option.spec, "`"), askers_of(option),
                      option.treatment == Treatment::Quiet ? "Taken in silence: " : "",
                      join(split(option.effect, '|'), "\\|"));
  }
  return formatted("{}| {} | | Ignored, with a warning |\n| {} | | Refused |\n", text,
                   join(rest[Treatment::Ignored], ", "), join(rest[Treatment::Refused], ", "));
}

}  // namespace berth::slurm
