#pragma once

// A program of the site's that runs beside the server, such as a check or an Event hook. It may take minutes, and holds
// nobody up. It dies with the server.

#include <berth/executor.h>

#include <functional>
#include <memory>

#include "base/time.h"

namespace boost::asio {
class io_context;
}

namespace berth::api {

class SiteProgram {
 public:
  struct Call {
    std::vector<std::string> command;
    Environment environment;  ///< All of it: the server's own may hold secrets.
    std::string input;
    Duration timeout{};
  };
  struct End {
    std::optional<int> exit_code;  ///< Nothing if it ran out of time, or could not be started.
    std::string output;            ///< Its last 4 KiB, from both streams.
    std::string why_not_started;
  };

  /// `ended` is called once, later, unless this is destroyed first.
  SiteProgram(boost::asio::io_context& context, const Call& call, std::function<void(const End&)> ended);
  SiteProgram(const SiteProgram&) = delete;
  SiteProgram& operator=(const SiteProgram&) = delete;
  /// Kills whatever is left of it.
  ~SiteProgram();

  [[nodiscard]] bool has_ended() const;

 private:
  class Process;

  std::shared_ptr<Process> process_;
};

}  // namespace berth::api
