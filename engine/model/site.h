#pragma once

// All that is stored and steers a decision.

#include <map>
#include <set>
#include <variant>

#include "base/flat_set.h"
#include "base/kind_words.h"
#include "engine/model/configuration.h"
#include "engine/model/hook.h"
#include "engine/model/objects.h"
#include "engine/model/workload.h"

namespace berth::engine {

/// In the order in which objects are listed: what is referred to comes before what refers to it.
enum class Kind : std::uint8_t {
  Configuration,
  Namespace,
  LimitRange,
  ConfigMap,
  Node,
  Pod,
  Topology,
  ResourceFlavor,
  AdmissionCheck,
  WorkloadPriorityClass,
  PriorityClass,
  Cohort,
  ClusterQueue,
  LocalQueue,
  Budget,
  NodeReservation,
  Hook,
  Workload,
};
constexpr auto names_of(Kind) { return kind_names; }

constexpr bool is_namespaced(Kind kind) {
  return kind == Kind::LimitRange || kind == Kind::ConfigMap || kind == Kind::Pod || kind == Kind::LocalQueue ||
         kind == Kind::Workload;
}

struct ObjectKey {
  Kind kind = Kind::Workload;
  Name name{.space = ""};  ///< Without a namespace if its kind has none.

  /// "ClusterQueue research", "LocalQueue lab/main".
  [[nodiscard]] std::string text() const;
  auto operator<=>(const ObjectKey&) const = default;
};

/// Any object but a workload, in the order of Kind.
using Object = std::variant<Configuration, Namespace, LimitRange, ConfigMap, Node, OutsidePod, Topology, ResourceFlavor,
                            AdmissionCheck, PriorityClass, PodPriorityClass, Cohort, ClusterQueue, LocalQueue, Budget,
                            NodeReservation, Hook>;

inline ObjectKey key_of(const Name& name, const Object& object) {
  return {.kind = static_cast<Kind>(object.index()), .name = name};
}

/// Every object but the workloads.
struct Objects {
  Configuration configuration;
  ByName<Namespace> namespaces;
  std::map<Name, LimitRange> limit_ranges;
  std::map<Name, ConfigMap> config_maps;
  ByName<Node> nodes;
  std::map<Name, OutsidePod> outside_pods;
  ByName<Topology> topologies;
  ByName<ResourceFlavor> flavors;
  ByName<AdmissionCheck> checks;
  ByName<PriorityClass> priority_classes;
  ByName<PodPriorityClass> pod_priority_classes;
  ByName<Cohort> cohorts;
  ByName<ClusterQueue> cluster_queues;
  std::map<Name, LocalQueue> local_queues;
  ByName<Budget> budgets;
  ByName<NodeReservation> node_reservations;
  ByName<Hook> hooks;
  Amount default_pod_memory = 0;  ///< What a pod that asks for no memory takes; the executor sets it.

  void put(const Name& name, Object object);
  void erase(const ObjectKey& key);
  /// A copy. Not for the Configuration.
  [[nodiscard]] std::optional<Object> find(const ObjectKey& key) const;

  /// In words, the objects that refer to a ResourceFlavor, an AdmissionCheck or a Topology.
  [[nodiscard]] std::vector<std::string> users_of(const ObjectKey& key) const;

  [[nodiscard]] bool selects(const ClusterQueue& queue, const std::string& space) const;

  [[nodiscard]] bool has_hook(Hook::When when) const;

  /// The one that a job gets if it names none; null if there is none.
  [[nodiscard]] const std::pair<const std::string, PodPriorityClass>* default_pod_priority_class() const;

  /// Null if it is missing, or another user's.
  [[nodiscard]] const ConfigMap* config_map_for(const Workload& workload, const std::string& name) const;
  /// In words, the first ConfigMap or key without which its pods cannot start.
  [[nodiscard]] std::optional<std::string> missing_config(const Workload& workload) const;

  /// Whether following the parents from this cohort never ends.
  [[nodiscard]] bool leads_into_cycle(std::string_view cohort) const;
};

/// Workloads of one class fail or succeed alike, so one failure sets all of them aside.
enum class ClassId : std::uint64_t {};

/// What a ClusterQueue remembers from round to round.
struct QueueMemory {
  std::string sticky;  ///< The uid of the workload that goes first because it has preempted, or has the promise.
  FlatSet<ClassId> blocked;
  bool needs_quota = false;  ///< All of those lack quota, so free nodes alone help none of them.

  // Set while some of those are blocked by a rule of the site.
  std::optional<Time> wake_at;            ///< When time alone may change the rule's answer.
  std::optional<std::uint64_t> promises;  ///< A digest of those that they must not delay.

  bool operator==(const QueueMemory&) const = default;
};

/// A LocalQueue's decayed usage, for admission fair sharing.
struct UsageHistory {
  Resources consumed;
  std::optional<Time> sampled_at;
};

/// Everything that steers a decision. It is what the store loads; all else in the engine is derived from it.
struct Site {
  Objects objects;
  std::map<WorkloadId, Workload> workloads;  ///< Only the unfinished.
  ByName<QueueMemory> queue_memory;
  std::map<Name, UsageHistory> usage_history;
  std::map<QueueUser, ShareHistory> shares;  ///< In the queues that order their users.
  std::map<Period, Ledger> ledgers;          ///< For the periods of Budgets.
};

}  // namespace berth::engine
