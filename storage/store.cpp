#include "storage/store.h"

#include <sqlite3.h>
#include <sys/vfs.h>

#include "engine/model/lookup.h"
#include "engine/model/text.h"

namespace berth::storage {
namespace {

constexpr std::int64_t application_id = 0x62727468;  // "brth"

constexpr std::array migrations{
#include "migrations.inc"
};

/// WAL mode needs memory that all users of the file share, which machines across a network do not have.
std::filesystem::path on_local_disk(std::filesystem::path path) {
  using Named = std::pair<std::uint32_t, std::string_view>;
  constexpr std::array<Named, 9> networked{{{0x6969, "NFS"},
                                            {0x517B, "SMB"},
                                            {0xFF534D42, "CIFS"},
                                            {0xFE534D42, "SMB2"},
                                            {0x00C36400, "Ceph"},
                                            {0x0BD00BD0, "Lustre"},
                                            {0x47504653, "GPFS"},
                                            {0x19830326, "BeeGFS"},
                                            {0x5346414F, "AFS"}}};
  struct statfs system {};
  checked(statfs(path.parent_path().c_str(), &system), cat("use the folder ", path.parent_path().string()));
  if (const Named* found = find_by(networked, &Named::first, static_cast<std::uint32_t>(system.f_type))) {
    throw Error(Error::Code::Invalid, cat(path.string(), " is on a network file system (", found->second,
                                          "), where SQLite is not safe; keep the database on a local disk"));
  }
  return path;
}

}  // namespace

int format_version() { return static_cast<int>(migrations.size()); }

std::filesystem::path resolve(const std::filesystem::path& database) {
  return std::filesystem::weakly_canonical(std::filesystem::absolute(database));
}

Store::Store(const std::filesystem::path& path)
    : path_(on_local_disk(resolve(path))), lock_(path_), sql_(path_.string()) {
  // Closing would checkpoint outside the lock, and remove the files that a read-only user needs.
  sqlite3_db_config(sql_.handle(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
  // A server's commit changes a row or two in each of twenty tables and indexes, so small pages make it short.
  sql_.run_script(R"(PRAGMA page_size = 2048; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON;
                      PRAGMA temp_store = MEMORY; PRAGMA secure_delete = OFF)");
  if (is_current()) return;
  try {
    migrate();
  } catch (const Error& error) {
    // Another process may have got there first, and started a server.
    if (error.code() != Error::Code::Served || !is_current()) throw;
  }
}

Store::~Store() {
  // So that the main file alone is a whole copy whenever nobody is using it.
  try {
    if (!has_written_ || !lock_.try_acquire()) return;
    sqlite3_busy_timeout(sql_.handle(), 0);
    sql_.try_script("PRAGMA wal_checkpoint(TRUNCATE)");
  } catch (const std::exception&) {
    // Every commit is safe in the log already.
  }
}

bool Store::is_current() {
  Rows file = sql_.query(R"(
      SELECT application_id, user_version, EXISTS (SELECT 1 FROM sqlite_schema WHERE name NOT GLOB '_litestream*')
      FROM pragma_application_id, pragma_user_version)");
  file.next();
  const std::int64_t owner = file.integer();
  const std::int64_t version = file.integer();
  if (owner != application_id && (owner != 0 || version != 0 || file.flag())) {
    throw Error(Error::Code::Invalid, cat(path_.string(), " is a SQLite database, but not one of berth's"));
  }
  if (version > format_version()) {
    throw Error(Error::Code::Invalid,
                cat(path_.string(), " has format ", version, ", which is newer than this berth's format ",
                    format_version(), "; use a newer berth"));
  }
  return version == format_version();
}

void Store::migrate() {
  begin(Access::Write);
  if (!is_current()) {
    const auto done = static_cast<std::size_t>(sql_.integer("PRAGMA user_version").value());
    for (std::size_t i = done; i < migrations.size(); ++i) sql_.run_script(migrations.at(i));
    sql_.run_script(cat("PRAGMA application_id = ", application_id, "; PRAGMA user_version = ", format_version()));
  }
  commit();
}

bool Store::begin(Access access) {
  try {
    if (access != Access::Read) {
      lock_.acquire();
      locked_ = true;
      // Not only for a new file: a copy made by other tools may have another journal mode.
      if (!std::exchange(has_written_, true)) sql_.run("PRAGMA journal_mode = WAL");
    }
    sql_.run(access == Access::Read ? "BEGIN" : "BEGIN IMMEDIATE");
    const std::int64_t version = sql_.integer("PRAGMA data_version").value();
    return std::exchange(data_version_, version) != version;
  } catch (...) {
    rollback();
    throw;
  }
}

void Store::commit() {
  sql_.run("COMMIT");
  unlock();
}

void Store::rollback() {
  sql_.try_script("ROLLBACK");
  unlock();
}

bool Store::undo_part() { return sql_.try_script("ROLLBACK TO part; RELEASE part"); }

void Store::expect_many_writes() {
  if (!std::exchange(has_large_cache_, true)) sql_.run_script("PRAGMA cache_size = -65536");
}

void Store::unlock() {
  // Most commits walk the whole cache, so it is kept as small as SQLite's default.
  if (std::exchange(has_large_cache_, false)) sql_.try_script("PRAGMA cache_size = -2000");
  if (std::exchange(locked_, false)) lock_.release();
}

std::optional<std::string> Store::replication_risk() {
  constexpr int first_safe_version = 3'051'003;
  if (sqlite3_libversion_number() >= first_safe_version ||
      !sql_.integer("SELECT 1 FROM sqlite_schema WHERE name = '_litestream_seq'"))
    return std::nullopt;
  return cat("Litestream uses this database, and this berth has SQLite ", sqlite3_libversion(),
             ", which can lose commits beside it; build berth with 3.51.3 or later, or use backups");
}

std::string Store::setting(std::string_view key) { return sql_.text("SELECT value FROM settings WHERE key = ?", key); }

void Store::set(std::string_view key, const std::string& value) {
  sql_.run("INSERT OR REPLACE INTO settings VALUES (?, ?)", key, value);
}

}  // namespace berth::storage
