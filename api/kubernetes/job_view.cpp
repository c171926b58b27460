#include "api/kubernetes/job_view.h"

#include "base/index_list.h"
#include "base/pod_fields.h"
#include "manifests/definition.h"
#include "manifests/jobs.h"

namespace berth::api::kubernetes {

using namespace engine;

namespace {

Json annotation_json(const Workload& workload, std::string_view key) {
  const std::string* text = lookup(workload.spec.definition->annotations, key);
  const Json parsed = text ? Json::parse(*text, nullptr, false) : Json();
  return parsed.is_object() ? parsed : Json::object();
}

void copy_fields(const Json& from, std::span<const std::string_view> keys, Json& to) {
  for (const std::string_view key : keys) {
    if (from.contains(key)) to[key] = from[key];
  }
}

void add_job_spec(const Json& rules, const Json& pod_set, Json& spec) {
  copy_fields(rules, manifests::job_rule_fields, spec);
  spec["template"] = pod_set["template"];
}

Json spec_as_posted(const WorkloadFacts& facts) {
  const Json policy = annotation_json(facts.workload, manifests::run_policy_key);
  const Json& pod_sets = facts.object["spec"]["podSets"];
  Json spec = annotation_json(facts.workload, manifests::as_posted_key);
  copy_fields(policy, named("ttlSecondsAfterFinished"), spec);
  spec["suspend"] = !facts.workload.finished() && (!facts.workload.admitted() || facts.workload.evicted());
  if (facts.workload.spec.definition->run.origin == Origin::Job) {
    add_job_spec(policy["jobs"][0], pod_sets[0], spec);
    spec["selector"]["matchLabels"][name_of(ControllerKey::JobUid)] = facts.workload.uid;
    return spec;
  }
  copy_fields(policy, manifests::job_set_rule_fields, spec);
  for (std::size_t i = 0; i < pod_sets.size(); ++i) {
    const std::string name = pod_sets[i]["name"];
    const Json& unused = value_at(spec, "/templates/" + name);
    Json entry{{"name", name}, {"template", unused.is_object() ? unused : Json::object()}};
    copy_fields(policy["jobs"][i], named("replicas", "dependsOn", "groupName"), entry);
    add_job_spec(policy["jobs"][i], pod_sets[i], entry["template"]["spec"]);
    spec["replicatedJobs"].push_back(std::move(entry));
  }
  spec.erase("templates");
  return spec;
}

Json metadata_as_posted(const Json& workload) {
  Json metadata = workload["metadata"];
  Json& annotations = metadata["annotations"];
  annotations.erase(manifests::run_policy_key);
  annotations.erase(manifests::as_posted_key);
  if (annotations.value(manifests::gates_key, "") == manifests::paused_gate) annotations.erase(manifests::gates_key);
  if (annotations.empty()) metadata.erase("annotations");
  return metadata;
}

/// With the time, reason and message of one of the Workload's own.
Json condition_like(const Json& workload, std::string_view own_type, std::string_view type, bool holds) {
  Json made{{"reason", "Pending"}, {"lastTransitionTime", workload["metadata"]["creationTimestamp"]}};
  for (const Json& each : value_at(workload, "/status/conditions")) made = each["type"] == own_type ? each : made;
  made.update({{"type", type}, {"status", holds ? "True" : "False"}});
  return made;
}

Json conditions_of(const WorkloadFacts& facts, bool is_suspended) {
  const Workload& workload = facts.workload;
  const std::string_view cause = !is_suspended        ? condition::admitted
                                 : workload.evicted() ? condition::evicted
                                                      : condition::quota_reserved;
  Json all = Json::array({condition_like(facts.object, cause, "Suspended", is_suspended)});
  if (!workload.finished()) return all;
  const bool is_job = workload.spec.definition->run.origin == Origin::Job;
  const bool has_succeeded = workload.state() == WorkloadState::Succeeded;
  if (is_job)
    all.push_back(condition_like(facts.object, condition::finished,
                                 has_succeeded ? "SuccessCriteriaMet" : "FailureTarget", true));
  all.push_back(condition_like(facts.object, condition::finished,
                               !has_succeeded ? "Failed"
                               : is_job       ? "Complete"
                                              : "Completed",
                               true));
  return all;
}

struct PodCounts {
  int active = 0;
  int ready = 0;
  int failed = 0;
  std::vector<int> succeeded;  ///< Their tasks.

