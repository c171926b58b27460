#pragma once

// What a workload has been given: flavors, amounts and domains.

#include <algorithm>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/text.h"
#include "engine/model/objects.h"

namespace berth::engine {

/// Joins the label values of a domain, widest first. A label value cannot contain it.
inline constexpr char path_separator = '/';

inline std::string_view leaf_of_path(std::string_view path) { return path.substr(path.rfind(path_separator) + 1); }

struct DomainAssignment {
  std::string path;  ///< In full where it is known; an import names only the hostname of a host.
  int count = 0;

  [[nodiscard]] std::string_view leaf() const { return leaf_of_path(path); }
  bool operator==(const DomainAssignment&) const = default;
};

struct TopologyAssignment {
  std::vector<std::string> levels;        ///< The keys that a pod's node selector uses.
  std::vector<std::string> path_levels;   ///< The keys of a full path.
  std::vector<DomainAssignment> domains;  ///< In rank order.

  [[nodiscard]] bool host_level() const { return levels.back() == hostname_label; }

  /// The values for `levels`.
  [[nodiscard]] std::vector<std::string> values(const DomainAssignment& domain) const {
    auto all = split(domain.path, path_separator);
    all.erase(all.begin(), all.end() - std::ssize(levels));
    return all;
  }

  bool operator==(const TopologyAssignment&) const = default;
};

struct ResourceAssignment {
  std::string resource;
  std::string flavor;
  Amount amount = 0;

  bool operator==(const ResourceAssignment&) const = default;
};

struct PodSetAssignment {
  std::string name;
  int count = 0;
  std::vector<ResourceAssignment> resources;  ///< In order of resource name.
  std::optional<TopologyAssignment> topology;

  /// Each once.
  [[nodiscard]] std::vector<std::string> flavors() const {
    std::vector<std::string> names;
    for (const ResourceAssignment& each : resources) {
      if (!contains(names, each.flavor)) names.push_back(each.flavor);
    }
    return names;
  }

  bool operator==(const PodSetAssignment&) const = default;
};

/// One reservation of quota. A workload numbers them from 1.
struct Admission {
  int attempt = 0;
  std::string cluster_queue;
  std::string option;
  Time held_from;
  std::vector<PodSetAssignment> pod_sets;  ///< In the order of the workload's pod sets.

  /// Each once.
  [[nodiscard]] std::vector<std::string> flavors() const {
    std::vector<std::string> names;
    for (const PodSetAssignment& pod_set : pod_sets) {
      for (const ResourceAssignment& each : pod_set.resources) {
        if (!contains(names, each.flavor)) names.push_back(each.flavor);
      }
    }
    return names;
  }
};

using AdmissionPtr = std::shared_ptr<const Admission>;

/// Whether some of its pods are assigned to one of these hosts.
inline bool uses_any(const PodSetAssignment& pod_set, const std::vector<std::string>& hosts) {
  return pod_set.topology && pod_set.topology->host_level() &&
         std::ranges::any_of(pod_set.topology->domains, [&](const auto& each) { return contains(hosts, each.leaf()); });
}

}  // namespace berth::engine
