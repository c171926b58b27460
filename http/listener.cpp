#include "http/listener.h"

#include <sys/stat.h>

#include <boost/asio/ip/host_name.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/local/stream_protocol.hpp>
#include <boost/url.hpp>
#include <list>

#include "base/text.h"
#include "http/connection.h"

namespace berth::http {
namespace {

using Generic = asio::generic::stream_protocol;

std::shared_ptr<asio::ssl::context> server_tls(const TcpOptions& options) {
  if (options.certificate_file.empty()) return nullptr;
  auto tls = std::make_shared<asio::ssl::context>(asio::ssl::context::tls_server);
  SSL_CTX_set_min_proto_version(tls->native_handle(), TLS1_2_VERSION);
  ErrorCode error;
  tls->use_certificate_chain(asio::buffer(read_file(options.certificate_file)), error);
  if (error) throw Error(Error::Code::Invalid, options.certificate_file + " is not a certificate in PEM form");
  tls->use_private_key(asio::buffer(read_file(options.key_file)), asio::ssl::context::pem, error);
  if (error || SSL_CTX_check_private_key(tls->native_handle()) != 1) {
    throw Error(Error::Code::Invalid, options.key_file + " is not the certificate's key in PEM form");
  }
  return tls;
}

asio::ip::tcp::endpoint endpoint_of(asio::io_context& context, const std::string& address) {
  const auto parts = boost::urls::parse_authority(address);
  if (!parts || parts->port() != std::to_string(parts->port_number())) {
    throw Error(Error::Code::Invalid, formatted("--listen: {} is not HOST:PORT, such as 127.0.0.1:8080", address));
  }
  ErrorCode error;
  const std::string host = parts->host_address().empty() ? "0.0.0.0" : parts->host_address();
  const auto found = asio::ip::tcp::resolver(context).resolve(host, std::string(parts->port()), {}, error);
  if (error) throw Error(Error::Code::Invalid, formatted("--listen: {}: {}", host, error.message()));
  return found.begin()->endpoint();
}

/// Nothing if the kernel does not say.
std::optional<Connection::Origin> origin_of(int socket, int family) {
  if (family == AF_UNIX) {
    ucred peer{};
    socklen_t size = sizeof peer;
    if (getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0) return std::nullopt;
    return Connection::Origin{.peer = formatted("user {}", peer.uid), .user = peer.uid};
  }
  const int on = 1;
  setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  setsockopt(socket, SOL_SOCKET, SO_KEEPALIVE, &on, sizeof on);
  asio::ip::tcp::endpoint peer;
  auto size = static_cast<socklen_t>(peer.capacity());
  if (getpeername(socket, peer.data(), &size) != 0) return std::nullopt;
  return Connection::Origin{peer.address().to_string()};
}

}  // namespace

class Listener::Ports {
 public:
  Ports(asio::io_context& context, Handlers handlers, std::chrono::milliseconds patience)
      : context_(context),
        shared_(std::make_shared<ConnectionSet>(ConnectionSet{.handlers = std::move(handlers), .patience = patience})) {
  }

  void listen_on_socket(const std::string& path, mode_t mode) {
    if (std::filesystem::exists(path) && !std::filesystem::is_socket(path))
      throw Error(Error::Code::Conflict, formatted("cannot listen on {}: it exists, and is no socket", path));
    path_.emplace(path);
    // It gets its name only once it has its mode, since a client that is denied does not try again.
    const std::string draft = path_->get() + "~";
    if (std::filesystem::is_socket(path + "~")) unlink(draft.c_str());
    Port& port = bind_to(asio::local::stream_protocol::endpoint(draft), path, nullptr);
    checked(chmod(draft.c_str(), mode), "protect " + path);
    checked(rename(draft.c_str(), path_->get().c_str()), "listen on " + path);
    start(port);
  }

  std::string listen_on_port(const TcpOptions& options) {
    auto endpoint = endpoint_of(context_, options.address);
    const auto tls = server_tls(options);
    if (!tls && !options.allow_plain && !endpoint.address().is_loopback()) {
      throw Error(
          Error::Code::Invalid,
          "--listen: tokens would cross the network unencrypted; give --tls-cert and --tls-key, or --allow-plain-http");
    }
    Port& port = bind_to(endpoint, options.address, tls);
    start(port);
    auto size = static_cast<socklen_t>(endpoint.capacity());
    checked(getsockname(port.acceptor.native_handle(), endpoint.data(), &size), "listen on " + options.address);
    const std::string host = options.address.substr(0, options.address.rfind(':'));
    return formatted("{}{}:{}", (tls ? "https://" : "http://"),
                     (endpoint.address().is_unspecified() ? asio::ip::host_name() : host), endpoint.port());
  }

