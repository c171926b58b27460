#pragma once

// Labels, taints and what matches them, with the meaning that they have in Kubernetes.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/enum_names.h"
#include "base/lookup.h"
#include "base/time.h"

namespace berth::engine {

using Labels = ByName<std::string>;

enum class Operator : std::uint8_t { In, NotIn, Exists, DoesNotExist, Gt, Lt };
constexpr auto names_of(Operator) { return named("In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"); }

struct Requirement {
  std::string key;
  Operator test = Operator::In;
  std::vector<std::string> values;

  /// `value` is null where the key is absent.
  [[nodiscard]] bool holds(const std::string* value) const;
  bool operator==(const Requirement&) const = default;
};

struct LabelSelector {
  std::vector<Requirement> requirements;

  [[nodiscard]] bool matches(const Labels& labels) const;

  bool operator==(const LabelSelector&) const = default;
};

struct AffinityTerm {
  std::vector<Requirement> on_labels;
  std::vector<Requirement> on_name;

  bool operator==(const AffinityTerm&) const = default;
};

enum class Effect : std::uint8_t { NoSchedule, NoExecute, PreferNoSchedule };
constexpr auto names_of(Effect) { return named("NoSchedule", "NoExecute", "PreferNoSchedule"); }

struct Taint {
  std::string key;
  std::string value;
  Effect effect = Effect::NoSchedule;

  bool operator==(const Taint&) const = default;
};

/// `berth drain` sets this taint, and no toleration covers it.
inline constexpr std::string_view drain_taint = "berth/drain";

struct Toleration {
  enum class Test : std::uint8_t { Equal, Exists, Gt, Lt };

  std::string key;
  Test test = Test::Equal;
  std::string value;
  std::optional<Effect> effect;
  std::optional<Seconds> lasts;

  [[nodiscard]] bool covers(const Taint& taint) const;
  bool operator==(const Toleration&) const = default;
};
constexpr auto names_of(Toleration::Test) { return named("Equal", "Exists", "Gt", "Lt"); }

using Tolerations = std::vector<Toleration>;

/// Whether the taint keeps away a pod that has these tolerations.
bool bars(const Taint& taint, const Tolerations& tolerations);

/// How long a running pod stays after the taint has come; Seconds::max() if for good.
Seconds patience_with(const Taint& taint, const Tolerations& tolerations);

/// Where a pod may run.
struct NodeFilter {
  Labels selector;
  std::optional<std::vector<AffinityTerm>> affinity;
  Tolerations tolerations;
  /// If the above leave only some nodes, by name or by hostname. Flavors and domains are then chosen for them.
  std::vector<std::string> named_nodes;

  /// Returns false if one key would get two values.
  [[nodiscard]] bool narrow(const Labels& more);
  void tolerate(const Tolerations& more);
  void drop_temporary_tolerations();

  [[nodiscard]] bool accepts_node(const std::string& name, const Labels& labels,
                                  const std::vector<Taint>& taints) const;

  /// Judges only by the keys that the flavor has: its nodes may carry any others.
  [[nodiscard]] bool accepts_flavor_labels(const Labels& labels) const;

  bool operator==(const NodeFilter&) const = default;
};

}  // namespace berth::engine
