#include "engine/flavors/flavor_scan.h"

#include <tuple>

#include "engine/snapshot/what_if.h"

namespace berth::engine {
namespace {

/// Larger is better.
auto merit(Rating rating, const Fungibility& policy) {
  const int tier = std::min(static_cast<int>(rating.grade), static_cast<int>(Grade::Preempt));
  const int grade = static_cast<int>(rating.grade);
  return policy.prefer_preemption ? std::tuple(tier, -rating.level, grade) : std::tuple(tier, grade, -rating.level);
}

bool good_enough(Rating rating, const Fungibility& policy) {
  const bool preempts = rating.grade == Grade::Preempt || rating.grade == Grade::Reclaim;
  return (rating.grade == Grade::Fit || (preempts && policy.stop_when_preempting)) &&
         (rating.level == 0 || policy.stop_when_borrowing);
}

bool may_preempt_while_borrowing(const Attempt& attempt) {
  const Preemption& policy = attempt.queue.spec->preemption;
  return policy.while_borrowing ||
         (attempt.snapshot.configuration().fair_sharing() && policy.reclaim != PreemptionPolicy::Never);
}

Rating rate_by_preemption(const Attempt& attempt, PairId pair, Amount amount) {
  const Victims victims = attempt.find_victims(Usage({{.key = pair, .amount = amount}}), {pair}, nullptr);
  Grade grade = victims.empty() ? Grade::NoVictims : Grade::Reclaim;
  WhatIf gone(attempt.snapshot.fleet());
  for (const Victim& victim : victims) {
    gone.use(*victim.holder->holds_in, victim.holder->charge, -1);
    if (victim.holder->holds_in == &attempt.queue) grade = Grade::Preempt;
  }
  return {.grade = grade, .level = attempt.queue.borrowing(pair, amount).level};
}

Rating rate(const Attempt& attempt, PairId pair, Amount amount) {
  const ClusterQueueSnapshot& queue = attempt.queue;
  if (amount > queue.cells[pair].ceiling) return {Grade::Impossible};
  if (attempt.site_to_itself) return {};
  const Borrowing borrowing = queue.borrowing(pair, amount);
  if (amount <= queue.available(pair)) return {.grade = Grade::Fit, .level = borrowing.level};
  if (amount <= queue.cells[pair].nominal || borrowing.contained || may_preempt_while_borrowing(attempt)) {
    return rate_by_preemption(attempt, pair, amount);
  }
  return {Grade::Impossible};
}

bool is_pinned(const Assignment& pinned, std::span<const std::size_t> pod_sets, const Offer& offer) {
  return std::ranges::any_of(pod_sets, [&](std::size_t pod_set) {
    return find_by(pinned.pod_sets[pod_set].grants, &Grant::offer, &offer) != nullptr;
  });
}

std::optional<Mismatch> first_mismatch(const Attempt& attempt, const ScanRequest& request, const Offer& offer) {
  const Demand& demand = *attempt.workload.demand;
  const auto& allowed = demand.definition->allowed_flavors;
  if ((allowed && !contains(*allowed, *offer.name)) ||
      (attempt.option && !contains(attempt.option->flavors, *offer.name)) ||
      (attempt.pinned && !is_pinned(*attempt.pinned, request.pod_sets, offer))) {
    return Mismatch::NotAllowed;
  }
  for (const std::size_t i : request.pod_sets) {
    const auto found =
        mismatch(demand.definition->pod_sets[i], demand.pod_sets[i], attempt.queue, request.group, offer);
    if (found) return found;
    const NodeFilter& filter = demand.pod_sets[i].pod->filter;
    const auto serves = [&](const Offer& each) { return has_a_named_node(filter, each, attempt.snapshot.fleet()); };
    if (!filter.named_nodes.empty() && !serves(offer) && std::ranges::any_of(request.group.offers, serves))
      return Mismatch::OtherNodes;
  }
  return std::nullopt;
}

bool has_more(const Attempt& attempt, std::span<const Offer> later) {
  return std::ranges::any_of(
      later, [&](const Offer& offer) { return !attempt.option || contains(attempt.option->flavors, *offer.name); });
}

struct FlavorRating {
  std::vector<Rating> by_resource;
  Rating worst;
  bool past_ceiling = false;
};

FlavorRating rate_flavor(const Attempt& attempt, const ScanRequest& request, const Offer& offer) {
  const Fungibility& policy = attempt.queue.spec->fungibility;
  FlavorRating rating{.by_resource = std::vector<Rating>(offer.pairs.size())};
  for (std::size_t i = 0; i < offer.pairs.size(); ++i) {
    const ResourceId resource = request.group.resources[i];
    if (!request.amounts.has(resource)) continue;
    const PairId pair = offer.pairs[i];
    const Amount amount = plus(request.amounts[resource], request.taken[pair]);
    const Rating own = rating.by_resource[i] = rate(attempt, pair, amount);
    if (merit(own, policy) < merit(rating.worst, policy)) rating.worst = own;
    rating.past_ceiling = rating.past_ceiling || amount > attempt.queue.cells[pair].ceiling;
    if (attempt.notes && own.grade != Grade::Fit)
      attempt.notes->back().shortages.push_back({.pair = pair, .wanted = amount});
  }
  return rating;
}

}  // namespace

ScanResult scan_flavors(const Attempt& attempt, const ScanRequest& request) {
  const Fungibility& policy = attempt.queue.spec->fungibility;
  const auto& offers = request.group.offers;
  // A scan that starts late has not seen the flavors that were good enough before.
  ScanResult result{.obstacle = request.start > 0 ? Obstacle::QuotaInUse : Obstacle::NoMatchingFlavor};
  Rating best{Grade::Impossible};
  for (std::size_t i = request.start; i < offers.size(); ++i) {
    const auto passed_over = first_mismatch(attempt, request, offers[i]);
    if (attempt.notes) attempt.notes->push_back({.offer = &offers[i], .mismatch = passed_over, .shortages = {}});
    if (passed_over) continue;

    FlavorRating rating = rate_flavor(attempt, request, offers[i]);
    result.obstacle = std::max(result.obstacle, rating.past_ceiling ? Obstacle::ExceedsMaxQuota : Obstacle::QuotaInUse);
    const bool stop = good_enough(rating.worst, policy);
    if (!stop && merit(rating.worst, policy) <= merit(best, policy)) continue;
    best = rating.worst;
    result.flavor = i;
    result.ratings = std::move(rating.by_resource);
    result.stopped_early = stop && has_more(attempt, std::span(offers).subspan(i + 1));
    if (stop) break;
  }
  return result;
}

}  // namespace berth::engine
