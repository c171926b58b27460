#pragma once

// The answering end. It keeps Asio and Beast out of the code that handles requests.

#include <sys/types.h>

#include <chrono>
#include <functional>
#include <memory>
#include <optional>

#include "http/duplex.h"
#include "http/message.h"

namespace berth::http {

/// A request that is waiting for its answer. The connection is dropped if nobody keeps this.
class Exchange {
 public:
  Exchange() = default;
  Exchange(const Exchange&) = delete;
  Exchange& operator=(const Exchange&) = delete;
  virtual ~Exchange() = default;

  [[nodiscard]] virtual const Request& request() const = 0;

  /// Nothing over TCP.
  [[nodiscard]] virtual std::optional<uid_t> peer_user() const = 0;

  /// Whether the client has hung up.
  virtual bool abandoned() = 0;

  virtual void respond(Response response) = 0;

  /// An answer in parts. `sent` is called once the client has taken one, so a slow reader holds one part at most.
  virtual void begin(Response head, std::function<void()> sent) = 0;
  virtual void send(const std::string& part, std::function<void()> sent) = 0;
  virtual void end() = 0;

  /// Answers 101, and hands the connection over, without any time limit. The client must not have sent more.
  virtual void upgrade(const std::string& protocol, std::function<void(DuplexPtr)> then) = 0;
};

using ExchangePtr = std::shared_ptr<Exchange>;

struct Handlers {
  struct Screening {
    std::optional<Response> refusal;
    std::uint64_t body_limit_bytes = 0;
  };

  using Screened = std::function<void(Screening)>;

  /// The body is not read until this has answered, which it may do later.
  std::function<void(const ExchangePtr&, const Screened&)> screen;
  std::function<void(const ExchangePtr&)> handle;
  std::function<Response(unsigned status, const std::string& message)> refusal;

  /// Called when connections run short, to drop the exchanges that are abandoned.
  std::function<void()> sweep;
  std::function<void(const std::string& trouble)> complain;
};

struct TcpOptions {
  std::string address;  ///< HOST:PORT.
  std::string certificate_file;
  std::string key_file;
  bool allow_plain = false;  ///< Beyond loopback too.
};

inline constexpr std::size_t header_limit_bytes = 16384;
inline constexpr std::size_t most_connections = 4096;
inline constexpr std::size_t most_connections_of_a_peer = 1024;

/// Whether some process listens at the path.
bool is_live_socket(const std::string& path);

/// Takes HTTP/1.1 requests. A client that is silent, or reads nothing, for `patience` is dropped. The process's own
/// user can always connect to its Unix socket, however many connections there are.
class Listener {
 public:
  Listener(boost::asio::io_context& context, Handlers handlers, std::chrono::milliseconds patience);
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;
  ~Listener();

  /// Both throw berth::Error. The second returns the URL.
  void listen_on_socket(const std::string& path, mode_t mode);
  std::string listen_on_port(const TcpOptions& options);

  /// Takes no more connections, and removes the socket. A request that is on its way is still heard.
  void close();

 private:
  class Ports;
  std::unique_ptr<Ports> ports_;
};

}  // namespace berth::http
