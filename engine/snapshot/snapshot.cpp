#include "engine/snapshot/snapshot.h"

#include <cmath>

#include "base/digest.h"
#include "base/ensure.h"
#include "engine/model/time_limits.h"

namespace berth::engine {
namespace {

void add(Resources& sum, const std::string& resource, const Quantity& quantity, int sign) {
  Quantity& entry = sum[resource];
  sign > 0 ? entry += quantity : entry -= quantity;
  if (entry == Quantity()) sum.erase(resource);
}

bool has_exclusive_workload(const Site& site) {
  return std::ranges::any_of(site.workloads,
                             [](const auto& entry) { return entry.second.spec.definition->excludes_others(); });
}

}  // namespace

Amount charged_amount(const Workload& workload, const Admission& admission, std::size_t pod_set, Amount reserved) {
  const int admitted = admission.pod_sets[pod_set].count;
  const int needed = workload.count(pod_set);
  return needed < admitted ? reserved / admitted * needed : reserved;
}

Resources admitted_usage(const Workload& workload) {
  Resources usage;
  if (!workload.admitted()) return usage;
  const Admission& admission = *workload.status.admission;
  for (std::size_t i = 0; i < admission.pod_sets.size(); ++i) {
    for (const auto& [resource, flavor, amount] : admission.pod_sets[i].resources) {
      usage[resource] += Quantity::of(resource, charged_amount(workload, admission, i, amount));
    }
  }
  return usage;
}

Snapshot::Snapshot(Site& site, Time now, bool whole_nodes, const std::function<void()>& while_busy)
    : site_(site),
      now_(now),
      resources_(whole_nodes || has_exclusive_workload(site)),
      fleet_(site.objects, resources_),
      forest_(site, resources_, fleet_),
      policy_(site, forest_.queues(), resources_, fleet_, now) {
  for (const auto& [name, spec] : site.objects.local_queues) add_local_queue(name, spec);
  for (const auto& [name, pod] : site.objects.outside_pods) {
    if (const auto node = fleet_.node_named(pod.node)) devices_.count(*node, pod.devices, 1);
  }
  workloads_.reserve(site.workloads.size());
  for (const auto& [id, workload] : site.workloads) {
    put_in(workload);
    if (workloads_.size() % 256 == 0 && while_busy) while_busy();
  }
}

void Snapshot::add_local_queue(const Name& name, const LocalQueue& spec) {
  LocalQueueSnapshot& queue = local_queues_[name] = {.name = &name, .spec = &spec};
  local_queues_by_space_[name.space][name.name] = &queue;
  link_local_queue(queue);
  if (queue.tracked) tracked_.push_back(&queue);
}

void Snapshot::link_local_queue(LocalQueueSnapshot& queue) {
  queue.queue = forest_.queue(queue.spec->cluster_queue);
  queue.tracked = queue.queue && queue.queue->orders_by_usage;
  queue.usage = 0;
  if (queue.tracked) refresh_usage(queue);
}

void Snapshot::attach(const Workload& workload) {
  WorkloadSnapshot& snapshot = workloads_[workload.id];
  snapshot.is_attached = true;
  describe(snapshot, workload);
  if (workload.holds_quota()) {
    describe_holding(snapshot);
    count_holding(snapshot, 1);
  }
  const LocalQueueSnapshot* local = snapshot.local_queue;
  if (policy_.is_in_use()) policy_.count(snapshot, queue_of(workload), 1);
  if (local && local->queue && local->spec->stop_policy == StopPolicy::None && competes(workload) &&
      (!workload.holds_quota() || snapshot.holds_in == local->queue)) {
    snapshot.waits_in = local->queue;
    snapshot.class_id = class_of(workload, *local->queue);
    count_waiting(snapshot, 1);
  }
  count_heads(snapshot, 1);
  count_local_usage(snapshot, 1);
  ties_.count(workload, 1);
  count_preemptor(workload, 1);
}

void Snapshot::detach(const Workload& workload) {
  WorkloadSnapshot& snapshot = of(workload.id);
  snapshot.is_attached = false;
  count_heads(snapshot, -1);
  count_local_usage(snapshot, -1);
  ties_.count(workload, -1);
  count_preemptor(workload, -1);
  if (snapshot.waits_in) count_waiting(snapshot, -1);
  if (policy_.is_in_use()) policy_.count(snapshot, nullptr, -1);
  if (workload.holds_quota()) count_holding(snapshot, -1);
  snapshot.waits_in = snapshot.holds_in = nullptr;
  snapshot.charge = {};
  snapshot.node_usage = {};
}

void Snapshot::put_in(const Workload& workload) {
  attach(workload);
  for (const Pod& pod : workload.status.run.pods) count_pod(workload, pod, 1);
}

void Snapshot::take_out(const Workload& workload) {
  for (const Pod& pod : workload.status.run.pods) count_pod(workload, pod, -1);
  detach(workload);
}

void Snapshot::forget(const Workload& workload) {
  release_demand(of(workload.id));
  workloads_.erase(workload.id);
}

void Snapshot::release_demand(WorkloadSnapshot& snapshot) {
  if (snapshot.demand.use_count() == 2) demands_.erase(snapshot.demand->definition.get());
  snapshot.demand.reset();
}

LocalQueueSnapshot* Snapshot::local_queue_of(const Workload& workload) {
  auto* in_space = lookup(local_queues_by_space_, workload.name.space);
  LocalQueueSnapshot* const* found = in_space ? lookup(*in_space, workload.spec.queue) : nullptr;
  return found ? *found : nullptr;
}

void Snapshot::describe(WorkloadSnapshot& snapshot, const Workload& workload) {
  const auto& definition = workload.spec.definition;
  if (!snapshot.demand || snapshot.demand->definition != definition) {
    release_demand(snapshot);
    auto& shared = demands_[definition.get()];
    if (!shared) shared = std::make_shared<Demand>(definition, objects(), resources_);
    snapshot.demand = shared;
  }
  if (!snapshot.local_queue || snapshot.local_queue->name->name != workload.spec.queue) {
    snapshot.local_queue = local_queue_of(workload);
  }
  snapshot.workload = &workload;
  snapshot.id = workload.id;
  snapshot.uid_start = start_of(workload.uid);
  snapshot.priority = workload.spec.priority;
  snapshot.order_time = order_time_of(workload, configuration());
}

void Snapshot::describe_holding(WorkloadSnapshot& holder) {
  const Workload& workload = *holder.workload;
  holder.holds_in = forest_.queue(workload.status.admission->cluster_queue);
  holder.leaving = workload.leaving();
  holder.gone_by.reset();
  holder.lacks_a_host = false;
  holder.may_be_on_booked_nodes =
      !workload.spec.definition->reservation.empty() || policy_.calendar.may_concern(*workload.status.admission);
  holder.reserved_at = workload.status.admission->held_from;
  holder.protected_until = holder.holds_in ? protected_until(workload, *holder.holds_in->spec) : Time::min();
  // Only one of a workload's options will run, so together they take the most that any of them takes.
  for (const AdmissionPtr& admission : workload.reservations()) {
    Usage charge;
    std::vector<NodeUsage::Item> on_nodes;
    for (std::size_t i = 0; i < admission->pod_sets.size(); ++i) {
      const PodSetAssignment& pod_set = admission->pod_sets[i];
      if (!fleet_.append_usage(pod_set, holder.demand->pod_sets[i].pod->request, on_nodes)) holder.lacks_a_host = true;
      if (!holder.holds_in) continue;
      for (const auto& [resource, flavor, amount] : pod_set.resources) {
        const auto pair = holder.holds_in->tree->find({.resource = resources_.id(resource), .flavor = flavor});
        if (pair) charge.add(*pair, charged_amount(workload, *admission, i, amount));
      }
    }
    holder.charge.raise_to(std::move(charge));
    holder.node_usage.raise_to(NodeUsage(std::move(on_nodes)));
  }
}

void Snapshot::count_holding(WorkloadSnapshot& holder, int sign) {
  latest_holdings_[holdings_version_++ % latest_holdings_.size()] = holder.workload->id;
  const Workload& workload = *holder.workload;
  if (sign > 0) {
    ensure(holders_.emplace(workload.uid, &workload).second, "no workload is charged twice");
    holders_by_node_.note(workload);
  } else {
    ensure(holders_.erase(workload.uid) == 1, "only a holder gives quota back");
  }
  if (ClusterQueueSnapshot* queue = holder.holds_in) {
    queue->use(holder.charge, sign);
    include(queue->holders, &holder, sign);
    queue->victim_order.clear();
  } else {
    include(holders_without_queue_, &holder, sign);
  }
  fleet_.assign(holder.node_usage, sign);
  ports_.count(workload.status.run.port, sign);
  if (holder.lacks_a_host) on_missing_nodes_ += sign;
  if (holder.leaving) count_ending(workload.id, sign);
  if (workload.status.run.runner == Runner::Outside && workload.status.run.pods.empty())
    count_unlisted_pods(holder, sign);
  if (!workload.pods_ready()) holders_not_ready_ += sign;
  ensure(holders_not_ready_ >= 0, "a holder is as ready when it goes as when it came");
  if (needs_repair(workload)) include(due_for_repair_, workload.id, sign);
}

/// A workload that was started without being bound has no pod rows, but its assignment says which hosts it is on.
void Snapshot::count_unlisted_pods(const WorkloadSnapshot& holder, int sign) {
  const auto& pod_sets = holder.workload->status.admission->pod_sets;
  for (std::size_t i = 0; i < pod_sets.size(); ++i) {
    const auto& topology = pod_sets[i].topology;
    if (!topology || !topology->host_level()) continue;
    for (const DomainAssignment& domain : topology->domains) {
      const auto nodes = fleet_.nodes_of_host(domain.leaf());
      if (nodes.empty()) continue;
      fleet_.node_room(Occupancy::AsItIs)
          .take(nodes.front(), holder.demand->pod_sets[i].pod->request, std::int64_t{domain.count} * sign);
    }
  }
}

void Snapshot::count_waiting(WorkloadSnapshot& waiter, int sign) {
  const Workload& workload = *waiter.workload;
  const WorkloadStatus& status = workload.status;
  ClusterQueueSnapshot& queue = *waiter.waits_in;
  if (!status.turn.bookmarks.marks.empty()) count_bookmarks(waiter, sign);
  if (status.turn.parking == Parking::UntilWoken) include(queue.parked_until_woken, workload.id, sign);
  if (status.turn.parking == Parking::PassedOver) {
    queue.waiting.withhold(waiter, sign);
    policy_.count_passed_over(waiter, sign);
  }
  if (status.turn.parking != Parking::None || status.conditions.if_false(condition::requeued)) return;

  if (status.history.requeue_at && *status.history.requeue_at > now_) {
    include(backing_off_, {*status.history.requeue_at, workload.id}, sign);
  } else if (sign > 0) {
    queue.waiting.add(waiter);
  } else {
    queue.waiting.remove(waiter);
  }
}

void Snapshot::count_ending(WorkloadId id, int sign) {
  ending_[id] += sign;
  if (ending_[id] == 0) ending_.erase(id);
}

void Snapshot::count_heads(const WorkloadSnapshot& snapshot, int sign) {
  const Headcount own = Headcount::of(*snapshot.workload);
  if (LocalQueueSnapshot* local = snapshot.local_queue) {
    local->headcount.add(own, sign);
    if (local->queue && snapshot.workload->state() == WorkloadState::Pending) local->queue->pending += sign;
    if (!local->queue || local->queue != snapshot.holds_in) local->held_elsewhere += own.reserving * sign;
  }
  if (ClusterQueueSnapshot* queue = snapshot.holds_in ? snapshot.holds_in : snapshot.waits_in)
    queue->headcount.add(own, sign);
}

void Snapshot::count_preemptor(const Workload& workload, int sign) {
  ClusterQueueSnapshot* queue = workload.status.turn.preemptions > 0 ? queue_of(workload) : nullptr;
  if (queue) include(queue->preemptors, workload.id, sign);
}

void Snapshot::count_bookmarks(const WorkloadSnapshot& waiter, int sign) {
  const Workload& workload = *waiter.workload;
  const Bookmarks& bookmarks = workload.status.turn.bookmarks;
  Digest digest;
  digest.word(workload.uid).word(bookmarks.option);
  for (const auto& [unit, group, flavor] : bookmarks.marks) digest.number(unit).number(group).number(flavor);
  if (bookmarks.recent) include(recently_bookmarked_, workload.id, sign);
  bookmark_digest_ ^= digest.value();
  include(waiter.waits_in->bookmarked, workload.id, sign);
}

void Snapshot::advance(Time now) {
  policy_.advance(now);
  // Never backwards: a workload must be looked for where it was put.
  now_ = std::max(now_, now);
  while (!backing_off_.empty() && backing_off_.begin()->first <= now_) {
    WorkloadSnapshot& waiter = of(backing_off_.extract(backing_off_.begin()).value().second);
    waiter.waits_in->waiting.add(waiter);
  }
}

void Snapshot::count_local_usage(const WorkloadSnapshot& snapshot, int sign) {
  LocalQueueSnapshot* queue = snapshot.local_queue;
  if (!queue || !queue->tracked) return;
  const Workload& workload = *snapshot.workload;
  for (const auto& [resource, quantity] : admitted_usage(workload)) add(queue->admitted, resource, quantity, sign);
  for (const auto& [resource, quantity] : workload.status.turn.penalty) add(queue->penalties, resource, quantity, sign);
  if (!workload.status.turn.penalty.empty()) refresh_usage(*queue);
}

void Snapshot::refresh_usage(LocalQueueSnapshot& queue) {
  Resources total = queue.penalties;
  if (const UsageHistory* history = lookup(site_.usage_history, *queue.name)) {
    for (const auto& [resource, quantity] : history->consumed) total[resource] += quantity;
  }
  double sum = 0;
  for (const auto& [resource, quantity] : total) {
    const double* weight = lookup(configuration().admission_fair_sharing.value().resource_weights, resource);
    sum += (weight ? *weight : 1) * quantity.to_double();
  }
  queue.usage = queue.spec->weight == 0 ? HUGE_VAL : sum / queue.spec->weight;
  queue.queue->victim_order.clear();
}

bool Snapshot::count_pod(const Workload& workload, const Pod& pod, int sign) {
  if (pod.state == PodState::Stopping || pod.awaits_hooks) count_ending(workload.id, sign);
  if (sign > 0) holders_by_node_.note(pod.node, workload.id);
  const auto node = pod.takes_room() ? fleet_.node_named(pod.node) : std::nullopt;
  if (!node && pod.takes_room() && !pod.node.empty()) on_missing_nodes_ += sign;
  if (!node) return false;
  const Request& request = of(workload.id).demand->pod_sets[pod.pod_set].pod->request;
  fleet_.node_room(Occupancy::AsItIs).take(*node, request, sign);
  devices_.count(*node, pod.devices, sign);
  return fleet_.occupy_leaves(*node, workload.status.admission->pod_sets[pod.pod_set], request, sign);
}

std::optional<std::set<WorkloadId>> Snapshot::holdings_changed_since(std::uint64_t version) const {
  if (holdings_version_ - version > latest_holdings_.size()) return std::nullopt;
  std::set<WorkloadId> changed;
  while (version < holdings_version_) changed.insert(latest_holdings_[version++ % latest_holdings_.size()]);
  return changed;
}

const Workload* Snapshot::holder(std::string_view uid) const {
  const auto* found = lookup(holders_, uid);
  return found ? *found : nullptr;
}

bool Snapshot::still_holds(const ClaimedVictim& victim) const {
  const Workload* workload = holder(victim.uid);
  return workload && workload->status.admission->attempt == victim.attempt;
}

ClusterQueueSnapshot* Snapshot::queue_of(const Workload& workload) {
  if (workload.status.admission) return forest_.queue(workload.status.admission->cluster_queue);
  const WorkloadSnapshot& snapshot = of(workload.id);
  return snapshot.local_queue ? snapshot.local_queue->queue : nullptr;
}

}  // namespace berth::engine
