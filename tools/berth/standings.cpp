#include "tools/berth/standings.h"

#include <iostream>
#include <utility>

#include "base/text.h"
#include "base/vocabulary.h"

namespace berth::tools {
namespace {

std::string out_of(std::int64_t count, std::optional<int> most) {
  return most ? formatted("{}/{}", count, *most) : cat(count);
}

std::vector<Row> user_table(const std::vector<Standings::User>& users) {
  std::vector<Row> rows{{"USER", "CLUSTERQUEUE", "RUNNING", "SUBMITTED", "RESOURCES", "SCORE"}};
  for (const Standings::User& each : users) {
    Row resources;
    for (const auto& [resource, held, most] : each.resources)
      resources.push_back(formatted("{}={}/{}", resource, plain_amount(resource, held), plain_amount(resource, most)));
    rows.push_back({each.user, each.cluster_queue, out_of(each.running, each.max_running),
                    out_of(each.submitted, each.max_submitted), join(resources, ","),
                    each.score ? fixed(*each.score, 3) : ""});
  }
  return rows;
}

}  // namespace

std::vector<Row> budget_table(const std::vector<Standings::Balance>& balances) {
  std::vector<Row> rows{{"BUDGET", "USER", "RESOURCE", "HOURS", "SPENT", "COMMITTED", "LEFT", "UNTIL (UTC)"}};
  for (const Standings::Balance& each : balances) {
    rows.push_back({each.budget, !each.user.empty() ? each.user : join(each.users, "+"), each.resource,
                    rounded(each.hours), rounded(each.spent), rounded(each.committed), rounded(each.left),
                    short_time(each.until)});
  }
  return rows;
}

void print_standings(const Standings& standings) {
  for (const std::vector<Row>& table : {user_table(standings.users), budget_table(standings.budgets)}) {
    if (table.size() == 1) continue;
    std::cout << '\n';
    print_table(table);
  }
}

std::map<std::int64_t, PassedOver> passed_over_among(Client& client,
                                                     const std::vector<const WorkloadRecord*>& workloads) {
  PassedOverQuery query;
  for (const WorkloadRecord* each : workloads) {
    if (state_of(*each) == WorkloadState::Pending) query.ids.push_back(each->id);
  }
  std::map<std::int64_t, PassedOver> by_id;
  for (PassedOver& cause : query.ids.empty() ? std::vector<PassedOver>() : client.passed_over(query)) {
    for (const std::int64_t id : std::exchange(cause.ids, {})) by_id[id] = cause;
  }
  return by_id;
}

}  // namespace berth::tools
