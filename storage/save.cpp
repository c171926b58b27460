#include "storage/save.h"

#include <nlohmann/json.hpp>

#include "manifests/status.h"
#include "storage/condition_text.h"
#include "storage/site_rules.h"
#include "storage/word_list.h"

namespace berth::storage {

using namespace engine;

namespace {

void with_spec(const Workload& workload, const auto& use) {
  const WorkloadSpec& spec = workload.spec;
  use(workload.generation, spec.definition->id, spec.queue, spec.priority, OrNull{spec.priority_class},
      OrNull{spec.priority_class.empty() ? "" : name_of(spec.priority_class_kind)}, spec.active, spec.time_limit,
      OrNull{spec.definition->title}, OrNull{spec.definition->account}, OrNull{spec.definition->comment});
}

void insert_row(Sql& sql, const Workload& workload) {
  const auto& array = workload.spec.definition->run.array;
  with_spec(workload, [&](const auto&... spec) {
    sql.run(R"(INSERT INTO workloads (id, namespace, name, uid, submitted_by, created_at, array_name, generation,
                                      definition, local_queue, priority, priority_class, priority_class_kind, active,
                                      time_limit_seconds, title, account, comment, array_uid)
               VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?))",
            workload.id, workload.name.space, workload.name.name, workload.uid, workload.submitted_by,
            workload.created_at, OrNull{array ? std::string_view(array->name) : ""}, spec...,
            OrNull{array ? std::string_view(array->uid) : ""});
  });
}

void update_spec(Sql& sql, const Workload& workload) {
  with_spec(workload, [&](const auto&... spec) {
    sql.run(R"(UPDATE workloads
               SET (generation, definition, local_queue, priority, priority_class, priority_class_kind, active,
                    time_limit_seconds, title, account, comment) = (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
               WHERE id = ?)",
            spec..., workload.id);
  });
}

void save_status(Sql& sql, const WorkloadChange& change) {
  const Workload& workload = *change.workload;
  const WorkloadStatus& status = workload.status;
  const std::string details = manifests::write_details(workload);
  const bool is_blank = workload.spec.active && status.conditions.all().empty() && status.history.attempts == 0 &&
                        details.empty() && status.run.runner == Runner::Nobody && !status.history.first_admitted_at &&
                        !status.run.exit_code && !workload.deletion_requested_at;
  if (change.created && is_blank) return;
  const Admission* admission = status.admission.get();
  sql.run("INSERT OR REPLACE INTO statuses VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", workload.id,
          workload.state(), OrNull{workload.reason()},
          OrNull{admission ? std::string_view(admission->cluster_queue) : ""},
          admission ? std::optional(admission->attempt) : std::nullopt, status.history.attempts,
          OrNull{status.run.runner == Runner::Nobody ? "" : name_of(status.run.runner)},
          status.history.first_admitted_at, status.run.exit_code, workload.eviction_count(),
          OrNull{write_conditions(status.conditions)}, OrNull{details}, workload.deletion_requested_at);
}

void save_options(Sql& sql, const Workload& workload) {
  sql.run("DELETE FROM options WHERE workload = ?", workload.id);
  int position = 0;
  for (const Option& option : workload.status.options) {
    sql.run("INSERT INTO options VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", workload.id, position++,
            option.name, option.rank, word_list(option.flavors), option.state, OrNull{option.reason},
            option.clock_started_at, option.activates_at, option.expires_at, option.preempted_at, option.destination,
            OrNull{manifests::write_checks_text(option.checks)},
            option.admission ? std::optional(option.admission->attempt) : std::nullopt);
  }
}

void save_workload(Sql& sql, const WorkloadChange& change, Time now) {
  const Workload& workload = *change.workload;
  if (change.created) insert_row(sql, workload);
  if (!change.created && change.spec_changed) update_spec(sql, workload);
  if (change.revived) sql.run("UPDATE workloads SET finished_at = NULL, expires_at = NULL WHERE id = ?", workload.id);
  save_status(sql, change);
  if (change.options_changed) save_options(sql, workload);
  if (const Condition* end = workload.status.conditions.if_true(condition::finished)) {
    const auto& keep = workload.spec.definition->run.keep_when_finished;
    sql.run("UPDATE workloads SET finished_at = ?, expires_at = ?, deleted_at = ? WHERE id = ?", end->since,
            keep ? std::optional(end->since + *keep) : std::nullopt,
            workload.deletion_requested_at ? std::optional(now) : std::nullopt, workload.id);
  }
}

