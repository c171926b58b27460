#include "manifests/run_policy.h"

#include <nlohmann/json.hpp>

#include "base/digest.h"
#include "base/resource_limits.h"
#include "base/text.h"
#include "base/vocabulary.h"
#include "manifests/definition.h"
#include "manifests/job_rules.h"

namespace berth::manifests {

using namespace engine;

namespace {

void give_own_domains(const Field& level, int replicas, PodSet& pod_set) {
  const int width = pod_set.count / std::max(1, replicas);
  TopologyRequest& request = pod_set.topology;
  if (width == 0) return;
  if (!request.group.empty() || width % request.slice_size() != 0)
    return level.warn(
        "exclusive-topology is not acted on in a pod set group, nor with slices that are larger than a replica");
  request.own_domain = {.level = level.text(qualified_name), .size = width};
  pod_set.signature =
      Digest().number(pod_set.signature).word(level.text()).number(static_cast<std::uint64_t>(width)).value();
}

TaskRules read_task_rules(const Field& job, PodSet& pod_set) {
  TaskRules rules{.replicas = job["replicas"].integer(0, most_pods),
                  .completions = job["completions"].optional_integer(0),
                  .indexed = job["completionMode"].optional_text() == "Indexed",
                  .failures_per_replica = job["backoffLimit"].optional_integer(0),
                  .retries_per_task = job["backoffLimitPerIndex"].optional_integer(0),
                  .failed_tasks_allowed = job["maxFailedIndexes"].optional_integer(0)};
  rules.one_success_suffices = !rules.completions;
  if (job["completionsFollowPods"].boolean_or(false)) rules.completions.reset();
  if (const Field deadline = job["activeDeadlineSeconds"]) rules.deadline = Seconds(deadline.integer(1));
  job["replicas"].check(rules.replicas == 0 ? pod_set.count == 0 : pod_set.count % rules.replicas == 0,
                        "must divide the pod set's count");
  job["completions"].check(std::int64_t{rules.replicas} * rules.completions.value_or(0) < Field::largest_int,
                           "times replicas must fit in 31 bits");
  rules.exit_rules = read_exit_rules(job["podFailurePolicy"], pod_set.pod, rules.retries_per_task.has_value());
  rules.success_rules =
      read_success_rules(job["successPolicy"], rules.indexed ? job["completions"].optional_integer().value_or(0) : 0);
  if (const Field group = job["groupName"]) rules.group = group.text(label_value);
  if (const Field level = job["exclusiveTopology"]) give_own_domains(level, rules.replicas, pod_set);
  return rules;
}

void read_job_set_rules(const Field& policy, const std::vector<PodSet>& pod_sets, RunPolicy& read) {
  read.restarts_allowed = policy["failurePolicy"]["maxRestarts"].optional_integer(0).value_or(0);
  const Field success = policy["successPolicy"];
  if (const Field how = success["operator"]) read.any_replica_suffices = how.one_of(named("All", "Any")) == 1;
  const auto targets = success["targetReplicatedJobs"].items();
  for (TaskRules& rules : read.tasks) rules.decides_success = targets.empty();
  for (const Field& target : targets)
    read.tasks[read_replicated_job(target, pod_sets, "successPolicy")].decides_success = true;
  policy["failurePolicy"]["rules"].read_copy(
      [&](const Field& rules) { read.restart_rules = read_restart_rules(rules, pod_sets); });
  if (const Field pod = policy["coordinator"]) {
    const std::size_t pod_set = read_replicated_job(pod["replicatedJob"], pod_sets, "coordinator");
    const TaskRules& rules = read.tasks[pod_set];
    const int size = rules.completions.value_or(1);
    const int replica = pod["jobIndex"].optional_integer(0).value_or(0);
    const int index = pod["podIndex"].optional_integer(0).value_or(0);
    pod.check(replica < rules.replicas && index < size, "coordinator: there is no such pod");
    read.coordinator = {pod_set, replica * size + index};
  }
}

void read_start_order(const Field& policy, const std::vector<PodSet>& pod_sets, RunPolicy& read) {
  const bool in_order = policy["startupPolicy"]["startupPolicyOrder"].optional_text() == "InOrder";
  const auto jobs = policy["jobs"].items();
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    if (in_order && i > 0) read.tasks[i].prerequisites.push_back({i - 1});
    for (const Field& item : jobs[i]["dependsOn"].items()) {
      const auto earlier = static_cast<std::size_t>(
          std::ranges::find(pod_sets, lowercase(item["name"].text()), &PodSet::name) - pod_sets.begin());
      item.check(earlier < i, formatted("dependsOn: {} is not an earlier replicated job", item["name"].text()));
      read.tasks[i].prerequisites.push_back(
          {.pod_set = earlier, .must_complete = item["status"].one_of(named("Ready", "Complete")) == 1});
    }
  }
}

void read_ties(const Field& policy, RunPolicy& read) {
  for (const Field& item : policy["after"].items())
    read.after.push_back({.name = item["name"].text(),
                          .on = item["on"].choice<Job::After::On>(),
                          .each_task = item["eachTask"].boolean_or(false)});
  read.after_any_one = policy["afterAnyOne"].boolean_or(false);
  read.singleton = policy["singleton"].boolean_or(false);
  read.waits_in_vain = policy["waitsInVain"].boolean_or(false);
}

void read_manner(const Field& policy, RunPolicy& read) {
  if (const Field interaction = policy["interaction"]) read.interaction = interaction.choice<Interaction>();
  if (const Field slurm = policy["slurm"]) read.slurm = slurm.choice<Job::Slurm>();
  read.starts_afresh = policy["startsAfresh"].boolean_or(false);
  read.input_file = policy["input"].optional_text();
  read.truncates_output = policy["truncate"].boolean_or(false);
  read.fallback_directory = policy["fallbackDirectory"].optional_text();
  for (const auto& [name, value] : policy["notes"].entries(nullptr)) read.notes[name] = value.text();
}

RunPolicy read_rules(const Field& policy, std::vector<PodSet>& pod_sets) {
  RunPolicy read{.origin = policy["origin"].choice<Origin>(),
                 .env_file = policy["envFile"].optional_text(),
                 .script = policy["script"].optional_text(),
                 .output_file = policy["output"].optional_text(),
                 .error_file = policy["error"].optional_text()};
  for (const auto& [name, value] : policy["environment"].entries(nullptr)) read.base_environment[name] = value.text();
  if (const Field umask = policy["umask"]) read.umask = umask.integer(0, 0777);
  for (const auto& [name, value] : policy["limits"].entries(nullptr)) {
    const auto most = parse_integer(value.text());
    value.check(find_by(resource_limits, &ResourceLimit::name, name) != nullptr, "is not the name of a limit");
    value.check(most >= -1, "must be a number, or -1 for no limit");
    read.soft_limits[name] = most.value();
  }
  read_ties(policy, read);
  read_manner(policy, read);
  if (const Field ttl = policy["ttlSecondsAfterFinished"]) read.keep_when_finished = Seconds(ttl.integer(0));
  if (const Field array = policy["array"]) {
    read.array = {.name = array["name"].text(subdomain),
                  .uid = array["uid"].text(uid_text),
                  .most_at_once = array["mostAtOnce"].optional_integer(1)};
  }
  if (!read.keeps_progress()) {
    read.tasks.assign(pod_sets.size(), {.retries_per_task = policy["retries"].optional_integer(0).value_or(0)});
    return read;
  }
  const auto jobs = policy["jobs"].items(pod_sets.size(), pod_sets.size());
  for (std::size_t i = 0; i < jobs.size(); ++i) read.tasks.push_back(read_task_rules(jobs[i], pod_sets[i]));
  read_job_set_rules(policy, pod_sets, read);
  read_start_order(policy, pod_sets, read);
  return read;
}

}  // namespace

RunPolicy read_run_policy(const Field& annotation, std::vector<PodSet>& pod_sets) {
  if (!annotation) return {.tasks = std::vector<TaskRules>(pod_sets.size())};
  Json policy = Json::parse(annotation.text(), nullptr, false);
  annotation.check(policy.is_object(), "must be a JSON map");
  try {
    return read_rules(Field(policy, annotation.reading()), pod_sets);
  } catch (const FieldError& error) {
    annotation.fail(cat(error.key, error.key.empty() ? "" : ": ", error.message));
  }
}

}  // namespace berth::manifests
