#pragma once

// The rules that a shared site sets for its users, as its admins wrote them.

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/quantity.h"
#include "base/time.h"
#include "engine/model/selectors.h"

namespace berth::engine {

struct UserLimits {
  std::optional<int> running;
  std::optional<int> submitted;
  Amounts resources;

  bool operator==(const UserLimits&) const = default;
};

/// What a ClusterQueue allows each of its users.
struct PerUser {
  UserLimits usual;
  ByName<UserLimits> exceptions;  ///< Each with the usual limits that it does not name.
  bool least_usage = false;
  Duration half_life = std::chrono::hours(168);

  [[nodiscard]] const UserLimits& limits_of(std::string_view user) const {
    const UserLimits* own = lookup(exceptions, user);
    return own ? *own : usual;
  }

  bool operator==(const PerUser&) const = default;
};

/// From one moment up to, but not including, another.
struct Period {
  Time from;
  Time until;

  /// How much of a span lies within it.
  [[nodiscard]] Duration overlap(Time start, Time end) const {
    return std::max(Duration(0), std::min(end, until) - std::max(start, from));
  }
  auto operator<=>(const Period&) const = default;
};

/// An Amount times microseconds. It is whole, so that sums do not depend on their order.
using AmountTime = WideAmount;

AmountTime from_hours(std::string_view resource, double hours);
double in_hours(std::string_view resource, AmountTime used);

struct Budget {
  enum class Renewal : std::uint8_t { Day, Week, Month, Quarter, Year };

  std::vector<std::string> cluster_queues;  ///< Empty means all, as for `users`.
  std::vector<std::string> users;
  bool each_user = false;
  std::optional<Renewal> renewal;
  Period once;  ///< If it is never renewed.
  ByName<AmountTime> allowance;

  [[nodiscard]] Period period_at(Time now) const;
  [[nodiscard]] bool covers_queue(std::string_view name) const {
    return cluster_queues.empty() || contains(cluster_queues, name);
  }
  [[nodiscard]] bool covers_user(std::string_view name) const { return users.empty() || contains(users, name); }
};
constexpr auto names_of(Budget::Renewal) { return named("Day", "Week", "Month", "Quarter", "Year"); }

struct NodeReservation {
  std::vector<std::string> nodes;
  std::optional<Labels> selector;  ///< In place of `nodes`.
  Period window;
  std::vector<std::string> users;  ///< With "@GROUP" for a group. Empty means only admins.
  std::string reason;

  [[nodiscard]] bool takes(const std::string& name, const Labels& labels) const {
    return selector ? NodeFilter{.selector = *selector}.accepts_node(name, labels, {}) : contains(nodes, name);
  }
};

/// A user in one ClusterQueue.
struct QueueUser {
  std::string cluster_queue;
  std::string user;

  auto operator<=>(const QueueUser&) const = default;
};

/// The share of a queue that a user has held since a moment, and the decayed average of that share up to then.
struct ShareHistory {
  double share = 0;
  double average = 0;
  Time since;

  [[nodiscard]] double average_at(Time time, Duration half_life) const;
  [[nodiscard]] double score_at(Time time, Duration half_life) const { return share + average_at(time, half_life); }
};

/// One line of what was used in a period.
struct Expense {
  QueueUser by;
  std::string resource;

  auto operator<=>(const Expense&) const = default;
};

/// What the attempts that have ended used in one period, whether or not a Budget covers them, so that an edit of one
/// needs no history. Each is an AmountTime in the form in which it is stored.
using Ledger = std::map<Expense, double>;

}  // namespace berth::engine
