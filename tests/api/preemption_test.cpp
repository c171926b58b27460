#include "tests/support/test_site.h"

namespace berth::testing {
namespace {

SITE_TESTS(Preemption);

const std::string reclaiming = "cohortName: lab, preemption: {reclaimWithinCohort: Any}";
const std::string owner_and_borrowers = object("ResourceFlavor", "f") + queue("owner", "f=4", reclaiming) +
                                        queue("x", "f=0", "cohortName: lab") + queue("y", "f=0", "cohortName: lab");

TEST_P(Preemption, AVictimThatStopsFirstDoesNotGetTheRoomBack) {
  run(owner_and_borrowers + workload("x", "x", 2, "priority: 9") + workload("y", "y", 2, "priority: 9"));
  run(workload("own", "owner", 4));
  EXPECT_EQ(states(), "x=Evicting y=Evicting own=Pending");
  stopped("x");
  run();
  EXPECT_EQ(states(), "x=Pending y=Evicting own=Pending");
  stopped("y");
  run();
  EXPECT_EQ(states(), "x=Pending y=Pending own=Running");
  EXPECT_EQ(sql("SELECT name, reason, detail ->> 'preemptor', detail ->> 'preemptionReason' FROM audit_events WHERE "
                "action = 'Evicted' ORDER BY name"),
            "x|Preempted|default/own|InCohortReclamation y|Preempted|default/own|InCohortReclamation");
}

TEST_P(Preemption, AHeadThatIsAdmittedAsIfTheVictimsHadGoneStartsOnlyOnceTheyHave) {
  const std::string lab = "cohortName: lab, preemption: {withinClusterQueue: LowerPriority}";
  run(object("ResourceFlavor", "f") + queue("a", "f=6", lab) + queue("b", "f=1", lab) + queue("c", "f=1", lab) +
      workload("big", "a", 6));
  apply(workload("urgent", "a", 3, "priority: 9") + workload("second", "b", 2) +
        workload("third", "c", 2, "maximumExecutionTimeSeconds: 60"));
  cycle();
  const char* const bound = "SELECT workload FROM audit_pods WHERE ended_at IS NULL ORDER BY 1";
  EXPECT_EQ(states(), "big=Evicting urgent=Pending second=Admitted third=Admitted");
  EXPECT_EQ(sql(bound), "big second");
  EXPECT_EQ(reason("third"), "WaitingForStoppingPods");
  // The wait is not held against its time limit.
  pass(5min);
  cycle();
  stopped("big");
  cycle();
  pass(59s);
  cycle();
  EXPECT_EQ(sql(bound), "second third urgent");
  pass(1s);
  cycle();
  EXPECT_EQ(sql(bound), "second urgent");
}

TEST_P(Preemption, AClaimGoesWithItsWorkload) {
  run(owner_and_borrowers + workload("x", "x", 2) + workload("y", "y", 2));
  run(workload("own", "owner", 4));
  stopped("x");
  run();
  remove("workload", "own");
  run();
  EXPECT_EQ(states(), "x=Running y=Evicting");
  EXPECT_EQ(sql("SELECT count(*) FROM sticky_workloads"), "0");
}

TEST_P(Preemption, OneThatNeverStartedMakesWayInTheSameCycle) {
  apply(owner_and_borrowers + workload("x", "x", 4));
  cycle();
  run(workload("own", "owner", 4));
  EXPECT_EQ(states(), "x=Pending own=Running");
}

TEST_P(Preemption, WeightlessBorrowersDoNotEvictEachOtherForEver) {
  const std::string weightless = reclaiming + ", fairSharing: {weight: 0}";
  apply(configuration("fairSharing: {preemptionStrategies: [LessThanOrEqualToFinalShare, LessThanInitialShare]}") +
        object("ResourceFlavor", "f") + object("Cohort", "lab", cpu_quotas("f=3")) + queue("x", "f=0", weightless) +
        queue("y", "f=0", weightless));
  apply(workload("x1", "x", 1) + workload("x2", "x", 1) + workload("x3", "x", 1));
  cycle();
  apply(workload("y1", "y", 1) + workload("y2", "y", 1) + workload("y3", "y", 1));
  EXPECT_EQ(cycle().evicted, 1);
  EXPECT_EQ(cycle().evicted, 0);
  EXPECT_EQ(sql("SELECT cluster_queue, count(*) FROM audit_workloads WHERE state = 'Admitted' GROUP BY 1"), "x|2 y|1");
}

TEST_P(Preemption, PoliciesThatGoRoundInACircleComeToRest) {
  // high outranks old while borrowing, young reclaims its quota from high, and old has waited longer than young.
  apply(object("ResourceFlavor", "f") + queue("idle", "f=1", "cohortName: lab") +
        queue("borrower", "f=0",
              "cohortName: lab, preemption: {reclaimWithinCohort: Any, borrowWithinCohort: {policy: LowerPriority}}") +
        queue("owner", "f=1",
              "cohortName: lab, preemption: {reclaimWithinCohort: Any, withinClusterQueue: LowerOrNewerEqualPriority, "
              "borrowWithinCohort: {policy: LowerPriority}}") +
        workload("old", "owner", 2) + workload("high", "borrower", 2, "priority: 1"));
  pass(1s);
  apply(workload("young", "owner", 1));
  const CycleReport report = cycle();
  EXPECT_TRUE(report.settled);
  EXPECT_EQ(report.evicted, 15);
  EXPECT_EQ(cycle().evicted, 0);
}

TEST_P(Preemption, ThePriorityClassRewritesItsWorkloads) {
  const auto priority_class = [](int value) {
    return cat("---\n{apiVersion: kueue.x-k8s.io/v1beta2, kind: WorkloadPriorityClass, metadata: {name: c}, value: ",
               value, "}\n");
  };
  run(priority_class(9) + object("ResourceFlavor", "f") +
      queue("q", "f=1", "preemption: {withinClusterQueue: LowerPriority}") +
      workload("a", "q", 1, "priorityClassRef: {group: kueue.x-k8s.io, kind: WorkloadPriorityClass, name: c}") +
      workload("b", "q", 1, "priority: 5"));
  EXPECT_EQ(states(), "a=Running b=Pending");
  run(priority_class(1));
  EXPECT_EQ(states(), "a=Evicting b=Pending");
}

TEST_P(Preemption, TheLocalQueueThatUsedLeastGoesFirstAndUsageDecays) {
  const auto consumed = [&] { return sql("SELECT consumed ->> 'cpu' FROM usage_history WHERE local_queue = 'q'"); };
  run(configuration("admissionFairSharing: {usageHalfLifeTime: 1m, usageSamplingInterval: 1m}") +
      object("ResourceFlavor", "f") +
      queue("q", "f=4", "admissionScope: {admissionMode: UsageBasedAdmissionFairSharing}") +
      object("LocalQueue", "other", "clusterQueue: q") + workload("a", "q", 4, "priority: 9") +
      workload("b", "q", 4, "priority: 9") + workload("modest", "other", 4));
  EXPECT_EQ(consumed(), "2");
  pass(1min);
  EXPECT_EQ(cycle().next_cycle_ms, 60'000);
  EXPECT_EQ(consumed(), "3");
  succeeded("a");
  pass(1min);
  run();
  EXPECT_EQ(consumed(), "1500m");
  EXPECT_EQ(states(), "a=Succeeded b=Pending modest=Running");
}

}  // namespace
}  // namespace berth::testing
