#pragma once

// What a transaction means for the executor, the clients and the metrics. None of them may hear of it before it is
// committed, so it is gathered here.

#include <berth/executor.h>

#include <set>

#include "api/driver/hook_task.h"
#include "api/driver/launches.h"
#include "api/metrics/counters.h"
#include "api/transaction/site_store.h"

namespace berth::api {

/// It reaches them through the server's relays, and not through the executor.
struct StepSignal {
  std::string workload_uid;
  std::optional<int> group;
  int signal = 0;
};

struct Effects {
  std::vector<Launch> starts;
  std::vector<Stop> stops;
  std::vector<HookTask> hooks;
  std::vector<HookTask> unwanted_hooks;  ///< Their pods were stopped before they could start.
  std::vector<std::pair<PodId, int>> signals;
  std::vector<StepSignal> step_signals;
  std::set<engine::WorkloadId> without_key;  ///< Their pods cannot start, since their environment cannot be unsealed.
  std::set<std::string> changed_uids;
  std::vector<Observation> observations;

  /// Adds what the executor has to do for a pod in this state.
  void add_orders(LaunchBuilder& builder, const engine::Workload& workload, const engine::Pod& pod);
};

class EffectCollector final : public ChangeListener {
 public:
  EffectCollector(Counters& counters, const LaunchSources& sources) : counters_(counters), sources_(sources) {}

  void stored(const engine::Changes& changes, const engine::Objects& objects) override;
  void committed() override;
  void rolled_back() override { uncommitted_ = {}; }

  // Each gives what has been committed since it was last called.
  std::set<std::string> take_changed_uids() { return std::exchange(committed_.changed_uids, {}); }
  std::vector<StepSignal> take_step_signals() { return std::exchange(committed_.step_signals, {}); }
  Effects take_orders() { return std::exchange(committed_, {.changed_uids = take_changed_uids()}); }

 private:
  void add_signal(const engine::Workload& workload, const engine::Event& event);
  void warn_steps(const engine::Workload& workload, const engine::Pod& pod, const Stop& order);

  Counters& counters_;
  const LaunchSources& sources_;
  Effects uncommitted_;
  Effects committed_;
};

}  // namespace berth::api
