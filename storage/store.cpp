#include "storage/store.h"

#include <SQLiteCpp/Database.h>
#include <sqlite3.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "base/lookup.h"
#include "base/state_folder.h"
#include "base/text.h"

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
  checked(statfs(path.parent_path().c_str(), &system), formatted("use the folder {}", path.parent_path().string()));
  if (const Named* found = find_by(networked, &Named::first, static_cast<std::uint32_t>(system.f_type))) {
    throw Error(
        Error::Code::Invalid,
        formatted("{} is on a network file system ({}), where SQLite is not safe; keep the database on a local disk",
                  path.string(), found->second));
  }
  return path;
}

/// 0 if there is no such file.
ino_t inode_of(const std::string& path) {
  struct stat status {};
  return stat(path.c_str(), &status) == 0 ? status.st_ino : 0;
}

}  // namespace

int format_version() { return static_cast<int>(migrations.size()); }

Store::Store(const std::filesystem::path& path)
    : path_(on_local_disk(resolved_path(path))), lock_(path_), sql_(path_.string()) {
  // Closing would checkpoint outside the lock, and remove the files that a read-only user needs.
  sqlite3_db_config(sql_.connection().getHandle(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
  // A server's commit changes a row or two in each of twenty tables and indexes, so small pages make it short.
  // A savepoint's journal starts in memory, but there a long one costs the square of its length.
  sql_.run_script(R"(PRAGMA page_size = 2048; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON;
                      PRAGMA temp_store = FILE; PRAGMA secure_delete = OFF;
                      PRAGMA journal_size_limit = 8388608)");
  sqlite3_wal_hook(sql_.connection().getHandle(), checkpoint_if_due, this);
  if (is_current()) return;
  try {
    migrate();
  } catch (const Error& error) {
    // Another process may have got there first, and started a server.
    if (error.code() != Error::Code::Served) throw;
    if (is_current()) return;
    throw Error(
        Error::Code::Served,
        formatted("{} is served by an older berth; restart that server with this one, which leaves the jobs running",
                  path_.string()));
  }
}

Store::~Store() {
  // So that the main file alone is a whole copy whenever nobody is using it.
  try {
    if (!has_written_ || !lock_.try_acquire()) return;
    sql_.connection().setBusyTimeout(0);
    sql_.try_script("PRAGMA wal_checkpoint(TRUNCATE)");
  } catch (const std::exception&) {
    // Every commit is safe in the log already.
  }
}

/// As SQLite would by itself, but it also notes what a reader has kept it from copying.
int Store::checkpoint_if_due(void* store, sqlite3* connection, const char* schema, int logged_pages) {
  constexpr int worth_a_checkpoint = 1000;
  int copied_pages = 0;
  Store& self = *static_cast<Store*>(store);
  if (std::exchange(self.wants_checkpoint_, false) || logged_pages >= worth_a_checkpoint)
    sqlite3_wal_checkpoint_v2(connection, schema, SQLITE_CHECKPOINT_PASSIVE, nullptr, &copied_pages);
  self.uncopied_pages_ = logged_pages - copied_pages;
  return SQLITE_OK;
}

std::optional<std::string> Store::log_risk() const {
  constexpr int many_pages = 8192;
  if (uncopied_pages_ < many_pages) return std::nullopt;
  return formatted("{}-wal grows until a long query of another program ends, or the disk has room", path_.string());
}

std::optional<std::string> Store::lost_file() const {
  for (const auto& [path, inode] : inodes_) {
    if (inode_of(path) != inode) return path;
  }
  return std::nullopt;
}

/// SQLite would go on writing to a file that has lost its name, where nobody would find the commits.
void Store::check_in_place() {
  if (const auto lost = lost_file()) {
    throw Failure(formatted("{} was moved or removed while in use; put it back, or restart berth",
                            std::filesystem::path(*lost).filename().string()));
  }
  if (!inodes_.empty()) return;
  for (const char* ending : {"", "-wal", ".lock"}) {
    const std::string path = path_.string() + ending;
    inodes_.emplace_back(path, inode_of(path));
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
    throw Error(Error::Code::Invalid, formatted("{} is a SQLite database, but not one of berth's", path_.string()));
  }
  if (version > format_version()) {
    throw Error(Error::Code::Invalid,
                formatted("{} has format {}, which is newer than this berth's format {}; use a newer berth",
                          path_.string(), version, format_version()));
  }
  return version == format_version();
}

void Store::migrate() {
  lock_.acquire();
  // So that pruning can give space back. Only an empty file can take this, and not within a transaction.
  if (sql_.integer("PRAGMA page_count") == 0) sql_.run_script("PRAGMA auto_vacuum = INCREMENTAL");
  start(Access::Write);
  if (!is_current()) {
    const auto done = static_cast<std::size_t>(sql_.integer("PRAGMA user_version").value());
    for (std::size_t i = done; i < migrations.size(); ++i) sql_.run_script(migrations.at(i));
    sql_.run_script(
        formatted("PRAGMA application_id = {}; PRAGMA user_version = {}", application_id, format_version()));
    chain_.seal_as_found();
  }
  sql_.commit();
  unlock();
}

bool Store::begin(Access access) {
  try {
    start(access);
    if (access == Access::Write) chain_.follow_changes();
    const std::int64_t version = sql_.integer("PRAGMA data_version").value();
    return std::exchange(data_version_, version) != version;
  } catch (...) {
    rollback();
    throw;
  }
}

void Store::start(Access access) {
  if (access != Access::Read) {
    lock_.acquire();
    locked_ = true;
    // Not only for a new file: a copy made by other tools may have another journal mode.
    if (!has_written_) sql_.run("PRAGMA journal_mode = WAL");
    has_written_ = true;
  }
  sql_.begin(access == Access::Read ? Sql::Lock::AtFirstWrite : Sql::Lock::AtOnce);
  if (access == Access::Write) check_in_place();
}

void Store::commit(const Stamp& stamp) {
  ensure(locked_, "every commit is made under the lock");
  chain_.seal(stamp);
  sql_.commit();
  unlock();
}

void Store::rollback() {
  sql_.rollback();
  unlock();
}

void Store::forget_pages() { sqlite3_db_release_memory(sql_.connection().getHandle()); }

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
  return formatted(
      "Litestream uses this database, and this berth has SQLite {}, which can lose commits beside it; build berth with "
      "3.51.3 or later, or use backups",
      sqlite3_libversion());
}

std::string Store::setting(std::string_view key) { return sql_.text("SELECT value FROM settings WHERE key = ?", key); }

void Store::set(std::string_view key, const std::string& value) {
  sql_.run("INSERT OR REPLACE INTO settings VALUES (?, ?)", key, value);
}

}  // namespace berth::storage
