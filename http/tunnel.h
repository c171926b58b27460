#pragma once

// Requests that turn into a stream of bytes. Whatever lies between, the caller gets a plain socket: each call here
// joins the other end of that to the server, and blocks until either side closes. Each throws Failure.

#include <functional>

#include "base/descriptor.h"
#include "http/client.h"

namespace berth::http {

/// Asks for an Upgrade to the protocol, in which the server must not speak first. Returns the answer if it refuses.
std::optional<Response> carry(const Peer& peer, Request request, const std::string& protocol, Descriptor socket);

/// How bytes travel in the messages of a WebSocket.
struct Messages {
  std::vector<std::string> opening;  ///< Sent first.
  std::string closing;               ///< Sent when the socket has ended.
  std::function<std::string(std::string_view bytes)> wrap;
  std::function<std::string(std::string_view message)> unwrap;
};

/// Returns the reason that the server gave for closing, if it gave one, or else the body of its refusal.
std::string carry_in_websocket(const Peer& peer, const Request& request, const Messages& messages, Descriptor socket);

}  // namespace berth::http
