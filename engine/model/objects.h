#pragma once

// The objects that describe a site, as their authors wrote them. A Site holds them by name.

#include <optional>
#include <string>
#include <vector>

#include "base/quantity.h"
#include "base/time.h"
#include "engine/model/device.h"
#include "engine/model/selectors.h"
#include "engine/model/site_rules.h"

namespace berth::engine {

inline constexpr std::string_view hostname_label = "kubernetes.io/hostname";

struct Namespace {
  Labels labels;
};

/// Variables for the pods of its namespace.
struct ConfigMap {
  Labels data;
  std::string owner;  ///< Only this user's jobs read it. Empty if it is an admin's, and for everybody.
};

/// Defaults and bounds for the pods of one namespace's manifests.
struct LimitRange {
  struct Bounds {
    bool is_for_pod = false;  ///< And not for each container.
    Resources least;
    Resources most;
  };

  Resources default_requests;
  Resources default_limits;
  std::vector<Bounds> bounds;
};

struct Node {
  Labels labels;
  std::vector<Taint> taints;
  Amounts allocatable;
  bool ready = false;
  bool unschedulable = false;
  std::vector<Device> devices;  ///< GPUs of a kind that is not listed are 0, 1, 2 and so on.
  std::string cpuset;           ///< The cores that its pods are kept to, as in "0-7,16-23".

  [[nodiscard]] bool usable() const { return ready && !unschedulable; }
};

/// A Pod object: something that berth did not start, which takes room on a node but no quota.
struct OutsidePod {
  std::string node;  ///< Empty if it takes no room.
  Amounts request;
  std::vector<Device> devices;
};

struct Topology {
  std::vector<std::string> levels;

  [[nodiscard]] bool host_level() const { return levels.back() == hostname_label; }

  /// The levels that an assignment names: a hostname is enough to find a host.
  [[nodiscard]] std::vector<std::string> listed_levels() const {
    return host_level() ? std::vector{levels.back()} : levels;
  }
};

struct ResourceFlavor {
  Labels node_labels;
  std::vector<Taint> node_taints;
  Tolerations tolerations;
  std::string topology;
};

struct AdmissionCheck {
  std::string controller;
  bool active = false;
  std::vector<std::string> command;  ///< The program that gives the verdict, if the server is to run one.
  Duration timeout = std::chrono::minutes(10);
};

struct PriorityClass {
  int value = 0;
};

/// Kubernetes' own kind of priority class, which a pod template names.
struct PodPriorityClass : PriorityClass {
  bool is_default = false;
};

struct Quota {
  Amount nominal = 0;
  std::optional<Amount> borrowing_limit;
  std::optional<Amount> lending_limit;

  bool operator==(const Quota&) const = default;
};

struct ResourceGroup {
  struct Flavor {
    std::string name;
    std::vector<Quota> quotas;  ///< One for each of `resources`.

    bool operator==(const Flavor&) const = default;
  };

  std::vector<std::string> resources;
  std::vector<Flavor> flavors;

  bool operator==(const ResourceGroup&) const = default;
};

/// What a ClusterQueue and a Cohort have in common.
struct QuotaOwner {
  std::string parent;
  std::vector<ResourceGroup> groups;
  double weight = 1;

  bool operator==(const QuotaOwner&) const = default;
};

struct Cohort : QuotaOwner {};

enum class StopPolicy : std::uint8_t { None, Hold, HoldAndDrain };
constexpr auto names_of(StopPolicy) { return named("None", "Hold", "HoldAndDrain"); }

enum class QueueingStrategy : std::uint8_t { BestEffortFIFO, StrictFIFO, Backfill };
constexpr auto names_of(QueueingStrategy) { return named("BestEffortFIFO", "StrictFIFO", "Backfill"); }

enum class PreemptionPolicy : std::uint8_t { Never, LowerPriority, LowerOrNewerEqualPriority, Any };
constexpr auto names_of(PreemptionPolicy) {
  return named("Never", "LowerPriority", "LowerOrNewerEqualPriority", "Any");
}

struct Preemption {
  PreemptionPolicy within_queue = PreemptionPolicy::Never;
  PreemptionPolicy reclaim = PreemptionPolicy::Never;
  bool while_borrowing = false;
  std::optional<int> max_priority_while_borrowing;
  Seconds minimum_run{};  ///< Before which none of this queue's holders is preempted.

  [[nodiscard]] bool never() const {
    return within_queue == PreemptionPolicy::Never && reclaim == PreemptionPolicy::Never;
  }

  bool operator==(const Preemption&) const = default;
};

struct Fungibility {
  bool stop_when_borrowing = true;
  bool stop_when_preempting = false;
  bool prefer_preemption = false;

  bool operator==(const Fungibility&) const = default;
};

struct CheckRule {
  std::string name;
  std::vector<std::string> on_flavors;  ///< Empty means all.

  bool operator==(const CheckRule&) const = default;
};

struct OptionRule {
  std::string name;
  std::vector<std::string> flavors;
  Seconds create_delay{};
  std::optional<Seconds> delete_delay;

  bool operator==(const OptionRule&) const = default;
};

/// Concurrent admission.
struct OptionPolicy {
  std::vector<OptionRule> options;  ///< Best first.
  bool migrate = false;
  std::string target;  ///< The worst option worth moving to; empty means any.

  bool operator==(const OptionPolicy&) const = default;
};

inline constexpr Seconds default_maximum_grace = std::chrono::hours(1);

/// Whom the promise of a Backfill queue binds.
enum class PromiseScope : std::uint8_t { Queue, Site };
constexpr auto names_of(PromiseScope) { return named("Queue", "Site"); }

struct ClusterQueue : QuotaOwner {
  std::optional<LabelSelector> namespace_selector;  ///< Absent selects nothing.
  QueueingStrategy strategy = QueueingStrategy::BestEffortFIFO;
  Fungibility fungibility;
  Preemption preemption;
  std::vector<CheckRule> checks;
  StopPolicy stop_policy = StopPolicy::None;
  bool order_by_usage = false;
  std::optional<OptionPolicy> option_policy;
  std::optional<Seconds> default_time_limit;
  std::optional<Seconds> maximum_time_limit;
  Seconds maximum_grace = default_maximum_grace;
  std::optional<bool> requeue_on_eviction;  ///< For the workloads that do not say.
  std::optional<Quantity> default_memory_per_cpu;
  std::optional<PerUser> per_user;
  PromiseScope promise_scope = PromiseScope::Queue;

  [[nodiscard]] bool covers(std::string_view resource) const {
    return std::ranges::any_of(groups, [&](const ResourceGroup& group) { return contains(group.resources, resource); });
  }
  [[nodiscard]] bool orders_users() const { return per_user && per_user->least_usage; }

  [[nodiscard]] std::vector<std::string> flavor_names() const {
    std::vector<std::string> names;
    for (const ResourceGroup& group : groups) {
      for (const auto& flavor : group.flavors) names.push_back(flavor.name);
    }
    return names;
  }

  bool operator==(const ClusterQueue&) const = default;
};

/// The longest grace period that a pod gets. The queue may be null.
inline Seconds maximum_grace_in(const ClusterQueue* queue) {
  return queue ? queue->maximum_grace : default_maximum_grace;
}

struct LocalQueue {
  std::string cluster_queue;
  StopPolicy stop_policy = StopPolicy::None;
  double weight = 1;
  bool is_default = false;  ///< Of its namespace, by the annotation berth/default.
};

}  // namespace berth::engine
