#include "storage/prune.h"
#include "api/operations/naming.h"
#include "api/operations/operations.h"
#include "api/transaction/pod_files.h"
#include "storage/hooks.h"

namespace berth::api {

Pruned prune(SiteStore& store, const Caller& /*caller*/, const Prune& request) {
  if (request.before.empty()) throw Error(Error::Code::Invalid, "pruning needs a time, such as 2030-01-31T09:00:00Z");
  const Time before = optional_time(request.before).value();
  // A mistyped year would erase everything. The margin is for a client whose clock is ahead.
  if (before > store.signature().at + std::chrono::hours(1))
    throw Error(Error::Code::Invalid, formatted("{} is in the future", format_second(before)));
  // A server does nothing else during a batch.
  constexpr std::size_t batch_size = 1000;
  const auto old = storage::old_workloads(store.sql(), before, request.dry_run ? SIZE_MAX : batch_size);
  Pruned result{.workloads = std::ssize(old), .more = !request.dry_run && old.size() >= batch_size};
  for (const std::string& hook : result.more ? std::vector<std::string>() : storage::hooks_behind(store.sql(), before))
    result.warnings.push_back(formatted("Hook {} is failing, and will never get the events that are pruned", hook));
  if (request.dry_run) return result;

  // The logs go first: that leaves room for the commit on a full disk, and no folder without a row after a crash.
  for (const storage::OldWorkload& each : old) {
    if (auto left = store.pod_files().remove(each.uid)) result.warnings.push_back(std::move(*left));
  }
  storage::erase_history(store.file(), old, result.more ? std::nullopt : std::optional(before), store.signature());
  return result;
}

}  // namespace berth::api
