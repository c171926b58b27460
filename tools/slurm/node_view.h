#pragma once

// Nodes and partitions in Slurm's words.

#include "tools/slurm/syntax/layout.h"

namespace berth::slurm {

enum class NodeState : std::uint8_t { Down, Draining, Drained, Mixed, Allocated, Idle };

NodeState state_of(const Inventory::Node& node);
std::string_view long_name(NodeState state);
std::string_view short_name(NodeState state);

/// As in gpu:a100:2.
std::string gres_text(const Inventory::Node& node, const Inventory::Amounts& amounts);

/// With n2 before n10.
std::vector<const Inventory::Node*> nodes_in_order(const Inventory& inventory);

}  // namespace berth::slurm
