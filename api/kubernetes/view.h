#pragma once

// The objects of one resource that a request selects, as far as its caller may see them. Each comes from a source: a
// stored object, an event, or a workload, which can have many pods. Call these inside a transaction.

#include "api/kubernetes/item.h"
#include "api/kubernetes/resources.h"
#include "api/kubernetes/selectors.h"
#include "api/kubernetes/task_runs.h"
#include "api/operations/object_writer.h"

namespace berth::api::kubernetes {

struct Selection {
  const Resource* resource = nullptr;
  std::string space;  ///< Empty for all.
  Selectors selectors{"", ""};
};

class View {
 public:
  using Visit = std::function<void(const std::string& source_uid, std::vector<Item>)>;

  /// Throws Error for a namespace that is closed to the caller.
  View(SiteStore& store, const Caller& caller, const Selection& selection);

  /// Goes on after the cursor, and moves that on, until there are `most` items or more. Returns false at the end.
  bool page(std::string& cursor, std::int64_t most, const Visit& visit);

  /// Throws Error if it is missing.
  Item one(const std::string& name);
  std::optional<Item> find(const std::string& name);

  /// The task that has this name as a pod, and its workload.
  std::optional<std::pair<engine::Workload, TaskRuns>> find_task(const std::string& name);

  [[nodiscard]] bool shows_workloads() const;
  /// As far as its name alone tells.
  [[nodiscard]] bool could_have_shown(const Name& name) const;
  std::vector<Item> items_of(const engine::Workload& workload);
  std::vector<Item> items_of(const storage::StoredObject& stored);
  std::vector<Item> items_of(EventRecord event);

 private:
  [[nodiscard]] std::vector<Item> selected(std::vector<Item> items) const;
  /// As storage::visit_objects().
  bool visit_stored(const Name& after, const std::function<bool(const storage::StoredObject&)>& visit);
  [[nodiscard]] std::optional<std::vector<engine::WorkloadId>> workloads_meant();
  bool page_of_workloads(std::string& cursor, std::int64_t most, const Visit& visit);
  void visit_events(const Visit& visit);

  SiteStore& store_;
  const Caller& caller_;
  const Resource& resource_;
  const std::string& space_;
  const Selectors& selectors_;
  ObjectWriter writer_;
};

}  // namespace berth::api::kubernetes
