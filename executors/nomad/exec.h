#pragma once

// A command in a running pod, through Nomad's exec. Nomad stores nothing of what passes that way.

#include <future>

#include "executors/nomad/nomad_api.h"

namespace berth::nomad {

inline constexpr const char* exec_refusal =
    "Nomad does not let berth into running pods; its token needs the capabilities alloc-exec and alloc-node-exec";

/// It has a thread of its own, and is cut off when it goes out of scope.
class Exec {
 public:
  struct Outcome {
    std::optional<int> exit_code;
    bool is_refused = false;
    std::string errors;
  };

  /// A command with this input, whose output is dropped.
  Exec(const Api& api, const std::string& allocation_id, const std::string& command, const std::string& input);
  /// The command that leads to the host of steps. Its streams are joined to the socket, which also gets the reason if
  /// trying again would not help.
  Exec(const Api& api, const std::string& allocation_id, const std::string& command, Descriptor socket);
  Exec(const Exec&) = delete;
  Exec& operator=(const Exec&) = delete;
  ~Exec();

  /// Nothing while it runs.
  [[nodiscard]] std::optional<Outcome> outcome() const;

 private:
  void start(const Api& api, const std::string& allocation_id, const std::string& command,
             std::vector<std::string> opening);

  Descriptor socket_;
  Descriptor unused_end_;
  std::shared_future<Outcome> outcome_;
};

}  // namespace berth::nomad
