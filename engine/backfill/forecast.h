#pragma once

// When a waiting workload will fit, going by the time limits of those that hold what it needs.

#include "engine/flavors/flavor_walk.h"

namespace berth::engine {

/// The latest time at which a holder lets go.
struct Departure {
  Time at;  ///< Time::max() if it is not known.
  Time reserved_at;
  WorkloadId id{};
  const WorkloadSnapshot* holder = nullptr;

  Departure(Time time, const WorkloadSnapshot& of) : at(time), reserved_at(of.reserved_at), id(of.id), holder(&of) {}
  bool operator<(const Departure& other) const {
    return std::tie(at, reserved_at, id) < std::tie(other.at, other.reserved_at, other.id);
  }
};

struct Forecast {
  const WorkloadSnapshot* waiter = nullptr;
  std::optional<Time> at;                     ///< Nothing if it needs a holder to end that has no known end.
  std::vector<const WorkloadSnapshot*> gone;  ///< The holders that will have ended by then, the earliest first.
  std::size_t needed = 0;                     ///< So many of those would be enough.
  std::vector<Departure> ahead;               ///< Those that hold nothing yet, and were counted as if they did.
  Time calendar_time;                         ///< The nodes that are set aside are as at this time.

  // What it would get.
  Usage quota;
  NodeUsage nodes;
  bool borrows = false;
};

/// Makes forecasts. It keeps the holders in order of departure, and lasts for one cycle.
class Forecaster {
 public:
  Forecaster(Snapshot& snapshot, Time now)
      : snapshot_(snapshot), now_(now), holdings_version_(snapshot.holdings_version()) {}

  /// The earliest time at which it fits if nothing else is admitted but those `ahead`. Holders without a known end are
  /// taken to end last, in the order in which they began: a later one must never count as gone, or a stream of them
  /// would starve it. Nothing if it does not fit even when all have ended.
  std::optional<Forecast> forecast(const WorkloadSnapshot& waiter, std::span<const Departure> ahead = {});

 private:
  using Scope = std::pair<const CohortTree*, bool>;  ///< A tree, and whether nodes count too.

  void catch_up();
  const std::vector<Departure>& departures_for(const ClusterQueueSnapshot& queue);
  std::optional<Forecast> first_fit(const WorkloadSnapshot& waiter, std::span<const Departure> departures, Time from);

  Snapshot& snapshot_;
  Time now_;
  std::uint64_t holdings_version_;
  std::map<Scope, std::vector<Departure>> departures_;
};

}  // namespace berth::engine
