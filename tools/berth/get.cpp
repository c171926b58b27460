#include <iostream>
#include <nlohmann/json.hpp>
#include <utility>

#include "base/names.h"
#include "tools/berth/object_name.h"
#include "tools/berth/selection_flags.h"
#include "tools/berth/standings.h"
#include "tools/berth/tables.h"

namespace berth::tools {
namespace {

class GetCommand final : public Command {
 public:
  void declare(Flags& flags) override {
    flags.add("kind", kind_,
              "Such as workloads (wl, the default), clusterqueues (cq), localqueues (lq), nodes; KIND/NAME; or a "
              "workload's name");
    flags.add("names", names_, "Objects");
    flags.add("-A,--all-namespaces", all_namespaces_, "In every namespace");
    selection_.declare(flags);
    flags.choice("-o,--output", format_, {"json", "yaml", "wide", "name"}, "The format (default: a table)");
  }

  int run(Session& session) override {
    const std::vector<Query> all = queries(session);
    try {
      format_ == "json" || format_ == "yaml" ? print_documents(session.reader(), all) : print_lists(session, all);
    } catch (const Error& error) {
      if (error.code() != Error::Code::NotFound || kind_named(kind_) || all.front().name != kind_ || all.size() > 1)
        throw;
      throw Error(error.code(), formatted("there is no kind {}, and no workload of that name{}", kind_,
                                          suggestion(lowercase(kind_), kind_names)));
    }
    return 0;
  }

 private:
  [[nodiscard]] std::vector<Query> queries(const Session& session) const {
    const bool has_kind = kind_named(kind_).has_value();
    std::vector<std::string> names = names_;
    if (!has_kind) names.insert(names.begin(), kind_);
    std::vector<Query> all;
    for (const std::string& name : names.empty() ? std::vector{std::string()} : names) {
      const Query typed =
          contains(name, '/') ? Query{.kind = name} : Query{.kind = has_kind ? kind_ : "Workload", .name = name};
      all.push_back(selection_.narrowed(in_session(typed, session, all_namespaces_)));
    }
    return all;
  }

  void print_documents(Client& client, const std::vector<Query>& all) const {
    if (all.size() == 1 && format_ == "json" && all.front().name.empty())
      return void(std::cout << client.get(all.front()) << '\n');
    Json items = Json::array();
    for (const Query& query : all) std::ranges::move(objects_of(client, query), std::back_inserter(items));
    const bool is_one = all.size() == 1 && items.size() == 1 &&
                        text_at(items, "/0/metadata/name") == all.front().name && !all.front().name.empty();
    print_document(is_one ? items[0] : Json{{"apiVersion", "v1"}, {"kind", "List"}, {"items", std::move(items)}},
                   format_);
  }

  static Json::array_t objects_of(Client& client, const Query& query) {
    Json found = Json::parse(client.get(query));
    return found["kind"] == "List" ? std::move(found["items"].get_ref<Json::array_t&>())
                                   : Json::array_t{std::move(found)};
  }

  /// A table for each kind.
  void print_lists(Session& session, const std::vector<Query>& all) const {
    const TableStyle style{.with_namespace = all_namespaces_, .wide = format_ == "wide", .now = session.globals().now};
    for (auto next = all.begin(); next != all.end();) {
      const Query& first = *next;
      std::vector<WorkloadRecord> workloads;
      Json objects = Json::array();
      for (; next != all.end() && kind_named(next->kind) == kind_named(first.kind); ++next) {
        if (names_workloads(first)) std::ranges::move(session.reader().workloads(*next), std::back_inserter(workloads));
        if (!names_workloads(first))
          std::ranges::move(objects_of(session.reader(), *next), std::back_inserter(objects));
      }
      if (format_ != "name") {
        names_workloads(first) ? show_workloads(session.reader(), std::move(workloads), style)
                               : show_objects(session.reader(), std::move(objects), style);
        continue;
      }
      for (const WorkloadRecord& workload : workloads) print_name("workload", workload.name, session);
      for (const Json& object : objects)
        print_name(lowercase(text_at(object, "/kind")),
                   {text_at(object, "/metadata/name"), text_at(object, "/metadata/namespace")}, session);
    }
  }

  static void show_workloads(Client& client, std::vector<WorkloadRecord> workloads, const TableStyle& style) {
    std::vector<const WorkloadRecord*> all;
    std::ranges::transform(workloads, std::back_inserter(all), [](const WorkloadRecord& each) { return &each; });
    const auto causes = passed_over_among(client, all);
    for (WorkloadRecord& each : workloads) {
      if (const PassedOver* cause = lookup(causes, each.id);
          cause && std::exchange(each.reason, cause->reason) != cause->reason)
        each.message.clear();
    }
    show(workload_table(workloads, style));
  }

  static void show_objects(Client& client, Json objects, const TableStyle& style) {
    if (text_at(objects, "/0/kind") == "Node")
      add_reservations(objects_of(client, {.kind = "NodeReservation"}), objects);
    show(object_table(objects, style));
  }

  /// To each node, those that have not ended.
  static void add_reservations(const Json::array_t& reservations, Json& nodes) {
    ByName<Row> by_node;
    for (const Json& each : reservations) {
      const std::string phase = text_at(each, "/status/phase");
      if (phase == "Ended") continue;
      const std::string name = text_at(each, "/metadata/name") + (phase == "Active" ? "(active)" : "");
      for (const Json& node : value_at(each, "/status/nodes")) by_node[node].push_back(name);
    }
    for (Json& node : nodes) node["reservations"] = join(by_node[text_at(node, "/metadata/name")], ",");
  }

  /// In a form that the other commands take.
  static void print_name(const std::string& kind, const Name& name, const Session& session) {
    std::cout << kind << '/' << (name.space.empty() || name.space == session.space() ? name.name : name.text()) << '\n';
  }

  static void show(const std::vector<Row>& rows) {
    if (rows.size() > 1) return print_table(rows);
    std::cerr << "There are none.\n";
  }

  std::string kind_ = "Workload";
  std::vector<std::string> names_;
  SelectionFlags selection_;
  bool all_namespaces_ = false;
  std::string format_;
};

}  // namespace

CommandPtr make_get() { return std::make_unique<GetCommand>(); }

}  // namespace berth::tools
