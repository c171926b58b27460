#pragma once

// What the engine hands to the store, so that only the difference is written.

#include <map>
#include <vector>

#include "engine/model/site.h"

namespace berth::engine {

struct Event {
  using Detail = std::vector<std::pair<std::string_view, std::string>>;

  Time at;
  std::string actor;
  WorkloadId workload{};
  EventAction action = EventAction::Created;
  std::string reason;
  Detail detail;
  std::optional<WorkloadSpec> spec;  ///< As it became.

  /// Empty if the detail lacks the key.
  [[nodiscard]] std::string text_of(std::string_view key) const {
    const auto* found = find_by(detail, &Detail::value_type::first, key);
    return found ? found->second : "";
  }
};

struct WorkloadChange {
  const Workload* workload = nullptr;
  bool created = false;
  bool revived = false;  ///< It had finished.
  bool spec_changed = false;
  bool options_changed = false;
};

struct ReservationChange {
  WorkloadId workload{};
  Time at;
  AdmissionPtr admission;
  AdmissionPtr before;  ///< Null if it is new; different from `admission` after a repair.
  std::optional<Time> admitted_at;
  std::optional<Time> released_at;
};

struct PodChange {
  const Workload* workload = nullptr;
  Pod pod;
  PodUse used;  ///< Only for the record; no decision reads it.
};

struct QueueMemoryChange {
  std::string queue;
  QueueMemory before;
  QueueMemory after;
};

struct LedgerChange {
  Period period;
  std::optional<Expense> expense;  ///< Nothing if the whole ledger has gone.
  double used = 0;
};

/// What has happened to a Site since it was last stored. The pointers hold until the Site changes again.
struct Changes {
  std::map<WorkloadId, WorkloadChange> workloads;
  std::vector<ReservationChange> reservations;
  std::vector<PodChange> pods;
  std::vector<Event> events;
  std::vector<QueueMemoryChange> queue_memory;
  std::vector<std::string> unstored_wakes;  ///< Queues with no blocked class, whose rows still show some.
  std::map<Name, std::optional<UsageHistory>> usage_history;
  std::map<QueueUser, std::optional<ShareHistory>> shares;
  std::vector<LedgerChange> ledgers;

  /// Those that finished: they have left the Site, and live on here.
  std::map<WorkloadId, Workload> retired;
};

}  // namespace berth::engine
