#pragma once

// What a workload can ask of berth that Kueue's objects have no field for. A Workload, a Job and a JobSet all ask it
// through annotations, and the flags of `submit` become the same ones.

#include "engine/model/definition.h"
#include "manifests/field.h"

namespace berth::manifests {

namespace annotation {
inline constexpr std::string_view requeue = "berth/requeue";
inline constexpr std::string_view signal = "berth/signal";
inline constexpr std::string_view signal_steps = "berth/signal-steps";
inline constexpr std::string_view title = "berth/title";
inline constexpr std::string_view account = "berth/account";
inline constexpr std::string_view comment = "berth/comment";
inline constexpr std::string_view notify = "berth/notify";
inline constexpr std::string_view notify_on = "berth/notify-on";
inline constexpr std::string_view hold = "berth/hold";
inline constexpr std::string_view begin = "berth/begin";
inline constexpr std::string_view exclusive = "berth/exclusive";
inline constexpr std::string_view spread = "berth/spread";
inline constexpr std::string_view once = "berth/once";
inline constexpr std::string_view reservation = "berth/reservation";
inline constexpr std::string_view memory_per_cpu =
    "berth/memory-per-cpu";  ///< berth's note of the default that it gave.
inline constexpr std::string_view sealed_environment = "berth/sealed-environment";
}  // namespace annotation

/// Into a definition that has its pod sets and its run policy.
void read_job_annotations(const Field& annotations, engine::Definition& definition);

/// Whether a new workload is to be held.
bool asks_for_hold(const Field& annotations);

}  // namespace berth::manifests
