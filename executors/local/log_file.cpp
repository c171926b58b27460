#include "executors/local/log_file.h"

#include <fcntl.h>

#include <berth/executor.h>
#include <array>

namespace berth::local {

LogFile::LogFile(std::filesystem::path path, std::int64_t limit_bytes)
    : path_(std::move(path)), limit_bytes_(limit_bytes) {
  std::array<int, 2> ends{};
  checked(pipe2(ends.data(), O_CLOEXEC), "make a pipe");
  reading_end_ = Descriptor(ends[0]);
  writing_end_ = Descriptor(ends[1]);
  fcntl(reading_end(), F_SETFL, O_NONBLOCK);
}

const Descriptor& LogFile::file() {
  if (!file_) file_ = Descriptor(open(path_.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600));
  return file_;
}

void LogFile::copy_to(const std::string& path) {
  if (path.empty()) return;
  // A FIFO that nobody reads must not keep the pod from being stopped.
  users_file_ = Descriptor(checked(
      open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_NONBLOCK | O_NOCTTY | O_CLOEXEC, 0666), "write " + path));
}

bool LogFile::copy() {
  std::array<char, 32768> block;
  const ssize_t count = read(reading_end(), block.data(), block.size());
  if (count <= 0) return false;
  if (users_file_) append(users_file_, {block.data(), static_cast<std::size_t>(count)});
  const std::int64_t room = limit_bytes_ - std::exchange(seen_bytes_, seen_bytes_ + count);
  if (room > 0) append(file(), {block.data(), static_cast<std::size_t>(std::min(room, count))});
  if (room >= 0 && room < count) {
    append(file(), "\n");
    say(log_limit_notice(limit_bytes_));
  }
  return true;
}

void LogFile::say(const std::string& message) { append(file(), "berth: " + message + "\n"); }

void LogFile::append(const Descriptor& file, std::string_view bytes) {
  // A full disk costs output, and must not cost the job.
  for (ssize_t count = 0; !bytes.empty() && (count = write(file.get(), bytes.data(), bytes.size())) > 0;) {
    bytes.remove_prefix(static_cast<std::size_t>(count));
  }
}

}  // namespace berth::local
