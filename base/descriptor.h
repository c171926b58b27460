#pragma once

// File descriptors that close themselves, and system calls that throw Error.

#include <berth/error.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <string>
#include <system_error>
#include <utility>

#include "base/text.h"

namespace berth::base {

/// Owns a file descriptor.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(other.release()) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    if (number_ >= 0) ::close(number_);
  }

  [[nodiscard]] int get() const { return number_; }
  int release() { return std::exchange(number_, -1); }
  explicit operator bool() const { return number_ >= 0; }

 private:
  int number_;
};

/// Passes on the result of a system call, or throws for errno, saying what could not be done.
template <class Result>
Result checked(Result result, const std::string& what) {
  if (result >= 0) return result;
  throw Error(Error::Code::Unavailable, formatted("cannot {}: {}", what, std::generic_category().message(errno)));
}

/// The reading end, then the writing end. Neither survives an exec.
inline std::pair<Descriptor, Descriptor> make_pipe(int flags = 0) {
  std::array<int, 2> ends{};
  checked(pipe2(ends.data(), O_CLOEXEC | flags), "make a pipe");
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

/// Returns false if that fails. It waits even on a descriptor that somebody has made non-blocking.
inline bool write_all(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(descriptor, bytes.data(), bytes.size());
    pollfd room{descriptor, POLLOUT, 0};
    if (count < 0 && errno != EINTR && errno != EAGAIN) return false;
    if (count < 0) poll(&room, 1, -1);
    if (count > 0) bytes.remove_prefix(static_cast<std::size_t>(count));
  }
  return true;
}

/// From the descriptor's position to its end, or until it has `enough`. `name` is for the message if that fails.
inline std::string read_all(int descriptor, const std::string& name, std::size_t enough = std::string::npos) {
  std::string text;
  std::array<char, 16384> block;
  const std::string what = "read " + name;
  while (const ssize_t count = checked(::read(descriptor, block.data(), block.size()), what)) {
    text.append(block.data(), static_cast<std::size_t>(count));
    if (text.size() >= enough) break;
  }
  return text;
}

inline std::string read_file(const std::string& path) {
  return read_all(Descriptor(checked(::open(path.c_str(), O_RDONLY | O_CLOEXEC), "read " + path)).get(), path);
}

}  // namespace berth::base

namespace berth {
using namespace base;
}
