#pragma once

// One connection of the asking end.

#include "http/client.h"
#include "http/transport.h"

namespace berth::http {

/// Each call blocks, and throws Failure.
class Conversation {
 public:
  using Patience = std::optional<std::chrono::milliseconds>;

  /// Connects.
  explicit Conversation(const Peer& peer);

  Response run(const Request& request, const TakeBody& take = {});

  /// Runs one operation to its end. If that takes too long, the connection is closed.
  std::pair<ErrorCode, std::size_t> await(const std::function<void(Transport::Done)>& start, Patience patience);

  asio::io_context& context() { return context_; }
  Transport& transport() { return transport_.value(); }
  [[nodiscard]] const std::string& host() const { return host_; }

 private:
  void connect_by_socket(const Peer& peer);
  void connect_by_tcp(const Peer& peer);
  void shake_hands(const std::string& host);
  Response read(const TakeBody& take);

  asio::io_context context_{1};
  Patience patience_;
  std::string host_ = "localhost";
  std::optional<Transport> transport_;
};

/// The path and the query, encoded.
std::string target_of(const Request& request);

}  // namespace berth::http
