#include "engine/topology/capacity.h"

namespace berth::engine {

Slicing::Slicing(std::vector<Layer> layers, Level leaf_level, bool own_domains)
    : layers_(std::move(layers)), own_domains_(own_domains) {
  if (layers_.empty()) layers_.push_back({.level = leaf_level, .size = 1});
}

std::int64_t Slicing::grain(Level level) const {
  if (level <= this->level()) return 1;
  const auto layer = std::ranges::lower_bound(layers_, level, {}, &Layer::level);
  return layer == layers_.end() ? 1 : layer->size;
}

Slicing Slicing::outermost_only() const { return {{layers_.front()}, level()}; }

Capacity Slicing::with_slices(Capacity capacity, Level level) const {
  const std::int64_t most = level != this->level() || capacity.is_marked ? 0 : own_domains_ ? 1 : unlimited;
  capacity.slices = most == 0 ? 0 : std::min(most, capacity.pods / size());
  capacity.slices_beside_leader = most == 0 ? 0 : std::min(most, capacity.pods_beside_leader / size());
  return capacity;
}

Capacity Slicing::of_parent(Capacities children, Level parent_level) const {
  const std::int64_t unit = grain(parent_level + 1);
  const auto usable = [unit](std::int64_t pods) { return unit == 1 ? pods : pods - pods % unit; };

  Capacity sum;
  std::int64_t least_pods_lost = unlimited;
  std::int64_t least_slices_lost = unlimited;
  for (const Capacity& child : children) {
    sum.pods += usable(child.pods);
    sum.slices += child.slices;
    sum.is_marked = sum.is_marked || child.is_marked;
    if (!child.holds_leader) continue;
    sum.holds_leader = true;
    least_pods_lost = std::min(least_pods_lost, usable(child.pods) - usable(child.pods_beside_leader));
    least_slices_lost = std::min(least_slices_lost, child.slices - child.slices_beside_leader);
  }
  if (sum.holds_leader) {
    sum.pods_beside_leader = sum.pods - least_pods_lost;
    sum.slices_beside_leader = sum.slices - least_slices_lost;
  }
  return parent_level < level() ? sum : with_slices(sum, parent_level);
}

}  // namespace berth::engine
