#include "api/kubernetes/task_output.h"

#include "api/operations/naming.h"
#include "base/log_turns.h"
#include "storage/records.h"

namespace berth::api::kubernetes {

TaskOutput::TaskOutput(SiteStore& store, const Caller& caller, const Selection& pods, const std::string& name,
                       const Query& query)
    : query_(query) {
  View view(store, caller, pods);
  const auto task = view.find_task(name);
  if (!task) throw Error(Error::Code::NotFound, formatted("berth runs no pod {}", name));
  caller.check_ownership(task->first.name, task->first.submitted_by);
  const auto& runs = task->second.runs;
  if (query.is_previous && runs.size() < 2)
    throw Error(Error::Code::Invalid, formatted("pod {} has run only once", name));
  pod_ = runs[runs.size() - (query.is_previous ? 2 : 1)].id;
  if (auto lines = query.last_lines) position_ = PodLog(store.state_folder().folder_of(pod_)).start_of_last(*lines);
}

LogBatch TaskOutput::next(SiteStore& store, const Caller& caller) {
  constexpr std::size_t batch_bytes = std::size_t{1} << 20U;
  const auto runs = storage::pod_records(store.sql(), workload_with_uid(store, caller, pod_.workload_uid));
  const PodRecord* run = find_by(runs, &PodRecord::id, pod_);
  const bool has_ended = !run || !run->ended_at.empty();
  LogBatch both;
  LogBatch merged{.more = PodLog(store.state_folder().folder_of(pod_))
                              .copy({.is_alone = true, .has_ended = has_ended}, batch_bytes, position_, both)};
  for_each_turn(both, [&](std::string_view piece, bool /*is_error*/) { merged.output += piece; });
  merged.output.resize(static_cast<std::size_t>(std::min<std::int64_t>(std::ssize(merged.output), query_.most_bytes)));
  query_.most_bytes -= std::ssize(merged.output);
  merged.finished = query_.most_bytes == 0 || (!merged.more && (has_ended || !query_.follows));
  return merged;
}

}  // namespace berth::api::kubernetes
