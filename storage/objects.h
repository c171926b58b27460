#pragma once

// Every kind of object but Workload.

#include <vector>

#include "engine/model/site.h"
#include "storage/sql.h"

namespace berth::storage {

struct StoredObject {
  engine::ObjectKey key;
  std::string uid;
  Time created_at;
  std::int64_t generation = 1;
  std::string document;
};

/// When a change is made, and by whom.
struct Signature {
  Time at;
  std::string actor;
};

/// `meanwhile` runs on this thread, while another parses the documents.
engine::Objects load_objects(
    Sql& sql, const std::function<void()>& meanwhile = [] {});
std::optional<StoredObject> find_object(Sql& sql, const engine::ObjectKey& key);
/// The seq of its first event. That never changes, and those that are made together have neighbouring ones.
std::int64_t number_of_queue(Sql& sql, const std::string& cluster_queue);

/// By namespace and name, from the first behind `after`, if any, until `visit` returns false. An empty namespace means
/// all. Returns whether it was stopped.
bool visit_objects(Sql& sql, engine::Kind kind, const std::string& space, const std::optional<Name>& after,
                   const std::function<bool(StoredObject)>& visit);
std::vector<StoredObject> list_objects(Sql& sql, engine::Kind kind, const std::string& space);
bool has_more_than(Sql& sql, engine::Kind kind, int count);

// Each records its own event.
void put_object(Sql& sql, const StoredObject& stored, const engine::Object& object, const Signature& signature);
void delete_object(Sql& sql, const StoredObject& stored, const Signature& signature);

/// Whether there is any, or the events tell of one.
bool has_had_objects(Sql& sql);

}  // namespace berth::storage
