#pragma once

// Removing what a workload's pods have left on disk. A job decides what lies there and how much, so that must neither
// stop anything nor hold up a server.

#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include "base/state_folder.h"

namespace berth::api {

class PodFileRemover {
 public:
  explicit PodFileRemover(StateFolder state);

  /// From now on, folders are only moved aside, and a thread removes them with any that an earlier one left.
  void work_in_background(std::function<void(const std::string&)> complain);

  /// Returns, in words, what had to stay.
  std::optional<std::string> remove(const std::string& workload_uid);

 private:
  bool discard(const std::filesystem::path& folder, const std::string& new_name);
  bool await_discards(const std::stop_token& stop);

  StateFolder state_;
  std::mutex mutex_;
  std::condition_variable_any wake_;
  bool has_discards_ = false;
  std::jthread thread_;
};

}  // namespace berth::api
