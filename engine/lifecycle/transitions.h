#pragma once

// The steps of a workload's life. Each is called inside State::edit(), and records its own event.

#include "engine/snapshot/state.h"

namespace berth::engine {

namespace eviction {
inline constexpr std::string_view preempted = "Preempted";
inline constexpr std::string_view node_failures = "NodeFailures";
inline constexpr std::string_view pods_ready_timeout = "PodsReadyTimeout";
inline constexpr std::string_view admission_check = "AdmissionCheck";
inline constexpr std::string_view cluster_queue_stopped = "ClusterQueueStopped";
inline constexpr std::string_view local_queue_stopped = "LocalQueueStopped";
inline constexpr std::string_view deactivated = "Deactivated";
inline constexpr std::string_view deactivated_by_berth = "DeactivatedDueTo";  ///< Followed by the cause.
inline constexpr std::string_view flavor_migration = "FlavorMigration";
inline constexpr std::string_view topology_changed = "TopologyChanged";
inline constexpr std::string_view pods_lost = "PodsLost";
inline constexpr std::string_view pods_stopped = "PodsStopped";
}  // namespace eviction

/// In the message of a preemption, this stands before the preemptor's name.
inline constexpr std::string_view preempted_by = "preempted by ";

struct Eviction {
  std::string_view reason;
  std::string message;
  std::string_view cause;
  Event::Detail detail;
};

/// Gives it the reservation, under its next attempt number, and admits it if no check is outstanding.
void reserve(State& state, Workload& workload, Admission admission);
void admit(State& state, Workload& workload);

/// The first step of an eviction: it keeps its quota and its nodes. If it is leaving already, the first reason stands.
void evict(State& state, Workload& workload, Eviction eviction);

/// The second step, once its processes are gone.
void release(State& state, Workload& workload);

/// Takes a reservation that nothing runs on. This is no eviction.
void unreserve(Workload& workload, Time now);

/// `cause` is empty if the user asked for it.
void deactivate(State& state, Workload& workload, std::string_view cause = "", std::string message = "");

/// Decides how it will finish. That happens once its processes are gone; the first decision stands.
void conclude(State& state, Workload& workload, WorkloadState outcome, std::string message);
void conclude(State& state, Workload& workload, Ending ending);
void finish(State& state, Workload& workload);

}  // namespace berth::engine
