#include "base/text.h"
#include "tests/support/test_site.h"

namespace berth::testing {
namespace {

struct Calendars : SiteTest {
  /// Two hosts of four cores.
  void make_site(bool has_topology, const std::string& more = "") {
    apply((has_topology ? rack_flavor() : object("ResourceFlavor", "racks")) + node("b/r/h1", 4) + node("b/r/h2", 4) +
          queue("q", "racks=8", more));
  }

  static std::string window(const std::string& name, const std::string& more) {
    return rule("NodeReservation", name, "from: '2030-01-01T02:00:00Z', until: '2030-01-01T04:00:00Z', " + more);
  }

  static std::string minutes(int count) { return cat("maximumExecutionTimeSeconds: ", count * 60); }

  std::string nodes() {
    return sql("SELECT workload || '@' || node FROM audit_pods WHERE ended_at IS NULL ORDER BY 1");
  }
};
INSTANTIATE_TEST_SUITE_P(, Calendars, ::testing::Bool());

struct EitherFlavor : Calendars {
  void fill_up_to_the_window(bool has_topology, const std::string& strategy) {
    make_site(has_topology, "queueingStrategy: " + strategy);
    run(window("firmware", "nodes: [h1], reason: new firmware") + workload("long1", "q", 4, minutes(600)) +
        workload("long2", "q", 4, minutes(600)) + workload("just-over", "q", 4, minutes(120)) +
        workload("short", "q", 4, minutes(119)));
    EXPECT_EQ(nodes(), "long1@h2 short@h1");
    succeeded("short");
    run();
    EXPECT_EQ(database().why({"long2"}).summary,
              "it fits only with nodes that are set aside, by NodeReservation firmware from 2030-01-01T02:00:00Z until "
              "2030-01-01T04:00:00Z (new firmware)");
    EXPECT_EQ(cycle().next_cycle_ms, 4 * 3'600'000);
    pass(4h);
    run();
    EXPECT_EQ(nodes(), "long1@h2 long2@h1");
  }
};
INSTANTIATE_TEST_SUITE_P(, EitherFlavor, ::testing::Bool());

TEST_P(EitherFlavor, ShortJobsFillAStrictQueueOnATopology) { fill_up_to_the_window(true, "StrictFIFO"); }
TEST_P(EitherFlavor, ShortJobsFillAStrictQueueWithoutATopology) { fill_up_to_the_window(false, "StrictFIFO"); }
TEST_P(EitherFlavor, ShortJobsFillABackfillQueueOnATopology) { fill_up_to_the_window(true, "Backfill"); }
TEST_P(EitherFlavor, ShortJobsFillABackfillQueueWithoutATopology) { fill_up_to_the_window(false, "Backfill"); }

TEST_P(Calendars, WhatIsStillThereIsGoneByTheBeginningAndQueuedAgain) {
  make_site(true);
  run(workload("endless", "q", 4) + workload("short", "q", 4, minutes(30)));
  EXPECT_THAT(
      apply(window("all", "nodeSelector: {rack: r}")).warnings.at(0),
      HasSubstr("will stop 1 workload that would still be on its nodes at 2030-01-01T02:00:00Z: default/endless"));
  succeeded("short");
  EXPECT_EQ(cycle().next_cycle_ms, 7'170'000);
  pass(7170s);
  run();
  EXPECT_EQ(reason("endless"), "NodesReserved");
  stopped("endless");
  run();
  EXPECT_EQ(states(), "endless=Pending short=Succeeded");
  EXPECT_EQ(database().why({"endless"}).earliest_start, "2030-01-01T04:00:00.000000Z");
  remove("reservation", "all");
  run();
  EXPECT_EQ(states(), "endless=Running short=Succeeded");
}

TEST_P(Calendars, OneWithoutALimitMayUseTheNodesUntilADayBefore) {
  make_site(true);
  run(rule("NodeReservation", "r", "nodes: [h1, h2], from: '2030-01-02T01:00:00Z', until: '2030-01-03T00:00:00Z'") +
      workload("early", "q", 1));
  pass(1h);
  run(workload("late", "q", 1));
  EXPECT_EQ(states(), "early=Running late=Pending");
}

TEST_P(Calendars, AJobInAReservationRunsOnlyOnItsNodesAndInItsWindow) {
  make_site(false);
  apply(window("course", "nodes: [h2], users: [ann]"));
  for (const char* name : {"first", "second"})
    database().submit(
        {.name = {name}, .queue = "q", .command = {"x"}, .resources = {{"cpu", "3"}}, .reservation = "course"});
  run();
  EXPECT_EQ(database().why({"first"}).summary, "NodeReservation course begins at 2030-01-01T02:00:00Z");
  pass(2h);
  run();
  EXPECT_EQ(nodes(), "first@h2");
  EXPECT_EQ(states(), "first=Running second=Pending");
  pass(2h);
  run();
  stopped("first");
  run();
  EXPECT_EQ(states(), "first=TimedOut second=Pending");
  EXPECT_EQ(database().why({"second"}).summary, "NodeReservation course ended at 2030-01-01T04:00:00Z");
  EXPECT_THAT(refusal([&] { database().submit({.queue = "q", .command = {"x"}, .reservation = "course"}); }),
              HasSubstr("ended at"));
  EXPECT_THAT(refusal([&] { database().submit({.queue = "q", .command = {"x"}, .reservation = "none"}); }),
              HasSubstr("there is no NodeReservation none"));
}

TEST_P(Calendars, ReservationsThatShareANodeAndAnInstantAreRefused) {
  make_site(true);
  apply(window("one", "nodes: [h1]") + window("beside", "nodes: [h2]") +
        rule("NodeReservation", "after", "nodes: [h1], from: '2030-01-01T04:00:00Z', until: '2030-01-01T05:00:00Z'"));
  EXPECT_THAT(refusal([&] { apply(window("two", "nodeSelector: {kubernetes.io/hostname: h1}")); }),
              HasSubstr("NodeReservation one has node h1"));
  EXPECT_EQ(sql("SELECT count(*) FROM objects WHERE kind = 'NodeReservation'"), "3");
}

TEST_P(Calendars, AnEstimateAllowsForAReservation) {
  make_site(true, "queueingStrategy: Backfill");
  run(window("r", "nodes: [h1]") + workload("running", "q", 4, minutes(90)) + gang("whole", "q", 8, "", minutes(60)));
  EXPECT_EQ(database().why({"whole"}).earliest_start, "2030-01-01T04:00:00.000000Z");
}

struct SitePromise : Calendars {
  void make_queues(const std::string& scope, const std::string& small_quota = "0") {
    apply(object("ResourceFlavor", "f") + object("Cohort", "lab", cpu_quotas("f=8")) +
          queue("big", "f=0", "cohortName: lab, queueingStrategy: Backfill, promiseScope: " + scope) +
          queue("small", "f=" + small_quota, "cohortName: lab, queueingStrategy: StrictFIFO"));
    run(workload("running", "small", 4, minutes(60)));
  }
};
INSTANTIATE_TEST_SUITE_P(, SitePromise, ::testing::Bool());

TEST_P(SitePromise, WithoutItOtherQueuesTakeTheRoom) {
  make_queues("Queue");
  run(workload("whole", "big", 8, minutes(60)) + workload("long", "small", 2, minutes(600)));
  EXPECT_EQ(states(), "running=Running whole=Pending long=Running");
}

TEST_P(SitePromise, OtherQueuesStartOnlyWhatEndsInTime) {
  make_queues("Site");
  run(workload("whole", "big", 8, minutes(60)) + workload("long", "small", 2, minutes(600)) +
      workload("short", "small", 2, minutes(30)));
  EXPECT_EQ(states(), "running=Running whole=Pending long=Pending short=Running");
  EXPECT_EQ(reason("long"), "RoomIsReserved");
  EXPECT_THAT(
      database().why({"long"}).summary,
      HasSubstr(
          "reserved for default/whole; only a job whose time limit and grace period end by 2030-01-01T01:00:30Z"));
  succeeded("short");
  succeeded("running");
  run();
  EXPECT_EQ(states(), "running=Succeeded whole=Running long=Pending short=Succeeded");
}

TEST_P(SitePromise, ThoseBehindItStartOnceItHasGone) {
  make_queues("Site");
  run(workload("whole", "big", 8, minutes(60)) + workload("long", "small", 2, minutes(600)));
  control(Control::Action::Hold, "whole");
  run();
  EXPECT_EQ(states(), "running=Running whole=Held long=Running");
}

TEST_P(SitePromise, AHigherPriorityAndAQueuesOwnQuotaMayMoveIt) {
  make_queues("Site", "5");
  run(workload("whole", "big", 13, minutes(60)) + workload("own", "small", 1, minutes(600)) +
      workload("borrows", "small", 1, minutes(999)));
  run(workload("urgent", "small", 1, "priority: 1, " + minutes(900)));
  EXPECT_EQ(states(), "running=Running whole=Pending own=Running borrows=Pending urgent=Running");
}

TEST_P(SitePromise, TwoPromisesFollowEachOther) {
  make_queues("Site");
  run(queue("also", "f=0", "cohortName: lab, queueingStrategy: Backfill, promiseScope: Site") +
      workload("older", "big", 8, minutes(60)) + workload("newer", "also", 6, minutes(60)));
  EXPECT_EQ(database().why({"newer"}).earliest_start, "2030-01-01T02:01:00.000000Z");
  succeeded("running");
  run();
  EXPECT_EQ(states(), "running=Succeeded older=Running newer=Pending");
  succeeded("older");
  run();
  EXPECT_THAT(states(), HasSubstr("newer=Running"));
}

TEST_P(SitePromise, MoreTimeForAHolderMovesItAndSaysSo) {
  make_queues("Site");
  run(workload("whole", "big", 8, minutes(60)) + workload("medium", "small", 2, minutes(90)));
  EXPECT_EQ(database().amend({.selections = {{.name = "running"}}, .time_limit_seconds = 7200}).warnings.at(0),
            "the start that is promised to default/whole moves from 2030-01-01T01:00:30Z to 2030-01-01T02:00:30Z");
  run();
  EXPECT_EQ(states(), "running=Running whole=Pending medium=Running");
}

}  // namespace
}  // namespace berth::testing
