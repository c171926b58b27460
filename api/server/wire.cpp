#include "api/server/wire.h"

#include <functional>

#include "api/server/wire_json.h"
#include "engine/model/lookup.h"
#include "engine/model/text.h"

namespace berth {
namespace api {
namespace {

using Json = nlohmann::json;

/// By Error::Code.
constexpr std::array<unsigned, 6> statuses{400, 404, 409, 423, 503, 500};

std::string text_of(const Json& value) { return value.dump(-1, ' ', false, Json::error_handler_t::replace); }

template <class Value>
Value decode(const Request& request) {
  try {
    return (request.is_cbor ? Json::from_cbor(request.body) : Json::parse(request.body)).get<Value>();
  } catch (const Json::exception& error) {
    throw Error(Error::Code::Invalid, cat("cannot read the request: ", error.what()));
  }
}

struct Route {
  bool writes = false;
  std::function<Json(Client&, const Request&)> call;
};

template <class Result, class... Argument>
Route route(Result (Client::*method)(const Argument&...), bool writes) {
  return {writes, [method](Client& client, [[maybe_unused]] const Request& request) -> Json {
            if constexpr (std::is_void_v<Result>) {
              (client.*method)(decode<Argument>(request)...);
              return nullptr;
            } else {
              return (client.*method)(decode<Argument>(request)...);
            }
          }};
}

const ByName<Route>& routes() {
  static const ByName<Route> all{{"apply", route(&Client::apply, true)},
                                 {"delete", route(&Client::remove, true)},
                                 {"submit", route(&Client::submit, true)},
                                 {"control", route(&Client::control, true)},
                                 {"control-nodes", route(&Client::control_nodes, true)},
                                 {"report", route(&Client::report, true)},
                                 {"answer", route(&Client::answer, true)},
                                 {"cycle", route(&Client::cycle, true)},
                                 {"get", route(&Client::get, false)},
                                 {"describe", route(&Client::describe, false)},
                                 {"export", route(&Client::export_all, false)},
                                 {"workloads", route(&Client::workloads, false)},
                                 {"pods", route(&Client::pods, false)},
                                 {"events", route(&Client::events, false)},
                                 {"top", route(&Client::top, false)},
                                 {"usage", route(&Client::usage, false)},
                                 {"why", route(&Client::why, false)},
                                 {"pods-folder", route(&Client::pods_folder, false)}};
  return all;
}

class RemoteClient final : public Client {
 public:
  explicit RemoteClient(std::string address) : address_(std::move(address)) {}

  Applied apply(const Apply& request) override { return call("apply", request); }
  Applied remove(const Delete& request) override { return call("delete", request); }
  Submitted submit(const Job& job) override { return call("submit", job); }
  void control(const Control& request) override { call("control", request); }
  Applied control_nodes(const NodeControl& request) override { return call("control-nodes", request); }
  void report(const Report& report) override { call("report", report); }
  void answer(const CheckAnswer& answer) override { call("answer", answer); }
  CycleReport cycle(const Cycle& request) override { return call("cycle", request); }
  std::string get(const Query& query) override { return call("get", query); }
  std::string describe(const Query& query) override { return call("describe", query); }
  std::string export_all() override { return call("export", nullptr); }
  std::vector<WorkloadRecord> workloads(const Query& query) override { return call("workloads", query); }
  WorkloadRecord await_change(const WorkloadRecord& seen) override { return call(await_verb, seen); }
  std::vector<PodRecord> pods(const std::string& workload_uid) override { return call("pods", workload_uid); }
  std::vector<EventRecord> events(const EventQuery& query) override { return call("events", query); }
  Top top() override { return call("top", nullptr); }
  std::vector<UsageRecord> usage(const UsageQuery& query) override { return call("usage", query); }
  Explanation why(const Name& workload) override { return call("why", workload); }
  std::string pods_folder() override { return call("pods-folder", nullptr); }

 private:
  Json call(std::string_view verb, const Json& argument) {
    Request request{.verb = std::string(verb), .is_cbor = true};
    Json::to_cbor(argument, request.body);
    const Response response = ask_server(address_, request);
    Json result = Json::parse(response.body, nullptr, false);
    if (response.status == 200 && !result.is_discarded()) return result;
    const auto* known = std::ranges::find(statuses, response.status);
    throw Error(known == statuses.end() ? Error::Code::Unavailable : static_cast<Error::Code>(known - statuses.begin()),
                result.contains("message") ? result["message"].get<std::string>()
                                           : cat("the server answered ", response.status));
  }

  std::string address_;
};

}  // namespace

Response to_response(const Error& error) {
  return {statuses.at(static_cast<std::size_t>(error.code())), text_of({{"message", error.what()}})};
}

bool writes(const std::string& verb) {
  const Route* found = lookup(routes(), verb);
  return found && found->writes;
}

Response dispatch(Client& client, const Request& request) {
  try {
    const Route* found = lookup(routes(), request.verb);
    if (!found) throw Error(Error::Code::NotFound, cat("there is no route ", route_prefix, request.verb));
    return {200, text_of(found->call(client, request))};
  } catch (const Error& error) {
    return to_response(error);
  }
}

WorkloadRecord decode_record(const Request& request) { return decode<WorkloadRecord>(request); }

Response encode_record(const WorkloadRecord& record) { return {200, text_of(record)}; }

}  // namespace api

std::unique_ptr<Client> connect(const std::string& address) { return std::make_unique<api::RemoteClient>(address); }

}  // namespace berth
