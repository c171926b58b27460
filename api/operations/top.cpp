#include "api/operations/operations.h"

namespace berth::api {

using namespace engine;

namespace {

Use use_of(const std::string& resource, Amount used, Amount capacity, Amount free) {
  const auto text = [&](Amount amount) { return amount == unlimited ? "unlimited" : format_amount(resource, amount); };
  return {.resource = resource, .used = text(used), .capacity = text(capacity), .free = text(free)};
}

Top::Queue queue_row(const ClusterQueueSnapshot& queue, const ResourceIds& resources) {
  Top::Queue row{.name = std::string(queue.name),
                 .cohort = queue.spec->parent,
                 .pending = queue.pending,
                 .admitted = queue.headcount.admitted};
  for (const GroupSnapshot& group : queue.groups) {
    for (const Offer& offer : group.offers) {
      for (std::size_t i = 0; i < offer.pairs.size(); ++i) {
        const QuotaCell& cell = queue.cells[offer.pairs[i]];
        row.uses.emplace_back(*offer.name, use_of(resources.name(group.resources[i]), saturate(cell.used), cell.nominal,
                                                  queue.available(offer.pairs[i])));
      }
    }
  }
  return row;
}

void add_domains(Snapshot& snapshot, FlavorTopology& topology, IdRange domains, Level level, Top& top) {
  const DomainTree& tree = topology.tree();
  for (const DomainId domain : domains.ids()) {
    std::vector<LeafId> leaves = tree.leaves_in(domain, level).ids();
    std::erase_if(leaves, [&](LeafId leaf) { return !tree.leaves()[leaf].is_usable; });
    if (leaves.empty()) continue;
    Amounts capacity;
    for (const LeafId leaf : leaves) {
      for (const NodeId node : tree.leaves()[leaf].nodes) {
        for (const auto& [resource, amount] : snapshot.fleet().nodes()[node].node->allocatable) {
          capacity[resource] = plus(capacity[resource], amount);
        }
      }
    }
    Top::Domain row{.flavor = topology.name(),
                    .level = tree.topology().levels[level],
                    .path = std::string(path_prefix(tree.leaves()[leaves.front()].path, level))};
    for (const auto& [resource, total] : capacity) {
      const ResourceId id = snapshot.resources().id(resource);
      Amount free = 0;
      for (const LeafId leaf : leaves) free = plus(free, topology.room(Occupancy::AsItIs).free(leaf, id));
      row.uses.push_back(use_of(resource, minus(total, free), total, std::max<Amount>(0, free)));
    }
    top.domains.push_back(std::move(row));
    if (level < tree.leaf_level()) add_domains(snapshot, topology, tree.children(domain), level + 1, top);
  }
}

Top top_of(State& state) {
  Snapshot& snapshot = state.snapshot();
  Top top;
  for (const ClusterQueueSnapshot& queue : snapshot.forest().queues()) {
    top.queues.push_back(queue_row(queue, snapshot.resources()));
  }
  for (const auto& [name, flavor] : snapshot.objects().flavors) {
    if (FlavorTopology* topology = snapshot.fleet().topology(name))
      add_domains(snapshot, *topology, topology->tree().domains(0), 0, top);
  }
  return top;
}

}  // namespace

Top top(SiteStore& store, const Caller& /*caller*/) { return store.visit_state(top_of); }

}  // namespace berth::api
