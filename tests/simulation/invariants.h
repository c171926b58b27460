#pragma once

// What must hold of the pods that really run, worked out from the rows alone.

#include "tests/simulation/world.h"

namespace berth::testing {

/// As JSON.
inline std::string attempts_with_pods(World& world) {
  return world.auditor.text("SELECT json_group_array(DISTINCT workload || '.' || attempt) FROM pods");
}

/// An edit can lower a quota under what holds it. But while a holder of that flavor is leaving, no new attempt may
/// add to the excess.
inline void check_what_has_started(World& world, const std::string& attempts_before) {
  const std::string too_early = world.auditor.text(R"(
      WITH RECURSIVE up(name, top) AS (
        SELECT name, name FROM objects WHERE kind IN ('ClusterQueue', 'Cohort')
        UNION SELECT up.name, parent FROM up JOIN objects AS o ON o.name = top
        WHERE kind IN ('ClusterQueue', 'Cohort') AND parent IS NOT NULL),
      trees AS (
        SELECT * FROM up WHERE top NOT IN (SELECT name FROM objects WHERE parent IS NOT NULL AND kind != 'LocalQueue')),
      running AS (
        SELECT top, flavor, amount / s.pods AS cpu, p.workload || '.' || p.attempt AS attempt
        FROM pods AS p JOIN reservations AS r USING (workload, attempt) JOIN trees ON trees.name = r.cluster_queue
        JOIN reserved_pod_sets AS s ON (s.workload, s.attempt, s.position) = (p.workload, p.attempt, p.pod_set)
        JOIN reserved_resources USING (workload, attempt, pod_set) WHERE ended_at IS NULL)
      SELECT top || ' runs ' || sum(cpu) || ' of ' || flavor FROM running GROUP BY top, flavor
      HAVING max(attempt NOT IN (SELECT value FROM json_each(?)))
         AND (top, flavor) IN (SELECT top, flavor FROM statuses AS s JOIN reservations AS r USING (workload)
                               JOIN reserved_resources AS held ON (held.workload, held.attempt) = (r.workload, r.attempt)
                               JOIN trees ON name = r.cluster_queue WHERE state = 'Evicting' AND held_until IS NULL)
         AND sum(cpu) > (SELECT total(nominal) FROM quotas AS q JOIN objects AS o ON o.id = owner JOIN trees USING (name)
                         WHERE (trees.top, q.flavor) = (running.top, running.flavor)))",
                                                   attempts_before);
  EXPECT_EQ(too_early, "");
}

/// Each workload or array, with one that it was submitted after.
using Awaited = std::vector<std::pair<std::string, Job::After>>;

inline void check_ties(World& world, const Awaited& awaited) {
  for (const auto& [name, after] : awaited) {
    if (!world.auditor.integer(
            "SELECT 1 FROM audit_workloads WHERE ? IN (name, array_name) AND admitted_at IS NOT NULL", name))
      continue;
    storage::Rows target = world.auditor.query(R"(
        SELECT min(finished_at IS NOT NULL), min(state = 'Succeeded'), max(state != 'Succeeded' AND admitted_at IS NOT NULL)
        FROM audit_workloads WHERE ? IN (name, array_name))",
                                               after.name);
    target.next();
    const std::array holds{target.flag(), target.flag(), target.flag()};
    using On = Job::After::On;
    EXPECT_TRUE(holds[0] && (after.on == On::Any || holds[after.on == On::Success ? 1 : 2]))
        << name << " ran after " << after.name;
  }
  EXPECT_EQ(world.rows(R"(
      SELECT array_name FROM workloads_with_status JOIN definitions AS d ON d.id = definition
      WHERE finished_at IS NULL AND attempt IS NOT NULL GROUP BY array_name
      HAVING count(*) > document ->> '$.annotations."berth/run-policy"' ->> '$.array.mostAtOnce')"),
            "")
      << "more tasks hold quota than the array allows";
}

inline void check_that_no_tie_outlasts_its_cause(World& world) {
  EXPECT_EQ(world.rows(R"(
      SELECT w.name FROM workloads_with_status AS w, json_each(details, '$.berth.dependencies') AS each
      WHERE NOT EXISTS (SELECT 1 FROM workloads WHERE each.value ->> 'name' IN (name, array_name) AND finished_at IS NULL)
      UNION SELECT array_name FROM workloads_with_status WHERE finished_at IS NULL AND active
      GROUP BY array_name HAVING min(coalesce(details ->> '$.berth.throttled', 0)))"),
            "")
      << "these wait for nothing";
}

}  // namespace berth::testing
