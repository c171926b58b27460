#include "storage/sql.h"

namespace berth::storage {

std::string_view Rows::view() {
  const SQLite::Column column = statement_.getColumn(column_++);
  return column.getText();
}

std::optional<int> Rows::optional_small() {
  const SQLite::Column column = statement_.getColumn(column_++);
  return column.isNull() ? std::nullopt : std::optional(column.getInt());
}

Sql::Sql(const std::string& path)
    : database_(path, SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE | SQLite::OPEN_NOMUTEX, 10'000) {}

SQLite::Statement& Sql::prepared(std::string_view sql) {
  const auto kept = statements_.find(sql);
  return kept != statements_.end() ? kept->second
                                   : statements_.try_emplace(sql, database_, std::string(sql)).first->second;
}

}  // namespace berth::storage
