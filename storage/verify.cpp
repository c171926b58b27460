#include "storage/verify.h"

#include "storage/load.h"
#include "storage/objects.h"

namespace berth::storage {
namespace {

#define NAMING_WORKLOAD(fault) \
  "SELECT format('workload %s/%s " fault "', namespace, w.name) FROM workloads_with_status AS w "

/// Each lists its faults in words.
constexpr std::array invariants{
    "SELECT integrity_check FROM pragma_integrity_check(10) WHERE integrity_check != 'ok'",
    "SELECT DISTINCT format('rows of %s refer to missing rows of %s', \"table\", parent) FROM pragma_foreign_key_check",
    R"(SELECT format('%d %s missing', missing, iif(missing = 1, 'event is', 'events are')) FROM (
         SELECT max(seq) - count(*) - total(iif(action = 'Pruned', detail ->> 'events', 0)) AS missing FROM events)
       WHERE missing > 0)",
    "SELECT format('Node %s has no figures', name) FROM objects WHERE kind = 'Node' AND id NOT IN (SELECT id FROM nodes)",
    NAMING_WORKLOAD("has no event of its creation") "WHERE NOT EXISTS (SELECT 1 FROM events WHERE workload = w.id AND action = 'Created')",
    NAMING_WORKLOAD("has finished, but holds quota") "JOIN reservations ON workload = id WHERE finished_at IS NOT NULL AND held_until IS NULL",
    NAMING_WORKLOAD("lacks its reservation") "WHERE w.attempt IS NOT NULL AND NOT EXISTS (SELECT 1 FROM reservations AS r "
        "WHERE (workload, r.attempt) = (id, w.attempt) AND (held_until IS NULL OR finished_at IS NOT NULL))",
    NAMING_WORKLOAD("would use the number of an attempt again") "JOIN reservations AS r ON workload = id WHERE r.attempt > attempts",
    NAMING_WORKLOAD("has a reservation without pod sets") "JOIN reservations AS r ON r.workload = id WHERE NOT EXISTS "
        "(SELECT 1 FROM reserved_pod_sets AS s WHERE (s.workload, s.attempt) = (id, r.attempt))",
    NAMING_WORKLOAD("has a live pod without quota") "JOIN pods AS p ON p.workload = id JOIN reservations AS r "
        "ON (r.workload, r.attempt) = (id, p.attempt) WHERE ended_at IS NULL AND held_until IS NOT NULL",
    NAMING_WORKLOAD("runs a rank twice at once") "JOIN pods AS p ON p.workload = id WHERE ended_at IS NULL GROUP BY id, pod_set, rank HAVING count(*) > 1",
};

void compare_states(Sql& sql, Definitions& definitions, std::vector<std::string>& faults) {
  load_objects(sql);
  for (engine::WorkloadId after{}; faults.size() < 10;) {
    const Workloads some = load_workloads(sql, definitions, "", after, 1000);
    if (some.empty()) return;
    after = some.rbegin()->first;
    for (const auto& [id, workload] : some) {
      const std::string stored = sql.text("SELECT state FROM workloads_with_status WHERE id = ?", id);
      if (stored == name_of(workload.state()) || faults.size() == 10) continue;
      faults.push_back(formatted("workload {} is listed as {}, but its conditions make it {}", workload.name.text(),
                                 stored, name_of(workload.state())));
    }
  }
}

}  // namespace

std::vector<std::string> find_faults(Sql& sql, Definitions& definitions) {
  std::vector<std::string> faults;
  try {
    for (const char* query : invariants) {
      Rows rows = sql.query(query);
      for (int i = 0; i < 10 && rows.next(); ++i) faults.push_back(rows.text());
    }
    if (faults.empty()) compare_states(sql, definitions, faults);
  } catch (const std::exception& error) {
    faults.push_back(formatted("it cannot be read: {}", error.what()));
  }
  return faults;
}

}  // namespace berth::storage
