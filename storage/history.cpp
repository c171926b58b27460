#include "storage/history.h"

#include <utility>

namespace berth::storage {

std::vector<PastWorkload> past_workloads(Sql& sql, std::optional<Time> since, std::optional<Time> until) {
  Rows row = sql.query(R"(
      SELECT w.id, r.admitted_at, r.held_until, namespace, local_queue, priority, priority_class, definition,
             time_limit_seconds, created_at, submitted_by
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
                           .created_at = row.time(),
                           .submitted_by = row.text()});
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

std::vector<UsageRecord> usage_records(Sql& sql, const UsageQuery& query, Time since, Time until) {
  Rows row = sql.query(R"(
      SELECT iif(?4, account, iif(?1, submitted_by, r.cluster_queue)), count(DISTINCT w.id),
             total(iif(resource = 'cpu', amount / 1000.0, 0) * hours),
             total(iif(resource = 'nvidia.com/gpu', amount, 0) * hours)
      FROM (SELECT workload, attempt, cluster_queue,
                   round((julianday(min(coalesce(held_until, ?3), ?3)) - julianday(max(admitted_at, ?2))) * 86400000)
                     / 3600000 AS hours
            FROM reservations WHERE admitted_at < ?3 AND coalesce(held_until, ?3) > ?2) AS r
      JOIN reserved_resources USING (workload, attempt)
      JOIN workloads AS w ON w.id = r.workload
      GROUP BY 1 ORDER BY 1)",
                       query.by_user, since, until, query.by_account);
  std::vector<UsageRecord> records;
  while (row.next())
    records.push_back(
        {.name = row.text(), .workloads = row.integer(), .core_hours = row.real(), .gpu_hours = row.real()});
  return records;
}

std::vector<EfficiencyRecord> efficiency_records(Sql& sql, const UsageQuery& query, Time since, Time until) {
  Rows row = sql.query(R"(
      SELECT iif(?4, account, iif(?1, submitted_by, r.cluster_queue)), count(*),
             total(requested_cpu * hours), total(cpu_seconds) / 3600,
             total(requested_memory_bytes * hours) / (1 << 30),
             total(iif(requested_memory_bytes > 0, peak_memory_bytes, 0) * hours) / (1 << 30),
             total(iif(gpu_utilisation IS NULL, 0, requested_gpus) * hours),
             total(gpu_utilisation * requested_gpus * hours)
      FROM (SELECT *, 24 * max(0, julianday(ended_at) - julianday(started_at)) AS hours FROM audit_pods
            WHERE cpu_seconds IS NOT NULL AND ended_at > ?2 AND ended_at <= ?3) AS p
      JOIN workloads AS w USING (uid) JOIN reservations AS r ON (r.workload, r.attempt) = (w.id, p.attempt)
      GROUP BY 1 ORDER BY 1)",
                       query.by_user, since, until, query.by_account);
  std::vector<EfficiencyRecord> records;
  while (row.next()) {
    records.push_back({.name = row.text(),
                       .pods = row.integer(),
                       .core_hours = row.real(),
                       .used_core_hours = row.real(),
                       .memory_gib_hours = row.real(),
                       .peak_memory_gib_hours = row.real(),
                       .gpu_hours = row.real(),
                       .used_gpu_hours = row.real()});
  }
  return records;
}

}  // namespace berth::storage
