#include "storage/prune.h"

#include <SQLiteCpp/Database.h>
#include <sqlite3.h>

#include "storage/records.h"
#include "storage/revisions.h"

namespace berth::storage {
namespace {

/// Only of the kinds whose facts the chain lets go. The latest event of an object that exists is its revision.
std::int64_t erase_object_events(Sql& sql, Time before) {
  sql.run(R"(DELETE FROM events WHERE workload IS NULL AND at < ? AND kind IN ('Node', 'Pod', 'ConfigMap', 'Stray')
               AND seq NOT IN (SELECT max(seq) FROM objects JOIN events USING (uid) GROUP BY uid))",
          before);
  return sql.changed_rows();
}

/// The newest stays, so that no id comes to mean another definition.
void erase_unused_definitions(Sql& sql) {
  // SQLite would go through both tables again for each row, since no index slows every submission for this.
  sqlite3_db_config(sql.connection().getHandle(), SQLITE_DBCONFIG_ENABLE_FKEY, 0, nullptr);
  const std::unique_ptr<sqlite3, void (*)(sqlite3*)> checks_again(sql.connection().getHandle(), [](sqlite3* handle) {
    sqlite3_db_config(handle, SQLITE_DBCONFIG_ENABLE_FKEY, 1, nullptr);
  });
  sql.run(R"(DELETE FROM definitions WHERE id < (SELECT max(id) FROM definitions) AND id NOT IN (
               SELECT definition FROM workloads UNION SELECT definition FROM events WHERE definition IS NOT NULL))");
}

struct Erased {
  std::int64_t last_id = 0;  ///< These two are from before.
  std::int64_t last_seq = 0;
  std::int64_t events = 0;
  std::vector<std::int64_t> ids;
};

void record_pruning(Store& store, const Erased& erased, const Signature& signature) {
  store.sql().run(R"(INSERT INTO events (seq, at, actor, action, detail, kind)
                     VALUES (?, ?, ?, 'Pruned', json_object('workloads', ?, 'events', ?, 'ids', json(?)), 'Site'))",
                  erased.last_seq + 1, signature.at, signature.actor, erased.ids.size(), erased.events,
                  spans_text(erased.ids));
  store.set("pruned_at_revision", cat(erased.last_seq + 1));
  store.set("last_workload_id", cat(erased.last_id));
}

}  // namespace

std::vector<OldWorkload> old_workloads(Sql& sql, Time before, std::size_t enough) {
  std::vector<OldWorkload> old;

  std::array<std::string, 3> array;
  bool is_old = true;
  Rows row = sql.query(
      "SELECT id, uid, array_name, namespace, array_uid FROM workloads WHERE finished_at < ? ORDER BY id", before);
  while (row.next()) {
    OldWorkload workload{.id = engine::WorkloadId{row.integer()}, .uid = row.text()};
    const auto previous = std::exchange(array, {row.text(), row.text(), row.text()});
    if (array[0].empty() || array != previous) {
      if (old.size() >= enough) break;
      is_old = array[0].empty() || !sql.integer(R"(
          SELECT 1 FROM workloads WHERE (array_name, namespace, array_uid) = (?, ?, ?)
            AND (finished_at IS NULL OR finished_at >= ?))",
                                                array[0], array[1], array[2], before);
    }
    if (is_old) old.push_back(std::move(workload));
  }
  return old;
}

void erase_history(Store& store, const std::vector<OldWorkload>& workloads, std::optional<Time> rest_before,
                   const Signature& signature) {
  Sql& sql = store.sql();
  const std::int64_t last_id = last_workload_id(sql);
  const std::int64_t last_seq = site_revision(sql);
  std::int64_t events = 0;
  std::vector<std::int64_t> ids;
  for (const OldWorkload& each : workloads) {
    ids.push_back(static_cast<std::int64_t>(each.id));
    sql.run("DELETE FROM events WHERE workload = ?", each.id);
    events += sql.changed_rows();
    sql.run("DELETE FROM workloads WHERE id = ?", each.id);
  }
  if (rest_before) {
    events += erase_object_events(sql, *rest_before);
    sql.run("DELETE FROM receipts WHERE at < ?", *rest_before);
    erase_unused_definitions(sql);
  }
  store.chain().follow_pruning(ids, rest_before);
  if (events > 0)
    record_pruning(store, {.last_id = last_id, .last_seq = last_seq, .events = events, .ids = ids}, signature);
  if (events == 0 && sql.integer("PRAGMA freelist_count") == 0) return;
  sql.run_script("PRAGMA incremental_vacuum");
  store.checkpoint_after_commit();
}

}  // namespace berth::storage
