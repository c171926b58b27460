#pragma once

// A pod's files. They, and no process, are how a server knows of it.

#include <berth/executor.h>

#include <filesystem>
#include <optional>

#include "base/descriptor.h"
#include "base/state_folder.h"

namespace berth::pod {

/// All that outlives the server of one run of one pod:
///
///   control   A FIFO that the supervisor holds open, so it has a reader exactly as long as the supervisor lives.
///             That tells of a death without pids, which a reboot would reuse. It takes orders to stop.
///   record    Created exclusively, and synced, before the first process starts, with a line that holds the time.
///             When the last process has gone, a second line is synced: the time, the status, whether memory ran out,
///             and the rest as JSON. That needs no new block, so a full disk cannot lose it. The supervisor keeps it
///             locked.
///   share     What the pod takes of its node, and until when, for a server whose database does not know of it.
///   meters    See PodMeters.
///   stdout, stderr   Once there is output.
///   order     Once both have some: see base/log_order.h.
///   steps     The socket of the host of steps, once there is one.
///
/// The pod itself is given a ScratchFolder, so that no tidying up of its own can touch these.
class PodFolder {
 public:
  using Time = std::chrono::system_clock::time_point;

  struct Exit {
    Time at;
    int code = 0;
    bool out_of_memory = false;
    // A supervisor of format 1 records none of these.
    bool machine_out_of_memory = false;
    bool interrupted = false;
    PodUse used;
  };

  explicit PodFolder(std::filesystem::path path) : path_(std::move(path)) {}

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] std::filesystem::path control() const { return path_ / "control"; }
  [[nodiscard]] std::filesystem::path output() const { return path_ / output_log; }
  [[nodiscard]] std::filesystem::path errors() const { return path_ / error_log; }

  /// Returns the open record, or null if the pod has been started before.
  [[nodiscard]] Descriptor mark_started() const;
  /// No program may start before this has returned true.
  [[nodiscard]] bool sync_start(const Descriptor& record) const;
  static void record_exit(const Descriptor& record, const Exit& exit);

  void record_share(const Launch& pod) const;

  /// Without its name, its pod or its state. It takes no room if there is no such file.
  [[nodiscard]] Survey::Task share() const;

  /// Nothing if it has gone, or is one of format 1.
  [[nodiscard]] std::optional<pid_t> supervisor() const;

  [[nodiscard]] bool was_started() const;
  [[nodiscard]] std::optional<Time> started_at() const;
  /// When it last wrote anything, which is all that is known of the end of one that went down with its machine.
  [[nodiscard]] Time last_seen() const;
  [[nodiscard]] std::optional<Exit> exit() const;

 private:
  [[nodiscard]] std::filesystem::path record() const { return path_ / "record"; }

  std::filesystem::path path_;
};

/// Within a ScratchFolder: BERTH_TMPDIR, which goes when the pod ends.
inline constexpr const char* temporary_folder = "tmp";
/// Likewise: it is there if the pod has a container with an image.
inline constexpr const char* containers_marker = ".containers";

/// What a pod sees as BERTH_POD_DIR: links to its logs, `tmp`, and `script` and `work` if it needs them. It belongs to
/// its user.
class ScratchFolder {
 public:
  /// Creates it, and the two folders above it. Throws Error.
  ScratchFolder(std::filesystem::path path, const PodFolder& logs);

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

  // Each returns the path of what it has made.
  [[nodiscard]] std::string write_file(const std::string& name, const std::string& text) const;
  [[nodiscard]] std::string make_folder(const std::string& name) const;

 private:
  std::filesystem::path path_;
};

/// The pod's user has to get through, and nobody has to list it. Returns -1 if it fails, and 0 if it was there.
int make_passage(const std::filesystem::path& path);

}  // namespace berth::pod
