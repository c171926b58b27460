#pragma once

// Chooses among the flavors of one resource group.

#include <optional>
#include <span>
#include <vector>

#include "engine/flavors/flavor_assigner.h"

namespace berth::engine {

/// From worst to best.
enum class Grade : std::uint8_t { Impossible, NoVictims, Preempt, Reclaim, Fit };

struct Rating {
  Grade grade = Grade::Fit;
  int level = 0;
};

/// What some pod sets that go together ask of one resource group.
struct ScanRequest {
  std::span<const std::size_t> pod_sets;
  const GroupSnapshot& group;
  const Request& amounts;
  const Usage& taken;  ///< By the workload's earlier pod sets.
  std::size_t start = 0;
};

struct ScanResult {
  std::optional<std::size_t> flavor;
  std::vector<Rating> ratings;  ///< For each resource of the group.
  bool stopped_early = false;
  Obstacle obstacle = Obstacle::NoMatchingFlavor;  ///< If there is no flavor.
};

/// Goes through the group's flavors in order, until the queue's fungibility policy is content with one.
ScanResult scan_flavors(const Attempt& attempt, const ScanRequest& request);

}  // namespace berth::engine
