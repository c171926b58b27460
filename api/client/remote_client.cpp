#include <berth/client.h>

#include "api/client/wire.h"
#include "base/text.h"
#include "http/client.h"

namespace berth {
namespace api {
namespace {

class RemoteClient final : public Client {
 public:
  RemoteClient(const std::string& address, const Credentials& credentials)
      : peer_{address, credentials.ca_file}, token_(credentials.token) {}

  Applied apply(const Apply& request) override { return change("apply", request); }
  Applied remove(const Delete& request) override { return change("delete", request); }
  Submitted submit(const Job& job) override { return change("submit", job); }
  Applied control(const Control& request) override { return change("control", request); }
  Applied control_nodes(const NodeControl& request) override { return change("control-nodes", request); }
  void report(const Report& report) override { change("report", report); }
  void answer(const CheckAnswer& answer) override { change("answer", answer); }
  Pruned prune(const Prune& request) override { return change("prune", request); }
  CycleReport cycle(const Cycle& request) override { return change("cycle", request); }
  Token create_token(const NewToken& request) override { return change("create-token", request); }
  void revoke_token(const std::int64_t& id) override { change("revoke-token", id); }
  void grant(const Access& access) override { change("grant", access); }
  void revoke_grant(const std::string& user) override { change("revoke-grant", user); }
  void yield() { ask("yield", nullptr); }

  std::string get(const Query& query) override { return ask("get", query); }
  std::string describe(const Query& query) override { return ask("describe", query); }
  std::string export_all() override { return ask("export", nullptr); }
  std::vector<WorkloadRecord> workloads(const Query& query) override { return ask("workloads", query); }
  WorkloadRecord await_change(const WorkloadRecord& seen) override { return ask("await", seen); }
  std::vector<PodRecord> pods(const std::string& workload_uid) override { return ask("pods", workload_uid); }
  std::vector<EventRecord> events(const EventQuery& query) override { return ask("events", query); }
  Top top() override { return ask("top", nullptr); }
  std::vector<UsageRecord> usage(const UsageQuery& query) override { return ask("usage", query); }
  Explanation why(const Name& workload) override { return ask("why", workload); }
  LogBatch logs(const LogQuery& query) override { return ask("logs", query); }
  std::vector<Token> tokens() override { return ask("tokens", nullptr); }
  std::vector<Access> grants() override { return ask("grants", nullptr); }
  Access whoami() override { return ask("whoami", nullptr); }

 private:
  nlohmann::json change(const std::string& verb, const nlohmann::json& argument) { return call(verb, argument, true); }
  nlohmann::json ask(const std::string& verb, const nlohmann::json& argument) { return call(verb, argument, false); }

  nlohmann::json call(const std::string& verb, const nlohmann::json& argument, bool writes) {
    http::Request request{"POST", {"apis", "berth", "v1", verb}, {}, {{"content-type", packed_type}}};
    if (!token_.empty()) request.headers["authorization"] = "Bearer " + token_;
    nlohmann::json::to_msgpack(argument, request.body);
    const http::Response response = send(request, writes);
    if (response.status != 200) throw with_advice(error_in(response));
    auto result = nlohmann::json::from_msgpack(response.body, true, false);
    if (result.is_discarded())
      throw Error(Error::Code::Unavailable, cat("the server at ", peer_.address, " does not answer as berth does"));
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
        throw Error(Error::Code::Unavailable,
                    cat("lost the server at ", peer_.address, " before it answered; look whether the change was made"));
      }
      throw Error(failure.stage() == Stage::Refused ? Error::Code::Invalid : Error::Code::Unreachable,
                  cat(failure.stage() == Stage::Talking ? "lost" : "cannot reach", " the server at ", peer_.address,
                      ": ", failure.what()));
    }
  }

  http::Peer peer_;
  std::string token_;
};

}  // namespace

bool ask_to_yield(const std::string& address) {
  try {
    RemoteClient(address, {}).yield();
    return true;
  } catch (const Error& error) {
    return error.code() == Error::Code::Unreachable;
  }
}

}  // namespace api

std::unique_ptr<Client> connect(const std::string& address, const Credentials& credentials) {
  return std::make_unique<api::RemoteClient>(address, credentials);
}

}  // namespace berth
