#pragma once

#include <berth/descriptor.h>
#include <fcntl.h>

#include <filesystem>

#include "engine/model/text.h"

namespace berth::api {

inline constexpr std::string_view unix_scheme = "unix:";

/// A socket's address holds only 107 bytes, and a database may lie deeper than that. This reaches it through its
/// folder's descriptor.
class SocketPath {
 public:
  explicit SocketPath(const std::filesystem::path& path)
      : folder_(open(std::filesystem::absolute(path).parent_path().c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC)),
        short_path_(cat("/proc/self/fd/", folder_.get(), "/", path.filename().string())) {}

  [[nodiscard]] const std::string& get() const { return short_path_; }

 private:
  Descriptor folder_;
  std::string short_path_;
};

}  // namespace berth::api
