#pragma once

// From what is stored to the manifests that `get`, `export` and the routes show.

#include <nlohmann/json.hpp>

#include "api/auth/caller.h"
#include "api/operations/queue_status.h"
#include "api/transaction/site_store.h"
#include "manifests/workload.h"

namespace berth::api {

/// Writes stored objects as manifests with their status, within one transaction.
class ObjectWriter {
 public:
  ObjectWriter(SiteStore& store, const Caller& caller, manifests::Form form)
      : store_(store), caller_(caller), form_(form) {}

  Json write(const engine::Workload& workload);
  Json write(const storage::StoredObject& stored);

 private:
  Json status_of(const storage::StoredObject& stored);

  SiteStore& store_;
  const Caller& caller_;
  manifests::Form form_;
  std::map<std::int64_t, Json> definitions_;
};

/// Writes a List item by item, since the tree of a large one would take many times the memory of its text.
class ListWriter {
 public:
  void add(const Json& item) { items_ += cat(items_.empty() ? "\n" : ",\n", item.dump()); }

  std::string finish(const Json& head = {{"apiVersion", "v1"}, {"kind", "List"}}) {
    std::string text = head.dump();
    text.back() = ',';
    return formatted("{}\"items\":[{}\n]}}", text, items_);
  }

 private:
  std::string items_;
};

}  // namespace berth::api
