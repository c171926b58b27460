#include "storage/write_lock.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <array>
#include <chrono>
#include <climits>
#include <thread>

namespace berth::storage {
namespace {

enum class Byte : off_t { Writer, Server };

struct flock range(Byte byte, short type) {
  return {.l_type = type, .l_whence = SEEK_SET, .l_start = static_cast<off_t>(byte), .l_len = 1};
}

bool set_lock(int file, Byte byte, short type) {
  struct flock lock = range(byte, type);
  const int result = fcntl(file, F_OFD_SETLK, &lock);
  return (result == 0 || (errno != EAGAIN && errno != EACCES)) && checked(result, "lock the database") == 0;
}

}  // namespace

int WriteLock::file() {
  if (file_) return file_.get();
  file_ = Descriptor(open(path_.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  // One that root makes must not lock out the database's owner.
  if (struct stat owner{}; file_ && geteuid() == 0 && stat(path_.substr(0, path_.rfind('.')).c_str(), &owner) == 0) {
    checked(fchown(file_.get(), owner.st_uid, owner.st_gid), "write to " + path_);
  }
  if (!file_ && errno == EEXIST) file_ = Descriptor(open(path_.c_str(), O_RDWR | O_NOFOLLOW | O_CLOEXEC));
  checked(file_.get(), "write to " + path_);
  return file_.get();
}

bool WriteLock::try_acquire() { return serving_ || set_lock(file(), Byte::Writer, F_WRLCK); }

void WriteLock::acquire() {
  // A blocking call could not notice that a server has come and will never let go.
  while (!try_acquire()) {
    refuse_if_served();
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
}

void WriteLock::release() {
  if (!serving_) set_lock(file(), Byte::Writer, F_UNLCK);
}

void WriteLock::serve(const std::string& address) {
  while (!set_lock(file(), Byte::Server, F_WRLCK)) refuse_if_served();
  checked(ftruncate(file(), 0), "write to " + path_);
  checked(pwrite(file(), address.data(), address.size(), 0), "write to " + path_);
  while (!try_acquire()) std::this_thread::sleep_for(std::chrono::milliseconds(2));
  serving_ = true;
}

std::optional<std::string> WriteLock::server() const {
  const Descriptor own(file_ ? -1 : open(path_.c_str(), O_RDONLY | O_CLOEXEC));
  const int descriptor = file_ ? file_.get() : own.get();
  struct flock lock = range(Byte::Server, F_WRLCK);
  if (descriptor < 0 || fcntl(descriptor, F_OFD_GETLK, &lock) != 0 || lock.l_type == F_UNLCK) return std::nullopt;
  std::array<char, PATH_MAX + 16> address{};
  const auto length = checked(pread(descriptor, address.data(), address.size(), 0), "read " + path_);
  return std::string(address.data(), static_cast<std::size_t>(length));
}

void WriteLock::refuse_if_served() const {
  if (const auto address = server())
    throw Error(Error::Code::Served, "a server owns this database; it is at " + *address);
}

}  // namespace berth::storage
