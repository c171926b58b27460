#pragma once

#include <functional>
#include <memory>

#include "api/server/wire.h"

namespace boost::asio {
class io_context;
}

namespace berth::api {

/// A request that is waiting for its answer.
struct Call {
  Request request;
  unsigned user = 0;

  /// Does nothing if the client has gone.
  std::function<void(Response)> respond;
  std::function<bool()> abandoned;
};

/// Takes HTTP requests, one to a connection, on a Unix socket that only this user can open.
class Listener {
 public:
  using Handler = std::function<void(Call)>;

  Listener(boost::asio::io_context& context, const std::string& path, Handler handler);
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;
  ~Listener();

  /// Removes the socket. Clients that have connected already are still heard.
  void close();

 private:
  class Acceptor;
  std::unique_ptr<Acceptor> acceptor_;
};

}  // namespace berth::api
