#include "storage/chain.h"

#include <SQLiteCpp/Database.h>
#include <sqlite3.h>

#include <boost/container/static_vector.hpp>
#include <unordered_set>

#include "base/lookup.h"
#include "base/sha256.h"
#include "base/text.h"

namespace berth::storage {
namespace {

std::string sortable(Time time) { return std::string(SortableTime(time).text()); }

std::string workloads_in(std::string_view facts) {
  std::vector<std::int64_t> ids;
  for_each_fact(facts, [&](const Fact& fact) {
    if (ids.empty() || ids.back() != fact.key()) ids.push_back(fact.key());
  });
  return spans_text(std::move(ids));
}

}  // namespace

std::string Link::hash_after(const std::string& previous_hash) const {
  return sha256(cat(previous_hash, digest, number, ' ', at, ' ', real_time, ' ', as_found ? 1 : 0, ' ', workloads));
}

std::string Link::as_head() const { return formatted("berth-head:{}:{}", number, hex(hash)); }

Link last_link(Sql& sql) {
  Rows row = sql.query("SELECT number, at, hash FROM chain ORDER BY number DESC LIMIT 1");
  return row.next() ? Link{.number = row.integer(), .at = row.text(), .hash = row.text()} : Link();
}

void Chain::append(Link& last, Link link, std::string_view facts) {
  if (facts.empty()) return;
  link.number = last.number + 1;
  link.digest = sha256(facts);
  link.hash = link.hash_after(last.hash);
  sql_.run("INSERT INTO chain VALUES (?, ?, ?, ?, ?, ?, ?, ?)", link.number, link.at, link.real_time, link.as_found,
           link.workloads, Blob{link.digest}, Blob{link.hash}, Blob{facts});
  last = std::move(link);
}

void Chain::seal_as_found() {
  // Small enough for pruning to empty them in time.
  constexpr std::int64_t workloads_in_a_link = 2000;
  Link link{.at = sql_.text("SELECT at FROM events ORDER BY seq DESC LIMIT 1")};
  link.as_found = !link.at.empty();
  if (link.as_found) link.real_time = sortable(wall_time());
  Link last = last_link(sql_);
  std::string facts;
  const auto collect = [&](const Fact& fact, Rows& /*row*/) { facts += fact.bytes(); };
  visit_site_facts(sql_, collect);
  append(last, link, facts);
  for (const IdSpan ids : split_workloads(sql_, workloads_in_a_link)) {
    facts.clear();
    visit_workload_facts(sql_, ids, collect);
    link.workloads = workloads_in(facts);
    append(last, link, facts);
  }
}

void Chain::follow_changes() {
  if (!watches_.empty()) return;
  std::vector<Watch> watches;
  for (const FactSource& source : fact_sources()) {
    if (source.kind == FactKind::Schema) continue;
    std::vector<std::string> names;
    for (Rows row = sql_.query("SELECT name FROM pragma_table_info(?)", source.table); row.next();)
      names.push_back(row.text());
    Watch& watch = watches.emplace_back(Watch{.source = &source});
    for (const std::string& column : split(source.columns, ',')) {
      const auto found = std::ranges::find(names, trim(column));
      if (found == names.end())
        throw Failure(formatted("the table {} has lost a column; restore a copy", source.table));
      watch.columns.push_back(static_cast<int>(found - names.begin()));
    }
  }
  watches_ = std::move(watches);
  const auto hook = [](void* self, sqlite3* connection, int operation, const char* /*schema*/, const char* table,
                       sqlite3_int64 /*old_id*/,
                       sqlite3_int64 /*new_id*/) { static_cast<Chain*>(self)->note_row(connection, operation, table); };
  sqlite3_preupdate_hook(sql_.connection().getHandle(), hook, this);
}

void Chain::note_row(sqlite3* connection, int operation, std::string_view table) {
  for (const auto& [source, columns] : watches_) {
    if (source->table != table) continue;
    using Values = boost::container::static_vector<sqlite3_value*, 24>;
    const auto values_by = [&, &columns = columns](auto read) {
      Values values;
      for (const int column : columns)
        ensure(read(connection, column, &values.emplace_back()) == SQLITE_OK, "a row that changes can be read");
      return values;
    };
    const Values before = operation == SQLITE_INSERT ? Values() : values_by(sqlite3_preupdate_old);
    const Values after = operation == SQLITE_DELETE ? Values() : values_by(sqlite3_preupdate_new);
    const std::span went(before.data(), before.size());
    const std::span came(after.data(), after.size());
    if (make_same_fact(went, came)) continue;
    if (!went.empty()) note(Fact(*source, went).reversed());
    if (!came.empty()) note(Fact(*source, came));
  }
}

/// One that undoes the one before cancels that, as when a row is written twice.
void Chain::note(const Fact& fact) {
  std::string& notes = sql_.notes();
  if (notes.size() > sql_.start_of_parts_notes() && notes.ends_with(fact.reversed().bytes())) {
    notes.resize(notes.size() - Fact::size);
  } else {
    notes += fact.bytes();
  }
}

void Chain::remark_on_time(const Stamp& stamp, const Link& last) {
  const auto before = parse_sortable_time(last.at);
  if (!before || stamp.at >= *before) return;
  sql_.run(R"(INSERT INTO events (at, actor, action, reason, detail, kind)
              SELECT ?1, 'berth', 'ClockWentBack', iif(?3, 'SetByHand', NULL), json_object('from', ?2), 'Site')",
           stamp.at, last.at, stamp.is_set_by_hand);
}

