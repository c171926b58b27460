#pragma once

// Tells which allocations have changed, so that only those are read, and at once.

#include <condition_variable>
#include <mutex>
#include <set>
#include <thread>

#include "executors/nomad/nomad_api.h"

namespace berth::nomad {

/// Follows Nomad's stream of events on a thread of its own. That can skip without a sign, so this is only a hint.
class AllocationNews {
 public:
  /// `ring` is called on that thread, whenever there is news.
  AllocationNews(const Api& api, std::function<void()> ring);

  struct News {
    bool is_live = false;
    bool has_gap = false;    ///< The stream has begun since the last call.
    std::int64_t index = 0;  ///< Of the latest event.
    std::set<std::string> allocation_ids;
  };

  News take();

 private:
  void follow(const std::stop_token& stop);
  void take_line(std::string_view line);

  const Api& api_;
  std::function<void()> ring_;
  std::mutex mutex_;
  News news_;
  std::jthread thread_;
};

}  // namespace berth::nomad
