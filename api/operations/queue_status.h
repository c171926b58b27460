#pragma once

// What queues and cohorts show of themselves. It is not stored, but follows from the workloads.

#include "engine/snapshot/state.h"
#include "manifests/documents.h"
#include "storage/objects.h"

namespace berth::api {

/// What the workloads of a queue hold.
struct Holdings {
  using Usage = std::map<std::pair<std::string, std::string>, Amount>;  ///< By flavor and resource.

  Usage reserved;
  Usage used;  ///< By those that are admitted.
};

Holdings holdings_of(engine::Snapshot& snapshot, const engine::ClusterQueueSnapshot& queue);
Holdings holdings_of(engine::Snapshot& snapshot, const engine::LocalQueueSnapshot& queue);

/// For a ClusterQueue, a LocalQueue or a Cohort. Null if the state does not have it.
Json queue_status(engine::State& state, const storage::StoredObject& stored);

/// Only what an import needs in order to decide the same; null if there is nothing.
Json remembered_status(const engine::Site& site, const engine::ObjectKey& key);

}  // namespace berth::api
