#pragma once

// Keeps two pods from getting one GPU.

#include <set>
#include <unordered_map>
#include <utility>

#include "base/ensure.h"
#include "base/lookup.h"
#include "engine/model/pod.h"
#include "engine/topology/domain_tree.h"

namespace berth::engine {

/// Which GPUs of each node the pods on it have.
class Devices {
 public:
  /// Puts devices in use (sign 1), or frees them (-1).
  void count(NodeId node, const std::vector<Device>& devices, int sign) {
    for (const Device& device : devices) {
      std::multiset<Device>& used = used_[node];
      if (sign > 0) {
        used.insert(device);
      } else {
        const bool was_used = !used.extract(device).empty();
        ensure(was_used, "only a device that is in use is freed");
      }
    }
  }

  /// A node that goes has none in use.
  void renumber_nodes(Renumbering change) {
    for (auto before = std::exchange(used_, {}); !before.empty();) {
      auto entry = before.extract(before.begin());
      if (entry.mapped().empty()) continue;
      change.apply(entry.key());
      used_.insert(std::move(entry));
    }
  }

  /// Adds the first that are free: of those that the node names, or else of 0, 1, 2 and so on.
  void pick(NodeId id, const Node& node, const std::string& resource, Amount count, std::vector<Device>& into) const {
    const Amount enough = std::ssize(into) + count;
    const auto used = used_.find(id);
    const auto take_if_free = [&](const Device& device) {
      if (std::ssize(into) == enough || device.resource != resource) return;
      if (used == used_.end() || !used->second.contains(device)) into.push_back(device);
    };
    std::ranges::for_each(node.devices, take_if_free);
    if (is_mig(resource) || find_by(node.devices, &Device::resource, resource)) return;
    for (int number = 0; std::ssize(into) < enough; ++number) take_if_free({.resource = resource, .id = cat(number)});
  }

 private:
  /// A device is here twice only where a pod that berth did not start claims what a pod of its own has.
  std::unordered_map<NodeId, std::multiset<Device>> used_;
};

}  // namespace berth::engine
