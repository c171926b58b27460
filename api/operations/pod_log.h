#pragma once

// Reading the two logs of one run of a pod, in the order in which they were written.

#include <berth/requests.h>

#include <filesystem>

#include "base/descriptor.h"
#include "base/log_order.h"

namespace berth::api {

class PodLog {
 public:
  /// How far a reader has come.
  struct Position {
    LogSizes logs{};
    std::int64_t order = 0;
  };

  struct Style {
    std::string prefix;
    bool is_alone = false;  ///< No other pod's lines could get mixed with its own, so parts of lines can be taken.
    bool has_ended = false;
    bool takes_last_line = false;  ///< Even without its line break.
  };

  enum class Streams : std::uint8_t { Both, Output, Errors };

  /// What is written later is not seen.
  explicit PodLog(const std::filesystem::path& folder, Streams streams = Streams::Both);

  /// Nor, from now on, is what lies beyond this.
  void end_at(const Position& end);

  /// Appends about `most_bytes`, and returns whether there is more.
  bool copy(const Style& style, std::size_t most_bytes, Position& position, LogBatch& into) const;

  /// Where its last lines begin. `lines` is lowered by as many as it has.
  [[nodiscard]] Position start_of_last(std::int64_t& lines) const;

  /// Where about so many last bytes begin. It is where a line does, unless that is a very long one.
  [[nodiscard]] Position start_of_last_bytes(std::int64_t bytes) const;

 private:
  struct File {
    Descriptor descriptor;
    std::string path;
    std::int64_t size = 0;

    explicit File(const std::filesystem::path& given);
    [[nodiscard]] std::string read(std::int64_t from, std::int64_t to) const;
  };

  [[nodiscard]] Position end() const;
  [[nodiscard]] std::int64_t next_line(std::size_t stream, std::int64_t from, std::int64_t to) const;
  [[nodiscard]] LogSizes sizes_at(std::int64_t order_offset) const;
  [[nodiscard]] std::int64_t start_of_lines(std::size_t stream, std::int64_t from, std::int64_t to,
                                            std::int64_t& lines) const;

  // The order last, so that it covers all that the logs have.
  std::array<File, 2> logs_;
  File order_;
};

}  // namespace berth::api
