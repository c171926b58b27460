#include "api/operations/naming.h"
#include "api/operations/operations.h"
#include "base/pod_meters.h"
#include "storage/records.h"

namespace berth::api {

std::vector<PodRecord> pods(SiteStore& store, const Caller& caller, const std::string& workload_uid) {
  auto found = storage::pod_records(
      store.sql(), workload_uid.empty() ? std::nullopt : std::optional(workload_with_uid(store, caller, workload_uid)));
  std::erase_if(found, [&](const PodRecord& pod) { return !caller.sees(pod.workload.space); });
  // A launcher asks for all live pods again and again, and has no use for this.
  for (PodRecord& pod : found) {
    if (!workload_uid.empty() && pod.ended_at.empty())
      pod.used = PodMeters::load(store.state_folder().folder_of(pod.id)).read();
  }
  return found;
}

}  // namespace berth::api
