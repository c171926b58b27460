#include "api/operations/naming.h"
#include "api/operations/operations.h"
#include "base/descriptor.h"
#include "storage/records.h"

namespace berth::api {
namespace {

constexpr std::size_t batch_bytes = std::size_t{1} << 20U;
constexpr std::int64_t read_to_its_end = -1;

struct LogSource {
  std::string path;
  std::string prefix;
  bool alone = false;  ///< No other pod's lines could get mixed with its own.
  bool ended = false;
  bool flush = false;  ///< A last line counts even without its line break.
};

/// Appends whole lines, so that those of different pods never mix. Returns whether there is more.
bool copy_lines(const LogSource& source, std::int64_t& offset, std::string& into) {
  const Descriptor file(open(source.path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file && errno == ENOENT) return false;
  const auto size = checked(lseek(checked(file.get(), "read " + source.path), 0, SEEK_END), "read " + source.path);
  std::string text(static_cast<std::size_t>(std::clamp<std::int64_t>(size - offset, 0, batch_bytes)), '\0');
  text.resize(
      static_cast<std::size_t>(checked(pread(file.get(), text.data(), text.size(), offset), "read " + source.path)));

  const bool more = text.size() == batch_bytes;
  const std::size_t whole_lines = text.rfind('\n') + 1;
  const bool takes_all = source.alone || (more ? whole_lines == 0 : source.ended || source.flush);
  if (!takes_all) text.resize(whole_lines);
  offset = source.ended && !more ? read_to_its_end : offset + std::ssize(text);
  if (source.alone || text.empty()) {
    into += text;
    return more;
  }
  if (text.ends_with('\n')) text.pop_back();
  for (const std::string& line : split(text, '\n')) into += formatted("{}{}\n", source.prefix, line);
  return more;
}

}  // namespace

LogBatch logs(SiteStore& store, const Caller& caller, const LogQuery& query) {
  const engine::WorkloadId id = workload_with_uid(store, caller, query.workload_uid);
  const WorkloadRecord workload = storage::workload_record(store.sql(), id).record;
  caller.check_ownership(workload.name, workload.submitted_by);
  auto pods = storage::pod_records(store.sql(), id);
  std::erase_if(pods, [&](const PodRecord& pod) {
    return query.attempt.value_or(pod.id.attempt) != pod.id.attempt ||
           query.rank.value_or(pod.id.rank) != pod.id.rank ||
           (!query.pod_set.empty() && query.pod_set != pod.id.pod_set);
  });
  const auto differs = [&](auto member) {
    return std::ranges::any_of(pods, [&](const PodRecord& pod) { return pod.id.*member != pods.front().id.*member; });
  };
  const bool several_sets = differs(&PodId::pod_set);
  LogSource source{.alone = !several_sets && !differs(&PodId::rank) && !query.with_prefix, .flush = query.flush};

  LogBatch batch{.offsets = query.offsets, .finished = workload.finished()};
  for (const PodRecord& pod : pods) {
    source.prefix =
        query.with_prefix ? formatted("[{}{}] ", several_sets ? pod.id.pod_set + "/" : "", pod.id.rank) : "";
    source.ended = !pod.ended_at.empty();
    for (const auto& [stream, into] : {std::pair(output_log, &batch.output), std::pair(error_log, &batch.errors)}) {
      const std::string name = formatted("{}/{}", pod_folder_name(pod.id), stream);
      source.path = store.state_folder().folder_of(pod.id) / stream;
      std::int64_t& offset = batch.offsets[name];
      batch.more = (offset >= 0 && copy_lines(source, offset, *into)) ||
                   batch.output.size() + batch.errors.size() >= batch_bytes;
      if (batch.more) return batch;
    }
  }
  return batch;
}

}  // namespace berth::api
