#pragma once

#include <SQLiteCpp/Database.h>
#include <SQLiteCpp/Statement.h>

#include <optional>
#include <string>
#include <type_traits>
#include <unordered_map>

#include "engine/model/enum_names.h"
#include "engine/model/time.h"

namespace berth::storage {

/// Text that is stored as NULL when it is empty.
struct OrNull {
  std::string_view text;
};

/// The result of a query. Columns are read from left to right.
class Rows {
 public:
  explicit Rows(SQLite::Statement& statement) : statement_(statement) {}
  Rows(const Rows&) = delete;
  Rows& operator=(const Rows&) = delete;
  ~Rows() { statement_.tryReset(); }

  bool next() {
    column_ = 0;
    return statement_.executeStep();
  }

  /// Valid until the next row. NULL reads as empty.
  std::string_view view();
  std::string text() { return std::string(view()); }
  std::int64_t integer() { return statement_.getColumn(column_++).getInt64(); }
  int small() { return static_cast<int>(integer()); }
  std::size_t index() { return static_cast<std::size_t>(integer()); }
  bool flag() { return integer() != 0; }
  double real() { return statement_.getColumn(column_++).getDouble(); }
  std::optional<int> optional_small();
  engine::Time time() { return optional_time().value(); }
  std::optional<engine::Time> optional_time() { return engine::parse_time(view()); }

  /// NULL reads as the first enumerator.
  template <class Enum>
  Enum named() {
    const std::string_view name = view();
    return name.empty() ? Enum{} : engine::from_name<Enum>(name).value();
  }

 private:
  SQLite::Statement& statement_;
  int column_ = 0;
};

/// A connection that keeps its prepared statements. Values are always bound, never put into the SQL, which must be
/// text that lives for ever.
class Sql {
 public:
  explicit Sql(const std::string& path);

  SQLite::Database& database() { return database_; }

  Rows query(std::string_view sql, const auto&... values) {
    SQLite::Statement& statement = prepared(sql);
    [[maybe_unused]] int position = 0;
    (bind(statement, ++position, values), ...);
    return Rows(statement);
  }

  void run(std::string_view sql, const auto&... values) { query(sql, values...).next(); }

  std::optional<std::int64_t> integer(std::string_view sql, const auto&... values) {
    Rows rows = query(sql, values...);
    return rows.next() ? std::optional(rows.integer()) : std::nullopt;
  }

  std::string text(std::string_view sql, const auto&... values) {
    Rows rows = query(sql, values...);
    return rows.next() ? rows.text() : "";
  }

 private:
  SQLite::Statement& prepared(std::string_view sql);

  static void bind(SQLite::Statement& to, int at, const std::string& text) { to.bind(at, text); }
  static void bind(SQLite::Statement& to, int at, const char* text) { to.bind(at, text); }
  static void bind(SQLite::Statement& to, int at, std::string_view text) { to.bind(at, std::string(text)); }
  static void bind(SQLite::Statement& to, int at, OrNull value) {
    value.text.empty() ? to.bind(at) : bind(to, at, value.text);
  }
  static void bind(SQLite::Statement& to, int at, engine::Time time) {
    to.bind(at, engine::format_sortable_time(time));
  }
  static void bind(SQLite::Statement& to, int at, engine::Seconds span) { to.bind(at, std::int64_t{span.count()}); }

  template <class Number>
    requires std::is_integral_v<Number> || std::is_enum_v<Number>
  static void bind(SQLite::Statement& to, int at, Number number) {
    if constexpr (requires { names_of(number); }) {
      bind(to, at, engine::name_of(number));
    } else {
      to.bind(at, static_cast<std::int64_t>(number));
    }
  }

  template <class Value>
  static void bind(SQLite::Statement& to, int at, const std::optional<Value>& value) {
    value ? bind(to, at, *value) : to.bind(at);
  }

  SQLite::Database database_;
  std::unordered_map<std::string_view, SQLite::Statement> statements_;
};

}  // namespace berth::storage
