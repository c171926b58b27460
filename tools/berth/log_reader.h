#pragma once

#include <berth/records.h>

#include <array>
#include <filesystem>
#include <map>
#include <vector>

namespace berth::tools {

/// Copies pods' logs to this process's stdout and stderr, each from where it left off. Lines of different pods are
/// never mixed.
class LogReader {
 public:
  LogReader(std::filesystem::path pods_folder, bool with_prefix)
      : pods_folder_(std::move(pods_folder)), with_prefix_(with_prefix) {}

  void follow(const std::vector<PodRecord>& pods);

  /// With `to_the_end`, also a last line that has no line break.
  void copy(bool to_the_end);

 private:
  struct Log {
    std::filesystem::path path;
    bool is_errors = false;
    std::string prefix;
    bool ended = false;
    bool done = false;
    std::streamoff offset = 0;
    std::string unfinished_line;
  };

  void copy(Log& log, bool to_the_end) const;

  std::filesystem::path pods_folder_;
  bool with_prefix_;
  bool alone_ = true;
  std::map<PodId, std::array<Log, 2>> logs_;
};

}  // namespace berth::tools
