#include "storage/sql.h"

#include <SQLiteCpp/Backup.h>
#include <SQLiteCpp/Database.h>
#include <SQLiteCpp/Savepoint.h>
#include <SQLiteCpp/Transaction.h>
#include <berth/database.h>
#include <sqlite3.h>

#include <system_error>

#include "base/text.h"

namespace berth::storage {
namespace {

std::string cause_of(int result, const char* message) {
  const std::string from_system = std::generic_category().message(errno);
  switch (result) {
    case SQLITE_FULL: return "the disk is full";
    case SQLITE_READONLY: return "the file, its folder or its disk is read-only for this user";
    case SQLITE_CORRUPT: return "the file is damaged; restore a copy";
    case SQLITE_BUSY: return "another program keeps it locked; auditors must open it read-only";
    case SQLITE_CANTOPEN: return "cannot open it: " + from_system;
    case SQLITE_IOERR: return "cannot read or write it: " + from_system;
    default: return message;
  }
}

/// Turns what SQLiteCpp throws into a Failure.
auto in_plain_words(const auto& work) {
  try {
    return work();
  } catch (const SQLite::Exception& error) {
    throw Failure(cause_of(error.getErrorCode(), error.what()));
  }
}

/// By depth, so that undoing one that has gone can never hit the one around it.
std::string part_name(std::size_t depth) { return cat("part", depth); }

}  // namespace

Rows::~Rows() {
  statement_.prepared_->tryReset();
  statement_.is_running_ = false;
}

bool Rows::next() {
  column_ = 0;
  return in_plain_words([this] { return statement_.prepared_->executeStep(); });
}

bool Rows::has_more_columns() const { return column_ < statement_.prepared_->getColumnCount(); }

// The sqlite3_value_ calls are those of sqlite3_column_, less a lock that a connection of one thread does not have.
std::string_view Rows::view() {
  sqlite3_value* value = sqlite3_column_value(statement_.handle_, column_++);
  const auto* text = reinterpret_cast<const char*>(sqlite3_value_text(value));
  return text ? std::string_view(text, static_cast<std::size_t>(sqlite3_value_bytes(value))) : "";
}

sqlite3_value* Rows::value_at(int column) const { return sqlite3_column_value(statement_.handle_, column); }

std::int64_t Rows::integer() { return sqlite3_column_int64(statement_.handle_, column_++); }

double Rows::real() { return statement_.prepared_->getColumn(column_++).getDouble(); }

std::optional<int> Rows::optional_small() {
  sqlite3_value* value = sqlite3_column_value(statement_.handle_, column_++);
  return sqlite3_value_type(value) == SQLITE_NULL ? std::nullopt : std::optional(sqlite3_value_int(value));
}

bool Rows::skip_null() {
  const bool is_null = statement_.prepared_->isColumnNull(column_);
  column_ += is_null ? 1 : 0;
  return is_null;
}

Statement::Statement(SQLite::Database& connection, std::string_view sql)
    : prepared_(in_plain_words([&] { return std::make_unique<SQLite::Statement>(connection, std::string(sql)); })),
      // SQLiteCpp keeps the handle to itself, but SQLite lists the newest statement first.
      handle_(sqlite3_next_stmt(connection.getHandle(), nullptr)),
      texts_(static_cast<std::size_t>(prepared_->getBindParameterCount()) + 1) {
  ensure(handle_ && sql.starts_with(sqlite3_sql(handle_)), "the newest statement is the one that was just prepared");
}

Statement::~Statement() = default;

std::string_view Statement::text() const { return prepared_->getQuery(); }

void Statement::bind_null(int at) { prepared_->bind(at); }

void Statement::bind_integer(int at, std::int64_t number) { prepared_->bind(at, number); }

void Statement::bind(int at, double number) { prepared_->bind(at, number); }

void Statement::bind(int at, std::string_view text) {
  const std::string& kept = texts_.at(static_cast<std::size_t>(at)) = text;
  in_plain_words([&] { prepared_->bindNoCopy(at, kept); });
}

void Statement::bind(int at, Blob blob) {
  in_plain_words([&] { prepared_->bindNoCopy(at, blob.bytes.data(), static_cast<int>(blob.bytes.size())); });
}

Sql::Sql(const std::string& path, Mode mode) {
  constexpr int patience_ms = 10'000;
  const int flags = mode == Mode::ReadOnly ? SQLite::OPEN_READONLY : SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE;
  connection_ = in_plain_words(
      [&] { return std::make_unique<SQLite::Database>(path, flags | SQLite::OPEN_NOMUTEX, patience_ms); });
}

Sql::~Sql() = default;

Statement& Sql::prepared(std::string_view sql) {
  if (++runs_ % 256 == 0 && while_busy) while_busy();
  if (const auto known = statements_.find(sql); known != statements_.end()) return *known->second;
  auto made = std::make_unique<Statement>(*connection_, sql);
  const std::string_view own_text = made->text();
  return *statements_.emplace(own_text, std::move(made)).first->second;
}

void Sql::run_script(const std::string& sql) {
  in_plain_words([&] { connection_->exec(sql); });
}

bool Sql::try_script(const char* sql) { return connection_->tryExec(sql) == SQLite::OK; }

void Sql::copy_into(const std::string& path) {
  Sql copy(path);
  copy.run_script("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF");
  // In one step, which sees one commit however many follow.
  const int result = in_plain_words([&] { return SQLite::Backup(copy.connection(), *connection_).executeStep(); });
  if (result != SQLITE_DONE) throw Failure(cause_of(result, sqlite3_errstr(result)));
  // So that it is one file, which can be read where nothing can be written. The mode is seen only after a read.
  copy.run_script("PRAGMA schema_version; PRAGMA journal_mode = DELETE");
}

void Sql::begin(Lock lock) {
  ensure(!transaction_, "transactions do not nest");
  const auto behaviour =
      lock == Lock::AtOnce ? SQLite::TransactionBehavior::IMMEDIATE : SQLite::TransactionBehavior::DEFERRED;
  transaction_ = in_plain_words([&] { return std::make_unique<SQLite::Transaction>(*connection_, behaviour); });
}

void Sql::commit() {
  ensure(transaction_ && parts_.empty(), "a commit ends a transaction whose parts are all kept or undone");
  in_plain_words([this] { transaction_->commit(); });
  transaction_.reset();
  std::string().swap(notes_);
}

void Sql::rollback() {
  transaction_.reset();
  parts_.clear();
  std::string().swap(notes_);
  starts_of_notes_.clear();
}

void Sql::begin_part() {
  ensure(transaction_ != nullptr, "a part lies in a transaction");
  parts_.push_back(
      in_plain_words([this] { return std::make_unique<SQLite::Savepoint>(*connection_, part_name(parts_.size())); }));
  starts_of_notes_.push_back(notes_.size());
}

void Sql::keep_part() {
  in_plain_words([this] { parts_.back()->release(); });
  parts_.pop_back();
  starts_of_notes_.pop_back();
}

bool Sql::undo_part() {
  const std::unique_ptr<SQLite::Savepoint> part = std::move(parts_.back());
  parts_.pop_back();
  notes_.resize(starts_of_notes_.back());
  starts_of_notes_.pop_back();
  try {
    part->rollback();
  } catch (const SQLite::Exception&) {
    return false;
  }
  // SQLiteCpp's rollback leaves the savepoint open, and refuses to release it afterwards.
  return try_script(formatted("RELEASE {}", part_name(parts_.size())).c_str());
}

std::int64_t Sql::changed_rows() { return connection_->getChanges(); }

std::int64_t Sql::inserted_id() { return connection_->getLastInsertRowid(); }

}  // namespace berth::storage

void berth::stop_counting_sqlite_memory() { sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0); }
