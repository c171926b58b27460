#include "storage/history.h"

#include <utility>

namespace berth::storage {

std::vector<PastWorkload> past_workloads(Sql& sql, std::optional<Time> since, std::optional<Time> until) {
  Rows row = sql.query(R"(
      SELECT w.id, r.admitted_at, r.held_until, namespace, local_queue, priority, priority_class, definition,
             time_limit_seconds, created_at
      FROM workloads AS w LEFT JOIN reservations AS r ON r.workload = w.id
      WHERE finished_at IS NOT NULL AND (?1 IS NULL OR created_at >= ?1) AND (?2 IS NULL OR created_at < ?2)
      ORDER BY w.id, r.attempt)",
                       since, until);
  std::vector<PastWorkload> workloads;
  for (std::int64_t previous = 0; row.next();) {
    const std::int64_t id = row.integer();
    const auto from = row.optional_time();
    const auto to = row.optional_time();
    if (std::exchange(previous, id) != id) {
      workloads.push_back({.space = row.text(),
                           .local_queue = row.text(),
                           .priority = row.small(),
                           .priority_class = row.text(),
                           .definition = row.integer(),
                           .time_limit = std::optional<Seconds>(row.optional_small()),
                           .created_at = row.time()});
    }
    if (from && to) workloads.back().runs.push_back(std::max(*to - *from, Duration(0)));
  }
  return workloads;
}

std::vector<PastUse> past_uses(Sql& sql, const std::string& resource, Time since) {
  Rows row = sql.query(R"(
      SELECT cluster_queue, amount, admitted_at, held_until FROM reservations CROSS JOIN reserved_resources USING (workload, attempt)
      WHERE resource = ?1 AND admitted_at IS NOT NULL AND (held_until IS NULL OR held_until > ?2))",
                       resource, since);
  std::vector<PastUse> uses;
  while (row.next())
    uses.push_back(
        {.cluster_queue = row.text(), .amount = row.integer(), .from = row.time(), .until = row.optional_time()});
  return uses;
}

}  // namespace berth::storage
