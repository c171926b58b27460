#include "tools/berth/job_flags.h"

#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

#include "base/input_limits.h"
#include "base/names.h"
#include "base/quantity.h"
#include "base/resource_limits.h"
#include "base/signals.h"
#include "base/text.h"
#include "base/time.h"
#include "tools/berth/job_site.h"
#include "tools/berth/moment.h"
#include "tools/berth/output.h"
#include "tools/berth/output_pattern.h"
#include "tools/berth/script.h"

namespace berth::tools {
namespace {

bool is_runnable(const std::string& program) {
  const char* path = std::getenv("PATH");
  return std::ranges::any_of(split(path && !contains(program, '/') ? path : ".", ':'), [&](const std::string& folder) {
    return access((std::filesystem::path(folder) / program).c_str(), X_OK) == 0;
  });
}

void take_from_shell(Job& job) {
  const mode_t mask = umask(0);
  umask(mask);
  job.umask = static_cast<int>(mask);
  for (const auto& [name, resource] : resource_limits) {
    rlimit limit{};
    // A login has a few MiB of locked memory, too little for RDMA, so a pod gets the server's.
    if (resource != RLIMIT_MEMLOCK && getrlimit(resource, &limit) == 0)
      job.limits.emplace(name, std::max<std::int64_t>(-1, static_cast<std::int64_t>(limit.rlim_cur)));
  }
}

/// Auditors read the database, so only what programs need and what holds no secret is passed on unasked.
bool is_passed_on(std::string_view name) {
  return name.starts_with("LC_") ||
         contains(std::array{"PATH", "HOME", "USER", "LOGNAME", "SHELL", "LANG", "LANGUAGE", "TERM", "TZ", "TMPDIR"},
                  name);
}

}  // namespace

void JobFlags::declare(Flags& flags) {
  flags.add("--name", job_.name.name, "The workload's name (default: the program's, and a number)");
  flags.add("-q,--queue", job_.queue, "A LocalQueue (default: default)");
  flags.add("--pods", pods_, "How many copies to run as one gang (default: 1)", 1);
  size_.declare(flags);
  flags.add("--flavor", flavors_, "Use only this flavor; may be repeated");
  flags.add("--priority", job_.priority, "A number, or a WorkloadPriorityClass");
  flags.add("--grace", grace_, "The time between SIGTERM and SIGKILL (default: 30s)");
  flags.add("--require", job_.required_level, "Put all pods in one domain of this level, such as rack");
  flags.add("--prefer", job_.preferred_level, "The same, but spread out if no such domain has room");
  flags.add("--slice", slices_,
            "LEVEL=SIZE: keep each run of SIZE ranks in one domain; may be repeated, outermost first");
  flags.add("-e,--env", variables_, "NAME=VALUE, or NAME to pass on your own value; it is stored; may be repeated");
  flags.add("--all-env", all_env_, "Pass on your whole environment; it is stored sealed");
  flags.add("--env-file", job_.environment_file, "A file of NAME=VALUE lines, read when a pod starts and not stored");
  flags.add("--name-stem", job_.name_stem, "What a made-up name begins with, instead of the program's name");
  flags.add("--idempotency-key", job_.idempotency_key, "Submitting the same again under this key makes no second job");
  flags.add("--image", job_.image, "Where the server runs containers: run in this image, in a folder of its own");
  flags.add("--retries", retries_, "How often to run a failed pod again (default: 0)", 0);
  flags.add("--array", array_,
            "Submit a task for each index, as in 1-1000%50, 0-100:5 or 1,4,9; %N lets N run at once");
  flags.add("--after", after_[Job::After::On::Success],
            "Start only once this workload or array has succeeded; may be repeated");
  flags.add("--after-any", after_[Job::After::On::Any], "Likewise, once it has finished in any way");
  flags.add("--after-failure", after_[Job::After::On::Failure], "Likewise, once it has finished without success");
  flags.add("--output", job_.output_file,
            "Also append the output to this file; %j is the name, %a the index, %t the rank");
  flags.add("--error", job_.error_file, "Likewise for stderr (default: the same file)");
  flags.add("--once", job_.once,
            "Run the command in rank 0 only, and keep the other pods for its steps, as for mpirun");
  flags.add_either("requeue", job_.requeue, "After an eviction, run again even if it exited with 0",
                   "After an eviction, never run again");
  flags.add("--signal", job_.warning_signal,
            "SIGNAL@TIME, as in USR1@90s: a warning so long before the time limit, and when an eviction begins");
  flags.add("--hold", job_.held, "Submit it held");
  flags.add("--begin", begin_, "Not before this time, as in 22:00, 2030-01-31T09:00 or now+2h");
  flags.add("--exclusive", job_.exclusive, "Give each pod a whole node");
  flags.add("--spread", job_.spread, "Put each pod on another node");
  flags.add("--node", job_.nodes, "Use only these nodes; may be repeated");
  flags.add("--exclude", job_.excluded_nodes, "Keep off these nodes; may be repeated");
  flags.add("--label", labels_, "KEY=VALUE, to find it by with -l; may be repeated");
  flags.add("--chdir", directory_, "Run in this folder (default: the present one)");
  flags.rest(job_.command);
}

std::vector<std::string> JobFlags::take_script() {
  auto script = job_.command.empty() ? std::nullopt : read_script(job_.command.front());
  if (!script) {
    if (!job_.command.empty() && !is_runnable(job_.command.front()))
      print_warnings({job_.command.front() + " is neither a script here nor a program on your PATH"});
    return {};
  }
  for (const Script::Directive& each : script->directives) {
    naming_place(each.where, [&each] {
      JobFlags alone;
      parse_flags([&alone](Flags& flags) { alone.declare(flags); }, each.flags);
      alone.read_sizes_and_times(alone.job_);
      alone.read_wishes(alone.job_, wall_time());
    });
  }
  print_warnings(script->warnings);
  job_.script = std::move(script->text);
  return std::move(script->flags);
}

void JobFlags::read_ties(Job& job) const {
  if (!array_.empty()) job.array = parse_array(array_, job.array_limit);
  for (const auto& [on, lists] : after_) {
    for (std::string& name : comma_lists(lists)) job.after.push_back({.name = std::move(name), .on = on});
  }
}

void JobFlags::read_environment(Job& job) const {
  for (char** entry = environ; *entry; ++entry) {
    const std::string_view text = *entry;
    const std::string_view name = text.substr(0, text.find('='));
    if (is_passed_on(name) && name != text) job.base_environment.emplace(name, text.substr(name.size() + 1));
  }
  job.environment = given_variables(variables_);
  if (all_env_) job.sealed_environment = whole_environment();
  std::error_code unreadable;
  if (!job.environment_file.empty() && !std::filesystem::exists(job.environment_file, unreadable)) {
    print_warnings({formatted("--env-file: {} does not exist; the job fails unless it does when it starts",
                              job.environment_file)});
  }
  if (!job.environment_file.empty()) job.environment_file = std::filesystem::absolute(job.environment_file);
}

void JobFlags::read_sizes_and_times(Job& job) const {
  size_.read(job.resources, job.time_limit_seconds);
  std::erase_if(job.resources, [](const auto& each) { return each.first == gpu_resource && each.second == "0"; });
  if (!grace_.empty()) job.grace_seconds = whole_seconds("--grace", grace_, parse_integer(grace_), 0);
  read_ties(job);
}

void JobFlags::read_wishes(Job& job, Time now) const {
  if (!job.warning_signal.empty() && !parse_warning(job.warning_signal))
    throw UsageError(formatted("--signal: {} is not {}", job.warning_signal, warning_form));
  if (!begin_.empty()) job.not_before = format_time(coming_moment("--begin", begin_, now));
  for (const std::string& given : labels_) {
    const auto [key, value] = name_and_value("--label", given, "KEY=VALUE");
    job.labels[checked_name("--label", key, qualified_name)] = checked_name("--label", value, label_value);
  }
  job.nodes = comma_lists(job.nodes);
  job.excluded_nodes = comma_lists(job.excluded_nodes);
}

void JobFlags::read_place(Job& job) const {
  const std::filesystem::path folder =
      directory_.empty() ? std::filesystem::current_path() : std::filesystem::absolute(directory_);
  job.directory = job.image.empty() ? folder.string() : directory_;
  if (std::error_code unreadable; job.image.empty() && !std::filesystem::is_directory(folder, unreadable))
    print_warnings(
        {formatted("--chdir: {} is no folder here; the job fails unless it is one where it starts", directory_)});
  if (!job.output_file.empty()) job.output_file = output_pattern("--output", directory_, job.output_file);
  if (!job.error_file.empty()) job.error_file = output_pattern("--error", directory_, job.error_file);
}

Job JobFlags::job(const Session& session) const {
  Job job = job_;
  if (job.command.empty()) throw UsageError("give a command to run, as in: berth run -- echo hello");
  if (!job.required_level.empty() && !job.preferred_level.empty())
    throw UsageError("give --require or --prefer, not both");
  if (!job.name.name.empty()) checked_name("--name", job.name.name, subdomain);
  if (pods_ > most_pods) throw UsageError(formatted("--pods: at most {} are allowed", most_pods));
  job.name.space = checked_name("--namespace", session.space(), dns_label);

  job.pods = pods_.value_or(1);

  job.flavors = comma_lists(flavors_);
  for (const std::string& given : slices_) {
    const auto [level, size] = name_and_value("--slice", given, "LEVEL=SIZE");
    const std::int64_t number = parse_integer(size).value_or(0);
    if (number < 1 || number > job.pods)
      throw UsageError(formatted("--slice: the size {} is not from 1 to the {}", size, counted(job.pods, "pod")));
    job.slices.push_back({.level = level, .size = static_cast<int>(number)});
  }
  job.retries = retries_.value_or(0);
  read_sizes_and_times(job);
  read_environment(job);
  take_from_shell(job);
  read_wishes(job, parse_time(session.globals().now).value_or(wall_time()));
  read_place(job);
  return job;
}

}  // namespace berth::tools
