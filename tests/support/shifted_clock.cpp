// For LD_PRELOAD: adds the seconds in the file CLOCK_SHIFT_FILE to this process's wall clock.

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <ctime>

extern "C" int clock_gettime(clockid_t clock, timespec* time) noexcept {
  const auto result = static_cast<int>(syscall(SYS_clock_gettime, clock, time));
  const char* path = clock == CLOCK_REALTIME ? std::getenv("CLOCK_SHIFT_FILE") : nullptr;
  if (!path) return result;
  std::array<char, 32> text{};
  const int file = open(path, O_RDONLY | O_CLOEXEC);
  if (read(file, text.data(), text.size() - 1) > 0) time->tv_sec += std::atol(text.data());
  close(file);
  return result;
}
