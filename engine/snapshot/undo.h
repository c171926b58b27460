#pragma once

// Lets a dry run, or a request that is refused halfway, cost what it has changed and not the whole site.

#include <map>
#include <optional>

#include "engine/model/site.h"
#include "engine/snapshot/following.h"

namespace berth::engine {

/// Whatever has changed since State::mark(), as it was then. Nothing for a thing means that it did not exist.
struct Undo {
  struct OfWorkload {
    std::optional<Workload> workload;
    // Its places in the agenda.
    std::optional<Time> deadline;
    std::optional<Time> unbound_since;
    bool is_unlaunched = false;
  };

  struct OfQueue {
    QueueMemory memory;
    std::optional<WorkloadId> sticky;
  };

  struct OfObject {
    ObjectKey key;
    std::optional<Object> object;
    Following way = Following::Directly;
  };

  std::map<WorkloadId, OfWorkload> workloads;
  std::vector<OfObject> objects;  ///< In the order of their changes.
  ByName<OfQueue> queues;
  std::map<Name, std::optional<UsageHistory>> usage_history;
  std::map<QueueUser, std::optional<ShareHistory>> shares;
  std::map<std::pair<Period, Expense>, std::optional<double>> spent;

  ByName<QueueMemory> stored_memory;
  std::vector<WorkloadId> unsettled;
  std::set<WorkloadId> just_reported;
  bool was_settled = false;
  bool is_incomplete = false;  ///< After a rare change that is not kept here, such as a snapshot built anew.
};

}  // namespace berth::engine
