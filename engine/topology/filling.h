#pragma once

// Once the domains that could hold a gang are known, chooses among them.

#include <optional>
#include <vector>

#include "engine/topology/capacity.h"

namespace berth::engine {

/// Best fit keeps a gang in few domains; least free uses up the scraps first.
enum class Style : std::uint8_t { BestFit, LeastFree };

/// What one domain takes, in the unit of the step that gave it.
struct Portion {
  DomainId domain = 0;
  std::int64_t amount = 0;
  bool leader = false;
};

using Portions = std::vector<Portion>;

/// The unit in which a list of domains is filled: their slices, or bundles of so many pods.
struct Unit {
  std::optional<std::int64_t> pods;

  [[nodiscard]] std::int64_t plain(const Capacity& of) const { return pods ? of.pods / *pods : of.slices; }
  [[nodiscard]] std::int64_t beside_leader(const Capacity& of) const {
    return pods ? of.pods_beside_leader / *pods : of.slices_beside_leader;
  }
};

/// Shares a need out among a list of domains, and hands portions down the tree.
class Filler {
 public:
  Filler(const DomainTree& tree, const Slicing& slicing, Capacities capacities, Style style)
      : tree_(tree), slicing_(slicing), capacities_(capacities), style_(style) {}

  [[nodiscard]] std::vector<DomainId> in_plain_order(std::vector<DomainId> domains) const;
  [[nodiscard]] std::vector<DomainId> in_leader_order(std::vector<DomainId> domains) const;

  /// Slices and a leader over domains of which no single one is enough.
  [[nodiscard]] std::optional<Portions> spread_with_leader(std::vector<DomainId> domains, std::int64_t slices) const;

  /// From slices at `level` down to the level of the slices. The children of all chosen domains compete as one list.
  [[nodiscard]] std::optional<Portions> pool_down(Portions chosen, Level level, std::int64_t slices) const;

  /// From slices at `level` to pods on leaves. Each parent's pods stay within it.
  [[nodiscard]] std::optional<Portions> split_down(Portions chosen, Level level) const;

 private:
  using List = std::vector<DomainId>;

  [[nodiscard]] bool fill(const List& list, Unit unit, std::int64_t need, Portions& out) const;
  [[nodiscard]] bool fill_with_leader(List list, Unit unit, std::int64_t need, Portions& out) const;
  [[nodiscard]] bool fill_around(DomainId anchor, List list, Unit unit, std::int64_t need, Portions& out) const;
  [[nodiscard]] std::optional<DomainId> find_anchor(const List& list, Unit unit, std::int64_t need) const;

  const DomainTree& tree_;
  const Slicing& slicing_;
  Capacities capacities_;
  Style style_;
};

}  // namespace berth::engine
