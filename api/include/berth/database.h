#pragma once

// A site's file, for a program that is itself the scheduler, and for checking and copying one.

#include <memory>
#include <string>

#include "berth/client.h"
#include "berth/executor.h"

namespace berth {

/// A site's SQLite file. Any number of processes may have it open; while a server runs, the others can only read.
class Database : public Client {
 public:
  struct Options {
    /// An RFC 3339 time at which to stop the clock. Empty means the real one.
    std::string now;

    /// For a process that is about to exit: closing does not free the snapshot, which takes long on a large site.
    bool leaves_memory = false;
  };

  /// Creates the file if it is missing, and migrates an older format.
  static std::unique_ptr<Database> open(const std::string& path, const Options& options);
  static std::unique_ptr<Database> open(const std::string& path) { return open(path, {}); }

  /// As Options::now.
  virtual void set_clock(const std::string& now) = 0;

  /// One cycle that takes in the executor's reports and, once it is committed, tells the executor what to start and
  /// to stop. After opening, and after a write by another process, it tells it of all live pods again.
  virtual CycleReport drive(Executor& executor) = 0;

  /// Whether this is the site of one that submit() made, with work that a server would do.
  virtual bool wants_background_server() = 0;
};

/// Checks the file with SQLite's checks and berth's own, and returns a line for each fault. A server may be running.
std::vector<std::string> verify(const std::string& database);

struct Verification {
  std::vector<std::string> faults;
  std::vector<std::string> remarks;  ///< What an auditor should know, though it is no fault.
  std::string head;                  ///< One line that stands for the whole record as it is now.
};

/// As verify(). Unless `head` is empty, it is a fault if the record does not go on from that earlier one.
Verification verify_record(const std::string& database, const std::string& head);

/// Writes a consistent copy to a new file, which appears only once it is on disk and has passed all checks but that of
/// the chain: a record that was tampered with is still worth keeping. A server may be running.
void backup(const std::string& database, const std::string& copy);

/// Spares every allocation of SQLite's a lock. It holds for the whole process, so it is for main() to call, first.
void stop_counting_sqlite_memory();

}  // namespace berth
