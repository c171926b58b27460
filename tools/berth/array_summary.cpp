#include "tools/berth/array_summary.h"

#include "base/index_list.h"
#include "base/signals.h"
#include "base/vocabulary.h"

namespace berth::tools {
namespace {

struct Group {
  const WorkloadRecord* first = nullptr;
  std::vector<int> indexes;
};

/// Empty if it wrote nothing there, or is not the caller's to read.
std::string last_error_line(Client& client, const WorkloadRecord& task) {
  try {
    const LogBatch batch =
        client.logs({.workload_uid = task.uid, .flush = true, .tail = 5, .failed = true, .only_errors = true});
    const std::string_view text = trim(batch.errors);
    return shortened(text.substr(text.find_last_of("\r\n") + 1), 200);
  } catch (const Error& error) {
    if (error.code() != Error::Code::Forbidden) throw;
    return "";
  }
}

std::string cause_of(Client& client, const WorkloadRecord& task) {
  if (!task.finished()) return formatted("{}: {}", task.state, client.why(task.name).summary);
  if (task.reason == name_of(WorkloadState::Failed) && task.exit_code)
    return "exited with " + describe_exit(*task.exit_code);
  return task.message.empty() ? task.reason : formatted("{}: {}", task.reason, task.message);
}

}  // namespace

Explanation explain_array(Client& client, const std::vector<WorkloadRecord>& tasks) {
  std::map<std::optional<WorkloadState>, std::int64_t> counts;
  std::map<std::tuple<std::optional<WorkloadState>, std::string, std::optional<int>>, Group> groups;
  for (const WorkloadRecord& task : tasks) {
    ++counts[state_of(task)];
    if (state_of(task) == WorkloadState::Succeeded && task.message.empty()) continue;
    Group& group = groups[{state_of(task), task.reason, task.finished() ? task.exit_code : std::nullopt}];
    if (!group.first) group.first = &task;
    group.indexes.push_back(array_index_of(task).value());
  }

  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [state, count] : counts)
    parts.push_back(formatted("{} {}", count, state ? name_of(*state) : "other"));
  Explanation whole{.state = tasks.front().state,
                    .summary = formatted("of {}, {}", counted(tasks.size(), "task"), join(parts, ", "))};
  for (const WorkloadState telling : most_telling_states) {
    if (!counts.contains(telling)) continue;
    whole.state = name_of(telling);
    break;
  }
  for (const auto& [cause, group] : groups) {
    whole.details.push_back(formatted("{} {} - {}", group.indexes.size() == 1 ? "task" : "tasks",
                                      index_list(group.indexes), cause_of(client, *group.first)));
    const std::string line = group.first->finished() ? last_error_line(client, *group.first) : "";
    if (!line.empty()) whole.details.push_back(formatted("  stderr of {}: {}", group.indexes.front(), line));
  }
  return whole;
}

}  // namespace berth::tools
