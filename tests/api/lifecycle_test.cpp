#include "tests/support/test_site.h"

namespace berth::testing {
namespace {

SITE_TESTS(Lifecycle);

using Action = Control::Action;
using Verdict = CheckAnswer::Verdict;

const std::string one_core = object("ResourceFlavor", "f") + queue("q", "f=1");
const std::string checked_queue = object("ResourceFlavor", "f") +
                                  object("AdmissionCheck", "ok", "controllerName: berth/manual") +
                                  queue("q", "f=1", "admissionChecksStrategy: {admissionChecks: [{name: ok}]}");

TEST_P(Lifecycle, QuotaIsHeldUntilThePodsAreGone) {
  run(one_core + workload("a", "q", 1) + workload("b", "q", 1));
  control(Action::Hold, "a");
  run();
  EXPECT_EQ(states(), "a=Evicting b=Pending");
  stopped("a");
  run();
  EXPECT_EQ(states(), "a=Held b=Running");
  control(Action::Release, "a");
  control(Action::Cancel, "b");
  run();
  EXPECT_EQ(states(), "a=Pending b=Evicting");
  stopped("b");
  run();
  EXPECT_EQ(states(), "a=Running b=Cancelled");
}

TEST_P(Lifecycle, SuccessWinsOverAnEvictionInProgress) {
  run(one_core + workload("a", "q", 1));
  control(Action::Hold, "a");
  succeeded("a");
  EXPECT_EQ(states(), "a=Succeeded");
  EXPECT_THAT(refusal([&] { control(Action::Release, "a"); }), HasSubstr("has finished already"));
}

TEST_P(Lifecycle, HoldLetsItRunAndDrainEvictsIt) {
  run(one_core + workload("a", "q", 1) + workload("b", "q", 1));
  run(queue("q", "f=9", "stopPolicy: Hold"));
  EXPECT_EQ(states() + " " + reason("b"), "a=Running b=Pending Suspended");
  run(queue("q", "f=9", "stopPolicy: HoldAndDrain"));
  EXPECT_EQ(reason("a"), "ClusterQueueStopped");
  stopped("a");
  run(queue("q", "f=9"));
  EXPECT_EQ(states(), "a=Running b=Running");
}

TEST_P(Lifecycle, TheTimeLimitCountsAllRunsAndNotTheWaits) {
  run(one_core + workload("a", "q", 1, "maximumExecutionTimeSeconds: 100"));
  pass(60s);
  stopped("a");
  pass(1h);
  run();
  EXPECT_EQ(cycle().next_cycle_ms, 40'000);
  pass(40s);
  cycle();
  stopped("a");
  EXPECT_EQ(states() + " " + reason("a"), "a=Held DeactivatedDueToMaximumExecutionTimeExceeded");
}

TEST_P(Lifecycle, PodsThatAreNeverReadyBackOffAndAReactivationStartsAfresh) {
  apply(configuration("waitForPodsReady: {timeout: 10s, requeuingStrategy: {backoffLimitCount: 2}}") + one_core +
        workload("a", "q", 1));
  const auto time_out = [&] {
    EXPECT_EQ(cycle().next_cycle_ms, 10'000);
    pass(10s);
    return cycle().next_cycle_ms;
  };
  EXPECT_EQ(time_out(), 60'000);
  pass(60s);
  EXPECT_EQ(time_out(), 120'000);
  pass(120s);
  EXPECT_EQ(time_out(), std::nullopt);
  EXPECT_EQ(reason("a"), "DeactivatedDueToRequeuingLimitExceeded");
  control(Action::Release, "a");
  EXPECT_EQ(time_out(), 60'000);
}

TEST_P(Lifecycle, BlockAdmissionGrantsOneAtATime) {
  apply(configuration("waitForPodsReady: {blockAdmission: true}") + one_core + queue("p", "f=1") +
        workload("a", "p", 1) + workload("b", "q", 1));
  run();
  EXPECT_EQ(states() + " " + reason("b"), "a=Running b=Pending WaitingForPodsReady");
  run();
  EXPECT_EQ(states(), "a=Running b=Running");
}

TEST_P(Lifecycle, RetentionDeletesTheFinishedAndWhatBerthDeactivated) {
  run(configuration("objectRetentionPolicies: {workloads: {afterFinished: 1h, afterDeactivatedByKueue: 2h}}") +
      checked_queue + workload("done", "q", 0) + workload("rejected", "q", 0) +
      workload("held", "q", 0, "active: false"));
  control(Action::Cancel, "done");
  answer("rejected", "ok", Verdict::Rejected);
  EXPECT_EQ(cycle().next_cycle_ms, 3'600'000);
  pass(1h);
  cycle();
  EXPECT_EQ(states(), "rejected=Held held=Held");
  pass(1h);
  cycle();
  EXPECT_EQ(states(), "held=Held");
}

TEST_P(Lifecycle, ARetryGivesTheQuotaBackForItsDelay) {
  run(checked_queue + workload("a", "q", 1) + workload("b", "q", 1));
  EXPECT_EQ(states(), "a=Reserved b=Pending");
  EXPECT_THAT(refusal([&] { answer("b", "ok", Verdict::Ready); }), HasSubstr("no reservation"));
  database().answer({.workload = {"a"}, .check = "ok", .verdict = Verdict::Retry, .requeue_after_seconds = 30});
  run();
  answer("b", "ok", Verdict::Ready);
  succeeded("b");
  EXPECT_EQ(cycle().next_cycle_ms, 30'000);
  EXPECT_THAT(database().why({"a"}).details, ::testing::Contains("check ok said Retry"));
  pass(30s);
  run();
  EXPECT_EQ(states(), "a=Reserved b=Succeeded");
  EXPECT_THAT(database().get({.name = "a"}), HasSubstr(R"("retryCount":1,"state":"Pending")"));
}

TEST_P(Lifecycle, AStoppedQueueTakesBackAReservationWithoutEvicting) {
  run(checked_queue + workload("a", "q", 1));
  run(object("LocalQueue", "q", "clusterQueue: q, stopPolicy: Hold"));
  EXPECT_EQ(sql("SELECT state, reason, evictions FROM audit_workloads"), "Pending|Suspended|0");
}

TEST_P(Lifecycle, ReclaimedPodsFreeTheirQuota) {
  const auto holder = [](int reclaimable) {
    return cat(
        "{apiVersion: kueue.x-k8s.io/v1beta2, kind: Workload, metadata: {name: a}, spec: {queueName: q, podSets: [",
        pod_set(4, "1"), "]}, status: {reclaimablePods: [{name: main, count: ", reclaimable, "}], ",
        "admission: {clusterQueue: q, podSetAssignments: [{name: main, flavors: {cpu: f}, resourceUsage: {cpu: 4}}]}, "
        "conditions: [",
        "{type: QuotaReserved, status: 'True', reason: R, lastTransitionTime: '2030-01-01T00:00:00Z'},",
        "{type: Admitted, status: 'True', reason: R, lastTransitionTime: '2030-01-01T00:00:00Z'}]}}");
  };
  import(holder(0));
  run(object("ResourceFlavor", "f") + queue("q", "f=4") + workload("b", "q", 2));
  EXPECT_EQ(states(), "a=Running b=Pending");
  import(holder(2));
  run();
  EXPECT_EQ(states(), "a=Running b=Running");
}

}  // namespace
}  // namespace berth::testing
