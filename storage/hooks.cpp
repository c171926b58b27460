#include "storage/hooks.h"

#include "storage/records.h"

namespace berth::storage {

void follow_hook(Sql& sql, const std::string& name, const engine::Hook* hook) {
  if (!hook || hook->when != engine::Hook::When::Event) return sql.run("DELETE FROM hook_places WHERE hook = ?", name);
  sql.run("INSERT OR IGNORE INTO hook_places SELECT ?, max(seq), 0, '' FROM events", name);
}

std::optional<HookPlace> hook_place(Sql& sql, const std::string& name) {
  Rows row = sql.query("SELECT delivered_seq, failures, message FROM hook_places WHERE hook = ?", name);
  if (!row.next()) return std::nullopt;
  return HookPlace{.delivered_seq = row.integer(), .failures = row.small(), .message = row.text()};
}

void move_hook(Sql& sql, const std::string& name, const HookPlace& place) {
  sql.run(
      "UPDATE hook_places SET (delivered_seq, failures, message) = (?2, ?3, ?4) WHERE hook = ?1 AND delivered_seq <= "
      "?2",
      name, place.delivered_seq, place.failures, place.message);
}

std::optional<EventRecord> next_event_for(Sql& sql, const engine::Hook& hook, std::int64_t after, std::int64_t last) {
  Rows row =
      sql.query("SELECT seq, coalesce(kind, 'Workload'), action FROM events WHERE seq > ? AND seq <= ? ORDER BY seq",
                after, last);
  while (row.next()) {
    const std::int64_t seq = row.integer();
    const std::string_view kind = row.view();
    if (hook.hears_of(kind, row.view())) return event_record(sql, seq);
  }
  return std::nullopt;
}

std::vector<std::string> hooks_behind(Sql& sql, Time before) {
  Rows row = sql.query(R"(SELECT hook FROM hook_places
                          WHERE failures > 0 AND (SELECT at FROM events WHERE seq > delivered_seq ORDER BY seq) < ?)",
                       before);
  std::vector<std::string> names;
  while (row.next()) names.push_back(row.text());
  return names;
}

// Each looks from the end at which it is likely to find a task at once.
#define SELECT_FROM_TASKS_OF_ARRAY                                           \
  "SELECT 1 FROM workloads AS w WHERE (array_name, namespace, array_uid) = " \
  "(SELECT array_name, namespace, array_uid FROM workloads WHERE id = ?1) "

bool is_first_start_of_array(Sql& sql, engine::WorkloadId task, std::int64_t seq) {
  return !sql.integer(SELECT_FROM_TASKS_OF_ARRAY R"(
      AND EXISTS (SELECT 1 FROM events WHERE workload = w.id AND action = 'Started' AND seq < ?2) ORDER BY id LIMIT 1)",
                      task, seq);
}

bool is_last_end_of_array(Sql& sql, engine::WorkloadId task, std::int64_t seq) {
  return !sql.integer(SELECT_FROM_TASKS_OF_ARRAY R"(
      AND (finished_at IS NULL OR EXISTS (SELECT 1 FROM events WHERE workload = w.id AND action = 'Finished' AND seq > ?2))
      ORDER BY id DESC LIMIT 1)",
                      task, seq);
}

}  // namespace berth::storage
