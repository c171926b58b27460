#pragma once

// The tables of squeue and sinfo, whose columns users choose by letter or by name.

#include <functional>
#include <iostream>

#include "base/text.h"
#include "tools/berth/output.h"
#include "tools/slurm/syntax/formats.h"

namespace berth::slurm {

template <class Row>
struct Field {
  std::string_view letter;
  std::string_view name;  ///< In lower case.
  std::string_view heading;
  std::string (*text)(const Row&) = nullptr;
  std::int64_t (*order)(const Row&) = nullptr;  ///< Null means by its text.
};

template <class Row>
class Table {
 public:
  /// Throws Refusal if a column has no field.
  Table(std::span<const Field<Row>> fields, const Columns& columns) : fields_(fields) {
    for (const Column& column : columns) column.field == "all" ? add_all(column.before) : add(column);
  }

  /// Null for text that follows the last field.
  [[nodiscard]] const std::vector<const Field<Row>*>& chosen() const { return chosen_; }

  /// `keys` is as in "P,-l". Throws Refusal.
  void sort(std::vector<Row>& rows, const std::string& keys) const {
    Words list = split(keys, ',');
    std::ranges::reverse(list);
    for (const std::string& key : list) {
      const Field<Row>& by = field(key.substr(std::min(key.size(), key.find_first_not_of("+-#"))));
      const auto is_before = [&](const Row& a, const Row& b) {
        return by.order ? by.order(a) < by.order(b) : by.text(a) < by.text(b);
      };
      std::ranges::stable_sort(
          rows, [&](const Row& a, const Row& b) { return key.starts_with('-') ? is_before(b, a) : is_before(a, b); });
    }
  }

  void print(const std::vector<Row>& rows, bool with_heading) const {
    if (with_heading) print_line([](const Field<Row>& each) { return std::string(each.heading); });
    for (const Row& row : rows) print_line([&](const Field<Row>& each) { return printable(each.text(row)); });
  }

 private:
  void add(const Column& column) {
    chosen_.push_back(column.field.empty() ? nullptr : &field(column.field));
    columns_.push_back(column);
  }

  void add_all(const std::string& before) {
    for (const Field<Row>& each : fields_)
      add({.before = &each == fields_.data() ? before : "|", .field = std::string(each.name)});
  }

  [[nodiscard]] const Field<Row>& field(const std::string& key) const {
    const Field<Row>* found = key.empty() ? nullptr
                                          : find_by(fields_, key.size() == 1 ? &Field<Row>::letter : &Field<Row>::name,
                                                    key.size() == 1 ? key : lowercase(key));
    if (!found) throw Refusal(formatted("Invalid format specification: berth has no field {}", key));
    return *found;
  }

  void print_line(const std::function<std::string(const Field<Row>&)>& text_of) const {
    for (std::size_t i = 0; i < columns_.size(); ++i)
      std::cout << columns_[i].before << (chosen_[i] ? fitted(text_of(*chosen_[i]), columns_[i]) : "");
    std::cout << '\n';
  }

  std::span<const Field<Row>> fields_;
  Columns columns_;
  std::vector<const Field<Row>*> chosen_;
};

/// Those that --format or --Format choose, or else a variable with this prefix, or else `usual`.
Columns chosen_columns(const Options& options, const std::string& prefix, std::string_view usual);

/// Whether the list is empty, or has it.
bool is_wanted(const Words& wanted, const std::string& value);
/// Those of --partition, as berth names them.
Words wanted_partitions(const Options& options);

void print_date();
/// Once, or with --iterate for ever.
void repeat_as_asked(const Options& options, const std::function<void()>& print);

}  // namespace berth::slurm
