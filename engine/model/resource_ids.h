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

  ResourceIds() { id(pods_resource); }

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
  Request pod_request(Amounts amounts) {
    std::erase_if(amounts, [](const auto& each) { return each.second == 0; });
    Request taken = request(amounts);
    taken.add(pods, 1);
    return taken;
  }

  [[nodiscard]] const std::string& name(ResourceId id) const { return names_[id]; }
  [[nodiscard]] std::size_t size() const { return names_.size(); }

 private:
  ByName<ResourceId> ids_;
  std::deque<std::string> names_;
};

}  // namespace berth::engine
