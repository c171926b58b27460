#pragma once

// Rounds compare numbers, and not names.

#include <cstdint>
#include <deque>
#include <string>

#include "base/quantity.h"
#include "engine/model/tally.h"

namespace berth::engine {

using ResourceId = std::uint32_t;
using Request = Tally<ResourceId>;

/// Dense ids for the names of resources, in order of first use.
class ResourceIds {
 public:
  static constexpr ResourceId pods = 0;

  /// To keep a node for one pod, every node has a great many parts. Each pod takes one, and an exclusive pod all.
  /// That costs every placement a little, so it is counted only on a site that needs it.
  static constexpr std::string_view node_parts = "whole node";
  static constexpr Amount parts_of_a_node = Amount{1} << 40U;

  /// On such a site each node also has as many marks, of which a pod that keeps its domain to its replica takes one.
  static constexpr ResourceId domain_marks = 1;
  static constexpr bool is_marked(Amount free_marks) { return free_marks % parts_of_a_node != 0; }

  explicit ResourceIds(bool counts_node_parts = false) : counts_node_parts_(counts_node_parts) {
    id(pods_resource);
    if (counts_node_parts) id("own domain");
  }

  [[nodiscard]] bool counts_node_parts() const { return counts_node_parts_; }

  ResourceId id(std::string_view name) {
    if (const ResourceId* known = lookup(ids_, name)) return *known;
    names_.emplace_back(name);
    return ids_[names_.back()] = static_cast<ResourceId>(names_.size() - 1);
  }

  Request request(const Amounts& amounts) {
    Request request;
    for (const auto& [name, amount] : amounts) request.add(id(name), amount);
    return request;
  }

  /// What a pod takes of a node: what it asks for, and one of the node's `pods`.
  Request pod_request(Amounts amounts, bool exclusive = false) {
    std::erase_if(amounts, [](const auto& each) { return each.second == 0; });
    Request taken = request(amounts);
    taken.add(pods, 1);
    if (counts_node_parts_) taken.add(id(node_parts), exclusive ? parts_of_a_node : 1);
    return taken;
  }

  Request node_capacity(const Amounts& allocatable) {
    Request capacity = request(allocatable);
    if (counts_node_parts_) capacity.add(id(node_parts), parts_of_a_node);
    if (counts_node_parts_) capacity.add(domain_marks, parts_of_a_node);
    return capacity;
  }

  [[nodiscard]] const std::string& name(ResourceId id) const { return names_[id]; }
  [[nodiscard]] std::size_t size() const { return names_.size(); }

 private:
  bool counts_node_parts_;
  ByName<ResourceId> ids_;
  std::deque<std::string> names_;
};

}  // namespace berth::engine
