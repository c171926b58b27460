#pragma once

// Every reader goes through this, so that each error can name its file, line and field.

#include <functional>
#include <limits>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "base/enum_names.h"
#include "base/names.h"
#include "base/quantity.h"
#include "base/time.h"
#include "manifests/documents.h"
#include "manifests/schema/type.h"

namespace berth::manifests {

/// A value that breaks a rule. Its path is worked out only when it is reported.
struct FieldError {
  const Json* at = nullptr;
  std::string key;  ///< Below `at`, if the fault is in a key or the value is missing.
  std::string message;
};

/// What is the same for all fields of one object.
struct Reading {
  std::string_view kind;
  bool old_version = false;  ///< v1beta1.
  bool importing = false;
  bool strict = true;  ///< An unknown field is an error, and not just a warning.
  std::set<std::string>* warnings = nullptr;

  /// A user is applying it. It is neither stored nor from another site.
  [[nodiscard]] bool is_fresh() const { return warnings != nullptr && !importing; }
};

/// A place in a document, which may be empty. Reading a value checks it and rewrites it in its canonical form, so a
/// document that has been read is ready to be stored.
class Field {
 public:
  using Names = std::initializer_list<std::string_view>;
  static constexpr std::size_t any_number = std::numeric_limits<std::size_t>::max();
  static constexpr int largest_int = std::numeric_limits<int>::max();

  Field(Json& value, const Reading& reading) : value_(&value), anchor_(&value), reading_(&reading) {}

  [[nodiscard]] const Reading& reading() const { return *reading_; }
  [[nodiscard]] Json& json() const { return *required().value_; }
  explicit operator bool() const { return value_ != nullptr; }

  /// Null counts as absent.
  Field operator[](std::string_view key) const;
  const Field& required() const;

  /// Refuses keys that are in neither list. Those in `unused` are kept, with a warning.
  void expect(Names known, Names unused = {}) const;
  void expect(const schema::Type& type) const;

  /// For what an earlier release has stored unread: it stays as it was written, and a fault in it is passed over
  /// unless the object is fresh. Does nothing if it is absent.
  void read_copy(const std::function<void(const Field&)>& read) const;

  /// Absent counts as empty.
  [[nodiscard]] std::vector<Field> items(std::size_t fewest = 0, std::size_t most = any_number) const;
  [[nodiscard]] std::vector<std::pair<std::string, Field>> entries(const Grammar* keys,
                                                                   std::size_t most = any_number) const;

  std::string text() const;
  std::string text(const Grammar& grammar) const;
  std::string text_of_length(std::size_t shortest, std::size_t longest) const;
  [[nodiscard]] std::vector<std::string> texts(const Grammar* grammar = nullptr) const;
  std::int64_t long_integer(std::int64_t least = std::numeric_limits<std::int64_t>::min()) const;
  int integer(int least = std::numeric_limits<int>::min(), int most = largest_int) const;
  bool boolean() const;
  double real() const;
  Quantity quantity() const;
  Quantity non_negative_quantity() const;
  Time time() const;
  Duration duration() const;

  /// The index of the text among the names.
  std::size_t one_of(std::span<const std::string_view> names) const;

  template <class Enum>
  Enum choice() const {
    return static_cast<Enum>(one_of(names_of(Enum{})));
  }

  // Absent gives the empty or the given value, and the document stays without it.
  [[nodiscard]] std::string optional_text() const { return *this ? text() : ""; }
  std::string optional_text(const Grammar& grammar) const { return optional_text().empty() ? "" : text(grammar); }
  [[nodiscard]] bool boolean_or(bool otherwise) const { return *this ? boolean() : otherwise; }
  std::optional<int> optional_integer(int least = std::numeric_limits<int>::min()) const;
  [[nodiscard]] std::optional<Time> optional_time() const;

  // These write into a map that is present.
  Field with_default(std::string_view key, std::string_view value) const;
  Field with_default(std::string_view key, int value) const;
  Field map_at(std::string_view key) const;

  /// Adds an empty map to the list at `key`, making the list if need be.
  Field append(std::string_view key) const;
  void set(std::string_view key, std::string_view value) const;
  void assign(std::string_view value) const;
  void erase(std::string_view key) const;
  void rename(std::string_view from, std::string_view to) const;

  [[noreturn]] void fail(std::string message) const;
  void check(bool holds, std::string_view message) const;
  void warn(std::string_view message) const;

 private:
  Field(Json* value, const Json* anchor, std::string_view missing_key, const Reading& reading)
      : value_(value), anchor_(anchor), missing_key_(missing_key), reading_(&reading) {}

  [[nodiscard]] Json& map() const;
  void meet_unknown(const std::string& key, const std::vector<std::string_view>& known) const;

  Json* value_;
  const Json* anchor_;  ///< The value itself, or else the nearest map above it.
  std::string_view missing_key_;
  const Reading* reading_;
};

/// Fails at the second of two equal names.
class Distinct {
 public:
  std::string add(const Field& field, std::string name);
  [[nodiscard]] std::size_t size() const { return seen_.size(); }

 private:
  std::set<std::string> seen_;
};

}  // namespace berth::manifests
