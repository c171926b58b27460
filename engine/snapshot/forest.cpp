#include "engine/snapshot/forest.h"

#include <tuple>
#include <utility>

namespace berth::engine {
namespace {

std::optional<Inactivity> inactivity_of(const ClusterQueue& queue, const Objects& objects) {
  if (queue.stop_policy != StopPolicy::None) {
    return Inactivity{.reason = "Stopped", .message = formatted("its stopPolicy is {}", name_of(queue.stop_policy))};
  }
  const auto flavors = queue.flavor_names();
  for (const std::string& name : flavors) {
    if (!objects.flavors.contains(name))
      return Inactivity{.reason = "FlavorNotFound", .message = formatted("ResourceFlavor {} is missing", name)};
  }
  for (const CheckRule& rule : queue.checks) {
    if (objects.checks.contains(rule.name)) continue;
    return Inactivity{.reason = "AdmissionCheckNotFound",
                      .message = formatted("AdmissionCheck {} is missing", rule.name)};
  }
  for (const CheckRule& rule : queue.checks) {
    if (objects.checks.at(rule.name).active) continue;
    return Inactivity{.reason = "AdmissionCheckInactive",
                      .message = formatted("AdmissionCheck {} is not Active", rule.name)};
  }
  for (const std::string& name : flavors) {
    const std::string& topology = objects.flavors.at(name).topology;
    if (topology.empty() || objects.topologies.contains(topology)) continue;
    return Inactivity{.reason = "TopologyNotFound", .message = formatted("Topology {} is missing", topology)};
  }
  if (objects.leads_into_cycle(queue.parent)) {
    return Inactivity{.reason = "CohortCycle",
                      .message = formatted("the parents of Cohort {} form a cycle", queue.parent)};
  }
  return std::nullopt;
}

/// Fills in the cells of one tree.
class TreeBuilder {
 public:
  TreeBuilder(CohortTree& tree, const Objects& objects, ResourceIds& resources)
      : tree_(tree), objects_(objects), resources_(resources) {}

  void add(ClusterQueueSnapshot& queue) {
    tree_.queues.push_back(&queue);
    add_member(queue, queue.spec);
  }

  void add(CohortSnapshot& cohort) {
    cohorts_.push_back(&cohort);
    add_member(cohort, lookup(objects_.cohorts, cohort.name));
    for (CohortSnapshot* child : cohort.cohorts) add(*child);
    for (ClusterQueueSnapshot* child : cohort.queues) add(*child);
    cohort.height = 0;
    for (const CohortSnapshot* child : cohort.cohorts) cohort.height = std::max(cohort.height, child->height + 1);
    if (std::ranges::any_of(cohort.queues, &ClusterQueueSnapshot::active)) cohort.height = std::max(cohort.height, 1);
  }

  void finish() {
    std::ranges::sort(tree_.pairs);
    tree_.pairs.erase(std::unique(tree_.pairs.begin(), tree_.pairs.end()), tree_.pairs.end());
    std::vector<std::vector<QuotaCell>> before;
    before.reserve(tree_.queues.size());
    for (const ClusterQueueSnapshot* queue : tree_.queues) before.push_back(queue->cells);
    for (const auto& [node, owner] : members_) declare(*node, owner);
    // Parents were added before their children.
    std::for_each(members_.rbegin(), members_.rend(), [](const Member& member) { lend_upwards(*member.node); });
    for (const auto& [node, owner] : members_) set_ceilings(*node);
    for (CohortSnapshot* cohort : cohorts_) set_lendable(*cohort);
    for (std::size_t i = 0; i < before.size(); ++i) {
      for (PairId pair = 0; pair < before[i].size(); ++pair) tree_.queues[i]->use(pair, saturate(before[i][pair].used));
    }
  }

 private:
  struct Member {
    QuotaNode* node;
    const QuotaOwner* owner;
  };

  void each_quota(const QuotaOwner* owner, const auto& visit) {
    if (!owner) return;
    for (const ResourceGroup& group : owner->groups) {
      for (const auto& [flavor, quotas] : group.flavors) {
        for (std::size_t i = 0; i < quotas.size(); ++i) {
          visit(CohortTree::Pair{resources_.id(group.resources[i]), flavor}, quotas[i]);
        }
      }
    }
  }

