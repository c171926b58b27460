#include "engine/topology/placement.h"

#include "engine/topology/balance.h"

namespace berth::engine {
namespace {

using Ranking = CapacityIndex::Ranking;

std::optional<Slicing> resolve_layers(const DomainTree& tree, const TopologyRequest& request) {
  std::vector<Slicing::Layer> layers;
  const auto& own = request.own_domain;
  if (own) {
    const auto level = tree.level_of(own->level);
    if (!level) return std::nullopt;
    layers.push_back({.level = *level, .size = own->size});
  }
  for (const auto& [key, size] : request.layers) {
    const auto level = tree.level_of(key);
    if (!level) return std::nullopt;
    if (own && *level <= layers.front().level) continue;
    if (!layers.empty() && (*level <= layers.back().level || layers.back().size % size != 0)) return std::nullopt;
    layers.push_back({.level = *level, .size = size});
  }
  return Slicing(std::move(layers), tree.leaf_level(), own.has_value());
}

std::optional<Level> start_level(const DomainTree& tree, const TopologyRequest& request) {
  if (!request.required.empty()) return tree.level_of(request.required);
  if (!request.preferred.empty() && request.own_domain)
    return std::min(tree.level_of(request.preferred), tree.level_of(request.own_domain->level));
  if (!request.preferred.empty()) return tree.level_of(request.preferred);
  return request.layers.empty() && !request.own_domain ? tree.leaf_level() : 0;
}

Portions spread_smallest_first(const Ranking& ranking, std::int64_t need) {
  Portions portions;
  for (auto next = ranking.begin(); need > 0; ++next) {
    portions.push_back({.domain = next->domain, .amount = std::min(need, next->slices)});
    need -= portions.back().amount;
  }
  return portions;
}

Portions spread_largest_first(const Ranking& ranking, std::int64_t need) {
  Portions portions;
  for (auto larger = ranking.end(); need > 0;) {
    const std::int64_t size = std::prev(larger)->slices;
    const auto first = ranking.lower_bound({.slices = size});
    for (auto next = first; next != larger && need > 0; ++next) {
      const auto tightest = size > need ? ranking.lower_bound({.slices = need}) : next;
      portions.push_back(
          {.domain = tightest->slices < size ? tightest->domain : next->domain, .amount = std::min(need, size)});
      need -= portions.back().amount;
    }
    larger = first;
  }
  return portions;
}

std::optional<Portions> place_plainly(const DomainTree& tree, CapacityIndex& index, const Search& search) {
  const bool has_leader = search.shape.leader != nullptr;
  const bool climbs = !search.required && search.style == Style::BestFit;
  const Filler filler(tree, search.shape.slicing, index.capacities(), search.style);

  Level level = search.start;
  auto single = index.tightest(level, search.slices);
  while (!single && climbs && level > 0) single = index.tightest(--level, search.slices);

  std::optional<Portions> chosen;
  if (single) {
    chosen = Portions{{.domain = *single, .amount = search.slices, .leader = has_leader}};
  } else if (has_leader) {
    chosen = filler.spread_with_leader(tree.domains(level).ids(), search.slices);
  } else {
    const auto spread = search.style == Style::BestFit ? spread_largest_first : spread_smallest_first;
    chosen = spread(index.ranking(level), search.slices);
  }
  if (chosen) chosen = filler.pool_down(std::move(*chosen), level, search.slices);
  return chosen ? filler.split_down(std::move(*chosen), search.shape.slicing.level()) : std::nullopt;
}

/// In path order.
const Portions* portions_for(const DomainTree& tree, CapacityIndex& index, const Search& search, bool balanced) {
  const CapacityIndex::Question question{.slices = search.slices,
                                         .start = search.start,
                                         .style = search.style,
                                         .required = search.required,
                                         .balanced = balanced};
  if (const Portions* known = index.answer_to(question)) return known;
  std::optional<Portions> portions;
  if (balanced && !search.required && search.style == Style::BestFit && !search.shape.slicing.own_domains()) {
    portions = place_balanced(tree, index, search.start, search.slices);
  }
  if (!portions) portions = place_plainly(tree, index, search);
  if (!portions) return nullptr;
  std::ranges::sort(*portions, {}, &Portion::domain);
  return &index.keep_answer(question, std::move(*portions));
}

bool has_room(CapacityIndex& index, const Search& search) {
  return search.required ? index.tightest(search.start, search.slices).has_value()
                         : index.total_slices() >= search.slices;
}

}  // namespace

std::optional<Search> resolve(const Gang& gang) {
  const DomainTree& tree = gang.topology->tree();
  const TopologyRequest& request = *gang.request;
  auto slicing = resolve_layers(tree, request);
  const auto start = start_level(tree, request);
  if (!slicing || !start || slicing->level() < *start || tree.leaves().empty()) return std::nullopt;

  const bool constrained = !request.required.empty() || !request.preferred.empty();
  const IdRange leaves = gang.within.value_or(IdRange{.first = 0, .last = static_cast<LeafId>(tree.leaves().size())});
  const std::int64_t slices = (gang.count + slicing->size() - 1) / slicing->size();
  return Search{
      .shape = {.worker = gang.worker, .leader = gang.leader, .slicing = std::move(*slicing), .leaves = leaves},
      .slices = slices,
      .start = *start,
      .style = constrained && request.unconstrained != true ? Style::BestFit : Style::LeastFree,
      .required = !request.required.empty()};
}

bool can_place(const Gang& gang, Occupancy occupancy) {
  const auto search = resolve(gang);
  return search && has_room(gang.topology->index(search->shape, occupancy), *search);
}

std::optional<GangPlacement> place(const Gang& gang, Occupancy occupancy, bool balanced) {
  const auto search = resolve(gang);
  if (!search) return std::nullopt;
  const DomainTree& tree = gang.topology->tree();
  CapacityIndex& index = gang.topology->index(search->shape, occupancy);
  if (!has_room(index, *search)) return std::nullopt;

  const Portions* portions = portions_for(tree, index, *search, balanced);
  if (!portions) return std::nullopt;
  GangPlacement placement;
  if (search->shape.slicing.own_domains()) placement.own_level = search->shape.slicing.level();
  for (const auto& [domain, pods, leader] : *portions) {
    if (pods > 0) placement.workers.push_back({.leaf = tree.leaf_of(domain), .count = static_cast<int>(pods)});
    if (leader) placement.leader = tree.leaf_of(domain);
  }
  return placement;
}

}  // namespace berth::engine
