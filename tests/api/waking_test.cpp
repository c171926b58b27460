#include "tests/support/test_site.h"

namespace berth::testing {
namespace {

SITE_TESTS(Waking);

const std::string flavor_f = object("ResourceFlavor", "f");

TEST_P(Waking, LikeWorkloadsThatDoNotFitCostOneRound) {
  apply(flavor_f + queue("q", "f=4") + workload("a", "q", 5) + workload("b", "q", 5) + workload("c", "q", 5) +
        workload("small", "q", 1));
  EXPECT_EQ(database().cycle({2}).reserved, 1);
  EXPECT_EQ(reason("a"), "ExceedsMaxQuota");
}

TEST_P(Waking, AStrictQueueWaitsBehindItsHead) {
  run(flavor_f + queue("q", "f=4", "queueingStrategy: StrictFIFO") + workload("a", "q", 3) + workload("b", "q", 3) +
      workload("c", "q", 1));
  EXPECT_EQ(states(), "a=Running b=Pending c=Pending");
  EXPECT_EQ(database().why({"c"}).summary, "default/b is ahead of it in ClusterQueue q");
}

TEST_P(Waking, OneJobsEndRewritesNoneWhoStillWait) {
  run(flavor_f + queue("q", "f=4") + workload("a", "q", 1) + workload("b", "q", 3) + workload("c", "q", 3) +
      workload("d", "q", 3));
  for (const char* change : {"a BEFORE UPDATE ON workloads WHEN new.finished_at IS NULL",
                             "b BEFORE INSERT ON statuses WHEN new.state = 'Pending'"}) {
    query_file(path(), cat("CREATE TRIGGER ", change, " BEGIN SELECT raise(ABORT, 'written'); END"));
  }
  succeeded("a");
  EXPECT_EQ(cycle().rounds, 2);
}

TEST_P(Waking, ARaisedPriorityIsTriedAtOnce) {
  run(flavor_f + queue("q", "f=4", "preemption: {withinClusterQueue: LowerPriority}") + workload("a", "q", 4) +
      workload("b", "q", 4));
  control(Control::Action::SetPriority, "b", "5");
  run();
  EXPECT_EQ(states(), "a=Evicting b=Pending");
}

TEST_P(Waking, ARemovedTaintIsTriedAtOnce) {
  run(object("ResourceFlavor", "f", "nodeTaints: [{key: spot, effect: NoSchedule}]") + queue("q", "f=4") +
      workload("a", "q", 1));
  EXPECT_EQ(reason("a"), "NoMatchingFlavor");
  run(flavor_f);
  EXPECT_EQ(states(), "a=Running");
}

TEST_P(Waking, AnAddedNodeIsTriedAtOnce) {
  run(rack_flavor() + node("b1/r1/h1", 1) + queue("q", "racks=9") + gang("a", "q", 2, "required: rack"));
  EXPECT_EQ(reason("a"), "TopologyPlacementFailed");
  EXPECT_THAT(database().why({"a"}).details,
              ::testing::Contains("flavor racks: the best rack, b1/r1, has room for 1 of 2 pods, even when empty"));
  run(node("b1/r1/h2", 1));
  EXPECT_EQ(hosts("a"), "h1:1 h2:1");
}

TEST_P(Waking, FreedNodesWakeOtherTreesThatShareThem) {
  run(rack_flavor() + node("b1/r1/h1", 2) + queue("p", "racks=9") + queue("q", "racks=9") + workload("a", "p", 2) +
      workload("b", "q", 2));
  succeeded("a");
  run();
  EXPECT_EQ(states(), "a=Succeeded b=Running");
}

TEST_P(Waking, ANamespaceThatGainsItsLabelIsSelected) {
  run(flavor_f + object("ClusterQueue", "q", "namespaceSelector: {matchLabels: {team: x}}, " + cpu_quotas("f=1")) +
      object("LocalQueue", "q", "clusterQueue: q") + workload("a", "q", 1));
  EXPECT_EQ(reason("a"), "Misconfigured");
  run("{apiVersion: v1, kind: Namespace, metadata: {name: default, labels: {team: x}}}");
  EXPECT_EQ(states(), "a=Running");
}

TEST_P(Waking, AncestorsTotalsFollowTheTree) {
  const auto available = [&] { return database().top().queues.at(0).uses.at(0).second.free; };
  run(flavor_f + object("Cohort", "child", "parentName: root, " + cpu_quotas("f=10")) +
      queue("a", "f=1", "cohortName: root") + queue("b", "f=100", "cohortName: other") + workload("big", "a", 50));
  EXPECT_EQ(available(), "11");
  remove("cohort", "child");
  EXPECT_EQ(available(), "1");
  run(queue("b", "f=100", "cohortName: root"));
  EXPECT_EQ(available(), "51");
  EXPECT_EQ(states(), "big=Running");
}

TEST_P(Waking, OneThatLostRoomForOneRoundOnlyIsLookedAtAgain) {
  run(queue("owner", "f=4", "cohortName: lab") + queue("guest", "f=0 g=0", "cohortName: lab") + flavor_f +
      object("ResourceFlavor", "g") + workload("small", "owner", 2));
  run(workload("large", "owner", 4) + workload("borrower", "guest", 1));
  EXPECT_EQ(states(), "small=Running large=Pending borrower=Running");
}

TEST_P(Waking, WhySaysThatRoomIsKeptForTheBlockedHeadOfAnotherQueue) {
  run(queue("owner", "f=4", "cohortName: lab, queueingStrategy: StrictFIFO") +
      queue("guest", "f=0", "cohortName: lab") + flavor_f + workload("small", "owner", 2));
  run(workload("large", "owner", 4));
  pass(1s);
  run(workload("borrower", "guest", 1));
  EXPECT_EQ(states(), "small=Running large=Pending borrower=Pending");
  EXPECT_EQ(database().why({"borrower"}).reason, "GivingWay");
  remove("wl", "large");
  EXPECT_EQ(database().why({"borrower"}).reason, "PendingEvaluation");
}

}  // namespace
}  // namespace berth::testing
