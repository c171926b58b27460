#include "manifests/jobs.h"

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "manifests/definition.h"
#include "manifests/pod_template.h"
#include "manifests/site_objects.h"
#include "manifests/topology_request.h"

namespace berth::manifests {
namespace {

constexpr std::string_view index_label = "batch.kubernetes.io/job-completion-index";

/// A pod set, and the rules by which its pods are run.
struct Translation {
  Json pod_set;
  Json rules;
};

Translation translate(const Field& spec, const std::string& name, int replicas, bool in_job_set) {
  spec.required().expect(
      {"template", "parallelism", "completions", "completionMode", "backoffLimit", "backoffLimitPerIndex",
       "maxFailedIndexes", "activeDeadlineSeconds", "ttlSecondsAfterFinished", "suspend"},
      {"podFailurePolicy", "successPolicy", "podReplacementPolicy", "selector", "manualSelector", "managedBy"});
  const Field pod = spec["template"].required();
  read_pod(pod);
  if (!spec["parallelism"]) spec.with_default("completions", 1);
  const int parallelism = spec.with_default("parallelism", 1).integer(0, most_pods);
  const auto completions = spec["completions"].optional_integer(0);
  const bool indexed = spec.with_default("completionMode", in_job_set ? "Indexed" : "NonIndexed")
                           .one_of(named("NonIndexed", "Indexed")) == 1;
  if (indexed && in_job_set) spec.with_default("completions", parallelism);
  spec["completions"].check(!indexed || spec["completions"], "is required for an Indexed job");
  for (const char* key : {"backoffLimitPerIndex", "maxFailedIndexes"}) {
    spec[key].check(!spec[key].optional_integer(0) || indexed, "needs completionMode: Indexed");
  }
  spec.with_default("backoffLimit", spec["backoffLimitPerIndex"] ? Field::largest_int : 6).integer(0);
  spec["activeDeadlineSeconds"].optional_integer(1);
  spec["ttlSecondsAfterFinished"].optional_integer(0);

  const std::int64_t count = std::int64_t{replicas} * std::min(parallelism, completions.value_or(parallelism));
  Translation result{.pod_set = {{"name", name}, {"count", count}, {"template", pod.json()}},
                     .rules = {{"replicas", replicas}}};
  const Field pod_set(result.pod_set, spec.reading());
  translate_topology_annotations(pod["metadata"]["annotations"], pod_set);
  if (const Field request = pod_set["topologyRequest"]) request.set("podIndexLabel", index_label);
  for (const char* key : {"parallelism", "completions", "completionMode", "backoffLimit", "backoffLimitPerIndex",
                          "maxFailedIndexes", "activeDeadlineSeconds"}) {
    if (spec[key]) result.rules[key] = spec[key].json();
  }
  return result;
}

/// Replaces the job's spec by a Workload's.
void rewrite(const Field& job, std::string_view origin, std::vector<Translation> parts, Json policy) {
  const Field labels = job["metadata"]["labels"];
  Json spec = Json::object();
  if (const Field queue = labels["kueue.x-k8s.io/queue-name"]) spec["queueName"] = queue.text(subdomain);
  if (const Field name = labels["kueue.x-k8s.io/priority-class"]) {
    spec["priorityClassRef"] = {
        {"group", "kueue.x-k8s.io"}, {"kind", "WorkloadPriorityClass"}, {"name", name.text(subdomain)}};
  }
  if (const Field limit = labels["kueue.x-k8s.io/max-exec-time-seconds"])
    spec["maximumExecutionTimeSeconds"] = limit.integer(1);

  policy["origin"] = origin;
  if (const auto ttl = job["spec"]["ttlSecondsAfterFinished"].optional_integer(0))
    policy["ttlSecondsAfterFinished"] = *ttl;
  for (Translation& part : parts) {
    // Without a pod to run, work that is still owed is paused until the job is applied again.
    if (part.rules["parallelism"] == 0 && part.rules.value("completions", 1) > 0) {
      job["metadata"].map_at("annotations").set(gates_key, "berth/parallelism-is-0");
    }
    spec["podSets"].push_back(std::move(part.pod_set));
    policy["jobs"].push_back(std::move(part.rules));
  }
  job["metadata"].map_at("annotations").set(run_policy_key, policy.dump());
  job.json()["spec"] = std::move(spec);
  job.erase("status");
}

}  // namespace

void job_to_workload(const Field& job) {
  expect_spec_and_status(job);
  if (const Field name = job["metadata"]["name"]) name.text_of_length(0, 63);
  Translation only = translate(job["spec"], "main", 1, false);
  if (const Field least = job["metadata"]["annotations"]["kueue.x-k8s.io/job-min-parallelism"]) {
    only.pod_set["minCount"] = least.integer(1, only.pod_set["count"].get<int>() - 1);
  }
  if (const Field follow = job["metadata"]["annotations"]["kueue.x-k8s.io/job-completions-equal-parallelism"];
      follow && annotation_boolean(follow)) {
    follow.check(only.rules["completionMode"] == "Indexed" && only.rules["completions"] == only.rules["parallelism"],
                 "needs an Indexed job whose completions equal its parallelism");
    only.rules["completionsFollowPods"] = true;
  }
  rewrite(job, "Job", {std::move(only)}, Json::object());
}

void job_set_to_workload(const Field& job_set) {
  expect_spec_and_status(job_set);
  const Field spec = job_set["spec"].required();
  spec.expect(
      {"replicatedJobs", "successPolicy", "failurePolicy", "startupPolicy", "suspend", "ttlSecondsAfterFinished"},
      {"network", "coordinator", "volumeClaimPolicies", "managedBy"});
  std::vector<Translation> parts;
  for (const Field& entry : spec["replicatedJobs"].items(1, most_pod_sets)) {
    entry.expect({"name", "replicas", "template", "dependsOn"}, {"groupName"});
    const std::string name = lowercase(entry["name"].text());
    const int replicas = entry.with_default("replicas", 1).integer(0, most_pods);
    Json& pod_set = parts.emplace_back(translate(entry["template"].required()["spec"], name, replicas, true)).pod_set;
    if (const Field earlier = entry["dependsOn"]) parts.back().rules["dependsOn"] = earlier.json();
    if (!pod_set.contains("topologyRequest")) continue;
    pod_set["topologyRequest"].update(
        {{"subGroupIndexLabel", "jobset.sigs.k8s.io/job-index"}, {"subGroupCount", replicas}});
  }
  Json policy = Json::object();
  for (const char* key : {"successPolicy", "failurePolicy", "startupPolicy"}) {
    if (spec[key]) policy[key] = spec[key].json();
  }
  rewrite(job_set, "JobSet", std::move(parts), std::move(policy));
}

}  // namespace berth::manifests
