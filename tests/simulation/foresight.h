#pragma once

// What berth says will happen, against what then does.

#include "tests/simulation/world.h"

namespace berth::testing {

using Attempts = std::map<std::string, int>;

inline Attempts attempts_in(World& world) {
  Attempts attempts;
  for (const WorkloadRecord& each : world.workloads()) attempts[each.name.name] = each.attempts;
  return attempts;
}

inline void check_why_against_a_cycle(World& world) {
  std::map<std::string, Explanation> told;
  for (const WorkloadRecord& each : world.workloads()) {
    if (each.state == "Pending") told[each.name.name] = world.database->why(each.name);
  }
  const Attempts before = attempts_in(world);
  world.database->cycle({});
  const Attempts after = attempts_in(world);
  for (const auto& [name, why] : told) {
    SCOPED_TRACE(cat(name, " was told ", why.reason));
    EXPECT_EQ(after.at(name) > before.at(name), why.reason == "PendingEvaluation");
    if (why.reason == "PendingEvaluation") continue;
    const Explanation now = world.database->why({name});
    EXPECT_EQ(std::tie(now.position, now.can_ever_fit, now.earliest_start),
              std::tie(why.position, why.can_ever_fit, why.earliest_start));
    if (why.reason != "WaitingForPreemptedWorkloads") continue;
    for (const std::string& victim : why.would_preempt) {
      EXPECT_EQ(
          world.auditor.text("SELECT state FROM workloads_with_status WHERE namespace || '/' || name = ?", victim),
          "Evicting");
    }
  }
}

/// `change` is told whether it is a dry run.
inline void check_dry_run_against_a_cycle(World& world, const std::function<Applied(bool)>& change) {
  const std::string untouched = world.contents();
  const DryRunResult outlook = change(true).outlook.value();
  ASSERT_EQ(world.contents(), untouched);
  std::multiset<std::string> foretold;
  for (const DryRunResult::Eviction& each : outlook.evictions)
    foretold.insert(cat(each.workload.name, " evicted ", each.reason));
  for (const DryRunResult::Start& each : outlook.starts) {
    for (const DryRunResult::Place& place : each.places) {
      const std::string path = place.where.find('/') == std::string::npos ? "" : place.where;
      for (int i = 0; i < place.pods && !each.after_stops; ++i) {
        foretold.insert(
            cat(each.workload.name, " ", each.option, " ", place.pod_set, " ", place.flavors.at(0), " ", path));
      }
    }
  }

  const auto last_event = world.auditor.integer("SELECT max(seq) FROM events");
  Attempts before = attempts_in(world);
  change(false);
  world.database->cycle({});
  std::multiset<std::string> seen;
  for (auto row = world.auditor.query(
           "SELECT name || ' evicted ' || reason FROM audit_events WHERE action = 'Evicted' AND seq > ?", last_event);
       row.next();) {
    seen.insert(row.text());
  }
  storage::Rows row = world.auditor.query(R"(
      SELECT w.name, r.attempt, coalesce(d.pods, s.pods), format('%s %s %s %s %s', w.name, option, s.name, flavor, path)
      FROM reservations AS r JOIN workloads_with_status AS w ON w.id = r.workload JOIN reserved_pod_sets AS s USING (workload, attempt)
      JOIN reserved_resources AS u ON (u.workload, u.attempt, u.pod_set) = (s.workload, s.attempt, s.position)
      LEFT JOIN reserved_domains AS d ON (d.workload, d.attempt, d.pod_set) = (s.workload, s.attempt, s.position)
      WHERE held_until IS NULL AND replaced_at IS NULL)");
  while (row.next()) {
    const int known = before[row.text()];
    if (row.small() <= known) continue;
    const int pods = row.small();
    std::fill_n(std::inserter(seen, seen.end()), pods, row.text());
  }
  EXPECT_EQ(foretold, seen);
}

}  // namespace berth::testing