  void add_member(QuotaNode& node, const QuotaOwner* owner) {
    node.tree = &tree_;
    node.index = tree_.node_count++;
    node.weight = owner ? owner->weight : 1;
    members_.push_back({.node = &node, .owner = owner});
    each_quota(owner, [this](const CohortTree::Pair& pair, const Quota&) { tree_.pairs.push_back(pair); });
  }

  void declare(QuotaNode& node, const QuotaOwner* owner) {
    node.cells.assign(tree_.pairs.size(), {});
    each_quota(owner, [&](const CohortTree::Pair& pair, const Quota& quota) {
      node.cells[tree_.find(pair).value()] = {.nominal = quota.nominal,
                                              .borrowing_limit = quota.borrowing_limit,
                                              .lending_limit = quota.lending_limit,
                                              .total = quota.nominal,
                                              .declared = true};
    });
  }

  static void lend_upwards(QuotaNode& node) {
    if (!node.parent) return;
    for (PairId pair = 0; pair < node.cells.size(); ++pair) {
      QuotaCell& cell = node.cells[pair];
      QuotaCell& above = node.parent->cells[pair];
      if (cell.lending_limit) cell.kept = std::max<Amount>(0, minus(cell.total, *cell.lending_limit));
      above.total = plus(above.total, minus(cell.total, cell.kept));
      above.declared = above.declared || cell.declared;
    }
  }

  static void set_ceilings(QuotaNode& node) {
    for (PairId pair = 0; pair < node.cells.size(); ++pair) {
      QuotaCell& cell = node.cells[pair];
      cell.ceiling = node.parent ? plus(cell.kept, node.parent->cells[pair].ceiling) : cell.total;
      if (cell.borrowing_limit) cell.ceiling = std::min(cell.ceiling, plus(cell.total, *cell.borrowing_limit));
    }
  }

  void set_lendable(CohortSnapshot& cohort) const {
    Request by_resource;
    cohort.lendable.clear();
    for (PairId pair = 0; pair < tree_.pairs.size(); ++pair) {
      by_resource.add(tree_.pairs[pair].resource, cohort.cells[pair].ceiling);
    }
    for (const CohortTree::Pair& pair : tree_.pairs) cohort.lendable.push_back(by_resource[pair.resource]);
  }

