#include "engine/lifecycle/node_health.h"

#include "engine/lifecycle/pods.h"
#include "engine/lifecycle/transitions.h"

namespace berth::engine {
namespace {

/// A node that is not ready is as if it had one of these taints, but only a toleration that names it covers that.
Seconds patience_with_outage(const Tolerations& tolerations) {
  Seconds longest{};
  for (const Toleration& each : tolerations) {
    if (each.key == "node.kubernetes.io/not-ready" || each.key == "node.kubernetes.io/unreachable")
      longest = std::max(longest, patience_with({.key = each.key, .effect = Effect::NoExecute}, tolerations));
  }
  return longest;
}

/// Judges nodes for the pods of one workload.
class Examiner {
 public:
  Examiner(State& state, const Workload& workload)
      : fleet_(state.snapshot().fleet()), objects_(state.objects()), workload_(workload) {}

  /// How long a pod that is on the node may stay there: from 0 to Seconds::max().
  [[nodiscard]] Seconds patience(const std::string& name, std::size_t pod_set) const {
    const Node* node = lookup(objects_.nodes, name);
    if (!node) return Seconds(0);
    if (node->ready && node->taints.empty()) return Seconds::max();
    const Tolerations tolerations = filter_of(pod_set).tolerations;
    Seconds least = node->ready ? Seconds::max() : patience_with_outage(tolerations);
    for (const Taint& taint : node->taints) least = std::min(least, patience_with(taint, tolerations));
    return least;
  }

  [[nodiscard]] bool host_is_unhealthy(std::string_view host, std::size_t pod_set) const {
    const auto good = [&](NodeId node) { return takes_more(*fleet_.nodes()[node].node, pod_set); };
    if (std::ranges::any_of(fleet_.nodes_of_host(host), good)) return false;
    bool had_pods = false;
    bool needs_room = false;
    for (const Pod& pod : workload_.status.run.pods) {
      if (leaf_of_path(pod.domain) != host) continue;
      if (pod.live()) return false;
      had_pods = true;
      needs_room = needs_room || pod.state != PodState::Succeeded;
    }
    return needs_room || !had_pods;
  }

 private:
  [[nodiscard]] NodeFilter filter_of(std::size_t pod_set) const {
    return launch_filter(workload_, pod_set, objects_).value_or(NodeFilter());
  }

  [[nodiscard]] bool takes_more(const Node& node, std::size_t pod_set) const {
    if (!node.ready || node.taints.empty()) return node.ready;
    NodeFilter lasting = filter_of(pod_set);
    // Before it starts, a temporary toleration is all that placement asked for.
    if (workload_.status.run.runner != Runner::Nobody) lasting.drop_temporary_tolerations();
    return std::ranges::none_of(node.taints, [&](const Taint& taint) { return bars(taint, lasting.tolerations); });
  }

  const Fleet& fleet_;
  const Objects& objects_;
  const Workload& workload_;
};

/// A time stays for as long as its cause does, so that no pod comes back to the node for another stay.
bool follow_tolerations(State& state, const Workload& workload, const Examiner& examiner) {
  auto times = workload.status.run.tolerated_until;
  std::erase_if(times, [&](const auto& each) {
    return examiner.patience(each.first.second, each.first.first) == Seconds::max();
  });
  for (const Pod& pod : workload.status.run.pods) {
    const Seconds patience =
        pod.live() && !pod.node.empty() ? examiner.patience(pod.node, pod.pod_set) : Seconds::max();
    if (patience == Seconds::max() || patience == Seconds(0)) continue;
    Time& until = times.try_emplace({pod.pod_set, pod.node}, Time::max()).first->second;
    until = std::min(until, state.now() + patience);
  }
  if (times == workload.status.run.tolerated_until) return false;
  state.amend(workload).run.tolerated_until = std::move(times);
  return true;
}

bool displace_pods(State& state, const Workload& workload, const Examiner& examiner, Timer& timer) {
  bool changed = false;
  for (std::size_t i = 0; i < workload.status.run.pods.size(); ++i) {
    const Pod& pod = workload.status.run.pods[i];
    if (!pod.live() || pod.node.empty()) continue;
    const Time* until = lookup(workload.status.run.tolerated_until, std::pair(pod.pod_set, pod.node));
    if (examiner.patience(pod.node, pod.pod_set) > Seconds(0) && (!until || !timer.reached(*until))) continue;
    state.record(workload, EventAction::PodDisplaced, eviction::node_failures,
                 {{"node", pod.node}, {"rank", cat(pod.rank)}});
    stop_pod(state, workload, i);
    changed = true;
  }
  return changed;
}

std::vector<std::string> unhealthy_hosts(const Workload& workload, const Examiner& examiner) {
  std::vector<std::string> hosts;
  const auto& pod_sets = workload.status.admission->pod_sets;
  for (std::size_t i = 0; i < pod_sets.size(); ++i) {
    const auto& topology = pod_sets[i].topology;
    if (!topology || !topology->host_level() || workload.count(i) == 0) continue;
    for (const DomainAssignment& domain : topology->domains) {
      if (contains(hosts, domain.leaf()) || !examiner.host_is_unhealthy(domain.leaf(), i)) continue;
      hosts.emplace_back(domain.leaf());
      if (hosts.size() > 1) return hosts;
    }
  }
  return hosts;
}

}  // namespace

bool check_nodes(State& state, const Workload& workload, Timer& timer) {
  const Examiner examiner(state, workload);
  if (follow_tolerations(state, workload, examiner) || displace_pods(state, workload, examiner, timer)) return true;
  auto hosts = unhealthy_hosts(workload, examiner);
  if (hosts == workload.status.run.unhealthy_nodes) return false;
  state.edit(workload, [&](Workload& edited) {
    if (hosts.size() > 1) {
      return evict(state, edited,
                   {.reason = eviction::node_failures, .message = formatted("nodes {} failed", join(hosts, " and "))});
    }
    edited.status.run.unhealthy_nodes = std::move(hosts);
  });
  return true;
}

}  // namespace berth::engine
