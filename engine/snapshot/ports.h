#pragma once

// A TCP port for each running workload, so that gangs which share a node do not meet each other's ranks.

#include <set>

#include "engine/model/workload.h"

namespace berth::engine {

class Ports {
 public:
  /// Takes a port (sign 1) or gives it back (-1). 0 is no port.
  void count(int port, int sign) {
    if (port == 0) return;
    sign > 0 ? taken_.insert(port) : taken_.erase(taken_.find(port));
  }

  /// Workloads start from different places, so a port that has just been closed is not the next to be used. Past
  /// `size` running workloads, some have to share.
  [[nodiscard]] int free_for(WorkloadId id) const {
    const int start = first + static_cast<int>(static_cast<std::int64_t>(id) % size);
    for (int port = start, tried = 0; tried < size && std::ssize(taken_) < size;
         ++tried, port = first + (port + 1 - first) % size) {
      if (!taken_.contains(port)) return port;
    }
    return start;
  }

 private:
  // Above the usual services, and below torchrun's default and the ports that Linux hands out.
  static constexpr int first = 20'000;
  static constexpr int size = 7'000;

  std::multiset<int> taken_;
};

}  // namespace berth::engine
