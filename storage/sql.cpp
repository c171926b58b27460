#include "storage/sql.h"

#include <sqlite3.h>

#include <cerrno>
#include <system_error>

namespace berth::storage {
namespace {

std::string cause_of(int result, sqlite3* connection) {
  const std::string from_system = std::generic_category().message(errno);
  switch (result) {
    case SQLITE_FULL: return "the disk is full";
    case SQLITE_READONLY: return "the file, its folder or its disk is read-only for this user";
    case SQLITE_CORRUPT: return "the file is damaged; restore a copy";
    case SQLITE_BUSY: return "another program keeps it locked; auditors must open it read-only";
    case SQLITE_CANTOPEN: return "cannot open it: " + from_system;
    case SQLITE_IOERR: return "cannot read or write it: " + from_system;
    default: return sqlite3_errmsg(connection);
  }
}

void check(int result, sqlite3* connection) {
  if (result != SQLITE_OK) throw Failure(cause_of(result, connection));
}

void check(int result, sqlite3_stmt* statement) {
  if (result != SQLITE_OK) check(result, sqlite3_db_handle(statement));
}

}  // namespace

Rows::~Rows() { sqlite3_reset(statement_); }

bool Rows::next() {
  column_ = 0;
  const int result = sqlite3_step(statement_);
  if (result != SQLITE_ROW && result != SQLITE_DONE) check(result, statement_);
  return result == SQLITE_ROW;
}

bool Rows::has_more_columns() const { return column_ < sqlite3_column_count(statement_); }

// The sqlite3_value_ calls are those of sqlite3_column_, less a lock that a connection of one thread does not have.
std::string_view Rows::view() {
  sqlite3_value* value = sqlite3_column_value(statement_, column_++);
  const auto* text = reinterpret_cast<const char*>(sqlite3_value_text(value));
  return text ? std::string_view(text, static_cast<std::size_t>(sqlite3_value_bytes(value))) : "";
}

std::int64_t Rows::integer() { return sqlite3_column_int64(statement_, column_++); }

double Rows::real() { return sqlite3_column_double(statement_, column_++); }

std::optional<int> Rows::optional_small() {
  sqlite3_value* value = sqlite3_column_value(statement_, column_++);
  return sqlite3_value_type(value) == SQLITE_NULL ? std::nullopt : std::optional(sqlite3_value_int(value));
}

Statement::Statement(sqlite3* connection, std::string_view sql) : handle_(nullptr, sqlite3_finalize) {
  sqlite3_stmt* handle = nullptr;
  check(sqlite3_prepare_v2(connection, sql.data(), static_cast<int>(sql.size()), &handle, nullptr), connection);
  handle_.reset(handle);
  texts_.resize(static_cast<std::size_t>(sqlite3_bind_parameter_count(handle)) + 1);
}

void Statement::bind_null(int at) { check(sqlite3_bind_null(handle_.get(), at), handle_.get()); }

void Statement::bind_integer(int at, std::int64_t number) {
  check(sqlite3_bind_int64(handle_.get(), at, number), handle_.get());
}

void Statement::bind(int at, std::string_view text) {
  const std::string& kept = texts_.at(static_cast<std::size_t>(at)) = text;
  check(sqlite3_bind_text64(handle_.get(), at, kept.data(), kept.size(), SQLITE_STATIC, SQLITE_UTF8), handle_.get());
}

Sql::Sql(const std::string& path) : connection_(nullptr, sqlite3_close_v2) {
  sqlite3* handle = nullptr;
  const int result =
      sqlite3_open_v2(path.c_str(), &handle, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX, nullptr);
  connection_.reset(handle);
  check(result, handle);
  sqlite3_busy_timeout(handle, 10'000);
}

Statement& Sql::prepared(std::string_view sql) {
  return statements_.try_emplace(sql.data(), handle(), sql).first->second;
}

void Sql::run_script(const std::string& sql) {
  check(sqlite3_exec(handle(), sql.c_str(), nullptr, nullptr, nullptr), handle());
}

bool Sql::try_script(const char* sql) { return sqlite3_exec(handle(), sql, nullptr, nullptr, nullptr) == SQLITE_OK; }

std::int64_t Sql::changed_rows() { return sqlite3_changes64(handle()); }

std::int64_t Sql::inserted_id() { return sqlite3_last_insert_rowid(handle()); }

void stop_counting_memory() { sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0); }

}  // namespace berth::storage
