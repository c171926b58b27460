#pragma once

// A connection that has left HTTP behind, and carries bytes both ways.

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "base/descriptor.h"

namespace boost::asio {
class io_context;
}

namespace berth::http {

/// One read and one write may be under way at a time. Each keeps it alive.
class Duplex {
 public:
  Duplex() = default;
  Duplex(const Duplex&) = delete;
  Duplex& operator=(const Duplex&) = delete;
  virtual ~Duplex() = default;

  /// `then` gets what has come, or nothing at the end.
  virtual void read(std::function<void(std::optional<std::string_view>)> then) = 0;
  /// `then` is called also if that fails; reading shows that the other end has gone.
  virtual void write(std::string bytes, std::function<void()> then) = 0;
  virtual void close() = 0;
};

using DuplexPtr = std::shared_ptr<Duplex>;

class Transport;
DuplexPtr duplex_of(std::shared_ptr<Transport> transport);
DuplexPtr duplex_of(boost::asio::io_context& context, Descriptor unix_socket);

/// Copies each way, until either ends. Then it closes both.
void splice(const DuplexPtr& one, const DuplexPtr& other);

}  // namespace berth::http
