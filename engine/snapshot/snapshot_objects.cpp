// The part of Snapshot that follows a change to an object, where no id changes and nothing has to move.

#include "engine/snapshot/snapshot.h"

namespace berth::engine {
namespace {

/// Whether only the amounts of their quotas and their weights may differ.
bool have_the_same_pairs(const QuotaOwner& one, const QuotaOwner& other) {
  const auto same_names = [](const ResourceGroup& a, const ResourceGroup& b) {
    return a.resources == b.resources &&
           std::ranges::equal(a.flavors, b.flavors, {}, &ResourceGroup::Flavor::name, &ResourceGroup::Flavor::name);
  };
  return one.parent == other.parent && std::ranges::equal(one.groups, other.groups, same_names);
}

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

}  // namespace

bool Snapshot::can_replace(const ObjectKey& key, const Object* next) {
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
    case Kind::Node: {
      const auto id = fleet_.node_named(name);
      const Node* node = std::get_if<Node>(next);
      const auto is_booked_alike = [&](const Calendar::Booking& booking) {
        return booking.takes[*id] == booking.spec->takes(name, node->labels);
      };
      return id && node && fleet_.can_follow(*id, *node, objects) &&
             std::ranges::all_of(policy_.calendar.bookings(), is_booked_alike);
    }
    case Kind::Cohort: {
      const Cohort* old = lookup(objects.cohorts, name);
      return old && next && forest_.cohorts().contains(name) && have_the_same_pairs(*old, std::get<Cohort>(*next));
    }
    case Kind::ClusterQueue: {
      const ClusterQueue* old = lookup(objects.cluster_queues, name);
      const ClusterQueue* queue = std::get_if<ClusterQueue>(next);
      return old && queue && have_the_same_pairs(*old, *queue) && sort_workloads_alike(*old, *queue);
    }
    default: return false;
  }
}

bool Snapshot::can_replace_local_queue(const Name& name, const LocalQueue* next) {
  if (configuration().admission_fair_sharing || site_.usage_history.contains(name)) return false;
  const LocalQueueSnapshot* old = lookup(local_queues_, name);
  if (next) return !old || old->spec->cluster_queue == next->cluster_queue;
  return old && find_workloads([old](const WorkloadSnapshot& seen) { return seen.local_queue == old; }).empty();
}

void Snapshot::replace(const ObjectKey& key, std::optional<Object> next) {
  Objects& objects = site_.objects;
  const std::string& name = key.name.name;
  if (key.kind == Kind::LocalQueue) return replace_local_queue(key.name, std::move(next));
  if (!next) return objects.erase(key);
  if (Node* node = std::get_if<Node>(&*next)) return replace_node(name, std::move(*node));
  if (const Cohort* cohort = std::get_if<Cohort>(&*next)) {
    take_quotas(objects.cohorts.at(name), *cohort);
    return follow_quotas(*forest_.cohorts().at(name).tree);
  }
  if (ClusterQueue* queue = std::get_if<ClusterQueue>(&*next)) {
    take_rules(objects.cluster_queues.at(name), std::move(*queue));
    refresh_inactivity(*forest_.queue(name), objects);
    return follow_quotas(*forest_.queue(name)->tree);
  }
  objects.put(key.name, std::move(*next));
}

void Snapshot::follow_quotas(CohortTree& tree) {
  build_tree(tree, site_.objects, resources_);
  policy_.scores.rescale(tree);
}

void Snapshot::replace_node(const std::string& name, Node next) {
  Node& kept = site_.objects.nodes.at(name);
  // The fleet points to the text of this one.
  auto hostname = kept.labels.extract(kept.labels.find(hostname_label));
  next.labels.erase(hostname.key());
  next.labels.insert(std::move(hostname));
  kept = std::move(next);
  fleet_.follow(fleet_.node_named(name).value());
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
