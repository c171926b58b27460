#pragma once

// The site's revision is the seq of its latest event, and an object's that of the latest event about it.

#include "storage/objects.h"

namespace berth::storage {

std::int64_t site_revision(Sql& sql);

/// The earliest that a watcher can go on from. Pruning takes workloads away without an event for each.
std::int64_t oldest_revision(Sql& sql);

std::int64_t revision_of(Sql& sql, engine::WorkloadId id);
std::int64_t revision_of(Sql& sql, const StoredObject& object);

struct Revision {
  std::int64_t seq = 0;
  EventAction action = EventAction::Created;
  std::optional<engine::Kind> kind;  ///< Nothing for a token, a grant, a stray and the site as a whole.
  Name name;
  std::string uid;
  engine::WorkloadId workload{};
};

/// The next so many, oldest first.
std::vector<Revision> revisions_after(Sql& sql, std::int64_t seq, std::int64_t most);

}  // namespace berth::storage
