#include <iostream>
#include <nlohmann/json.hpp>

#include "tools/berth/object_name.h"
#include "tools/berth/tables.h"

namespace berth::tools {
namespace {

class GetCommand final : public Command {
 public:
  void declare(Flags& flags) override {
    flags.add("kind", query_.kind, "Such as workloads (wl, the default), clusterqueues (cq), localqueues (lq), nodes");
    flags.add("name", query_.name, "One object");
    flags.add("-A,--all-namespaces", all_namespaces_, "In every namespace");
    flags.add("-l,--selector", query_.selector, "By labels, as in team=vision,tier!=test");
    flags.choice("-o,--output", format_, {"json", "yaml", "wide", "name"}, "The format (default: a table)");
  }

  int run(Session& session) override {
    const Query query = in_session(query_, session, all_namespaces_);
    Client& client = session.reader();
    const TableStyle style{.with_namespace = all_namespaces_, .wide = format_ == "wide", .now = session.globals().now};
    if (format_ == "json" && query.name.empty()) {
      std::cout << client.get(query) << '\n';
    } else if (format_ == "json" || format_ == "yaml") {
      print_document(Json::parse(client.get(query)), format_);
    } else if (names_workloads(query)) {
      list_workloads(client.workloads(query), style);
    } else {
      const Json found = Json::parse(client.get(query));
      list_objects(query.name.empty() ? found["items"] : Json::array({found}), style);
    }
    return 0;
  }

 private:
  void list_workloads(const std::vector<WorkloadRecord>& workloads, const TableStyle& style) const {
    if (format_ != "name") return show(workload_table(workloads, style));
    for (const WorkloadRecord& workload : workloads) std::cout << "workload/" << workload.name.name << '\n';
  }

  void list_objects(const Json& objects, const TableStyle& style) const {
    if (format_ != "name") return show(object_table(objects, style));
    for (const Json& object : objects)
      std::cout << lowercase(text_at(object, "/kind")) << '/' << text_at(object, "/metadata/name") << '\n';
  }

  static void show(const std::vector<Row>& rows) {
    if (rows.size() > 1) return print_table(rows);
    std::cerr << "There are none.\n";
  }

  Query query_;
  bool all_namespaces_ = false;
  std::string format_;
};

}  // namespace

CommandPtr make_get() { return std::make_unique<GetCommand>(); }

}  // namespace berth::tools
