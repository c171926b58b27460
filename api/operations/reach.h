#pragma once

// Signals and steps have to get into a running pod, which only some executors can do.

#include "api/transaction/site_store.h"

namespace berth::api {

/// Completes "workload NAME …"; empty if its pods can be reached.
inline std::string why_out_of_reach(SiteStore& store, const engine::Workload& workload) {
  const engine::RunStatus& run = workload.status.run;
  if (!workload.may_have_processes()) return "is not running";
  if (run.runner != engine::Runner::Executor)
    return "is run by an outside launcher, whose processes berth cannot reach";
  if (!store.executor.reaches_into_pods)
    return "cannot be reached: no server is running, or its executor cannot do that";
  return workload.takes_signals() ? "" : "was started by berth 0.1, whose pods can only be stopped";
}

}  // namespace berth::api
