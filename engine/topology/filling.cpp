#include "engine/topology/filling.h"

#include <tuple>

namespace berth::engine {

std::vector<DomainId> Filler::in_plain_order(std::vector<DomainId> domains) const {
  const int direction = style_ == Style::BestFit ? -1 : 1;
  std::ranges::sort(domains, {}, [&](DomainId id) {
    return std::tuple(direction * capacities_[id].slices, capacities_[id].pods, id);
  });
  return domains;
}

std::vector<DomainId> Filler::in_leader_order(std::vector<DomainId> domains) const {
  const int direction = style_ == Style::BestFit ? -1 : 1;
  std::ranges::sort(domains, {}, [&](DomainId id) {
    const Capacity& capacity = capacities_[id];
    return std::tuple(!capacity.holds_leader, direction * capacity.slices_beside_leader, capacity.pods_beside_leader,
                      id);
  });
  return domains;
}

bool Filler::fill(const List& list, Unit unit, std::int64_t need, Portions& out) const {
  const auto room = [&](DomainId id) { return unit.plain(capacities_[id]); };
  for (auto next = list.begin(); need > 0; ++next) {
    if (next == list.end()) return false;
    DomainId taker = *next;
    if (style_ == Style::BestFit && room(taker) >= need) {
      for (const DomainId other : std::span(next, list.end())) {
        if (room(other) >= need && room(other) < room(taker)) taker = other;
      }
    }
    out.push_back({.domain = taker, .amount = std::min(need, room(taker))});
    need -= out.back().amount;
  }
  return true;
}

std::optional<DomainId> Filler::find_anchor(const List& list, Unit unit, std::int64_t need) const {
  std::int64_t total = 0;
  for (const DomainId id : list) total += unit.plain(capacities_[id]);
  for (const DomainId id : list) {
    const Capacity& capacity = capacities_[id];
    if (capacity.holds_leader && total - unit.plain(capacity) + unit.beside_leader(capacity) >= need) return id;
  }
  return std::nullopt;
}

bool Filler::fill_around(DomainId anchor, List list, Unit unit, std::int64_t need, Portions& out) const {
  const std::int64_t taken = std::min(need, unit.beside_leader(capacities_[anchor]));
  out.push_back({.domain = anchor, .amount = taken, .leader = true});
  std::erase(list, anchor);
  return fill(list, unit, need - taken, out);
}

bool Filler::fill_with_leader(List list, Unit unit, std::int64_t need, Portions& out) const {
  const auto room = [&](DomainId id) { return unit.beside_leader(capacities_[id]); };
  const auto first = find_anchor(list, unit, need);
  if (!first) return false;
  DomainId anchor = *first;
  if (style_ == Style::BestFit && room(anchor) >= need) {
    for (const DomainId other : list) {
      if (capacities_[other].holds_leader && room(other) >= need && room(other) < room(anchor)) anchor = other;
    }
  }
  return fill_around(anchor, std::move(list), unit, need, out);
}

std::optional<Portions> Filler::spread_with_leader(std::vector<DomainId> domains, std::int64_t slices) const {
  const auto anchor = find_anchor(in_leader_order(domains), {}, slices);
  Portions portions;
  if (!anchor || !fill_around(*anchor, in_plain_order(std::move(domains)), {}, slices, portions)) return std::nullopt;
  return portions;
}

std::optional<Portions> Filler::pool_down(Portions chosen, Level level, std::int64_t slices) const {
  const bool leader = std::ranges::any_of(chosen, &Portion::leader);
  for (; level < slicing_.level(); ++level) {
    List pool;
    for (const Portion& parent : chosen) tree_.children(parent.domain).append_to(pool);
    pool = in_plain_order(std::move(pool));
    chosen.clear();
    if (!(leader ? fill_with_leader(pool, {}, slices, chosen) : fill(pool, {}, slices, chosen))) return std::nullopt;
  }
  return chosen;
}

std::optional<Portions> Filler::split_down(Portions chosen, Level level) const {
  for (Portion& portion : chosen) portion.amount *= slicing_.size();
  for (++level; level <= tree_.leaf_level(); ++level) {
    const std::int64_t bundle = level <= slicing_.level() ? slicing_.size() : slicing_.grain(level);
    Portions below;
    for (const Portion& parent : chosen) {
      if (parent.amount == 0 && !parent.leader) continue;
      const List children = in_plain_order(tree_.children(parent.domain).ids());
      const std::int64_t need = parent.amount / bundle;
      const bool filled =
          parent.leader ? fill_with_leader(children, {bundle}, need, below) : fill(children, {bundle}, need, below);
      if (!filled) return std::nullopt;
    }
    for (Portion& portion : below) portion.amount *= bundle;
    chosen = std::move(below);
  }
  return chosen;
}

}  // namespace berth::engine
