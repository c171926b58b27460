#include "tools/berth/job_flags.h"

#include <unistd.h>

#include <filesystem>

#include "base/input_limits.h"
#include "base/job_variables.h"
#include "base/names.h"
#include "base/notify.h"
#include "base/programs.h"
#include "base/public_json.h"
#include "base/quantity.h"
#include "base/signals.h"
#include "base/slurm_job.h"
#include "base/text.h"
#include "base/time.h"
#include "tools/berth/job_site.h"
#include "tools/berth/moment.h"
#include "tools/berth/mounts.h"
#include "tools/berth/output.h"
#include "tools/berth/output_pattern.h"
#include "tools/berth/sbatch_lines.h"
#include "tools/berth/script.h"
#include "tools/slurm/syntax/translation.h"
#include "tools/slurm/syntax/values.h"

namespace berth::tools {
namespace {

/// Auditors read the database, so only what programs need and what holds no secret is passed on unasked.
bool is_passed_on(std::string_view name) {
  return name.starts_with("LC_") ||
         contains(std::array{"PATH", "HOME", "USER", "LOGNAME", "SHELL", "LANG", "LANGUAGE", "TERM", "TZ", "TMPDIR"},
                  name);
}

/// Whether each task of an array would get the same file from this pattern.
bool is_for_all_tasks(std::string_view file) {
  const auto name_for = [&](const std::string& task) {
    return fill_pattern(file, {{'a', task}, {'j', task}, {'J', task}, {'%', "%"}}, true);
  };
  return !file.empty() && name_for("1") == name_for("2");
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
  flags.add("--image", job_.image, "Run in this image, through podman; without a command, run the image's own");
  flags.add("--mount", mounts_,
            "With --image: SOURCE:TARGET[:ro], to see more than the present folder; may be repeated");
  flags.add("--retries", retries_, "How often to run a failed pod again (default: 0)", 0);
  flags.add("--array", array_,
            "Submit a task for each index, as in 1-1000%50, 0-100:5 or 1,4,9; %N lets N run at once");
  flags.add("--after", after_[Job::After::On::Success],
            "Start only once this workload or array has succeeded; may be repeated");
  flags.add("--after-any", after_[Job::After::On::Any], "Likewise, once it has finished in any way");
  flags.add("--after-failure", after_[Job::After::On::Failure], "Likewise, once it has finished without success");
  flags.add("--after-start", after_[Job::After::On::Start], "Likewise, once it has started");
  flags.add("--after-each", after_each_, "Start each task once this array's task of the same index has succeeded");
  flags.add("--any-one", job_.after_any_one, "One of those that it is to start after is enough");
  flags.add("--singleton", job_.singleton, "Start only once your earlier jobs of the same --title have finished");
  flags.add("--title", job_.title, "What people call it: any text, and others may have the same");
  flags.add("--reservation", job_.reservation, "A NodeReservation to run in");
  flags.add("--account", job_.account, "What `berth usage --by account` adds it up under");
  flags.add("--comment", job_.comment, "Any text to keep with it");
  flags.add("--notify", job_.notify, "An address to be told at, by an Event hook of the site's (default: your user)");
  flags.add("--notify-on", job_.notify_on, "When: some of begin,end,fail,requeue (default with --notify: end)");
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
    if (!job_.command.empty() && job_.image.empty() && !is_runnable(job_.command.front()))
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
  job_.script = script->text;
  script_ = script;
  return script->flags;
}

void JobFlags::read_ties(Job& job) const {
  if (!array_.empty()) job.array = parse_array(array_, job.array_limit);
  for (std::string& name : comma_lists(after_each_)) job.after.push_back({.name = std::move(name), .each_task = true});
  for (const auto& [on, lists] : after_) {
    for (std::string& name : comma_lists(lists)) job.after.push_back({.name = std::move(name), .on = on});
  }
}

void JobFlags::read_environment(Job& job) const {
  for (const auto& each : process_environment()) {
    if (is_passed_on(each.first)) job.base_environment.insert(each);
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
  if (!job.notify.empty() && !is_address(job.notify))
    throw UsageError(formatted("--notify: the address must be {}", address_form));
  job.notify_on = comma_lists(job.notify_on);
  for (const std::string& word : job.notify_on) {
    if (!from_name<Occasion>(word))
      throw UsageError(formatted("--notify-on: {} is none of {}", word, join(names_of(Occasion{}), ", ")));
  }
  job.nodes = comma_lists(job.nodes);
  job.excluded_nodes = comma_lists(job.excluded_nodes);
}

void JobFlags::read_place(Job& job) const {
  const std::string given = directory_.empty() ? job.directory : directory_;
  const std::filesystem::path folder =
      given.empty() ? std::filesystem::current_path() : std::filesystem::absolute(given);
  job.directory = folder;
  read_mounts(mounts_, !given.empty(), job);
  if (std::error_code unreadable; job.image.empty() && !std::filesystem::is_directory(folder, unreadable))
    print_warnings({formatted("--chdir: {} is no folder here; the job fails unless it is one where it starts", given)});
  if (!job.output_file.empty()) job.output_file = output_pattern("--output", given, job.output_file);
  if (!job.error_file.empty()) job.error_file = output_pattern("--error", given, job.error_file);
}

/// The flags count over those lines.
Job JobFlags::with_sbatch_lines(Session& session) const {
  Job job = script_ && script_->slurms ? job_from_sbatch_lines(*script_, session) : Job();
  const Job blank{.queue = ""};
  for_each_member<Job>([&](auto member) {
    auto& value = job.*member.pointer;
    if constexpr (requires { value.empty(); }) {
      if (std::ssize(job_.*member.pointer) != std::ssize(blank.*member.pointer)) value = job_.*member.pointer;
    } else if (job_.*member.pointer != blank.*member.pointer) {
      value = job_.*member.pointer;
    }
  });
  return job;
}

Job JobFlags::job(Session& session) const {
  Job job = with_sbatch_lines(session);
  if (job.command.empty() && job.image.empty())
    throw UsageError("give a command to run, as in: berth run -- echo hello");
  if (!job.required_level.empty() && !job.preferred_level.empty())
    throw UsageError("give --require or --prefer, not both");
  if (!job.name.name.empty()) checked_name("--name", job.name.name, subdomain);
  if (pods_ > most_pods) throw UsageError(formatted("--pods: at most {} are allowed", most_pods));
  job.name.space = checked_name("--namespace", session.space(), dns_label);

  job.pods = pods_.value_or(job.pods);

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
  if (job.slurm == Job::Slurm::None) return job;
  // Pods that share a file would empty it of each other's lines.
  const bool tasks_share =
      job.array.size() > 1 && (is_for_all_tasks(job.output_file) || is_for_all_tasks(job.error_file));
  job.truncates_output =
      job.truncates_output && job.pods == 1 && !tasks_share && job.retries == 0 && job_.output_file.empty();
  slurm::note_array(job);
  warn_of_differences(script_.value(), job);
  return job;
}

}  // namespace berth::tools
