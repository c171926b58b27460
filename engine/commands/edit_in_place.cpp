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
    if (old && !differs_only_in_quotas(*old, *queue)) cluster_queues_.insert(name);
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
    Queues queues;
    for (const std::string& name : cluster_queues_) queues.insert(snapshot_.forest().queue(name));
    if (!namespaces_.empty() || !config_maps_.empty() || !priority_classes_.empty() || !queues.empty())
      ids = snapshot_.find_workloads([&](const WorkloadSnapshot& seen) { return concerns(seen, queues); });
    if (nodes_.empty()) return ids;
    std::ranges::copy(snapshot_.holders_on(nodes_), std::back_inserter(ids));
    if (has_had_trouble_) std::ranges::copy(tolerating(), std::back_inserter(ids));
    std::ranges::sort(ids);
    ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
    return ids;
  }

 private:
  using Names = std::set<std::string, std::less<>>;
  using Queues = std::set<const ClusterQueueSnapshot*>;

  /// A label or a cordon makes no difference to the pods that are there.
  void add_node(const std::string& name, const Node& next) {
    const Node* old = lookup(objects_.nodes, name);
    if (!old || (old->ready == next.ready && old->taints == next.taints)) return;
    nodes_.insert({name, *lookup(next.labels, hostname_label)});
    has_had_trouble_ = has_had_trouble_ || !old->ready || !old->taints.empty();
  }

  /// They remember a node's trouble, also after they have left it.
  [[nodiscard]] std::vector<WorkloadId> tolerating() const {
    std::vector<WorkloadId> ids;
    for (const auto& [uid, holder] : snapshot_.holders()) {
      if (!holder->status.run.tolerated_until.empty()) ids.push_back(holder->id);
    }
    return ids;
  }

  [[nodiscard]] bool concerns(const WorkloadSnapshot& seen, const Queues& queues) const {
    const LocalQueueSnapshot* local = seen.local_queue;
    const auto is_needed = [&](const ConfigSource& source) {
      return config_maps_.contains({.name = source.config_map, .space = seen.workload->name.space});
    };
    return queues.contains(seen.holds_in) ||
           (local && (queues.contains(local->queue) || namespaces_.contains(local->name->space))) ||
           (!config_maps_.empty() && std::ranges::any_of(seen.demand->definition->needed_config, is_needed)) ||
           (!priority_classes_.empty() && priority_classes_.contains(seen.workload->spec.priority_class));
  }

  Snapshot& snapshot_;
  const Objects& objects_;
  Names namespaces_;
  Names priority_classes_;
  NodeNames nodes_;
  bool has_nodes_ = false;
  bool has_had_trouble_ = false;  ///< One of those nodes, before the change.
  std::set<Name> config_maps_;
  std::set<Name> local_queues_;
  Names cluster_queues_;
};

/// Adding, deleting and attaching anew each take a quick look at all of a kind, so for many a new snapshot is cheaper.
bool is_worth_it(Snapshot& snapshot, const SiteEdit& edit) {
  constexpr int most_effort = 16;
  int effort = 0;
  const auto can_follow = [&](const ObjectKey& key, const Object* next) {
    const auto way = snapshot.way_to_follow(key, next);
    const bool is_numbered = key.kind == Kind::Node || key.kind == Kind::ClusterQueue;
    const bool comes_or_goes = !next || (is_numbered && !snapshot.objects().find(key));
    effort += way == Following::ByAttaching ? 4 : comes_or_goes ? 1 : 0;
    return way && effort <= most_effort;
  };
  return std::ranges::all_of(edit.removals, [&](const ObjectKey& key) { return can_follow(key, nullptr); }) &&
         std::ranges::all_of(edit.puts,
                             [&](const auto& put) { return can_follow(key_of(put.first, put.second), &put.second); });
}

}  // namespace

EditedInPlace edit_in_place(State& state, SiteEdit& edit) {
  if (!is_worth_it(state.snapshot(), edit)) return {};
  Concern concern(state.snapshot());
  EditedInPlace done;
  // The way is asked for again, since one change may bear on the next.
  const auto follow = [&](const ObjectKey& key, Object* next) {
    const auto way = state.snapshot().way_to_follow(key, next);
    if (!way) return false;
    if (way == Following::Directly) concern.add(key, next);
    const auto attached = state.replace_object(key, next ? std::optional(std::move(*next)) : std::nullopt, *way);
    done.attached.insert(done.attached.end(), attached.begin(), attached.end());
    return true;
  };
  // What is referred to comes first.
  std::ranges::stable_sort(edit.puts, {}, [](const auto& put) { return put.second.index(); });
  auto put = edit.puts.begin();
  while (put != edit.puts.end() && follow(key_of(put->first, put->second), &put->second)) ++put;
  edit.puts.erase(edit.puts.begin(), put);
  std::erase_if(edit.removals, [&](const ObjectKey& key) { return follow(key, nullptr); });

  done.concerned = concern.in_local_queues();
  for (const WorkloadId id : done.concerned) state.edit(state.workload(id), [](Workload&) {});
  Agenda& agenda = state.agenda();
  for (const WorkloadId id : concern.others()) agenda.changed.push_back(done.concerned.emplace_back(id));
  done.concerned.insert(done.concerned.end(), done.attached.begin(), done.attached.end());
  // Whether they will ever find nodes may have changed.
  if (concern.has_nodes()) agenda.bound_nothing_with.reset();
  return done;
}

}  // namespace berth::engine
