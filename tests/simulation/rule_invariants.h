#pragma once

// What the site's rules promise, worked out from the rows alone.

#include <gtest/gtest.h>

#include "base/lookup.h"
#include "base/time.h"
#include "tests/simulation/world.h"

namespace berth::testing {

/// Looks at what has happened since it last looked. No object may have changed after an admission in between.
class RuleWatcher {
 public:
  explicit RuleWatcher(World& world) : world_(world) {}

  void check(Time now) {
    now_ = SortableTime(now).text();
    check_user_limits();
    check_budgets();
    check_minimum_runs();
    holders_ = world_.auditor.text("SELECT json_group_array(workload) FROM reservations WHERE held_until IS NULL");
    last_event_ = world_.auditor.integer("SELECT coalesce(max(seq), 0) FROM events").value();
  }

  /// After a cycle.
  void check_calendar() {
    const std::string pods_and_windows = R"(
        SELECT w.name || ' on ' || p.node FROM pods AS p JOIN workloads AS w ON w.id = p.workload
        JOIN definitions AS d ON d.id = w.definition
        JOIN (SELECT name, unixepoch(document ->> '$.spec.from') AS first, unixepoch(document ->> '$.spec.until') AS last,
                     coalesce(document ->> '$.spec.nodes', '["h0", "h1"]') AS nodes, unixepoch(?1) AS now
              FROM objects WHERE kind = 'NodeReservation') AS r
        WHERE p.state IN ('Bound', 'Starting', 'Running') AND r.name )";
    const std::string named = R"( d.document ->> '$.annotations."berth/reservation"' )";
    EXPECT_EQ(
        world_.auditor.text(
            cat(pods_and_windows, "IS NOT", named, "AND instr(nodes, p.node) AND now >= first - 30 AND now < last",
                " AND p.node IN (SELECT name FROM nodes)",
                " AND NOT coalesce(unixepoch(p.started_at) + time_limit_seconds <= first - 30, 0)"),
            now_),
        "")
        << "is an outsider";
    EXPECT_EQ(world_.auditor.text(cat(pods_and_windows, "=", named, "AND now >= last"), now_), "")
        << "outstays its reservation";
  }

  /// After a cycle: a fresh look, which is what `why` takes, must find a cause too.
  void check_that_none_is_passed_over_in_vain() {
    const std::string marked = world_.rows(R"(
        SELECT name, details ->> '$.berth.parking' IS 'PassedOver',
               EXISTS (SELECT 1 FROM workloads WHERE finished_at IS NULL AND local_queue != w.local_queue)
        FROM workloads_with_status AS w
        WHERE state = 'Pending' AND reason IN ('UserLimit', 'BudgetSpent', 'NodesReserved', 'RoomIsReserved'))");
    for (const std::string& line : split(marked, '\n')) {
      const auto row = split(line, '|');
      if (row.size() < 3) continue;
      const std::string reason = world_.database->why({row[0]}).reason;
      EXPECT_TRUE(row[1] == "0" || contains(std::array{"UserLimit", "BudgetSpent", "Suspended"}, reason))
          << row[0] << " is " << reason;
      EXPECT_TRUE(row[2] == "1" || reason != "GivingWay") << row[0] << " gives way to nobody";
    }
  }

