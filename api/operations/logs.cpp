#include "api/operations/naming.h"
#include "api/operations/operations.h"
#include "api/operations/pod_log.h"
#include "storage/records.h"

namespace berth::api {
namespace {

constexpr std::size_t batch_bytes = std::size_t{1} << 20U;
constexpr std::int64_t read_to_its_end = -1;

std::vector<PodRecord> pods_meant(std::vector<PodRecord> pods, const LogQuery& query) {
  std::erase_if(pods, [&](const PodRecord& pod) {
    return query.attempt.value_or(pod.id.attempt) != pod.id.attempt ||
           query.rank.value_or(pod.id.rank) != pod.id.rank || pod.id.rank < query.first_rank ||
           (!query.pod_set.empty() && query.pod_set != pod.id.pod_set);
  });
  return pods;
}

/// Those that failed or were lost, in the last attempt that did not succeed. If berth stopped all of that, then all.
void keep_failed(std::vector<PodRecord>& pods, const WorkloadRecord& workload) {
  const auto has_failed = [](const PodRecord& pod) { return pod.state == "Failed" || pod.state == "Lost"; };
  const int attempt = state_of(workload) == WorkloadState::Succeeded || pods.empty() ? 0 : pods.back().id.attempt;
  std::erase_if(pods, [&](const PodRecord& pod) { return pod.id.attempt != attempt; });
  if (!workload.finished() || std::ranges::any_of(pods, has_failed)) std::erase_if(pods, std::not_fn(has_failed));
}

/// A batch carries the position of each log as three of its offsets.
std::array<std::int64_t*, 3> offsets_of(const PodId& pod, LogBatch& batch) {
  const auto offset = [&](const char* file) { return &batch.offsets[formatted("{}/{}", pod_folder_name(pod), file)]; };
  return {offset(output_log), offset(error_log), offset(order_log)};
}

PodLog::Streams streams_of(const LogQuery& query) {
  return query.only_errors ? PodLog::Streams::Errors : PodLog::Streams::Both;
}

void skip_to_tail(const StateFolder& state, const std::vector<PodRecord>& pods, const LogQuery& query,
                  LogBatch& batch) {
  std::map<std::pair<std::string, int>, std::int64_t> lines_by_rank;
  for (std::size_t left = pods.size(); left > 0; --left) {
    const PodRecord* pod = &pods[left - 1];
    std::int64_t& lines = lines_by_rank.try_emplace({pod->id.pod_set, pod->id.rank}, query.tail.value()).first->second;
    const PodLog::Position start = PodLog(state.folder_of(pod->id), streams_of(query)).start_of_last(lines);
    const auto [output, errors, order] = offsets_of(pod->id, batch);
    std::tie(*output, *errors, *order) = std::tuple(start.logs[0], start.logs[1], start.order);
  }
}

std::string prefix_of(const PodId& pod, const LogQuery& query, bool several_sets) {
  std::vector<std::string> parts;
  if (!query.label.empty()) parts.push_back(shortened(query.label, 100));
  if (query.with_prefix && several_sets) parts.push_back(pod.pod_set);
  if (query.with_prefix) parts.push_back(cat(pod.rank));
  return parts.empty() ? "" : formatted("[{}] ", join(parts, "/"));
}

}  // namespace

LogBatch logs(SiteStore& store, const Caller& caller, const LogQuery& query) {
  const engine::WorkloadId id = workload_with_uid(store, caller, query.workload_uid);
  const WorkloadRecord workload = storage::workload_record(store.sql(), id).record;
  caller.check_ownership(workload.name, workload.submitted_by);
  auto pods = pods_meant(storage::pod_records(store.sql(), id), query);
  if (query.failed) keep_failed(pods, workload);
  const auto differs = [&](auto member) {
    return std::ranges::any_of(pods, [&](const PodRecord& pod) { return pod.id.*member != pods.front().id.*member; });
  };
  const bool several_sets = differs(&PodId::pod_set);
  PodLog::Style style{.is_alone = !several_sets && !differs(&PodId::rank) && !query.with_prefix && query.label.empty(),
                      .takes_last_line = query.flush};

  LogBatch batch{.offsets = query.offsets, .finished = workload.finished()};
  if (query.tail && query.offsets.empty()) skip_to_tail(store.state_folder(), pods, query, batch);
  for (const PodRecord& pod : pods) {
    const auto [output, errors, order] = offsets_of(pod.id, batch);
    if (*errors < 0) continue;
    style.prefix = prefix_of(pod.id, query, several_sets);
    style.has_ended = !pod.ended_at.empty();
    const auto sane = [](std::int64_t offset) { return offset < 0 ? unlimited / 2 : std::min(offset, unlimited / 2); };
    PodLog::Position position{.logs = {sane(*output), sane(*errors)}, .order = sane(*order)};
    batch.more =
        PodLog(store.state_folder().folder_of(pod.id), streams_of(query)).copy(style, batch_bytes, position, batch);
    std::tie(*output, *errors, *order) = std::tuple(position.logs[0], position.logs[1], position.order);
    if (batch.more) break;
    if (style.has_ended) *output = *errors = read_to_its_end;
  }
  return batch;
}

}  // namespace berth::api
