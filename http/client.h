#pragma once

// The asking end, for a server of berth's and for Nomad.

#include <chrono>
#include <functional>
#include <optional>
#include <stdexcept>
#include <stop_token>

#include "http/message.h"

namespace berth::http {

/// No answer came.
class Failure : public std::runtime_error {
 public:
  enum class Stage : std::uint8_t {
    Refused,     ///< Trying again will not help: the address, a certificate or a permission is wrong.
    Connecting,  ///< Nothing was sent.
    Talking,
  };

  Failure(Stage stage, const std::string& cause) : std::runtime_error(cause), stage_(stage) {}
  [[nodiscard]] Stage stage() const { return stage_; }

 private:
  Stage stage_;
};

struct Peer {
  std::string address;  ///< unix:PATH, http://HOST[:PORT] or https://HOST[:PORT].
  std::string ca_file;  ///< Empty means the machine's own authorities.

  /// The longest silence. Connecting never takes more than 10 s.
  std::optional<std::chrono::milliseconds> patience;

  std::string certificate_file;  ///< With its key, for a server that asks who we are. Both are PEM.
  std::string key_file;
  std::string server_name;  ///< That its certificate must have. Empty means the host of the address.
};

/// One request on a connection of its own. It blocks, and throws Failure.
Response ask(const Peer& peer, const Request& request);

/// Takes what has come of a body so far, and erases what it has used.
using TakeBody = std::function<void(std::string&)>;

/// The same for an answer that goes on: if its status is 200, `take` gets the body as it comes. Stopping is a Failure.
Response follow(const Peer& peer, const Request& request, const TakeBody& take, const std::stop_token& stop);

}  // namespace berth::http
