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

  /// The whole is the opening, each item's text, and the closing. The opening is known only after the first item.
  std::string text_of(const Item& item);
  /// `head` is that of a List.
  [[nodiscard]] std::string opening(Json head) const;
  static constexpr std::string_view closing = "]}";

  static std::string alone(const Item& item, Form form);

 private:
  Form form_;
  Json columns_ = Json::array();
  bool has_items_ = false;
};

}  // namespace berth::api::kubernetes
