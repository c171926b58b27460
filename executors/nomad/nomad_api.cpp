#include "executors/nomad/nomad_api.h"

#include <berth/error.h>

#include "base/text.h"

namespace berth::nomad {
namespace {

std::string setting(const char* name, const char* otherwise) {
  const char* value = std::getenv(name);
  return value && *value ? value : otherwise;
}

}  // namespace

Api::Api()
    : peer_{.address = setting("NOMAD_ADDR", "http://127.0.0.1:4646"),
            .ca_file = setting("NOMAD_CACERT", ""),
            .patience = std::chrono::seconds(10),
            .certificate_file = setting("NOMAD_CLIENT_CERT", ""),
            .key_file = setting("NOMAD_CLIENT_KEY", ""),
            .server_name = setting("NOMAD_TLS_SERVER_NAME", "")},
      token_(setting("NOMAD_TOKEN", "")),
      space_(setting("NOMAD_NAMESPACE", "default")) {
  if (peer_.certificate_file.empty() != peer_.key_file.empty())
    throw Error(Error::Code::Invalid, "NOMAD_CLIENT_CERT and NOMAD_CLIENT_KEY go together");
}

http::Request Api::request_for(const std::string& method, std::vector<std::string> path, http::Fields query) const {
  path.insert(path.begin(), "v1");
  query.emplace("namespace", space_);
  http::Request request{.method = method, .path = std::move(path), .query = std::move(query)};
  if (!token_.empty()) request.headers["x-nomad-token"] = token_;
  return request;
}

std::string Api::exec(const std::string& allocation_id, const std::string& command, const http::Messages& messages,
                      Descriptor socket) const {
  const http::Fields query{
      {"task", "main"}, {"tty", "false"}, {"command", Json::array({"/bin/sh", "-c", command}).dump()}};
  try {
    return http::carry_in_websocket(peer_, request_for("GET", {"client", "allocation", allocation_id, "exec"}, query),
                                    messages, std::move(socket));
  } catch (const http::Failure& failure) {
    return failure.what();
  }
}

http::Response Api::send(const std::string& method, std::vector<std::string> path, http::Fields query,
                         const Json& body) const {
  http::Request request = request_for(method, std::move(path), std::move(query));
  if (!body.is_null()) request.body = body.dump();
  try {
    http::Response response = http::ask(peer_, request);
    if (response.status == 403) fail(response);
    return response;
  } catch (const http::Failure& failure) {
    throw Error(Error::Code::Unreachable, formatted("cannot reach Nomad at {}: {}", peer_.address, failure.what()));
  }
}

void Api::fail(const http::Response& response) const {
  const std::string hint = response.status == 403 ? "; check NOMAD_TOKEN" : "";
  throw Error(Error::Code::Unavailable, formatted("Nomad at {} answered {}: {}{}", peer_.address, response.status,
                                                  response.body.substr(0, 300), hint));
}

Json Api::call(const std::string& method, std::vector<std::string> path, http::Fields query) const {
  const http::Response response = send(method, std::move(path), std::move(query));
  Json answer = Json::parse(response.body, nullptr, false);
  if (response.status != 200 || answer.is_discarded()) fail(response);
  return answer;
}

std::int64_t Api::index_of(const std::string& list) const {
  const http::Response response = send("GET", {list}, {{"per_page", "1"}, {"namespace", "*"}});
  if (response.status != 200) fail(response);
  return parse_integer(http::field(response.headers, "x-nomad-index")).value_or(0);
}

void Api::follow_allocations(const std::function<void(std::string_view)>& take, const std::stop_token& stop) const {
  http::Peer peer = peer_;
  // Nomad sends an empty line of JSON every 10 s.
  peer.patience = std::chrono::seconds(30);
  const auto take_lines = [&take](std::string& text) {
    std::size_t start = 0;
    for (std::size_t end = 0; (end = text.find('\n', start)) != std::string::npos; start = end + 1)
      take(std::string_view(text).substr(start, end - start));
    text.erase(0, start);
  };
  try {
    http::follow(peer, request_for("GET", {"event", "stream"}, {{"topic", "Allocation"}, {"namespace", "*"}}),
                 take_lines, stop);
  } catch (const http::Failure&) {
    return;  // The lists are polled instead, and that reports the cause.
  }
}

const Json& at(const Json& value, const char* pointer) {
  static const Json nothing;
  const Json::json_pointer path(pointer);
  return value.contains(path) ? value[path] : nothing;
}

}  // namespace berth::nomad
