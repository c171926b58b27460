#pragma once

// What a child process is handed, and how it has ended.

#include <sys/mman.h>
#include <sys/wait.h>

#include <cstdlib>
#include <map>

#include "base/descriptor.h"

namespace berth {

/// A file that holds these bytes and is on no disk, to be read from its start. `what` is as for checked().
inline Descriptor memory_file(std::string_view bytes, const std::string& what) {
  Descriptor file(checked(memfd_create("berth", MFD_CLOEXEC), what));
  checked(pwrite(file.get(), bytes.data(), bytes.size(), 0), what);
  return file;
}

/// Gives this process exactly these variables.
inline void set_environment(const std::map<std::string, std::string>& variables) {
  clearenv();
  for (const auto& [name, value] : variables) setenv(name.c_str(), value.c_str(), 1);
}

/// As a shell reports it: 128 + N after signal N.
inline int shell_status(int wait_status) {
  return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}

}  // namespace berth
