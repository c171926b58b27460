// The part of Snapshot that follows a change to an object, where no id changes and nothing has to move.

#include <ranges>
#include <utility>

#include "engine/snapshot/snapshot.h"

namespace berth::engine {
namespace {

/// The snapshot keeps what follows from these for each workload. The other rules are read where they are needed.
bool sort_workloads_alike(const ClusterQueue& one, const ClusterQueue& other) {
  const auto rules = [](const ClusterQueue& queue) {
    return std::tie(queue.strategy, queue.order_by_usage, queue.maximum_grace, queue.preemption.minimum_run,
                    queue.per_user, queue.promise_scope, queue.option_policy);
  };
  return rules(one) == rules(other);
}

/// The snapshot points to the names in the groups, so those stay where they are.
void take_quotas(QuotaOwner& kept, const QuotaOwner& next) {
  kept.weight = next.weight;
  for (std::size_t group = 0; group < kept.groups.size(); ++group) {
    auto& flavors = kept.groups[group].flavors;
    for (std::size_t i = 0; i < flavors.size(); ++i) flavors[i].quotas = next.groups[group].flavors[i].quotas;
  }
}

void take_rules(ClusterQueue& kept, ClusterQueue next) {
  take_quotas(kept, next);
  next.groups = std::move(kept.groups);
  next.per_user = std::move(kept.per_user);
  kept = std::move(next);
}

bool differ_only_in_amounts(const Budget& one, const Budget& other) {
  const auto scope = [](const Budget& of) {
    return std::tie(of.cluster_queues, of.users, of.each_user, of.renewal, of.once);
  };
  return scope(one) == scope(other) &&
         std::ranges::equal(std::views::keys(one.allowance), std::views::keys(other.allowance));
}

/// Nothing refers to it, and it has no tree of nodes.
bool is_beside_the_point(const ObjectKey& key, const Object* next, const Objects& objects) {
  const auto has_tree = [](const ResourceFlavor* flavor) { return flavor && !flavor->topology.empty(); };
  return objects.users_of(key).empty() &&
         (key.kind != Kind::ResourceFlavor ||
          (!has_tree(std::get_if<ResourceFlavor>(next)) && !has_tree(lookup(objects.flavors, key.name.name))));
}

}  // namespace

bool Snapshot::can_follow_directly(const ObjectKey& key, const Object* next) {
  const Objects& objects = site_.objects;
  const std::string& name = key.name.name;
  switch (key.kind) {
    case Kind::Namespace:
    case Kind::LimitRange:
    case Kind::ConfigMap:
    case Kind::WorkloadPriorityClass:
    case Kind::PriorityClass:
    case Kind::Hook: return true;
    case Kind::LocalQueue: return can_replace_local_queue(key.name, std::get_if<LocalQueue>(next));
    case Kind::Node: return can_replace_node(name, std::get_if<Node>(next));
    case Kind::ClusterQueue: return can_replace_queue(name, std::get_if<ClusterQueue>(next));
    case Kind::ResourceFlavor:
    case Kind::AdmissionCheck:
    case Kind::Topology: return is_beside_the_point(key, next, objects);
    case Kind::Budget: {
      const Budget* old = lookup(objects.budgets, name);
      return old && next && differ_only_in_amounts(*old, std::get<Budget>(*next));
    }
    case Kind::Cohort: {
      const Cohort* old = lookup(objects.cohorts, name);
      return old && next && forest_.cohorts().contains(name) && have_the_same_pairs(*old, std::get<Cohort>(*next));
    }
    default: return false;
  }
}

bool Snapshot::can_replace_node(const std::string& name, const Node* next) {
  const auto id = fleet_.node_named(name);
  if (id && next) {
    const auto is_booked_alike = [&](const Calendar::Booking& booking) {
      return booking.takes[*id] == booking.spec->takes(name, next->labels);
    };
    return fleet_.can_follow(*id, *next, objects(), resources_) &&
           std::ranges::all_of(policy_.calendar.bookings(), is_booked_alike);
  }
  const auto is_on_it = [&](const auto& pod) { return pod.second.node == name; };
  // Without any node, pods are bound to none.
  if (fleet_.nodes().size() < 2 || std::ranges::any_of(objects().outside_pods, is_on_it)) return false;
  return next ? on_missing_nodes_ == 0 && fleet_.can_insert(*next, objects(), resources_)
              : id && fleet_.can_erase(*id, objects());
}

bool Snapshot::can_replace_queue(const std::string& name, const ClusterQueue* next) {
  const ClusterQueueSnapshot* old = forest_.queue(name);
  if (old && next) return have_the_same_pairs(*old->spec, *next) && sort_workloads_alike(*old->spec, *next);
  const ClusterQueue* spec = old ? old->spec : next;
  const auto leads_to_it = [&](const auto& local) { return local.second.cluster_queue == name; };
  // One with rules may be the last.
  const bool is_blank = !old || (old->holders.empty() && old->waiting.memory() == QueueMemory() && !old->knows_users &&
                                 !old->has_timed_rules);
  return spec && is_blank && holders_without_queue_.empty() && policy_.is_unmoved_by(*spec, objects()) &&
         std::ranges::none_of(objects().local_queues, leads_to_it) && forest_.can_do_without(*spec, objects(), old);
}

bool Snapshot::can_replace_local_queue(const Name& name, const LocalQueue* next) {
  if (configuration().admission_fair_sharing || site_.usage_history.contains(name)) return false;
  const LocalQueueSnapshot* old = lookup(local_queues_, name);
  if (next) return !old || old->spec->cluster_queue == next->cluster_queue;
  return old && find_workloads([old](const WorkloadSnapshot& seen) { return seen.local_queue == old; }).empty();
}

void Snapshot::follow_directly(const ObjectKey& key, std::optional<Object> next) {
  Objects& objects = site_.objects;
  const std::string& name = key.name.name;
  if (key.kind == Kind::LocalQueue) return replace_local_queue(key.name, std::move(next));
  if (key.kind == Kind::Node) return replace_node(name, std::move(next));
  if (key.kind == Kind::ClusterQueue) return replace_queue(name, std::move(next));
  if (!next) return objects.erase(key);
  if (const Cohort* cohort = std::get_if<Cohort>(&*next)) {
    take_quotas(objects.cohorts.at(name), *cohort);
    return follow_quotas(*forest_.cohorts().at(name).tree);
  }
  objects.put(key.name, std::move(*next));
}

void Snapshot::replace_queue(const std::string& name, std::optional<Object> next) {
  auto& specs = site_.objects.cluster_queues;
  ClusterQueueSnapshot* queue = forest_.queue(name);
  if (!next) {
    CohortTree* tree = forest_.erase(name);
    specs.erase(name);
    site_.queue_memory.erase(name);
    if (tree) follow_quotas(*tree);
    return;
  }
  if (queue) {
    take_rules(specs.at(name), std::get<ClusterQueue>(std::move(*next)));
    refresh_inactivity(*queue, objects());
  } else {
    specs.emplace(name, std::get<ClusterQueue>(std::move(*next)));
    queue = &forest_.insert(name, site_, resources_, fleet_);
    policy_.describe(*queue, objects());
  }
  follow_quotas(*queue->tree);
}

void Snapshot::follow_quotas(CohortTree& tree) {
  build_tree(tree, site_.objects, resources_);
  policy_.scores.rescale(tree);
}

void Snapshot::replace_node(const std::string& name, std::optional<Object> next) {
  auto& nodes = site_.objects.nodes;
  const auto id = fleet_.node_named(name);
  if (id && next) {
    Node& kept = nodes.at(name);
    Node& given = std::get<Node>(*next);
    // The fleet points to the text of this one.
    auto hostname = kept.labels.extract(kept.labels.find(hostname_label));
    given.labels.erase(hostname.key());
    given.labels.insert(std::move(hostname));
    return fleet_.follow(*id, std::exchange(kept, std::move(given)).allocatable, resources_);
  }
  Renumbering change{.id = id.value_or(0), .comes = !id};
  if (next) {
    nodes.emplace(name, std::get<Node>(std::move(*next)));
    change.id = fleet_.insert(name, objects(), resources_);
  } else {
    fleet_.erase(change.id);
    nodes.erase(name);
  }
  devices_.renumber_nodes(change);
  policy_.calendar.renumber_nodes(change);
}

void Snapshot::replace_local_queue(const Name& name, std::optional<Object> next) {
  auto& specs = site_.objects.local_queues;
  if (next) {
    const auto [place, is_new] = specs.insert_or_assign(name, std::get<LocalQueue>(std::move(*next)));
    if (is_new) add_local_queue(place->first, place->second);
    return;
  }
  // When its creation is undone, the workloads that had found it are detached.
  const LocalQueueSnapshot* gone = &local_queues_.at(name);
  for (auto& [id, seen] : workloads_) {
    if (seen.local_queue == gone) seen.local_queue = nullptr;
  }
  local_queues_by_space_.at(name.space).erase(name.name);
  local_queues_.erase(name);
  specs.erase(name);
}

}  // namespace berth::engine
