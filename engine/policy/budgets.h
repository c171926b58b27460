#pragma once

// What has been spent and committed under each Budget.

#include "engine/queue/queue_snapshot.h"

namespace berth::engine {

/// How one resource stands under one Budget, for one user if each has their own.
struct Balance {
  std::string_view name;
  const Budget* budget = nullptr;
  std::string_view resource;
  Period period;
  AmountTime allowed = 0;
  AmountTime spent = 0;
  AmountTime committed = 0;
  WideAmount uncommitted_rate = 0;  ///< What holders use that have no time limit, or are past it.

  [[nodiscard]] AmountTime left() const { return allowed - spent - committed; }
};

/// What a waiting workload would take out of a Balance.
struct Draw {
  Balance balance;
  Amount amount = 0;
  std::optional<Duration> duration;  ///< Within the period; nothing if it has no time limit.

  [[nodiscard]] AmountTime total() const { return AmountTime{amount} * duration.value_or(Duration(0)).count(); }
  [[nodiscard]] bool fits() const { return duration ? total() <= balance.left() : balance.left() > 0; }

  /// No sooner than this can time alone change whether it fits.
  [[nodiscard]] Time may_change_at(Time now) const;
};

class Budgets {
 public:
  Budgets(const Site& site, ResourceIds& resources);

  [[nodiscard]] bool empty() const { return books_.empty(); }

  /// Call before a Budget changes or goes, and after it has come or changed. None that it covers may be counted then.
  void close_book(std::string_view name) { books_.erase(name); }
  void open_book(std::string_view name);

  /// Begins a new period where that is due.
  void advance(Time now);

  /// Adds a holder (sign 1), or takes it out (-1).
  void count(const WorkloadSnapshot& holder, int sign);

  /// Call after a line of a ledger has changed.
  void add_spent(const Period& period, const Expense& expense, AmountTime more);

  /// From each Budget that covers it, for each resource of that which it needs.
  [[nodiscard]] std::vector<Draw> draws_of(const WorkloadSnapshot& waiter, const Request& needed) const;

  /// One for each resource of the Budget.
  [[nodiscard]] std::vector<Balance> balances(std::string_view budget, std::string_view user) const;

  /// Of a Budget for each user: those who have used any of it in this period.
  [[nodiscard]] std::vector<std::string> users_of(std::string_view budget) const;

 private:
  /// The time for which a holder is counted. Holders that were admitted together mostly share one.
  struct Run {
    bool has_begun = false;
    Time start;
    std::optional<Time> end;

    auto operator<=>(const Run&) const = default;
  };

  struct Meter {
    AmountTime ended = 0;
    std::map<Run, WideAmount> runs;

    // A cache of the sums over the runs.
    mutable std::optional<Time> summed_at;
    mutable Balance sums;
  };

  struct Book {
    const Budget* spec = nullptr;
    std::optional<Period> period;
    ByName<ByName<Meter>> meters;  ///< By user, or under "" if they share it; then by resource.

    [[nodiscard]] bool covers(std::string_view queue, std::string_view user) const {
      return spec->covers_queue(queue) && spec->covers_user(user);
    }
    Meter& meter(const std::string& user, const std::string& resource) {
      return meters[spec->each_user ? user : ""][resource];
    }
  };

  static void add_spent(Book& book, const Expense& expense, AmountTime more);
  [[nodiscard]] Balance sum_runs(const Meter& meter, const Period& period) const;
  [[nodiscard]] Balance balance(std::string_view name, const Book& book, std::string_view user,
                                std::string_view resource) const;

  const Site& site_;
  ResourceIds& resources_;
  Time now_;
  std::map<std::string_view, Book> books_;
};

}  // namespace berth::engine
