// The text of every reason that `why` can give.

#include "tests/support/test_site.h"

namespace berth::testing {
namespace {

struct WhyTest : SiteTest {
  /// The reason and the summary, then a line for each detail.
  std::string why(const std::string& name) {
    const Explanation given = database().why({name});
    return cat(given.reason, ": ", given.summary, given.details.empty() ? "" : "\n", join(given.details, "\n"));
  }
  std::string headline(const std::string& name) { return split(why(name), '\n').front(); }

  static std::string site(const std::string& more = "") {
    return object("ResourceFlavor", "f") + queue("q", "f=4", more);
  }
  static std::string annotated(const std::string& name, const std::string& annotation) {
    return workload(cat(name, ", annotations: {", annotation, "}"), "q", 1);
  }
};
INSTANTIATE_TEST_SUITE_P(, WhyTest, ::testing::Bool());

TEST_P(WhyTest, QuotaThatOthersHold) {
  run(site("cohortName: lab") + queue("p", "f=1", "cohortName: lab") +
      workload("ours", "q", 1, "maximumExecutionTimeSeconds: 60") +
      workload("theirs", "p", 3, "maximumExecutionTimeSeconds: 600"));
  run(workload("a", "q", 4) + workload("b", "q", 4));
  EXPECT_EQ(why("b"), R"(WaitingForQuota: too little quota is free
it is number 2 of 2 in ClusterQueue q
flavor f: it needs 4 cpu, and the queue has 1 free; held by default/theirs (3, in p), default/ours (1)
its ClusterQueue does not preempt
time limits will free its room by 2030-01-01T00:10:30Z, unless others take it first)");
  const Explanation figures = database().why({"b"});
  EXPECT_EQ(figures.shortfalls.at(0).holders.at(0).cluster_queue, "p");
  EXPECT_EQ(figures.can_ever_fit, true);
}

TEST_P(WhyTest, ItCanNeverFit) {
  run(site() + workload("a", "q", 5) + annotated("b", "kueue.x-k8s.io/workload-allowed-resource-flavors: g") +
      gang("c", "q", 1, "required: rack") +
      object("Workload", "d",
             "queueName: q, podSets: [{template: {spec: {containers: [{resources: {requests: {memory: 1Gi}}}]}}}]"));
  EXPECT_EQ(why("a"), R"(ExceedsMaxQuota: it asks for more than its queue can ever have
it is number 1 of 4 in ClusterQueue q
flavor f: it needs 5 cpu, and the queue can never have more than 4
it can never fit the site as it is)");
  EXPECT_EQ(database().why({"a"}).can_ever_fit, false);
  EXPECT_EQ(headline("b"), "NoMatchingFlavor: no flavor of its queue suits its pods");
  EXPECT_THAT(why("b"), HasSubstr("flavor f is not among the flavors that it may use"));
  EXPECT_THAT(why("c"), HasSubstr("flavor f has no topology"));
  EXPECT_THAT(why("d"), HasSubstr("it needs 1Gi memory for each pod, and ClusterQueue q has no quota for memory"));
}

std::string picky(const std::string& name, int pods, const std::string& pod, const std::string& request) {
  return object("Workload", name,
                cat("queueName: q, podSets: [{count: ", pods, ", topologyRequest: {", request, "}, template: {spec: {",
                    pod, ", containers: [{resources: {requests: {cpu: 1}}}]}}}]"));
}

TEST_P(WhyTest, FlavorsThatDoNotSuit) {
  run(rack_flavor() + object("ResourceFlavor", "spot", "nodeTaints: [{key: spot, effect: NoSchedule}]") +
      object("ResourceFlavor", "arm", "nodeLabels: {arch: arm}") + queue("q", "racks=4 spot=4 arm=4") +
      picky("a", 1, "nodeSelector: {arch: x86}", "") + gang("b", "q", 1, "required: row"));
  EXPECT_THAT(why("a"), HasSubstr(R"(flavor racks has a topology, and the pods ask for none
flavor spot has a taint that the pods do not tolerate
flavor arm has labels that the pods' selector or affinity rules out)"));
  EXPECT_THAT(why("b"), HasSubstr("flavor racks has a topology without the level that the pods ask for"));
}

TEST_P(WhyTest, NodesThatAreInUseOrExcluded) {
  run(rack_flavor() + queue("q", "racks=99") + gang("none", "q", 1, ""));
  EXPECT_THAT(why("none"), HasSubstr("flavor racks: it has no usable node"));
  remove("wl", "none");
  run(node("b/r1/h1", 4) + node("b/r2/h2", 4, "spec: {taints: [{key: bad, effect: NoSchedule}]}") +
      node("b/r2/h3", 4, "spec: {unschedulable: true}") +
      node("b/r2/h4", 4, "conditions: [{type: Ready, status: 'False'}]") + node("b/r3/h5", 1) +
      gang("holder", "q", 2, "required: rack") + gang("a", "q", 3, "required: rack") +
      picky("b", 2, "nodeSelector: {rack: r3}", "podSetSliceRequiredTopology: rack, podSetSliceSize: 2"));
  EXPECT_EQ(why("a"), R"(WaitingForQuota: the nodes have no room for it now
it is number 1 of 2 in ClusterQueue q
flavor racks: the best rack, b/r1, has room for 2 of 3 pods; in use by default/holder; 1 node excluded by a cordon; )"
                      R"(1 node excluded by not being ready; 1 node excluded by the taint bad
its ClusterQueue does not preempt
no start can be guaranteed, because default/holder has no time limit)");
  EXPECT_EQ(headline("b"), "TopologyPlacementFailed: even empty nodes offer no placement");
  EXPECT_THAT(why("b"), HasSubstr("all nodes together have room for 0 of 1 slice of 2, even when empty"));
  EXPECT_EQ(database().why({"b"}).misfits.at(0).excluded.at("its nodeSelector"), 1);
}

TEST_P(WhyTest, ItKnowsWhatTheNextCycleWillDo) {
  apply(site() + workload("a", "q", 2) + workload("b", "q", 2) + workload("c", "q", 2));
  const std::string before = database().export_all();
  EXPECT_EQ(why("b"), "PendingEvaluation: it fits now, and waits for the next cycle");
  EXPECT_EQ(headline("c"), "WaitingForQuota: too little quota is free");
  EXPECT_EQ(database().export_all(), before);
}

TEST_P(WhyTest, Preemption) {
  run(site("preemption: {withinClusterQueue: LowerPriority}") + workload("low", "q", 2) +
      workload("high", "q", 2, "priority: 9"));
  apply(workload("a", "q", 2, "priority: 1"));
  EXPECT_THAT(why("a"), HasSubstr("\ndefault/low would be preempted"));
  cycle();
  EXPECT_EQ(headline("a"), "WaitingForPreemptedWorkloads: it fits once 1 workload has stopped");
  EXPECT_THAT(why("a"), HasSubstr("\ndefault/low is stopping\ntime limits will free its room by 2030-01-01T00:00:30Z"));
  EXPECT_EQ(why("low"),
            "Preempted: it keeps its quota until its pods have stopped; preempted by default/a in ClusterQueue q");
  stopped("low");
  run();
  run(workload("b", "q", 4, "priority: 2"));
  EXPECT_THAT(why("b"), HasSubstr("\nthose whom it may preempt would not free enough"));
}

TEST_P(WhyTest, ItsTurnIsOver) {
  const std::string lab = "cohortName: lab, preemption: {withinClusterQueue: LowerPriority}";
  run(object("ResourceFlavor", "f") + object("ResourceFlavor", "g") +
      queue("q", "f=2 g=0", lab + ", flavorFungibility: {whenCanPreempt: MayStopSearch}") +
      queue("p", "f=2", "cohortName: lab, queueingStrategy: StrictFIFO") + workload("low", "q", 2) +
      workload("small", "p", 1));
  run(workload("large", "p", 2, "priority: 5") + workload("next", "p", 1) + workload("a", "q", 3, "priority: 1") +
      workload("b", "q", 1));
  EXPECT_EQ(headline("next"), "WaitingForItsTurn: default/large is ahead of it in ClusterQueue p");
  EXPECT_EQ(headline("b"),
            "GivingWay: it fits, but another ClusterQueue's workload came first for that room; it gets another turn "
            "when quota is freed");
  run(queue("q", "f=2 g=0",
            "cohortName: lab, flavorFungibility: {whenCanPreempt: MayStopSearch}, preemption: {withinClusterQueue: "
            "LowerPriority, "
            "reclaimWithinCohort: Any, borrowWithinCohort: {policy: LowerPriority}}"));
  EXPECT_EQ(headline("a"), "WaitingToPreempt: it could preempt 1 workload, and gets another turn when quota is freed");
}

TEST_P(WhyTest, Backfill) {
  run(site("queueingStrategy: Backfill") + workload("holder", "q", 2) + workload("big", "q", 4) +
      workload("a", "q", 1));
  EXPECT_THAT(
      why("big"),
      HasSubstr("room is reserved for it, but no start can be guaranteed, because default/holder has no time limit"));
  EXPECT_EQ(headline("a"),
            "RoomIsReserved: the room is reserved for default/big; only a job with a time limit may use it first");
  run(workload("urgent", "q", 2, "priority: 1, maximumExecutionTimeSeconds: 60"));
  succeeded("holder");
  run();
  EXPECT_THAT(why("big"), HasSubstr("room is reserved for it, and time limits let it start by 2030-01-01T00:01:30Z"));
  EXPECT_EQ(headline("a"),
            "RoomIsReserved: the room is reserved for default/big; only a job whose time limit and grace period end by "
            "2030-01-01T00:01:30Z may use it first");
}

TEST_P(WhyTest, ItsQueueOrItsSpecKeepsItOut) {
  run(site() + queue("stopped", "f=1", "stopPolicy: Hold") +
      object("LocalQueue", "paused", "clusterQueue: q, stopPolicy: Hold") +
      object("LocalQueue", "orphan", "clusterQueue: gone") + object("ClusterQueue", "closed", cpu_quotas("f=1")) +
      object("LocalQueue", "closed", "clusterQueue: closed") + workload("a", "''", 1) + workload("b", "gone", 1) +
      workload("c", "orphan", 1) + workload("d", "paused", 1) + workload("e", "stopped", 1) +
      workload("f", "closed", 1) + workload("g", "q", 1, "active: false") +
      annotated("h", "kueue.x-k8s.io/admission-gated-by: example.com/gate") +
      workload("i", "q", 5, "maximumExecutionTimeSeconds: 90") +
      object("Workload", "j",
             "queueName: q, podSets: [{template: {spec: {containers: [{resources: {requests: {cpu: 2}, limits: {cpu: "
             "1}}}]}}}]"));
  run(site("maximumExecutionTimeSeconds: 60"));
  EXPECT_EQ(why("a"), "Misconfigured: it names no queue");
  EXPECT_EQ(why("b"), "Misconfigured: LocalQueue default/gone does not exist");
  EXPECT_EQ(why("c"), "Misconfigured: ClusterQueue gone does not exist");
  EXPECT_EQ(why("d"), "Suspended: LocalQueue default/paused is stopped");
  EXPECT_EQ(why("e"), "Suspended: ClusterQueue stopped is inactive: its stopPolicy is Hold");
  EXPECT_EQ(why("f"), "Misconfigured: the namespaceSelector of ClusterQueue closed does not select namespace default");
  EXPECT_EQ(why("g"), "Deactivated: the workload is held");
  EXPECT_EQ(why("h"), "AdmissionGated: it has the annotation kueue.x-k8s.io/admission-gated-by");
  EXPECT_EQ(why("i"), "Misconfigured: it has a time limit of 1m30s, and its ClusterQueue allows at most 1m");
  EXPECT_EQ(why("j"), "Misconfigured: a container requests more than its own limit");
  import("{apiVersion: kueue.x-k8s.io/v1beta2, kind: Workload, metadata: {name: k}, spec: {queueName: q, podSets: [" +
         pod_set(1, "1") +
         "]}, status: {conditions: [{type: QuotaReserved, status: 'False', reason: OnHold, lastTransitionTime: "
         "'2030-01-01T00:00:00Z'}]}}");
  EXPECT_EQ(why("k"), "NotQueued: a condition that it was imported with keeps it out of its queue");
}

TEST_P(WhyTest, ItWaitsForOtherJobs) {
  apply(site());
  database().submit({.name = {"tasks"}, .queue = "q", .command = {"true"}, .array = {1, 2}, .array_limit = 1});
  database().submit({.name = {"last"}, .queue = "q", .command = {"true"}, .after = {{"tasks"}}});
  EXPECT_EQ(why("tasks-2"), "WaitingForArrayLimit: as many tasks of its array as may are under way");
  EXPECT_EQ(why("last"), "WaitingForDependency: it waits for tasks to finish");
  control(Control::Action::Cancel, "tasks");
  EXPECT_THAT(why("last"), ::testing::StartsWith("DependencyNeverMet: the next cycle ends it: "));
  EXPECT_EQ(why("tasks-1"), "Cancelled: it has finished");
}

TEST_P(WhyTest, ChecksAndOptions) {
  const std::string checked = "admissionChecksStrategy: {admissionChecks: [{name: ok}]}";
  run(object("AdmissionCheck", "ok", "controllerName: berth/manual") + site(checked) + workload("a", "q", 4) +
      workload("b", "q", 4) +
      queue("p", "f=1",
            "concurrentAdmissionPolicy: {migration: {mode: RetainFirstAdmission, constraints: {explicitVariants: "
            "[{name: late, allowedResourceFlavors: [f], createDelaySeconds: 60}]}}}") +
      workload("c", "p", 1));
  EXPECT_EQ(why("a"),
            "UnsatisfiedAdmissionChecks: it holds quota, and waits for its admission checks\ncheck ok is Pending");
  EXPECT_THAT(why("b"), HasSubstr("no start can be guaranteed, because default/a waits for its admission checks"));
  database().answer({{"a"}, "ok", CheckAnswer::Verdict::Retry, "", "", 90});
  EXPECT_EQ(why("a"), "BackingOff: it is backing off until 2030-01-01T00:01:30Z\ncheck ok said Retry");
  EXPECT_EQ(why("c"),
            "NoPendingOption: none of its options is pending\noption late is Scheduled for 2030-01-01T00:01:00Z");
}

TEST_P(WhyTest, ItIsAdmitted) {
  apply(site() + configuration("waitForPodsReady: {timeout: 5m, blockAdmission: true}") + node("b/r/h", 2) +
        workload("a", "q", 2) + workload("b", "q", 1));
  cycle();
  EXPECT_EQ(why("a"), ": it is admitted, and waits to be started");
  EXPECT_EQ(headline("b"), "WaitingForPodsReady: the pods of an earlier workload are not ready yet");
  run();
  cycle();
  EXPECT_EQ(why("a"), ": it is running");
  EXPECT_EQ(why("b"), "WaitingForNodes: its nodes have no room yet");
  database().control_nodes({NodeControl::Action::Cordon, {"h"}});
  cycle();
  EXPECT_EQ(why("b"), "WaitingForNodes: the nodes that it may use are too few or too small");
}

}  // namespace
}  // namespace berth::testing
