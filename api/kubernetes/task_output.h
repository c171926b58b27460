#pragma once

// What `kubectl logs` reads: the output of one run of one task, from all its containers.

#include "api/kubernetes/view.h"
#include "api/operations/pod_log.h"

namespace berth::api::kubernetes {

class TaskOutput {
 public:
  struct Query {
    bool follows = false;
    bool is_previous = false;
    std::optional<std::int64_t> last_lines;
    std::int64_t most_bytes = unlimited;
  };

  /// Throws Error if there is no such pod, or it is another's.
  TaskOutput(SiteStore& store, const Caller& caller, const Selection& pods, const std::string& name,
             const Query& query);

  [[nodiscard]] const std::string& workload_uid() const { return pod_.workload_uid; }

  /// `finished` says that this is the last.
  LogBatch next(SiteStore& store, const Caller& caller);

 private:
  Query query_;
  PodId pod_;
  PodLog::Position position_;
};

}  // namespace berth::api::kubernetes
