#pragma once

// Does what a killed supervisor has left undone. That can take long, so it has a thread, for as long as there is work.

#include <deque>
#include <future>
#include <mutex>

#include "executors/pod/cgroups.h"

namespace berth::local {

class Cleaner {
 public:
  void clean(pod::PodCgroups cgroups, std::filesystem::path temporary_folder);

 private:
  struct Leftovers {
    pod::PodCgroups cgroups;
    std::filesystem::path temporary_folder;
  };

  std::optional<Leftovers> take_next();

  std::mutex mutex_;
  std::deque<Leftovers> waiting_;
  bool is_working_ = false;
  std::future<void> worker_;
};

}  // namespace berth::local
