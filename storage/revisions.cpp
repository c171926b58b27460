#include "storage/revisions.h"

namespace berth::storage {

std::int64_t site_revision(Sql& sql) { return sql.integer("SELECT max(seq) FROM events").value(); }

std::int64_t oldest_revision(Sql& sql) {
  return sql.integer("SELECT value FROM settings WHERE key = 'pruned_at_revision'").value_or(0);
}

std::int64_t revision_of(Sql& sql, engine::WorkloadId id) {
  return sql.integer("SELECT max(seq) FROM events WHERE workload = ?", id).value();
}

std::int64_t revision_of(Sql& sql, const StoredObject& object) {
  return sql.integer("SELECT max(seq) FROM events WHERE uid = ?", object.uid).value();
}

std::vector<Revision> revisions_after(Sql& sql, std::int64_t seq, std::int64_t most) {
  Rows row = sql.query(R"(
      SELECT seq, action, coalesce(kind, 'Workload'), coalesce(w.name, e.name), coalesce(w.namespace, e.namespace),
             coalesce(w.uid, e.uid), workload
      FROM events AS e LEFT JOIN workloads AS w ON w.id = workload WHERE seq > ? ORDER BY seq LIMIT ?)",
                       seq, most);
  std::vector<Revision> revisions;
  while (row.next()) {
    revisions.push_back({.seq = row.integer(),
                         .action = row.named<EventAction>(),
                         .kind = from_name<engine::Kind>(row.view()),
                         .name = {.name = row.text(), .space = row.text()},
                         .uid = row.text(),
                         .workload = engine::WorkloadId{row.integer()}});
  }
  return revisions;
}

}  // namespace berth::storage
