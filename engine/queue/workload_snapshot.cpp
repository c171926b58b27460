#include "engine/queue/workload_snapshot.h"

#include <endian.h>

#include <cstring>

#include "base/digest.h"
#include "engine/model/requests.h"
#include "engine/model/time_limits.h"
#include "engine/queue/queue_snapshot.h"

namespace berth::engine {
namespace {

void mix_flavors(Digest& digest, const std::vector<std::string>& flavors) {
  digest.number(flavors.size());
  for (const std::string& flavor : flavors) digest.word(flavor);
}

void mix_options(Digest& digest, const Workload& workload) {
  for (const Option& option : workload.status.options) {
    if (option.state == OptionState::Pending) mix_flavors(digest.word(option.name), option.flavors);
    if (option.preempted_at) digest.word("preemptor").word(option.name);
    if (option.admission) mix_flavors(digest.word("holds"), option.admission->flavors());
  }
}

}  // namespace

UidStart start_of(std::string_view uid) {
  UidStart start{};
  std::memcpy(start.data(), uid.data(), std::min(uid.size(), sizeof start));
  for (std::uint64_t& part : start) part = be64toh(part);
  return start;
}

Headcount Headcount::of(const Workload& workload) {
  if (!workload.holds_quota()) return {.pending = competes(workload) ? 1 : 0};
  return {.reserving = 1, .admitted = workload.admitted() ? 1 : 0, .with_options = workload.has_options() ? 1 : 0};
}

void Headcount::add(const Headcount& more, int sign) {
  pending += more.pending * sign;
  reserving += more.reserving * sign;
  admitted += more.admitted * sign;
  with_options += more.with_options * sign;
}

Demand::Demand(std::shared_ptr<const Definition> source, const Objects& objects, ResourceIds& resources)
    : definition(std::move(source)) {
  const auto& all = definition->pod_sets;
  for (std::size_t i = 0; i < all.size(); ++i) {
    const Resources raw = request_on_site(*definition, i, objects);
    const Amounts amounts = to_amounts(raw);
    Request on_node = resources.pod_request(node_request(amounts, objects.default_pod_memory), definition->exclusive);
    if (all[i].topology.own_domain) on_node.add(ResourceIds::domain_marks, 1);
    pod_sets.push_back(
        {.quota = resources.request(to_amounts(quota_request(raw, objects.configuration.resources))),
         .raw = resources.request(amounts),
         .pod = std::make_shared<PodShape>(
             PodShape{.request = std::move(on_node), .filter = all[i].pod.filter, .spread = definition->spread})});
    exceeds_limits = exceeds_limits || requests_more_than_limit(all[i].pod);

    const std::string& group = all[i].topology.group;
    const auto unit = std::ranges::find_if(
        units, [&](const auto& members) { return !group.empty() && all[members.front()].topology.group == group; });
    (unit == units.end() ? units.emplace_back() : *unit).push_back(i);
  }
}

PodShapePtr WorkloadSnapshot::pod_shape(std::size_t pod_set, const Checks& checks) const {
  PodShapePtr shape = demand->pod_sets[pod_set].pod;
  for (const CheckState& check : checks) {
    const auto* update = find_by(check.updates, &PodSetUpdate::pod_set, workload->pod_sets()[pod_set].name);
    if (!update || check.verdict != Verdict::Ready) continue;
    PodShape updated = *shape;
    if (!updated.filter.narrow(update->node_selector)) return nullptr;
    updated.filter.tolerate(update->tolerations);
    shape = std::make_shared<PodShape>(std::move(updated));
  }
  return shape;
}

Request WorkloadSnapshot::quota_needed(std::span<const int> counts) const {
  Request needed;
  for (std::size_t i = 0; i < counts.size(); ++i) {
    for (const auto& [resource, amount] : demand->pod_sets[i].quota) needed.add(resource, times(amount, counts[i]));
    needed.add(ResourceIds::pods, counts[i]);
  }
  return needed;
}

Seconds WorkloadSnapshot::grace_period() const {
  const ClusterQueueSnapshot* queue = holds_in ? holds_in : waits_in;
  return std::min(workload->grace_period(), maximum_grace_in(queue ? queue->spec : nullptr));
}

bool competes(const Workload& workload) {
  const WorkloadStatus& status = workload.status;
  if (!workload.spec.active || workload.spec.definition->gated || status.run.ending || workload.finished())
    return false;
  if (!status.ties.dependencies.empty() || status.ties.too_early || status.ties.behind_namesake ||
      status.ties.awaits_reservation || status.ties.awaits_config || (status.ties.throttled && !status.admission))
    return false;
  if (status.conditions.if_true(condition::waiting_for_replacement_pods)) return false;
  const Condition* unreserved = status.conditions.if_false(condition::quota_reserved);
  if (unreserved && unreserved->reason == reasons::on_hold) return false;
  if (!workload.has_options()) return !status.admission;
  return !workload.leaving() && find_by(status.options, &Option::state, OptionState::Pending);
}

std::vector<int> least_counts(const Workload& workload, const ClusterQueue& queue) {
  std::vector<int> counts;
  for (const PodSet& pod_set : workload.pod_sets()) {
    const int step = pod_set.topology.slice_size();
    const int least = queue.option_policy ? pod_set.count : pod_set.min_count.value_or(pod_set.count);
    counts.push_back(std::min(workload.count(counts.size()), pod_set.count - (pod_set.count - least) / step * step));
  }
  return counts;
}

ClassId class_of(const Workload& workload, const ClusterQueueSnapshot& queue) {
  Digest digest;
  digest.number(static_cast<std::uint64_t>(workload.spec.priority));
  for (std::size_t i = 0; i < workload.pod_sets().size(); ++i) {
    digest.number(workload.pod_sets()[i].signature).number(static_cast<std::uint64_t>(workload.count(i)));
  }
  if (const auto& allowed = workload.spec.definition->allowed_flavors) mix_flavors(digest, *allowed);
  if (workload.spec.definition->exclusive) digest.word("exclusive");
  if (workload.spec.definition->spread) digest.word("spread");
  if (workload.has_preempted_too_often()) digest.word("barred");
  if (const std::string& name = workload.spec.definition->reservation; !name.empty()) digest.word("in").word(name);
  mix_options(digest, workload);
  if (!queue.minds_time_limits()) return ClassId{digest.value()};

  for (const Budget* budget : queue.budgets_of_some) digest.number(budget->covers_user(workload.submitted_by) ? 1 : 0);
  const auto seconds = static_cast<std::uint64_t>(time_left(workload).value_or(Seconds::max()).count());
  digest.number(seconds & ~time_limit_bits)
      .number(static_cast<std::uint64_t>(std::min(workload.grace_period(), queue.spec->maximum_grace).count()));
  return ClassId{(digest.value() & ~time_limit_bits) | (seconds & time_limit_bits)};
}

Time order_time_of(const Workload& workload, const Configuration& configuration) {
  const Condition* evicted = workload.status.conditions.if_true(condition::evicted);
  if (!evicted) return workload.created_at;
  const auto& readiness = configuration.wait_for_pods_ready;
  const bool goes_to_the_back =
      evicted->reason == eviction::admission_check || evicted->reason == eviction::requeued ||
      (evicted->reason == eviction::pods_ready_timeout && (!readiness || readiness->requeue_by_eviction_time));
  return goes_to_the_back ? evicted->since : workload.created_at;
}

}  // namespace berth::engine
