#pragma once

// From a pod's row to all that an executor needs, so that no executor has to know the engine.

#include <berth/executor.h>

#include <set>

#include "api/auth/job_credential.h"
#include "api/driver/slurm_launch.h"
#include "engine/model/site.h"

namespace berth::api {

/// How a job gets to the server that started it.
struct WayToSite {
  std::string address;
  std::string certificate;  ///< As PEM, for https.
  JobCredentials credentials;
};

/// What goes into a Launch from outside the engine.
struct LaunchSources {
  StateFolder state;
  storage::Sql& sql;
  const Executor* executor = nullptr;
  std::optional<WayToSite> site;
  bool runs_hooks = false;
};

/// Describes pods to an executor. It looks at the assignment and the pods' rows, never at a Topology.
class LaunchBuilder {
 public:
  LaunchBuilder(const engine::Objects& objects, const LaunchSources& sources) : objects_(objects), sources_(sources) {}

  /// Null if it has a sealed environment whose key is missing, and otherwise an empty one if it has none.
  const Environment* unsealed(const engine::Workload& workload);

  Launch launch(const engine::Workload& workload, const engine::Pod& pod);
  [[nodiscard]] Stop stop(const engine::Workload& workload, const engine::Pod& pod) const;

  [[nodiscard]] const engine::Objects& objects() const { return objects_; }
  /// Whether the site has such hooks, and its executor can run them.
  [[nodiscard]] bool runs_hooks(engine::Hook::When when) const {
    return sources_.runs_hooks && objects_.has_hook(when);
  }
  /// It may be, though no word of its start has been stored.
  [[nodiscard]] bool is_with_executor(const engine::Workload& workload, const engine::Pod& pod) const {
    std::error_code unreadable;
    return std::filesystem::exists(sources_.state.folder_of(pod_id(workload, pod)), unreadable);
  }

 private:
  [[nodiscard]] Seconds grace_of(const engine::Workload& workload, const engine::Pod& pod) const;
  Environment variables(const engine::Workload& workload, const engine::Pod& pod);

  void add_surroundings(const engine::Workload& workload, const engine::Pod& pod, Environment& own, Launch& launch);
  /// Null unless the job was written for Slurm.
  const SlurmJob* slurm_view(const engine::Workload& workload, std::int64_t cpu_millis);
  const std::set<std::string>& gpu_kinds();

  std::optional<std::set<std::string>> gpu_kinds_;
  const engine::Objects& objects_;
  const LaunchSources& sources_;
  std::map<std::pair<std::int64_t, std::string>, std::optional<Environment>> unsealed_;  ///< By definition and user.
  std::map<std::pair<std::int64_t, std::size_t>, Amounts> requests_;                     ///< By definition and pod set.

  /// The same for all pods of a pod set, and long.
  std::map<std::pair<engine::WorkloadId, std::size_t>, std::string> node_lists_;
  std::map<engine::WorkloadId, SlurmJob> slurm_views_;
};

}  // namespace berth::api
