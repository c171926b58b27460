#include "api/metrics/metrics.h"

#include <berth/client.h>

#include <cmath>

#include "api/operations/queue_status.h"
#include "engine/model/timeline.h"

namespace berth::api {

using namespace engine;

namespace {

std::string number_text(double value) {
  std::array<char, 32> text{};
  return std::isinf(value) ? "+Inf" : std::string(text.data(), std::to_chars(text.begin(), text.end(), value).ptr);
}

double whole_units(std::string_view resource, Amount amount) {
  return amount == unlimited ? HUGE_VAL : Quantity::of(resource, amount).to_double();
}

std::string full_metric_name(std::string_view name) { return cat(name.starts_with("berth_") ? "" : "kueue_", name); }

/// The names say what they mean, so the help is the name in words.
std::string metric_heading(std::string_view name, std::string_view type) {
  return formatted("# HELP {} {}\n# TYPE {} {}\n", full_metric_name(name), join(split(name, '_'), " "),
                   full_metric_name(name), type);
}

std::string sample(std::string_view name, const std::string& labels, double value) {
  return formatted("{}{{{}}} {}\n", full_metric_name(name), labels, number_text(value));
}

std::string counters_text(const Counters::All& counters) {
  std::string text;
  for (const auto& [name, all] : counters) {
    const auto bounds = Counters::bounds_of(name);
    text += metric_heading(name, bounds.empty() ? "counter" : "histogram");
    for (const auto& [labels, series] : all) {
      double count = 0;
      for (std::size_t i = 0; i < series.buckets.size(); ++i) {
        count += static_cast<double>(series.buckets[i]);
        text += sample(name + "_bucket",
                       formatted("{},le=\"{}\"", labels, number_text(i < bounds.size() ? bounds[i] : HUGE_VAL)), count);
      }
      text += bounds.empty() ? sample(name, labels, series.sum)
                             : sample(name + "_sum", labels, series.sum) + sample(name + "_count", labels, count);
    }
  }
  return text;
}

using Samples = ByName<ByName<double>>;  ///< By metric, then by labels.

/// Each public method adds one group of gauges.
class Gauges {
 public:
  Gauges(State& state, Samples& samples) : state_(state), snapshot_(state.snapshot()), values_(samples) {}

  void add_workloads() {
    add_unadmitted();
    for (const ClusterQueueSnapshot& queue : snapshot_.forest().queues())
      add_occupants("", metric_labels({{"cluster_queue", queue.name}}), queue);
    for (const auto& [name, queue] : snapshot_.local_queues()) add_occupants("local_queue_", labels_of(name), queue);
  }

  void add_quotas() {
    for (const ClusterQueueSnapshot& queue : snapshot_.forest().queues()) add_queue(queue);
    for (const auto& [name, queue] : snapshot_.local_queues()) add_local_queue(queue);
    for (const auto& [name, cohort] : snapshot_.forest().cohorts()) add_cohort(cohort);
  }

  void add_nodes() {
    Fleet& fleet = snapshot_.fleet();
    for (NodeId id = 0; id < fleet.nodes().size(); ++id) {
      const auto& [name, node] = fleet.nodes()[id];
      const std::string labels = metric_labels({{"node", *name}});
      add("berth_node_ready", labels, node->ready);
      add("berth_node_cordoned", labels, node->unschedulable);
      for (const auto& [resource, amount] : node->allocatable) {
        if (!is_device(resource)) continue;
        const Amount free = fleet.node_room(Occupancy::AsItIs).free(id, snapshot_.resources().id(resource));
        add("berth_node_free_devices", metric_labels({{"node", *name}, {"resource", resource}}),
            std::max<Amount>(0, free));
      }
    }
  }

 private:
  void add(std::string_view name, const std::string& labels, auto value) {
    values_[std::string(name)][labels] += static_cast<double>(value);
  }

  static std::string in_pair(const std::string& labels, std::string_view flavor, std::string_view resource) {
    return formatted("{},{}", labels, metric_labels({{"flavor", flavor}, {"resource", resource}}));
  }

