#pragma once

// The client of a step: a command inside a running pod. Client::add_steps() records one, and this runs it.

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "berth/client.h"

namespace berth {

enum class StepStream : std::uint8_t { Input, Output, Errors };

struct TerminalSize {
  int rows = 24;
  int columns = 80;
};

struct StepOptions {
  /// The server's address, as for connect(). It is asked before each try.
  std::function<std::string()> server;
  Credentials credentials;
  std::map<std::string, std::string> environment;  ///< Over the pod's own. It is not stored.
  std::string directory;                           ///< Empty means the pod's.
  TerminalSize size;
  int input = -1;  ///< A file descriptor to read the step's input from. Without one, it has none.
  /// Gets all of its output, and holds it up until it returns. False means that nobody wants more, as leave() does.
  std::function<bool(StepStream, std::string_view)> write;
  /// May be empty. Called with true once the step is reached, and with false when it has been out of reach for a while.
  std::function<void(bool)> on_contact;
  /// Of the pod's variables only those that berth has set stay, and of these the GPUs cannot be overridden.
  bool replaces_environment = false;
  bool kills_leftovers = false;  ///< When its command has ended, the rest of its process group gets SIGKILL.
};

/// A step whose client goes away gets SIGHUP, and SIGKILL five seconds later. One whose server goes away runs on.
class AttachedStep {
 public:
  AttachedStep() = default;
  AttachedStep(const AttachedStep&) = delete;
  AttachedStep& operator=(const AttachedStep&) = delete;
  virtual ~AttachedStep() = default;

  /// Starts the step, carries its streams, and returns its exit status; nothing after leave(). It waits for its pod to
  /// start, and for a server that is away, however long. Throws Error if the step has no status: as NotFound if its pod
  /// has ended.
  virtual std::optional<int> wait() = 0;

  // These three may be called from any thread, and from the handler of a signal.
  /// To the step's process group. While that is out of reach, SIGINT, SIGTERM and SIGHUP count as leave().
  virtual void signal(int signal) = 0;
  virtual void resize(TerminalSize size) = 0;
  virtual void leave() = 0;
};

std::unique_ptr<AttachedStep> attach_step(const StepId& step, StepOptions options);

}  // namespace berth
