#include "storage/jobs.h"

#include "base/json.h"

namespace berth::storage {

using engine::WorkloadId;

#define SELECT_JOBS_AMONG(ids)                                                                 \
  "SELECT id FROM workloads WHERE id IN (" ids                                                 \
  ") AND (?2 = '' OR namespace = ?2) "                                                         \
  "AND (?3 = '[]' OR submitted_by IN (SELECT value FROM json_each(?3))) "                      \
  "AND (?4 = '[]' OR coalesce(title, array_name, name) IN (SELECT value FROM json_each(?4))) " \
  "AND (finished_at IS NULL OR finished_at >= ?5) AND (?6 IS NULL OR created_at <= ?6) ORDER BY id"

std::vector<WorkloadId> find_jobs(Sql& sql, const JobQuery& query, std::optional<Time> since,
                                  std::optional<Time> until) {
  const auto list = [](const auto& items) { return Json(items).dump(-1, ' ', false, Json::error_handler_t::replace); };
  // No time is as late as this text.
  const std::string finished_from = query.active ? "z" : since ? std::string(SortableTime(*since).text()) : "";
  const char* const by_id = SELECT_JOBS_AMONG(
      "SELECT value FROM json_each(?1) UNION "
      "SELECT task.id FROM json_each(?1) JOIN audit_workloads AS last ON last.id = value AND last.array_id = value "
      "JOIN workloads AS own ON own.id = value JOIN workloads AS task "
      "ON (task.array_name, task.namespace, task.array_uid) = (own.array_name, own.namespace, own.array_uid)");
  const char* const by_time = SELECT_JOBS_AMONG(
      "SELECT id FROM workloads INDEXED BY workloads_unfinished WHERE finished_at IS NULL UNION ALL "
      "SELECT id FROM workloads WHERE finished_at >= ?5 AND deleted_at IS NULL UNION ALL "
      "SELECT id FROM workloads WHERE finished_at >= ?5 AND deleted_at IS NOT NULL");
  Rows row = sql.query(query.ids.empty() ? by_time : by_id, list(query.ids), query.space, list(query.users),
                       list(query.titles), finished_from, until);
  std::vector<WorkloadId> ids;
  while (row.next()) ids.push_back(WorkloadId{row.integer()});
  return ids;
}

std::int64_t array_id_of(Sql& sql, WorkloadId id) {
  return sql.integer("SELECT coalesce(array_id, id) FROM audit_workloads WHERE id = ?", id)
      .value_or(static_cast<std::int64_t>(id));
}

std::optional<WorkloadId> last_named(Sql& sql, const Name& name) {
  const auto id = sql.integer(R"(
      SELECT nullif(max(coalesce((SELECT max(id) FROM workloads WHERE (name, namespace) = (?1, ?2)), 0),
                        coalesce((SELECT max(id) FROM workloads WHERE (array_name, namespace) = (?1, ?2)), 0)), 0))",
                              name.name, name.space);
  return id ? std::optional(WorkloadId{*id}) : std::nullopt;
}

int runs_before(Sql& sql, WorkloadId id, int attempt) {
  return static_cast<int>(
      sql.integer(
             "SELECT count(DISTINCT attempt) FROM pods WHERE workload = ? AND attempt < ? AND started_at IS NOT NULL",
             id, attempt)
          .value());
}

bool is_deleted(Sql& sql, WorkloadId id) {
  return sql.integer("SELECT 1 FROM workloads WHERE id = ? AND deleted_at IS NOT NULL", id).has_value();
}

std::string cancelled_by(Sql& sql, WorkloadId id) {
  return sql.text(
      R"(SELECT actor FROM events WHERE workload = ? AND action IN ('Stopping', 'Finished') AND reason = 'Cancelled'
                     ORDER BY action = 'Stopping' DESC, seq DESC)",
      id);
}

}  // namespace berth::storage
