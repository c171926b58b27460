#include "base/text.h"
#include "manifests/site_objects.h"

namespace berth::manifests {

using namespace engine;

namespace {

constexpr auto gates_that_berth_has = named("ConcurrentAdmission", "TASBalancedPlacement", "DisableWaitForPodsReady");

/// Kueue's other gates. berth behaves as Kueue does by default, whatever they are set to.
constexpr auto other_gates = named(
    "AdmissionFairSharing", "AdmissionGatedBy", "AssignQueueLabelsForPods", "CleanupProvisioningRequestsOnEviction",
    "ConfigurableResourceTransformations", "CustomMetricLabels", "DynamicResourceAllocation",
    "ElasticJobsViaWorkloadSlices", "ElasticJobsViaWorkloadSlicesWithTAS", "ExposeFlavorsInLocalQueue",
    "FailureRecoveryPolicy", "FairSharingPreemptWithinNominal", "FairSharingPrioritizeNonBorrowing",
    "FastQuotaReleaseInPodIntegration", "FlavorFungibility", "FlavorFungibilityImplicitPreferenceDefault",
    "HierarchicalCohorts", "KeepQuotaForProvReqRetry", "LendingLimit", "LocalQueueDefaulting", "LocalQueueMetrics",
    "ManagedJobsNamespaceSelector", "ManagedJobsNamespaceSelectorAlwaysRespected", "ObjectRetentionPolicies",
    "PartialAdmission", "PrioritySortingWithinCohort", "PriorityBoost", "PropagateBatchJobLabelsToWorkload",
    "ProvisioningACC", "QueueVisibility", "QuotaCheckStrategy", "ReclaimablePods", "RemoveFinalizersWithStrictPatch",
    "SanitizePodSets", "SchedulerLongRequeueInterval", "SchedulerTimestampPreemptionBuffer",
    "SchedulingEquivalenceHashing", "ShortWorkloadNames", "SkipFinalizersForPodsSuspendedByParent",
    "SparkApplicationIntegration", "TASFailedNodeReplacement", "TASFailedNodeReplacementFailFast",
    "TASMultiLayerTopology", "TASProfileLeastFreeCapacity", "TASProfileMixed", "TASReplaceNodeOnNodeTaints",
    "TASReplaceNodeOnPodTermination", "TASRespectNodeAffinityPreferred", "TLSOptions", "TopologyAwareScheduling",
    "VisibilityOnDemand", "WorkloadRequestUseMergePatch", "WorkloadResourceRequestsSummary");

std::vector<FairStrategy> read_fair_sharing(const Field& block) {
  if (!block) return {};
  block.expect({"preemptionStrategies"});
  std::vector<FairStrategy> strategies;
  for (const Field& item : block["preemptionStrategies"].items(1, 2)) strategies.push_back(item.choice<FairStrategy>());
  block["preemptionStrategies"].check(strategies.size() == 1 || strategies[0] < strategies[1],
                                      "two strategies must be LessThanOrEqualToFinalShare, then LessThanInitialShare");
  return strategies;
}

Duration duration_or(const Field& field, Duration otherwise) {
  return field && field.duration() != Duration(0) ? field.duration() : otherwise;
}

std::optional<UsageDecay> read_usage_decay(const Field& block) {
  if (!block) return std::nullopt;
  block.expect({"usageHalfLifeTime", "usageSamplingInterval", "resourceWeights"});
  UsageDecay decay;
  decay.half_life = duration_or(block["usageHalfLifeTime"], decay.half_life);
  decay.sampling_interval = duration_or(block["usageSamplingInterval"], decay.sampling_interval);
  for (const auto& [resource, weight] : block["resourceWeights"].entries(&qualified_name)) {
    weight.check((decay.resource_weights[resource] = weight.real()) >= 0, "must not be negative");
  }
  return decay;
}

ResourceRules read_resource_rules(const Field& block) {
  block.expect({"excludeResourcePrefixes", "transformations", "quotaCheckStrategy"}, {"deviceClassMappings"});
  ResourceRules rules{.excluded_prefixes = block["excludeResourcePrefixes"].texts()};
  Distinct inputs;
  for (const Field& item : block["transformations"].items()) {
    item.expect({"input", "strategy", "multiplyBy", "outputs"});
    Transformation rule{.input = inputs.add(item["input"], item["input"].text(qualified_name)),
                        .replace = item.with_default("strategy", "Retain").one_of(named("Retain", "Replace")) == 1,
                        .multiply_by = item["multiplyBy"].optional_text(qualified_name)};
    for (const auto& [resource, factor] : item["outputs"].entries(&qualified_name))
      rule.outputs[resource] = factor.quantity();
    rules.transformations.push_back(std::move(rule));
  }
  if (const Field strategy = block["quotaCheckStrategy"]) {
    rules.ignore_undeclared = strategy.one_of(named("BlockUndeclared", "IgnoreUndeclared")) == 1;
    strategy.check(!rules.ignore_undeclared || rules.excluded_prefixes.empty(),
                   "IgnoreUndeclared cannot be combined with excludeResourcePrefixes");
  }
  return rules;
}

WaitForPodsReady read_readiness(const Field& block) {
  block.expect({"timeout", "recoveryTimeout", "blockAdmission", "requeuingStrategy"});
  WaitForPodsReady rules;
  rules.timeout = duration_or(block["timeout"], rules.timeout);
  rules.recovery_timeout = block["recoveryTimeout"] ? block["recoveryTimeout"].duration() : rules.timeout;
  rules.block_admission = block["blockAdmission"].boolean_or(false);

  const Field requeuing = block["requeuingStrategy"];
  requeuing.expect({"timestamp", "backoffBaseSeconds", "backoffMaxSeconds", "backoffLimitCount"});
  if (const Field time = requeuing["timestamp"])
    rules.requeue_by_eviction_time = time.one_of(named("Eviction", "Creation")) == 0;
  if (const Field base = requeuing["backoffBaseSeconds"]) rules.backoff_base = Seconds(base.integer(0));
  if (const Field most = requeuing["backoffMaxSeconds"]) rules.backoff_max = Seconds(most.integer(0));
  rules.backoff_limit = requeuing["backoffLimitCount"].optional_integer(0);
  return rules;
}

void read_retention(const Field& block, Configuration& configuration) {
  block.expect({"workloads"});
  const Field workloads = block["workloads"];
  workloads.expect({"afterFinished", "afterDeactivatedByKueue"});
  if (const Field after = workloads["afterFinished"]) configuration.retain_finished = after.duration();
  if (const Field after = workloads["afterDeactivatedByKueue"]) configuration.retain_deactivated = after.duration();
}

void read_gates(const Field& gates, Configuration& configuration) {
  for (const auto& [name, value] : gates.entries(nullptr)) {
    const bool on = value.boolean();
    if (name == "ConcurrentAdmission") {
      configuration.concurrent_admission = on;
    } else if (name == "TASBalancedPlacement") {
      configuration.balanced_placement = on;
    } else if (name == "DisableWaitForPodsReady") {
      if (on) configuration.wait_for_pods_ready.reset();
    } else if (contains(other_gates, name) || name.starts_with("MultiKueue")) {
      gates.warn(formatted("the feature gate {} has no effect in berth", name));
    } else {
      std::vector all(gates_that_berth_has.begin(), gates_that_berth_has.end());
      all.insert(all.end(), other_gates.begin(), other_gates.end());
      value.fail(formatted("unknown feature gate{}", suggestion(name, all)));
    }
  }
}

/// In v1beta1 a block counts only if it says `enable: true`.
bool keep_if_enabled(const Field& object, std::string_view key) {
  const bool enabled = object[key]["enable"].boolean_or(false);
  if (enabled) {
    object[key].erase("enable");
  } else {
    object.erase(key);
  }
  return enabled;
}

void upgrade(const Field& object) {
  object.erase("queueVisibility");
  if (keep_if_enabled(object, "fairSharing") && object["fairSharing"]["preemptionStrategies"].items().empty()) {
    for (const std::string_view name : names_of(FairStrategy{}))
      object["fairSharing"].append("preemptionStrategies").assign(name);
  }
  if (keep_if_enabled(object, "waitForPodsReady")) {
    object["waitForPodsReady"].with_default("timeout", "5m");
    object["waitForPodsReady"].with_default("blockAdmission", "true");
  } else {
    object.map_at("featureGates").set("DisableWaitForPodsReady", "true");
  }
}

}  // namespace

Configuration read_configuration(const Field& object) {
  if (object.reading().old_version) upgrade(object);
  object.expect({"apiVersion", "kind", "metadata", "fairSharing", "admissionFairSharing", "resources",
                 "waitForPodsReady", "objectRetentionPolicies", "featureGates"},
                {"manageJobsWithoutQueueName", "namespace", "webhook", "leaderElection", "metrics", "health",
                 "pprofBindAddress", "controller", "tls", "clientConnection", "internalCertManagement",
                 "managedJobsNamespaceSelector", "multiKueue", "visibilityServer", "integrations"});
  Configuration configuration{.fair_strategies = read_fair_sharing(object["fairSharing"]),
                              .admission_fair_sharing = read_usage_decay(object["admissionFairSharing"]),
                              .resources = read_resource_rules(object["resources"]),
                              .wait_for_pods_ready = read_readiness(object["waitForPodsReady"])};
  read_retention(object["objectRetentionPolicies"], configuration);
  read_gates(object["featureGates"], configuration);
  return configuration;
}

}  // namespace berth::manifests
