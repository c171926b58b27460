#pragma once

#include "storage/sql.h"
#include "tests/simulation/simulated_machines.h"
#include "tests/support/test_site.h"

namespace berth::testing {

/// One database, its machines, and an auditor's connection to it.
struct World {
  World() : database(Database::open(path)), auditor(path) {}

  std::string rows(std::string_view sql, int columns) {
    std::string text;
    for (storage::Rows row = auditor.query(sql); row.next(); text += '\n') {
      for (int i = 0; i < columns; ++i) text += cat(row.view(), "|");
    }
    return text;
  }

  /// All that steers a decision or records one.
  std::string contents() {
    return rows("SELECT name, state, reason, priority, attempts, runner, evictions, details FROM workloads", 8) +
           rows("SELECT * FROM conditions", 6) + rows("SELECT * FROM reservations", 7) +
           rows("SELECT * FROM reserved_domains", 10) + rows("SELECT * FROM options", 14) +
           rows("SELECT * FROM pods", 13) + rows("SELECT * FROM blocked_classes", 2) +
           rows("SELECT * FROM sticky_workloads", 2) + rows("SELECT * FROM usage_history", 4) +
           rows("SELECT count(*) FROM events", 1);
  }

  TemporaryFolder folder{"/dev/shm"};
  std::string path = folder / "berth.db";
  std::unique_ptr<Database> database;
  storage::Sql auditor;
  SimulatedMachines machines;
};

}  // namespace berth::testing
