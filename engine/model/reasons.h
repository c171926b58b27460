#pragma once

// The reasons that some rule reads again. They are text and no enum, since an import can bring any word.

#include <string_view>

namespace berth::engine {

namespace reasons {
inline constexpr const char* on_hold = "OnHold";
inline constexpr const char* wait_for_recovery = "WaitForRecovery";
inline constexpr const char* deadline_exceeded = "DeadlineExceeded";
inline constexpr const char* out_of_memory = "OutOfMemory";
inline constexpr const char* machine_out_of_memory = "MachineOutOfMemory";
inline constexpr const char* check_rejected = "CheckRejected";
inline constexpr const char* removed = "Removed";
inline constexpr const char* waiting_for_config_map = "WaitingForConfigMap";
inline constexpr const char* user_limit = "UserLimit";
inline constexpr const char* budget_spent = "BudgetSpent";
inline constexpr const char* nodes_reserved = "NodesReserved";
inline constexpr const char* room_is_reserved = "RoomIsReserved";
}  // namespace reasons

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
inline constexpr std::string_view machine_shutdown = "MachineShutdown";
inline constexpr std::string_view hook_failed = "HookFailed";
inline constexpr std::string_view nodes_reserved = reasons::nodes_reserved;
inline constexpr std::string_view requeued = "Requeued";  ///< By `requeue` or `retry`.
}  // namespace eviction

/// In the message of a preemption, this stands before the preemptor's name.
inline constexpr std::string_view preempted_by = "preempted by ";

}  // namespace berth::engine
