#pragma once

// What a workload wants to run.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/notify.h"
#include "base/quantity.h"
#include "base/time.h"
#include "engine/model/run_policy.h"
#include "engine/model/selectors.h"

namespace berth::engine {

struct ResourceNeeds {
  Resources requests;
  Resources limits;
};

/// A request or a limit of one of the pod's containers, in some unit.
struct ResourceSource {
  std::string container;  ///< Empty for the variable's own.
  bool is_limit = false;
  std::string resource;
  Quantity unit{1};
};

struct ConfigSource {
  std::string config_map;
  std::string key;  ///< If it is empty, each key gives a variable, and the variable's name is their prefix.
  bool is_optional = false;
};

/// One of `value`, `field`, `resource` and `config` gives it.
struct EnvVar {
  std::string name;
  std::string value;
  std::string field;  ///< Of the pod, such as "spec.nodeName".
  std::optional<ResourceSource> resource;
  std::optional<ConfigSource> config;
};

struct Container {
  std::string name;
  std::string image;
  std::vector<std::string> command;
  std::vector<std::string> args;
  std::vector<EnvVar> env;
  std::string working_directory;
  ResourceNeeds resources;
  bool sidecar = false;
  std::vector<Mount> mounts;  ///< The source of an emptyDir is its name.
  std::string pull_policy;
};

struct PodTemplate {
  Labels labels;
  Labels annotations;
  std::vector<Container> init_containers;
  std::vector<Container> containers;
  ResourceNeeds resources;
  Resources overhead;
  NodeFilter filter;
  Seconds grace_period{30};
  std::string priority_class;
  std::string service_account;

  [[nodiscard]] std::vector<const Container*> all_containers() const {
    std::vector<const Container*> all;
    for (const auto* list : {&init_containers, &containers}) {
      for (const Container& each : *list) all.push_back(&each);
    }
    return all;
  }
};

struct SliceLayer {
  std::string level;
  int size = 1;
};

struct TopologyRequest {
  std::string required;
  std::string preferred;
  std::optional<bool> unconstrained;
  std::vector<SliceLayer> layers;  ///< Outermost first.
  std::string group;
  std::optional<SliceLayer> own_domain;  ///< Each slice has its domain to itself. This holds without a Topology too.

  [[nodiscard]] bool names_a_level() const { return !required.empty() || !preferred.empty() || !layers.empty(); }
  [[nodiscard]] bool is_explicit() const { return names_a_level() || unconstrained.has_value(); }
  [[nodiscard]] int slice_size() const { return layers.empty() ? 1 : layers.front().size; }
};

struct PodSet {
  std::string name;
  int count = 1;
  std::optional<int> min_count;
  PodTemplate pod;
  TopologyRequest topology;

  /// Equal for pod sets that no scheduling decision can tell apart, their count aside.
  std::uint64_t signature = 0;
};

/// The bulky part of a workload. It never changes, so workloads that are alike share one, in memory and in the file.
struct Definition {
  std::int64_t id = 0;
  Labels labels;
  Labels annotations;
  std::vector<PodSet> pod_sets;
  std::optional<std::vector<std::string>> allowed_flavors;
  bool gated = false;
  bool exclusive = false;   ///< Each pod has a node to itself.
  bool spread = false;      ///< No two pods of a pod set share a node.
  std::string reservation;  ///< The NodeReservation that it is to run in.
  RunPolicy run;
  std::string title;  ///< These three are as in Job.
  std::string account;
  std::string comment;
  std::string notify;  ///< An address. Empty means its submitter.
  std::vector<Occasion> notify_on;
  std::vector<ConfigSource> needed_config;  ///< What its pods cannot start without.

  /// Whether it keeps others off whole nodes or domains.
  [[nodiscard]] bool excludes_others() const {
    return exclusive ||
           std::ranges::any_of(pod_sets, [](const PodSet& each) { return each.topology.own_domain.has_value(); });
  }
};

}  // namespace berth::engine
