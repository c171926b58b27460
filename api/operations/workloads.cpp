#include "api/auth/redaction.h"
#include "api/operations/naming.h"
#include "api/operations/operations.h"
#include "api/operations/selection.h"
#include "engine/model/requests.h"
#include "storage/records.h"

namespace berth::api {
namespace {

/// Makes one record of an array's tasks.
class ArraySummary {
 public:
  explicit ArraySummary(std::size_t position) : position_(position) {}

  void add(const WorkloadRecord& task) {
    ++tasks_[state_of(task).value()];
    finished_at_ = std::max(finished_at_, task.finished_at);
    evictions_ += task.evictions;
    id_ = task.id;
  }

  /// Replaces the record of its first task.
  void complete(std::vector<WorkloadRecord>& records) const {
    const State state =
        *std::ranges::find_if(most_telling_states, [this](State each) { return tasks_.contains(each); });
    std::vector<std::string> counts;
    counts.reserve(tasks_.size());
    for (const auto& [each, count] : tasks_) counts.push_back(formatted("{} {}", count, name_of(each)));
    WorkloadRecord& record = records[position_];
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

  std::size_t position_;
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

std::vector<WorkloadRecord> workloads(SiteStore& store, const Caller& caller, const Query& query) {
  std::vector<WorkloadRecord> records;
  std::map<Name, ArraySummary> arrays;
  std::map<std::int64_t, std::int64_t> gpus;
  for (auto& [record, definition, id] : selected_workloads(store, caller, query)) {
    if (!record.array.empty() && query.name.empty()) {
      const auto [array, is_first] =
          arrays.try_emplace({.name = record.array, .space = record.name.space}, records.size());
      array->second.add(record);
      if (!is_first) continue;
    }
    storage::add_run(store.sql(), id, store.now(), record);
    record.gpus = gpus.contains(definition) ? gpus[definition] : gpus[definition] = gpus_of(store, definition);
    redact(caller, records.emplace_back(std::move(record)));
  }
  for (const auto& [name, array] : arrays) array.complete(records);
  return records;
}

}  // namespace berth::api
