#include "api/operations/queue_status.h"

#include <cmath>
#include <nlohmann/json.hpp>

#include "manifests/status.h"

namespace berth::api {

using namespace engine;

namespace {

Holdings::Usage charge_of(const Workload& workload, const std::vector<AdmissionPtr>& reservations) {
  Holdings::Usage most;
  for (const AdmissionPtr& admission : reservations) {
    Holdings::Usage own;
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

void count(Holdings& holdings, const Workload& holder) {
  const auto add = [](Holdings::Usage& sum, const Holdings::Usage& more) {
    for (const auto& [pair, amount] : more) sum[pair] = plus(sum[pair], amount);
  };
  add(holdings.reserved, charge_of(holder, holder.reservations()));
  if (holder.admitted()) add(holdings.used, charge_of(holder, {holder.status.admission}));
}

Json flavor_list(const ClusterQueue* queue, const Holdings::Usage& usage, bool with_borrowed) {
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

Json common_status(const Headcount& heads, const Holdings& holdings, const ClusterQueue* queue,
                   const std::optional<Inactivity>& inactivity, const storage::StoredObject& stored) {
  Conditions conditions;
  conditions.set({.type = "Active",
                  .status = inactivity ? Truth::False : Truth::True,
                  .reason = std::string(inactivity ? inactivity->reason : "Ready"),
                  .message = inactivity ? inactivity->message : "",
                  .since = stored.created_at});
  const bool with_borrowed = stored.key.kind == Kind::ClusterQueue;
  return {{"conditions", manifests::write_conditions(conditions)},
          {"pendingWorkloads", heads.pending},
          {"reservingWorkloads", heads.reserving},
          {"admittedWorkloads", heads.admitted},
          {"flavorsReservation", flavor_list(queue, holdings.reserved, with_borrowed)},
          {"flavorsUsage", flavor_list(queue, holdings.used, with_borrowed)}};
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

Json local_queue_status(State& state, const LocalQueueSnapshot& queue, const storage::StoredObject& stored) {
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
  Json status = common_status(queue.headcount, holdings_of(state.snapshot(), queue),
                              queue.queue ? queue.queue->spec : nullptr, inactivity, stored);
  if (const auto* history = lookup(state.site().usage_history, stored.key.name))
    status["fairSharing"] = history_status(*history);
  return status;
}

}  // namespace

Holdings holdings_of(Snapshot& snapshot, const ClusterQueueSnapshot& queue) {
  Holdings holdings;
  const Headcount& heads = queue.headcount;
  if (heads.admitted < heads.reserving || heads.with_options > 0) {
    for (const WorkloadSnapshot* holder : queue.holders) count(holdings, *holder->workload);
    return holdings;
  }
  for (PairId pair = 0; pair < queue.cells.size(); ++pair) {
    const auto& [resource, flavor] = queue.tree->pairs[pair];
    if (queue.cells[pair].used > 0)
      holdings.reserved[{std::string(flavor), snapshot.resources().name(resource)}] = saturate(queue.cells[pair].used);
  }
  holdings.used = holdings.reserved;
  return holdings;
}

Holdings holdings_of(Snapshot& snapshot, const LocalQueueSnapshot& queue) {
  Holdings holdings;
  if (queue.headcount.reserving == 0) return holdings;
  if (queue.held_elsewhere > 0) {
    for (const auto& [uid, holder] : snapshot.holders()) {
      if (snapshot.of(holder->id).local_queue == &queue) count(holdings, *holder);
    }
    return holdings;
  }
  if (queue.headcount.reserving == queue.queue->headcount.reserving) return holdings_of(snapshot, *queue.queue);
  for (const WorkloadSnapshot* holder : queue.queue->holders) {
    if (holder->local_queue == &queue) count(holdings, *holder->workload);
  }
  return holdings;
}

Json queue_status(State& state, const storage::StoredObject& stored) {
  Snapshot& snapshot = state.snapshot();
  const auto& [kind, name] = stored.key;
  if (kind == Kind::Cohort)
    return share_status(lookup(snapshot.forest().cohorts(), name.name), snapshot.configuration());
  if (kind == Kind::LocalQueue) {
    const LocalQueueSnapshot* local = lookup(snapshot.local_queues(), name);
    return local ? local_queue_status(state, *local, stored) : Json();
  }
  const ClusterQueueSnapshot* queue = snapshot.forest().queue(name.name);
  if (!queue) return nullptr;
  Json status = common_status(queue->headcount, holdings_of(snapshot, *queue), queue->spec, queue->inactivity, stored);
  status.update(share_status(queue, snapshot.configuration()));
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
    if (memory->needs_quota) status["berth"]["needsQuota"] = true;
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
