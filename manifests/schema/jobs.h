#pragma once

// The fields of a Workload, a Job and a JobSet.

#include "manifests/schema/pods.h"

namespace berth::manifests::schema {

inline constexpr auto slice_constraint =
    table("SliceConstraint",
          {{"topology", text, "A level."}, {"size", number, "So many pods stay within one domain of it."}});

inline constexpr auto topology_request =
    table("TopologyRequest",
          {{"required", text, "All pods lie in one domain of this level."},
           {"preferred", text, "They do if that is possible."},
           {"unconstrained", flag, "They may lie anywhere in the topology."},
           {"podSetSliceRequiredTopology", text, "Each slice lies in one domain of this level."},
           {"podSetSliceSize", number, "The pods of a slice."},
           {"podsetSliceRequiredTopologyConstraints", many(slice_constraint), "Slices within slices, widest first."},
           {"podSetGroupName", text, "Joins a leader's pod set to that of its workers."},
           harmless("podIndexLabel", text),
           harmless("subGroupIndexLabel", text),
           harmless("subGroupCount", number)});

inline constexpr auto pod_set =
    table("PodSet", {{"name", text, "Unique in the workload."},
                     {"count", number, "How many pods."},
                     {"minCount", number, "It may start with so few."},
                     {"template", one(pod_template), "What they run."},
                     {"topologyRequest", one(topology_request), "How close together they must be."}});

inline constexpr auto priority_class_ref =
    table("PriorityClassRef", {{"group", text, "kueue.x-k8s.io or scheduling.k8s.io."},
                               {"kind", text, "WorkloadPriorityClass or PriorityClass."},
                               {"name", text, "Of the class."}});

inline constexpr auto workload_spec =
    table("WorkloadSpec", {{"queueName", text, "The LocalQueue that it waits in."},
                           {"podSets", many(pod_set), "1 to 18 groups of like pods, which are admitted together."},
                           {"priority", number, "The higher goes first."},
                           {"priorityClassRef", one(priority_class_ref), "Where its priority comes from."},
                           {"active", flag, "false holds it, and stops it if it runs."},
                           {"maximumExecutionTimeSeconds", number, "Its time limit."},
                           harmless("preemptionGates", objects)});

inline constexpr auto exit_code_requirement = table(
    "ExitCodeRequirement",
    {{"operator", text, "In or NotIn."},
     {"values", numbers, "Exit codes."},
     {"containerName", text, "berth knows only the pod's status, which is that of the first container to fail."}});

inline constexpr auto pod_failure_rule =
    table("PodFailurePolicyRule",
          {{"action", text, "FailJob, FailIndex, Ignore or Count."},
           {"onExitCodes", one(exit_code_requirement), "The pods that it is for."},
           {"onPodConditions", objects,
            "A pod that berth stops never counts, as with Ignore on DisruptionTarget. Any other is warned of."}});

inline constexpr auto pod_failure_policy =
    table("PodFailurePolicy", {{"rules", many(pod_failure_rule), "The first that matches counts."}});

inline constexpr auto success_rule =
    table("SuccessPolicyRule",
          {{"succeededIndexes", text, "Such as 0,2-4."}, {"succeededCount", number, "So many of them are enough."}});

inline constexpr auto job_success_policy =
    table("SuccessPolicy", {{"rules", many(success_rule), "Once one holds, the other pods are stopped."}});

inline constexpr auto job_spec =
    table("JobSpec", {{"template", one(pod_template), "Its pods."},
                      {"parallelism", number, "How many run at once."},
                      {"completions", number, "How many have to succeed."},
                      {"completionMode", text, "Indexed gives each a number, in $JOB_COMPLETION_INDEX."},
                      {"backoffLimit", number, "How many failures are tried again."},
                      {"backoffLimitPerIndex", number, "The same for each index."},
                      {"maxFailedIndexes", number, "With more that have failed for good, it ends at once."},
                      {"podFailurePolicy", one(pod_failure_policy), "What an exit code means."},
                      {"successPolicy", one(job_success_policy), "When an Indexed job has done enough."},
                      {"activeDeadlineSeconds", number, "It fails after running for so long."},
                      {"ttlSecondsAfterFinished", number, "It is deleted, with its logs, so long after its end."},
                      {"suspend", flag, "berth sets it while the job is not admitted. To hold a job, use berth hold."},
                      warned("managedBy", text, "berth runs the job itself"),
                      harmless("podReplacementPolicy", text),
                      harmless("selector", object),
                      harmless("manualSelector", flag)});

inline constexpr auto job_template =
    table("JobTemplateSpec", {{"metadata", one(object_meta), "It can ask for an exclusive-topology."},
                              {"spec", one(job_spec), "Of each replica."}});

inline constexpr auto depends_on =
    table("DependsOn", {{"name", text, "An earlier replicated job."}, {"status", text, "Ready or Complete."}});

inline constexpr auto replicated_job =
    table("ReplicatedJob", {{"name", text, "That of its pod set."},
                            {"replicas", number, "How many such jobs."},
                            {"template", one(job_template), "The job."},
                            {"dependsOn", many(depends_on), "What it waits for before it starts."},
                            {"groupName", text, "For the labels group-name, group-replicas and job-group-index."}});

inline constexpr auto job_set_success_policy =
    table("JobSetSuccessPolicy",
          {{"operator", text, "All or Any."}, {"targetReplicatedJobs", texts, "Those that decide. Empty means all."}});

inline constexpr auto restart_rule = table(
    "FailurePolicyRule", {{"action", text, "FailJobSet, RestartJobSet or RestartJobSetAndIgnoreMaxRestarts."},
                          {"onJobFailureReasons", texts,
                           "Such as BackoffLimitExceeded, DeadlineExceeded or PodFailurePolicy. Empty means all."},
                          {"targetReplicatedJobs", texts, "Empty means all."},
                          warned("onJobFailureMessagePatterns", texts, "a rule that has it never matches"),
                          harmless("name", text)});

inline constexpr auto job_set_failure_policy =
    table("FailurePolicy", {{"maxRestarts", number, "How often all its jobs start over when one has failed."},
                            {"rules", many(restart_rule), "The first that matches counts."},
                            {"restartStrategy", text, "With any, the new pods start once the old ones have stopped."}});

inline constexpr auto startup_policy = table("StartupPolicy", {{"startupPolicyOrder", text, "AnyOrder or InOrder."}});

inline constexpr auto coordinator =
    table("Coordinator",
          {{"replicatedJob", text, "The pod whose node's address is in the label jobset.sigs.k8s.io/coordinator."},
           {"jobIndex", number, "Its replica."},
           {"podIndex", number, "Its index."}});

inline constexpr auto job_set_spec = table(
    "JobSetSpec", {{"replicatedJobs", many(replicated_job), "They get their quota together."},
                   {"successPolicy", one(job_set_success_policy), "When it has succeeded."},
                   {"failurePolicy", one(job_set_failure_policy), "What the failure of a job leads to."},
                   {"startupPolicy", one(startup_policy), "Whether each waits for the one before."},
                   {"coordinator", one(coordinator), "A pod that all others are told of."},
                   {"ttlSecondsAfterFinished", number, "It is deleted, with its logs, so long after its end."},
                   {"suspend", flag, "berth sets it while the job is not admitted. To hold a job, use berth hold."},
                   warned("network", object, no_dns),
                   warned("volumeClaimPolicies", objects, "use a hostPath on a shared file system"),
                   warned("managedBy", text, "berth runs the job itself")});

}  // namespace berth::manifests::schema
