#pragma once

// The words that stand for roles, states and actions in the file, in JSON and on the command line. Each list is here
// once; everything else compares the enumerators.

#include <berth/access.h>
#include <berth/requests.h>

#include "base/enum_names.h"

namespace berth {

constexpr auto names_of(Role) { return named("none", "viewer", "submitter", "launcher", "admin"); }
constexpr auto names_of(Control::Action) {
  return named("Cancel", "Hold", "Release", "SetPriority", "Requeue", "Signal");
}
constexpr auto names_of(NodeControl::Action) { return named("Cordon", "Drain", "Uncordon"); }
constexpr auto names_of(Job::After::On) { return named("Success", "Any", "Failure", "Start", "NoSuccess"); }
constexpr auto names_of(Job::Slurm) { return named("None", "Variables", "Whole"); }
constexpr auto names_of(Control::Target) { return named("Command", "Steps", "Both"); }
constexpr auto names_of(Interaction) { return named("None", "Input", "Terminal"); }
constexpr auto names_of(Report::Event) { return named("Started", "Stopped", "Succeeded", "Failed"); }
constexpr auto names_of(CheckAnswer::Verdict) { return named("Pending", "Ready", "Retry", "Rejected"); }

enum class WorkloadState : std::uint8_t {
  Pending,
  Held,
  Reserved,
  Admitted,
  Running,
  Evicting,
  Succeeded,
  Failed,
  TimedOut,
  Cancelled
};
constexpr auto names_of(WorkloadState) {
  return named("Pending", "Held", "Reserved", "Admitted", "Running", "Evicting", "Succeeded", "Failed", "TimedOut",
               "Cancelled");
}

/// An array shows the first of these that any of its tasks is in.
inline constexpr std::array most_telling_states{
    WorkloadState::Running,   WorkloadState::Admitted, WorkloadState::Reserved, WorkloadState::Evicting,
    WorkloadState::Pending,   WorkloadState::Held,     WorkloadState::Failed,   WorkloadState::TimedOut,
    WorkloadState::Cancelled, WorkloadState::Succeeded};

/// What an event of the audit says has happened.
enum class EventAction : std::uint8_t {
  Created,
  Updated,
  Deleted,
  Imported,
  SetByAdmin,
  Reserved,
  Admitted,
  Started,
  Recovered,
  Restarted,
  Repaired,
  CheckAnswered,
  OptionChanged,
  PodDisplaced,
  PodFailed,
  Evicted,
  Released,
  Requeued,
  Held,
  Stopping,
  Killed,
  Finished,
  Found,
  Pruned,
  ClockJumped,
  Signalled,
  Retried
};
constexpr auto names_of(EventAction) {
  return named("Created", "Updated", "Deleted", "Imported", "SetByAdmin", "Reserved", "Admitted", "Started",
               "Recovered", "Restarted", "Repaired", "CheckAnswered", "OptionChanged", "PodDisplaced", "PodFailed",
               "Evicted", "Released", "Requeued", "Held", "Stopping", "Killed", "Finished", "Found", "Pruned",
               "ClockJumped", "Signalled", "Retried");
}

// The public records have text, and a newer server may send a word that this build lacks.
inline std::optional<WorkloadState> state_of(const WorkloadRecord& record) {
  return from_name<WorkloadState>(record.state);
}
inline std::optional<EventAction> action_of(const EventRecord& record) { return from_name<EventAction>(record.action); }

}  // namespace berth
