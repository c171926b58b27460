#pragma once

// Seeded rules of a site, for the first hour of 2030.

#include "base/text.h"
#include "tests/support/chance.h"
#include "tests/support/test_site.h"

namespace berth::testing {

/// More of a ClusterQueue's spec.
inline std::string any_user_rules(Chance& chance) {
  if (chance.one_in(3)) return "";
  std::string rules = chance.one_of({"order: FIFO", "order: LeastUsage, usageHalfLife: 5m"});
  rules += chance.one_of({"", ", maxRunning: 1", ", maxRunning: 2, exceptions: [{user: bob, maxRunning: 1}]"});
  rules += chance.one_of({"", "", ", maxResources: {cpu: 4}", ", maxSubmitted: 6"});
  return cat(", perUser: {", rules, "}");
}

inline std::string any_window(Chance& chance, int longest_minutes) {
  const Time from = parse_time("2030-01-01T00:00:00Z").value() + Seconds(chance.between(0, 600));
  return cat("from: '", format_time(from), "', until: '",
             format_time(from + Seconds(chance.between(60, longest_minutes * 60))), "'");
}

/// A Budget or a NodeReservation.
inline std::string any_rule(Chance& chance, int hosts) {
  const int number = chance.between(0, 1);
  if (hosts > 0 && chance.one_in(2)) {
    const std::string nodes =
        chance.one_in(3) ? "nodeSelector: {rack: r0}" : cat("nodes: [h", chance.between(0, hosts - 1), "]");
    return rule("NodeReservation", cat("r", number), cat(nodes, ", ", any_window(chance, 10)));
  }
  std::string spec = chance.one_in(3) ? "period: Day" : any_window(chance, 30);
  spec += chance.one_of({"", "", ", eachUser: true", ", users: [ann]", ", clusterQueues: [q0]"});
  return rule("Budget", cat("b", number), cat(spec, ", hours: {cpu: ", chance.one_of({"0.05", "0.2", "0.6"}), "}"));
}

}  // namespace berth::testing
