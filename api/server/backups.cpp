#include "api/server/backups.h"

#include <berth/database.h>

#include <condition_variable>
#include <filesystem>
#include <set>

#include "api/transaction/clock.h"
#include "base/descriptor.h"
#include "base/log.h"
#include "base/text.h"
#include "base/time.h"

namespace berth::api {
namespace {

namespace fs = std::filesystem;

/// The copies of one database, each named after it and its time. No other file of the folder is touched.
class BackupFolder {
 public:
  BackupFolder(std::string database, ServerOptions::Backups schedule)
      : database_(std::move(database)),
        schedule_(std::move(schedule)),
        prefix_(fs::path(database_).stem().string() + "-") {}

  /// Returns how long to wait before the next call. The schedule follows from the copies, so a restart does not shift
  /// it.
  Duration copy_if_due(std::atomic<Time>& newest) const {
    std::set<Time> copies = list();
    if (!copies.empty()) newest = *copies.rbegin();
    const Time now = wall_time();
    if (!copies.empty() && *copies.rbegin() <= now && now < *copies.rbegin() + schedule_.every)
      return *copies.rbegin() + schedule_.every - now;
    backup(database_, path_of(now));
    newest = now;
    for (; std::ssize(copies) >= schedule_.keep && !copies.empty(); copies.erase(copies.begin()))
      fs::remove(path_of(*copies.begin()));
    return schedule_.every;
  }

 private:
  /// Without colons, which scp and some file systems dislike.
  [[nodiscard]] std::string path_of(Time time) const {
    return fs::path(schedule_.folder) / formatted("{}{}.db", prefix_, join(split(SortableTime(time).text(), ':'), "_"));
  }

  [[nodiscard]] std::set<Time> list() const {
    std::set<Time> times;
    for (const auto& entry : fs::directory_iterator(schedule_.folder)) {
      const fs::path& path = entry.path();
      const std::string stem = path.stem();
      const auto time = parse_time(join(split(stem.substr(std::min(stem.size(), prefix_.size())), '_'), ":"));
      if (time && path == path_of(*time)) times.insert(*time);
    }
    return times;
  }

  std::string database_;
  ServerOptions::Backups schedule_;
  std::string prefix_;
};

}  // namespace

std::jthread keep_backups(const std::string& database, const ServerOptions::Backups& schedule,
                          std::atomic<Time>& newest) {
  if (schedule.folder.empty()) return {};
  checked(access((schedule.folder + "/.").c_str(), W_OK), "keep copies in " + schedule.folder);
  return std::jthread(
      [&newest, folder = BackupFolder(database, schedule),
       retry = std::min<Duration>(schedule.every, std::chrono::minutes(5))](const std::stop_token& stop) {
        std::mutex mutex;
        for (std::unique_lock lock(mutex); !stop.stop_requested();) {
          Duration pause = retry;
          try {
            pause = folder.copy_if_due(newest);
          } catch (const std::exception& error) {
            log_error(error.what());
          }
          std::condition_variable_any().wait_for(lock, stop, pause, [] { return false; });
        }
      });
}

}  // namespace berth::api
