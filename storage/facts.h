#pragma once

// What the chain seals: the columns that the audit views show, row by row, each row as a fingerprint. The format is
// public, and docs/chain.md describes it. It must never change for a kind that has been released.

#include <array>
#include <functional>
#include <span>

#include "storage/sql.h"

namespace berth::storage {

/// Their numbers are stored.
enum class FactKind : std::uint8_t {
  Schema,
  Definition,
  SiteEvent,
  PassingEvent,  ///< Of a kind of object that changes all the time, such as a Node.
  Object,
  Grant,
  Token,
  // The rest belong to a workload.
  WorkloadEvent,
  Workload,
  Spec,
  Status,
  Reservation,
  PodSet,
  Levels,
  Resource,
  Domain,
  Option,
  Pod,
  Step,
};

/// What berth itself may do to a fact once it is sealed. All that belong to a workload go when that is pruned.
enum class Permanence : std::uint8_t { Permanent, Prunable, Replaceable };

/// Some columns of a table, of which each row makes one fact.
struct FactSource {
  FactKind kind;
  std::string_view table;
  std::string_view columns;  ///< The first is the key, if it is a number.
  std::string_view noun;
  Permanence permanence = Permanence::Replaceable;
  int settled_by = 0;  ///< The column, if not 0, that is set once the row tells of the past.
  std::string_view condition = "true";
};

/// Each table once for each set of columns. That of `events` stands for all three kinds.
std::span<const FactSource> fact_sources();
const FactSource& source_of(FactKind kind);
Permanence permanence_of(FactKind kind);

/// One fact coming or going, as a link lists it.
class Fact {
 public:
  static constexpr std::size_t size = 22;

  Fact(const FactSource& source, std::span<sqlite3_value* const> values);
  explicit Fact(std::string_view stored) { stored.copy(bytes_.data(), size); }

  [[nodiscard]] FactKind kind() const { return static_cast<FactKind>(bytes_[0] & kind_bits); }
  [[nodiscard]] bool is_settled() const { return (bytes_[0] & settled_bit) != 0; }
  [[nodiscard]] bool goes() const { return (static_cast<unsigned char>(bytes_[0]) & going_bit) != 0; }
  /// The id of its workload; or its own, of a definition or of another event; or 0.
  [[nodiscard]] std::int64_t key() const;
  /// 0 if it belongs to the site.
  [[nodiscard]] std::int64_t workload() const { return kind() >= FactKind::WorkloadEvent ? key() : 0; }

  /// The same fact, going if this one comes, and the other way round.
  [[nodiscard]] Fact reversed() const;
  [[nodiscard]] std::string_view bytes() const { return {bytes_.data(), size}; }
  bool operator==(const Fact&) const = default;

 private:
  static constexpr char kind_bits = 0x3f;
  static constexpr char settled_bit = 0x40;
  static constexpr unsigned char going_bit = 0x80;
  static constexpr std::size_t key_bytes = 5;

  std::array<char, size> bytes_{};
};

/// A quick test, which may say no for values that do.
bool make_same_fact(std::span<sqlite3_value* const> some, std::span<sqlite3_value* const> others);

void for_each_fact(std::string_view stored, const auto& visit) {
  for (; stored.size() >= Fact::size; stored.remove_prefix(Fact::size)) visit(Fact(stored));
}

/// Of ids, with both ends.
struct IdSpan {
  std::int64_t first = 0;
  std::int64_t last = 0;

  [[nodiscard]] bool has(std::int64_t id) const { return first <= id && id <= last; }
};

/// As JSON: a list of [first, last].
std::string spans_text(std::vector<std::int64_t> ids);

/// Spans that cover all numbers, each with about so many workloads.
std::vector<IdSpan> split_workloads(Sql& sql, std::int64_t in_each);

/// The row is at the fact's columns.
using VisitFact = std::function<void(const Fact&, Rows& row)>;
void visit_site_facts(Sql& sql, const VisitFact& visit);
void visit_workload_facts(Sql& sql, IdSpan ids, const VisitFact& visit);

}  // namespace berth::storage
