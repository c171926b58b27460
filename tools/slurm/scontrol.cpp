#include <iostream>

#include "base/descriptor.h"
#include "base/host_list.h"
#include "tools/berth/job_site.h"
#include "tools/slurm/commands.h"
#include "tools/slurm/job_view.h"
#include "tools/slurm/show.h"

namespace berth::slurm {
namespace {

std::span<const OptionSpec> scontrol_options() {
  using enum OptionSpec::Takes;
  static constexpr auto table = std::to_array<OptionSpec>({{"all", 'a', Nothing},
                                                           {"clusters", 'M', Value},
                                                           {"details", 'd', Nothing},
                                                           {"federation", 0, Nothing},
                                                           {"help", 'h', Nothing},
                                                           {"hide", 0, Nothing},
                                                           {"local", 0, Nothing},
                                                           {"oneliner", 'o', Nothing},
                                                           {"quiet", 'Q', Nothing},
                                                           {"verbose", 'v', Nothing},
                                                           {"version", 'V', Nothing}});
  return table;
}

/// KEY=VALUE or KEY VALUE, with the keys in lower case.
ByName<std::string> settings_in(const Words& words) {
  ByName<std::string> settings;
  for (auto word = words.begin(); word != words.end(); ++word) {
    const auto equals = word->find('=');
    std::string& value = settings[lowercase(word->substr(0, equals))];
    if (equals != std::string::npos)
      value = word->substr(equals + 1);
    else if (word + 1 != words.end())
      value = *++word;
  }
  return settings;
}

std::vector<JobView> named_jobs(Context& context, const Words& words) {
  std::vector<JobView> all;
  for (const std::string& word : words) {
    const std::string key = lowercase(word.substr(0, word.find('=') + 1));
    if (word == "job" || word == "jobid") continue;
    for (const std::string& id : id_list(word.substr(key.size()))) {
      auto found = views_of(key.ends_with("name=") ? context.jobs({.titles = {id}, .active = true})
                                                   : context.jobs_of(checked_id(id)));
      std::erase_if(found, [](const JobView& job) { return job.job().deleted; });
      if (found.empty()) throw Refusal("Invalid job id specified for job " + id);
      std::ranges::move(found, std::back_inserter(all));
    }
  }
  if (all.empty()) throw Refusal("No job identification provided");
  return all;
}

std::vector<Query> selections_of(const std::vector<JobView>& jobs, const auto& is_chosen) {
  std::vector<Query> selections;
  for (const JobView& job : jobs) {
    if (is_chosen(job)) selections.push_back({.name = job.workload().name.name, .space = job.workload().name.space});
  }
  return selections;
}

std::vector<Query> unfinished_among(const std::vector<JobView>& jobs) {
  auto selections = selections_of(jobs, [](const JobView& job) { return !job.has_ended(); });
  if (selections.empty()) throw Refusal("Job has already finished for job " + jobs.front().id());
  return selections;
}

void hold_jobs(Context& context, const std::vector<JobView>& jobs, bool for_its_user) {
  unfinished_among(jobs);
  const auto waiting = selections_of(jobs, [](const JobView& job) { return job.state() == JobState::Pending; });
  if (waiting.empty())
    throw Refusal("Job is no longer pending execution; to stop it and hold it: scontrol requeuehold " +
                  jobs.front().id());
  context.control({.action = Control::Action::Hold, .selections = waiting});
  if (for_its_user && jobs.front().workload().submitted_by != own_user_name())
    context.warn("uhold: what an admin has held, only an admin can release");
}

void requeue_jobs(Context& context, const std::vector<JobView>& jobs, bool holds) {
  for (const JobView& job : jobs) {
    if (job.job().requeue == false) throw Refusal("Requested operation is presently disabled for job " + job.id());
  }
  const auto ended = selections_of(jobs, [](const JobView& job) { return job.has_ended(); });
  const auto running = selections_of(
      jobs, [&](const JobView& job) { return !job.has_ended() && (holds || job.state() != JobState::Pending); });
  if (ended.empty() && running.empty()) throw Refusal("Job is pending execution for job " + jobs.front().id());
  if (!ended.empty())
    context.session().call([&](Client& client) { client.retry({.selections = ended, .held = holds}); });
  if (!running.empty())
    context.control({.action = holds ? Control::Action::Hold : Control::Action::Requeue, .selections = running});
  context.session().ensure_server();
}

/// As --time has it, or with + or - before it a change.
int new_time_limit(const std::string& given, const JobView& job) {
  const int sign = given.starts_with('+') ? 1 : given.starts_with('-') && given != "-1" ? -1 : 0;
  const auto seconds = time_limit(given.substr(sign == 0 ? 0 : 1));
  const std::int64_t changed =
      std::int64_t{job.workload().time_limit_seconds.value_or(0)} + std::int64_t{sign} * seconds.value_or(0);
  if (!seconds ||
      (sign != 0 && (!job.workload().time_limit_seconds || changed <= 0 || changed > std::numeric_limits<int>::max())))
    throw Refusal("Invalid TimeLimit value: " + given);
  return sign == 0 ? *seconds : static_cast<int>(changed);
}

std::int64_t whole_number(const std::string& key, const std::string& value) {
  Options one;
  one.set(key, value);
  return count_of(one, key, -1'000'000).value();
}

/// Returns false if the key is none that an Amend has.
bool read_setting(Context& context, const std::string& key, const std::string& value, const JobView& job,
                  Amend& request) {
  if (key == "jobname" || key == "name")
    request.title = value;
  else if (key == "comment")
    request.comment = value;
  else if (key == "account")
    request.account = value;
  else if (key == "partition")
    request.queue = object_name(value);
  else if (key == "requeue")
    request.requeue = whole_number(key, value) != 0;
  else if (key == "arraytaskthrottle")
    request.array_limit = whole_number(key, value);
  else if (key.starts_with("timelimit"))
    request.time_limit_seconds = new_time_limit(key.substr(9) + value, job);
  else if (key == "starttime" || key == "eligibletime") {
    const auto time = moment(value, wall_time(), true);
    if (!time) throw Refusal("Invalid time specification: " + value);
    request.not_before = *time <= wall_time() ? "" : format_time(*time);
  } else if (key == "dependency") {
    const Dependencies given = resolved_dependencies(value, context.facts());
    std::tie(request.after, request.after_any_one, request.singleton) =
        std::tuple(given.after, given.any_one, given.singleton);
  } else {
    return false;
  }
  return true;
}

void update_jobs(Context& context, const std::string& id, const ByName<std::string>& settings) {
  const auto jobs = named_jobs(context, {id});
  Amend request{.selections = unfinished_among(jobs)};
  std::string priority;
  for (const auto& [key, value] : settings) {
    if (key == "qos")
      priority =
          value == "normal" && !contains(context.inventory(false).priority_classes, value) ? "0" : object_name(value);
    else if (key == "nice")
      priority = cat(-whole_number(key, value));
    else if (!read_setting(context, key, value, jobs.front(), request))
      throw Refusal(formatted("Update of this parameter is not supported: {}={}", key, value));
  }
  if (jobs.size() > 1 && (request.queue || request.not_before || request.after))
    request.selections = selections_of(jobs, [](const JobView& job) { return job.state() == JobState::Pending; });
  tools::call_patiently(context.session(), [&](Client& client) {
    for (const std::string& warning : client.amend(request).warnings) context.warn(warning);
  });
  if (!priority.empty())
    context.control({.action = Control::Action::SetPriority, .priority = priority, .selections = request.selections});
  context.session().ensure_server();
}

/// To Slurm, a node that drains only takes no new jobs.
void update_nodes(Context& context, const std::string& list, ByName<std::string> settings) {
  using enum NodeControl::Action;
  const ByName<NodeControl::Action> actions{
      {"drain", Cordon}, {"down", Drain}, {"resume", Uncordon}, {"undrain", Uncordon}, {"idle", Uncordon}};
  const NodeControl::Action* action = lookup(actions, lowercase(settings["state"]));
  const auto nodes = expand_hosts(list);
  if (!nodes || nodes->empty()) throw Refusal("Invalid node name specified: " + list);
  const std::string reason = action && *action != Uncordon ? settings["reason"] : "";
  settings.erase("reason");
  if (!action || settings.size() > 1)
    throw Refusal("of a node, berth updates only the State, to DRAIN, DOWN or RESUME, with its Reason");
  context.session().call(
      [&](Client& client) { client.control_nodes({.action = *action, .nodes = *nodes, .reason = reason}); });
}

void update(Context& context, const Words& words) {
  auto settings = settings_in(words);
  for (const char* key : {"jobid", "job"}) {
    if (auto id = settings.extract(key)) return update_jobs(context, id.mapped(), settings);
  }
  for (const char* key : {"nodename", "node"}) {
    if (auto list = settings.extract(key)) return update_nodes(context, list.mapped(), settings);
  }
  throw Refusal("berth updates a JobId or a NodeName; for anything else there is: berth apply");
}

void ping(Context& context) {
  context.session().call([](Client& client) { client.whoami(); });
  const std::string& file = context.session().database_path();
  // A site of one starts its server when there is work.
  if (!file.empty() && !server_of(file)) context.warn("no server is running for this site just now");
  std::cout << "Slurmctld(primary) at berth is UP\n";
}

void write_script(Context& context, const Words& words) {
  if (words.size() < 2 || words[0] != "batch_script") throw Refusal("berth writes only a batch_script, of a job's id");
  const auto jobs = context.jobs_of(checked_id(words[1]), {.with_script = true});
  if (jobs.empty() || jobs.front().script.empty())
    throw Refusal("job script retrieval failed: Invalid job id specified, or it is not yours");
  const std::string path = words.size() > 2 ? words[2] : formatted("slurm-{}.sh", words[1]);
  if (path == "-") return void(std::cout << jobs.front().script);
  const Descriptor file(checked(open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666), "write " + path));
  checked(write_all(file.get(), jobs.front().script) ? 0 : -1, "write " + path);
  std::cout << formatted("batch script for job {} written to {}\n", words[1], path);
}

}  // namespace

