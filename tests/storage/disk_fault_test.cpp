#include "tests/storage/faulty_disk.h"
#include "tests/support/chance.h"
#include "tests/support/test_site.h"

namespace berth::testing {
namespace {

using ::testing::AnyOf;
using ::testing::IsEmpty;

/// A site on which the next cycle evicts, admits, places and binds.
class DiskFaults : public ::testing::Test {
 protected:
  static std::unique_ptr<Database> open(const std::string& path) {
    return Database::open(path, {"2030-01-01T00:00:00Z"});
  }

  static std::string state_of(Database& database) {
    return cat(database.export_all(), database.events({}).size(), " ", database.pods("").size());
  }

  void SetUp() override {
    const auto database = open(folder_ / "model.db");
    database->apply({{{"site", rack_flavor() + node("b/r1/h1", 2) + node("b/r2/h2", 2) +
                                   queue("q", "racks=4", "preemption: {withinClusterQueue: LowerPriority}") +
                                   gang("low", "q", 3, "required: block")}}});
    database->cycle({});
    database->apply({{{"more", gang("high", "q", 2, "required: rack", "priority: 9") + workload("last", "q", 1)}}});
    before_ = state_of(*database);
    backup(folder_ / "model.db", folder_ / "before.db");
    const CycleReport report = database->cycle({});
    ASSERT_TRUE(report.evicted > 0 && report.reserved > 0 && report.bound > 0);
    after_ = state_of(*database);
  }

  std::string new_path() { return folder_ / cat(++files_, ".db"); }

  std::string fresh_copy() {
    std::string path = new_path();
    std::filesystem::copy_file(folder_ / "before.db", path);
    // A backup is not in WAL mode until it is first written to.
    query_file(path, "PRAGMA journal_mode = WAL");
    return path;
  }

  /// "before", "after", or all of the state if it is neither.
  std::string named(const std::string& state) const {
    return state == before_ ? "before" : state == after_ ? "after" : state;
  }

  std::string found_in(const std::string& path) const {
    EXPECT_THAT(verify(path), IsEmpty());
    return named(state_of(*open(path)));
  }

 private:
  TemporaryFolder folder_;
  int files_ = 0;
  std::string before_;
  std::string after_;
};

TEST_F(DiskFaults, EachWriteAndSyncOfACycleFailsInTurn) {
  int failures = 0;
  for (;; ++failures) {
    const std::string path = fresh_copy();
    FaultyDisk disk;
    const auto database = open(path);
    disk.allows = [left = failures]() mutable { return left-- > 0; };
    const std::string message = refusal([&] { database->cycle({}); });
    disk.allows = [] { return true; };
    if (message == "(not refused)") break;
    ASSERT_THAT(message, AnyOf(HasSubstr(".db: the disk is full"), HasSubstr(".db: cannot read or write it")));
    ASSERT_EQ(named(state_of(*database)), "before") << failures;
    ASSERT_EQ(found_in(path), "before") << failures;
    database->cycle({});
    ASSERT_EQ(named(state_of(*database)), "after") << failures;
  }
  EXPECT_GT(failures, 20);
  std::cout << failures << " writes and syncs failed in turn\n";
}

TEST_F(DiskFaults, ACheckpointThatFailsAnywhereLosesNoCommit) {
  for (int allowed = 0, left = -1; left < 0; ++allowed) {
    const std::string path = fresh_copy();
    {
      FaultyDisk disk;
      const auto database = open(path);
      database->cycle({});
      left = allowed;
      disk.allows = [&left] { return left-- > 0; };
    }
    ASSERT_EQ(found_in(path), "after") << allowed;
  }
}

TEST_F(DiskFaults, APowerCutLeavesTheStateBeforeOrAfterAndNeverTakesBackAnAnswer) {
  const std::string path = fresh_copy();
  std::vector<std::pair<std::string, bool>> remains;
  {
    FaultyDisk disk;
    Chance chance(1);
    bool answered = false;
    disk.allows = [&] {
      // None of what is unsynced, nearly all, or half, by turns.
      const int lost_one_in = std::array{1, 40, 2}.at(remains.size() % 3);
      disk.cut_power(path, remains.emplace_back(new_path(), answered).first,
                     [&] { return !chance.one_in(lost_one_in); });
      return true;
    };
    const auto cut_both_ways = [&] {
      for (const bool survives : {false, true})
        disk.cut_power(path, remains.emplace_back(new_path(), answered).first, [survives] { return survives; });
    };
    auto database = open(path);
    database->cycle({});
    answered = true;
    cut_both_ways();
    database.reset();
    cut_both_ways();
  }
  EXPECT_EQ(found_in(remains.front().first), "before");
  for (const auto& [copy, answered] : remains) {
    ASSERT_THAT(found_in(copy), AnyOf("after", answered ? "after" : "before")) << copy;
  }
  std::cout << remains.size() << " power cuts\n";
}

}  // namespace
}  // namespace berth::testing
