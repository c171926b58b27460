#include <cstring>
#include <fstream>

#include "base/digest.h"
#include "base/public_json.h"
#include "tests/support/test_site.h"

namespace berth::testing {
namespace {

SITE_TESTS(Store);

const std::string small_site = object("ResourceFlavor", "f") + queue("q", "f=4");

TEST(StoreFile, RefusesWhatIsNotItsOwn) {
  const TemporaryFolder folder;
  query_file(folder / "other.db", "CREATE TABLE notes (text)");
  EXPECT_THAT(refusal([&] { Database::open(folder / "other.db"); }), HasSubstr("not one of berth's"));
  std::ofstream(folder / "text.db") << std::string(200, 'x');
  EXPECT_THAT(refusal([&] { Database::open(folder / "text.db"); }), HasSubstr("not a database"));
  Database::open(folder / "new.db");
  query_file(folder / "new.db", "PRAGMA user_version = 99");
  EXPECT_THAT(refusal([&] { Database::open(folder / "new.db"); }), HasSubstr("format 99, which is newer"));
  EXPECT_THAT(refusal([&] { Database::open(folder / "no/such.db"); }), HasSubstr("No such file or directory"));
}

TEST_P(Store, ToleratesOthersTablesAndKeepsItsLogFiles) {
  query_file(path(), "CREATE TABLE _litestream_seq (id)");
  run(small_site + workload("a", "q", 1));
  query_file(path(), "CREATE TABLE notes (text)");
  EXPECT_EQ(database().workloads({}).at(0).state, "Running");
  EXPECT_TRUE(std::filesystem::exists(path() + "-wal"));
}

TEST_P(Store, SeesWhatAnotherProcessWrote) {
  run(small_site + workload("a", "q", 4) + workload("b", "q", 4));
  Database::open(path())->report({{"a"}, Report::Event::Succeeded});
  run();
  EXPECT_EQ(states(), "a=Succeeded b=Running");
}

TEST_P(Store, ARefusedInputChangesNothing) {
  run(small_site + workload("a", "q", 1));
  const std::string before = database().export_all();
  const std::string good = workload("b", "q", 1) + queue("q", "f=9");
  EXPECT_THAT(refusal([&] { apply(good + workload("a", "q", 2)); }),
              HasSubstr("test.yaml:8: Workload default/a: spec.podSets: cannot change"));
  EXPECT_THAT(
      refusal([&] { apply(good + object("Cohort", "x", "parentName: y") + object("Cohort", "y", "parentName: x")); }),
      HasSubstr("cycle"));
  EXPECT_THAT(refusal([&] { apply(good + object("LocalQueue", "q", "clusterQueue: other")); }),
              HasSubstr("cannot change from q"));
  EXPECT_EQ(database().export_all(), before);
}

TEST_P(Store, AFailedCommitLeavesNoTraceInTheSnapshot) {
  apply(small_site + workload("a", "q", 4));
  query_file(path(),
             "CREATE TRIGGER fault BEFORE INSERT ON reservations BEGIN SELECT raise(ABORT, 'disk trouble'); END");
  EXPECT_THAT(refusal([&] { cycle(); }), HasSubstr("disk trouble"));
  EXPECT_EQ(database().top().queues.at(0).admitted, 0);
  query_file(path(), "DROP TRIGGER fault");
  EXPECT_EQ(cycle().reserved, 1);
}

TEST_P(Store, WhatIsInUseCannotBeDeletedAlone) {
  run(small_site + workload("a", "q", 1));
  EXPECT_EQ(refusal([&] { remove("rf", "f"); }), "ResourceFlavor f is in use by ClusterQueue q");
  EXPECT_EQ(refusal([&] { remove("cq", "q"); }), "ClusterQueue q is in use by Workload default/a");
  EXPECT_EQ(database().remove({.files = {{"all", small_site + workload("a", "q", 1)}}}).changes.back().action,
            "stopping");
  stopped("a");
  EXPECT_EQ(states(), "");
}

TEST_P(Store, ApplyingTheSameFileAgainRepeatsNothing) {
  const std::string file = small_site + workload("a", "q", 1) + workload("b", "q", 9);
  run(file);
  succeeded("a");
  control(Control::Action::Hold, "b");
  for (const Applied::Change& change : apply(file).changes) EXPECT_EQ(change.action, "unchanged") << change.name;
  EXPECT_EQ(states(), "a=Succeeded b=Held");
}

TEST_P(Store, AConditionKeepsTabsLineBreaksAndBackslashes) {
  import(small_site + R"(---
{apiVersion: kueue.x-k8s.io/v1beta2, kind: Workload, metadata: {name: a}, spec: {podSets: [{template: {}}]}, status: {
  conditions: [{type: Note, status: "True", reason: R, lastTransitionTime: "2030-01-01T00:00:00Z", message: "a\tb\n\\n\\"}]}})");
  EXPECT_THAT(database().get({.name = "a"}), HasSubstr(R"("a\tb\n\\n\\")"));
}

TEST_P(Store, AnImportedPodMustBeOneThatItsWorkloadCanHave) {
  run(rack_flavor() + node("b/r/h", 4) + queue("q", "racks=4") + gang("a", "q", 2, "required: rack"));
  const std::string exported = database().export_all();
  const TemporaryFolder folder;
  for (const auto& [from, to, cause] : {std::tuple("\"rank\":1", "\"rank\":2", "rank: must be at most 1"),
                                        {"\"rank\":1", "\"rank\":0", "in order"},
                                        {"\"task\":1", "\"task\":2", "no such task"}}) {
    const std::string edited = std::string(exported).replace(exported.find(from), std::strlen(from), to);
    EXPECT_THAT(refusal([&] {
                  Database::open(folder / "new.db")->apply({{{"f", edited}}, "default", true});
                }),
                HasSubstr(cause));
  }
}

TEST_P(Store, AnArrayKeepsItsNameAndItsTasks) {
  apply(small_site);
  database().submit({.name = {"many"}, .queue = "q", .command = {"true"}, .array = {1, 2}});
  EXPECT_THAT(refusal([&] { apply(workload("many", "q", 1)); }), HasSubstr("an array has this name"));
  EXPECT_THAT(refusal([&] { apply(workload("many-1", "q", 1)); }), HasSubstr("a task of an array keeps"));
}

TEST_P(Store, ASiteOfOneReplacesNothing) {
  apply(object("ResourceFlavor", "default"));
  EXPECT_THAT(refusal([&] { database().submit({.command = {"true"}}); }),
              HasSubstr("would replace its ResourceFlavor default"));
}

TEST_P(Store, ControlSaysWhichHadFinishedAlready) {
  run(small_site + workload("a", "q", 1) + workload("b", "q", 1));
  succeeded("b");
  const auto changes = database().control({Control::Action::Cancel, {{"a"}, {"b"}}}).changes;
  EXPECT_EQ(changes.at(0).action + ", " + changes.at(1).action, "cancelled, finished already");
}

TEST_P(Store, AClockThatGoesBackLeavesNoNegativeUsage) {
  run(small_site + workload("a", "q", 1));
  pass(-1h);
  succeeded("a");
  EXPECT_EQ(sql("SELECT held_until = held_from FROM audit_usage"), "1");
}

TEST_P(Store, TheAuditKeepsADeletedWorkloadAndItsNameIsFreeAgain) {
  run(small_site + object("Workload", "a",
                          cat("queueName: q, podSets: [", pod_set(3, "500m"), ", ", pod_set(1, "1", "name: b"), "]")));
  pass(90s);
  succeeded("a");
  remove("wl", "a");
  apply(workload("a", "q", 1));
  EXPECT_EQ(sql("SELECT state, cluster_queue, exit_code, deleted_at IS NULL FROM audit_workloads ORDER BY uid"),
            "Succeeded|q|0|0 Pending|q||1");
  EXPECT_EQ(sql("SELECT attempt, flavor, resource, amount, held_from, held_until FROM audit_usage"),
            "1|f|cpu|2.5|2030-01-01T00:00:00.000000Z|2030-01-01T00:01:30.000000Z");
  EXPECT_EQ(sql("SELECT action FROM audit_events WHERE name = 'a' ORDER BY seq"),
            "Created Admitted Started Finished Deleted Created");
  EXPECT_EQ(sql("SELECT detail ->> '$.podSets[0].count' FROM audit_events WHERE name = 'a' AND action = 'Created'"),
            "3 1");
}

TEST_P(Store, AReceiptKnowsARequestAsTheFirstReleaseDid) {
  apply(small_site + workload("a", "q", 1));
  database().submit({.queue = "q", .command = {"x"}, .after = {{"a"}}, .idempotency_key = "k"});
  Json asked = to_tree(Job{.queue = "q", .command = {"x"}, .idempotency_key = "k"});
  const auto old_fields = split(
      "name queue command image directory base_environment environment_file environment pods resources flavors "
      "priority time_limit_seconds grace_seconds required_level preferred_level slices name_stem script retries "
      "after array array_limit output_file error_file attended dry_run idempotency_key",
      ' ');
  std::erase_if(asked.get_ref<Json::object_t&>(), [&](const auto& each) { return !contains(old_fields, each.first); });
  asked["after"].push_back({{"name", "a"}, {"on", "Success"}});
  std::string packed;
  Json::to_msgpack(asked, packed);
  EXPECT_EQ(sql("SELECT digest FROM receipts"), cat(static_cast<std::int64_t>(Digest().bytes(packed).value())));
}

}  // namespace
}  // namespace berth::testing
