#include "base/text.h"
#include "tests/support/test_site.h"

namespace berth::testing {
namespace {

SITE_TESTS(UserRules);

std::string plain_site(const std::string& quota, const std::string& more) {
  return object("ResourceFlavor", "f") + queue("q", "f=" + quota, more);
}

/// As "ann1" and "ann2", of one core each.
std::string jobs_of(const std::string& user, int count) {
  std::string all;
  for (int i = 1; i <= count; ++i) all += by(user, workload(cat(user, i), "q", 1));
  return all;
}

TEST_P(UserRules, AUserAtTheLimitBlocksNobodyEvenInAStrictQueue) {
  apply(plain_site("8",
                   "queueingStrategy: StrictFIFO, perUser: {maxRunning: 2, exceptions: [{user: ci, maxRunning: 3}]}"));
  import(jobs_of("ann", 4) + jobs_of("ci", 4) + jobs_of("bob", 1));
  run();
  EXPECT_EQ(states(),
            "ann1=Running ann2=Running ann3=Pending ann4=Pending ci1=Running ci2=Running ci3=Running ci4=Pending "
            "bob1=Running");
  EXPECT_EQ(reason("ann3"), "UserLimit");
  EXPECT_EQ(database().why({"ann4"}).summary,
            "ann has 2 workloads with quota in ClusterQueue q, and may have 2 (perUser.maxRunning)");
  EXPECT_EQ(database().passed_over({{1, 3, 4, 8}}).at(0).ids, (std::vector<std::int64_t>{3, 4, 8}));

  succeeded("ann1");
  run();
  EXPECT_THAT(states(), HasSubstr("ann3=Running ann4=Pending"));
  control(Control::Action::Cancel, "ci4");
  run(plain_site("8", "perUser: {maxRunning: 1}"));
  EXPECT_THAT(states(), HasSubstr("ann2=Running ann3=Running ann4=Pending ci1=Running ci2=Running ci3=Running"));
  run(plain_site("8", ""));
  EXPECT_THAT(states(), HasSubstr("ann4=Running"));
}

TEST_P(UserRules, OneThatIsPassedOverTakesNoTurnFromItsQueue) {
  apply(plain_site("2", "cohortName: lab, perUser: {maxResources: {cpu: 1}}") +
        queue("guest", "f=0", "cohortName: lab"));
  import(by("ann", workload("big", "q", 2)) + by("bob", workload("own", "q", 1)) + workload("borrower", "guest", 2));
  database().cycle({.rounds = 1});
  EXPECT_EQ(states(), "big=Pending own=Admitted borrower=Pending");
  EXPECT_EQ(database().why({"big"}).can_ever_fit, false);
}

TEST_P(UserRules, APassedOverWorkloadPreemptsNobodyAndGetsNoPromise) {
  apply(plain_site(
      "4", "queueingStrategy: Backfill, preemption: {withinClusterQueue: LowerPriority}, perUser: {maxRunning: 1}"));
  import(by("ann", workload("first", "q", 2)));
  run();
  import(by("ann", workload("urgent", "q", 4, "priority: 9")) + by("bob", workload("later", "q", 2)));
  run();
  EXPECT_EQ(states(), "first=Running urgent=Pending later=Running");
  EXPECT_FALSE(database().why({"urgent"}).reserved);
}

TEST_P(UserRules, ResourcesCountOverAllFlavorsAndShrinkAnElasticGang) {
  apply(object("ResourceFlavor", "a") + object("ResourceFlavor", "b") +
        queue("q", "a=2 b=8", "perUser: {maxResources: {cpu: 5}}"));
  run(workload("small", "q", 2) +
      object("Workload", "elastic", cat("queueName: q, podSets: [", pod_set(8, "1", "minCount: 2"), "]")) +
      workload("more", "q", 1));
  EXPECT_EQ(sql("SELECT workload, flavor, amount FROM audit_usage"), "small|a|2.0 elastic|b|3.0");
  EXPECT_THAT(database().why({"more"}).summary, HasSubstr("at most 5 (perUser.maxResources), of which 5 are held"));
  EXPECT_THAT(apply(workload("huge", "q", 6)).warnings.at(0), HasSubstr("huge can never fit"));
  EXPECT_THAT(refusal([&] { database().submit({.queue = "q", .command = {"x"}, .pods = 6, .must_fit = true}); }),
              HasSubstr("perUser.maxResources"));
}

TEST_P(UserRules, OptionsOfOneWorkloadCountOnce) {
  apply(object("ResourceFlavor", "good") + object("ResourceFlavor", "spot") +
        queue("q", "good=2 spot=2",
              "concurrentAdmissionPolicy: {migration: {mode: TryPreferredFlavors}}, perUser: {maxRunning: 1, "
              "maxResources: {cpu: 2}}"));
  import(by("ann", workload("other", "q", 2)) + by("bob", workload("mover", "q", 2)));
  run();
  ASSERT_EQ(flavors("mover"), "spot");
  succeeded("other");
  run();
  stopped("mover");
  run();
  EXPECT_EQ(flavors("mover"), "good");
}

TEST_P(UserRules, ASubmissionPastTheLimitIsRefusedWhole) {
  apply(plain_site("1", "perUser: {maxSubmitted: 3}") + queue("free", "f=1"));
  database().submit({.name = {"one"}, .queue = "q", .command = {"x"}});
  EXPECT_THAT(
      refusal([&] {
        database().submit({.name = {"many"}, .queue = "q", .command = {"x"}, .array = {1, 2, 3}});
      }),
      HasSubstr("at most 3 unfinished workloads (perUser.maxSubmitted); 1 is there already, and this would add 3"));
  EXPECT_THAT(refusal([&] { apply(workload("a", "q", 1) + workload("b", "q", 1) + workload("c", "q", 1)); }),
              HasSubstr("maxSubmitted"));
  EXPECT_EQ(states(), "one=Pending");

  control(Control::Action::Cancel, "one");
  apply(workload("a", "q", 1) + workload("b", "q", 1) + workload("c", "q", 1) + workload("d", "free", 1));
  EXPECT_THAT(refusal([&] { database().retry({.selections = {{.name = "one"}}}); }), HasSubstr("maxSubmitted"));
  EXPECT_THAT(refusal([&] { database().amend({.selections = {{.name = "d"}}, .queue = "q"}); }),
              HasSubstr("maxSubmitted"));
}

TEST_P(UserRules, UsersWithEqualPastsAlternateWithinACycle) {
  apply(plain_site("5", "perUser: {order: LeastUsage}"));
  import(jobs_of("ann", 5) + jobs_of("bob", 5) + by("ann", workload("urgent", "q", 1, "priority: 1")));
  run();
  EXPECT_EQ(sql("SELECT name FROM audit_events WHERE action = 'Admitted'"), "urgent bob1 ann1 bob2 ann2");
}

TEST_P(UserRules, PastUseCountsAndFadesByTheHalfLife) {
  apply(plain_site("1", "perUser: {order: LeastUsage, usageHalfLife: 1h}"));
  import(jobs_of("ann", 2));
  run();
  pass(1h);
  import(jobs_of("bob", 2));
  succeeded("ann1");
  run();
  EXPECT_EQ(states(), "ann1=Succeeded ann2=Pending bob1=Running bob2=Pending");
  EXPECT_DOUBLE_EQ(database().standings().users.at(0).score.value(), 0.5);

  pass(1h);
  EXPECT_DOUBLE_EQ(database().standings().users.at(0).score.value(), 0.25);
  EXPECT_DOUBLE_EQ(database().standings().users.at(1).score.value(), 1.5);
  succeeded("bob1");
  run();
  EXPECT_THAT(states(), HasSubstr("ann2=Running"));
}

TEST_P(UserRules, AQueueWithoutQuotaMeasuresSharesByItsTree) {
  apply(plain_site("0", "cohortName: lab, perUser: {order: LeastUsage}") + queue("rich", "f=4", "cohortName: lab"));
  import(jobs_of("ann", 1));
  run();
  EXPECT_DOUBLE_EQ(database().standings().users.at(0).score.value(), 0.25);
}

TEST_P(UserRules, APromiseIsNotLostToALowerScore) {
  apply(plain_site("4", "queueingStrategy: Backfill, perUser: {order: LeastUsage}"));
  import(by("ann", workload("first", "q", 2, "maximumExecutionTimeSeconds: 600")) +
         by("ann", workload("whole", "q", 4, "maximumExecutionTimeSeconds: 600")));
  run();
  pass(1min);
  import(by("bob", workload("long", "q", 2, "maximumExecutionTimeSeconds: 9000")));
  run();
  EXPECT_EQ(reason("long"), "RoomIsReserved");
  succeeded("first");
  run();
  EXPECT_EQ(states(), "first=Succeeded whole=Running long=Pending");
}

TEST_P(UserRules, AUsersLaterJobDoesNotUseUpTheLimitThatAPromiseNeeds) {
  apply(plain_site("4", "queueingStrategy: Backfill, perUser: {maxRunning: 1}"));
  import(by("bob", workload("first", "q", 2, "maximumExecutionTimeSeconds: 600")) +
         by("ann", workload("whole", "q", 4)) +
         by("ann", workload("short", "q", 1, "maximumExecutionTimeSeconds: 60")));
  run();
  EXPECT_EQ(states(), "first=Running whole=Pending short=Pending");
  EXPECT_EQ(database().why({"short"}).summary,
            "it would use up a limit or a Budget that default/whole needs to start as promised");
}

TEST_P(UserRules, NobodyIsPreemptedBeforeTheMinimumRun) {
  apply(plain_site("2", "cohortName: lab, preemption: {reclaimWithinCohort: Any}") +
        queue("guest", "f=0", "cohortName: lab, preemption: {minimumRunSeconds: 1800}"));
  run(workload("borrower", "guest", 2));
  pass(1min);
  run(workload("owner", "q", 2));
  EXPECT_EQ(states(), "borrower=Running owner=Pending");
  EXPECT_THAT(join(database().why({"owner"}).details, "\n"),
              HasSubstr("have their minimumRunSeconds until 2030-01-01T00:30:00Z"));
  EXPECT_EQ(cycle().next_cycle_ms, 29 * 60'000);
  pass(29min);
  run();
  EXPECT_EQ(states(), "borrower=Evicting owner=Pending");
}

TEST_P(UserRules, APodWithoutMemoryIsGivenTheDefaultAndKeepsIt) {
  const auto site = [](const std::string& more) {
    return object("ResourceFlavor", "f") + object("LocalQueue", "q", "clusterQueue: q") +
           object("ClusterQueue", "q",
                  "namespaceSelector: {}, resourceGroups: [{coveredResources: [cpu, memory], flavors: [{name: f, "
                  "resources: [{name: cpu, nominalQuota: 9}, {name: memory, nominalQuota: 99Gi}]}]}]" +
                      more);
  };
  apply(site("") + workload("earlier", "q", 1));
  apply(site(", defaultMemoryPerCpu: 4Gi") + workload("plain", "q", 2));
  database().submit({.name = {"half"}, .queue = "q", .command = {"x"}, .resources = {{"cpu", "500m"}}});
  database().submit({.name = {"own"}, .queue = "q", .command = {"x"}, .resources = {{"cpu", "1"}, {"memory", "1Gi"}}});
  run(site(", defaultMemoryPerCpu: 1Gi"));
  EXPECT_EQ(sql("SELECT workload, amount >> 30 FROM audit_usage WHERE resource = 'memory' ORDER BY 1"),
            "earlier|4 half|2 own|1 plain|8");
  EXPECT_THAT(database().get({.name = "plain"}), HasSubstr(R"("limits":{"memory":"8Gi"})"));
  EXPECT_EQ(apply(workload("plain", "q", 2)).changes.at(0).action, "unchanged");
}

TEST_P(UserRules, BadValuesAreRefusedByField) {
  const std::string dates = "from: '2030-01-02T00:00:00Z', until: '2030-01-03T00:00:00Z'";
  for (const auto& [manifest, words] : std::vector<std::pair<std::string, std::string>>{
           {queue("q", "f=1", "defaultMemoryPerCpu: 4Gi"), "spec.defaultMemoryPerCpu: needs memory"},
           {queue("q", "f=1", "defaultMemoryPerCpu: 4000"), "spec.defaultMemoryPerCpu: must be at least 1Mi"},
           {queue("q", "f=1", "perUser: {maxRunning: -1}"), "spec.perUser.maxRunning"},
           {queue("q", "f=1", "perUser: {maxResources: {gpu: 1}}"), "spec.perUser.maxResources.gpu: is not among"},
           {queue("q", "f=1", "perUser: {exceptions: [{user: a}, {user: a}]}"), "spec.perUser.exceptions[1].user"},
           {queue("q", "f=1", "perUser: {order: Fair}"), "spec.perUser.order"},
           {queue("q", "f=1", "perUser: {usageHalfLife: 0s}"), "spec.perUser.usageHalfLife"},
           {queue("q", "f=1", "preemption: {minimumRunSeconds: -5}"), "spec.preemption.minimumRunSeconds"},
           {queue("q", "f=1", "promiseScope: Site"), "spec.promiseScope: needs queueingStrategy: Backfill"},
           {rule("Budget", "b", "hours: {cpu: 1}"), "spec.period: is required"},
           {rule("Budget", "b", "period: Day, hours: {cpu: 1}, " + dates), "spec.period: cannot"},
           {rule("Budget", "b", "period: Day, hours: {cpu: -1}"), "spec.hours.cpu"},
           {rule("Budget", "b", "period: Day, hours: {}"), "spec.hours"},
           {rule("Budget", "b", "period: Day, hours: {cpu: 1}, users: ['@staff']"), "spec.users[0]: must be a user"},
           {rule("NodeReservation", "r", dates), "spec.nodes: is required"},
           {rule("NodeReservation", "r", "nodes: [h1], from: '2030-01-02T00:00:00Z', until: '2030-01-01T00:00:00Z'"),
            "spec.until: must be later"}}) {
    EXPECT_THAT(refusal([this, &text = manifest] { apply(text); }), HasSubstr(words));
  }
}

}  // namespace
}  // namespace berth::testing
