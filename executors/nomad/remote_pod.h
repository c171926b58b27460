#pragma once

// The life of one pod in Nomad.

#include <filesystem>

#include "executors/nomad/cluster.h"
#include "executors/nomad/deliveries.h"
#include "executors/nomad/pod_files.h"
#include "executors/nomad/pod_watcher.h"

namespace berth::nomad {

struct Settings {
  StateFolder folder;
  std::string driver = "raw_exec";
  std::int64_t log_limit_bytes = 0;
  std::int64_t default_memory_bytes = 0;
  std::string berth_program;
  bool uses_all_images = false;

  [[nodiscard]] bool runs_as_root() const { return driver == "raw_exec"; }
};

/// One pod, from the first word of it until its end has been reported. Every step can be repeated, so one that throws
/// is simply taken again. One that is told neither to start nor to stop is only collected: its logs and its status are
/// kept, and its job is deleted.
class RemotePod {
 public:
  RemotePod(PodId id, const Api& api, const Cluster& cluster, const Settings& settings, DeliverySlots& slots)
      : id_(std::move(id)),
        api_(api),
        cluster_(cluster),
        settings_(settings),
        deliveries_(api, slots, settings.runs_as_root()) {}

  void start(Launch launch);
  void stop(Stop order);
  void signal(int signal);

  /// Time in which Nomad could not be asked is not held against it.
  void restart_clock() { waiting_since_ = Steady::now(); }

  /// Takes the next step, and appends what has happened.
  void advance(std::vector<PodEvent>& events);

  /// Copies new output, less often the longer there has been none.
  void glance_at_logs(std::chrono::milliseconds longest_pause);

  [[nodiscard]] bool is_over() const { return over_; }
  /// Empty if only an order to stop has come, for a job that this site has not registered.
  [[nodiscard]] std::string user() const { return launch_ ? launch_->user : registration_ ? registration_->user : ""; }

 private:
  using Steady = std::chrono::steady_clock;

  void carry_out_stop(const Allocation* allocation);
  std::optional<PodEvent> await_allocation();
  std::optional<PodEvent> look_for_earlier_job();
  std::optional<PodEvent> register_job();
  std::optional<PodEvent> outcome_of(const Allocation& allocation);
  [[nodiscard]] PodEvent ended_without_status() const;
  PodEvent fail(const std::string& why);
  void delete_job();

  /// Returns whether the user's file has the cause of the stop, or never will.
  bool tell_users_file(const Allocation* allocation);
  void send_errand(const std::string& purpose, const Allocation& allocation, const std::string& command);
  void send_signals_by_errand(const Allocation& allocation);

  /// Returns the end of a pod that cannot start without what Nomad has refused.
  std::optional<PodEvent> deliver(const Allocation& allocation);

  PodId id_;
  const Api& api_;
  const Cluster& cluster_;
  const Settings& settings_;
  PodFiles files_{settings_.folder, id_};
  std::optional<PodFiles::Registration> registration_ = files_.registration();
  std::optional<PodEvent> end_ = files_.end();
  std::optional<Launch> launch_;
  std::optional<Stop> stop_;
  std::set<std::string> errands_;  ///< The jobs.
  bool registered_ = false;        ///< Its job is known to exist.
  bool deleted_ = false;
  bool started_ = false;
  bool over_ = false;
  int failed_log_reads_ = 0;
  Steady::time_point waiting_since_ = Steady::now();
  std::optional<Steady::time_point> stopping_since_;
  std::deque<std::string> signals_by_errand_;  ///< The commands that the token may not run in the pod itself.
  int signal_errands_ = 0;
  int failed_signal_errands_ = 0;
  std::time_t known_since_ = std::time(nullptr);  ///< Keeps its errands apart from those of an earlier server.
  Deliveries deliveries_;
  PodWatcher watcher_{api_, files_, settings_.folder.folder_of(id_), settings_.log_limit_bytes};
};

}  // namespace berth::nomad
