#include "tools/slurm/node_view.h"

#include "base/host_list.h"
#include "base/text.h"
#include "tools/slurm/syntax/features.h"
#include "tools/slurm/syntax/formats.h"

namespace berth::slurm {

NodeState state_of(const Inventory::Node& node) {
  const bool is_busy = std::ranges::any_of(node.used, [](const auto& each) { return each.second > 0; });
  if (!node.is_ready) return NodeState::Down;
  if (node.is_cordoned) return is_busy ? NodeState::Draining : NodeState::Drained;
  return !is_busy                                                  ? NodeState::Idle
         : share_in(node.used).cpus < share_in(node.capacity).cpus ? NodeState::Mixed
                                                                   : NodeState::Allocated;
}

std::string_view long_name(NodeState state) {
  return std::array{"down", "draining", "drained", "mixed", "allocated", "idle"}.at(static_cast<std::size_t>(state));
}
std::string_view short_name(NodeState state) {
  return std::array{"down", "drng", "drain", "mix", "alloc", "idle"}.at(static_cast<std::size_t>(state));
}

std::string gres_text(const Inventory::Node& node, const Inventory::Amounts& amounts) {
  const std::string* type = lookup(node.labels, std::string(gpu_type_label));
  return or_null(share_in(node.capacity).gpus == 0 ? "" : cat("gpu:", type ? *type + ":" : "", share_in(amounts).gpus));
}

std::vector<const Inventory::Node*> nodes_in_order(const Inventory& inventory) {
  ByName<const Inventory::Node*> by_name;
  Words names;
  for (const Inventory::Node& node : inventory.nodes) by_name[names.emplace_back(node.name)] = &node;
  std::vector<const Inventory::Node*> nodes;
  for (const std::string& name : sorted_hosts(names)) nodes.push_back(by_name[name]);
  return nodes;
}

}  // namespace berth::slurm
