#pragma once

// Whether a program is installed, and in particular podman, which runs berth's containers.

#include <unistd.h>

#include <filesystem>

#include "base/text.h"

namespace berth {

/// As execvp() would find it.
inline bool is_runnable(const std::string& program) {
  const char* path = std::getenv("PATH");
  const bool is_path = program.find('/') != std::string::npos;
  return std::ranges::any_of(split(path && !is_path ? path : ".", ':'), [&](const std::string& folder) {
    return access((std::filesystem::path(folder) / program).c_str(), X_OK) == 0;
  });
}

/// Empty if this process can run it.
inline std::string why_no_podman() {
  return is_runnable("podman")
             ? ""
             : "berth runs images through podman, which is not installed; on Debian: apt install podman";
}

}  // namespace berth
