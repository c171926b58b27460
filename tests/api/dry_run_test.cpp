#include "tests/support/test_site.h"

namespace berth::testing {
namespace {

SITE_TESTS(DryRun);

const std::string two_hosts = rack_flavor() + node("b/r1/h1", 2) + node("b/r1/h2", 2) +
                              queue("q", "racks=4", "preemption: {withinClusterQueue: LowerPriority}");

std::string places_text(const std::vector<DryRunResult::Start>& starts) {
  std::vector<std::string> words;
  for (const DryRunResult::Start& start : starts) {
    words.push_back(start.workload.name + (start.after_stops ? " then" : ""));
    for (const DryRunResult::Place& place : start.places) words.push_back(cat(place.where, ":", place.pods));
  }
  return join(words, " ");
}

TEST_P(DryRun, SaysWhoWouldBeEvictedAndWhereThePreemptorWouldGo) {
  run(two_hosts + gang("low", "q", 3, ""));
  const std::string before =
      database().export_all() + sql("SELECT count(*) FROM events") + sql("SELECT * FROM settings");
  const DryRunResult outlook =
      database()
          .apply({.files = {{"", gang("high", "q", 4, "", "priority: 1") + gang("big", "q", 5, "")}}, .dry_run = true})
          .outlook.value();
  ASSERT_EQ(outlook.evictions.size(), 1U);
  EXPECT_EQ(outlook.evictions[0].message, "preempted by default/high in ClusterQueue q");
  EXPECT_EQ(places_text(outlook.starts), "high then b/r1/h1:2 b/r1/h2:2");
  EXPECT_EQ(outlook.waits.at(0).why.reason, "ExceedsMaxQuota");
  EXPECT_EQ(cycle().evicted, 0);
  EXPECT_EQ(database().export_all() + sql("SELECT count(*) FROM events") + sql("SELECT * FROM settings"), before);
}

TEST_P(DryRun, ADrainSaysWhatWouldMoveOrBeEvicted) {
  const auto drain = [&] {
    return database().control_nodes({NodeControl::Action::Drain, {"h1"}, true}).outlook.value();
  };
  run(two_hosts + gang("a", "q", 2, ""));
  EXPECT_EQ(places_text(drain().moves), "a then b/r1/h2:2");
  run(gang("b", "q", 1, ""));
  EXPECT_EQ(drain().evictions.at(0).reason, "NodeFailures");
  EXPECT_EQ(hosts("a"), "h1:2");
}

TEST_P(DryRun, ASubmissionMakesNoSiteAndARefusalLeavesAllAsItWas) {
  EXPECT_EQ(database().submit({.command = {"true"}, .dry_run = true}).outlook.value().starts.size(), 1U);
  EXPECT_EQ(sql("SELECT count(*) FROM objects"), "0");
  run(two_hosts);
  EXPECT_THAT(refusal([&] { database().submit({.command = {"true"}, .dry_run = true}); }), HasSubstr("no LocalQueue"));
  run(gang("a", "q", 1, ""));
  EXPECT_EQ(states(), "a=Running");
}

}  // namespace
}  // namespace berth::testing
