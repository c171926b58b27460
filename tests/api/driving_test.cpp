#include "tests/support/test_site.h"

namespace berth::testing {
namespace {

/// Reports each pod as started, and as succeeded one step later.
class InstantExecutor final : public Executor {
 public:
  [[nodiscard]] std::string name() const override { return "instant"; }
  void start(const Launch& pod) override {
    if (is_broken) throw Error(Error::Code::Unavailable, "no descriptors");
    events_.push_back({pod.id, PodEvent::Kind::Exited, {}, 0});
  }
  void stop(const PodId& /*pod*/) override { was_told_to_stop = true; }
  std::vector<PodEvent> collect() override { return is_silent ? std::vector<PodEvent>() : std::exchange(events_, {}); }
  std::optional<Survey> survey(std::chrono::system_clock::time_point /*known_until*/) override { return seen; }
  [[nodiscard]] int descriptor() const override { return -1; }

  std::optional<Survey> seen;
  bool is_broken = false;
  bool is_silent = false;
  bool was_told_to_stop = false;

 private:
  std::vector<PodEvent> events_;
};

std::string json_workload(const std::string& name, int priority, int cpu) {
  return cat(R"({"apiVersion":"kueue.x-k8s.io/v1beta2","kind":"Workload","metadata":{"name":")", name,
             R"("},"spec":{"queueName":"q","priority":)", priority,
             R"(,"podSets":[{"template":{"spec":{"overhead":{"cpu":)", cpu, "}}}}]}}\n");
}

TEST(Driving, OneThatFitsIsReachedBehindTenThousandThatDoNotWhileJobsKeepEnding) {
  const TemporaryFolder folder;
  const auto database = Database::open(folder / "berth.db");
  std::string workloads = json_workload("last", -1, 1);
  // Each has a priority of its own, and so a class of its own.
  for (int i = 0; i < 10'000; ++i) workloads += json_workload(cat("big", i), i, 9);
  for (int i = 0; i < 4; ++i) workloads += json_workload(cat("short", i), 20'000, 2);
  database->apply({{{"site", object("ResourceFlavor", "f") + queue("q", "f=5")}, {"workloads", workloads}}});

  InstantExecutor executor;
  database->drive(executor);
  EXPECT_EQ(database->workloads({.name = "last"}).at(0).state, "Admitted");
  database->drive(executor);
  EXPECT_EQ(query_file(folder / "berth.db", "SELECT name FROM audit_workloads WHERE state = 'Succeeded' ORDER BY name"),
            "last short0 short1");
}

TEST(Driving, AnExecutorHearsOfWhatAnotherProcessStopped) {
  const TemporaryFolder folder;
  const auto database = Database::open(folder / "berth.db");
  database->apply({{{"site", object("ResourceFlavor", "f") + queue("q", "f=1") + workload("a", "q", 1)}}});
  InstantExecutor executor;
  executor.is_silent = true;
  database->drive(executor);
  Database::open(folder / "berth.db")->control({Control::Action::Cancel, {{"a"}}});
  database->drive(executor);
  EXPECT_TRUE(executor.was_told_to_stop);
}

TEST(Driving, AnExecutorThatFailsIsToldAgainAndTheCommitStands) {
  const TemporaryFolder folder;
  const auto database = Database::open(folder / "berth.db");
  database->apply({{{"site", object("ResourceFlavor", "f") + queue("q", "f=1") + workload("a", "q", 1)}}});
  InstantExecutor executor;
  executor.is_broken = true;
  EXPECT_EQ(database->drive(executor).next_cycle_ms, 1000);
  executor.is_broken = false;
  database->drive(executor);
  EXPECT_EQ(query_file(folder / "berth.db", "SELECT attempt, state FROM audit_pods"), "1|Succeeded");
}

TEST(Driving, AMachineThatCannotBeANodeStopsNoCycle) {
  const TemporaryFolder folder;
  const auto database = Database::open(folder / "berth.db");
  database->apply({{{"site", object("ResourceFlavor", "f") + queue("q", "f=1") + workload("a", "q", 1)}}});
  InstantExecutor executor;
  executor.seen = Survey{std::vector<Survey::Machine>{{.name = "m", .devices = {"no id at all"}}}};
  EXPECT_EQ(database->drive(executor).reserved, 1);
  EXPECT_EQ(query_file(folder / "berth.db", "SELECT count(*) FROM nodes"), "0");
}

TEST(Driving, AWorkloadsRowDoesNotGrowWithItsEvictions) {
  const TemporaryFolder folder;
  const auto database = Database::open(folder / "berth.db", {"2030-01-01T00:00:00Z"});
  database->apply({{{"site", object("ResourceFlavor", "f") + queue("q", "f=1") + workload("a", "q", 1)}}});
  const auto size_after = [&](int evictions) {
    for (int i = 0; i < evictions; ++i) {
      database->cycle({});
      database->report({{"a"}, Report::Event::Stopped});
    }
    std::string text =
        database->get({.name = "a"}) + query_file(folder / "berth.db", "SELECT * FROM workloads_with_status");
    std::erase_if(text, [](char letter) { return letter >= '0' && letter <= '9'; });
    return text.size();
  };
  const std::size_t after_one = size_after(1);
  EXPECT_EQ(size_after(999), after_one);
  EXPECT_EQ(database->workloads({}).at(0).evictions, 1000);
}

}  // namespace
}  // namespace berth::testing
