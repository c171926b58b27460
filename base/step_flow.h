#pragma once

// The two ends of one of a step's streams. No byte is lost or doubled when the connection is made anew, and a slow
// reader holds up the writer.

#include "base/step_frames.h"

namespace berth {

/// What may be on its way, and so the most that either end keeps of a stream.
inline constexpr std::size_t step_window_bytes = std::size_t{512} << 10U;
inline constexpr std::size_t step_block_bytes = 65536;

class Outflow {
 public:
  explicit Outflow(StepStream stream) : stream_(stream) {}

  [[nodiscard]] bool has_ended() const { return has_ended_; }
  /// Whether another block may be added.
  [[nodiscard]] bool has_room() const { return !has_ended_ && kept_.size() + step_block_bytes <= step_window_bytes; }

  void add(std::string_view bytes, FrameSocket& socket) {
    socket.send({.kind = Frame::Kind::Data, .stream = stream_, .number = end_offset(), .bytes = std::string(bytes)});
    kept_ += bytes;
  }

  void end(FrameSocket& socket) {
    has_ended_ = true;
    socket.send({.kind = Frame::Kind::End, .stream = stream_, .number = end_offset()});
  }

  void acknowledge(std::int64_t offset) {
    const std::int64_t next = std::clamp(offset, acknowledged_, end_offset());
    kept_.erase(0, static_cast<std::size_t>(next - std::exchange(acknowledged_, next)));
  }

  void send_again(FrameSocket& socket) {
    if (!kept_.empty())
      socket.send({.kind = Frame::Kind::Data, .stream = stream_, .number = acknowledged_, .bytes = kept_});
    if (has_ended_) end(socket);
  }

  /// Nobody will ask for what is kept.
  void forget() {
    acknowledged_ = end_offset();
    std::string().swap(kept_);
  }

 private:
  [[nodiscard]] std::int64_t end_offset() const { return acknowledged_ + std::ssize(kept_); }

  StepStream stream_;
  std::string kept_;
  std::int64_t acknowledged_ = 0;
  bool has_ended_ = false;
};

class Inflow {
 public:
  /// Takes a frame of Data or End, and returns the bytes that it has not had before.
  std::string_view take(const Frame& frame) {
    has_ended_ = has_ended_ || frame.kind == Frame::Kind::End;
    const std::int64_t start = std::clamp<std::int64_t>(frame.number, 0, std::numeric_limits<std::int64_t>::max() / 2);
    const std::int64_t known = std::clamp<std::int64_t>(received_ - start, 0, std::ssize(frame.bytes));
    received_ = std::max(received_, start + std::ssize(frame.bytes));
    return std::string_view(frame.bytes).substr(static_cast<std::size_t>(known));
  }

  [[nodiscard]] std::int64_t received() const { return received_; }
  [[nodiscard]] bool has_ended() const { return has_ended_; }

 private:
  std::int64_t received_ = 0;
  bool has_ended_ = false;
};

}  // namespace berth
