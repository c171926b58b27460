#pragma once

// What berth keeps of a pod on its own disk, since Nomad forgets: copies of the logs, that the job was registered, and
// how it ended.

#include <berth/executor.h>

#include <filesystem>

#include "base/state_folder.h"

namespace berth::nomad {

/// A full disk costs what would have been written, and must not cost the job. So nothing here throws.
class PodFiles {
 public:
  /// What is still needed of the Launch when only an order to stop it comes.
  struct Registration {
    std::string user;
    std::string error_file;
  };

  PodFiles(const StateFolder& state, const PodId& pod) : pod_(pod), folder_(state.folder_of(pod)) {}

  [[nodiscard]] std::int64_t log_size(const std::string& stream) const;
  void append_to_log(const std::string& stream, std::string_view text) const;

  /// Whether the last line of a log is the script's notice of a kill for memory.
  [[nodiscard]] bool tells_of_memory() const;

  void record(const Registration& registration) const;
  void record(const PodEvent& end) const;
  [[nodiscard]] std::optional<Registration> registration() const;
  [[nodiscard]] std::optional<PodEvent> end() const;

 private:
  void write_file(const std::string& name, std::string_view text, int flags) const;

  PodId pod_;
  std::filesystem::path folder_;
};

}  // namespace berth::nomad
