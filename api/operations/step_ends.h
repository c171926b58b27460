#pragma once

// What a server needs in order to join a step's client to its pod, and to close the record. Call these inside a
// transaction.

#include "api/auth/caller.h"
#include "api/transaction/site_store.h"

namespace berth::api {

/// Throws Error unless the step exists, and the caller has started it or is an admin.
void check_may_attach(SiteStore& store, const Caller& caller, const StepId& step);

struct StepPlace {
  enum class State : std::uint8_t { NotYet, Running, Gone };

  State state = State::Gone;  ///< Of its pod, which the record names while it is Running.
  StepRecord record;
};

StepPlace locate_step(SiteStore& store, const StepId& step);

void record_step_end(SiteStore& store, const StepId& step, std::optional<int> exit_code, const PodUse& used);

/// For an interactive job.
void cancel_for_lack_of_client(SiteStore& store, const std::string& workload_uid);

bool has_open_steps(SiteStore& store);

/// A job's own steps are left to it for as long as their pods run.
std::vector<StepId> steps_that_need_a_client(SiteStore& store);

/// Those that run beside the command of a workload: all, or one group.
std::vector<StepId> steps_to_signal(SiteStore& store, const std::string& workload_uid, std::optional<int> group);

}  // namespace berth::api