int scontrol(Context& context, const Words& words) {
  Options options = Options::parse(scontrol_options(), words, Options::Operands::Anywhere);
  const std::string verb = options.operands.empty() ? "" : lowercase(options.operands.front());
  const Words rest(options.operands.begin() + (options.operands.empty() ? 0 : 1), options.operands.end());
  if (verb == "version" || verb == "help") options.set(verb, "");
  if (context.answers_about_itself(options, scontrol_options())) return 0;
  if (verb.size() > 1 && std::string_view("show").starts_with(verb) && !rest.empty()) {
    const auto equals = rest[0].find('=');
    return show(context, rest[0].substr(0, equals),
                equals != std::string::npos ? rest[0].substr(equals + 1) : join(std::span(rest).subspan(1), ","),
                options.has("oneliner"));
  }
  if (verb == "hold" || verb == "uhold")
    hold_jobs(context, named_jobs(context, rest), verb == "uhold");
  else if (verb == "release")
    context.control({.action = Control::Action::Release, .selections = unfinished_among(named_jobs(context, rest))});
  else if (verb == "requeue" || verb == "requeuehold")
    requeue_jobs(context, named_jobs(context, rest), verb == "requeuehold");
  else if (verb == "update")
    update(context, rest);
  else if (verb == "write")
    write_script(context, rest);
  else if (verb == "create" || verb == "delete")
    throw Refusal("a reservation is made with `berth reserve`, and removed with `berth delete reservation NAME`");
  else if (verb == "ping")
    ping(context);
  else
    throw Refusal(formatted(
        "invalid keyword: \"{}\"; berth has show, hold, uhold, release, requeue, requeuehold, update, write and ping",
        verb));
  return 0;
}

}  // namespace berth::slurm
