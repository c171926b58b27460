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

struct EnvVar {
  std::string name;
  std::string value;
  std::string field;  ///< A field of the pod to take the value from, such as "spec.nodeName".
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
};

}  // namespace berth::engine
