#include "engine/explain/rules.h"

namespace berth::engine {
namespace {

std::string words_for(const Excess& excess, const std::string& user, std::string_view queue) {
  if (excess.resource.empty())
    return formatted("{} has {} with quota in ClusterQueue {}, and may have {} (perUser.maxRunning)", user,
                     counted(excess.held, "workload"), queue, excess.limit);
  const auto text = [&](Amount amount) { return format_amount(excess.resource, amount); };
  return formatted("it needs {} {}, and ClusterQueue {} allows {} at most {} (perUser.maxResources){}",
                   text(excess.needed), excess.resource, queue, user, text(excess.limit),
                   excess.needed > excess.limit ? "" : formatted(", of which {} are held", text(excess.held)));
}

std::string words_for(const Draw& draw, const std::string& user) {
  const Balance& balance = draw.balance;
  const auto hours = [&](AmountTime used) { return rounded(in_hours(balance.resource, used)); };
  return formatted("Budget {} gives {}{} hours of {}; {} are spent, {} committed and {} left{}; it {} at {}",
                   balance.name, balance.budget->each_user ? user + " " : "", hours(balance.allowed), balance.resource,
                   hours(balance.spent), hours(balance.committed), hours(std::max<AmountTime>(0, balance.left())),
                   draw.duration ? formatted(", and this needs {}", hours(draw.total())) : "",
                   balance.budget->renewal ? "is renewed" : "ends", format_second(balance.period.until));
}

bool could_preempt_at(Snapshot& snapshot, const WorkloadSnapshot& waiter, Time time) {
  return std::ranges::any_of(attempts_of(snapshot, waiter), [&](Attempt attempt) {
    attempt.preempts_at = time;
    attempt.may_preempt = may_preempt(*waiter.workload, attempt.option);
    return nominate(attempt).viable();
  });
}

}  // namespace

Hindrance explain_objection(const Objection& objection, const Workload& workload, const ClusterQueueSnapshot& queue) {
  return {.reason = objection.reason(),
          .message = objection.excess ? words_for(*objection.excess, workload.submitted_by, queue.name)
                                      : words_for(objection.draw.value(), workload.submitted_by)};
}

Hindrance explain_reserved_nodes(const Policy& policy, const WorkloadSnapshot& waiter) {
  std::vector<std::string> bookings;
  for (const Calendar::Booking* booking : policy.calendar.in_the_way(waiter, policy.now())) {
    const auto& [from, until] = booking->spec->window;
    const std::string& reason = booking->spec->reason;
    bookings.push_back(formatted("NodeReservation {} from {} until {}{}", booking->name, format_second(from),
                                 format_second(until), reason.empty() ? "" : formatted(" ({})", reason)));
  }
  Hindrance hindrance = hindrance_for(Obstacle::NodesReserved);
  hindrance.message += formatted(", by {}", some_of(bookings, std::ssize(bookings)));
  return hindrance;
}

std::optional<Time> when_it_may_preempt(Snapshot& snapshot, const WorkloadSnapshot& waiter) {
  std::vector<Time> ends;
  for (const ClusterQueueSnapshot* queue : waiter.waits_in->tree->queues) {
    for (const WorkloadSnapshot* holder : queue->holders) {
      if (holder->protected_until > snapshot.policy().now()) ends.push_back(holder->protected_until);
    }
  }
  std::ranges::sort(ends);
  const auto first =
      std::ranges::partition_point(ends, [&](Time end) { return !could_preempt_at(snapshot, waiter, end); });
  return first == ends.end() ? std::nullopt : std::optional(*first);
}

std::optional<std::string> exceeds_user_limit_alone(Snapshot& snapshot, const WorkloadSnapshot& workload,
                                                    const ClusterQueueSnapshot& queue) {
  if (!workload.user) return std::nullopt;
  const Request needed = workload.quota_needed(least_counts(*workload.workload, *queue.spec));
  const auto excess = excess_over_limits({.limits = workload.user->limits}, needed, snapshot.resources());
  return excess ? std::optional(words_for(*excess, workload.workload->submitted_by, queue.name)) : std::nullopt;
}

std::vector<PassedOver> passed_over_among(State& state, const std::vector<WorkloadId>& ids) {
  // Each costs a nomination.
  constexpr std::size_t most_classes = 1000;
  Snapshot& snapshot = state.snapshot();
  Backfill backfill(snapshot, state.now());
  std::map<std::pair<const ClusterQueueSnapshot*, ClassId>, std::string_view> by_class;
  std::map<std::pair<std::string_view, std::string_view>, std::vector<std::int64_t>> by_cause;
  for (const WorkloadId id : ids) {
    WorkloadSnapshot& waiter = snapshot.of(id);
    if (!waiter.waits_in || waiter.holds_in || !waiter.waits_in->active()) continue;
    const std::pair key(waiter.waits_in, waiter.class_id);
    std::pair<std::string_view, std::string_view> cause;
    if (const auto objection = snapshot.policy().objection_to(waiter)) {
      cause = {objection->reason(),
               objection->excess ? objection->excess->resource : objection->draw->balance.resource};
    } else if (const auto* known = lookup(by_class, key)) {
      cause.first = *known;
    } else if (waiter.waits_in->has_timed_rules && by_class.size() < most_classes) {
      const Entry entry = make_entry(snapshot, waiter, backfill);
      cause.first = by_class[key] =
          entry.is_passed_over() ? hindrance_for(entry.nomination.assignment.obstacle).reason : "";
    }
    if (!cause.first.empty()) by_cause[cause].push_back(static_cast<std::int64_t>(id));
  }

  std::vector<PassedOver> found;
  found.reserve(by_cause.size());
  for (auto& [cause, own] : by_cause)
    found.push_back({.reason = std::string(cause.first), .resource = std::string(cause.second), .ids = std::move(own)});
  return found;
}

Promises promises_of(State& state) {
  Backfill backfill(state.snapshot(), state.now());
  Promises promises;
  for (const ClusterQueueSnapshot& queue : state.snapshot().forest().queues()) {
    const WorkloadSnapshot* first = backfill.next_promised_in(queue);
    if (const auto promise = first ? backfill.forecast(*first) : std::nullopt)
      promises[first->workload->id] = promise->at;
  }
  return promises;
}

std::vector<std::string> moved_promises(State& state, const Promises& before, const NameFilter& names) {
  const auto text = [](std::optional<Time> time) { return time ? format_second(*time) : "an unknown time"; };
  std::vector<std::string> moves;
  for (const auto& [id, time] : promises_of(state)) {
    if (const auto* old = lookup(before, id); old && *old != time)
      moves.push_back(formatted("the start that is promised to {} moves from {} to {}",
                                names.name_of(state.workload(id)), text(*old), text(time)));
  }
  return moves;
}

}  // namespace berth::engine
