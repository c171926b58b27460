#pragma once

// Opens a database safely, and says when another process has written to it.

#include <filesystem>

#include "storage/chain.h"
#include "storage/write_lock.h"

struct sqlite3;

namespace berth::storage {

/// The format that this build writes: the number of its migrations.
int format_version();

/// The open file, its lock and its transactions. The other headers of this folder read and write its tables.
class Store {
 public:
  /// Creates the file if need be, and migrates an older format. Throws berth::Error for a network file system, a
  /// newer format, and a database that is not berth's.
  explicit Store(const std::filesystem::path& path);
  Store(const Store&) = delete;
  Store& operator=(const Store&) = delete;
  ~Store();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  Sql& sql() { return sql_; }
  Chain& chain() { return chain_; }
  WriteLock& lock() { return lock_; }

  enum class Access : std::uint8_t {
    Read,
    Write,
    Rehearse,  ///< It may write, and is never committed.
  };

  /// Returns whether another connection has committed since this one last began.
  bool begin(Access access);
  void commit(const Stamp& stamp);
  void rollback();

  /// After a failure, so that a file that has been mended is read afresh.
  void forget_pages();

  /// Makes room for them in the cache, until the transaction ends.
  void expect_many_writes();

  /// The main file shrinks only then.
  void checkpoint_after_commit() { wants_checkpoint_ = true; }

  /// In words, if Litestream uses the file and this build's SQLite can lose commits beside it.
  std::optional<std::string> replication_risk();

  /// In words, if the latest commit found that the log keeps growing.
  [[nodiscard]] std::optional<std::string> log_risk() const;

  /// One of its files that has been moved or removed since the first write. While there is one, writes fail.
  [[nodiscard]] std::optional<std::string> lost_file() const;

  std::string setting(std::string_view key);
  void set(std::string_view key, const std::string& value);

 private:
  static int checkpoint_if_due(void* store, sqlite3* connection, const char* schema, int logged_pages);
  void check_in_place();
  bool is_current();
  void migrate();
  void start(Access access);
  void unlock();

  std::filesystem::path path_;
  WriteLock lock_;
  Sql sql_;
  Chain chain_{sql_};
  std::vector<std::pair<std::string, ino_t>> inodes_;
  int uncopied_pages_ = 0;
  std::int64_t data_version_ = -1;
  bool wants_checkpoint_ = false;
  bool locked_ = false;
  bool has_written_ = false;
  bool has_large_cache_ = false;
};

}  // namespace berth::storage
