#include "engine/snapshot/holders_by_node.h"

namespace berth::engine {
namespace {

constexpr std::size_t spare_entries = 1000;

void for_each_place(const Workload& holder, const auto& visit) {
  for (const AdmissionPtr& admission : holder.reservations()) {
    for (const PodSetAssignment& pod_set : admission->pod_sets) {
      if (!pod_set.topology) continue;
      for (const DomainAssignment& domain : pod_set.topology->domains) visit(domain.leaf());
    }
  }
  for (const Pod& pod : holder.status.run.pods) visit(pod.node);
}

}  // namespace

bool is_on_any(const Workload& holder, const NodeNames& names) {
  bool found = false;
  for_each_place(holder, [&](const auto& name) { found = found || names.contains(name); });
  return found;
}

void HoldersByNode::keep(const std::vector<const Workload*>& holders) {
  for (const Workload* holder : holders) {
    for_each_place(*holder, [&](const auto& name) { entries_.emplace(name, holder->id); });
  }
  limit_ = 2 * entries_.size() + spare_entries;
}

void HoldersByNode::note(const Workload& holder) {
  if (is_kept()) for_each_place(holder, [&](const auto& name) { note(std::string(name), holder.id); });
}

void HoldersByNode::note(const std::string& node, WorkloadId holder) {
  if (is_kept()) entries_.emplace(node, holder);
  if (entries_.size() > limit_) *this = {};
}

std::set<WorkloadId> HoldersByNode::seen_on(const NodeNames& names) const {
  std::set<WorkloadId> ids;
  for (const std::string& name : names) {
    auto entry = entries_.lower_bound({name, WorkloadId{}});
    for (; entry != entries_.end() && entry->first == name; ++entry) ids.insert(entry->second);
  }
  return ids;
}

}  // namespace berth::engine