  void add_occupants(std::string_view prefix, const std::string& labels, const auto& queue) {
    const Headcount& heads = queue.headcount;
    add(cat(prefix, "pending_workloads"), labels + R"(,status="active")", heads.pending - parked_[&queue]);
    add(cat(prefix, "pending_workloads"), labels + R"(,status="inadmissible")", parked_[&queue]);
    add(cat(prefix, "reserving_active_workloads"), labels, heads.reserving);
    add(cat(prefix, "admitted_active_workloads"), labels, heads.admitted);
  }

  void add_usage(std::string_view name, const std::string& labels, const Holdings::Usage& usage) {
    for (const auto& [pair, amount] : usage)
      add(name, in_pair(labels, pair.first, pair.second), whole_units(pair.second, amount));
  }

  void add_lineage(std::string_view name, const std::string& labels, const QuotaNode& node) {
    add(name,
        formatted("{},{}", labels,
                  metric_labels({{"parent_cohort", node.parent ? node.parent->name : ""},
                                 {"root_cohort", node.tree->root ? node.tree->root->name : ""}})),
        1);
  }

  void add_share(std::string_view name, const std::string& labels, const QuotaNode& node) {
    if (state_.objects().configuration.fair_sharing())
      add(name, labels, node.share().weightless ? HUGE_VAL : node.share().value);
  }

  void add_queue(const ClusterQueueSnapshot& queue) {
    const std::string alone = metric_labels({{"cluster_queue", queue.name}});
    const std::string labels = formatted("{},{}", metric_labels({{"cohort", queue.spec->parent}}), alone);
    const Holdings holdings = holdings_of(snapshot_, queue);
    add_lineage("cluster_queue_info", alone, queue);
    add_share("cluster_queue_weighted_share", labels, queue);
    for (const std::string_view status : {"pending", "active", "terminating"}) {
      add("cluster_queue_status", formatted("{},status=\"{}\"", alone, status),
          status == (queue.active() ? "active" : "pending"));
    }
    for (PairId pair = 0; pair < queue.cells.size(); ++pair) {
      const QuotaCell& cell = queue.cells[pair];
      if (!cell.declared) continue;
      const std::string& resource = snapshot_.resources().name(queue.tree->pairs[pair].resource);
      const std::string own = in_pair(labels, queue.tree->pairs[pair].flavor, resource);
      add("cluster_queue_nominal_quota", own, whole_units(resource, cell.nominal));
      add("cluster_queue_borrowing_limit", own, whole_units(resource, cell.borrowing_limit.value_or(unlimited)));
      add("cluster_queue_lending_limit", own, whole_units(resource, cell.lending_limit.value_or(unlimited)));
      add("cluster_queue_resource_reservation", own, 0);
      add("cluster_queue_resource_usage", own, 0);
    }
    add_usage("cluster_queue_resource_reservation", labels, holdings.reserved);
    add_usage("cluster_queue_resource_usage", labels, holdings.used);
    for (const QuotaNode* cohort = queue.parent; cohort; cohort = cohort->parent) {
      const std::string above = metric_labels({{"cohort", cohort->name}});
      add_usage("cohort_subtree_resource_reservations", above, holdings.reserved);
      add("cohort_subtree_admitted_active_workloads", above, queue.headcount.admitted);
    }
  }

  static std::string labels_of(const Name& queue) {
    return metric_labels({{"name", queue.name}, {"namespace", queue.space}});
  }

  void add_local_queue(const LocalQueueSnapshot& queue) {
    const std::string labels = labels_of(*queue.name);
    const Holdings holdings = holdings_of(snapshot_, queue);
    add_usage("local_queue_resource_reservation", labels, holdings.reserved);
    add_usage("local_queue_resource_usage", labels, holdings.used);
    const bool active = queue.spec->stop_policy == StopPolicy::None && queue.queue && queue.queue->active();
    for (const std::string_view truth : names_of(Truth{}))
      add("local_queue_status", formatted("{},active=\"{}\"", labels, truth), truth == (active ? "True" : "False"));
    if (queue.tracked)
      add("local_queue_admission_fair_sharing_usage",
          formatted("{},{}", labels, metric_labels({{"cluster_queue", queue.queue->name}})), queue.usage);
  }

