#pragma once

// How users and workloads stand against the rules of the site.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace berth {

struct Standings {
  /// Both are quantities.
  struct Limit {
    std::string resource;
    std::string held;
    std::string most;
  };

  /// One user in a ClusterQueue that has `perUser`.
  struct User {
    std::string user;
    std::string cluster_queue;
    std::int64_t running = 0;  ///< The workloads that hold quota.
    std::optional<int> max_running;
    std::int64_t submitted = 0;  ///< The unfinished ones.
    std::optional<int> max_submitted;
    std::vector<Limit> resources;
    std::optional<double> score;  ///< Under LeastUsage; the lowest goes first.
  };

  /// One resource of a Budget, in hours of the present period.
  struct Balance {
    std::string budget;
    std::string user;  ///< Empty if its users share it, and "*" for those who have not used theirs.
    std::string resource;
    double hours = 0;
    double spent = 0;
    double committed = 0;
    double left = 0;
    std::string from;  ///< RFC 3339.
    std::string until;
    std::vector<std::string> users;  ///< Whom it covers; empty means all.
  };

  std::vector<User> users;
  std::vector<Balance> budgets;
};

struct PassedOverQuery {
  std::vector<std::int64_t> ids;  ///< As in WorkloadRecord.
};

/// Waiting workloads that one rule keeps out.
struct PassedOver {
  std::string reason;    ///< UserLimit, BudgetSpent, NodesReserved or RoomIsReserved.
  std::string resource;  ///< That of the limit or the Budget, if it is about one.
  std::vector<std::int64_t> ids;
};

}  // namespace berth