  void add(const TaskRuns& task) {
    active += task.state() <= PodState::Running ? 1 : 0;
    ready += task.state() == PodState::Running ? 1 : 0;
    failed += static_cast<int>(std::ranges::count(task.runs, name_of(PodState::Failed), &PodRecord::state));
    if (task.state() == PodState::Succeeded) succeeded.push_back(task.latest().task);
  }
};

void add_job_status(const WorkloadFacts& facts, Item& item) {
  PodCounts counts;
  for (const TaskRuns& task : facts.tasks) counts.add(task);
  const TaskRules& rules = facts.workload.spec.definition->run.tasks.front();
  Json& status = item.object["status"];
  status["ready"] = counts.ready;
  for (const auto& [key, count] :
       {std::pair("active", counts.active), {"failed", counts.failed}, {"succeeded", counts.succeeded.size()}}) {
    if (count > 0) status[key] = count;
  }
  if (rules.indexed && !counts.succeeded.empty()) status["completedIndexes"] = index_list(counts.succeeded);
  if (const auto& start = facts.workload.status.history.first_admitted_at) status["startTime"] = format_time(*start);
  const Condition* end = facts.workload.status.conditions.if_true(condition::finished);
  if (facts.workload.state() == WorkloadState::Succeeded) status["completionTime"] = format_time(end->since);
  const std::string wanted = text_at(item.object, "/spec/completions");
  item.cells.push_back({"Completions", formatted("{}/{}", counts.succeeded.size(), wanted.empty() ? "1" : wanted)});
  item.cells.push_back({"Duration", elapsed(status.value("startTime", ""), end ? format_time(end->since) : "")});
}

Json replicated_job_status(const WorkloadFacts& facts, std::size_t pod_set, bool is_suspended) {
  const TaskRules& rules = facts.workload.spec.definition->run.tasks[pod_set];
  const PodSet& source = facts.workload.pod_sets()[pod_set];
  const int size = std::max(1, rules.completions.value_or(source.count / std::max(1, rules.replicas)));
  std::map<int, PodCounts> replicas;
  for (const TaskRuns& task : facts.tasks) {
    if (task.pod_set == pod_set) replicas[task.latest().task / size].add(task);
  }
  const auto count = [&](const auto& holds) {
    return std::ranges::count_if(replicas, [&](const auto& each) { return holds(each.second); });
  };
  const auto is_done = [&](const PodCounts& pods) {
    return std::ssize(pods.succeeded) >= (rules.completions ? size : 1);
  };
  const bool has_failed = facts.workload.state() == WorkloadState::Failed;
  return {{"name", source.name},
          {"active", count([](const PodCounts& pods) { return pods.active > 0; })},
          {"ready", count([](const PodCounts& pods) { return pods.ready > 0 && pods.ready == pods.active; })},
          {"succeeded", count(is_done)},
          {"failed", count([&](const PodCounts& pods) { return has_failed && pods.failed > 0 && !is_done(pods); })},
          {"suspended", is_suspended ? rules.replicas : 0}};
}

void add_job_set_status(const WorkloadFacts& facts, Item& item) {
  const RunStatus& run = facts.workload.status.run;
  Json& status = item.object["status"];
  status.update({{"restarts", run.restarts}, {"restartsCountTowardsMax", run.restarts - run.uncounted_restarts}});
  if (facts.workload.finished()) status["terminalState"] = status["conditions"].back()["type"];
  for (std::size_t i = 0; i < facts.workload.pod_sets().size(); ++i)
    status["replicatedJobsStatus"].push_back(replicated_job_status(facts, i, item.object["spec"]["suspend"]));
  item.cells.push_back({"Restarts", cat(run.restarts)});
}

}  // namespace

Item job_item(const WorkloadFacts& facts, std::string_view version) {
  const Workload& workload = facts.workload;
  const Origin origin = workload.spec.definition->run.origin;
  Item item{.object = {{"apiVersion", version},
                       {"kind", name_of(origin)},
                       {"metadata", metadata_as_posted(facts.object)},
                       {"spec", spec_as_posted(facts)}}};
  const bool is_suspended = item.object["spec"]["suspend"];
  const Json& conditions = item.object["status"]["conditions"] = conditions_of(facts, is_suspended);
  item.cells.push_back(
      {"Status", workload.finished() || is_suspended ? conditions.back()["type"].get<std::string>() : "Running"});
  (origin == Origin::Job ? add_job_status : add_job_set_status)(facts, item);
  item.cells.push_back({"Queue", workload.spec.queue, true});
  item.cells.push_back({"Reason", std::string(workload.reason()), true});
  return item;
}

}  // namespace berth::api::kubernetes
