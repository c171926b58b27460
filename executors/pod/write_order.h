#pragma once

// Finding out in which order a pod writes to its two pipes. Two pipes lose that order, and one loses which stream is
// which. So each pipe holds only one write at a time, and epoll, which lists descriptors in the order in which they
// became ready, says which came first.

#include <filesystem>
#include <vector>

#include "base/descriptor.h"
#include "base/log_order.h"

namespace berth::pod {

/// Before anything is written. Throws Error.
void hold_one_write_at_a_time(int writing_end);

class Arrivals {
 public:
  struct Arrival {
    std::size_t stream = 0;  ///< 0 for stdout, 1 for stderr.
    bool is_last = false;    ///< No writer is left.
  };

  explicit Arrivals(std::array<int, 2> reading_ends);

  /// Readable while there are any.
  [[nodiscard]] int descriptor() const { return ready_.get(); }
  /// The earliest first. Each is told once, so all that its pipe has must be read.
  [[nodiscard]] std::vector<Arrival> take(int patience_ms = 0) const;

 private:
  Descriptor ready_;
};

class OrderFile {
 public:
  explicit OrderFile(std::filesystem::path path) : path_(std::move(path)) {}

  /// Before bytes are added to that stream's log. A failure costs only the order.
  void turn_to(std::size_t stream, const LogSizes& sizes);

 private:
  std::filesystem::path path_;
  Descriptor file_;
  std::size_t stream_ = 0;
  LogSizes recorded_{};
  std::int64_t turns_ = 0;
};

}  // namespace berth::pod
