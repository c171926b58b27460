#pragma once

// The executor of `berth serve` on one machine. All that it knows is on disk, so a new server adopts what runs.

#include <berth/executor.h>
#include <berth/executors.h>

#include <deque>
#include <map>
#include <set>

#include "base/account.h"
#include "base/state_folder.h"
#include "executors/local/cleaner.h"
#include "executors/local/fork_server.h"
#include "executors/pod/cgroups.h"
#include "executors/pod/pod_folder.h"

namespace berth::local {

/// Runs each pod on this machine, under a supervisor process that outlives the server.
class LocalExecutor final : public Executor {
 public:
  /// Logs which limits it cannot enforce.
  explicit LocalExecutor(LocalExecutorOptions options);

  [[nodiscard]] std::string name() const override { return "local"; }
  void start(const Launch& pod) override;
  void stop(const PodId& pod) override { stop_as_ordered({pod}); }
  void stop_as_ordered(const Stop& order) override;
  [[nodiscard]] bool reaches_into_pods() const override { return true; }
  void signal(const PodId& pod, int signal) override;
  int connect_to_steps(const PodId& pod) override;
  [[nodiscard]] std::string hook_user() const override { return own_user_.name; }
  [[nodiscard]] bool uses_all_images() const override { return options_.uses_all_images; }
  [[nodiscard]] std::string why_no_images() const override;
  /// Whatever their Nodes are called, all pods are on this machine.
  [[nodiscard]] std::string address_of(const std::string& /*node*/) const override { return "127.0.0.1"; }
  std::vector<PodEvent> collect() override;
  std::optional<Survey> survey(std::chrono::system_clock::time_point known_until) override;
  [[nodiscard]] int descriptor() const override { return watcher_.get(); }

 private:
  /// Returns false if there is no trace of the pod.
  bool adopt(const PodId& pod);
  /// Returns false if its supervisor has gone.
  bool tell_supervisor(const PodId& pod, const std::string& lines);
  void look_for_strays(std::chrono::system_clock::time_point known_until);

  void kill_processes_of(const PodId& pod) const;
  void spawn(Launch pod);
  void watch(const PodId& pod, Descriptor control);
  PodEvent end_of(const PodId& pod);
  void report(PodEvent event);

  /// Zero silences it.
  void set_bell(long nanoseconds) const;

  LocalExecutorOptions options_;
  StateFolder state_;
  pod::CgroupParents cgroups_;
  Account own_user_;
  ForkServer fork_server_;
  bool has_mentioned_images_ = false;
  Descriptor watcher_;
  Descriptor bell_;
  std::map<PodId, Descriptor> watched_;  ///< The writing end of each FIFO.
  std::deque<PodId> ended_;
  std::vector<PodEvent> events_;
  bool has_looked_ = false;
  bool strays_changed_ = true;
  std::set<PodId> strays_;
  Cleaner cleaner_;
};

}  // namespace berth::local
