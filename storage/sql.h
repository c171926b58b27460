#pragma once

// berth's types in and out of SQLiteCpp's statements, and its errors in plain words.

#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <unordered_map>
#include <vector>

#include <functional>
#include "base/ensure.h"
#include "base/enum_names.h"
#include "base/time.h"

struct sqlite3_stmt;
struct sqlite3_value;
namespace SQLite {
class Database;
class Savepoint;
class Statement;
class Transaction;
}  // namespace SQLite

namespace berth::storage {

/// A failure of SQLite or of the file. Unlike a berth::Error, it ends the whole transaction.
struct Failure : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Text that is stored as NULL when it is empty.
struct OrNull {
  std::string_view text;
};

/// Bytes that are stored as a BLOB. They are not copied, and so must last while the statement runs.
struct Blob {
  std::string_view bytes;
};

class Statement;

/// The result of a query. Columns are read from left to right.
class Rows {
 public:
  explicit Rows(Statement& statement) : statement_(statement) {}
  Rows(const Rows&) = delete;
  Rows& operator=(const Rows&) = delete;
  ~Rows();

  bool next();
  [[nodiscard]] bool has_more_columns() const;

  /// Valid until the next row. NULL reads as empty.
  std::string_view view();
  std::string text() { return std::string(view()); }
  /// For a column of any type. It does not move on.
  [[nodiscard]] sqlite3_value* value_at(int column) const;
  std::int64_t integer();
  int small() { return static_cast<int>(integer()); }
  std::size_t index() { return static_cast<std::size_t>(integer()); }
  bool flag() { return integer() != 0; }
  double real();
  std::optional<int> optional_small();
  std::optional<std::int64_t> optional_integer() { return skip_null() ? std::nullopt : std::optional(integer()); }
  std::optional<double> optional_real() { return skip_null() ? std::nullopt : std::optional(real()); }
  Time time() { return optional_time().value(); }
  std::optional<Time> optional_time() { return parse_sortable_time(view()); }

  /// NULL reads as the first enumerator.
  template <class Enum>
  Enum named() {
    const std::string_view name = view();
    return name.empty() ? Enum{} : from_name<Enum>(name).value();
  }

 private:
  bool skip_null();

  Statement& statement_;
  int column_ = 0;
};

/// A prepared statement. It keeps its own copy of each bound text, in room that the next run uses again.
class Statement {
 public:
  Statement(SQLite::Database& connection, std::string_view sql);
  Statement(const Statement&) = delete;
  Statement& operator=(const Statement&) = delete;
  ~Statement();

  [[nodiscard]] std::string_view text() const;

  Rows run(const auto&... values) {
    ensure(!is_running_, "a statement is not run again while its rows are being read");
    [[maybe_unused]] int position = 0;
    (bind(++position, values), ...);
    is_running_ = true;
    return Rows(*this);
  }

 private:
  friend class Rows;

  void bind_null(int at);
  void bind_integer(int at, std::int64_t number);
  void bind(int at, std::string_view text);
  void bind(int at, Blob blob);
  void bind(int at, double number);
  void bind(int at, OrNull value) { value.text.empty() ? bind_null(at) : bind(at, value.text); }
  void bind(int at, Time time) { bind(at, SortableTime(time).text()); }
  void bind(int at, Seconds span) { bind_integer(at, span.count()); }

  template <class Number>
    requires std::is_integral_v<Number> || std::is_enum_v<Number>
  void bind(int at, Number number) {
    if constexpr (requires { names_of(number); }) {
      bind(at, name_of(number));
    } else {
      bind_integer(at, static_cast<std::int64_t>(number));
    }
  }

  template <class Value>
  void bind(int at, const std::optional<Value>& value) {
    value ? bind(at, *value) : bind_null(at);
  }

  std::unique_ptr<SQLite::Statement> prepared_;
  /// For reading columns. Through SQLite::Column, which counts references, loading a site takes half as long again.
  sqlite3_stmt* handle_;
  bool is_running_ = false;
  std::vector<std::string> texts_;
};

/// A connection that keeps its prepared statements, by their text. Values are always bound, never put into the SQL.
/// Every call throws Failure if SQLite reports one.
class Sql {
 public:
  enum class Mode : std::uint8_t { ReadWrite, ReadOnly };

  explicit Sql(const std::string& path, Mode mode = Mode::ReadWrite);
  Sql(const Sql&) = delete;
  Sql& operator=(const Sql&) = delete;
  ~Sql();

  SQLite::Database& connection() { return *connection_; }

  Rows query(std::string_view sql, const auto&... values) { return prepared(sql).run(values...); }
  void run(std::string_view sql, const auto&... values) { query(sql, values...).next(); }

  std::optional<std::int64_t> integer(std::string_view sql, const auto&... values) {
    Rows rows = query(sql, values...);
    return rows.next() ? std::optional(rows.integer()) : std::nullopt;
  }

  std::string text(std::string_view sql, const auto&... values) {
    Rows rows = query(sql, values...);
    return rows.next() ? rows.text() : "";
  }

  /// It is called now and then, in between statements, and must not use this connection.
  std::function<void()> while_busy;

  /// Any number of statements, none of which is kept.
  void run_script(const std::string& sql);
  bool try_script(const char* sql);

  /// Outside a transaction, into an empty file, which is not synced.
  void copy_into(const std::string& path);

  enum class Lock : std::uint8_t { AtFirstWrite, AtOnce };
  void begin(Lock lock);
  void commit();
  /// Does nothing outside a transaction.
  void rollback();

  // A part of a transaction can be undone alone. Parts nest.
  void begin_part();
  void keep_part();
  /// Returns false if SQLite has given up the whole transaction.
  bool undo_part();

  /// For whoever follows the changes of a transaction. What is appended here is undone with them.
  std::string& notes() { return notes_; }
  [[nodiscard]] std::size_t start_of_parts_notes() const {
    return starts_of_notes_.empty() ? 0 : starts_of_notes_.back();
  }

  // Of the latest statement that wrote.
  std::int64_t changed_rows();
  std::int64_t inserted_id();

 private:
  Statement& prepared(std::string_view sql);

  std::uint64_t runs_ = 0;

  std::unique_ptr<SQLite::Database> connection_;
  std::unordered_map<std::string_view, std::unique_ptr<Statement>> statements_;  ///< Each owns its key.
  std::unique_ptr<SQLite::Transaction> transaction_;
  std::vector<std::unique_ptr<SQLite::Savepoint>> parts_;
  std::string notes_;
  std::vector<std::size_t> starts_of_notes_;  ///< For each part.
};

}  // namespace berth::storage
