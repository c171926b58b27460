#include "storage/records.h"

#include "base/json.h"
#include "storage/condition_text.h"

namespace berth::storage {

using engine::WorkloadId;

namespace {

#define SELECT_WORKLOAD_RECORDS                                                                                        \
  "SELECT w.name, w.namespace, w.uid, w.submitted_by, w.local_queue, "                                                 \
  "(SELECT cluster_queue FROM audit_workloads WHERE uid = w.uid), w.priority, w.state, w.reason, "                     \
  "w.conditions, "                                                                                                     \
  "w.created_at, w.admitted_at, w.finished_at, w.exit_code, w.evictions, w.attempts, "                                 \
  "(SELECT count(*) FROM pods WHERE workload = w.id), w.array_name, w.definition, w.id FROM workloads_with_status AS " \
  "w "

#define SELECT_POD_RECORDS                                                                                  \
  "SELECT uid, attempt, pod_set, rank, try, workload, namespace, node, domain, devices, state, exit_code, " \
  "started_at, "                                                                                            \
  "ended_at, cpu_seconds, peak_memory_bytes, gpu_utilisation, gpu_memory_bytes, requested_cpu, "            \
  "requested_memory_bytes, task FROM audit_pods "

EventRecord event_in(Rows& row) {
  return {.seq = row.integer(),
          .at = row.text(),
          .actor = row.text(),
          .kind = row.text(),
          .name = {.name = row.text(), .space = row.text()},
          .uid = row.text(),
          .action = row.text(),
          .reason = row.text(),
          .detail = row.text()};
}

std::optional<WorkloadId> as_id(std::optional<std::int64_t> number) {
  return number ? std::optional(WorkloadId{*number}) : std::nullopt;
}

std::string message_for(std::string_view reason, const engine::Conditions& conditions) {
  if (const engine::Condition* end = conditions.if_true(engine::condition::finished)) return end->message;
  for (const engine::Condition& condition : conditions.all()) {
    if (condition.reason == reason && !condition.message.empty()) return condition.message;
  }
  return "";
}

ListedWorkload workload_in(Rows& row) {
  ListedWorkload listed{.record = {.name = {.name = row.text(), .space = row.text()},
                                   .uid = row.text(),
                                   .submitted_by = row.text(),
                                   .local_queue = row.text(),
                                   .cluster_queue = row.text(),
                                   .priority = row.small(),
                                   .state = row.text(),
                                   .reason = row.text(),
                                   .message = row.text(),
                                   .created_at = row.text(),
                                   .admitted_at = row.text(),
                                   .finished_at = row.text(),
                                   .exit_code = row.optional_small(),
                                   .evictions = row.small(),
                                   .attempts = row.small(),
                                   .pod_runs = row.integer(),
                                   .array = row.text()},
                        .definition = row.integer(),
                        .id = WorkloadId{row.integer()}};
  WorkloadRecord& record = listed.record;
  record.message = message_for(record.reason, read_conditions(record.message));
  record.id = static_cast<std::int64_t>(listed.id);
  return listed;
}

}  // namespace

std::optional<WorkloadId> find_workload(Sql& sql, const Name& name) {
  return as_id(sql.integer("SELECT id FROM workloads WHERE (name, namespace) = (?, ?) AND deleted_at IS NULL",
                           name.name, name.space));
}

std::vector<WorkloadId> array_tasks(Sql& sql, const Name& array) {
  std::vector<WorkloadId> ids;
  Rows rows =
      sql.query("SELECT id FROM workloads WHERE (array_name, namespace) = (?, ?) AND deleted_at IS NULL ORDER BY id",
                array.name, array.space);
  while (rows.next()) ids.push_back(WorkloadId{rows.integer()});
  return ids;
}

std::vector<UnsuccessfulEnd> unsuccessful_ends(Sql& sql, WorkloadId id, bool whole_array) {
  // An earlier array may have had the same name.
  Rows row = whole_array ? sql.query(R"(
      SELECT task.id, task.admitted_at IS NOT NULL
      FROM workloads AS one JOIN workloads_with_status AS task USING (array_name, namespace, array_uid)
      WHERE one.id = ? AND task.finished_at IS NOT NULL AND task.state != 'Succeeded')",
                                     id)
                         : sql.query(R"(
      SELECT id, admitted_at IS NOT NULL FROM workloads_with_status
      WHERE id = ? AND finished_at IS NOT NULL AND state != 'Succeeded')",
                                     id);
  std::vector<UnsuccessfulEnd> ends;
  while (row.next()) ends.push_back({.id = WorkloadId{row.integer()}, .has_run = row.flag()});
  return ends;
}

