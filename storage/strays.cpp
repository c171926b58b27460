#include "storage/strays.h"

namespace berth::storage {

bool has_attempt(Sql& sql, const std::string& workload_uid, int attempt) {
  return sql
      .integer(
          "SELECT 1 FROM reservations JOIN workloads AS w ON w.id = workload WHERE uid = ? AND reservations.attempt = "
          "?",
          workload_uid, attempt)
      .has_value();
}

std::optional<Time> known_until(Sql& sql) {
  return parse_time(sql.text("SELECT at FROM events WHERE actor = 'scheduler' ORDER BY seq DESC LIMIT 1"));
}

bool record_stray(Sql& sql, const std::string& workload_uid, int attempt, bool live, const Signature& signature) {
  sql.run(R"(
      INSERT INTO events (at, actor, action, reason, detail, kind, namespace, name, uid)
      SELECT ?1, ?2, 'Found', iif(?3, 'Running', 'Ended'), json_object('attempt', ?4), 'Stray', namespace, coalesce(name, ?5), ?5
      FROM (SELECT 1) LEFT JOIN workloads ON uid = ?5
      WHERE NOT EXISTS (SELECT 1 FROM events AS e WHERE e.uid = ?5 AND kind = 'Stray' AND detail ->> 'attempt' = ?4))",
          signature.at, signature.actor, live, attempt, workload_uid);
  return sql.changed_rows() > 0;
}

bool is_stray_killed(Sql& sql, engine::WorkloadId id) {
  return sql.integer("SELECT 1 FROM events WHERE workload = ? AND action = 'Killed' AND reason = 'Stray'", id)
      .has_value();
}

}  // namespace berth::storage
