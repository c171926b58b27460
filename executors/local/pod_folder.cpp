#include "executors/local/pod_folder.h"

#include <fcntl.h>

#include <berth/executor.h>
#include <fstream>

namespace berth::local {
namespace {

using std::chrono::microseconds;

std::string now_text() {
  return std::to_string(std::chrono::floor<microseconds>(std::chrono::system_clock::now()).time_since_epoch().count());
}

/// Returns false if the file exists.
bool write_once(const std::filesystem::path& path, const std::string& text) {
  const std::string what = "write " + path.string();
  const Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (!file && errno == EEXIST) return false;
  checked(write(checked(file.get(), what), text.data(), text.size()), what);
  checked(fsync(file.get()), what);
  checked(fsync(Descriptor(open(path.parent_path().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)).get()), what);
  return true;
}

}  // namespace

PodFolder::PodFolder(const std::filesystem::path& pods_folder, const PodId& pod)
    : path_(pods_folder / pod.workload_uid / pod_folder_name(pod)) {}

bool PodFolder::mark_started() const { return write_once(path_ / "started", now_text() + "\n"); }

void PodFolder::record_exit(int code, bool out_of_memory) const {
  write_once(path_ / "exit", now_text() + " " + std::to_string(code) + (out_of_memory ? " 1\n" : " 0\n"));
}

std::string PodFolder::write_script(const std::string& text) const {
  const std::string what = "write the script";
  const Descriptor file(checked(open((path_ / "script").c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0700), what));
  const ssize_t written = write(file.get(), text.data(), text.size());
  checked(written == std::ssize(text) ? 0 : -1, what);
  return path_ / "script";
}

bool PodFolder::was_started() const {
  std::error_code unreadable;
  return std::filesystem::exists(path_ / "started", unreadable) || unreadable;
}

std::optional<PodFolder::Time> PodFolder::started_at() const {
  std::int64_t at = 0;
  return std::ifstream(path_ / "started") >> at ? std::optional(Time(microseconds(at))) : std::nullopt;
}

std::optional<PodFolder::Exit> PodFolder::exit() const {
  std::ifstream file(path_ / "exit");
  std::int64_t at = 0;
  int code = 0;
  bool out_of_memory = false;
  // Without its line's end, the record was cut short by a power cut.
  if (!(file >> at >> code >> out_of_memory) || file.get() != '\n') return std::nullopt;
  return Exit{Time(microseconds(at)), code, out_of_memory};
}

}  // namespace berth::local
