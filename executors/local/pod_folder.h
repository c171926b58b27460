#pragma once

#include <berth/descriptor.h>
#include <berth/executor.h>

#include <filesystem>
#include <optional>

namespace berth::local {

/// All that outlives the server of one run of one pod:
///
///   control   A FIFO that the supervisor holds open, so it has a reader exactly as long as the supervisor lives.
///             That tells of a death without pids, which a reboot would reuse. A byte written to it means stop.
///   record    Created exclusively, and synced, before the first process starts, with a line that holds the time.
///             When the last process has gone, a second line is synced: the time, the status, and whether memory ran
///             out. That needs no new block, so a full disk cannot lose it.
///   stdout, stderr   Once there is output.
///   script, work   For the pod itself, and the only things here that belong to its user.
class PodFolder {
 public:
  using Time = std::chrono::system_clock::time_point;

  struct Exit {
    Time at;
    int code = 0;
    bool out_of_memory = false;
  };

  explicit PodFolder(std::filesystem::path path) : path_(std::move(path)) {}
  PodFolder(const std::filesystem::path& pods_folder, const PodId& pod);

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] std::filesystem::path control() const { return path_ / "control"; }
  [[nodiscard]] std::filesystem::path output() const { return path_ / "stdout"; }
  [[nodiscard]] std::filesystem::path errors() const { return path_ / "stderr"; }

  /// Returns the open record, or null if the pod has been started before.
  [[nodiscard]] Descriptor mark_started() const;
  static void record_exit(const Descriptor& record, int code, bool out_of_memory);

  /// Returns its path.
  [[nodiscard]] std::string write_script(const std::string& text) const;

  [[nodiscard]] bool was_started() const;
  [[nodiscard]] std::optional<Time> started_at() const;
  [[nodiscard]] std::optional<Exit> exit() const;

 private:
  [[nodiscard]] std::filesystem::path record() const { return path_ / "record"; }

  std::filesystem::path path_;
};

}  // namespace berth::local
