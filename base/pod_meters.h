#pragma once

// How anybody can tell what a running pod has used so far without waking its supervisor: a file in the pod's folder
// says where the kernel counts, and holds what only the executor can find out.

#include <berth/records.h>

#include <filesystem>

namespace berth {

struct PodMeters {
  std::string cpu_file;     ///< A cgroup's cpu.stat or cpuacct.usage. Each may be empty.
  std::string memory_file;  ///< Its peak.
  PodUse known;

  /// Empty if the folder has none.
  static PodMeters load(const std::filesystem::path& pod_folder);
  /// A failure costs only the figures.
  void save(const std::filesystem::path& pod_folder) const;

  [[nodiscard]] PodUse read() const;
};

/// From a file of the kernel's: its one number, or the one after `key`.
std::optional<std::int64_t> read_counter(const std::filesystem::path& file, std::string_view key = "");

}  // namespace berth
