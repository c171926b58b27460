#pragma once

// Runs hooks on nodes. Each run is given to the executor as a small pod of its own, so it gets there as any pod does,
// outlives the server, and is never started twice. Its id follows from its subject. So nothing is stored here: after a
// restart the same task is begun again, and the executor tells what has become of each run.

#include <set>

#include "api/driver/hook_task.h"
#include "base/state_folder.h"

namespace berth::api {

bool is_hook_pod(const PodId& pod);

struct HookResult {
  struct Failure {
    std::string hook;
    std::string reason;
    bool has_run = true;  ///< If not, it says nothing of the node's health.
  };

  HookTask task;
  std::optional<Failure> failure;  ///< The first.
};

class HookPods {
 public:
  using Steady = std::chrono::steady_clock;

  explicit HookPods(StateFolder state) : state_(std::move(state)) {}

  /// Does nothing if that task is under way.
  void begin(HookTask task);
  /// Kills what runs for it, also if an earlier server began that. It has no result.
  void abandon(const HookTask& task);
  /// Kills and removes the health checks that an earlier server has left.
  void clear_old_health_checks();

  /// Also while a run that has timed out refuses to die.
  [[nodiscard]] bool is_under_way(const HookTask::Key& key) const { return runs_.contains(key); }

  /// For an event of a hook's pod.
  void take(const PodEvent& event);
  /// The results of the tasks that have ended or run out of time.
  std::vector<HookResult> take_results();

  /// Starts and kills what is due. What the executor refuses is tried again in the next call.
  void tell(Executor& executor, const std::function<bool(const std::string& node)>& can_run_on);
  /// When take_results() has more.
  [[nodiscard]] std::optional<Steady::time_point> next_deadline() const;

 private:
  using Key = HookTask::Key;

  struct Run {
    HookTask task;
    std::size_t next = 0;  ///< Of its hooks.
    int losses = 0;        ///< Of that one.
    PodId pod;
    std::optional<std::chrono::system_clock::time_point> started_at;
    Steady::time_point deadline;
    std::optional<HookResult::Failure> failure;
    bool is_judged = false;
  };

  void queue_start(Run& run);
  void set_deadline(Run& run, Steady::time_point deadline);
  void forget_pod(const Run& run);
  /// Goes on to the next hook, or to the result. `reason` is empty for success.
  void conclude_hook(Run& run, const std::string& reason, bool has_run = true);
  void time_out(Run& run);
  [[nodiscard]] std::string output_of(const PodId& pod) const;
  void remove_files(const PodId& pod) const;

  StateFolder state_;
  std::map<Key, Run> runs_;
  std::map<PodId, Key> by_pod_;
  std::set<std::pair<Steady::time_point, Key>> deadlines_;
  std::set<PodId> to_start_;
  std::set<PodId> to_kill_;
  std::vector<HookResult> results_;
};

}  // namespace berth::api
