#pragma once

// A disk that fails when a test says so.

#include <functional>
#include <map>
#include <string>
#include <vector>

namespace berth::testing {

/// While it lives, SQLite's writes and syncs pass through here on their way to the real files. It can fail them, and
/// knows what a power cut would leave.
class FaultyDisk {
 public:
  FaultyDisk();
  FaultyDisk(const FaultyDisk&) = delete;
  FaultyDisk& operator=(const FaultyDisk&) = delete;
  ~FaultyDisk();

  /// Called before each write, truncation and sync, which fails if it returns false.
  std::function<bool()> allows = [] { return true; };

  /// Writes a database and its log, as a power cut would leave them now, under another name. `survives` is asked about
  /// each sector that has been written since its file was last synced.
  void cut_power(const std::string& database, const std::string& copy, const std::function<bool()>& survives) const;

  /// Without bytes, a truncation.
  struct Change {
    std::size_t offset = 0;
    std::string bytes;
  };

  struct File {
    std::string synced;
    std::vector<Change> unsynced;

    [[nodiscard]] std::string content(const std::function<bool()>& survives) const;
  };

  File& file(const std::string& path);

 private:
  std::map<std::string, File> files_;
};

}  // namespace berth::testing
