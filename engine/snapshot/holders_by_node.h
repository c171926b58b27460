#pragma once

// Who holds quota on a node, without a look at every holder.

#include <set>
#include <string>
#include <utility>
#include <vector>

#include "engine/model/workload.h"

namespace berth::engine {

/// Of nodes, and their hostnames.
using NodeNames = std::set<std::string, std::less<>>;

/// Whether it is assigned to one of them, or has a pod there.
bool is_on_any(const Workload& holder, const NodeNames& names);

/// Only edits of nodes need it, so it is kept from the first of those on, and a cold cycle pays nothing. Entries are
/// never taken out: whoever asks checks each one, and the whole is dropped once it has doubled.
class HoldersByNode {
 public:
  [[nodiscard]] bool is_kept() const { return limit_ > 0; }

  void keep(const std::vector<const Workload*>& holders);
  void note(const Workload& holder);
  void note(const std::string& node, WorkloadId holder);

  /// All that are there, and some that were.
  [[nodiscard]] std::set<WorkloadId> seen_on(const NodeNames& names) const;

 private:
  std::set<std::pair<std::string, WorkloadId>> entries_;
  std::size_t limit_ = 0;
};

}  // namespace berth::engine
