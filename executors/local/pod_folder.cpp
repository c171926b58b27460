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

void append_durably(const Descriptor& file, const std::string& line, const std::string& what) {
  checked(write(checked(file.get(), what), line.data(), line.size()), what);
  checked(fdatasync(file.get()), what);
}

}  // namespace

PodFolder::PodFolder(const std::filesystem::path& pods_folder, const PodId& pod)
    : path_(pods_folder / pod.workload_uid / pod_folder_name(pod)) {}

Descriptor PodFolder::mark_started() const {
  const std::string what = "write " + record().string();
  Descriptor file(open(record().c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (!file && errno == EEXIST) return file;
  append_durably(file, now_text() + "\n", what);
  checked(fsync(Descriptor(open(path_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)).get()), what);
  return file;
}

void PodFolder::record_exit(const Descriptor& record, int code, bool out_of_memory) {
  append_durably(record, now_text() + " " + std::to_string(code) + (out_of_memory ? " 1\n" : " 0\n"),
                 "record the exit");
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
  return std::filesystem::exists(record(), unreadable) || unreadable;
}

std::optional<PodFolder::Time> PodFolder::started_at() const {
  std::int64_t at = 0;
  return std::ifstream(record()) >> at ? std::optional(Time(microseconds(at))) : std::nullopt;
}

std::optional<PodFolder::Exit> PodFolder::exit() const {
  std::ifstream file(record());
  std::int64_t started = 0;
  std::int64_t at = 0;
  int code = 0;
  bool out_of_memory = false;
  // Without its line's end, the record was cut short by a power cut.
  if (!(file >> started >> at >> code >> out_of_memory) || file.get() != '\n') return std::nullopt;
  return Exit{Time(microseconds(at)), code, out_of_memory};
}

}  // namespace berth::local
