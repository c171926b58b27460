#pragma once

#include <filesystem>

#include "executors/nomad/cluster.h"

namespace berth::nomad {

struct Settings {
  std::filesystem::path pods_folder;
  std::string driver = "raw_exec";
  std::int64_t log_limit_bytes = 0;
  std::int64_t default_memory_bytes = 0;
};

/// One pod, from the first word of it until its end has been reported. Every step can be repeated, so one that throws
/// is simply taken again.
class RemotePod {
 public:
  RemotePod(PodId id, const Api& api, const Cluster& cluster, const Settings& settings)
      : id_(std::move(id)), api_(api), cluster_(cluster), settings_(settings) {}

  void start(Launch launch) { launch_ = std::move(launch); }
  void stop() { stop_wanted_ = true; }

  /// Time in which Nomad could not be asked is not held against it.
  void restart_clock() { waiting_since_ = Steady::now(); }

  /// Takes the next step, and appends what has happened.
  void advance(std::vector<PodEvent>& events);

  /// Copies new output, less often the longer there has been none.
  void glance_at_logs();

  [[nodiscard]] bool is_over() const { return over_; }

 private:
  using Steady = std::chrono::steady_clock;

  std::optional<PodEvent> await_allocation();
  std::optional<PodEvent> register_job();
  std::optional<PodEvent> outcome_of(const Allocation& allocation);
  PodEvent fail(const std::string& why);
  void delete_job();

  /// Returns whether there was anything new.
  bool copy_log(const Allocation& allocation, const std::string& stream);
  void append_to_log(const std::string& stream, std::string_view text) const;
  [[nodiscard]] std::filesystem::path log_path(const std::string& stream) const;

  PodId id_;
  const Api& api_;
  const Cluster& cluster_;
  const Settings& settings_;
  std::optional<Launch> launch_;
  bool stop_wanted_ = false;
  bool registered_ = false;
  bool deleted_ = false;
  bool started_ = false;
  bool over_ = false;
  int failed_log_reads_ = 0;
  Steady::time_point waiting_since_ = Steady::now();
  Steady::time_point last_output_ = Steady::now();
  Steady::time_point next_glance_;
};

}  // namespace berth::nomad
