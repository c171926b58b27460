#include "manifests/jobs.h"

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "manifests/definition.h"
#include "manifests/idle_wishes.h"
#include "manifests/job_rules.h"
#include "manifests/pod_template.h"
#include "manifests/schema/jobs.h"
#include "manifests/site_objects.h"
#include "manifests/topology_request.h"

namespace berth::manifests {

using engine::PodTemplate;

namespace {

constexpr std::string_view index_label = "batch.kubernetes.io/job-completion-index";

/// A pod set, and the rules by which its pods are run.
struct Translation {
  Json pod_set;
  Json rules;
};

Json fields_of(const Field& map, std::span<const std::string_view> keys) {
  Json fields = Json::object();
  for (const std::string_view key : keys) {
    if (map[key]) fields[key] = map[key].json();
  }
  return fields;
}

/// `service` is the name below which its pods would have had their DNS names.
Translation translate(const Field& spec, const std::string& name, int replicas, const std::string& service) {
  const bool in_job_set = spec.reading().kind == "JobSet";
  spec.required().expect(schema::job_spec);
  const Field pod = spec["template"].required();
  pod.expect(schema::pod_template);
  const PodTemplate read = read_pod(pod);
  const std::string own_service = pod["spec"]["subdomain"] && pod["spec"]["subdomain"].json().is_string()
                                      ? pod["spec"]["subdomain"].text()
                                      : service;
  warn_of_dns_names(spec, read, own_service);
  if (pod["spec"]["restartPolicy"].optional_text() == "Always") spec.warn("restartPolicy: Always acts as Never");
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
  // So that a fault is reported where the user wrote it.
  spec["podFailurePolicy"].read_copy([&](const Field& policy) {
    read_exit_rules(policy, read, spec["backoffLimitPerIndex"].optional_integer().has_value());
  });
  spec["successPolicy"].read_copy(
      [&](const Field& policy) { read_success_rules(policy, indexed ? spec["completions"].integer() : 0); });
  result.rules.update(fields_of(spec, job_rule_fields));
  return result;
}

void keep_for_show(const Field& job, const Json& unused) {
  job["metadata"]["annotations"].erase(as_posted_key);
  if (!unused.empty()) job["metadata"].map_at("annotations").set(as_posted_key, unused.dump());
}

Translation translate_entry(const Field& entry, const Field& job_set, const std::string& service) {
  entry.expect(schema::replicated_job);
  const Field job = entry["template"].required();
  job.expect(schema::job_template);
  job["metadata"].read_copy(warn_of_idle_template);
  if (job["spec"]["ttlSecondsAfterFinished"]) job.warn("ttlSecondsAfterFinished counts only on the JobSet itself");
  const int replicas = entry.with_default("replicas", 1).integer(0, most_pods);
  Translation part = translate(job["spec"], lowercase(entry["name"].text()), replicas, service);
  for (const Field& each : entry["dependsOn"].items()) each.expect(schema::depends_on);
  part.rules.update(fields_of(entry, named("dependsOn", "groupName")));
  for (const Field& owner : {job_set, job}) {
    if (const Field level = owner["metadata"]["annotations"][own_domain_key])
      part.rules["exclusiveTopology"] = level.text(qualified_name);
  }
  if (part.pod_set.contains("topologyRequest"))
    part.pod_set["topologyRequest"].update(
        {{"subGroupIndexLabel", "jobset.sigs.k8s.io/job-index"}, {"subGroupCount", replicas}});
  return part;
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
      job["metadata"].map_at("annotations").set(gates_key, paused_gate);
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
  Translation only = translate(job["spec"], "main", 1, "");
  keep_for_show(job, fields_of(job["spec"], named("podReplacementPolicy", "managedBy")));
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
  spec.expect(schema::job_set_spec);
  spec["successPolicy"].expect(schema::job_set_success_policy);
  spec["failurePolicy"].expect(schema::job_set_failure_policy);
  spec["startupPolicy"].expect(schema::startup_policy);
  spec["coordinator"].expect(schema::coordinator);
  std::string service = job_set["metadata"]["name"].optional_text();
  spec["network"].read_copy([&](const Field& network) {
    if (network["subdomain"]) service = network["subdomain"].text();
  });
  std::vector<Translation> parts;
  Json unused = fields_of(spec, named("network", "volumeClaimPolicies", "managedBy"));
  for (const Field& entry : spec["replicatedJobs"].items(1, most_pod_sets)) {
    const Translation& part = parts.emplace_back(translate_entry(entry, job_set, service));
    Json job = fields_of(entry["template"], named("metadata"));
    if (Json rest =
            fields_of(entry["template"]["spec"], named("podReplacementPolicy", "managedBy", "ttlSecondsAfterFinished"));
        !rest.empty())
      job["spec"] = std::move(rest);
    if (!job.empty()) unused["templates"][part.pod_set["name"].get<std::string>()] = std::move(job);
  }
  keep_for_show(job_set, unused);
  Json policy = fields_of(spec, job_set_rule_fields);
  rewrite(job_set, "JobSet", std::move(parts), std::move(policy));
}

}  // namespace berth::manifests