std::optional<WorkloadId> find_workload_by_uid(Sql& sql, const std::string& uid) {
  return as_id(sql.integer("SELECT id FROM workloads WHERE uid = ?", uid));
}

std::int64_t last_workload_id(Sql& sql) {
  return sql
      .integer(R"(SELECT max(coalesce((SELECT max(id) FROM workloads), 0),
                        coalesce((SELECT CAST(value AS INTEGER) FROM settings WHERE key = 'last_workload_id'), 0)))")
      .value();
}

std::string submitter_of(Sql& sql, WorkloadId id) {
  return sql.text("SELECT submitted_by FROM workloads WHERE id = ?", id);
}

bool has_live_pod(Sql& sql, WorkloadId id, int attempt) {
  return sql.integer("SELECT 1 FROM pods WHERE (workload, attempt) = (?, ?) AND ended_at IS NULL", id, attempt)
      .has_value();
}

bool any_active(Sql& sql) {
  return sql.integer("SELECT 1 FROM workloads_with_status WHERE finished_at IS NULL AND state != 'Held' LIMIT 1")
      .has_value();
}

ListedWorkload workload_record(Sql& sql, WorkloadId id) {
  Rows row = sql.query(SELECT_WORKLOAD_RECORDS "WHERE w.id = ?", id);
  ensure(row.next(), "a workload that has an id can be read");
  return workload_in(row);
}

void visit_workload_records(Sql& sql, const Listing& listing, const VisitWorkload& visit) {
#define NARROWED \
  " AND (?1 = '' OR namespace = ?1) AND (?2 = '' OR submitted_by = ?2) AND (array_name IS NULL) IS NOT ?3"
  const char* const unfinished = SELECT_WORKLOAD_RECORDS
      "WHERE id IN (SELECT id FROM workloads INDEXED BY workloads_unfinished WHERE finished_at IS NULL" NARROWED
      ") ORDER BY id";
  const char* const all = SELECT_WORKLOAD_RECORDS "WHERE deleted_at IS NULL" NARROWED " ORDER BY id";
#undef NARROWED
  const auto only_tasks =
      listing.among == Among::All ? std::nullopt : std::optional<int>(listing.among == Among::Tasks);
  Rows row = sql.query(listing.only_unfinished ? unfinished : all, listing.space, listing.user, only_tasks);
  while (row.next()) visit(workload_in(row));
}

void add_run(Sql& sql, WorkloadId id, Time now, WorkloadRecord& record) {
  Rows row = sql.query(
      R"(SELECT time_limit_seconds, details ->> 'accumulatedPastExecutionTimeSeconds', conditions, finished_at, attempt
                          FROM workloads_with_status WHERE id = ?)",
      id);
  row.next();
  record.time_limit_seconds = row.optional_small();
  record.run_seconds = row.optional_integer();
  if (record.attempts == 0) return;
  const engine::Conditions conditions = read_conditions(row.view());
  const Time end = row.optional_time().value_or(now);
  if (const engine::Condition* admitted = conditions.if_true(engine::condition::admitted))
    record.run_seconds = record.run_seconds.value_or(0) +
                         std::chrono::floor<Seconds>(std::max(Duration(0), end - admitted->since)).count();
  Rows nodes = sql.query(
      "SELECT node FROM pods WHERE (workload, attempt) = (?, ?) AND node IS NOT NULL GROUP BY node ORDER BY min(rank)",
      id, row.small());
  while (nodes.next()) record.nodes.push_back(nodes.text());
}

void visit_pod_records(Sql& sql, std::optional<WorkloadId> id, const std::function<void(PodRecord)>& visit) {
  Rows row = id ? sql.query(SELECT_POD_RECORDS
                            "WHERE uid = (SELECT uid FROM workloads WHERE id = ?) ORDER BY attempt, pod_set, rank, try",
                            *id)
                : sql.query(SELECT_POD_RECORDS R"(WHERE uid IN (SELECT uid FROM workloads WHERE finished_at IS NULL)
                                                    AND ended_at IS NULL ORDER BY uid, pod_set, rank)");
  while (row.next()) {
    visit({.id = {.workload_uid = row.text(),
                  .attempt = row.small(),
                  .pod_set = row.text(),
                  .rank = row.small(),
                  .try_number = row.small()},
           .workload = {.name = row.text(), .space = row.text()},
           .node = row.text(),
           .domain = row.text(),
           .devices = row.text(),
           .state = row.text(),
           .exit_code = row.optional_small(),
           .started_at = row.text(),
           .ended_at = row.text(),
           .used = {.cpu_seconds = row.optional_real(),
                    .peak_memory_bytes = row.optional_integer(),
                    .gpu_utilisation = row.optional_real(),
                    .gpu_memory_bytes = row.optional_integer()},
           .requested_cpu = row.real(),
           .requested_memory_bytes = row.integer(),
           .task = row.small()});
  }
}

