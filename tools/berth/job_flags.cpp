#include "tools/berth/job_flags.h"

#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

#include "base/input_limits.h"
#include "base/names.h"
#include "base/quantity.h"
#include "base/resource_limits.h"
#include "base/text.h"
#include "base/time.h"
#include "tools/berth/moment.h"
#include "tools/berth/output.h"
#include "tools/berth/output_pattern.h"
#include "tools/berth/script.h"

namespace berth::tools {
namespace {

std::pair<std::string, std::string> name_and_value(std::string_view flag, const std::string& given,
                                                   std::string_view form) {
  const auto equals = given.find('=');
  if (equals == 0 || equals == std::string::npos)
    throw UsageError(formatted("{}: {} is not of the form {}", flag, given, form));
  return {given.substr(0, equals), given.substr(equals + 1)};
}

const std::string& quantity(std::string_view flag, const std::string& given) {
  const auto parsed = Quantity::parse(given);
  if (!parsed || *parsed < Quantity())
    throw UsageError(formatted("{}: {} is not an amount, such as 2, 500m or 16Gi", flag, given));
  return given;
}

const std::string& checked_name(std::string_view flag, const std::string& given, const Grammar& grammar) {
  if (!grammar.accepts(given))
    throw UsageError(formatted("{}: {} is not valid; use {}", flag, given, grammar.description));
  return given;
}

int whole_seconds(std::string_view flag, const std::string& given, std::optional<std::int64_t> seconds, int least) {
  if (const auto duration = parse_span(given)) seconds = std::chrono::ceil<Seconds>(*duration).count();
  if (!seconds || *seconds < least || *seconds > std::numeric_limits<int>::max()) {
    throw UsageError(formatted("{}: {} is not a length of time, such as 90s or 1h30m", flag, given));
  }
  return static_cast<int>(*seconds);
}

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
  flags.add("--cpu", cpu_, "Cores for each pod, as in 4 or 500m (default: 1)");
  flags.add("--memory", memory_, "Memory for each pod, as in 16Gi");
  flags.add("--gpus", gpus_, "GPUs for each pod", 0);
  flags.add("--resource", resources_, "NAME=AMOUNT of any other resource for each pod; may be repeated");
  flags.add("--flavor", flavors_, "Use only this flavor; may be repeated");
  flags.add("--priority", job_.priority, "A number, or a WorkloadPriorityClass");
  flags.add("--time", time_, "A time limit, as in 90s, 1h30m, 1:30:00 or 2-0; a bare number is minutes");
  flags.add("--grace", grace_, "The time between SIGTERM and SIGKILL (default: 30s)");
  flags.add("--require", job_.required_level, "Put all pods in one domain of this level, such as rack");
  flags.add("--prefer", job_.preferred_level, "The same, but spread out if no such domain has room");
  flags.add("--slice", slices_,
            "LEVEL=SIZE: keep each run of SIZE ranks in one domain; may be repeated, outermost first");
  flags.add("-e,--env", variables_, "NAME=VALUE, or NAME to pass on your own value; it is stored; may be repeated");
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
    });
  }
  print_warnings(script->warnings);
  job_.script = std::move(script->text);
  return std::move(script->flags);
}

void JobFlags::read_ties(Job& job) const {
  if (!array_.empty()) job.array = parse_array(array_, job.array_limit);
  for (const auto& [on, lists] : after_) {
    for (const std::string& list : lists) {
      for (std::string& name : split(list, ',')) job.after.push_back({.name = std::move(name), .on = on});
    }
  }
}

void JobFlags::read_resources(Job& job) const {
  job.resources["cpu"] = quantity("--cpu", cpu_);
  if (!memory_.empty()) {
    const auto bytes = Quantity::parse(job.resources["memory"] = quantity("--memory", memory_)).value().amount("");
    if (bytes > 0 && bytes < 65536)
      throw UsageError(
          formatted("--memory: {} is only {}; mebibytes are Mi, as in 512Mi", memory_, counted(bytes, "byte")));
  }
  if (gpus_ > 0) job.resources[std::string(gpu_resource)] = cat(*gpus_);
  for (const std::string& given : resources_) {
    const auto [name, amount] = name_and_value("--resource", given, "NAME=AMOUNT");
    job.resources[checked_name("--resource", name, qualified_name)] = quantity("--resource", amount);
  }
}

void JobFlags::read_environment(Job& job) const {
  for (char** entry = environ; *entry; ++entry) {
    const std::string_view text = *entry;
    const std::string_view name = text.substr(0, text.find('='));
    if (is_passed_on(name) && name != text) job.base_environment.emplace(name, text.substr(name.size() + 1));
  }
  for (const std::string& given : variables_) {
    if (contains(given, '=')) {
      const auto [name, value] = name_and_value("-e", given, "NAME=VALUE");
      job.environment[name] = value;
    } else if (const char* own = std::getenv(given.c_str())) {
      job.environment[given] = own;
    } else {
      throw UsageError(formatted("-e: {} is not set", given));
    }
  }
  std::error_code unreadable;
  if (!job.environment_file.empty() && !std::filesystem::exists(job.environment_file, unreadable)) {
    print_warnings({formatted("--env-file: {} does not exist; the job fails unless it does when it starts",
                              job.environment_file)});
  }
  if (!job.environment_file.empty()) job.environment_file = std::filesystem::absolute(job.environment_file);
}

void JobFlags::read_sizes_and_times(Job& job) const {
  if (!time_.empty()) job.time_limit_seconds = whole_seconds("--time", time_, clock_seconds(time_), 1);
  if (!grace_.empty()) job.grace_seconds = whole_seconds("--grace", grace_, parse_integer(grace_), 0);
  read_ties(job);
  read_resources(job);
}

Job JobFlags::job(const Session& session) const {
  Job job = job_;
  if (job.command.empty()) throw UsageError("give a command to run, as in: berth run -- echo hello");
  if (!job.required_level.empty() && !job.preferred_level.empty())
    throw UsageError("give --require or --prefer, not both");
  if (!job.name.name.empty()) checked_name("--name", job.name.name, subdomain);
  if (pods_ > most_pods) throw UsageError(formatted("--pods: at most {} are allowed", most_pods));
  job.name.space = checked_name("--namespace", session.space(), dns_label);
  if (job.image.empty()) job.directory = std::filesystem::current_path();
  job.pods = pods_.value_or(1);

  for (const std::string& list : flavors_) std::ranges::copy(split(list, ','), std::back_inserter(job.flavors));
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
  if (!job.output_file.empty()) job.output_file = output_pattern("--output", job.output_file);
  if (!job.error_file.empty()) job.error_file = output_pattern("--error", job.error_file);
  return job;
}

}  // namespace berth::tools
