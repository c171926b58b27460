#include <berth/client.h>

#include "api/client/wire.h"
#include "api/operations/verbs.h"
#include "base/text.h"
#include "http/client.h"

namespace berth {
namespace api {
namespace {

class RemoteClient final : public Client {
 public:
  RemoteClient(const std::string& address, const Credentials& credentials)
      : peer_{.address = address, .ca_file = credentials.ca_file}, token_(credentials.token) {}

#define BERTH_VERB(method, route, audience, lane, summary, Result, ...) \
  Result method(__VA_OPT__(const __VA_ARGS__& request)) override {      \
    return perform<Result>(route, Lane::lane __VA_OPT__(, request));    \
  }
#include <berth/verbs.def>

  CycleReport cycle(const Cycle& request) override { return perform<CycleReport>("cycle", Lane::Write, request); }
  WorkloadRecord await_change(const WorkloadRecord& seen) override {
    return perform<WorkloadRecord>("await", Lane::File, seen);
  }
  void yield() { perform<void>("yield", Lane::Engine); }

 private:
  template <class Result>
  Result perform(const std::string& verb, Lane lane, const auto&... request) {
    Json argument;
    ((argument = to_tree(request)), ...);
    const Json result = call(verb, argument, lane == Lane::Write);
    if constexpr (!std::is_void_v<Result>) return from_tree<Result>(result);
  }

  Json call(const std::string& verb, const Json& argument, bool writes) {
    const http::Response response = send(verb_request(verb, argument, token_), writes);
    if (response.status != 200) throw with_advice(error_in(response));
    auto result = Json::from_msgpack(response.body, true, false);
    if (result.is_discarded())
      throw Error(Error::Code::Unavailable, formatted("the server at {} does not answer as berth does", peer_.address));
    return result;
  }

  /// This client sends only keys that its own release has.
  static Error with_advice(const Error& error) {
    if (!std::string_view(error.what()).starts_with("the body: has no key ")) return error;
    return {error.code(), "the server is an older berth; restart it with this one, which leaves the jobs running"};
  }

  http::Response send(const http::Request& request, bool writes) {
    using Stage = http::Failure::Stage;
    if (peer_.address.empty()) throw Error(Error::Code::Unreachable, "the server is still starting");
    try {
      return http::ask(peer_, request);
    } catch (const http::Failure& failure) {
      if (failure.stage() == Stage::Talking && writes) {
        throw Error(
            Error::Code::Unavailable,
            formatted("lost the server at {} before it answered; look whether the change was made", peer_.address));
      }
      throw Error(failure.stage() == Stage::Refused ? Error::Code::Invalid : Error::Code::Unreachable,
                  formatted("{} the server at {}: {}", failure.stage() == Stage::Talking ? "lost" : "cannot reach",
                            peer_.address, failure.what()));
    }
  }

  http::Peer peer_;
  std::string token_;
};

}  // namespace

}  // namespace api

std::unique_ptr<Client> connect(const std::string& address, const Credentials& credentials) {
  return std::make_unique<api::RemoteClient>(address, credentials);
}

bool ask_to_yield(const std::string& address) {
  try {
    api::RemoteClient(address, {}).yield();
    return true;
  } catch (const Error& error) {
    return error.code() == Error::Code::Unreachable;
  }
}

}  // namespace berth
