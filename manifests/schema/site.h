#pragma once

// The fields of the objects that describe a site.

#include "manifests/schema/pods.h"

namespace berth::manifests::schema {

inline constexpr auto taint =
    table("Taint", {{"key", text, "What a toleration names."},
                    {"value", text, "May be empty."},
                    {"effect", text, "NoSchedule keeps pods away, and NoExecute also stops those that run."},
                    harmless("timeAdded", text)});

inline constexpr auto node_spec =
    table("NodeSpec", {{"taints", many(taint), "They keep away the pods that do not tolerate them."},
                       {"unschedulable", flag, "It takes no more pods."},
                       warned("podCIDR", text),
                       warned("podCIDRs", texts),
                       warned("providerID", text),
                       warned("configSource", object),
                       warned("externalID", text)});

inline constexpr auto limit_range_item =
    table("LimitRangeItem", {{"type", text, "Container or Pod."},
                             {"default", amount_map, "The limits of a container that gives none."},
                             {"defaultRequest", amount_map, "The requests of a container that gives neither."},
                             {"min", amount_map, "A job that asks for less is refused."},
                             {"max", amount_map, "A job that asks for more is refused."},
                             warned("maxLimitRequestRatio", amount_map)});

inline constexpr auto limit_range_spec =
    table("LimitRangeSpec", {{"limits", many(limit_range_item), "For the manifests of its namespace."}});

inline constexpr auto config_map =
    table("ConfigMap", {harmless("apiVersion", text),
                        harmless("kind", text),
                        harmless("metadata", one(object_meta)),
                        {"data", text_map, "The values that env and envFrom can name."},
                        {"immutable", flag, "Its data cannot change."},
                        warned("binaryData", text_map, "berth reads a ConfigMap only for variables")});

inline constexpr auto priority_class =
    table("PriorityClass", {harmless("apiVersion", text),
                            harmless("kind", text),
                            harmless("metadata", one(object_meta)),
                            {"value", number, "The priority of the jobs that name it from now on."},
                            {"globalDefault", flag, "Jobs that name no class get this one."},
                            {"preemptionPolicy", text, "Never is warned of: a ClusterQueue says who may preempt."},
                            harmless("description", text)});

inline constexpr auto workload_priority_class =
    table("WorkloadPriorityClass", {harmless("apiVersion", text),
                                    harmless("kind", text),
                                    harmless("metadata", one(object_meta)),
                                    {"value", number, "The priority of all workloads that name it."},
                                    harmless("description", text)});

inline constexpr auto topology_level =
    table("TopologyLevel", {{"nodeLabel", text, "Nodes with the same value lie in one domain."}});
inline constexpr auto topology_spec =
    table("TopologySpec", {{"levels", many(topology_level), "1 to 16, widest first."}});

inline constexpr auto flavor_spec =
    table("ResourceFlavorSpec", {{"nodeLabels", text_map, "The nodes that it stands for."},
                                 {"nodeTaints", many(taint), "Only pods that tolerate these can use it."},
                                 {"tolerations", many(toleration), "Added to its pods."},
                                 {"topologyName", text, "The Topology in which its pods are placed."}});

inline constexpr auto admission_check_spec =
    table("AdmissionCheckSpec",
          {{"controllerName", text, "Who answers: berth/manual, berth/command, or a program of your own."},
           {"parameters", object, "For that program: an apiGroup, a kind and a name."}});

inline constexpr auto resource_quota =
    table("ResourceQuota", {{"name", text, "The resource."},
                            {"nominalQuota", amount, "What it owns."},
                            {"borrowingLimit", amount, "The most that it borrows from its cohort."},
                            {"lendingLimit", amount, "The most that it lends."}});

inline constexpr auto flavor_quotas =
    table("FlavorQuotas", {{"name", text, "Of a ResourceFlavor."},
                           {"resources", many(resource_quota), "One for each covered resource, in their order."}});

inline constexpr auto resource_group =
    table("ResourceGroup", {{"coveredResources", texts, "A pod gets all of these in one flavor."},
                            {"flavors", many(flavor_quotas), "They are tried in this order."}});

inline constexpr auto fair_sharing =
    table("FairSharing", {{"weight", amount, "Its part of what is shared, against the others'."}});

inline constexpr auto cohort_spec =
    table("CohortSpec", {{"parentName", text, "The cohort above it."},
                         {"resourceGroups", many(resource_group), "Quota of its own, which its members can borrow."},
                         {"fairSharing", one(fair_sharing), "Its weight."}});

inline constexpr auto flavor_fungibility = table(
    "FlavorFungibility",
    {{"whenCanBorrow", text, "MayStopSearch takes a flavor in which it must borrow; TryNextFlavor looks further."},
     {"whenCanPreempt", text, "The same for a flavor in which it must preempt."},
     {"preference", text, "BorrowingOverPreemption or PreemptionOverBorrowing."}});

inline constexpr auto borrow_within_cohort =
    table("BorrowWithinCohort", {{"policy", text, "Never or LowerPriority."},
                                 {"maxPriorityThreshold", number, "Only workloads up to this priority."}});

inline constexpr auto preemption =
    table("ClusterQueuePreemption",
          {{"withinClusterQueue", text, "Never, LowerPriority or LowerOrNewerEqualPriority."},
           {"reclaimWithinCohort", text, "Whom it stops to get back what it has lent: Never, LowerPriority or Any."},
           {"borrowWithinCohort", one(borrow_within_cohort), "Whom it stops in order to borrow."},
           {"minimumRunSeconds", number, "None of its workloads is preempted sooner."}});

inline constexpr auto check_rule =
    table("AdmissionCheckRule", {{"name", text, "Of an AdmissionCheck."}, {"onFlavors", texts, "Empty means all."}});
inline constexpr auto checks_strategy =
    table("AdmissionChecksStrategy", {{"admissionChecks", many(check_rule), "All must say Ready."}});

inline constexpr auto admission_scope = table(
    "AdmissionScope",
    {{"admissionMode", text, "UsageBasedAdmissionFairSharing lets the LocalQueue that has used least go first."}});

inline constexpr auto explicit_option = table(
    "ExplicitVariant", {{"name", text, "Of the option."},
                        {"allowedResourceFlavors", texts, "The flavors that it may use."},
                        {"createDelaySeconds", number, "It is not tried sooner."},
                        {"maxDeleteDelaySeconds", number, "It is given up so long after another option has started."}});

inline constexpr auto migration_constraints =
    table("MigrationConstraints",
          {{"lastAcceptableFlavorName", text, "The worst flavor worth moving to."},
           {"minTargetExplicitVariant", text, "The worst option worth moving to."},
           {"explicitVariants", many(explicit_option), "Best first. Without them, each flavor is an option."}});

inline constexpr auto migration = table(
    "Migration",
    {{"mode", text, "TryPreferredFlavors moves a running workload to a better option; RetainFirstAdmission does not."},
     {"constraints", one(migration_constraints), "The options, and which are worth a move."}});

inline constexpr auto option_policy =
    table("ConcurrentAdmissionPolicy", {{"migration", one(migration), "What happens once one option has started."}});

inline constexpr auto user_exception = table("UserException", {{"user", text, "Whom it is for."},
                                                               {"maxRunning", number, "In place of the usual."},
                                                               {"maxSubmitted", number, "In place of the usual."},
                                                               {"maxResources", amount_map, "In place of the usual."}});

inline constexpr auto per_user =
    table("PerUser", {{"maxRunning", number, "Workloads of one user that hold quota."},
                      {"maxSubmitted", number, "Unfinished workloads of one user."},
                      {"maxResources", amount_map, "What one user holds at once."},
                      {"exceptions", many(user_exception), "Other limits for some users."},
                      {"order", text, "FIFO, or LeastUsage to let the user who has used least go first."},
                      {"usageHalfLife", text, "How fast past use is forgotten."}});

inline constexpr auto cluster_queue_spec =
    table("ClusterQueueSpec",
          {{"resourceGroups", many(resource_group), "Its quotas."},
           {"cohortName", text, "The queues of a cohort lend each other what they do not use."},
           {"namespaceSelector", one(label_selector), "Who may use it. {} selects all, and without it nobody may."},
           {"queueingStrategy", text, "BestEffortFIFO, StrictFIFO or Backfill."},
           {"promiseScope", text, "Whom Backfill keeps from delaying its first workload: Queue or Site."},
           {"flavorFungibility", one(flavor_fungibility), "When to settle for a flavor."},
           {"preemption", one(preemption), "Whom its workloads may stop."},
           {"fairSharing", one(fair_sharing), "Its weight in its cohort."},
           {"admissionScope", one(admission_scope), "Fairness among its LocalQueues."},
           {"admissionChecksStrategy", one(checks_strategy), "What must approve a workload before it starts."},
           {"concurrentAdmissionPolicy", one(option_policy), "A workload tries for several flavors at once."},
           {"stopPolicy", text, "None; Hold admits no more; HoldAndDrain also stops those that run."},
           {"defaultExecutionTimeSeconds", number, "The time limit of a workload that gives none."},
           {"maximumExecutionTimeSeconds", number, "The longest time limit."},
           {"maximumGracePeriodSeconds", number, "The longest grace period."},
           {"requeueOnEviction", flag, "Whether an evicted job runs again even if it exits with 0."},
           {"defaultMemoryPerCpu", amount, "For pods that ask for no memory."},
           {"perUser", one(per_user), "Limits for each user."}});

inline constexpr auto local_queue_spec =
    table("LocalQueueSpec", {{"clusterQueue", text, "Where its workloads get their quota."},
                             {"stopPolicy", text, "None; Hold admits no more; HoldAndDrain also stops those that run."},
                             {"fairSharing", one(fair_sharing), "Its weight in its ClusterQueue."}});

inline constexpr auto budget_spec =
    table("BudgetSpec", {{"hours", amount_map, "By resource."},
                         {"clusterQueues", texts, "Empty means all."},
                         {"users", texts, "Empty means all."},
                         {"eachUser", flag, "Each has so many hours, and not all together."},
                         {"period", text, "How often it is renewed."},
                         {"from", text, "With until, in place of a period."},
                         {"until", text, "Its end."}});

inline constexpr auto node_reservation_spec =
    table("NodeReservationSpec", {{"nodes", texts, "By name."},
                                  {"nodeSelector", text_map, "Or by their labels."},
                                  {"from", text, "Its beginning."},
                                  {"until", text, "Its end."},
                                  {"users", texts, "Who may run there meanwhile; a group begins with @."},
                                  {"reason", text, "Shown to those who wait."}});

inline constexpr auto hook_spec = table("HookSpec", {{"when", text, "BeforePod, AfterPod, NodeHealth or Event."},
                                                     {"command", texts, "The program and its arguments."},
                                                     {"timeoutSeconds", number, "After which it has failed."},
                                                     {"everySeconds", number, "For NodeHealth."},
                                                     {"onFailure", text, "For NodeHealth: Cordon or Drain."},
                                                     {"kinds", texts, "For Event: the objects that it hears of."},
                                                     {"actions", texts, "For Event: what it hears of."}});

}  // namespace berth::manifests::schema
