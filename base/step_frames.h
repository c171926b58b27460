#pragma once

// What passes between a step's client and the host of steps in its pod. The server in between keeps no state: the two
// ends number their bytes and keep what is not acknowledged, so they can go on over a new connection.

#include <berth/steps.h>
#include <poll.h>

#include <optional>
#include <vector>

#include "base/descriptor.h"

namespace berth {

/// For the Upgrade header.
inline constexpr const char* step_protocol = "berth-step";

struct Frame {
  /// An end ignores a kind that it does not know.
  enum class Kind : char {
    // From the server.
    Open = 'O',    ///< The first on a connection: the step's number, and a StepCommand.
    HangUp = 'H',  ///< Its client has gone for good.
    // From the client.
    Attach = 'A',  ///< Its first: a StepSetting.
    Signal = 'S',
    Resize = 'W',  ///< The rows times 65536, plus the columns.
    // From either end; the number is an offset in the stream.
    Data = 'D',
    End = 'E',
    Acknowledge = 'K',
    // From the host.
    Running = 'R',
    Exit = 'X',     ///< After the end of both outputs. Its bytes are the step's PodUse.
    Failure = 'F',  ///< In place of that: why the step has no status. The number is 1 if its pod has ended.
  };

  Kind kind = Kind::Data;
  StepStream stream = StepStream::Input;
  std::int64_t number = 0;
  std::string bytes;

  [[nodiscard]] std::string encoded() const;
};

/// What is on record, and so comes from the server.
struct StepCommand {
  std::vector<std::string> words;
  bool terminal = false;
};

struct StepSetting {
  std::map<std::string, std::string> environment;
  std::string directory;
  TerminalSize size;
  bool has_input = false;
  bool has_run = false;               ///< So it must not be started, even if the host does not know of it.
  bool replaces_environment = false;  ///< These two are as in StepOptions.
  bool kills_leftovers = false;
};

std::string pack(const StepCommand& command);
std::string pack(const StepSetting& setting);
std::string pack(const PodUse& used);
/// Nothing is measured if the bytes are not what pack() gives.
PodUse unpack_use(const Frame& exit);
/// Nothing if the bytes are not what pack() gives.
std::optional<std::pair<StepCommand, StepSetting>> unpack(const Frame& open, const Frame& attach);

/// Cuts a stream of bytes into frames.
class FrameReader {
 public:
  void add(std::string_view bytes) { unread_ += bytes; }
  std::optional<Frame> next();
  /// The next frame claims to be larger than any may be.
  [[nodiscard]] bool is_broken() const { return is_broken_; }

 private:
  std::string unread_;
  bool is_broken_ = false;
};

/// A socket that never blocks, for an end with a loop around poll().
class FrameSocket {
 public:
  explicit FrameSocket(Descriptor socket = Descriptor()) : socket_(std::move(socket)) {}

  /// False once the other end has gone.
  explicit operator bool() const { return static_cast<bool>(socket_); }
  [[nodiscard]] pollfd awaited() const {
    return {socket_.get(), static_cast<short>(unsent_.empty() ? POLLIN : POLLIN | POLLOUT), 0};
  }
  [[nodiscard]] bool has_sent_all() const { return unsent_.empty(); }

  std::optional<Frame> receive();
  void send(const Frame& frame);
  /// Call before each wait.
  void flush();

 private:
  Descriptor socket_;
  FrameReader reader_;
  std::string unsent_;
};

}  // namespace berth
