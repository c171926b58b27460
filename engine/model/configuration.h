#pragma once

// The settings of a whole site, with their defaults.

#include <optional>
#include <string>
#include <vector>

#include "base/enum_names.h"
#include "base/quantity.h"
#include "base/time.h"

namespace berth::engine {

enum class FairStrategy : std::uint8_t { LessThanOrEqualToFinalShare, LessThanInitialShare };
constexpr auto names_of(FairStrategy) { return named("LessThanOrEqualToFinalShare", "LessThanInitialShare"); }

struct UsageDecay {
  Duration half_life{};
  Duration sampling_interval = std::chrono::minutes(5);
  ByName<double> resource_weights;
};

struct Transformation {
  std::string input;
  bool replace = false;
  std::string multiply_by;
  Resources outputs;
};

struct ResourceRules {
  std::vector<std::string> excluded_prefixes;
  std::vector<Transformation> transformations;
  bool ignore_undeclared = false;
};

struct WaitForPodsReady {
  Duration timeout = std::chrono::minutes(30);
  Duration recovery_timeout = timeout;  ///< Zero means no limit.
  bool block_admission = false;
  bool requeue_by_eviction_time = true;
  Seconds backoff_base{60};
  Seconds backoff_max{3600};
  std::optional<int> backoff_limit;
};

struct Configuration {
  std::vector<FairStrategy> fair_strategies;  ///< Empty while fair sharing is off.
  std::optional<UsageDecay> admission_fair_sharing;
  ResourceRules resources;
  std::optional<WaitForPodsReady> wait_for_pods_ready = WaitForPodsReady{};
  std::optional<Duration> retain_finished;
  std::optional<Duration> retain_deactivated;
  bool balanced_placement = false;
  bool concurrent_admission = true;

  [[nodiscard]] bool fair_sharing() const { return !fair_strategies.empty(); }
};

}  // namespace berth::engine
