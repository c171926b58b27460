#pragma once

// The words by which a user can name a kind of object.

#include <optional>
#include <string_view>

#include "base/enum_names.h"
#include "base/text.h"

namespace berth {

/// As manifests spell them.
inline constexpr auto kind_names =
    named("Configuration", "Namespace", "LimitRange", "ConfigMap", "Node", "Pod", "Topology", "ResourceFlavor",
          "AdmissionCheck", "WorkloadPriorityClass", "PriorityClass", "Cohort", "ClusterQueue", "LocalQueue", "Budget",
          "NodeReservation", "Hook", "Workload");

/// One of `kind_names`, or Job or JobSet. The word may be in any case, plural or short, and have its group after a dot.
inline std::optional<std::string_view> kind_named(std::string_view word) {
  using Alias = std::pair<std::string_view, std::string_view>;
  constexpr std::array<Alias, 16> aliases{{{"wl", "Workload"},
                                           {"cq", "ClusterQueue"},
                                           {"lq", "LocalQueue"},
                                           {"rf", "ResourceFlavor"},
                                           {"flavor", "ResourceFlavor"},
                                           {"ac", "AdmissionCheck"},
                                           {"ns", "Namespace"},
                                           {"no", "Node"},
                                           {"config", "Configuration"},
                                           {"topologies", "Topology"},
                                           {"pc", "PriorityClass"},
                                           {"cm", "ConfigMap"},
                                           {"limits", "LimitRange"},
                                           {"job", "Job"},
                                           {"reservation", "NodeReservation"},
                                           {"jobset", "JobSet"}}};
  const std::string given = lowercase(word.substr(0, word.find('.')));
  const auto is = [&](std::string_view singular) {
    return given == singular || given == cat(singular, "s") || given == cat(singular, "es");
  };
  for (const auto& [alias, kind] : aliases) {
    if (is(alias)) return kind;
  }
  for (const std::string_view kind : kind_names) {
    if (is(lowercase(kind))) return kind;
  }
  return std::nullopt;
}

}  // namespace berth
