#include "api/operations/queue_status.h"

#include <cmath>
#include <nlohmann/json.hpp>

#include "manifests/status.h"

namespace berth::api {

using namespace engine;

namespace {

Occupants::Usage charge_of(const Workload& workload, const std::vector<AdmissionPtr>& reservations) {
  Occupants::Usage most;
  for (const AdmissionPtr& admission : reservations) {
    Occupants::Usage own;
    for (std::size_t i = 0; i < admission->pod_sets.size(); ++i) {
      for (const auto& [resource, flavor, amount] : admission->pod_sets[i].resources) {
        Amount& sum = own[{flavor, resource}];
        sum = plus(sum, charged_amount(workload, *admission, i, amount));
      }
    }
    for (const auto& [pair, amount] : own) most[pair] = std::max(most[pair], amount);
  }
  return most;
}

void count(Occupants& occupants, const WorkloadSnapshot& seen) {
  const Workload& workload = *seen.workload;
  const auto add = [](Occupants::Usage& sum, const Occupants::Usage& more) {
    for (const auto& [pair, amount] : more) sum[pair] = plus(sum[pair], amount);
  };
  if (!workload.holds_quota()) {
    occupants.pending += competes(workload) ? 1 : 0;
    occupants.parked +=
        seen.waits_in && (seen.waits_in->waiting.is_parked(seen) || workload.status.history.requeue_at) ? 1 : 0;
    return;
  }
  ++occupants.reserving;
  add(occupants.reserved, charge_of(workload, workload.reservations()));
  if (!workload.admitted()) return;
  ++occupants.admitted;
  add(occupants.used, charge_of(workload, {workload.status.admission}));
}

Json flavor_list(const ClusterQueue* queue, const Occupants::Usage& usage, bool with_borrowed) {
  Json list = Json::array();
  for (const ResourceGroup& group : queue ? queue->groups : std::vector<ResourceGroup>()) {
    for (const auto& [flavor, quotas] : group.flavors) {
      Json& resources = list.emplace_back(Json{{"name", flavor}})["resources"];
      for (std::size_t i = 0; i < quotas.size(); ++i) {
        const std::string& resource = group.resources[i];
        const Amount* held = lookup(usage, std::pair(flavor, resource));
        const Amount total = held ? *held : 0;
        Json& entry = resources.emplace_back(Json{{"name", resource}, {"total", format_amount(resource, total)}});
        if (with_borrowed) entry["borrowed"] = format_amount(resource, std::max<Amount>(0, total - quotas[i].nominal));
      }
    }
  }
  return list;
}

Json common_status(const Occupants& occupants, const ClusterQueue* queue, const std::optional<Inactivity>& inactivity,
                   const storage::StoredObject& stored) {
  Conditions conditions;
  conditions.set({.type = "Active",
                  .status = inactivity ? Truth::False : Truth::True,
                  .reason = std::string(inactivity ? inactivity->reason : "Ready"),
                  .message = inactivity ? inactivity->message : "",
                  .since = stored.created_at});
  const bool with_borrowed = stored.key.kind == Kind::ClusterQueue;
  return {{"conditions", manifests::write_conditions(conditions)},
          {"pendingWorkloads", occupants.pending},
          {"reservingWorkloads", occupants.reserving},
          {"admittedWorkloads", occupants.admitted},
          {"flavorsReservation", flavor_list(queue, occupants.reserved, with_borrowed)},
          {"flavorsUsage", flavor_list(queue, occupants.used, with_borrowed)}};
}

Json share_status(const QuotaNode* node, const Configuration& configuration) {
  if (!node || !configuration.fair_sharing()) return Json::object();
  const Share share = node->share();
  const bool boundless = share.weightless || share.value >= static_cast<double>(unlimited);
  return {{"fairSharing", {{"weightedShare", boundless ? unlimited : static_cast<Amount>(std::ceil(share.value))}}}};
}

Json written_ledger(const Period& period, const Ledger& ledger) {
  Json written{{"from", format_time(period.from)}, {"until", format_time(period.until)}};
  for (const auto& [expense, used] : ledger) {
    written["lines"].push_back({{"clusterQueue", expense.by.cluster_queue},
                                {"user", expense.by.user},
                                {"resource", expense.resource},
                                {"amountMicroseconds", used}});
  }
  return written;
}

Json history_status(const UsageHistory& history) {
  Json status{{"consumedResources", Json::object()}};
  if (!history.consumed.empty()) status["consumedResources"] = manifests::write_resources(history.consumed);
  if (history.sampled_at) status["lastUpdate"] = format_time(*history.sampled_at);
  return {{"admissionFairSharingStatus", std::move(status)}};
}

}  // namespace

QueueStatus::QueueStatus(State& state) : state_(state) {
  for (const auto& [id, workload] : state.site().workloads) {
    const WorkloadSnapshot& seen = state.snapshot().of(id);
    count(local_queues_[{.name = workload.spec.queue, .space = workload.name.space}], seen);
    if (const auto* queue = seen.holds_in ? seen.holds_in : seen.waits_in)
      count(cluster_queues_[std::string(queue->name)], seen);
  }
}

Json QueueStatus::of(const storage::StoredObject& stored) {
  if (stored.key.kind == Kind::ClusterQueue) return cluster_queue(stored);
  if (stored.key.kind == Kind::LocalQueue) return local_queue(stored);
  return share_status(lookup(state_.snapshot().forest().cohorts(), stored.key.name.name),
                      state_.objects().configuration);
}

Json QueueStatus::cluster_queue(const storage::StoredObject& stored) {
  const ClusterQueueSnapshot& queue = *state_.snapshot().forest().queue(stored.key.name.name);
  Json status = common_status(of_cluster_queue(queue.name), queue.spec, queue.inactivity, stored);
  status.update(share_status(&queue, state_.objects().configuration));
  return status;
}

Json QueueStatus::local_queue(const storage::StoredObject& stored) {
  const LocalQueueSnapshot& queue = state_.snapshot().local_queues().at(stored.key.name);
  std::optional<Inactivity> inactivity;
  if (queue.spec->stop_policy != StopPolicy::None) {
    inactivity = {.reason = "Stopped", .message = formatted("its stopPolicy is {}", name_of(queue.spec->stop_policy))};
  } else if (!queue.queue) {
    inactivity = {.reason = "ClusterQueueDoesNotExist",
                  .message = formatted("ClusterQueue {} is missing", queue.spec->cluster_queue)};
  } else if (!queue.queue->active()) {
    inactivity = {.reason = "ClusterQueueIsInactive",
                  .message = formatted("ClusterQueue {} is inactive", queue.spec->cluster_queue)};
  }
  Json status =
      common_status(local_queues_[stored.key.name], queue.queue ? queue.queue->spec : nullptr, inactivity, stored);
  if (const auto* history = lookup(state_.site().usage_history, stored.key.name))
    status["fairSharing"] = history_status(*history);
  return status;
}

Json remembered_status(const Site& site, const ObjectKey& key) {
  Json status;
  if (const auto* history = lookup(site.usage_history, key.name); history && key.kind == Kind::LocalQueue) {
    status["fairSharing"] = history_status(*history);
    if (history->sampled_at) status["berth"]["sampledAt"] = format_time(*history->sampled_at);
  }
  if (const auto* memory = lookup(site.queue_memory, key.name.name); memory && key.kind == Kind::ClusterQueue) {
    if (!memory->sticky.empty()) status["berth"]["sticky"] = memory->sticky;
    // As text, since many JSON tools round integers this large.
    for (const ClassId blocked : memory->blocked)
      status["berth"]["blockedClasses"].push_back(cat(static_cast<std::int64_t>(blocked)));
    if (memory->wake_at) status["berth"]["wakeAt"] = format_time(*memory->wake_at);
    if (memory->promises) status["berth"]["promises"] = cat(static_cast<std::int64_t>(*memory->promises));
    for (auto next = site.shares.lower_bound({key.name.name, ""});
         next != site.shares.end() && next->first.cluster_queue == key.name.name; ++next) {
      const auto& [share, average, since] = next->second;
      status["berth"]["shares"].push_back(
          {{"user", next->first.user}, {"share", share}, {"average", average}, {"since", format_time(since)}});
    }
  }
  // The ledgers are the site's, so the first Budget carries them all.
  if (key.kind == Kind::Budget && key.name.name == site.objects.budgets.begin()->first) {
    for (const auto& [period, ledger] : site.ledgers)
      status["berth"]["ledgers"].push_back(written_ledger(period, ledger));
  }
  return status;
}

}  // namespace berth::api
