#include "api/operations/operations.h"

#include <nlohmann/json.hpp>
#include "api/operations/standings.h"
#include "engine/model/time_limits.h"
#include "manifests/node_marks.h"

namespace berth::api {

using namespace engine;

namespace {

std::optional<int> whole_seconds(std::optional<Seconds> span) {
  return span ? std::optional(static_cast<int>(span->count())) : std::nullopt;
}

Inventory::Queue queue_record(const std::string& name, const LocalQueue& local, const Objects& objects) {
  const ClusterQueue* queue = lookup(objects.cluster_queues, local.cluster_queue);
  Inventory::Queue record{
      .name = name,
      .is_default = local.is_default,
      .is_open = queue && queue->stop_policy == StopPolicy::None && local.stop_policy == StopPolicy::None};
  if (!queue) return record;
  record.default_time_limit_seconds = whole_seconds(queue->default_time_limit);
  record.maximum_time_limit_seconds = whole_seconds(queue->maximum_time_limit);
  for (const ResourceGroup& group : queue->groups)
    std::ranges::copy(group.resources, std::back_inserter(record.resources));
  for (const std::string& flavor_name : queue->flavor_names()) {
    const ResourceFlavor* flavor = lookup(objects.flavors, flavor_name);
    if (!flavor) continue;
    record.flavors[flavor_name] = {flavor->node_labels.begin(), flavor->node_labels.end()};
    if (const Topology* topology = lookup(objects.topologies, flavor->topology); topology && record.levels.empty())
      record.levels = topology->levels;
  }
  return record;
}

/// The first that has the annotation, or else the one named default.
void choose_default(std::vector<Inventory::Queue>& queues) {
  const Inventory::Queue* chosen = find_by(queues, &Inventory::Queue::is_default, true);
  if (!chosen) chosen = find_by(queues, &Inventory::Queue::name, "default");
  for (Inventory::Queue& queue : queues) queue.is_default = &queue == chosen;
}

Inventory::Node node_record(Snapshot& snapshot, const std::string& name, const Node& node) {
  Inventory::Node record{.name = name,
                         .labels = {node.labels.begin(), node.labels.end()},
                         .is_ready = node.ready,
                         .is_cordoned = node.unschedulable,
                         .capacity = {node.allocatable.begin(), node.allocatable.end()}};
  const NodeId id = snapshot.fleet().node_named(name).value();
  const Room& room = snapshot.fleet().node_room(Occupancy::AsItIs);
  for (const auto& [resource, amount] : node.allocatable)
    record.used[resource] = minus(amount, room.free(id, snapshot.resources().id(resource)));
  return record;
}

/// Many queues have the same flavors, and many nodes are of the same.
void add_queues_of_nodes(Inventory& found) {
  using Wanted = decltype(Inventory::Node::labels);
  std::set<Wanted> flavors;
  for (const Inventory::Queue& queue : found.queues) {
    for (const auto& [name, labels] : queue.flavors) flavors.insert(labels);
  }
  std::map<std::vector<const Wanted*>, std::vector<std::string>> known;
  for (Inventory::Node& node : found.nodes) {
    std::vector<const Wanted*> own;
    for (const Wanted& labels : flavors) {
      if (std::ranges::includes(node.labels, labels)) own.push_back(&labels);
    }
    const auto [queues, is_new] = known.try_emplace(std::move(own));
    const auto has_it = [&](const auto& flavor) { return std::ranges::includes(node.labels, flavor.second); };
    for (std::size_t i = 0; is_new && i < found.queues.size(); ++i) {
      if (std::ranges::any_of(found.queues[i].flavors, has_it)) queues->second.push_back(found.queues[i].name);
    }
    node.queues = queues->second;
  }
}

Inventory inventory_of(State& state, const InventoryQuery& query) {
  const Objects& objects = state.objects();
  Inventory found;
  for (const auto& [name, queue] : objects.local_queues) {
    if (name.space == query.space) found.queues.push_back(queue_record(name.name, queue, objects));
  }
  choose_default(found.queues);
  for (const auto& [name, priority] : objects.priority_classes) found.priority_classes.push_back(name);
  if (!query.with_nodes) return found;
  for (const auto& [name, node] : objects.nodes) found.nodes.push_back(node_record(state.snapshot(), name, node));
  for (const Calendar::Booking& booking : state.snapshot().policy().calendar.bookings()) {
    const NodeReservation& spec = *booking.spec;
    if (spec.window.until <= state.now()) continue;
    found.reservations.push_back({.name = std::string(booking.name),
                                  .from = format_time(spec.window.from),
                                  .until = format_time(spec.window.until),
                                  .nodes = nodes_of(state, booking),
                                  .users = spec.users,
                                  .reason = spec.reason});
  }
  return found;
}

}  // namespace

Inventory inventory(SiteStore& store, const Caller& caller, const InventoryQuery& query) {
  caller.check_namespace(query.space);
  Inventory found = store.visit_state([&](State& state) { return inventory_of(state, query); });
  add_queues_of_nodes(found);
  for (Inventory::Node& node : found.nodes) {
    const ObjectKey key{.kind = Kind::Node, .name = {.name = node.name, .space = ""}};
    if (const auto stored = node.is_cordoned ? storage::find_object(store.sql(), key) : std::nullopt)
      node.reason = manifests::reason_for_mark(Json::parse(stored->document));
  }
  return found;
}

}  // namespace berth::api
