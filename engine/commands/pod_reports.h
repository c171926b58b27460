#pragma once

// What an executor and the site's hooks say of single pods. Each takes effect in the next cycle, and a report that is
// stale or repeated is ignored.

#include <berth/executor.h>

#include "engine/snapshot/state.h"

namespace berth::engine {

enum class AfterPodHooks : std::uint8_t { None, Follow };

/// `uses_all_images` is as in Executor.
void report_pod(State& state, const PodEvent& report, AfterPodHooks hooks, bool uses_all_images);

/// A BeforePod hook has failed, so the pod will not start. Its workload is queued again.
void report_refusal(State& state, const PodId& pod, const std::string& message, AfterPodHooks hooks);

/// The pod's AfterPod hooks have run, so its room is free.
void report_hooks_done(State& state, const PodId& pod);

/// Whether the pod is still to be started.
bool is_starting(State& state, const PodId& pod);

}  // namespace berth::engine