void Chain::seal(const Stamp& stamp) {
  if (sql_.notes().empty()) return;
  Link last = last_link(sql_);
  remark_on_time(stamp, last);
  // Apart, since those of the site stay for ever.
  std::string of_site;
  // In place, since they can be many mebibytes.
  std::string& of_workloads = sql_.notes();
  char* kept = of_workloads.data();
  for_each_fact(of_workloads, [&](const Fact& fact) {
    if (fact.workload() == 0) of_site += fact.bytes();
    if (fact.workload() != 0) kept += fact.bytes().copy(kept, Fact::size);
  });
  of_workloads.resize(of_workloads.size() - of_site.size());
  Link link{.at = sortable(stamp.at), .real_time = stamp.is_set_by_hand ? sortable(wall_time()) : ""};
  append(last, link, of_site);
  link.workloads = workloads_in(of_workloads);
  append(last, link, of_workloads);
}

void Chain::follow_pruning(const std::vector<std::int64_t>& ids, std::optional<Time> before) {
  const std::unordered_set<std::int64_t> erased(ids.begin(), ids.end());
  std::string& notes = sql_.notes();
  std::string kept = notes.substr(0, sql_.start_of_parts_notes());
  for_each_fact(std::string_view(notes).substr(kept.size()), [&](const Fact& fact) {
    if (!erased.contains(fact.workload())) kept += fact.bytes();
  });
  notes = std::move(kept);
  if (!before) return;
  // SQLite gives pages back when rows go, but not when they shrink.
  sql_.run_script("CREATE TEMP TABLE IF NOT EXISTS emptied AS SELECT * FROM chain LIMIT 0");
  sql_.run(R"(INSERT INTO emptied SELECT number, at, real_time, as_found, workloads, digest, hash, NULL FROM chain
              WHERE (at < ? OR as_found) AND workloads != '' AND facts IS NOT NULL AND NOT EXISTS (
                SELECT 1 FROM json_each(chain.workloads) AS span CROSS JOIN workloads AS w
                WHERE w.id BETWEEN span.value ->> 0 AND span.value ->> 1))",
           *before);
  sql_.run_script(R"(DELETE FROM chain WHERE number IN (SELECT number FROM emptied);
                     INSERT INTO chain SELECT * FROM emptied; DELETE FROM emptied)");
}

}  // namespace berth::storage
