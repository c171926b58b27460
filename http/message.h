#pragma once

// Requests and responses as plain values.

#include <map>
#include <string>
#include <vector>

namespace berth::http {

inline constexpr std::string_view unix_scheme = "unix:";

using Fields = std::map<std::string, std::string, std::less<>>;

/// Empty if it is not there.
inline std::string field(const Fields& fields, std::string_view name) {
  const auto found = fields.find(name);
  return found == fields.end() ? "" : found->second;
}

/// The path and the query are not encoded. The names of headers are in lower case.
struct Request {
  std::string method;
  std::vector<std::string> path;
  Fields query;
  Fields headers;
  std::string body;
};

struct Response {
  unsigned status = 200;
  Fields headers;
  std::string body;
};

}  // namespace berth::http
