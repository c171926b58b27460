#include <iostream>
#include <nlohmann/json.hpp>

#include "base/lookup.h"
#include "base/public_json.h"
#include "base/text.h"
#include "tools/berth/commands.h"
#include "tools/berth/output.h"
#include "tools/berth/standings.h"

namespace berth::tools {
namespace {

Json to_document(const Use& use) {
  return {{"resource", use.resource}, {"used", use.used}, {"capacity", use.capacity}, {"free", use.free}};
}

Json to_document(const Top& top) {
  Json document{{"queues", Json::array()}, {"domains", Json::array()}};
  for (const auto& [name, cohort, pending, admitted, uses] : top.queues) {
    Json& queue = document["queues"].emplace_back(
        Json{{"name", name}, {"cohort", cohort}, {"pending", pending}, {"admitted", admitted}});
    for (const auto& [flavor, use] : uses) queue["resources"].emplace_back(to_document(use))["flavor"] = flavor;
  }
  for (const auto& [flavor, level, path, uses] : top.domains) {
    Json& domain = document["domains"].emplace_back(Json{{"flavor", flavor}, {"level", level}, {"path", path}});
    for (const Use& use : uses) domain["resources"].push_back(to_document(use));
  }
  return document;
}

void print_queues(const std::vector<Top::Queue>& queues) {
  std::vector<Row> rows{
      {"CLUSTERQUEUE", "COHORT", "PENDING", "ADMITTED", "FLAVOR", "RESOURCE", "USED", "QUOTA", "AVAILABLE"}};
  for (const Top::Queue& queue : queues) {
    Row row{queue.name, queue.cohort, cat(queue.pending), cat(queue.admitted)};
    if (queue.uses.empty()) rows.push_back(row);
    for (const auto& [flavor, use] : queue.uses) {
      row.insert(row.end(), {flavor, use.resource, plain_amount(use.resource, use.used),
                             plain_amount(use.resource, use.capacity), plain_amount(use.resource, use.free)});
      rows.push_back(std::exchange(row, Row(4, " ")));
    }
  }
  print_table(rows);
}

void print_domains(const std::string& flavor, const std::vector<const Top::Domain*>& domains) {
  Row resources;
  for (const Top::Domain* domain : domains) {
    for (const Use& use : domain->uses) {
      if (!contains(resources, use.resource)) resources.push_back(use.resource);
    }
  }
  std::vector<Row> rows{{"DOMAIN"}};
  for (const std::string& resource : resources) rows[0].insert(rows[0].end(), {resource + " USED", "FREE"});
  for (const Top::Domain* domain : domains) {
    const Row steps = split(domain->path, '/');
    Row& row = rows.emplace_back(1, std::string(2 * (steps.size() - 1), ' ') + steps.back());
    for (const std::string& resource : resources) {
      const Use* use = find_by(domain->uses, &Use::resource, resource);
      row.insert(row.end(), {use ? plain_amount(use->resource, use->used) : "",
                             use ? plain_amount(use->resource, use->free) : ""});
    }
  }
  std::cout << "\nFlavor " << flavor << ":\n";
  print_table(rows);
}

class TopCommand final : public Command {
 public:
  void declare(Flags& flags) override {
    flags.add("--depth", depth_, "Show only so many levels of each topology", 0);
    flags.output(format_, "tables");
  }

  int run(Session& session) override {
    Top top = session.reader().top();
    std::erase_if(top.domains, [this](const Top::Domain& domain) {
      return depth_ && std::ranges::count(domain.path, '/') >= *depth_;
    });
    const Standings standings = session.reader().standings();
    if (!format_.empty()) {
      Json document = to_document(top);
      document.update(to_tree(standings));
      print_document(document, format_);
      return 0;
    }
    print_queues(top.queues);
    print_standings(standings);
    ByName<std::vector<const Top::Domain*>> by_flavor;
    for (const Top::Domain& domain : top.domains) by_flavor[domain.flavor].push_back(&domain);
    for (const auto& [flavor, domains] : by_flavor) print_domains(flavor, domains);
    return 0;
  }

 private:
  std::optional<int> depth_;
  std::string format_;
};

}  // namespace

CommandPtr make_top() { return std::make_unique<TopCommand>(); }

}  // namespace berth::tools
