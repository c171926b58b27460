#include "api/auth/redaction.h"
#include "api/operations/naming.h"
#include "api/operations/operations.h"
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
  }

  /// Replaces the record of its first task. The state is the most telling that any task is in.
  void complete(std::vector<WorkloadRecord>& records) const {
    constexpr std::array telling{State::Running, State::Admitted, State::Reserved, State::Evicting,  State::Pending,
                                 State::Held,    State::Failed,   State::TimedOut, State::Cancelled, State::Succeeded};
    const State state = *std::ranges::find_if(telling, [this](State each) { return tasks_.contains(each); });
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
    record.evictions = evictions_;
  }

 private:
  using State = WorkloadState;

  std::size_t position_;
  std::map<State, std::int64_t> tasks_;
  std::string finished_at_;
  int evictions_ = 0;
};

}  // namespace

std::vector<WorkloadRecord> workloads(SiteStore& store, const Caller& caller, const Query& query) {
  std::vector<WorkloadRecord> records;
  if (!query.name.empty()) {
    for (const auto id : existing_workloads(store, caller, name_in(query)))
      redact(caller, records.emplace_back(storage::workload_record(store.sql(), id).record));
    return records;
  }
  caller.check_namespace(query.space);
  const Selection selection(query);
  std::map<std::int64_t, bool> taken;
  std::map<Name, ArraySummary> arrays;
  for (auto& [record, definition, id] : storage::workload_records(store.sql(), query.space)) {
    const auto [known, is_new] = taken.try_emplace(definition, true);
    if (is_new && selection.narrows()) known->second = selection.takes(*store.definitions().load(definition));
    if (!known->second || !caller.sees(record.name.space)) continue;
    if (!record.array.empty()) {
      const auto [array, is_first] =
          arrays.try_emplace({.name = record.array, .space = record.name.space}, records.size());
      array->second.add(record);
      if (!is_first) continue;
    }
    redact(caller, records.emplace_back(std::move(record)));
  }
  for (const auto& [name, array] : arrays) array.complete(records);
  return records;
}

}  // namespace berth::api
