#include "api/operations/naming.h"
#include "api/operations/operations.h"
#include "storage/records.h"

namespace berth::api {

std::vector<PodRecord> pods(SiteStore& store, const Caller& caller, const std::string& workload_uid) {
  auto found = storage::pod_records(
      store.sql(), workload_uid.empty() ? std::nullopt : std::optional(workload_with_uid(store, caller, workload_uid)));
  std::erase_if(found, [&](const PodRecord& pod) { return !caller.sees(pod.workload.space); });
  return found;
}

}  // namespace berth::api
