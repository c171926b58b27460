#include <span>

#include "api/auth/redaction.h"
#include "api/operations/naming.h"
#include "api/operations/operations.h"
#include "base/log_notices.h"
#include "engine/explain/explain.h"
#include "storage/records.h"

namespace berth::api {
namespace {

/// The engine takes a pod for running from the moment that it is on its node.
void tell_of_pull(SiteStore& store, const engine::Workload& workload, Explanation& explanation) {
  constexpr std::size_t most_pods_read = 64;
  const auto& pods = workload.status.run.pods;
  for (const engine::Pod& pod : std::span(pods).first(std::min(pods.size(), most_pods_read))) {
    if (pod.state != engine::PodState::Running) continue;
    const std::string notice = last_notice(store.state_folder().folder_of(pod_id(workload, pod)), {pulling_notice});
    // A job can print anything, and others may ask.
    const auto is_pulled = [&](const engine::Container& each) { return notice == cat(pulling_notice, each.image); };
    const engine::PodTemplate& source = workload.pod_sets()[pod.pod_set].pod;
    if (std::ranges::none_of(source.containers, is_pulled) && std::ranges::none_of(source.init_containers, is_pulled))
      continue;
    explanation.reason = "PullingImage";
    explanation.summary = formatted("{} is {}", pod.node.empty() ? "its pod" : "node " + pod.node, notice);
    return;
  }
}

}  // namespace

Explanation why(SiteStore& store, const Caller& caller, const Name& name) {
  const engine::WorkloadId id = existing_workload(store, caller, name);
  const WorkloadRecord record = storage::workload_record(store.sql(), id).record;
  if (record.finished()) {
    return {.state = record.state,
            .reason = record.reason,
            .summary = formatted("it has finished{}{}", record.message.empty() ? "" : ": ", record.message)};
  }
  Explanation explanation = engine::explain(store.state(), store.state().workload(id), caller.name_filter());
  tell_of_pull(store, store.state().workload(id), explanation);
  redact(caller, explanation);
  return explanation;
}

}  // namespace berth::api
