#pragma once

// Goes through many workloads quickly, by reading little of each.

#include <functional>

#include "engine/model/workload.h"
#include "storage/sql.h"

namespace berth::storage {

/// Each that is empty matches anything.
struct Search {
  std::string text;  ///< A part of the name or of the title, in any case.
  std::string space;
  std::string user;
  std::string queue;  ///< A LocalQueue or a ClusterQueue.
  std::string cluster_queue;
  std::string node;  ///< That it has a live pod on.
  std::string array;
  bool only_unfinished = false;
};

struct Found {
  engine::WorkloadId id{};
  Name name;
  std::string array;
  WorkloadState state = WorkloadState::Pending;
  std::string reason;
  std::optional<int> exit_code;
  std::int64_t definition = 0;
};

/// The newest first.
void search_workloads(Sql& sql, const Search& search, const std::function<void(const Found&)>& visit);

}  // namespace berth::storage
