#pragma once

// One copy of a simulated site.

#include <cstdlib>

#include "storage/sql.h"
#include "tests/simulation/simulated_machines.h"
#include "tests/support/test_site.h"

namespace berth::testing {

/// One database, its machines, and an auditor's connection to it.
struct World {
  World() : database(Database::open(path)), auditor(path) {}

  World(const World&) = delete;
  World& operator=(const World&) = delete;

  /// BERTH_KEEP names a file that the database of a run that has failed is copied to.
  ~World() {
    const char* copy = std::getenv("BERTH_KEEP");
    if (copy && ::testing::Test::HasFailure()) auditor.copy_into(copy);
  }

  std::string rows(std::string_view sql) {
    std::string text;

    for (storage::Rows row = auditor.query(sql); row.next(); text += '\n') {
      while (row.has_more_columns()) text += cat(row.view(), "|");
    }
    return text;
  }

  /// With each task of an array by itself.
  [[nodiscard]] std::vector<WorkloadRecord> workloads() const {
    std::vector<WorkloadRecord> all;
    for (const WorkloadRecord& each : database->workloads({}))
      std::ranges::move(each.array.empty() ? std::vector{each} : database->workloads({.name = each.array}),
                        std::back_inserter(all));
    return all;
  }

  /// All that steers a decision or records one.
  std::string contents() {
    return without_chance(
        rows("SELECT name, priority FROM workloads") + rows("SELECT * FROM statuses") +
        rows("SELECT * FROM reservations") + rows("SELECT * FROM reserved_domains") + rows("SELECT * FROM options") +
        rows("SELECT * FROM pods") + rows("SELECT * FROM blocked_classes") + rows("SELECT * FROM sticky_workloads") +
        rows("SELECT * FROM usage_history") + rows("SELECT * FROM user_shares") + rows("SELECT * FROM ledgers") +
        rows("SELECT cluster_queue, wake_at, needs_quota FROM queue_expectations") +
        rows("SELECT count(*) FROM events"));
  }

  TemporaryFolder folder{"/dev/shm"};
  std::string path = folder / "berth.db";
  std::unique_ptr<Database> database;
  storage::Sql auditor;
  SimulatedMachines machines;
};

}  // namespace berth::testing
