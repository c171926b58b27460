#include "engine/topology/node_index.h"
#include <utility>

namespace berth::engine {

double nearness(const Room& room, NodeId node, const Request& pod) {
  double least = 1;
  for (const auto& [resource, amount] : pod)
    least = std::min(least, static_cast<double>(room.free(node, resource)) / static_cast<double>(amount));
  return least;
}

NodeIndex::NodeIndex(std::span<const NamedNode> nodes, const Room& room, const Room& emptied, PodShape shape)
    : nodes_(nodes), room_(&room), emptied_(&emptied), shape_(std::move(shape)), entries_(nodes.size()) {
  refresh_all();
}

void NodeIndex::refresh(NodeId node) {
  const auto& [name, described] = nodes_[node];
  Entry now{.is_eligible = described->usable() && !(shape_.closed && shape_.closed->is_closed[node]) &&
                           emptied_->fit(node, shape_.request) > 0 &&
                           shape_.filter.accepts_node(*name, described->labels, described->taints)};
  if (now.is_eligible) now.fit = room_->fit(node, shape_.request);
  if (now.is_eligible && nearest_) now.distance = -nearness(*room_, node, shape_.request);

  const Entry before = std::exchange(entries_[node], now);
  if (before.fit != now.fit) {
    tightest_.erase({before.fit, node});
    if (now.fit > 0) tightest_.emplace_hint(tightest_.end(), now.fit, node);
  }
  if (nearest_ && (before.is_eligible != now.is_eligible || before.distance != now.distance)) {
    nearest_->erase({before.distance, node});
    if (now.is_eligible) nearest_->emplace(now.distance, node);
  }
}

void NodeIndex::refresh_all() {
  version_ = room_->mark();
  for (NodeId node = 0; node < nodes_.size(); ++node) refresh(node);
}

void NodeIndex::catch_up() {
  const auto journal = room_->changed_since(version_);
  if (!journal) return refresh_all();
  version_ = room_->mark();
  for (const NodeId node : *journal) refresh(node);
}

void NodeIndex::take_over(const PodShape& shape) {
  shape_.request = shape.request;
  nearest_.reset();
}

const NodeIndex::Nearest& NodeIndex::nearest() {
  if (nearest_) return *nearest_;
  Nearest& all = nearest_.emplace();
  for (NodeId node = 0; node < nodes_.size(); ++node) {
    if (!entries_[node].is_eligible) continue;
    entries_[node].distance = -nearness(*room_, node, shape_.request);
    all.emplace_hint(all.end(), entries_[node].distance, node);
  }
  return all;
}

NodeIndex& NodeIndexes::of(const PodShape& shape) {
  constexpr std::size_t most = 32;
  const auto can_be_reused = [&](const NodeIndex& index) {
    const Request& its = index.shape().request;
    return index.shape().may_use_the_same_nodes(shape) && kinds_emptied_.fit_alike(its, shape.request) &&
           kinds_.fit_alike(its, shape.request);
  };
  const auto own = std::ranges::find(indexes_, shape, &NodeIndex::shape);
  const auto kept =
      own != indexes_.end() || indexes_.size() < few_indexes ? own : std::ranges::find_if(indexes_, can_be_reused);
  if (kept == indexes_.end()) {
    if (indexes_.size() == most) indexes_.pop_back();
    return indexes_.emplace_front(nodes_, room_, emptied_, shape);
  }
  indexes_.splice(indexes_.begin(), indexes_, kept);
  kept->catch_up();
  if (kept != own) kept->take_over(shape);
  return *kept;
}

}  // namespace berth::engine
