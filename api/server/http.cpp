// Both ends of HTTP. They share a file because Beast is slow to compile.

#include <sys/stat.h>

#include <boost/asio/io_context.hpp>
#include <boost/asio/local/stream_protocol.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/http/write.hpp>

#include "api/server/listener.h"
#include "api/server/socket_path.h"

namespace berth::api {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using Local = asio::local::stream_protocol;
using ErrorCode = boost::system::error_code;

namespace {

constexpr std::uint64_t largest_request_bytes = std::uint64_t{1} << 30U;

/// It lives for as long as some operation on its socket is pending.
class Connection : public std::enable_shared_from_this<Connection> {
 public:
  Connection(Local::socket socket, Listener::Handler handler)
      : socket_(std::move(socket)), handler_(std::move(handler)) {
    parser_.body_limit(largest_request_bytes);
  }

  void read() {
    http::async_read(socket_, buffer_, parser_, [self = shared_from_this()](ErrorCode error, std::size_t) {
      if (!error) return self->hand_over();
      if (error == http::error::body_limit)
        self->respond(to_response({Error::Code::Invalid, "the request is larger than 1 GiB"}));
    });
  }

 private:
  void hand_over() {
    auto message = parser_.release();
    const std::string_view target = message.target();
    if (message.method() != http::verb::post || !target.starts_with(route_prefix)) {
      return respond(to_response({Error::Code::NotFound, cat("all routes are POST ", route_prefix, "VERB")}));
    }
    ucred peer{};
    socklen_t size = sizeof peer;
    if (getsockopt(socket_.native_handle(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0) return;

    // The client sends nothing more, so this ends when it hangs up.
    socket_.async_wait(Local::socket::wait_read, [self = shared_from_this()](ErrorCode) {});
    const std::weak_ptr<Connection> weak = weak_from_this();
    handler_({{std::string(target.substr(route_prefix.size())), std::move(message.body()),
               std::string_view(message[http::field::content_type]) == cbor_type},
              peer.uid,
              [weak](Response response) {
                if (const auto self = weak.lock()) self->respond(std::move(response));
              },
              [weak] { return weak.expired(); }});
  }

  void respond(Response response) {
    response_.result(response.status);
    response_.set(http::field::content_type, "application/json");
    response_.keep_alive(false);
    response_.body() = std::move(response.body);
    response_.prepare_payload();
    http::async_write(socket_, response_,
                      [self = shared_from_this()](ErrorCode error, std::size_t) { self->socket_.close(error); });
  }

  Local::socket socket_;
  Listener::Handler handler_;
  boost::beast::flat_buffer buffer_;
  http::request_parser<http::string_body> parser_;
  http::response<http::string_body> response_;
};

}  // namespace

class Listener::Acceptor {
 public:
  Acceptor(asio::io_context& context, const std::string& path, Handler handler)
      : path_(path), acceptor_(context), pause_(context), handler_(std::move(handler)) {
    if (std::filesystem::is_socket(path)) unlink(path_.get().c_str());
    const Local::endpoint endpoint(path_.get());
    acceptor_.assign(Local(), checked(socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0), "make a socket"));
    checked(bind(acceptor_.native_handle(), endpoint.data(), static_cast<socklen_t>(endpoint.size())),
            "listen on " + path);
    checked(chmod(path_.get().c_str(), 0600), "protect " + path);
    acceptor_.listen();
    wait();
  }

  void close() {
    if (!acceptor_.is_open()) return;
    unlink(path_.get().c_str());
    accept_all();
    ErrorCode ignored;
    acceptor_.close(ignored);
  }

 private:
  /// Returns false if descriptors or memory have run out.
  bool accept_all() {
    for (;;) {
      const int accepted = accept4(acceptor_.native_handle(), nullptr, nullptr, SOCK_CLOEXEC);
      if (accepted < 0) return errno == EAGAIN;
      std::make_shared<Connection>(Local::socket(acceptor_.get_executor(), Local(), accepted), handler_)->read();
    }
  }

  void wait() {
    acceptor_.async_wait(Local::acceptor::wait_read, [this](ErrorCode error) {
      if (error || !acceptor_.is_open()) return;
      if (accept_all()) return wait();
      pause_.expires_after(std::chrono::milliseconds(100));
      pause_.async_wait([this](ErrorCode cancelled) {
        if (!cancelled && acceptor_.is_open()) wait();
      });
    });
  }

  SocketPath path_;
  Local::acceptor acceptor_;
  asio::steady_timer pause_;
  Handler handler_;
};

Listener::Listener(asio::io_context& context, const std::string& path, Handler handler)
    : acceptor_(std::make_unique<Acceptor>(context, path, std::move(handler))) {}

Listener::~Listener() = default;

void Listener::close() { acceptor_->close(); }

Response ask_server(const std::string& address, const Request& request) {
  if (!address.starts_with(unix_scheme)) {
    throw Error(address.empty() ? Error::Code::Unreachable : Error::Code::Invalid,
                cat("\"", address, "\" is not a server's address, such as unix:/run/berth/socket"));
  }
  asio::io_context context;
  Local::socket socket(context);
  ErrorCode error;
  socket.connect(SocketPath(address.substr(unix_scheme.size())).get(), error);
  if (error) {
    throw Error(error == asio::error::access_denied ? Error::Code::Conflict : Error::Code::Unreachable,
                cat("cannot reach the server at ", address, ": ", error.message()));
  }

  http::request<http::string_body> message(http::verb::post, cat(route_prefix, request.verb), 11, request.body);
  message.set(http::field::host, "berth");
  message.set(http::field::content_type, request.is_cbor ? cbor_type : "application/json");
  message.prepare_payload();
  http::write(socket, message, error);

  boost::beast::flat_buffer buffer;
  http::response_parser<http::string_body> parser;
  parser.body_limit(boost::none);
  if (!error) http::read(socket, buffer, parser, error);
  if (!error) return {parser.get().result_int(), std::move(parser.get().body())};
  if (!writes(request.verb))
    throw Error(Error::Code::Unreachable, cat("lost the server at ", address, ": ", error.message()));
  throw Error(Error::Code::Unavailable,
              cat("lost the server at ", address, " before it answered; look whether the change was made"));
}

}  // namespace berth::api
