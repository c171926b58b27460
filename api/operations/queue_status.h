#pragma once

// What queues and cohorts show of themselves.

#include "engine/snapshot/state.h"
#include "manifests/documents.h"
#include "storage/objects.h"

namespace berth::api {

/// How many workloads a queue has, and what they hold.
struct Occupants {
  using Usage = std::map<std::pair<std::string, std::string>, Amount>;  ///< By flavor and resource.

  std::int64_t pending = 0;
  std::int64_t parked = 0;  ///< Of those that are pending.
  std::int64_t reserving = 0;
  std::int64_t admitted = 0;
  Usage reserved;
  Usage used;
};

/// The status of queues and cohorts, which is not stored but follows from the workloads.
class QueueStatus {
 public:
  explicit QueueStatus(engine::State& state);

  /// For a ClusterQueue, a LocalQueue or a Cohort.
  Json of(const storage::StoredObject& stored);
  const Occupants& of_cluster_queue(std::string_view name) { return cluster_queues_[std::string(name)]; }

  const Occupants& of_local_queue(const Name& name) { return local_queues_[name]; }

 private:
  Json cluster_queue(const storage::StoredObject& stored);
  Json local_queue(const storage::StoredObject& stored);

  engine::State& state_;
  ByName<Occupants> cluster_queues_;
  std::map<Name, Occupants> local_queues_;
};

/// Only what an import needs in order to decide the same; null if there is nothing.
Json remembered_status(const engine::Site& site, const engine::ObjectKey& key);

}  // namespace berth::api
