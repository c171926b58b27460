#include "api/operations/standings.h"

#include <nlohmann/json.hpp>

#include "api/operations/operations.h"

#include "engine/explain/rules.h"
#include "storage/site_rules.h"

namespace berth::api {

using namespace engine;

namespace {

void add_balances(const Budgets& budgets, const std::string& name, const Budget& budget,
                  std::vector<Standings::Balance>& into) {
  std::vector<std::string> users{""};
  if (budget.each_user) users = budget.users.empty() ? budgets.users_of(name) : budget.users;
  if (budget.each_user && budget.users.empty()) users.emplace_back("*");
  for (const std::string& user : users) {
    for (const Balance& balance : budgets.balances(name, user)) {
      const auto hours = [&](AmountTime used) { return in_hours(balance.resource, used); };
      into.push_back({.budget = name,
                      .user = user,
                      .resource = std::string(balance.resource),
                      .hours = hours(balance.allowed),
                      .spent = hours(balance.spent),
                      .committed = hours(balance.committed),
                      .left = hours(std::max<AmountTime>(0, balance.left())),
                      .from = format_time(balance.period.from),
                      .until = format_time(balance.period.until),
                      .users = budget.each_user ? std::vector<std::string>() : budget.users});
    }
  }
}

void add_users(State& state, const ClusterQueueSnapshot& queue, std::vector<Standings::User>& into) {
  const std::string queue_name(queue.name);
  std::set<std::string> names;
  for (const auto& [name, user] : queue.users) {
    if (user.submitted > 0) names.insert(name);
  }
  const auto& shares = state.site().shares;
  for (auto next = shares.lower_bound({queue_name, ""});
       next != shares.end() && next->first.cluster_queue == queue_name; ++next)
    names.insert(next->first.user);

  const PerUser& rules = queue.spec->per_user.value();
  for (const std::string& name : names) {
    const UserSnapshot user = queue.users.contains(name) ? queue.users.at(name) : UserSnapshot();
    const UserLimits& limits = rules.limits_of(name);
    Standings::User& row = into.emplace_back(Standings::User{.user = name,
                                                             .cluster_queue = queue_name,
                                                             .running = user.running,
                                                             .max_running = limits.running,
                                                             .submitted = user.submitted,
                                                             .max_submitted = limits.submitted});
    for (const auto& [resource, most] : limits.resources) {
      const Amount held = user.held[state.snapshot().resources().id(resource)];
      row.resources.push_back(
          {.resource = resource, .held = format_amount(resource, held), .most = format_amount(resource, most)});
    }
    const ShareHistory* history = lookup(shares, QueueUser{.cluster_queue = queue_name, .user = name});
    if (rules.least_usage) row.score = history ? history->score_at(state.now(), rules.half_life) : 0;
  }
}

}  // namespace

Json budget_status(State& state, const std::string& name) {
  std::vector<Standings::Balance> balances;
  add_balances(state.snapshot().policy().budgets, name, state.objects().budgets.at(name), balances);
  Json status{{"from", balances.front().from}, {"until", balances.front().until}};
  for (const Standings::Balance& each : balances) {
    Json& line = status["balances"].emplace_back(Json{{"resource", each.resource},
                                                      {"hours", each.hours},
                                                      {"spent", each.spent},
                                                      {"committed", each.committed},
                                                      {"left", each.left}});
    if (!each.user.empty()) line["user"] = each.user;
  }
  return status;
}

std::vector<std::string> nodes_of(State& state, const Calendar::Booking& booking) {
  std::vector<std::string> names;
  for (NodeId node = 0; node < booking.takes.size(); ++node) {
    if (booking.takes[node]) names.push_back(*state.snapshot().fleet().nodes()[node].name);
  }
  return names;
}

Json reservation_status(State& state, const std::string& name) {
  const auto& booking = *find_by(state.snapshot().policy().calendar.bookings(), &Calendar::Booking::name, name);
  const auto& [from, until] = booking.spec->window;
  return {{"phase", state.now() < from    ? "Upcoming"
                    : state.now() < until ? "Active"
                                          : "Ended"},
          {"nodes", nodes_of(state, booking)}};
}

Standings standings(SiteStore& store, const Caller& /*caller*/) {
  Standings found;
  if (!storage::has_site_rules(store.sql())) return found;
  State& state = store.state();
  for (const ClusterQueueSnapshot& queue : state.snapshot().forest().queues()) {
    if (queue.spec->per_user) add_users(state, queue, found.users);
  }
  std::ranges::stable_sort(found.users, {}, &Standings::User::user);
  for (const auto& [name, budget] : state.objects().budgets)
    add_balances(state.snapshot().policy().budgets, name, budget, found.budgets);
  return found;
}

std::vector<PassedOver> passed_over(SiteStore& store, const Caller& caller, const PassedOverQuery& query) {
  if (!storage::has_site_rules(store.sql())) return {};
  std::vector<WorkloadId> ids;
  for (const std::int64_t id : query.ids) {
    const Workload* workload = lookup(store.state().site().workloads, WorkloadId{id});
    if (workload && caller.sees(workload->name.space)) ids.push_back(workload->id);
  }
  return passed_over_among(store.state(), ids);
}

}  // namespace berth::api
