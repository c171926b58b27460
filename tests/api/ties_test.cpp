#include "tests/support/test_site.h"

namespace berth::testing {
namespace {

using On = Job::After::On;

struct Ties : SiteTest {
  void SetUp() override {
    apply(object("ResourceFlavor", "f") + queue("default", "f=8") +
          queue("short", "f=8", "maximumExecutionTimeSeconds: 60"));
  }

  void submit(const std::string& name, Job job = {}) {
    job.name.name = name;
    job.command = {"true"};
    database().submit(job);
  }
  void amend(const std::string& name, Amend request) {
    request.selections = {{.name = name}};
    database().amend(request);
  }
  /// Also the tasks of arrays.
  void start_all() {
    cycle();
    for (const std::string& name : split(sql("SELECT name FROM audit_workloads WHERE state = 'Admitted'"), ' ')) {
      if (!name.empty()) database().report({{name}, Report::Event::Started});
    }
  }
  void failed(const std::string& name) { database().report({{name}, Report::Event::Failed, 1}); }
};
INSTANTIATE_TEST_SUITE_P(, Ties, ::testing::Bool(), [](const auto& run) { return run.param ? "Restarted" : "Kept"; });

TEST_P(Ties, AStartIsThatOfEveryTask) {
  submit("a", {.array = {1, 2}, .array_limit = 1});
  submit("b", {.after = {{"a", On::Start}}});
  start_all();
  start_all();
  EXPECT_EQ(states(), "a-1=Running a-2=Pending b=Pending");
  EXPECT_EQ(database().why({"b"}).summary, "it waits for a-2 to start");
  succeeded("a-1");
  start_all();
  start_all();
  EXPECT_EQ(states(), "a-1=Succeeded a-2=Running b=Running");
}

TEST_P(Ties, EachTaskFollowsItsOwnOrElseTheWholeArray) {
  submit("a", {.array = {1, 2, 3}});
  submit("b", {.after = {{.name = "a", .each_task = true}}, .array = {1, 2, 3, 4}});
  start_all();
  succeeded("a-1");
  failed("a-2");
  start_all();
  EXPECT_EQ(states(), "a-1=Succeeded a-2=Failed a-3=Running b-1=Running b-2=Failed b-3=Pending b-4=Failed");
}

TEST_P(Ties, AnyOneFailsOnlyWhenNoneIsLeft) {
  for (const char* name : {"a", "b", "c"}) submit(name);
  submit("lucky", {.after = {{"a"}, {"b"}}, .after_any_one = true});
  submit("unlucky", {.after = {{"a"}, {"c"}}, .after_any_one = true});
  start_all();
  failed("a");
  start_all();
  EXPECT_EQ(database().why({"lucky"}).summary, "it waits for b to finish");
  succeeded("b");
  failed("c");
  start_all();
  EXPECT_THAT(states(), HasSubstr("lucky=Running unlucky=Failed"));
}

TEST_P(Ties, OneThatWaitsInVainCanBeGivenAnotherDependency) {
  submit("a", {.held = true});
  submit("b", {.after = {{"a"}}, .waits_in_vain = true});
  control(Control::Action::Cancel, "a");
  start_all();
  EXPECT_EQ(states() + " " + reason("b"), "a=Cancelled b=Pending DependencyNeverMet");
  EXPECT_THAT(refusal([&] { amend("b", {.after = {{{"b"}}}}); }), HasSubstr("cannot wait for itself"));
  amend("b", {.after = {{{"a", On::NoSuccess}}}});
  start_all();
  EXPECT_EQ(states(), "a=Cancelled b=Running");
}

TEST_P(Ties, SingletonsTakeTurnsAlsoPastOneThatLeaves) {
  for (const char* name : {"a", "b", "c", "d"}) submit(name, {.title = "Same", .singleton = true});
  start_all();
  control(Control::Action::Cancel, "b");
  start_all();
  EXPECT_EQ(states(), "a=Running b=Cancelled c=Pending d=Pending");
  amend("a", {.title = "Other"});
  start_all();
  EXPECT_EQ(states(), "a=Running b=Cancelled c=Running d=Pending");
}

TEST_P(Ties, AnAmendedLimitCountsAndARefusedAmendmentChangesNothing) {
  submit("a", {.time_limit_seconds = 600});
  EXPECT_THAT(refusal([&] { amend("a", {.comment = "lost", .queue = "short"}); }), HasSubstr("allows at most"));
  start_all();
  EXPECT_THAT(refusal([&] { amend("a", {.queue = "short"}); }), HasSubstr("no longer waits"));
  amend("a", {.account = "optics", .time_limit_seconds = 30});
  pass(31s);
  cycle();
  EXPECT_EQ(sql("SELECT state, account, comment IS NULL FROM audit_workloads"), "Evicting|optics|1");
}

TEST_P(Ties, AnArrayGoesByTheIdOfItsLastTask) {
  submit("a", {.array = {5, 7}});
  submit("b", {.after = {{"a"}, {"a-5", On::Any}}});
  EXPECT_EQ(sql("SELECT id, coalesce(array_id, '') FROM audit_workloads"), "1|2 2|2 3|");
  EXPECT_EQ(database().jobs({.ids = {2}}).size(), 2U);
  EXPECT_EQ(database().jobs({.ids = {1}}).size(), 1U);
  const auto awaited = database().jobs({.titles = {"b"}}).at(0).awaited;
  EXPECT_EQ(cat(awaited.at(0).id, ' ', awaited.at(1).id, '_', awaited.at(1).array_index.value()), "2 2_5");
}

}  // namespace
}  // namespace berth::testing
