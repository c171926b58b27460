#include "base/text.h"
#include "tests/support/test_site.h"

namespace berth::testing {
namespace {

struct Budgets : SiteTest {
  void SetUp() override { apply(object("ResourceFlavor", "f") + queue("q", "f=10") + queue("other", "f=10")); }

  static std::string hours(int count) { return cat("maximumExecutionTimeSeconds: ", count * 3600); }

  /// Spent, committed and left.
  std::string balances() {
    std::vector<std::string> all;
    for (const Standings::Balance& each : database().standings().budgets)
      all.push_back(cat(each.user, rounded(each.spent), "/", rounded(each.committed), "/", rounded(each.left)));
    return join(all, " ");
  }
};
INSTANTIATE_TEST_SUITE_P(, Budgets, ::testing::Bool());

TEST_P(Budgets, SpentCommittedAndOwnHoursMustFit) {
  run(workload("before", "q", 2));
  pass(1h);
  succeeded("before");
  run(rule("Budget", "b", "period: Month, hours: {cpu: 10}") + workload("a", "q", 2, hours(3)) +
      workload("b", "q", 1, hours(3)) + workload("c", "q", 1, hours(2)));
  EXPECT_EQ(states(), "before=Succeeded a=Running b=Pending c=Running");
  EXPECT_EQ(reason("b"), "BudgetSpent");
  pass(1h);
  EXPECT_EQ(database().why({"b"}).summary,
            "Budget b gives 10 hours of cpu; 5 are spent, 5 committed and 0 left, and this needs 3; it is renewed at "
            "2030-02-01T00:00:00Z");

  succeeded("a");
  run();
  EXPECT_EQ(states(), "before=Succeeded a=Succeeded b=Running c=Running");
  EXPECT_EQ(balances(), "5/4/1");
}

TEST_P(Budgets, TwoQueuesCannotBothTakeTheRestInOneRound) {
  run(rule("Budget", "b", "period: Day, hours: {cpu: 3}") + workload("a", "q", 1, hours(2)) +
      workload("b", "other", 1, hours(2)));
  EXPECT_EQ(states(), "a=Pending b=Running");
  succeeded("b");
  run();
  EXPECT_EQ(states(), "a=Running b=Succeeded");
}

TEST_P(Budgets, OneWithoutALimitNeedsOnlySomethingLeftAndIsNeverStopped) {
  run(rule("Budget", "b", "period: Week, hours: {cpu: 1}") + workload("endless", "q", 4));
  pass(1h);
  run(workload("next", "q", 1));
  EXPECT_EQ(states(), "endless=Running next=Pending");
  succeeded("endless");
  EXPECT_EQ(cycle().next_cycle_ms, (6 * 24 - 1) * 3'600'000);
  pass(6 * 24h - 1h);
  run();
  EXPECT_EQ(states(), "endless=Succeeded next=Running");
  EXPECT_EQ(balances(), "0/0/1");
}

TEST_P(Budgets, OnlyTheHoursWithinThePeriodCount) {
  run(rule("Budget", "b", "period: Day, hours: {cpu: 2}") + workload("long", "q", 1, hours(5)));
  EXPECT_EQ(cycle().next_cycle_ms, 22 * 3'600'000);
  pass(22h);
  run();
  EXPECT_EQ(states(), "long=Running");
  pass(3h);
  EXPECT_EQ(balances(), "1/2/0");
}

TEST_P(Budgets, PeriodsFollowTheCalendarInUtc) {
  pass(134 * 24h + 5h);
  for (const char* period : {"Day", "Week", "Month", "Quarter", "Year"})
    apply(rule("Budget", lowercase(period), cat("hours: {cpu: 1}, period: ", period)));
  std::string seen;
  for (const Standings::Balance& each : database().standings().budgets)
    seen += cat(each.budget, " ", each.from.substr(0, 10), " ", each.until.substr(0, 10), ", ");
  EXPECT_EQ(seen,
            "day 2030-05-15 2030-05-16, month 2030-05-01 2030-06-01, quarter 2030-04-01 2030-07-01, week 2030-05-13 "
            "2030-05-20, year 2030-01-01 2031-01-01, ");
}

TEST_P(Budgets, ABudgetCoversOnlyItsQueuesAndUsers) {
  apply(rule("Budget", "each", "clusterQueues: [q], eachUser: true, period: Month, hours: {cpu: 1}") +
        rule("Budget", "robots", "users: [ci], period: Month, hours: {cpu: 0}"));
  import(by("ci", workload("ci1", "q", 1, hours(1))) + by("ann", workload("ann1", "q", 1, hours(1))) +
         by("ann", workload("ann2", "q", 1, hours(1))) + by("bob", workload("bob1", "q", 1, hours(1))) +
         by("ann", workload("ann3", "other", 1, hours(1))));
  run();
  EXPECT_EQ(states(), "ci1=Pending ann1=Running ann2=Pending bob1=Running ann3=Running");
  EXPECT_EQ(balances(), "ann0/1/0 bob0/1/0 *0/0/1 0/0/0");
  remove("budget", "robots");
  run();
  EXPECT_THAT(states(), HasSubstr("ci1=Running"));
}

TEST_P(Budgets, NeitherPruningNorMakingItAgainNorAnExportRefunds) {
  const std::string budget = rule("Budget", "b", "period: Month, hours: {cpu: 10}");
  run(budget + workload("old", "q", 4));
  pass(2h);
  succeeded("old");
  pass(1h);
  ASSERT_EQ(database().prune({.before = format_time(now())}).workloads, 1);
  remove("budget", "b");
  apply(budget);
  EXPECT_EQ(balances(), "8/0/2");

  const TemporaryFolder folder;
  const auto copy = Database::open(folder / "copy.db");
  copy->set_clock(format_time(now()));
  copy->apply({.files = {{"export", database().export_all()}}, .keep_status = true});
  EXPECT_EQ(copy->standings().budgets.at(0).spent, 8);
}

}  // namespace
}  // namespace berth::testing
