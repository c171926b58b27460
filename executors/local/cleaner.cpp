#include "executors/local/cleaner.h"

#include <thread>

#include "base/log.h"
#include "base/remove_tree.h"
#include "executors/pod/pod_folder.h"

namespace berth::local {

void Cleaner::clean(pod::PodCgroups cgroups, std::filesystem::path temporary_folder) {
  const std::scoped_lock lock(mutex_);
  waiting_.push_back({.cgroups = std::move(cgroups), .temporary_folder = std::move(temporary_folder)});
  if (is_working_) return;
  worker_ = std::async(std::launch::async, [this] {
    std::error_code unreadable;
    while (const auto next = take_next()) {
      // Killed processes take a moment to go, and podman needs one to remove a container that has ended.
      const int spared_tries =
          exists(next->temporary_folder.parent_path() / pod::containers_marker, unreadable) ? 250 : 0;
      for (int tries = 0; tries < 750 && !next->cgroups.remove(tries >= spared_tries); ++tries)
        std::this_thread::sleep_for(std::chrono::milliseconds(20));
      if (const auto left = remove_tree(next->temporary_folder)) log_warning(*left);
    }
  });
  is_working_ = true;
}

std::optional<Cleaner::Leftovers> Cleaner::take_next() {
  const std::scoped_lock lock(mutex_);
  is_working_ = !waiting_.empty();
  if (!is_working_) return std::nullopt;
  Leftovers next = std::move(waiting_.front());
  waiting_.pop_front();
  return next;
}

}  // namespace berth::local