void save_pod(Sql& sql, const PodChange& change) {
  const auto& [workload, pod, used] = change;
  sql.run(R"(INSERT INTO pods VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, NULL, NULL, NULL, NULL, ?)
             ON CONFLICT DO UPDATE SET (state, exit_code, started_at, ended_at, forced, awaits_hooks) =
               (excluded.state, excluded.exit_code, excluded.started_at, excluded.ended_at, excluded.forced,
                excluded.awaits_hooks))",
          workload->id, pod.attempt, pod.pod_set, pod.rank, pod.try_number, OrNull{pod.node}, OrNull{pod.domain},
          OrNull{device_list(pod.devices)}, pod.state, pod.exit_code, pod.started_at, pod.ended_at, pod.task,
          pod.forced, pod.awaits_hooks);
  if (!used.cpu_seconds && !used.peak_memory_bytes && !used.gpu_utilisation && !used.gpu_memory_bytes) return;
  sql.run(R"(UPDATE pods SET (cpu_seconds, peak_memory_bytes, gpu_utilisation, gpu_memory_bytes) = (?, ?, ?, ?)
             WHERE (workload, attempt, pod_set, rank, try) = (?, ?, ?, ?, ?))",
          used.cpu_seconds, used.peak_memory_bytes, used.gpu_utilisation, used.gpu_memory_bytes, workload->id,
          pod.attempt, pod.pod_set, pod.rank, pod.try_number);
}

/// Events are many and their text is mostly plain, so the JSON library is asked only for what needs escapes.
std::string json_string(std::string_view text) {
  const auto is_plain = [](char letter) { return letter >= ' ' && letter <= '~' && letter != '"' && letter != '\\'; };
  return std::ranges::all_of(text, is_plain) ? cat('"', text, '"') : Json(text).dump();
}

std::string detail_of(const Event& event) {
  std::string members;
  const auto add = [&](std::string_view key, const auto& json) {
    members.append(members.empty() ? "{\"" : ",\"").append(key).append("\":");
    append(members, json);
  };
  for (const auto& [key, value] : event.detail) {
    if (!value.empty()) add(key, json_string(value));
  }
  if (const auto& spec = event.spec) {
    add("queueName", json_string(spec->queue));
    add("priority", spec->priority);
    add("active", std::string_view(spec->active ? "true" : "false"));
    if (spec->time_limit) add("maximumExecutionTimeSeconds", spec->time_limit->count());
    if (!spec->priority_class.empty()) add("priorityClass", json_string(spec->priority_class));
  }
  if (!members.empty()) members += '}';
  return members;
}

void save_event(Sql& sql, const Event& event) {
  sql.run("INSERT INTO events (at, actor, workload, action, reason, detail, definition) VALUES (?, ?, ?, ?, ?, ?, ?)",
          event.at, event.actor, event.workload, event.action, OrNull{event.reason}, OrNull{detail_of(event)},
          event.spec ? std::optional(event.spec->definition->id) : std::nullopt);
}

void save_queue_memory(Sql& sql, const QueueMemoryChange& change) {
  const auto& [queue, before, after] = change;
  if (before.sticky != after.sticky) {
    sql.run("DELETE FROM sticky_workloads WHERE cluster_queue = ?", queue);
    if (!after.sticky.empty()) sql.run("INSERT INTO sticky_workloads VALUES (?, ?)", queue, after.sticky);
  }
  if (before.wake_at != after.wake_at || before.promises != after.promises || before.needs_quota != after.needs_quota) {
    sql.run("DELETE FROM queue_expectations WHERE cluster_queue = ?", queue);
    if (after.wake_at || after.promises || after.needs_quota)
      sql.run("INSERT INTO queue_expectations VALUES (?, ?, ?, ?)", queue, after.wake_at, after.promises,
              after.needs_quota);
  }
  for (const ClassId blocked : before.blocked) {
    if (after.blocked.contains(blocked)) continue;
    sql.run("DELETE FROM blocked_classes WHERE (cluster_queue, class) = (?, ?)", queue, blocked);
  }
  for (const ClassId blocked : after.blocked) {
    if (!before.blocked.contains(blocked)) sql.run("INSERT INTO blocked_classes VALUES (?, ?)", queue, blocked);
  }
}

void save_history(Sql& sql, const Name& queue, const std::optional<UsageHistory>& history) {
  if (!history)
    return sql.run("DELETE FROM usage_history WHERE (namespace, local_queue) = (?, ?)", queue.space, queue.name);
  sql.run("INSERT OR REPLACE INTO usage_history VALUES (?, ?, ?, ?)", queue.space, queue.name,
          manifests::write_resources(history->consumed).dump(), history->sampled_at);
}

}  // namespace

void save_wake(Sql& sql, const std::string& queue) {
  sql.run("DELETE FROM blocked_classes WHERE cluster_queue = ?", queue);
  sql.run("DELETE FROM queue_expectations WHERE cluster_queue = ?", queue);
}

void save(Sql& sql, const Changes& changes, Time now) {
  for (const auto& [id, change] : changes.workloads) save_workload(sql, change, now);

  // In key order, so that each page is visited once.
  std::vector<const ReservationChange*> reservations;
  reservations.reserve(changes.reservations.size());
  for (const ReservationChange& change : changes.reservations) reservations.push_back(&change);
  std::ranges::stable_sort(reservations, {}, &ReservationChange::workload);
  for (const ReservationChange* change : reservations) save_reservation(sql, *change);

  for (const PodChange& change : changes.pods) save_pod(sql, change);
  for (const Event& event : changes.events) save_event(sql, event);
  for (const QueueMemoryChange& change : changes.queue_memory) save_queue_memory(sql, change);
  for (const auto& [queue, history] : changes.usage_history) save_history(sql, queue, history);
  save_shares_and_ledgers(sql, changes);
}

}  // namespace berth::storage
