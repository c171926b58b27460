#include "storage/facts.h"

#include <sqlite3.h>

#include <boost/endian/conversion.hpp>
#include <cmath>

#include "base/lookup.h"
#include "base/sha256.h"
#include "base/text.h"

namespace berth::storage {
namespace {

using enum Permanence;

constexpr std::array<FactSource, 17> sources{{
    {FactKind::Schema, "sqlite_schema", "name, sql", "part of the schema", Permanent, 0,
     "sql IS NOT NULL AND NOT (type = 'table' AND (name GLOB '_litestream*' OR name GLOB 'sqlite_*'))"},
    {FactKind::Definition, "definitions", "id, document", "definition", Prunable},
    {FactKind::Object, "objects", "name, kind, namespace, uid, parent, document", "object"},
    {FactKind::Grant, "grants", "user, role, namespaces, max_priority", "grant"},
    {FactKind::Token, "tokens", "id, hash, user, role, namespaces, max_priority, expires_at, revoked_at", "token"},
    {FactKind::WorkloadEvent, "events",
     "workload, seq, kind, at, actor, action, reason, detail, definition, namespace, name, uid", "event", Permanent},
    {FactKind::Workload, "workloads", "id, namespace, name, uid, submitted_by, array_name, array_uid",
     "name or submitter", Permanent},
    {FactKind::Spec, "workloads",
     "id, finished_at, created_at, definition, local_queue, priority, title, account, comment, deleted_at",
     "request or times", Replaceable, 1},
    {FactKind::Status, "statuses", "workload, state, reason, cluster_queue, attempt, admitted_at, exit_code, evictions",
     "status"},
    {FactKind::Reservation, "reservations",
     "workload, held_until, attempt, cluster_queue, option, held_from, admitted_at", "reservation", Replaceable, 1},
    {FactKind::PodSet, "reserved_pod_sets", "workload, attempt, position, name, pods, levels", "pod set", Permanent},
    {FactKind::Levels, "reserved_pod_sets", "workload, attempt, position, path_levels", "list of levels"},
    {FactKind::Resource, "reserved_resources", "workload, attempt, pod_set, resource, flavor, amount", "charge",
     Permanent},
    {FactKind::Domain, "reserved_domains",
     "workload, replaced_at, attempt, pod_set, serial, level_values, path, pods, added_at", "assignment", Replaceable,
     1},
    {FactKind::Option, "options",
     "workload, position, name, rank, flavors, state, reason, clock_started_at, activates_at, expires_at", "option"},
    {FactKind::Pod, "pods",
     "workload, ended_at, attempt, pod_set, rank, try, node, domain, devices, state, exit_code, started_at, task, "
     "cpu_seconds, peak_memory_bytes, gpu_utilisation, gpu_memory_bytes",
     "pod", Replaceable, 1},
    {FactKind::Step, "steps",
     "workload, ended_at, number, attempt, pod_set, rank, try, started_by, from_job, command, terminal, started_at, "
     "exit_code, step_group, name, tasks, cpus, overlaps, gpus, cpu_seconds, peak_memory_bytes",
     "step", Replaceable, 1},
}};

bool is_event(FactKind kind) {
  return kind == FactKind::WorkloadEvent || kind == FactKind::SiteEvent || kind == FactKind::PassingEvent;
}

std::string_view bytes_in(sqlite3_value* value) {
  const auto* bytes = static_cast<const char*>(sqlite3_value_blob(value));
  return {bytes, static_cast<std::size_t>(sqlite3_value_bytes(value))};
}

void append_number(std::string& into, char type, std::uint64_t number) {
  std::array<unsigned char, 9> bytes{static_cast<unsigned char>(type)};
  boost::endian::store_big_u64(&bytes[1], number);
  into.append(reinterpret_cast<const char*>(bytes.data()), bytes.size());
}

/// SQLite keeps a whole number in a REAL column as either type, so both count as the same.
void append_value(std::string& into, sqlite3_value* value) {
  const int type = sqlite3_value_type(value);
  const double real = type == SQLITE_FLOAT ? sqlite3_value_double(value) : 0;
  if (type == SQLITE_NULL) return into.push_back('n');
  if (type == SQLITE_FLOAT && (real != std::trunc(real) || std::abs(real) >= 0x1p63))
    return append_number(into, 'r', std::bit_cast<std::uint64_t>(real));
  if (type == SQLITE_INTEGER || type == SQLITE_FLOAT)
    return append_number(into, 'i', static_cast<std::uint64_t>(sqlite3_value_int64(value)));
  const std::string_view bytes = bytes_in(value);
  append_number(into, type == SQLITE_TEXT ? 't' : 'b', bytes.size());
  into.append(bytes);
}

std::pair<FactKind, std::int64_t> kind_and_key(const FactSource& source, std::span<sqlite3_value* const> values) {
  const int type = sqlite3_value_type(values[0]);
  if (!is_event(source.kind) || type != SQLITE_NULL)
    return {source.kind, type == SQLITE_INTEGER ? sqlite3_value_int64(values[0]) : 0};
  const bool is_passing = contains(std::array{"Node", "Pod", "ConfigMap", "Stray"}, bytes_in(values[2]));
  return {is_passing ? FactKind::PassingEvent : FactKind::SiteEvent, sqlite3_value_int64(values[1])};
}

void visit_rows(const FactSource& source, Rows&& row, const VisitFact& visit) {
  std::vector<sqlite3_value*> values(split(source.columns, ',').size());
  while (row.next()) {
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = row.value_at(static_cast<int>(i));
    visit(Fact(source, values), row);
  }
}

std::string select_from(const FactSource& source, std::string_view condition) {
  return formatted("SELECT {} FROM {} WHERE {}", source.columns, source.table, condition);
}

bool is_same_value(sqlite3_value* a, sqlite3_value* b) {
  const int type = sqlite3_value_type(a);
  if (type != sqlite3_value_type(b) || type == SQLITE_FLOAT) return false;
  return type == SQLITE_INTEGER ? sqlite3_value_int64(a) == sqlite3_value_int64(b) : bytes_in(a) == bytes_in(b);
}

}  // namespace

bool make_same_fact(std::span<sqlite3_value* const> some, std::span<sqlite3_value* const> others) {
  return std::ranges::equal(some, others, is_same_value);
}

std::span<const FactSource> fact_sources() { return sources; }

const FactSource& source_of(FactKind kind) {
  const FactSource* found = find_by(sources, &FactSource::kind, is_event(kind) ? FactKind::WorkloadEvent : kind);
  if (!found) throw Failure("the chain has a fact of no known kind");
  return *found;
}

Permanence permanence_of(FactKind kind) {
  return kind == FactKind::PassingEvent ? Prunable : source_of(kind).permanence;
}

Fact::Fact(const FactSource& source, std::span<sqlite3_value* const> values) {
  const auto [kind, key] = kind_and_key(source, values);
  thread_local std::string text;
  text.assign(1, static_cast<char>(kind));
  for (sqlite3_value* value : values) append_value(text, value);
  std::array<unsigned char, sha256_bytes> digest{};
  sha256(text, digest.data());

  const bool is_settled =
      source.settled_by != 0 && sqlite3_value_type(values[static_cast<std::size_t>(source.settled_by)]) != SQLITE_NULL;
  bytes_[0] = static_cast<char>(static_cast<char>(kind) | (is_settled ? settled_bit : 0));
  boost::endian::store_big_u40(reinterpret_cast<unsigned char*>(&bytes_[1]), static_cast<std::uint64_t>(key));
  std::copy_n(digest.begin(), size - 1 - key_bytes, &bytes_[1 + key_bytes]);
}

std::int64_t Fact::key() const {
  return static_cast<std::int64_t>(boost::endian::load_big_u40(reinterpret_cast<const unsigned char*>(&bytes_[1])));
}

Fact Fact::reversed() const {
  Fact other = *this;
  other.bytes_[0] = static_cast<char>(static_cast<unsigned char>(bytes_[0]) ^ going_bit);
  return other;
}

std::string spans_text(std::vector<std::int64_t> ids) {
  // They come in long runs, which a merge is quick with.
  std::ranges::stable_sort(ids);
  std::string text;
  for (auto first = ids.begin(); first != ids.end();) {
    const auto is_gap = [](std::int64_t a, std::int64_t b) { return b > a + 1; };
    const auto last = std::min(std::adjacent_find(first, ids.end(), is_gap), ids.end() - 1);
    text += cat(text.empty() ? "[" : ",[", *first, ',', *last, ']');
    first = last + 1;
  }
  return cat('[', text, ']');
}

std::vector<IdSpan> split_workloads(Sql& sql, std::int64_t in_each) {
  using Limits = std::numeric_limits<std::int64_t>;
  std::vector<IdSpan> spans{{.first = Limits::min(), .last = Limits::max()}};
  while (const auto next = sql.integer("SELECT id FROM workloads WHERE id >= ? ORDER BY id LIMIT 1 OFFSET ?",
                                       spans.back().first, in_each)) {
    spans.back().last = *next - 1;
    spans.push_back({.first = *next, .last = Limits::max()});
  }
  return spans;
}

void visit_site_facts(Sql& sql, const VisitFact& visit) {
  for (const FactSource& source : sources) {
    if (source.kind > FactKind::WorkloadEvent) continue;
    visit_rows(source, sql.query(select_from(source, is_event(source.kind) ? "workload IS NULL" : source.condition)),
               visit);
  }
}

void visit_workload_facts(Sql& sql, IdSpan ids, const VisitFact& visit) {
  for (const FactSource& source : sources) {
    if (source.kind < FactKind::WorkloadEvent) continue;
    const std::string condition = cat(source.columns.substr(0, source.columns.find(',')), " BETWEEN ? AND ?");
    visit_rows(source, sql.query(select_from(source, condition), ids.first, ids.last), visit);
  }
}

}  // namespace berth::storage
