#include "api/operations/lists.h"
#include "api/operations/naming.h"
#include "base/pod_meters.h"
#include "storage/records.h"

namespace berth::api {

void list_pods(SiteStore& store, const Caller& caller, const std::string& workload_uid, const Sink<PodRecord>& take) {
  const auto id = workload_uid.empty() ? std::nullopt : std::optional(workload_with_uid(store, caller, workload_uid));
  storage::visit_pod_records(store.sql(), id, [&](PodRecord pod) {
    if (!caller.sees(pod.workload.space)) return;
    // A launcher asks for all live pods again and again, and has no use for this.
    if (id && pod.ended_at.empty()) pod.used = PodMeters::load(store.state_folder().folder_of(pod.id)).read();
    take(std::move(pod));
  });
}

std::vector<PodRecord> pods(SiteStore& store, const Caller& caller, const std::string& workload_uid) {
  std::vector<PodRecord> found;
  list_pods(store, caller, workload_uid, [&](PodRecord pod) { found.push_back(std::move(pod)); });
  return found;
}

}  // namespace berth::api
