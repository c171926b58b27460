#pragma once

// What both ends read and write through.

#include <boost/asio/generic/stream_protocol.hpp>
#include <boost/asio/ssl/context.hpp>
#include <boost/asio/ssl/stream.hpp>
#include <filesystem>

#include "base/descriptor.h"
#include "base/text.h"
#include "base/unix_socket.h"

namespace berth::http {

namespace asio = boost::asio;
using ErrorCode = boost::system::error_code;
using Socket = asio::generic::stream_protocol::socket;

/// A Unix or a TCP socket, with or without TLS, as one type: each further one would have Beast compiled again.
class Transport {
 public:
  using Done = std::function<void(ErrorCode, std::size_t)>;

  Transport(Socket socket, std::shared_ptr<asio::ssl::context> tls)
      : socket_(std::move(socket)), context_(std::move(tls)) {
    if (context_) tls_.emplace(socket_, *context_);
  }

  Socket& socket() { return socket_; }

  /// Null without TLS.
  asio::ssl::stream<Socket&>* tls() { return tls_ ? &*tls_ : nullptr; }

  void handshake(asio::ssl::stream_base::handshake_type side, Done done) {
    if (!tls_) return done({}, 0);
    tls_->async_handshake(side, [done = std::move(done)](ErrorCode error) { done(error, 0); });
  }

  void read_some(asio::mutable_buffer into, Done done) {
    tls_ ? tls_->async_read_some(into, std::move(done)) : socket_.async_read_some(into, std::move(done));
  }

  void write_some(asio::const_buffer from, Done done) {
    tls_ ? tls_->async_write_some(from, std::move(done)) : socket_.async_write_some(from, std::move(done));
  }

  void close() {
    ErrorCode ignored;
    socket_.close(ignored);
  }

 private:
  Socket socket_;
  std::shared_ptr<asio::ssl::context> context_;
  std::optional<asio::ssl::stream<Socket&>> tls_;
};

}  // namespace berth::http
