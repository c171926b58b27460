#include "engine/policy/budgets.h"

#include <utility>

#include "engine/model/time_limits.h"

namespace berth::engine {

Time Draw::may_change_at(Time now) const {
  const auto whole_seconds = [&](AmountTime microseconds) {
    const AmountTime longest = (balance.period.until - now).count();
    return std::chrono::ceil<Seconds>(
        Duration(static_cast<std::int64_t>(std::clamp<AmountTime>(microseconds, 1, longest))));
  };
  Time at = balance.period.until;
  if (fits() && balance.uncommitted_rate > 0)
    at = now + whole_seconds((balance.left() - total()) / balance.uncommitted_rate);
  // Ever less of its time limit lies within the period.
  if (!fits() && duration && balance.left() > 0)
    at = now + whole_seconds((balance.period.until - now).count() - balance.left() / amount);
  return std::min(at, balance.period.until);
}

Budgets::Budgets(const Site& site, ResourceIds& resources) : site_(site), resources_(resources) {
  for (const auto& [name, budget] : site.objects.budgets) open_book(name);
}

void Budgets::open_book(std::string_view name) {
  const auto& [kept_name, budget] = *site_.objects.budgets.find(name);
  books_[kept_name].spec = &budget;
}

void Budgets::advance(Time now) {
  now_ = now;
  for (auto& [name, book] : books_) {
    const Period period = book.spec->period_at(now);
    if (std::exchange(book.period, period) == period) continue;
    for (auto& [user, meters] : book.meters) {
      for (auto& [resource, meter] : meters) meter.ended = 0;
    }
    if (const Ledger* ledger = lookup(site_.ledgers, period)) {
      for (const auto& [expense, used] : *ledger) add_spent(book, expense, static_cast<AmountTime>(used));
    }
  }
}

void Budgets::add_spent(Book& book, const Expense& expense, AmountTime more) {
  if (book.covers(expense.by.cluster_queue, expense.by.user) && book.spec->allowance.contains(expense.resource))
    book.meter(expense.by.user, expense.resource).ended += more;
}

void Budgets::add_spent(const Period& period, const Expense& expense, AmountTime more) {
  for (auto& [name, book] : books_) {
    if (book.period == period) add_spent(book, expense, more);
  }
}

void Budgets::count(const WorkloadSnapshot& holder, int sign) {
  const Workload& workload = *holder.workload;
  const Admission& admission = *workload.status.admission;
  Run run{.start = admission.held_from};
  if (const auto left = time_left(workload)) run.end = run.start + *left;
  if (workload.admitted())
    run = {.has_begun = true, .start = admitted_at(workload), .end = time_limit_reached_at(workload)};

  for (auto& [name, book] : books_) {
    if (!book.covers(admission.cluster_queue, workload.submitted_by)) continue;
    for (const PodSetAssignment& pod_set : admission.pod_sets) {
      for (const auto& [resource, flavor, amount] : pod_set.resources) {
        if (!book.spec->allowance.contains(resource)) continue;
        Meter& meter = book.meter(workload.submitted_by, resource);
        WideAmount& running = meter.runs[run];
        running += WideAmount{amount} * sign;
        if (running == 0) meter.runs.erase(run);
        meter.summed_at.reset();
      }
    }
  }
}

Balance Budgets::sum_runs(const Meter& meter, const Period& period) const {
  Balance sums;
  for (const auto& [run, amount] : meter.runs) {
    if (run.has_begun) {
      sums.spent += amount * period.overlap(run.start, now_).count();
      sums.committed += amount * period.overlap(std::max(run.start, now_), run.end.value_or(now_)).count();
      if (run.end.value_or(now_) <= now_) sums.uncommitted_rate += amount;
    } else if (run.end) {
      sums.committed += amount * std::min(*run.end - run.start, period.overlap(run.start, period.until)).count();
    }
  }
  return sums;
}

Balance Budgets::balance(std::string_view name, const Book& book, std::string_view user,
                         std::string_view resource) const {
  const auto* meters = lookup(book.meters, book.spec->each_user ? user : "");
  Balance found;
  if (const Meter* meter = meters ? lookup(*meters, resource) : nullptr) {
    if (std::exchange(meter->summed_at, now_) != now_) meter->sums = sum_runs(*meter, book.period.value());
    found = meter->sums;
    found.spent += meter->ended;
  }
  found.name = name;
  found.budget = book.spec;
  found.resource = resource;
  found.period = book.period.value();
  found.allowed = book.spec->allowance.find(resource)->second;
  return found;
}

std::vector<Draw> Budgets::draws_of(const WorkloadSnapshot& waiter, const Request& needed) const {
  const Workload& workload = *waiter.workload;
  const auto left = workload.admitted() ? workload.spec.time_limit : time_left(workload);
  std::vector<Draw> draws;
  for (const auto& [name, book] : books_) {
    if (!book.covers(waiter.waits_in->name, workload.submitted_by) || book.period.value().until <= now_) continue;
    const auto duration = left ? std::optional(book.period->overlap(now_, now_ + *left)) : std::nullopt;
    for (const auto& [resource, allowed] : book.spec->allowance) {
      if (const Amount amount = needed[resources_.id(resource)]; amount > 0)
        draws.push_back(
            {.balance = balance(name, book, workload.submitted_by, resource), .amount = amount, .duration = duration});
    }
  }
  return draws;
}

std::vector<Balance> Budgets::balances(std::string_view budget, std::string_view user) const {
  const auto& [name, book] = *books_.find(budget);
  std::vector<Balance> all;
  for (const auto& [resource, allowed] : book.spec->allowance) all.push_back(balance(name, book, user, resource));
  return all;
}

std::vector<std::string> Budgets::users_of(std::string_view budget) const {
  const auto is_used = [](const auto& entry) { return entry.second.ended > 0 || !entry.second.runs.empty(); };
  std::vector<std::string> users;
  for (const auto& [user, meters] : books_.at(budget).meters) {
    if (std::ranges::any_of(meters, is_used)) users.push_back(user);
  }
  return users;
}

}  // namespace berth::engine