 private:
  /// Those that have come to hold quota are `newcomers`.
  std::string first_row(std::string_view query) {
    return world_.auditor.text(cat(R"(
        WITH newcomers AS (
          SELECT id, submitted_by AS user, cluster_queue AS queue, time_limit_seconds FROM workloads_with_status
          WHERE attempt IS NOT NULL AND finished_at IS NULL AND id NOT IN (SELECT value FROM json_each(?1))),
        attempts AS (
          SELECT w.id, submitted_by AS user, r.cluster_queue AS queue, held_until IS NULL AS holds,
                 unixepoch(r.admitted_at) AS first, unixepoch(coalesce(held_until, ?2)) AS last,
                 unixepoch(r.admitted_at) + time_limit_seconds - coalesce(details ->> 'accumulatedPastExecutionTimeSeconds', 0) AS due,
                 sum(amount) / 1000 AS cores,
                 sum(amount / pods * min(pods, (document ->> ('$.podSets[' || position || '].count')) -
                                               coalesce(details ->> '$.reclaimablePods[0].count', 0))) / 1000 AS charged
          FROM reservations AS r JOIN reserved_pod_sets USING (workload, attempt) JOIN reserved_resources USING (workload, attempt)
          JOIN workloads_with_status AS w ON w.id = workload JOIN definitions AS d ON d.id = definition
          WHERE pod_set = position AND (held_until IS NOT NULL OR r.attempt = w.attempt) GROUP BY workload, r.attempt) )",
                                   query),
                               holders_, now_);
  }

  void check_user_limits() {
    EXPECT_EQ(first_row(R"(
        SELECT user || ' in ' || queue FROM attempts JOIN objects ON (kind, name) = ('ClusterQueue', queue)
        WHERE holds AND (user, queue) IN (SELECT user, queue FROM newcomers) GROUP BY user, queue
        HAVING count(*) > coalesce(iif(user = 'bob', document ->> '$.spec.perUser.exceptions[0].maxRunning', NULL), document ->> '$.spec.perUser.maxRunning')
            OR sum(charged) > CAST(document ->> '$.spec.perUser.maxResources.cpu' AS INTEGER))"),
              "")
        << "is past a limit";
  }

  void check_budgets() {
    for (const Standings::Balance& balance : world_.database->standings().budgets) {
      const std::string spec =
          cat("(SELECT document -> 'spec' FROM objects WHERE kind = 'Budget' AND name = '", balance.budget, "')");
      const std::string covered =
          cat(" WHERE coalesce(instr(", spec, " ->> 'clusterQueues', queue), 1) AND coalesce(instr(", spec,
              " ->> 'users', user), 1) AND '", balance.user, "' IN ('', user)");
      const auto hours_until = [&](std::string_view end) {
        return std::stod(
            first_row(cat("SELECT total(cores * max(0, min(", end, ", unixepoch('", balance.until,
                          "')) - max(first, unixepoch('", balance.from, "')))) / 3600 FROM attempts", covered)));
      };
      EXPECT_NEAR(balance.spent, hours_until("last"), 1e-9) << balance.budget << " " << balance.user;
      const bool has_newcomer = parse_time(now_) < parse_time(balance.until) &&
                                !first_row(cat("SELECT id FROM newcomers", covered, " AND time_limit_seconds")).empty();
      EXPECT_LE(has_newcomer ? hours_until("iif(holds, max(last, coalesce(due, 0)), last)") : 0, balance.hours + 1e-9)
          << balance.budget << " is overspent";
    }
  }

  void check_minimum_runs() {
    EXPECT_EQ(world_.auditor.text(R"(
        SELECT e.workload FROM events AS e
        JOIN events AS got ON got.seq = (SELECT max(seq) FROM events WHERE workload = e.workload AND seq < e.seq AND action IN ('Admitted', 'Reserved'))
        JOIN objects AS o ON (o.kind, o.name) = ('ClusterQueue', got.detail ->> 'clusterQueue')
        WHERE e.seq > ? AND e.action = 'Evicted' AND e.reason = 'Preempted'
          AND unixepoch(e.at) < (o.document ->> '$.spec.preemption.minimumRunSeconds') + coalesce(
                (SELECT unixepoch(max(at)) FROM events WHERE workload = e.workload AND seq < e.seq AND action = 'Admitted'), unixepoch(e.at)))",
                                  last_event_),
              "")
        << "was preempted too soon";
  }

  World& world_;
  std::string now_;
  std::string holders_ = "[]";
  std::int64_t last_event_ = 0;
};

}  // namespace berth::testing
