#include "api/auth/redaction.h"
#include "api/operations/lists.h"
#include "api/operations/naming.h"
#include "api/operations/selection.h"
#include "engine/model/requests.h"
#include "storage/records.h"

namespace berth::api {
namespace {

/// Makes one record of an array's tasks.
class ArraySummary {
 public:
  void add(const WorkloadRecord& task) {
    ++tasks_[state_of(task).value()];
    finished_at_ = std::max(finished_at_, task.finished_at);
    evictions_ += task.evictions;
    id_ = task.id;
  }

  /// Replaces the record of its first task.
  void complete(WorkloadRecord& record) const {
    const State state =
        *std::ranges::find_if(most_telling_states, [this](State each) { return tasks_.contains(each); });
    std::vector<std::string> counts;
    counts.reserve(tasks_.size());
    for (const auto& [each, count] : tasks_) counts.push_back(formatted("{} {}", count, name_of(each)));
    record.name.name = record.array;
    record.uid = record.message = "";
    record.state = name_of(state);
    record.reason = join(counts, ", ");
    record.finished_at = state >= State::Succeeded ? finished_at_ : "";
    record.exit_code.reset();
    record.run_seconds.reset();
    record.nodes.clear();
    record.evictions = evictions_;
    record.id = id_;
  }

 private:
  using State = WorkloadState;

  std::map<State, std::int64_t> tasks_;
  std::string finished_at_;
  int evictions_ = 0;
  std::int64_t id_ = 0;
};

std::int64_t gpus_of(SiteStore& store, std::int64_t definition) {
  // Most name no vendor's resource, and need not be parsed.
  if (store.definitions().document(definition).find(".com/") == std::string::npos) return 0;
  Amount gpus = 0;
  const auto parsed = store.definitions().load(definition);
  for (const engine::PodSet& pod_set : parsed->pod_sets) {
    for (const auto& [resource, amount] : engine::to_amounts(engine::raw_request(pod_set.pod)))
      gpus = plus(gpus, engine::is_device(resource) ? times(amount, pod_set.count) : 0);
  }
  return gpus;
}

}  // namespace

void list_workloads(SiteStore& store, const Caller& caller, const Query& query, const Sink<WorkloadRecord>& take) {
  // Their tasks come first, since the record of an array stands where its first task does.
  std::map<Name, ArraySummary> arrays;
  std::map<engine::WorkloadId, storage::ListedWorkload> first_tasks;
  const auto add_task = [&](storage::ListedWorkload task) {
    const auto [array, is_new] = arrays.try_emplace({.name = task.record.array, .space = task.record.name.space});
    array->second.add(task.record);
    if (is_new) first_tasks.emplace(task.id, std::move(task));
  };
  if (query.name.empty()) visit_selected(store, caller, query, add_task, storage::Among::Tasks);

  std::map<std::int64_t, std::int64_t> gpus;
  const auto give = [&](storage::ListedWorkload listed) {
    WorkloadRecord& record = listed.record;
    const std::int64_t definition = listed.definition;
    storage::add_run(store.sql(), listed.id, store.now(), record);
    record.gpus = gpus.contains(definition) ? gpus[definition] : gpus[definition] = gpus_of(store, definition);
    redact(caller, record);
    if (const auto* array = lookup(arrays, Name{.name = record.array, .space = record.name.space}))
      array->complete(record);
    take(std::move(record));
  };
  const auto give_arrays_before = [&](engine::WorkloadId id) {
    while (!first_tasks.empty() && first_tasks.begin()->first < id)
      give(std::move(first_tasks.extract(first_tasks.begin()).mapped()));
  };
  const auto give_in_order = [&](storage::ListedWorkload listed) {
    give_arrays_before(listed.id);
    give(std::move(listed));
  };
  visit_selected(store, caller, query, give_in_order, storage::Among::Others);
  give_arrays_before(engine::WorkloadId{unlimited});
}

std::vector<WorkloadRecord> workloads(SiteStore& store, const Caller& caller, const Query& query) {
  std::vector<WorkloadRecord> records;
  list_workloads(store, caller, query, [&](WorkloadRecord record) { records.push_back(std::move(record)); });
  return records;
}

}  // namespace berth::api
