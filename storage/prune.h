#pragma once

// The only code that erases history.

#include "storage/objects.h"
#include "storage/store.h"

namespace berth::storage {

struct OldWorkload {
  engine::WorkloadId id{};
  std::string uid;
};

/// At least `enough` of those that finished before the time, if there are so many. An array is taken whole or not at
/// all, since whoever comes to depend on it asks whether any of its tasks has failed.
std::vector<OldWorkload> old_workloads(Sql& sql, Time before, std::size_t enough);

/// Erases the workloads and, given a time, all else from before it that nothing needs. The file shrinks, and an event
/// says what went. No id and no seq is ever used again.
void erase_history(Store& store, const std::vector<OldWorkload>& workloads, std::optional<Time> rest_before,
                   const Signature& signature);

}  // namespace berth::storage
