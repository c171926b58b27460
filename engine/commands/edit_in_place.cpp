#include "engine/commands/edit_in_place.h"

namespace berth::engine {
namespace {

bool differs_only_in_quotas(const ClusterQueue& old, ClusterQueue next) {
  static_cast<QuotaOwner&>(next) = old;
  return next == old;
}

/// Which workloads some changes concern.
class Concern {
 public:
  explicit Concern(Snapshot& snapshot) : snapshot_(snapshot), objects_(snapshot.objects()) {}

  /// Call before the change is made. Null stands for a deletion.
  void add(const ObjectKey& key, const Object* next) {
    const std::string& name = key.name.name;
    if (key.kind == Kind::Namespace) namespaces_.insert(name);
    if (key.kind == Kind::ConfigMap) config_maps_.insert(key.name);
    if (key.kind == Kind::WorkloadPriorityClass) priority_classes_.insert(name);
    if (key.kind == Kind::LocalQueue && next) local_queues_.insert(key.name);
    has_nodes_ = has_nodes_ || key.kind == Kind::Node;
    if (const Node* node = std::get_if<Node>(next)) add_node(name, *node);
    const ClusterQueue* queue = std::get_if<ClusterQueue>(next);
    const ClusterQueue* old = queue ? lookup(objects_.cluster_queues, name) : nullptr;
    if (old && !differs_only_in_quotas(*old, *queue)) cluster_queues_.insert(snapshot_.forest().queue(name));
  }

  [[nodiscard]] bool has_nodes() const { return has_nodes_; }

  /// They have to be attached anew.
  [[nodiscard]] std::vector<WorkloadId> in_local_queues() const {
    if (local_queues_.empty()) return {};
    std::set<const LocalQueueSnapshot*> queues;
    for (const Name& name : local_queues_) queues.insert(&snapshot_.local_queues().at(name));
    return snapshot_.find_workloads([&](const WorkloadSnapshot& seen) {
      if (seen.local_queue) return queues.contains(seen.local_queue);
      return local_queues_.contains({.name = seen.workload->spec.queue, .space = seen.workload->name.space});
    });
  }

  [[nodiscard]] std::vector<WorkloadId> others() const {
    std::vector<WorkloadId> ids;
    if (!namespaces_.empty() || !config_maps_.empty() || !priority_classes_.empty() || !cluster_queues_.empty())
      ids = snapshot_.find_workloads([this](const WorkloadSnapshot& seen) { return concerns(seen); });
    if (nodes_.empty()) return ids;
    for (const auto& [uid, holder] : snapshot_.holders()) {
      if (is_on_the_nodes(*holder)) ids.push_back(holder->id);
    }
    std::ranges::sort(ids);
    return ids;
  }

 private:
  /// A label or a cordon makes no difference to the pods that are there.
  void add_node(const std::string& name, const Node& next) {
    const Node* old = lookup(objects_.nodes, name);
    if (old && (old->ready != next.ready || old->taints != next.taints))
      nodes_.insert({name, *lookup(next.labels, hostname_label)});
  }

  [[nodiscard]] bool concerns(const WorkloadSnapshot& seen) const {
    const LocalQueueSnapshot* local = seen.local_queue;
    const auto is_needed = [&](const ConfigSource& source) {
      return config_maps_.contains({.name = source.config_map, .space = seen.workload->name.space});
    };
    return cluster_queues_.contains(seen.holds_in) ||
           (local && (cluster_queues_.contains(local->queue) || namespaces_.contains(local->name->space))) ||
           (!config_maps_.empty() && std::ranges::any_of(seen.demand->definition->needed_config, is_needed)) ||
           (!priority_classes_.empty() && priority_classes_.contains(seen.workload->spec.priority_class));
  }

  [[nodiscard]] bool is_on_the_nodes(const Workload& holder) const {
    const WorkloadStatus& status = holder.status;
    const auto has_host = [this](const PodSetAssignment& pod_set) {
      return pod_set.topology && std::ranges::any_of(pod_set.topology->domains, [this](const DomainAssignment& domain) {
               return nodes_.contains(domain.leaf());
             });
    };
    return !status.run.tolerated_until.empty() || std::ranges::any_of(status.admission->pod_sets, has_host) ||
           std::ranges::any_of(status.run.pods, [this](const Pod& pod) { return nodes_.contains(pod.node); });
  }

  using Names = std::set<std::string, std::less<>>;

  Snapshot& snapshot_;
  const Objects& objects_;
  Names namespaces_;
  Names priority_classes_;
  Names nodes_;  ///< Their names and their hostnames.
  bool has_nodes_ = false;
  std::set<Name> config_maps_;
  std::set<Name> local_queues_;
  std::set<const ClusterQueueSnapshot*> cluster_queues_;
};

/// Each change is judged by itself, which will not do where one bears on another. And adding or deleting takes a quick
/// look at all of the kind, so for many at once a new snapshot is cheaper.
bool are_few_and_apart(const Objects& objects, const SiteEdit& edit) {
  constexpr std::size_t most_added = 16;
  std::size_t added = 0;
  std::set<std::string> new_hosts;
  for (const auto& [name, object] : edit.puts) {
    const ObjectKey key = key_of(name, object);
    if ((key.kind != Kind::Node && key.kind != Kind::ClusterQueue) || objects.find(key)) continue;
    const Node* node = std::get_if<Node>(&object);
    const std::string* host = node ? lookup(node->labels, hostname_label) : nullptr;
    if (++added > most_added || (host && !new_hosts.insert(*host).second)) return false;
  }
  return edit.removals.size() <= most_added &&
         std::ranges::count(edit.removals, Kind::ClusterQueue, &ObjectKey::kind) <= 1 &&
         std::ranges::count(edit.removals, Kind::Node, &ObjectKey::kind) <
             std::max<std::ptrdiff_t>(1, std::ssize(objects.nodes)) &&
         (edit.removals.empty() || edit.puts.empty());
}

}  // namespace

bool can_edit_in_place(Snapshot& snapshot, const SiteEdit& edit) {
  const auto can_go = [&](const ObjectKey& key) { return snapshot.can_replace(key, nullptr); };
  const auto can_be_put = [&](const auto& put) {
    return snapshot.can_replace(key_of(put.first, put.second), &put.second);
  };
  return are_few_and_apart(snapshot.objects(), edit) && std::ranges::all_of(edit.removals, can_go) &&
         std::ranges::all_of(edit.puts, can_be_put);
}

std::vector<WorkloadId> edit_in_place(State& state, SiteEdit& edit) {
  Concern concern(state.snapshot());
  // What is referred to comes first.
  std::ranges::stable_sort(edit.puts, {}, [](const auto& put) { return put.second.index(); });
  for (auto& [name, object] : edit.puts) {
    const ObjectKey key = key_of(name, object);
    concern.add(key, &object);
    state.replace_object(key, std::move(object));
  }
  for (const ObjectKey& key : edit.removals) {
    concern.add(key, nullptr);
    state.replace_object(key, std::nullopt);
  }

  std::vector<WorkloadId> concerned = concern.in_local_queues();
  for (const WorkloadId id : concerned) state.edit(state.workload(id), [](Workload&) {});
  Agenda& agenda = state.agenda();
  for (const WorkloadId id : concern.others()) agenda.changed.push_back(concerned.emplace_back(id));
  // Whether they will ever find nodes may have changed.
  if (concern.has_nodes()) agenda.bound_nothing_with.reset();
  return concerned;
}

}  // namespace berth::engine