  void add_cohort(const CohortSnapshot& cohort) {
    const std::string labels = metric_labels({{"cohort", cohort.name}});
    add_lineage("cohort_info", labels, cohort);
    add_share("cohort_weighted_share", labels, cohort);
    for (PairId pair = 0; pair < cohort.cells.size(); ++pair) {
      const std::string& resource = snapshot_.resources().name(cohort.tree->pairs[pair].resource);
      if (!cohort.cells[pair].declared) continue;
      add("cohort_subtree_quota", in_pair(labels, cohort.tree->pairs[pair].flavor, resource),
          whole_units(resource, cohort.cells[pair].total));
    }
  }

  /// Added up by pointer first, since there can be very many.
  void add_unadmitted() {
    std::map<std::tuple<const LocalQueueSnapshot*, bool, std::string_view>, std::int64_t> counts;
    std::map<std::pair<const ClusterQueueSnapshot*, ResourceId>, Amount> wanted;
    for (const auto& [id, workload] : state_.site().workloads) {
      const WorkloadSnapshot& seen = snapshot_.of(id);
      if (workload.admitted() || !seen.local_queue) continue;
      if (seen.waits_in && !seen.holds_in &&
          (seen.waits_in->waiting.is_parked(seen) || workload.status.history.requeue_at)) {
        ++parked_[seen.waits_in];
        ++parked_[seen.local_queue];
      }
      ++counts[{seen.local_queue, workload.holds_quota(), workload.reason()}];
      for (std::size_t i = 0; i < workload.pod_sets().size() && seen.waits_in; ++i) {
        for (const auto& [resource, amount] : seen.demand->pod_sets[i].quota) {
          Amount& sum = wanted[{seen.waits_in, resource}];
          sum = plus(sum, times(amount, workload.count(i)));
        }
      }
    }
    for (const auto& [key, count] : counts) {
      const auto& [queue, holds, reason] = key;
      const std::string labels = metric_labels({{"cluster_queue", queue->spec->cluster_queue},
                                                {"reason", holds ? reason : "NoReservation"},
                                                {"underlying_cause", holds ? "" : reason}});
      add("unadmitted_workloads", labels, count);
      add("local_queue_unadmitted_workloads", formatted("{},{}", labels_of(*queue->name), labels), count);
    }
    for (const auto& [key, amount] : wanted) {
      const std::string& resource = snapshot_.resources().name(key.second);
      add("cluster_queue_resource_pending", metric_labels({{"cluster_queue", key.first->name}, {"resource", resource}}),
          whole_units(resource, amount));
    }
  }

  State& state_;
  Snapshot& snapshot_;
  std::unordered_map<const void*, std::int64_t> parked_;  ///< By queue, of either kind.
  Samples& values_;
};

}  // namespace

std::string metrics_text(SiteStore& store, Counters& counters, std::optional<Time> backed_up_at) {
  Samples gauges;
  // One by one, so that a step can come in between.
  for (const auto add : {&Gauges::add_workloads, &Gauges::add_quotas, &Gauges::add_nodes})
    store.visit_state([&](State& state) { (Gauges(state, gauges).*add)(); });
  store.visit_state([&](State& state) { counters.forget_deleted(state); });
  gauges["berth_build_info"][metric_labels({{"version", version()}})] = 1;
  if (backed_up_at)
    gauges["berth_last_backup_age_seconds"][""] = std::max(0.0, in_seconds(store.now() - *backed_up_at));

  std::string text;
  for (const auto& [name, samples] : gauges) {
    text += metric_heading(name, "gauge");
    for (const auto& [labels, value] : samples) text += sample(name, labels, value);
  }
  return text + counters_text(counters.all());
}

}  // namespace berth::api
