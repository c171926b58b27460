#pragma once

// Runs cycles, and carries their decisions to an executor once they are committed.

#include <berth/requests.h>

#include "api/driver/effects.h"
#include "api/driver/node_hooks.h"
#include "engine/round/cycle.h"

namespace berth::api {

class Scheduler {
 public:
  explicit Scheduler(SiteStore& store) : store_(store) {}

  /// Starts no process.
  CycleReport cycle(const Cycle& request);

  /// Refuses to take over from another executor while pods are live. Null stands for an outside launcher.
  void attach(Executor* executor);
  [[nodiscard]] bool attached_to(const Executor* executor) const { return executor_ == executor; }

  [[nodiscard]] Executor* executor() const { return executor_; }
  /// For the pods that start from now on.
  void tell_jobs(WayToSite site) { sources_.site = std::move(site); }
  /// Call from the `committed` of a step; they are dropped after that.
  std::vector<StepSignal> take_step_signals() { return effects_.take_step_signals(); }

  /// Gets the workloads that have changed.
  using OnCommit = std::function<void(const std::set<std::string>& uids)>;

  /// One transaction: the executor's reports, `requests`, then a cycle of bounded size. Afterwards it calls
  /// `committed`, and tells the executor. If it throws, the reports are kept for the next step.
  CycleReport step(const std::function<void()>& requests, const OnCommit& committed);

  Counters& counters() { return counters_; }
  /// Whether the latest step threw.
  [[nodiscard]] bool is_failing() const { return failing_; }

  /// Why the executor could not be told in the latest step; empty if it could.
  [[nodiscard]] const std::string& executor_failure() const { return executor_failure_; }

  /// What the operator should be told of the steps since the last call.
  std::vector<std::string> take_news() { return std::exchange(news_, {}); }

 private:
  CycleReport run(engine::CycleLimits limits, const std::function<void()>& before);
  CycleReport try_step(const std::function<void()>& requests, const OnCommit& committed);
  void finish_cycle(CycleReport& report);
  void take_in_events();
  std::vector<std::string> take_in_survey();
  Effects orders_for_live_pods();
  void hold_those_without_key();
  void try_telling(const std::function<void()>& tell);
  void carry_out(Effects effects);
  void hear_executor();
  [[nodiscard]] bool runs_hooks() const { return store_.executor.runs_hooks; }
  void tell_executor();
  std::vector<std::string> follow_clock();
  void dismiss_strays();

  SiteStore& store_;
  Counters counters_;
  LaunchSources sources_{store_.state_folder(), store_.sql()};
  EffectCollector effects_{counters_, sources_};
  NodeHooks hooks_{store_};
  std::set<engine::WorkloadId> without_key_;  ///< To be held in the next step.
  Executor* executor_ = nullptr;
  std::optional<std::uint64_t> announced_load_;  ///< The load of the state whose live pods the executor knows of.
  std::string executor_failure_;
  bool failing_ = false;
  bool retention_is_behind_ = false;
  Seconds jump_{};  ///< Of the clock, that the stored times have yet to follow.
  std::vector<PodEvent> events_;
  std::chrono::system_clock::time_point known_until_;
  Survey survey_;
  bool survey_is_new_ = false;
  std::optional<Time> stray_deadline_;                                 ///< When the survey has to be looked at again.
  std::set<std::pair<PodId, std::optional<std::int64_t>>> dismissed_;  ///< With the grace period that each was given.
  std::vector<std::string> news_;
};

}  // namespace berth::api
