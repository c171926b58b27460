#include <berth/database.h>

#include <numeric>

#include "api/transaction/site_store.h"
#include "storage/history.h"
#include "tools/simulator/made_up.h"
#include "tools/simulator/trace.h"

namespace berth::simulator {

std::vector<File> site_of(Client& client) {
  Json items = Json::array();
  for (const engine::Kind kind : all_values<engine::Kind>()) {
    if (kind == engine::Kind::Workload) continue;
    Json list = Json::parse(client.get({.kind = std::string(name_of(kind)), .space = ""}));
    for (Json& item : list["items"]) {
      if (kind >= engine::Kind::Cohort) item.erase("status");
      items.push_back(std::move(item));
    }
  }
  return {list_file(std::move(items))};
}

Trace read_history(const std::string& database, std::optional<Time> since, std::optional<Time> until) {
  const auto file = Database::open(database);
  api::SiteStore store(database);
  Trace trace{.source = formatted("the history of {}", database), .site_name = "that database's"};
  std::map<std::tuple<std::int64_t, std::string, std::string, int>, std::size_t> kinds;
  store.read([&] {
    trace.site = site_of(*file);
    for (const storage::PastWorkload& past : storage::past_workloads(store.sql(), since, until)) {
      if (past.runs.empty()) {
        ++trace.skipped;
        continue;
      }
      const auto [kind, is_new] =
          kinds.try_emplace({past.definition, past.space, past.local_queue, past.priority}, kinds.size());
      if (is_new) {
        const manifests::WrittenDefinition written{.definition = *store.definitions().load(past.definition),
                                                   .document = store.definitions().document(past.definition)};
        trace.kinds.push_back(
            {.class_name = past.priority_class.empty() ? formatted("priority {}", past.priority) : past.priority_class,
             .space = past.space,
             .queue = past.local_queue,
             .priority = past.priority,
             .definition = std::make_shared<manifests::WrittenDefinition>(written)});
      }
      const bool in_parts = trace.kinds[kind->second].definition->definition.run.keeps_progress();
      trace.arrivals.push_back(
          {.at = past.created_at.time_since_epoch(),
           .run_time = in_parts ? std::reduce(past.runs.begin(), past.runs.end()) : past.runs.back(),
           .time_limit = past.time_limit,
           .kind = kind->second,
           .user = past.submitted_by});
    }
  });
  if (trace.arrivals.empty()) return trace;
  const Duration first = std::ranges::min(trace.arrivals, {}, &Arrival::at).at;
  for (Arrival& arrival : trace.arrivals) arrival.at -= first;
  trace.start = Time(first);
  return trace;
}

}  // namespace berth::simulator
