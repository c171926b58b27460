#pragma once

// Lets only one process write at a time, and tells the others where the server is.

#include <filesystem>
#include <optional>
#include <string>

#include "base/descriptor.h"

namespace berth::storage {

/// The advisory lock under which every write and checkpoint happens. SQLite before 3.51.3 can lose commits when two
/// processes write and checkpoint at the same instant.
///
/// It is a file beside the database. Writers lock its first byte. A server locks the second too, so that the others
/// know not to wait, and writes its address into the file. Child processes do not inherit the locks. Only
/// the owner can open the file, since whoever can read it can lock it.
class WriteLock {
 public:
  explicit WriteLock(const std::filesystem::path& database) : path_(database.string() + ".lock") {}

  /// Waits for other commands; throws berth::Error if a server has the lock.
  void acquire();
  bool try_acquire();
  void release();

  /// Takes the lock for as long as this object lives.
  void serve(const std::string& address);
  [[nodiscard]] bool serving() const { return serving_; }

  /// The address of the server that has the lock, if it is another's. Empty for an instant while one starts.
  [[nodiscard]] std::optional<std::string> server() const;

 private:
  int file();
  void refuse_if_served() const;

  std::string path_;
  Descriptor file_;
  bool serving_ = false;
};

}  // namespace berth::storage
