#include "tests/support/chance.h"
#include "tests/support/test_site.h"

namespace berth::testing {
namespace {

SITE_TESTS(Backfilling);

const std::string backfill = "queueingStrategy: Backfill";
const std::string eight_cores = object("ResourceFlavor", "f") + queue("q", "f=8", backfill);

/// The grace period is 30 s.
std::string lasting(int seconds) { return cat("maximumExecutionTimeSeconds: ", seconds); }

TEST_P(Backfilling, AJobStartsOnlyIfItEndsInTimeOrLeavesRoom) {
  run(eight_cores + workload("holder", "q", 4, lasting(100)) + workload("big", "q", 7));
  run(workload("too-long", "q", 2, lasting(101)) + workload("endless", "q", 2) +
      workload("short", "q", 2, lasting(100)) + workload("spare", "q", 1) + workload("one-more", "q", 1));
  EXPECT_EQ(states(),
            "holder=Running big=Pending too-long=Pending endless=Pending short=Running spare=Running one-more=Pending");
  EXPECT_EQ(reason("too-long"), "RoomIsReserved");
  EXPECT_EQ(database().why({"big"}).earliest_start, "2030-01-01T00:02:10.000000Z");
  succeeded("holder");
  succeeded("short");
  run();
  EXPECT_THAT(states(), HasSubstr("big=Running too-long=Pending"));
}

TEST_P(Backfilling, AStreamOfJobsWithoutLimitsCannotStarveIt) {
  run(eight_cores);
  for (int i = 0; i < 8; ++i, pass(1s)) run(workload(cat("s", i), "q", 1));
  run(workload("big", "q", 6));
  for (int i = 0; i < 6; ++i, pass(1s)) {
    succeeded(cat("s", i));
    run(workload(cat("s", i + 8), "q", 1));
  }
  EXPECT_THAT(states(), HasSubstr("big=Running"));
}

TEST_P(Backfilling, AnyLimitEndsBeforeAHolderWithoutOne) {
  run(eight_cores + workload("holder", "q", 4) + workload("big", "q", 8) + workload("a", "q", 1) +
      workload("b", "q", 1, lasting(999999)));
  EXPECT_EQ(states(), "holder=Running big=Pending a=Pending b=Running");
}

TEST_P(Backfilling, OneThatCanNeverFitBlocksNobody) {
  run(eight_cores + workload("holder", "q", 4) + workload("huge", "q", 9) + workload("a", "q", 2));
  EXPECT_EQ(states(), "holder=Running huge=Pending a=Running");
  run(workload("big", "q", 8) + workload("b", "q", 1));
  EXPECT_TRUE(database().why({"big"}).reserved);
  EXPECT_EQ(reason("b"), "RoomIsReserved");
}

TEST_P(Backfilling, ThoseBehindStartWhenTheFirstLeavesOrLosesItsPlace) {
  run(eight_cores + workload("holder", "q", 4) + workload("big", "q", 8) + workload("a", "q", 1));
  control(Control::Action::SetPriority, "big", "-1");
  run();
  EXPECT_EQ(states(), "holder=Running big=Pending a=Running");
  run(workload("b", "q", 1, "priority: -2"));
  EXPECT_EQ(reason("b"), "RoomIsReserved");
  control(Control::Action::Hold, "big");
  run();
  EXPECT_THAT(states(), HasSubstr("b=Running"));
}

TEST_P(Backfilling, ALongJobKeepsOffTheRackThatIsBeingCollected) {
  run(rack_flavor() + node("b/r1/h1", 4) + node("b/r2/h2", 4) + queue("q", "racks=99", backfill) +
      gang("soon", "q", 3, "required: rack", lasting(100)) + gang("late", "q", 2, "required: rack", lasting(900)));
  run(gang("big", "q", 4, "required: rack") + gang("long", "q", 1, "required: rack"));
  EXPECT_EQ(hosts("soon"), "h1:3");
  EXPECT_EQ(hosts("long"), "h2:1");
  run(gang("short", "q", 1, "required: rack", lasting(50)));
  EXPECT_EQ(hosts("short"), "h1:1");
}

TEST_P(Backfilling, HoldersOfTheWholeCohortCount) {
  run(object("ResourceFlavor", "f") + queue("q", "f=4", backfill + ", cohortName: lab") +
      queue("p", "f=4", "cohortName: lab") + workload("theirs", "p", 6, lasting(600)));
  run(workload("big", "q", 8) + workload("long", "q", 1, lasting(601)) + workload("short", "q", 1, lasting(600)));
  EXPECT_EQ(states(), "theirs=Running big=Pending long=Pending short=Running");
}

TEST_P(Backfilling, ALaterJobGoesOnToTheNextFlavorOrOption) {
  for (const std::string name : {"flavors", "options"}) {
    const std::string policy =
        name == "options" ? ", concurrentAdmissionPolicy: {migration: {mode: TryPreferredFlavors}}" : "";
    run(object("ResourceFlavor", "f") + object("ResourceFlavor", "g") + queue(name, "f=8 g=2", backfill + policy) +
        workload(name + "-holder", name, 4, lasting(100)) + workload(name + "-big", name, 8) +
        workload(name + "-long", name, 2));
    EXPECT_EQ(flavors(name + "-long"), "g");
    succeeded(name + "-holder");
    run();
    EXPECT_EQ(flavors(name + "-big"), "f");
  }
}

TEST_P(Backfilling, AfterAThousandRefusalsTheRestWaitForTheNextWake) {
  std::string many = eight_cores + workload("holder", "q", 4, lasting(100)) + workload("big", "q", 8);
  for (int i = 0; i < 1000; ++i) many += workload(cat("long-", i), "q", 1, lasting(200 + i));
  apply(many + workload("short", "q", 1, lasting(10)));
  EXPECT_EQ(cycle().reserved, 1);
  remove("wl", "long-0");
  EXPECT_EQ(cycle().reserved, 1);
}

TEST_P(Backfilling, AQueueGivesADefaultLimitAndRefusesALongerOne) {
  const auto limits = [&] { return sql("SELECT time_limit_seconds FROM workloads_with_status ORDER BY id"); };
  const auto site = [](const std::string& more) { return object("ResourceFlavor", "f") + queue("q", "f=1", more); };
  run(site("queueingStrategy: StrictFIFO") + workload("runs", "q", 1) + workload("long", "q", 1, lasting(7200)) +
      workload("waits", "q", 1));
  run(site("queueingStrategy: StrictFIFO, defaultExecutionTimeSeconds: 60, maximumExecutionTimeSeconds: 3600") +
      workload("new", "q", 1));
  EXPECT_EQ(limits(), " 7200 60 60");
  EXPECT_EQ(apply(workload("new", "q", 1)).changes.at(0).action, "unchanged");
  EXPECT_EQ(refusal([&] { apply(workload("x", "q", 1, lasting(3601))); }),
            "workload default/x has a time limit of 1h1s, and its ClusterQueue allows at most 1h");
  EXPECT_THAT(refusal([&] { apply(workload("new", "q", 1, lasting(3601))); }), HasSubstr("allows at most 1h"));
  EXPECT_THAT(refusal([&] { apply(site("defaultExecutionTimeSeconds: 2, maximumExecutionTimeSeconds: 1")); }),
              HasSubstr("spec.defaultExecutionTimeSeconds: must not exceed maximumExecutionTimeSeconds"));
  succeeded("runs");
  run();
  EXPECT_EQ(states(), "runs=Succeeded long=Pending waits=Running new=Pending");
}

/// Jobs as a supercomputer's log has them: sizes that favour powers of two, and run times over four orders of
/// magnitude.
struct LoggedJob {
  std::string name;
  Time arrives;
  int cores = 0;
  Seconds run_time{};
  Seconds limit{};
  std::optional<Time> promised;
  std::optional<Time> ends;
};

std::vector<LoggedJob> make_log(Chance& chance, Time time) {
  std::vector<LoggedJob> log;
  for (int i = 0; i < 120; ++i) {
    const Seconds run_time(chance.between(1, 1 << chance.between(2, 14)));
    time += Seconds(chance.between(0, 500));
    log.push_back({cat("j", i), time, chance.one_in(4) ? chance.between(1, 32) : 1 << chance.between(0, 5), run_time,
                   run_time * chance.one_of({1, 1, 3})});
  }
  return log;
}

TEST_P(Backfilling, NoReservedJobOfALogStartsLaterThanPromised) {
  std::string site = rack_flavor() + queue("q", "racks=32", backfill);
  for (int i = 0; i < 8; ++i) site += node(cat("b/r", i / 2, "/h", i), 4);
  apply(site);
  Chance chance(GetParam() ? 1 : 2);
  std::vector<LoggedJob> log = make_log(chance, now());
  std::multimap<Time, LoggedJob*> events;
  for (LoggedJob& job : log) events.emplace(job.arrives, &job);

  int kept = 0;
  int overtook = 0;
  while (!events.empty()) {
    for (pass(events.begin()->first - now()); !events.empty() && events.begin()->first == now();) {
      const LoggedJob& job = *events.extract(events.begin()).mapped();
      if (job.ends) succeeded(job.name);
      if (!job.ends)
        apply(gang(job.name, "q", job.cores, job.cores <= 8 ? "required: rack" : "",
                   lasting(static_cast<int>(job.limit.count()))));
    }
    cycle();
    bool one_waits = false;
    const std::string admitted = " " + sql("SELECT name FROM workloads_with_status WHERE state = 'Admitted'") + " ";
    for (LoggedJob& job : log) {
      if (job.arrives > now() || job.ends) continue;
      if (admitted.find(" " + job.name + " ") != std::string::npos) {
        database().report({{job.name}, Report::Event::Started});
        events.emplace(job.ends.emplace(now() + job.run_time), &job);
        ASSERT_LE(now(), job.promised.value_or(now())) << job.name;
        kept += job.promised ? 1 : 0;
        overtook += one_waits ? 1 : 0;
      } else if (!std::exchange(one_waits, true)) {
        const Explanation why = database().why({job.name});
        ASSERT_TRUE(why.reserved) << job.name;
        keep_earliest(job.promised, parse_time(why.earliest_start).value());
      }
    }
  }
  EXPECT_EQ(sql("SELECT count(*) FROM workloads_with_status WHERE state = 'Succeeded'"), "120");
  EXPECT_GT(kept, 20);
  EXPECT_GT(overtook, 20);
}

}  // namespace
}  // namespace berth::testing