  void close() {
    if (std::exchange(shared_->closing, true)) return;
    if (path_) unlink(path_->get().c_str());
    for (Port& port : ports_) {
      accept_some(port, most_connections);
      ErrorCode ignored;
      port.acceptor.close(ignored);
    }
    for (Connection* connection : shared_->connections) connection->close_if_idle();
  }

 private:
  struct Port {
    Generic protocol;
    asio::basic_socket_acceptor<Generic> acceptor;
    asio::steady_timer pause;
    std::shared_ptr<asio::ssl::context> tls;
  };

  Port& bind_to(const Generic::endpoint& endpoint, const std::string& name, std::shared_ptr<asio::ssl::context> tls) {
    const Generic protocol = endpoint.protocol();
    const int descriptor =
        checked(socket(protocol.family(), SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0), "make a socket");
    Port& port = ports_.emplace_back(Port{.protocol = protocol,
                                          .acceptor = {context_, protocol, descriptor},
                                          .pause = asio::steady_timer(context_),
                                          .tls = std::move(tls)});
    port.acceptor.set_option(asio::socket_base::reuse_address(true));
    checked(bind(descriptor, endpoint.data(), static_cast<socklen_t>(endpoint.size())), "listen on " + name);
    return port;
  }

  void start(Port& port) {
    checked(listen(port.acceptor.native_handle(), SOMAXCONN), "listen");
    wait(port);
  }

  void wait(Port& port) {
    constexpr std::size_t most_in_one_turn = 64;
    port.acceptor.async_wait(asio::socket_base::wait_read, [this, &port](ErrorCode error) {
      if (error || !port.acceptor.is_open()) return;
      if (accept_some(port, most_in_one_turn)) return wait(port);
      port.pause.expires_after(std::chrono::milliseconds(100));
      port.pause.async_wait([this, &port](ErrorCode cancelled) {
        if (!cancelled && port.acceptor.is_open()) wait(port);
      });
    });
  }

  /// Returns false if descriptors or memory have run out.
  bool accept_some(Port& port, std::size_t most) {
    for (std::size_t i = 0; i < most; ++i) {
      Descriptor accepted(accept4(port.acceptor.native_handle(), nullptr, nullptr, SOCK_CLOEXEC));
      if (!accepted && (errno == EAGAIN || errno == ECONNABORTED)) return true;
      if (!accepted) {
        shared_->handlers.complain("cannot take a connection: " + std::generic_category().message(errno));
        return false;
      }
      auto origin = origin_of(accepted.get(), port.protocol.family());
      if (!origin) continue;
      auto refusal = refusal_of(*origin);
      // Even a refusal takes a descriptor for a moment, so a flood gets none.
      if (refusal && shared_->connections.size() >= 2 * most_connections) continue;
      std::make_shared<Connection>(Socket(context_, port.protocol, accepted.release()), port.tls, std::move(*origin),
                                   shared_)
          ->start(std::move(refusal));
    }
    return true;
  }

  std::optional<Response> refusal_of(const Connection::Origin& origin) {
    const auto own_are_many = [&] {
      const auto found = shared_->by_peer.find(origin.peer);
      return found != shared_->by_peer.end() && found->second >= most_connections_of_a_peer;
    };
    const auto all_are_many = [&] { return shared_->connections.size() >= most_connections; };
    if (origin.user == geteuid() || !(own_are_many() || all_are_many())) return std::nullopt;
    shared_->handlers.sweep();
    if (own_are_many())
      return shared_->handlers.refusal(
          429, formatted("{} has {} connections already", origin.peer, most_connections_of_a_peer));
    if (all_are_many())
      return shared_->handlers.refusal(503, formatted("the server has {} connections already", most_connections));
    return std::nullopt;
  }

  asio::io_context& context_;
  std::shared_ptr<ConnectionSet> shared_;
  std::optional<SocketPath> path_;
  std::list<Port> ports_;
};

bool is_live_socket(const std::string& path) { return unix_socket(path, connect) || errno == EAGAIN; }

Listener::Listener(asio::io_context& context, Handlers handlers, std::chrono::milliseconds patience)
    : ports_(std::make_unique<Ports>(context, std::move(handlers), patience)) {}

Listener::~Listener() = default;

void Listener::listen_on_socket(const std::string& path, mode_t mode) { ports_->listen_on_socket(path, mode); }
std::string Listener::listen_on_port(const TcpOptions& options) { return ports_->listen_on_port(options); }
void Listener::close() { ports_->close(); }

}  // namespace berth::http
