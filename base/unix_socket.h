#pragma once

// Unix sockets by path, and in pairs.

#include <sys/socket.h>
#include <sys/un.h>

#include <filesystem>

#include "base/descriptor.h"

namespace berth {

/// A socket's address holds only 107 bytes, and a database may lie deeper than that. This reaches it through its
/// folder's descriptor.
class SocketPath {
 public:
  explicit SocketPath(const std::filesystem::path& path)
      : folder_(open(std::filesystem::absolute(path).parent_path().c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC)),
        short_path_(folder_ ? formatted("/proc/self/fd/{}/{}", folder_.get(), path.filename().string())
                            : path.string()) {}

  [[nodiscard]] const std::string& get() const { return short_path_; }

 private:
  Descriptor folder_;
  std::string short_path_;
};

/// Null if `call`, which is connect() or bind(), fails. It never blocks.
inline Descriptor unix_socket(const std::filesystem::path& path, int (*call)(int, const sockaddr*, socklen_t)) {
  Descriptor made(checked(socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0), "make a socket"));
  const SocketPath short_path(path);
  sockaddr_un address{.sun_family = AF_UNIX};
  short_path.get().copy(address.sun_path, sizeof address.sun_path - 1);
  return call(made.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0 ? std::move(made)
                                                                                            : Descriptor();
}

inline std::pair<Descriptor, Descriptor> socket_pair(int type = SOCK_STREAM) {
  std::array<int, 2> ends{};
  checked(socketpair(AF_UNIX, type | SOCK_CLOEXEC, 0, ends.data()), "make a socket");
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

}  // namespace berth
