#pragma once

// Helpers that have nothing to do with scheduling. They stay for programs that use them; berth itself does not.

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <string>
#include <system_error>
#include <utility>

#include "berth/error.h"

namespace berth {

/// Owns a file descriptor.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : Descriptor(other.release()) {}
  Descriptor& operator=(Descriptor&& other) noexcept;
  ~Descriptor();
  [[nodiscard]] int get() const { return number_; }
  int release();
  explicit operator bool() const { return number_ >= 0; }

 private:
  int number_;
};

/// Throws Error for errno.
void fail_system_call(const std::string& what);

template <class Result>
Result checked(Result result, const std::string& what) {
  if (result < 0) fail_system_call(what);
  return result;
}

std::string read_all(int descriptor, const std::string& name, std::size_t enough = std::string::npos);
std::string read_file(const std::string& path);

}  // namespace berth
