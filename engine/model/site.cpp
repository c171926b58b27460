#include "engine/model/site.h"

#include <stdexcept>

namespace berth::engine {
namespace {

/// Calls `use` with the map that holds objects of the kind, and the key that the name has there.
void with_table(auto& objects, Kind kind, const Name& name, const auto& use) {
  switch (kind) {
    case Kind::Namespace: return use(objects.namespaces, name.name);
    case Kind::LimitRange: return use(objects.limit_ranges, name);
    case Kind::ConfigMap: return use(objects.config_maps, name);
    case Kind::Node: return use(objects.nodes, name.name);
    case Kind::Pod: return use(objects.outside_pods, name);
    case Kind::Topology: return use(objects.topologies, name.name);
    case Kind::ResourceFlavor: return use(objects.flavors, name.name);
    case Kind::AdmissionCheck: return use(objects.checks, name.name);
    case Kind::WorkloadPriorityClass: return use(objects.priority_classes, name.name);
    case Kind::PriorityClass: return use(objects.pod_priority_classes, name.name);
    case Kind::Cohort: return use(objects.cohorts, name.name);
    case Kind::ClusterQueue: return use(objects.cluster_queues, name.name);
    case Kind::LocalQueue: return use(objects.local_queues, name);
    case Kind::Budget: return use(objects.budgets, name.name);
    case Kind::NodeReservation: return use(objects.node_reservations, name.name);
    case Kind::Hook: return use(objects.hooks, name.name);
    case Kind::Configuration:
    case Kind::Workload: throw std::logic_error("this kind has no table");
  }
}

}  // namespace

std::string ObjectKey::text() const {
  if (kind == Kind::Configuration) return std::string(name_of(kind));
  return formatted("{} {}", name_of(kind), is_namespaced(kind) ? name.text() : name.name);
}

void Objects::put(const Name& name, Object object) {
  if (auto* given = std::get_if<Configuration>(&object)) {
    configuration = std::move(*given);
    return;
  }
  with_table(*this, static_cast<Kind>(object.index()), name, [&]<class Table>(Table& table, const auto& key) {
    table.insert_or_assign(table.end(), key, std::get<typename Table::mapped_type>(std::move(object)));
  });
}

void Objects::erase(const ObjectKey& key) {
  if (key.kind == Kind::Configuration) {
    configuration = {};
    return;
  }
  with_table(*this, key.kind, key.name, [](auto& table, const auto& name) { table.erase(name); });
}

std::optional<Object> Objects::find(const ObjectKey& key) const {
  std::optional<Object> found;
  with_table(*this, key.kind, key.name, [&]<class Table>(const Table& table, const auto& name) {
    if (const auto* object = lookup(table, name))
      found.emplace(std::in_place_type<typename Table::mapped_type>, *object);
  });
  return found;
}

std::vector<std::string> Objects::users_of(const ObjectKey& key) const {
  const std::string& name = key.name.name;
  std::vector<std::string> users;
  for (const auto& [queue_name, queue] : cluster_queues) {
    if ((key.kind == Kind::ResourceFlavor && contains(queue.flavor_names(), name)) ||
        (key.kind == Kind::AdmissionCheck && find_by(queue.checks, &CheckRule::name, name))) {
      users.push_back(formatted("ClusterQueue {}", queue_name));
    }
  }
  for (const auto& [flavor_name, flavor] : flavors) {
    if (key.kind == Kind::Topology && flavor.topology == name)
      users.push_back(formatted("ResourceFlavor {}", flavor_name));
  }
  return users;
}

bool Objects::selects(const ClusterQueue& queue, const std::string& space) const {
  if (!queue.namespace_selector) return false;
  if (queue.namespace_selector->requirements.empty()) return true;
  const Namespace* declared = lookup(namespaces, space);
  Labels labels = declared ? declared->labels : Labels();
  labels["kubernetes.io/metadata.name"] = space;
  return queue.namespace_selector->matches(labels);
}

bool Objects::has_hook(Hook::When when) const {
  return std::ranges::any_of(hooks, [when](const auto& entry) { return entry.second.when == when; });
}

const std::pair<const std::string, PodPriorityClass>* Objects::default_pod_priority_class() const {
  const auto lowest = std::ranges::min_element(pod_priority_classes, {}, [](const auto& entry) {
    return std::pair(!entry.second.is_default, entry.second.value);
  });
  return lowest != pod_priority_classes.end() && lowest->second.is_default ? &*lowest : nullptr;
}

const ConfigMap* Objects::config_map_for(const Workload& workload, const std::string& name) const {
  const ConfigMap* found = lookup(config_maps, Name{.name = name, .space = workload.name.space});
  return found && (found->owner.empty() || found->owner == workload.submitted_by) ? found : nullptr;
}

std::optional<std::string> Objects::missing_config(const Workload& workload) const {
  for (const ConfigSource& source : workload.spec.definition->needed_config) {
    const Name name{.name = source.config_map, .space = workload.name.space};
    const ConfigMap* found = config_map_for(workload, name.name);
    if (!found)
      return formatted("ConfigMap {} {}", name.text(),
                       config_maps.contains(name) ? "is another user's" : "does not exist");
    if (!source.key.empty() && !found->data.contains(source.key))
      return formatted("ConfigMap {} has no key {}", name.text(), source.key);
  }
  return std::nullopt;
}

bool Objects::leads_into_cycle(std::string_view cohort) const {
  std::size_t steps = 0;
  for (const Cohort* next = lookup(cohorts, cohort); next; next = lookup(cohorts, next->parent)) {
    if (++steps > cohorts.size()) return true;
  }
  return false;
}

}  // namespace berth::engine
