#pragma once

// The site's own rules, as a round meets them. All are off until an object asks for them.

#include "engine/policy/budgets.h"
#include "engine/policy/calendar.h"
#include "engine/policy/users.h"

namespace berth::engine {

/// Why a rule keeps a workload out, however much room is free.
struct Objection {
  std::optional<Excess> excess;  ///< One of these two is set.
  std::optional<Draw> draw;

  [[nodiscard]] std::string_view reason() const { return excess ? reasons::user_limit : reasons::budget_spent; }

  /// Whether it is about the user. If not, it holds for the workload's whole class.
  [[nodiscard]] bool is_personal() const { return excess || draw->balance.budget->each_user; }
};

/// A part of the snapshot: derived from a Site, and kept up to date as its workloads come and go.
class Policy {
 public:
  Policy(const Site& site, Queues& queues, ResourceIds& resources, Fleet& fleet, Time now);

  /// Whether the site has any rule that can pass a workload over.
  [[nodiscard]] bool is_in_use() const { return is_in_use_; }
  [[nodiscard]] Time now() const { return now_; }
  void advance(Time now);

  /// Whether a new queue like this would leave is_in_use() and the rules of the others as they are.
  [[nodiscard]] bool is_unmoved_by(const ClusterQueue& queue, const Objects& objects) const;
  void describe(ClusterQueueSnapshot& queue, const Objects& objects) const;
  /// Call after some of all the queues have been linked anew.
  void take_in(std::span<ClusterQueueSnapshot* const> linked, Queues& all, const Objects& objects);

  /// Adds a workload of this queue (sign 1), before it joins its line; or takes it out (-1), after it has left that.
  void count(WorkloadSnapshot& workload, ClusterQueueSnapshot* queue, int sign);

  /// Call for a workload that is set aside as Parking::PassedOver.
  void count_passed_over(const WorkloadSnapshot& waiter, int sign);

  /// The question that a round asks: may this waiting workload start, with so many pods?
  /// With `only_shared`, the rules about its user are left out.
  [[nodiscard]] std::optional<Objection> objection_to(const WorkloadSnapshot& waiter, std::span<const int> counts,
                                                      bool only_shared = false) const;

  /// The same for the fewest pods that it can do with.
  [[nodiscard]] std::optional<Objection> objection_to(const WorkloadSnapshot& waiter, bool only_shared = false) const;

  /// Whether admitting one workload would have another passed over, since they share a limit or a Budget.
  [[nodiscard]] bool would_shut_out(const WorkloadSnapshot& admitted, std::span<const int> counts,
                                    const WorkloadSnapshot& other) const;

  /// No sooner than this can time alone change that answer, or the nodes that it may use.
  [[nodiscard]] std::optional<Time> next_change(const WorkloadSnapshot& waiter) const;

  /// By user.
  [[nodiscard]] const ByName<std::set<WorkloadId>>& passed_over() const { return passed_over_; }

  /// The Backfill queues whose promises bind the others.
  [[nodiscard]] const std::vector<ClusterQueueSnapshot*>& site_promisers() const { return site_promisers_; }

  UserScores scores;
  Budgets budgets;
  Calendar calendar;

  [[nodiscard]] std::vector<Draw> draws_of(const WorkloadSnapshot& waiter, const Request& needed) const;

 private:
  ResourceIds& resources_;
  Time now_;
  bool is_in_use_ = false;
  std::vector<ClusterQueueSnapshot*> site_promisers_;
  ByName<std::set<WorkloadId>> passed_over_;
};

/// What the earlier entries of one round have taken out of the Budgets, which the snapshot does not show yet.
class Drawings {
 public:
  explicit Drawings(const Policy& policy) : policy_(policy) {}

  /// Returns false, and takes nothing, if too little is left.
  bool take(const WorkloadSnapshot& waiter, std::span<const int> counts);

 private:
  const Policy& policy_;
  std::map<std::array<std::string_view, 3>, AmountTime> taken_;  ///< By Budget, user and resource.
};

}  // namespace berth::engine
