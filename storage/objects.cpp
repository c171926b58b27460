#include "storage/objects.h"

#include <future>

#include "manifests/manifest.h"
#include "storage/hooks.h"
#include "storage/word_list.h"

namespace berth::storage {

using namespace engine;

namespace {

ByName<Node> load_nodes(Sql& sql) {
  ByName<Node> by_name;
  std::unordered_map<std::int64_t, Node*> nodes;
  for (Rows rows = sql.query("SELECT id, name, ready, unschedulable, devices, cpuset FROM nodes"); rows.next();) {
    Node*& node = nodes[rows.integer()];
    node = &by_name.emplace_hint(by_name.end(), rows.text(), Node())->second;
    node->ready = rows.flag();
    node->unschedulable = rows.flag();
    node->devices = devices_in(rows.view());
    node->cpuset = rows.text();
  }
  for (Rows rows = sql.query("SELECT node, key, value FROM node_labels"); rows.next();) {
    Labels& labels = nodes.at(rows.integer())->labels;
    std::string key = rows.text();
    labels.emplace_hint(labels.end(), std::move(key), rows.view());
  }
  for (Rows rows = sql.query("SELECT node, resource, allocatable FROM node_resources"); rows.next();) {
    Amounts& amounts = nodes.at(rows.integer())->allocatable;
    std::string resource = rows.text();
    amounts.emplace_hint(amounts.end(), std::move(resource), rows.integer());
  }
  for (Rows rows = sql.query("SELECT node, key, value, effect FROM node_taints"); rows.next();) {
    Node& node = *nodes.at(rows.integer());
    node.taints.push_back({.key = rows.text(), .value = rows.text(), .effect = rows.named<Effect>()});
  }
  return by_name;
}

void insert_node(Sql& sql, std::int64_t id, const std::string& name, const Node& node) {
  sql.run("INSERT INTO nodes VALUES (?, ?, ?, ?, ?, ?)", id, name, node.ready, node.unschedulable,
          OrNull{device_list(node.devices)}, OrNull{node.cpuset});
  for (const auto& [key, value] : node.labels) sql.run("INSERT INTO node_labels VALUES (?, ?, ?)", id, key, value);
  for (const auto& [resource, amount] : node.allocatable) {
    sql.run("INSERT INTO node_resources VALUES (?, ?, ?)", id, resource, amount);
  }
  for (const Taint& taint : node.taints) {
    sql.run("INSERT INTO node_taints VALUES (?, ?, ?, ?)", id, taint.key, taint.effect, taint.value);
  }
}

void insert_quotas(Sql& sql, std::int64_t id, const QuotaOwner& owner) {
  for (const ResourceGroup& group : owner.groups) {
    for (const auto& [flavor, quotas] : group.flavors) {
      for (std::size_t i = 0; i < quotas.size(); ++i) {
        sql.run("INSERT INTO quotas VALUES (?, ?, ?, ?, ?, ?)", id, flavor, group.resources[i], quotas[i].nominal,
                quotas[i].borrowing_limit, quotas[i].lending_limit);
      }
    }
  }
}

bool erase(Sql& sql, const ObjectKey& key) {
  sql.run("DELETE FROM objects WHERE (kind, namespace, name) = (?, ?, ?)", key.kind, key.name.space, key.name.name);
  return sql.changed_rows() > 0;
}

void record(Sql& sql, const StoredObject& stored, EventAction action, OrNull detail, const Signature& signature) {
  sql.run("INSERT INTO events (at, actor, action, detail, kind, namespace, name, uid) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
          signature.at, signature.actor, action, detail, stored.key.kind, OrNull{stored.key.name.space},
          stored.key.name.name, stored.uid);
}

}  // namespace

Objects load_objects(Sql& sql, const std::function<void()>& meanwhile) {
  std::vector<StoredObject> stored;
  for (Rows rows =
           sql.query("SELECT kind, name, namespace, document FROM objects WHERE kind < 'Node' OR kind > 'Node'");
       rows.next();) {
    stored.push_back({.key = {.kind = rows.named<Kind>(), .name = {.name = rows.text(), .space = rows.text()}},
                      .document = rows.text()});
  }
  constexpr std::size_t worth_a_thread = 200;
  auto parsed = std::async(
      stored.size() < worth_a_thread ? std::launch::deferred : std::launch::async | std::launch::deferred, [&stored] {
        Objects objects;
        for (const StoredObject& each : stored)
          objects.put(each.key.name, manifests::parse_object(each.key.kind, each.document));
        return objects;
      });
  ByName<Node> nodes = load_nodes(sql);
  meanwhile();
  Objects objects = parsed.get();
  objects.nodes = std::move(nodes);
  objects.default_pod_memory = sql.integer("SELECT value FROM settings WHERE key = 'default_pod_memory'").value_or(0);
  return objects;
}

std::optional<StoredObject> find_object(Sql& sql, const ObjectKey& key) {
  Rows rows =
      sql.query("SELECT uid, created_at, generation, document FROM objects WHERE (kind, namespace, name) = (?, ?, ?)",
                key.kind, key.name.space, key.name.name);
  if (!rows.next()) return std::nullopt;
  return StoredObject{
      .key = key, .uid = rows.text(), .created_at = rows.time(), .generation = rows.integer(), .document = rows.text()};
}

std::int64_t number_of_queue(Sql& sql, const std::string& cluster_queue) {
  return sql
      .integer("SELECT min(seq) FROM events WHERE (name, kind) = (?, 'ClusterQueue') AND workload IS NULL",
               cluster_queue)
      .value_or(0);
}

bool visit_objects(Sql& sql, Kind kind, const std::string& space, const std::optional<Name>& after,
                   const std::function<bool(StoredObject)>& visit) {
  const Name first{.name = "", .space = space};
  const Name start = std::max(first, after.value_or(first));
  Rows rows = sql.query(R"(
      SELECT name, namespace, uid, created_at, generation, document FROM objects
      WHERE kind = ? AND (namespace, name) >= (?, ?) ORDER BY namespace, name)",
                        kind, start.space, start.name);
  while (rows.next()) {
    StoredObject stored{.key = {.kind = kind, .name = {.name = rows.text(), .space = rows.text()}},
                        .uid = rows.text(),
                        .created_at = rows.time(),
                        .generation = rows.integer(),
                        .document = rows.text()};
    if (!space.empty() && stored.key.name.space != space) break;
    if (stored.key.name != after && !visit(std::move(stored))) return true;
  }
  return false;
}

