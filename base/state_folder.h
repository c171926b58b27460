#pragma once

// The folder beside a database, which holds all of a site that is not in the file.

#include <berth/executor.h>

#include <filesystem>

namespace berth {

/// The same file always gets the same path, and so the same lock and folder, whatever links lead to it.
inline std::filesystem::path resolved_path(const std::filesystem::path& database) {
  return std::filesystem::weakly_canonical(std::filesystem::absolute(database));
}

// The logs in the folder of a pod.
inline constexpr const char* output_log = "stdout";
inline constexpr const char* error_log = "stderr";

class StateFolder {
 public:
  explicit StateFolder(const std::filesystem::path& database) : path_(database.string() + ".d") {}

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] std::filesystem::path socket() const { return path_ / "socket"; }
  [[nodiscard]] std::filesystem::path server_log() const { return path_ / "server.log"; }

  /// The keys of sealed environments. They belong with a backup.
  [[nodiscard]] std::filesystem::path sealing_key() const { return path_ / "key"; }
  /// What running jobs' credentials are derived from. A new one does no lasting harm.
  [[nodiscard]] std::filesystem::path job_secret() const { return path_ / "job-secret"; }

  /// By workload and run: what berth knows of each pod, and its logs. No pod is told of this place.
  [[nodiscard]] std::filesystem::path pods() const { return path_ / "pods"; }

  /// Likewise: what a pod may do with as it likes.
  [[nodiscard]] std::filesystem::path scratch() const { return path_ / "scratch"; }
  [[nodiscard]] std::filesystem::path folder_of(const PodId& pod) const {
    return pods() / pod.workload_uid / pod_folder_name(pod);
  }
  [[nodiscard]] std::filesystem::path scratch_of(const PodId& pod) const {
    return scratch() / pod.workload_uid / pod_folder_name(pod);
  }
  /// Scratch folders that are being removed.
  [[nodiscard]] std::filesystem::path discarded() const { return path_ / "discarded"; }

 private:
  std::filesystem::path path_;
};

}  // namespace berth
