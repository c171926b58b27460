#pragma once

// From what is stored to the manifests that `get`, `export` and the routes show.

#include <nlohmann/json.hpp>

#include "api/auth/caller.h"
#include "api/operations/lists.h"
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
  explicit ListWriter(Sink<std::string_view> take, const Json& head = {{"apiVersion", "v1"}, {"kind", "List"}})
      : take_(std::move(take)) {
    std::string text = head.dump();
    text.back() = ',';
    take_(text + "\"items\":[");
  }

  void add(const Json& item) { add_text(item.dump()); }
  void add_text(std::string_view item) { take_(cat(std::exchange(is_empty_, false) ? "\n" : ",\n", item)); }
  void finish() { take_("\n]}"); }

 private:
  Sink<std::string_view> take_;
  bool is_empty_ = true;
};

}  // namespace berth::api
