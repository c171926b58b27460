#pragma once

// An object as kubectl gets it, whole or as a row of a table.

#include "base/cells.h"

namespace berth::api::kubernetes {

struct Item {
  struct Cell {
    std::string heading;
    std::string text;
    bool is_wide = false;  ///< Shown only with -o wide.
  };

  Json object;
  std::vector<Cell> cells;  ///< Beside its name and its age. All items of a kind have the same headings.
};

/// Writes items as a List or as a Table, one by one.
class ItemWriter {
 public:
  enum class Form : std::uint8_t { Objects, Table, TableWithObjects };

  explicit ItemWriter(Form form) : form_(form) {}

  void add(const Item& item);
  /// `head` is that of a List.
  [[nodiscard]] std::string finish(Json head) const;

  static std::string alone(const Item& item, Form form);

 private:
  Form form_;
  Json columns_ = Json::array();
  std::string items_;
};

}  // namespace berth::api::kubernetes
