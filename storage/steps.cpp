#include "storage/steps.h"

#include "base/json.h"

namespace berth::storage {

namespace {

#define SELECT_STEP_RECORDS                                                                                    \
  "SELECT step, attempt, pod_set, rank, try, started_by, command, terminal, started_at, ended_at, exit_code, " \
  "step_group, name, tasks, cpus, overlaps, gpus, cpu_seconds, peak_memory_bytes FROM audit_steps "

std::vector<StepRecord> read_steps(const std::string& workload_uid, Rows&& row) {
  std::vector<StepRecord> steps;
  while (row.next()) {
    steps.push_back({.id = {.workload_uid = workload_uid, .number = row.small()},
                     .pod = {.workload_uid = workload_uid,
                             .attempt = row.small(),
                             .pod_set = row.text(),
                             .rank = row.small(),
                             .try_number = row.small()},
                     .started_by = row.text(),
                     .command = Json::parse(row.view()).get<std::vector<std::string>>(),
                     .terminal = row.flag(),
                     .started_at = row.text(),
                     .ended_at = row.text(),
                     .exit_code = row.optional_small(),
                     .group = row.optional_small(),
                     .name = row.text(),
                     .tasks = row.small(),
                     .cpus = row.small(),
                     .overlaps = row.flag(),
                     .gpus = Json::parse(row.view()).get<std::vector<int>>(),
                     .used = {.cpu_seconds = row.optional_real(), .peak_memory_bytes = row.optional_integer()}});
  }
  return steps;
}

}  // namespace

int next_step_group(Sql& sql, engine::WorkloadId workload, int attempt) {
  return static_cast<int>(
      sql.integer("SELECT iif(attempt = ?2, step_group + 1, 0) FROM steps WHERE workload = ?1 ORDER BY number DESC",
                  workload, attempt)
          .value_or(0));
}

int add_step(Sql& sql, const NewStep& step, const Signature& signature) {
  const engine::Pod pod = step.pod ? *step.pod : engine::Pod();
  const std::int64_t number =
      step.pod ? sql.integer("SELECT max(number) FROM steps WHERE workload = ?", step.workload).value_or(0) + 1 : 0;
  sql.run(
      "INSERT INTO steps VALUES (?, ?, nullif(?, 0), ?, ?, ?, ?, ?, ?, ?, ?, NULL, NULL, ?, ?, ?, ?, ?, ?, NULL, NULL)",
      step.workload, number, pod.attempt, pod.pod_set, pod.rank, pod.try_number, signature.actor, OrNull{step.from_job},
      Json(step.command).dump(), step.terminal, signature.at, step.group, step.name, step.share.tasks, step.share.cpus,
      step.overlaps, Json(step.gpus).dump());
  return static_cast<int>(number);
}

void end_step(Sql& sql, const StepId& step, std::optional<int> exit_code, const PodUse& used, Time now) {
  sql.run(R"(UPDATE steps
             SET exit_code = ?3, cpu_seconds = ?5, peak_memory_bytes = ?6,
                 ended_at = coalesce((SELECT ended_at FROM audit_steps WHERE (uid, step) = (?1, ?2)), ?4)
             WHERE (workload, number) = ((SELECT id FROM workloads WHERE uid = ?1), ?2) AND exit_code IS NULL)",
          step.workload_uid, step.number, exit_code, now, used.cpu_seconds, used.peak_memory_bytes);
}

std::vector<StepRecord> step_records(Sql& sql, const std::string& workload_uid, std::optional<int> number) {
  return read_steps(workload_uid,
                    sql.query(SELECT_STEP_RECORDS "WHERE uid = ? AND step BETWEEN ? AND ? ORDER BY step", workload_uid,
                              number.value_or(0), number.value_or(std::numeric_limits<int>::max())));
}

std::vector<StepRecord> open_steps(Sql& sql, const std::string& workload_uid) {
  return read_steps(workload_uid, sql.query(SELECT_STEP_RECORDS R"(
      WHERE uid = ?1 AND ended_at IS NULL
        AND step IN (SELECT number FROM steps INDEXED BY steps_open
                     WHERE workload = (SELECT id FROM workloads WHERE uid = ?1) AND ended_at IS NULL))",
                                            workload_uid));
}

bool has_open_steps(Sql& sql) {
  return sql.integer("SELECT 1 FROM steps INDEXED BY steps_open WHERE ended_at IS NULL").has_value();
}

std::vector<StepId> steps_that_need_a_client(Sql& sql) {
  std::vector<StepId> steps;
  Rows row = sql.query(R"(
      SELECT w.uid, number FROM steps AS s INDEXED BY steps_open JOIN workloads AS w ON w.id = s.workload
      WHERE s.ended_at IS NULL
        AND (from_job IS NULL OR (SELECT ended_at FROM audit_steps WHERE (uid, step) = (w.uid, number)) IS NOT NULL))");
  while (row.next()) steps.push_back({.workload_uid = row.text(), .number = row.small()});
  return steps;
}

}  // namespace berth::storage
