#include "engine/lifecycle/node_health.h"

#include "engine/lifecycle/pods.h"
#include "engine/lifecycle/transitions.h"

namespace berth::engine {
namespace {

enum class Health : std::uint8_t {
  Good,
  Closed,  ///< Pods that are on it run on, but no more may come.
  Failed,
};

/// Judges nodes for the pods of one workload.
class Examiner {
 public:
  Examiner(State& state, const Workload& workload)
      : fleet_(state.snapshot().fleet()), objects_(state.objects()), workload_(workload) {}

  [[nodiscard]] Health of_node(const Node* node, std::size_t pod_set) const {
    if (!node || !node->ready) return Health::Failed;
    if (node->taints.empty()) return Health::Good;
    const NodeFilter filter = launch_filter(workload_, pod_set, objects_).value_or(NodeFilter());
    NodeFilter lasting = filter;
    // Before it starts, a temporary toleration is all that placement asked for.
    if (workload_.status.run.runner != Runner::Nobody) lasting.drop_temporary_tolerations();
    Health health = Health::Good;
    for (const Taint& taint : node->taints) {
      if (taint.effect == Effect::NoExecute && bars(taint, filter.tolerations)) return Health::Failed;
      if (bars(taint, lasting.tolerations)) health = Health::Closed;
    }
    return health;
  }

  [[nodiscard]] bool host_is_unhealthy(std::string_view host, std::size_t pod_set) const {
    const auto good = [&](NodeId node) { return of_node(fleet_.nodes()[node].node, pod_set) == Health::Good; };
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
  const Fleet& fleet_;
  const Objects& objects_;
  const Workload& workload_;
};

bool displace_pods(State& state, const Workload& workload, const Examiner& examiner) {
  bool changed = false;
  for (std::size_t i = 0; i < workload.status.run.pods.size(); ++i) {
    const Pod& pod = workload.status.run.pods[i];
    if (!pod.live() || pod.node.empty()) continue;
    if (examiner.of_node(lookup(state.objects().nodes, pod.node), pod.pod_set) != Health::Failed) continue;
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

bool check_nodes(State& state, const Workload& workload) {
  const Examiner examiner(state, workload);
  if (displace_pods(state, workload, examiner)) return true;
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
