#include "executors/pod/log_file.h"

#include <berth/executor.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include <array>

#include "base/text.h"

namespace berth::pod {
namespace {

/// Returns false if that fails. A full disk costs output, and must not cost the job.
bool append_bytes(const Descriptor& file, std::string_view bytes) {
  for (ssize_t count = 0; !bytes.empty() && (count = write(file.get(), bytes.data(), bytes.size())) > 0;) {
    bytes.remove_prefix(static_cast<std::size_t>(count));
  }
  return bytes.empty();
}

}  // namespace

LogFile::LogFile(std::filesystem::path path, std::int64_t limit_bytes, const std::optional<Identity>& user)
    : path_(std::move(path)), user_(user), limit_bytes_(limit_bytes) {
  std::tie(reading_end_, writing_end_) = make_pipe();
  fcntl(reading_end(), F_SETFL, O_NONBLOCK);
}

void LogFile::copy_to(const std::string& path, bool truncates) {
  if (path.empty()) return;
  users_path_ = path;
  as_user(user_, [&] {
    // A FIFO that nobody reads must not keep the pod from being stopped.
    users_file_ = Descriptor(checked(
        open(path.c_str(),
             O_WRONLY | O_CREAT | O_APPEND | O_NONBLOCK | O_NOCTTY | O_CLOEXEC | (truncates ? O_TRUNC : 0), 0666),
        "write " + path));
  });
}

bool LogFile::shares_users_file_with(const LogFile& other) const {
  struct stat own {};
  struct stat others {};
  return fstat(users_file_.get(), &own) == 0 && fstat(other.users_file_.get(), &others) == 0 && S_ISREG(own.st_mode) &&
         own.st_dev == others.st_dev && own.st_ino == others.st_ino;
}

char LogFile::copy() {
  int waiting = 0;
  ioctl(reading_end(), FIONREAD, &waiting);
  std::array<char, 65536> block;
  char last = 0;
  for (ssize_t count = 0; waiting > 0 && (count = read(reading_end(), block.data(), block.size())) > 0;) {
    waiting -= static_cast<int>(count);
    take({block.data(), static_cast<std::size_t>(count)});
    last = block.at(static_cast<std::size_t>(count - 1));
  }
  return last;
}

void LogFile::take(std::string_view bytes) {
  add_to_users_file(bytes);
  const std::int64_t room = limit_bytes_ - std::exchange(seen_bytes_, seen_bytes_ + std::ssize(bytes));
  if (room > 0) add_to_log(bytes.substr(0, static_cast<std::size_t>(room)));
  if (room >= 0 && room < std::ssize(bytes)) add_to_log(formatted("\nberth: {}\n", log_limit_notice(limit_bytes_)));
}

void LogFile::add_to_log(std::string_view text) {
  if (!file_) file_ = Descriptor(open(path_.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600));
  size_ =
      append_bytes(file_, text) ? size_ + std::ssize(text) : std::max<std::int64_t>(0, lseek(file_.get(), 0, SEEK_END));
}

void LogFile::add_to_users_file(std::string_view text) {
  if (!users_file_) return;
  // Root's writes would pass the user's disk quota, and keep a file's set-user-ID bit.
  as_user(user_, [&] {
    if (!append_bytes(users_file_, text) && loss_.empty())
      loss_ = formatted("some output is missing from {}: {}", users_path_, std::generic_category().message(errno));
  });
}

}  // namespace berth::pod
