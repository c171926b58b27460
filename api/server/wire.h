#pragma once

// Client's calls as HTTP: POST /apis/berth/v1/VERB, with the argument as the body and the result as the answer.
// Answers are JSON. A request is JSON, or CBOR, which can also carry a file in any encoding.

#include <berth/client.h>

#include <string>

namespace berth::api {

inline constexpr std::string_view route_prefix = "/apis/berth/v1/";
inline constexpr std::string_view cbor_type = "application/cbor";

// The two verbs that the server answers itself.
inline constexpr std::string_view await_verb = "await";
inline constexpr std::string_view yield_verb = "yield";

struct Request {
  std::string verb;
  std::string body;
  bool is_cbor = false;
};

struct Response {
  unsigned status = 200;
  std::string body;
};

Response to_response(const Error& error);

/// Whether the verb changes anything.
bool writes(const std::string& verb);

/// Decodes the request, makes the call, and encodes its result or its refusal.
Response dispatch(Client& client, const Request& request);

WorkloadRecord decode_record(const Request& request);
Response encode_record(const WorkloadRecord& record);

/// Sends one request to a server and waits for the answer. Throws Error, as Unreachable if it was not taken.
Response ask_server(const std::string& address, const Request& request);

}  // namespace berth::api
