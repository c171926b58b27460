#include "api/transaction/pod_files.h"

#include <sys/stat.h>
#include <unistd.h>

#include <utility>

#include "base/remove_tree.h"
#include "base/text.h"

namespace berth::api {

namespace fs = std::filesystem;

PodFileRemover::PodFileRemover(StateFolder state) : state_(std::move(state)) {}

void PodFileRemover::work_in_background(std::function<void(const std::string&)> complain) {
  thread_ = std::jthread([this, complain = std::move(complain)](const std::stop_token& stop) {
    for (bool more = true; more && !stop.stop_requested(); more = await_discards(stop)) {
      std::error_code none;
      for (fs::directory_iterator next(state_.discarded(), none), end; next != end && !stop.stop_requested();
           next.increment(none)) {
        if (const auto left = remove_tree(next->path())) complain(*left);
      }
    }
  });
}

bool PodFileRemover::await_discards(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  return wake_.wait(lock, stop, [this] { return std::exchange(has_discards_, false); });
}

bool PodFileRemover::discard(const fs::path& folder, const std::string& new_name) {
  std::error_code error;
  if (!thread_.joinable() || !fs::exists(folder, error)) return false;
  // The commit that follows may need this very room, so it cannot be freed later.
  constexpr std::uintmax_t room_for_a_commit = 64 << 20;
  if (fs::space(folder, error).available < room_for_a_commit) return false;
  mkdir(state_.discarded().c_str(), 0700);
  fs::rename(folder, state_.discarded() / new_name, error);
  if (error) return false;
  const std::scoped_lock lock(mutex_);
  has_discards_ = true;
  wake_.notify_one();
  return true;
}

std::optional<std::string> PodFileRemover::remove(const std::string& workload_uid) {
  const fs::path scratch = state_.scratch() / workload_uid;
  const fs::path logs = state_.pods() / workload_uid;
  const auto left = discard(scratch, workload_uid) ? std::nullopt : remove_tree(scratch);
  const auto logs_left = discard(logs, workload_uid + ".logs") ? std::nullopt : remove_tree(logs);
  return left ? left : logs_left;
}

}  // namespace berth::api