  CohortTree& tree_;
  const Objects& objects_;
  ResourceIds& resources_;
  std::vector<Member> members_;
  std::vector<CohortSnapshot*> cohorts_;
};

void describe_rules(ClusterQueueSnapshot& queue, Site& site) {
  refresh_inactivity(queue, site.objects);
  queue.orders_by_usage = queue.spec->order_by_usage && site.objects.configuration.admission_fair_sharing;
  queue.waiting = WaitingLine(site.queue_memory[std::string(queue.name)], *queue.spec, queue.orders_by_usage);
}

void describe_groups(ClusterQueueSnapshot& queue, const Objects& objects, ResourceIds& resources, Fleet& fleet) {
  queue.groups.clear();
  queue.all_flavors_have_topology = true;
  for (const ResourceGroup& source : queue.spec->groups) {
    GroupSnapshot& group = queue.groups.emplace_back();
    for (const std::string& resource : source.resources) group.resources.push_back(resources.id(resource));
    for (const auto& [name, quotas] : source.flavors) {
      Offer offer{.name = &name, .flavor = lookup(objects.flavors, name), .topology = fleet.topology(name)};
      for (const ResourceId resource : group.resources)
        offer.pairs.push_back(queue.tree->find({.resource = resource, .flavor = name}).value());
      queue.all_flavors_have_topology = queue.all_flavors_have_topology && offer.topology;
      group.offers.push_back(std::move(offer));
    }
  }
}

}  // namespace

Forest::Forest(Site& site, ResourceIds& resources, Fleet& fleet) {
  const Objects& objects = site.objects;
  for (const auto& [name, cohort] : objects.cohorts) link_cohort(objects, name);
  std::vector<ClusterQueueSnapshot*> linked;
  linked.reserve(objects.cluster_queues.size());
  for (const auto& [name, spec] : objects.cluster_queues) linked.push_back(&link_queue(queues_.end(), name, site));
  grow_trees(linked, objects, resources, fleet);
}

Forest::Members Forest::trees_around(Members some, const Objects& objects) const {
  std::set<const CohortTree*> trees;
  for (const ClusterQueueSnapshot& queue : queues_) {
    const bool is_below_a_cycle = !queue.parent && !queue.spec->parent.empty();
    if (is_below_a_cycle || some.queues.contains(queue.name)) trees.insert(queue.tree);
  }
  for (const auto& [name, cohort] : cohorts_) {
    if (some.cohorts.contains(name)) trees.insert(cohort.tree);
  }
  for (const CohortTree* tree : trees) {
    for (const ClusterQueueSnapshot* queue : tree->queues) some.queues.emplace(queue->name);
  }
  for (const auto& [name, cohort] : cohorts_) {
    if (trees.contains(cohort.tree)) some.cohorts.insert(name);
  }
  for (const auto& [name, spec] : objects.cohorts) {
    if (!cohorts_.contains(name)) some.cohorts.insert(name);
  }
  return some;
}

void Forest::uproot(const Members& members) {
  trees_.remove_if([&](const CohortTree& tree) {
    return tree.root ? members.cohorts.contains(tree.root->name) : members.queues.contains(tree.queues.front()->name);
  });
  for (const std::string& name : members.queues) queues_by_name_.erase(name);
  queues_.remove_if([&](const ClusterQueueSnapshot& queue) { return members.queues.contains(queue.name); });
  for (const std::string& name : members.cohorts) cohorts_.erase(name);
}

std::vector<ClusterQueueSnapshot*> Forest::plant(const Members& members, Site& site, ResourceIds& resources,
                                                 Fleet& fleet) {
  const Objects& objects = site.objects;
  for (const std::string& name : members.cohorts) {
    if (objects.cohorts.contains(name)) link_cohort(objects, name);
  }
  std::vector<ClusterQueueSnapshot*> linked;
  auto place = queues_.begin();
  for (const std::string& name : members.queues) {
    while (place != queues_.end() && place->name < name) ++place;
    if (objects.cluster_queues.contains(name)) linked.push_back(&link_queue(place, name, site));
  }
  grow_trees(linked, objects, resources, fleet);
  return linked;
}

std::vector<ClusterQueueSnapshot*> Forest::renew(const Members& members, Site& site, ResourceIds& resources,
                                                 Fleet& fleet) {
  std::vector<ClusterQueueSnapshot*> renewed;
  std::set<CohortTree*> trees;
  for (const std::string& name : members.queues) {
    ClusterQueueSnapshot* known = queue(name);
    if (!known) continue;
    describe_rules(*renewed.emplace_back(known), site);
    trees.insert(known->tree);
  }
  for (CohortTree* tree : trees) build_tree(*tree, site.objects, resources);
  for (ClusterQueueSnapshot* each : renewed) describe_groups(*each, site.objects, resources, fleet);
  return renewed;
}

ClusterQueueSnapshot& Forest::link_queue(Queues::iterator before, const std::string& name, Site& site) {
  const Objects& objects = site.objects;
  const auto& [kept_name, spec] = *objects.cluster_queues.find(name);
  ClusterQueueSnapshot& queue = *queues_.emplace(before);
  queue.name = kept_name;
  queue.spec = &spec;
  queues_by_name_[kept_name] = &queue;
  describe_rules(queue, site);
  queue.parent = link_cohort(objects, spec.parent);
  if (!queue.parent) return queue;
  auto& siblings = queue.parent->queues;
  siblings.insert(std::ranges::upper_bound(siblings, queue.name, {}, &QuotaNode::name), &queue);
  return queue;
}

bool Forest::can_do_without(const ClusterQueue& queue, const Objects& objects, const ClusterQueueSnapshot* self) {
  if (queue.parent.empty()) return true;
  const CohortSnapshot* cohort = lookup(cohorts_, queue.parent);
  const auto is_other = [self](const ClusterQueueSnapshot* each) { return each != self; };
  if (!cohort || (!objects.cohorts.contains(queue.parent) && std::ranges::none_of(cohort->queues, is_other)))
    return false;
  const auto another_has = [&](const std::string& flavor, const std::string& resource) {
    return std::ranges::any_of(cohort->tree->queues, [&](const ClusterQueueSnapshot* other) {
      return other != self && std::ranges::any_of(other->spec->groups, [&](const ResourceGroup& group) {
               return contains(group.resources, resource) &&
                      find_by(group.flavors, &ResourceGroup::Flavor::name, flavor);
             });
    });
  };
  for (const ResourceGroup& group : queue.groups) {
    for (const auto& flavor : group.flavors) {
      if (!std::ranges::all_of(group.resources, [&](const auto& each) { return another_has(flavor.name, each); }))
        return false;
    }
  }
  return true;
}

ClusterQueueSnapshot& Forest::insert(const std::string& name, Site& site, ResourceIds& resources, Fleet& fleet) {
  ClusterQueueSnapshot& queue = link_queue(std::ranges::lower_bound(queues_, name, {}, &QuotaNode::name), name, site);
  if (queue.parent) build_tree(*queue.parent->tree, site.objects, resources);
  grow_trees(std::array{&queue}, site.objects, resources, fleet);
  return queue;
}

CohortTree* Forest::erase(std::string_view name) {
  const ClusterQueueSnapshot* gone = queues_by_name_.extract(name).mapped();
  CohortTree* tree = gone->tree;
  if (gone->parent) {
    std::erase(gone->parent->queues, gone);
  } else {
    trees_.remove_if([tree](const CohortTree& each) { return &each == tree; });
    tree = nullptr;
  }
  queues_.remove_if([gone](const ClusterQueueSnapshot& each) { return &each == gone; });
  return tree;
}

void build_tree(CohortTree& tree, const Objects& objects, ResourceIds& resources) {
  const auto queues = std::exchange(tree.queues, {});
  tree.pairs.clear();
  tree.node_count = 0;
  TreeBuilder builder(tree, objects, resources);
  tree.root ? builder.add(*tree.root) : builder.add(*queues.front());
  builder.finish();
}

bool have_the_same_pairs(const QuotaOwner& one, const QuotaOwner& other) {
  const auto same_names = [](const ResourceGroup& a, const ResourceGroup& b) {
    return a.resources == b.resources &&
           std::ranges::equal(a.flavors, b.flavors, {}, &ResourceGroup::Flavor::name, &ResourceGroup::Flavor::name);
  };
  return one.parent == other.parent && std::ranges::equal(one.groups, other.groups, same_names);
}

void refresh_inactivity(ClusterQueueSnapshot& queue, const Objects& objects) {
  queue.inactivity = inactivity_of(*queue.spec, objects);
}

CohortSnapshot* Forest::link_cohort(const Objects& objects, const std::string& name) {
  if (CohortSnapshot* known = lookup(cohorts_, name)) return known;
  if (name.empty() || objects.leads_into_cycle(name)) return nullptr;
  auto& [key, cohort] = *cohorts_.try_emplace(name).first;
  cohort.name = key;
  if (const Cohort* spec = lookup(objects.cohorts, name)) cohort.parent = link_cohort(objects, spec->parent);
  return &cohort;
}

/// For these queues, and for the cohorts that are in no tree yet.
void Forest::grow_trees(std::span<ClusterQueueSnapshot* const> linked, const Objects& objects, ResourceIds& resources,
                        Fleet& fleet) {
  std::list<CohortTree> grown;
  for (auto& [name, cohort] : cohorts_) {
    if (!cohort.tree) cohort.parent ? cohort.parent->cohorts.push_back(&cohort) : grown.push_back({.root = &cohort});
  }
  for (ClusterQueueSnapshot* queue : linked) {
    if (!queue->parent) grown.push_back({.queues = {queue}});
  }
  for (CohortTree& tree : grown) build_tree(tree, objects, resources);
  for (ClusterQueueSnapshot* queue : linked) describe_groups(*queue, objects, resources, fleet);
  trees_.splice(trees_.end(), grown);
  order_trees();
}

void Forest::order_trees() {
  const auto key = [](const CohortTree& tree) {
    return tree.root ? std::tuple(tree.root->name, 0) : std::tuple(tree.queues.front()->name, 1);
  };
  trees_.sort([&](const CohortTree& a, const CohortTree& b) { return key(a) < key(b); });
  std::size_t order = 0;
  for (CohortTree& tree : trees_) tree.order = order++;
}

ClusterQueueSnapshot* Forest::queue(std::string_view name) {
  ClusterQueueSnapshot* const* found = lookup(queues_by_name_, name);
  return found ? *found : nullptr;
}

}  // namespace berth::engine
