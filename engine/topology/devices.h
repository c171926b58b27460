#pragma once

#include <set>

#include "engine/model/pod.h"
#include "engine/topology/domain_tree.h"

namespace berth::engine {

/// Which GPUs of each node the pods on it have.
class Devices {
 public:
  /// Puts a pod's devices in use (sign 1), or frees them (-1).
  void count(NodeId node, const Pod& pod, int sign) {
    for (const std::string& id : pod.devices) include(used_, {node, id}, sign);
  }

  /// The first that are free: of those that the node names, or else of 0, 1, 2 and so on.
  [[nodiscard]] std::vector<std::string> pick(NodeId id, const Node& node, Amount count) const {
    std::vector<std::string> picked;
    for (std::size_t i = 0; std::ssize(picked) < count && (node.devices.empty() || i < node.devices.size()); ++i) {
      std::string name = node.devices.empty() ? std::to_string(i) : node.devices[i];
      if (!used_.contains({id, name})) picked.push_back(std::move(name));
    }
    return picked;
  }

 private:
  std::set<std::pair<NodeId, std::string>> used_;
};

}  // namespace berth::engine
