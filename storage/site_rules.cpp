#include "storage/site_rules.h"

namespace berth::storage {

using namespace engine;

void load_shares_and_ledgers(Sql& sql, Site& site) {
  for (Rows row = sql.query("SELECT cluster_queue, user, share, average, since FROM user_shares"); row.next();) {
    ShareHistory& history = site.shares[{.cluster_queue = row.text(), .user = row.text()}];
    history = {.share = row.real(), .average = row.real(), .since = row.time()};
  }
  for (Rows row = sql.query(
           "SELECT period_from, period_until, cluster_queue, user, resource, amount_microseconds FROM ledgers");
       row.next();) {
    Ledger& ledger = site.ledgers[{.from = row.time(), .until = row.time()}];
    double& used = ledger[{.by = {.cluster_queue = row.text(), .user = row.text()}, .resource = row.text()}];
    used = row.real();
  }
}

void save_shares_and_ledgers(Sql& sql, const Changes& changes) {
  for (const auto& [key, history] : changes.shares) {
    if (history) {
      sql.run("INSERT OR REPLACE INTO user_shares VALUES (?, ?, ?, ?, ?)", key.cluster_queue, key.user, history->share,
              history->average, history->since);
    } else {
      sql.run("DELETE FROM user_shares WHERE (cluster_queue, user) = (?, ?)", key.cluster_queue, key.user);
    }
  }
  for (const auto& [period, expense, used] : changes.ledgers) {
    if (expense) {
      sql.run("INSERT OR REPLACE INTO ledgers VALUES (?, ?, ?, ?, ?, ?)", period.from, period.until,
              expense->by.cluster_queue, expense->by.user, expense->resource, used);
    } else {
      sql.run("DELETE FROM ledgers WHERE (period_from, period_until) = (?, ?)", period.from, period.until);
    }
  }
}

Ledger ledger_from_history(Sql& sql, const Period& period) {
  Ledger ledger;
  Rows row = sql.query(R"(
      SELECT admitted_at, held_until, amount, cluster_queue, submitted_by, resource
      FROM reservations CROSS JOIN reserved_resources USING (workload, attempt) JOIN workloads ON id = workload
      WHERE held_until > ? AND admitted_at < ? AND amount > 0)",
                       period.from, period.until);
  while (row.next()) {
    const Period run{.from = row.time(), .until = row.time()};
    const AmountTime used = AmountTime{row.integer()} * period.overlap(run.from, run.until).count();
    ledger[{.by = {.cluster_queue = row.text(), .user = row.text()}, .resource = row.text()}] +=
        static_cast<double>(used);
  }
  return ledger;
}

bool has_site_rules(Sql& sql) {
  return sql
      .integer(R"(
      SELECT 1 FROM objects WHERE kind IN ('Budget', 'NodeReservation') UNION ALL
      SELECT 1 FROM objects INDEXED BY queues_with_rules
      WHERE kind = 'ClusterQueue' AND (instr(document, '"perUser"') OR instr(document, '"promiseScope"'))
      LIMIT 1)")
      .has_value();
}

}  // namespace berth::storage
