#include "storage/prune.h"

#include "api/core/operations.h"

namespace berth::api {

Pruned prune(Core& core, engine::Time before, bool is_dry_run) {
  // A mistyped year would erase everything. The margin is for a client whose clock is ahead.
  if (before > core.signature().at + std::chrono::hours(1))
    throw Error(Error::Code::Invalid, cat(engine::format_second(before), " is in the future"));
  // A server does nothing else during a batch.
  constexpr std::size_t batch_size = 1000;
  const auto old = storage::old_workloads(core.sql(), before, is_dry_run ? SIZE_MAX : batch_size);
  if (is_dry_run) return {std::ssize(old)};

  // The logs go first: that leaves room for the commit on a full disk, and no folder without a row after a crash.
  for (const storage::OldWorkload& each : old) {
    std::error_code error;
    std::filesystem::remove_all(cat(core.pods_folder(), "/", each.uid), error);
    if (error)
      throw Error(Error::Code::Unavailable,
                  cat("cannot remove ", core.pods_folder(), "/", each.uid, ": ", error.message()));
  }
  const bool more = old.size() >= batch_size;
  storage::erase_history(core.store(), old, more ? std::nullopt : std::optional(before), core.signature());
  return {std::ssize(old), more};
}

}  // namespace berth::api
