// The part of Snapshot that follows a change to an object by linking anew only the queues or the node concerned.

#include <unordered_set>

#include "engine/snapshot/snapshot.h"

namespace berth::engine {
namespace {

bool has_tree(const ResourceFlavor* flavor) { return flavor && !flavor->topology.empty(); }
bool promises_for_site(const ClusterQueue* queue) { return queue && queue->promise_scope == PromiseScope::Site; }

bool bears_on(const ObjectKey& key, const Object* next, const Objects& objects, const ClusterQueueSnapshot& queue) {
  const std::string& name = key.name.name;
  const auto covers_it = [&](const Budget* budget) { return budget && budget->covers_queue(queue.name); };
  switch (key.kind) {
    case Kind::ResourceFlavor: return contains(queue.spec->flavor_names(), name);
    case Kind::AdmissionCheck: return find_by(queue.spec->checks, &CheckRule::name, name) != nullptr;
    case Kind::Budget: return covers_it(lookup(objects.budgets, name)) || covers_it(std::get_if<Budget>(next));
    default: return false;
  }
}

bool reshapes_trees(const ObjectKey& key, const Object* next, const Objects& objects) {
  if (key.kind != Kind::ClusterQueue) return key.kind == Kind::Cohort;
  const ClusterQueue* old = lookup(objects.cluster_queues, key.name.name);
  return !old || !next || !have_the_same_pairs(*old, std::get<ClusterQueue>(*next));
}

void put_or_erase(Objects& objects, const ObjectKey& key, std::optional<Object> next) {
  next ? objects.put(key.name, std::move(*next)) : objects.erase(key);
}

}  // namespace

std::optional<Following> Snapshot::way_to_follow(const ObjectKey& key, const Object* next) {
  if (can_follow_directly(key, next)) return Following::Directly;
  return can_follow_by_attaching(key, next) ? std::optional(Following::ByAttaching) : std::nullopt;
}

bool Snapshot::can_follow_by_attaching(const ObjectKey& key, const Object* next) {
  const std::string& name = key.name.name;
  switch (key.kind) {
    case Kind::Cohort:
    case Kind::AdmissionCheck:
    case Kind::Budget: return true;
    case Kind::LocalQueue: return next || !site_.usage_history.contains(key.name);
    case Kind::ResourceFlavor:
      return !has_tree(std::get_if<ResourceFlavor>(next)) && !has_tree(lookup(objects().flavors, name));
    case Kind::ClusterQueue: {
      const ClusterQueueSnapshot* old = forest_.queue(name);
      return promises_for_site(old ? old->spec : nullptr) == promises_for_site(std::get_if<ClusterQueue>(next)) &&
             (next || (old && old->waiting.memory() == QueueMemory()));
    }
    // With the first, and without the last, every waiting workload is of another class.
    case Kind::NodeReservation: return objects().node_reservations.size() > (next ? 0U : 1U);
    case Kind::Node: {
      const auto is_on_it = [&](const auto& pod) { return pod.second.node == name; };
      return fleet_.nodes().size() > 1 && std::ranges::none_of(objects().outside_pods, is_on_it) &&
             fleet_.can_exchange(lookup(objects().nodes, name), std::get_if<Node>(next), objects(), resources_);
    }
    default: return false;
  }
}

std::vector<WorkloadId> Snapshot::replace(const ObjectKey& key, std::optional<Object> next, Following way,
                                          const std::function<void()>& while_busy) {
  const std::string& name = key.name.name;
  const Object* given = next ? &*next : nullptr;
  std::vector<WorkloadId> ids;
  if (way == Following::Directly) {
    follow_directly(key, std::move(next));
  } else if (key.kind == Kind::NodeReservation) {
    ids = follow_reservation(key, std::move(next));
  } else if (key.kind == Kind::Node) {
    ids = holders_on(names_of(name, std::get_if<Node>(given)));
    attach_anew(ids, while_busy, [&] {
      if (fleet_.node_named(name)) replace_node(name, std::nullopt);
      if (next) replace_node(name, std::move(next));
    });
  } else {
    const Reach reach = reshapes_trees(key, given, objects()) ? Reach::WholeTrees : Reach::Queues;
    Forest::Members members = members_concerned(key, given);
    if (reach == Reach::WholeTrees) members = forest_.trees_around(std::move(members), objects());
    ids = workloads_in(members, key);
    attach_anew(ids, while_busy, [&] { relink(members, reach, key, std::move(next)); });
  }
  return ids;
}

void Snapshot::attach_anew(std::span<const WorkloadId> ids, const std::function<void()>& while_busy,
                           const std::function<void()>& change) {
  const auto each_workload = [&](const auto& visit) {
    for (std::size_t i = 0; i < ids.size(); ++i) {
      visit(*of(ids[i]).workload);
      if (i % 256 == 255 && while_busy) while_busy();
    }
  };
  each_workload([this](const Workload& workload) { take_out(workload); });
  change();
  each_workload([this](const Workload& workload) { put_in(workload); });
}

Forest::Members Snapshot::members_concerned(const ObjectKey& key, const Object* next) {
  Forest::Members some;
  if (key.kind == Kind::ClusterQueue) some.queues.insert(key.name.name);
  if (key.kind == Kind::Cohort) some.cohorts.insert(key.name.name);
  if (const auto* queue = std::get_if<ClusterQueue>(next)) some.cohorts.insert(queue->parent);
  if (const auto* cohort = std::get_if<Cohort>(next)) some.cohorts.insert(cohort->parent);
  if (const auto* local = std::get_if<LocalQueue>(next)) some.queues.insert(local->cluster_queue);
  if (const auto* old = key.kind == Kind::LocalQueue ? lookup(objects().local_queues, key.name) : nullptr)
    some.queues.insert(old->cluster_queue);
  for (const ClusterQueueSnapshot& queue : forest_.queues()) {
    if (bears_on(key, next, objects(), queue)) some.queues.emplace(queue.name);
  }
  return some;
}

std::vector<WorkloadId> Snapshot::workloads_in(const Forest::Members& members, const ObjectKey& key) {
  std::unordered_set<const void*> queues;
  for (const auto& [name, local] : local_queues_) {
    if (members.queues.contains(local.spec->cluster_queue)) queues.insert(&local);
  }
  for (const std::string& name : members.queues) queues.insert(forest_.queue(name));
  queues.erase(nullptr);
  std::vector<WorkloadId> ids = find_workloads([&](const WorkloadSnapshot& seen) {
    if (!seen.is_attached) return false;
    if (queues.contains(seen.local_queue) || (seen.holds_in && queues.contains(seen.holds_in))) return true;
    return !seen.local_queue && key.kind == Kind::LocalQueue &&
           key.name == Name{.name = seen.workload->spec.queue, .space = seen.workload->name.space};
  });
  for (const WorkloadSnapshot* holder : holders_without_queue_) {
    if (!contains(ids, holder->id)) ids.push_back(holder->id);
  }
  return ids;
}

NodeNames Snapshot::names_of(const std::string& name, const Node* next) const {
  NodeNames names{name};
  for (const Node* node : {lookup(objects().nodes, name), next}) {
    if (node) names.insert(*lookup(node->labels, hostname_label));
  }
  return names;
}

std::vector<WorkloadId> Snapshot::holders_on(const NodeNames& names) {
  if (!holders_by_node_.is_kept()) {
    std::vector<const Workload*> all;
    all.reserve(holders_.size());
    for (const auto& [uid, holder] : holders_) all.push_back(holder);
    holders_by_node_.keep(all);
  }
  std::vector<WorkloadId> ids;
  for (const WorkloadId id : holders_by_node_.seen_on(names)) {
    const WorkloadSnapshot* seen = lookup(workloads_, id);
    if (seen && holder(seen->workload->uid) && is_on_any(*seen->workload, names)) ids.push_back(id);
  }
  return ids;
}

void Snapshot::relink(const Forest::Members& members, Reach reach, const ObjectKey& key, std::optional<Object> next) {
  const std::string& name = key.name.name;
  for (const std::string& each : members.queues) {
    if (ClusterQueueSnapshot* queue = forest_.queue(each)) policy_.scores.forget(*queue);
  }
  if (reach == Reach::WholeTrees) forest_.uproot(members);
  if (key.kind == Kind::Budget) policy_.budgets.close_book(name);
  if (key.kind == Kind::ClusterQueue && !next) site_.queue_memory.erase(name);

  const bool stays = next.has_value();
  key.kind == Kind::LocalQueue ? replace_local_queue(key.name, std::move(next))
                               : put_or_erase(site_.objects, key, std::move(next));

  if (key.kind == Kind::Budget && stays) policy_.budgets.open_book(name);
  const auto linked = reach == Reach::WholeTrees ? forest_.plant(members, site_, resources_, fleet_)
                                                 : forest_.renew(members, site_, resources_, fleet_);
  policy_.take_in(linked, forest_.queues(), objects());
  tracked_.clear();
  for (auto& [local_name, local] : local_queues_) {
    if (members.queues.contains(local.spec->cluster_queue)) link_local_queue(local);
    if (local.tracked) tracked_.push_back(&local);
  }
}

/// No class changes, so it is enough to look at who may be on nodes that are set aside.
std::vector<WorkloadId> Snapshot::follow_reservation(const ObjectKey& key, std::optional<Object> next) {
  put_or_erase(site_.objects, key, std::move(next));
  policy_.calendar.read_bookings(objects());
  std::vector<WorkloadId> ids = find_workloads([&](const WorkloadSnapshot& seen) {
    if (!seen.is_attached) return false;
    if (seen.demand->definition->reservation == key.name.name) return true;
    const bool is_a_holder = seen.holds_in || (!holders_without_queue_.empty() && seen.workload->holds_quota());
    return is_a_holder &&
           (seen.may_be_on_booked_nodes || policy_.calendar.may_concern(*seen.workload->status.admission));
  });
  attach_anew(ids, {}, [] {});
  return ids;
}

}  // namespace berth::engine