std::vector<PodRecord> pod_records(Sql& sql, WorkloadId id) {
  std::vector<PodRecord> pods;
  visit_pod_records(sql, id, [&](PodRecord pod) { pods.push_back(std::move(pod)); });
  return pods;
}

std::vector<std::int64_t> find_events(Sql& sql, const EventFilter& filter) {
  const bool one_workload = filter.kind == engine::Kind::Workload && !filter.name.empty();
  const bool one_object = filter.kind && !one_workload && !filter.name.empty() && filter.owner.empty();
  Rows row = one_object     ? sql.query(R"(
                       SELECT seq FROM audit_events
                       WHERE seq IN (SELECT seq FROM events WHERE (name, kind) = (?1, ?4) AND workload IS NULL
                                       AND (?2 = '' OR namespace IS NULL OR namespace = ?2))
                       ORDER BY seq DESC LIMIT ?3)",
                                        filter.name, filter.space, filter.most, filter.kind)
             : one_workload ? sql.query(R"(
                       SELECT seq FROM audit_events
                       WHERE seq IN (SELECT seq FROM events JOIN workloads AS w ON w.id = workload
                                     WHERE (w.name = ?1 OR array_name = ?1) AND (?2 = '' OR +w.namespace = ?2)
                                       AND (?4 = '' OR submitted_by = ?4))
                     ORDER BY seq DESC LIMIT ?3)",
                                        filter.name, filter.space, filter.most, filter.owner)
                            : sql.query(R"(
                       SELECT seq FROM audit_events
                       WHERE (?1 = '' OR name = ?1) AND (?2 = '' OR namespace IS NULL OR namespace = ?2)
                         AND (?4 IS NULL OR kind = ?4)
                       AND (?5 = '' OR (SELECT submitted_by FROM workloads AS w WHERE w.uid = audit_events.uid) = ?5)
                       ORDER BY seq DESC LIMIT ?3)",
                                        filter.name, filter.space, filter.most, filter.kind, filter.owner);
  std::vector<std::int64_t> seqs;
  while (row.next()) seqs.push_back(row.integer());
  std::ranges::reverse(seqs);
  return seqs;
}

EventRecord event_record(Sql& sql, std::int64_t seq) {
  Rows row = sql.query(
      "SELECT seq, at, actor, kind, name, namespace, uid, action, reason, detail FROM audit_events WHERE seq = ?", seq);
  ensure(row.next(), "an event that was listed can be read");
  return event_in(row);
}

void relabel_finished(Sql& sql, WorkloadId id, std::int64_t definition, const Signature& signature) {
  sql.run("UPDATE workloads SET definition = ?, generation = generation + 1 WHERE id = ?", definition, id);
  sql.run(R"(INSERT INTO events (at, actor, workload, action, detail, definition)
             VALUES (?1, ?2, ?3, 'Updated', (SELECT detail FROM events WHERE workload = ?3 AND definition IS NOT NULL
                                             ORDER BY seq DESC LIMIT 1), ?4))",
          signature.at, signature.actor, id, definition);
}

std::string delete_finished(Sql& sql, WorkloadId id, std::string_view reason, const Signature& signature) {
  sql.run("UPDATE workloads SET deleted_at = ? WHERE id = ?", signature.at, id);
  sql.run("INSERT INTO events (at, actor, workload, action, reason) VALUES (?, ?, ?, 'Deleted', ?)", signature.at,
          signature.actor, id, OrNull{reason});
  return sql.text("SELECT uid FROM workloads WHERE id = ?", id);
}

std::optional<std::pair<Time, WorkloadId>> next_to_expire(Sql& sql, std::optional<Duration> retention) {
  std::optional<std::pair<Time, WorkloadId>> next;
  const auto consider = [&](Rows&& row, Duration delay) {
    if (!row.next()) return;
    const std::pair<Time, WorkloadId> found{row.time() + delay, WorkloadId{row.integer()}};
    next = std::min(found, next.value_or(found));
  };
  consider(
      sql.query("SELECT expires_at, id FROM workloads WHERE expires_at IS NOT NULL AND deleted_at IS NULL ORDER BY 1"),
      {});
  if (retention) {
    consider(
        sql.query(
            "SELECT finished_at, id FROM workloads WHERE finished_at IS NOT NULL AND deleted_at IS NULL ORDER BY 1"),
        *retention);
  }
  return next;
}

}  // namespace berth::storage