std::vector<StoredObject> list_objects(Sql& sql, Kind kind, const std::string& space) {
  std::vector<StoredObject> objects;
  visit_objects(sql, kind, space, std::nullopt, [&](StoredObject stored) {
    objects.push_back(std::move(stored));
    return true;
  });
  return objects;
}

bool has_more_than(Sql& sql, Kind kind, int count) {
  return sql.integer("SELECT 1 FROM objects WHERE kind = ? LIMIT 1 OFFSET ?", kind, count).has_value();
}

void put_object(Sql& sql, const StoredObject& stored, const Object& object, const Signature& signature) {
  const QuotaOwner* owner = std::get_if<ClusterQueue>(&object);
  if (!owner) owner = std::get_if<Cohort>(&object);
  const auto* local = std::get_if<LocalQueue>(&object);
  const std::string parent = owner ? owner->parent : local ? local->cluster_queue : "";

  const ObjectKey& key = stored.key;
  const bool existed = erase(sql, key);
  sql.run("INSERT INTO objects VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)", key.kind, key.name.space, key.name.name,
          stored.uid, stored.created_at, stored.generation, OrNull{parent}, stored.document);
  const std::int64_t id = sql.inserted_id();
  if (owner) insert_quotas(sql, id, *owner);
  if (const auto* node = std::get_if<Node>(&object)) insert_node(sql, id, key.name.name, *node);
  record(sql, stored, existed ? EventAction::Updated : EventAction::Created, {stored.document}, signature);
  if (const auto* hook = std::get_if<Hook>(&object)) follow_hook(sql, key.name.name, hook);
}

void delete_object(Sql& sql, const StoredObject& stored, const Signature& signature) {
  erase(sql, stored.key);
  record(sql, stored, EventAction::Deleted, {}, signature);
  if (stored.key.kind == Kind::Hook) follow_hook(sql, stored.key.name.name, nullptr);
}

bool has_had_objects(Sql& sql) {
  return sql
      .integer(
          "SELECT 1 FROM objects UNION ALL SELECT 1 FROM events WHERE kind NOT IN ('Token', 'Grant', 'Site') LIMIT 1")
      .has_value();
}

}  // namespace berth::storage
