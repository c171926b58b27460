// The site as a whole: its queues, its nodes, its past use and its coming hours.

#include "api/dashboard/views.h"
#include "base/public_json.h"
#include "engine/explain/rules.h"
#include "engine/model/time_limits.h"
#include "engine/model/timeline.h"
#include "manifests/node_marks.h"
#include "storage/history.h"

namespace berth::api::dashboard {

using namespace engine;

namespace {

Json quotas_of(const QuotaNode& node, const ResourceIds& resources) {
  Json quotas = Json::array();
  for (PairId pair = 0; pair < node.cells.size(); ++pair) {
    const QuotaCell& cell = node.cells[pair];
    if (!cell.declared) continue;
    const std::string& resource = resources.name(node.tree->pairs[pair].resource);
    quotas.push_back({{"flavor", node.tree->pairs[pair].flavor},
                      {"resource", resource},
                      {"used", Quantity::of(resource, saturate(cell.used)).to_double()},
                      {"nominal", Quantity::of(resource, cell.nominal).to_double()}});
  }
  return quotas;
}

/// Why a node is not open to all. Both are empty if it is.
struct Closure {
  std::string state;
  std::string reason;
};

Closure closure_of(SiteStore& store, NodeId id) {
  State& state = store.state();
  const auto& [name, node] = state.snapshot().fleet().nodes()[id];
  if (!node->usable()) {
    const auto stored = storage::find_object(store.sql(), {.kind = Kind::Node, .name = {.name = *name, .space = ""}});
    const char* closed = find_by(node->taints, &Taint::key, drain_taint) ? "drained" : "cordoned";
    return {.state = node->ready ? closed : "not ready",
            .reason = manifests::reason_for_mark(Json::parse(stored.value().document))};
  }
  std::vector<std::string> taints;
  for (const auto& [key, value, effect] : node->taints) {
    if (effect != Effect::PreferNoSchedule)
      taints.push_back(cat(key, value.empty() ? "" : "=", value, ':', name_of(effect)));
  }
  if (!taints.empty()) return {.state = "tainted", .reason = join(taints, ", ")};
  for (const Calendar::Booking& booking : state.snapshot().policy().calendar.bookings()) {
    const NodeReservation& spec = *booking.spec;
    if (booking.takes[id] && spec.window.from <= state.now() && state.now() < spec.window.until)
      return {.state = "set aside", .reason = cat(booking.name, spec.reason.empty() ? "" : ", ", spec.reason)};
  }
  return {};
}

/// When a workload has, or will have, its room.
struct Stay {
  const Workload* workload = nullptr;
  std::optional<Time> from;
  std::optional<Time> until;
};

Json stays_of(State& state, const Caller& caller, const std::vector<Stay>& stays) {
  const auto text = [](std::optional<Time> time) { return time ? format_time(*time) : ""; };
  Json list = Json::array();
  for (const auto& [workload, from, until] : stays) {
    const ClusterQueueSnapshot* queue = state.snapshot().queue_of(*workload);
    list.push_back({{"workload", caller.sees(workload->name.space) ? to_tree(workload->name) : Json()},
                    {"queue", queue ? queue->name : ""},
                    {"from", text(from)},
                    {"until", text(until)}});
  }
  return list;
}

std::vector<Stay> promised_stays(State& state) {
  std::vector<Stay> stays;
  for (const auto& [id, start] : promises_of(state)) {
    const auto left = time_left(state.workload(id));
    stays.push_back({.workload = &state.workload(id),
                     .from = start,
                     .until = start && left ? std::optional(*start + *left) : std::nullopt});
  }
  std::ranges::stable_sort(stays, {}, [](const Stay& stay) { return stay.from.value_or(Time::max()); });
  return stays;
}

Json reservations_to_come(State& state) {
  std::multimap<Time, Json> by_start;
  for (const Calendar::Booking& booking : state.snapshot().policy().calendar.bookings()) {
    const NodeReservation& spec = *booking.spec;
    if (spec.window.until <= state.now()) continue;
    by_start.emplace(spec.window.from, Json{{"name", booking.name},
                                            {"from", format_time(spec.window.from)},
                                            {"until", format_time(spec.window.until)},
                                            {"nodes", std::count(booking.takes.begin(), booking.takes.end(), true)},
                                            {"users", spec.users},
                                            {"reason", spec.reason}});
  }
  Json list = Json::array();
  for (auto& [start, each] : by_start) list.push_back(std::move(each));
  return list;
}

}  // namespace

Json queue_tree(SiteStore& store) {
  Snapshot& snapshot = store.state().snapshot();
  Json tree{{"cohorts", Json::array()}, {"queues", Json::array()}, {"nodes", snapshot.fleet().nodes().size()}};
  const auto entry = [&](const QuotaNode& node) {
    return Json{{"name", node.name},
                {"parent", node.parent ? node.parent->name : ""},
                {"quotas", quotas_of(node, snapshot.resources())}};
  };
  for (const auto& [name, cohort] : snapshot.forest().cohorts()) tree["cohorts"].push_back(entry(cohort));
  for (const ClusterQueueSnapshot& queue : snapshot.forest().queues()) {
    tree["queues"]
        .emplace_back(entry(queue))
        .update({{"waiting", queue.pending},
                 {"holding", queue.holders.size()},
                 {"trouble", queue.inactivity ? queue.inactivity->message : ""}});
  }
  return tree;
}

Json node_map(SiteStore& store) {
  Snapshot& snapshot = store.state().snapshot();
  Fleet& fleet = snapshot.fleet();
  std::set<std::string> resources;
  Json map{{"names", Json::array()},  {"states", Json::array()},    {"reasons", Json::array()},
           {"paths", Json::object()}, {"capacity", Json::object()}, {"used", Json::object()}};
  for (NodeId id = 0; id < fleet.nodes().size(); ++id) {
    const auto& [name, node] = fleet.nodes()[id];
    const Closure closure = closure_of(store, id);
    map["names"].push_back(*name);
    map["states"].push_back(closure.state);
    map["reasons"].push_back(closure.reason);
    for (const auto& [key, topology] : snapshot.objects().topologies)
      map["paths"][key].push_back(path_of(*node, topology).value_or(""));
    for (const auto& entry : node->allocatable) resources.insert(entry.first);
  }
  for (const std::string& resource : resources) {
    const ResourceId id = snapshot.resources().id(resource);
    Json& capacity = map["capacity"][resource];
    Json& used = map["used"][resource];
    for (NodeId node = 0; node < fleet.nodes().size(); ++node) {
      const Amount* has = lookup(fleet.nodes()[node].node->allocatable, resource);
      const Amount total = has ? *has : 0;
      capacity.push_back(Quantity::of(resource, total).to_double());
      used.push_back(
          Quantity::of(resource, minus(total, fleet.node_room(Occupancy::AsItIs).free(node, id))).to_double());
    }
  }
  return map;
}

Json usage_over_time(SiteStore& store, const std::string& resource, Duration span) {
  const Time until = store.now();
  const Time since = until - span;

  ByName<Timeline> by_queue;
  for (const storage::PastUse& use : storage::past_uses(store.sql(), resource, since)) {
    by_queue.try_emplace(use.cluster_queue, span)
        .first->second.add(use.from - since, use.until.value_or(until) - since,
                           Quantity::of(resource, use.amount).to_double());
  }
  Json series = Json::array();
  for (const auto& [queue, timeline] : by_queue)
    series.push_back(
        {{"name", queue}, {"number", storage::number_of_queue(store.sql(), queue)}, {"values", timeline.means()}});
  return {{"since", format_time(since)}, {"until", format_time(until)}, {"series", series}};
}

Json coming_hours(SiteStore& store, const Caller& caller) {
  State& state = store.state();
  std::vector<Stay> running;
  std::int64_t without_limit = 0;
  for (const auto& [uid, holder] : state.snapshot().holders()) {
    const auto end = time_limit_reached_at(*holder);
    if (end) running.push_back({.workload = holder, .from = admitted_at(*holder), .until = end});
    if (!end && holder->admitted()) ++without_limit;
  }
  std::ranges::sort(running, {}, [](const Stay& stay) { return std::pair(stay.until, stay.workload->id); });
  return {{"now", format_time(state.now())},
          {"running", stays_of(state, caller, running)},
          {"without_limit", without_limit},
          {"promises", stays_of(state, caller, promised_stays(state))},
          {"reservations", reservations_to_come(state)}};
}

}  // namespace berth::api::dashboard
