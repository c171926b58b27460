#pragma once

// The only code that talks to Nomad.

#include "base/json.h"
#include "http/client.h"
#include "http/tunnel.h"

namespace berth::nomad {

/// Nomad's HTTP API. Every call blocks, and throws Error if Nomad cannot be reached or refuses the token.
class Api {
 public:
  /// From the variables that Nomad's own command reads: its address, token, namespace and TLS files.
  Api();

  [[nodiscard]] const std::string& space() const { return space_; }

  /// The path begins after /v1. The namespace is ours unless the query has one.
  [[nodiscard]] http::Response send(const std::string& method, std::vector<std::string> path, http::Fields query = {},
                                    const Json& body = nullptr) const;

  /// These two throw for any status but 200.
  Json call(const std::string& method, std::vector<std::string> path, http::Fields query = {}) const;

  /// Changes whenever anything in that list does, and costs little.
  [[nodiscard]] std::int64_t index_of(const std::string& list) const;

  /// Gives the lines of Nomad's stream of events about allocations, until that ends, fails or is stopped.
  void follow_allocations(const std::function<void(std::string_view line)>& take, const std::stop_token& stop) const;

  /// Runs a shell command in the task of an allocation, until that or the socket closes. Returns Nomad's last words.
  [[nodiscard]] std::string exec(const std::string& allocation_id, const std::string& command,
                                 const http::Messages& messages, Descriptor socket) const;

  [[noreturn]] void fail(const http::Response& response) const;

 private:
  [[nodiscard]] http::Request request_for(const std::string& method, std::vector<std::string> path,
                                          http::Fields query) const;

  http::Peer peer_;
  std::string token_;
  std::string space_;
};

/// Null if any step is missing. Nomad sends null for an empty list or map, and those iterate as empty.
const Json& at(const Json& value, const char* pointer);

inline std::int64_t number_at(const Json& value, const char* pointer) {
  const Json& found = at(value, pointer);
  return found.is_number() ? found.get<std::int64_t>() : 0;
}

inline std::string string_at(const Json& value, const char* pointer) {
  const Json& found = at(value, pointer);
  return found.is_string() ? found.get<std::string>() : "";
}

}  // namespace berth::nomad
