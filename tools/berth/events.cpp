#include <nlohmann/json.hpp>

#include "base/event_json.h"
#include "tools/berth/object_name.h"
#include "tools/berth/tables.h"

namespace berth::tools {
namespace {

class EventsCommand final : public Command {
 public:
  void declare(Flags& flags) override {
    flags.add("object", query_.kind, "A workload's name, or a kind that a name follows");
    flags.add("name", query_.name, "With a kind: one object");
    flags.add("-A,--all-namespaces", all_namespaces_, "In every namespace");
    flags.add("--last", most_, "How many (default: 1000)", 1);
    flags.output(format_, "a table");
  }

  int run(Session& session) override {
    Query query = in_session(query_, session, all_namespaces_);
    if (query.name.empty() && !query.kind.empty()) query.name = std::exchange(query.kind, "Workload");
    const auto events = session.reader().events(
        {.kind = query.kind, .name = query.name, .space = query.space, .most = most_.value_or(1000)});
    if (events.empty() && !query.name.empty())
      throw Error(Error::Code::NotFound, formatted("there is no record of a {} {}", query.kind, query.name));
    if (format_.empty()) {
      print_table(event_table(events, true));
      return 0;
    }
    Json list = Json::array();
    for (const EventRecord& event : events) list.push_back(event_json(event));
    print_document(list, format_);
    return 0;
  }

 private:
  Query query_{.kind = ""};
  bool all_namespaces_ = false;
  std::optional<int> most_;
  std::string format_;
};

}  // namespace

CommandPtr make_events() { return std::make_unique<EventsCommand>(); }

}  // namespace berth::tools
