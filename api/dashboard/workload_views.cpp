// One workload: what it asks for, and its output.

#include "api/dashboard/views.h"
#include "api/operations/naming.h"
#include "api/operations/operations.h"
#include "api/operations/pod_log.h"
#include "base/cells.h"
#include "base/log_turns.h"
#include "base/public_json.h"
#include "engine/model/requests.h"
#include "http/secrets.h"
#include "storage/load.h"
#include "storage/records.h"

namespace berth::api::dashboard {

using namespace engine;

namespace {

constexpr std::int64_t window_bytes = 128 << 10;
constexpr std::size_t batch_bytes = 1U << 20U;

Json pod_set_details(const PodSet& pod_set, bool with_commands) {
  Json details{
      {"name", pod_set.name}, {"count", pod_set.count}, {"requests", Json::object()}, {"commands", Json::array()}};
  for (const auto& [resource, quantity] : raw_request(pod_set.pod))
    details["requests"][resource] = quantity.to_double();
  for (const Container& container : pod_set.pod.containers) {
    std::vector<std::string> words = container.command;
    words.insert(words.end(), container.args.begin(), container.args.end());
    if (with_commands && !words.empty()) details["commands"].push_back(as_typed(words));
  }
  return details;
}

std::string place_text(const PodLog::Position& place) {
  return cat(place.logs[0], ',', place.logs[1], ',', place.order);
}

PodLog::Position parse_place(const std::string& text) {
  const std::vector<std::string> parts = split(text, ',');
  const auto number = [&](std::size_t i) {
    const std::int64_t value = parts.size() == 3 ? parse_integer(parts[i]).value_or(-1) : -1;
    if (value < 0 || value > unlimited / 2) throw Error(Error::Code::Invalid, text + " is no place in an output");
    return value;
  };
  return {.logs = {number(0), number(1)}, .order = number(2)};
}

PodLog::Streams parse_streams(const std::string& word) {
  if (word.empty()) return PodLog::Streams::Both;
  if (word != "stdout" && word != "stderr") throw Error(Error::Code::Invalid, "stream: must be stdout or stderr");
  return word == "stdout" ? PodLog::Streams::Output : PodLog::Streams::Errors;
}

PodRecord own_pod(SiteStore& store, const Caller& caller, const PodId& pod) {
  const WorkloadId id = workload_with_uid(store, caller, pod.workload_uid);
  const WorkloadRecord workload = storage::workload_record(store.sql(), id).record;
  caller.check_ownership(workload.name, workload.submitted_by);
  const std::vector<PodRecord> all = storage::pod_records(store.sql(), id);
  const PodRecord* found = find_by(all, &PodRecord::id, pod);
  if (!found) throw Error(Error::Code::NotFound, formatted("{} has no such pod", workload.name.text()));
  return *found;
}

}  // namespace

Json workload_details(SiteStore& store, const Caller& caller, const Name& name) {
  const Workload workload =
      storage::load_workload(store.sql(), store.definitions(), existing_workloads(store, caller, name).front());
  const bool may_inspect = caller.may_inspect(workload.name, workload.submitted_by);
  const WorkloadRecord record = workloads(store, caller, {.name = workload.name.name, .space = name.space}).front();
  Json details{{"workload", to_tree(record)},
               {"is_array", workload.name != name},
               {"is_own", caller.access.role == Role::Admin || (caller.is_submitter() && may_inspect)},
               {"title", workload.spec.definition->title},
               {"options", Json::array()}};
  for (const PodSet& pod_set : workload.pod_sets())
    details["pod_sets"].push_back(pod_set_details(pod_set, may_inspect));
  for (const Option& option : workload.status.options) {
    details["options"].push_back({{"name", option.name},
                                  {"state", name_of(option.state)},
                                  {"reason", option.reason},
                                  {"flavors", option.flavors}});
  }
  return details;
}

Json output_part(SiteStore& store, const Caller& caller, const OutputQuery& query) {
  const PodRecord pod = own_pod(store, caller, query.pod);
  PodLog log(store.state_folder().folder_of(pod.id), parse_streams(query.stream));
  if (!query.before.empty()) log.end_at(parse_place(query.before));
  const PodLog::Position start = query.from.empty() ? log.start_of_last_bytes(window_bytes) : parse_place(query.from);

  PodLog::Position end = start;
  LogBatch batch;
  const bool has_more = log.copy({.is_alone = true, .has_ended = !pod.ended_at.empty() || !query.before.empty()},
                                 batch_bytes, end, batch);
  Json pieces = Json::array();
  // A part may begin or end within a character, so the page does the decoding.
  for_each_turn(batch, [&](std::string_view bytes, bool is_error) {
    pieces.push_back({{"is_error", is_error}, {"bytes", http::base64(bytes)}});
  });
  return {{"pieces", pieces},
          {"start", place_text(start)},
          {"end", place_text(end)},
          {"has_earlier", start.logs != LogSizes{}},
          {"has_more", has_more}};
}

}  // namespace berth::api::dashboard
