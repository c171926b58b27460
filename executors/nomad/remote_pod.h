#pragma once

// The life of one pod in Nomad.

#include <filesystem>

#include "base/pod_meters.h"
#include "executors/nomad/cluster.h"
#include "executors/nomad/pod_files.h"

namespace berth::nomad {

struct Settings {
  StateFolder folder;
  std::string driver = "raw_exec";
  std::int64_t log_limit_bytes = 0;
  std::int64_t default_memory_bytes = 0;
};

/// One pod, from the first word of it until its end has been reported. Every step can be repeated, so one that throws
/// is simply taken again. One that is told neither to start nor to stop is only collected: its logs and its status are
/// kept, and its job is deleted.
class RemotePod {
 public:
  RemotePod(PodId id, const Api& api, const Cluster& cluster, const Settings& settings)
      : id_(std::move(id)), api_(api), cluster_(cluster), settings_(settings) {}

  void start(Launch launch) { launch_ = std::move(launch); }
  void stop(Stop order) { stop_ = std::move(order); }

  /// Time in which Nomad could not be asked is not held against it.
  void restart_clock() { waiting_since_ = Steady::now(); }

  /// Takes the next step, and appends what has happened.
  void advance(std::vector<PodEvent>& events);

  /// Copies new output, less often the longer there has been none.
  void glance_at_logs();

  [[nodiscard]] bool is_over() const { return over_; }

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

  /// Returns whether there was anything new.
  bool copy_log(const Allocation& allocation, const std::string& stream);

  void measure(const Allocation& allocation);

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
  Steady::time_point last_output_ = Steady::now();
  Steady::time_point next_glance_;
  std::optional<std::chrono::system_clock::time_point> measured_at_;
  PodMeters meters_ = PodMeters::load(settings_.folder.folder_of(id_));
};

}  // namespace berth::nomad
