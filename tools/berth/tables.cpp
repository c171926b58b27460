#include "tools/berth/tables.h"

#include <nlohmann/json.hpp>
#include <span>

#include "base/lookup.h"
#include "base/object_columns.h"
#include "base/text.h"
#include "base/time.h"
#include "base/vocabulary.h"
#include "tools/berth/standings.h"

namespace berth::tools {
namespace {

std::vector<Row> table_of_budgets(const Json& budgets) {
  std::vector<Standings::Balance> balances;
  for (const Json& budget : budgets) {
    for (const Json& line : value_at(budget, "/status/balances")) {
      balances.push_back({.budget = text_at(budget, "/metadata/name"),
                          .user = text_at(line, "/user"),
                          .resource = line["resource"],
                          .hours = line["hours"],
                          .spent = line["spent"],
                          .committed = line["committed"],
                          .left = line["left"],
                          .until = text_at(budget, "/status/until"),
                          .users = budget["spec"].value("users", Row())});
    }
  }
  std::vector<Row> rows = budget_table(balances);
  rows.front().front() = "NAME";
  return rows;
}

std::string number(std::optional<int> value) { return value ? cat(*value) : ""; }

std::string mebibytes(std::optional<std::int64_t> bytes) {
  return bytes > 0 ? cat((*bytes + (1 << 20) - 1) >> 20U, "Mi") : "";
}

std::string mean_cores(const PodRecord& pod) {
  const Time end = parse_time(pod.ended_at).value_or(wall_time());
  const std::chrono::duration<double> span = end - parse_time(pod.started_at).value_or(end);
  return span.count() > 0 ? fixed(pod.used.cpu_seconds.value() / span.count(), 2) : "";
}

std::string node_names(const std::vector<std::string>& nodes, bool all) {
  constexpr std::size_t shown = 3;
  return all || nodes.size() <= shown
             ? join(nodes, ",")
             : formatted("{},+{}", join(std::span(nodes).first(shown), ","), nodes.size() - shown);
}

void drop_first_column(std::vector<Row>& rows) {
  for (Row& row : rows) row.erase(row.begin());
}

}  // namespace

std::vector<Row> workload_table(const std::vector<WorkloadRecord>& workloads, const TableStyle& style) {
  Row heading{"NAMESPACE", "NAME", "QUEUE",     "PRIORITY", "STATE", "AGE",  "REASON", "CLUSTERQUEUE",
              "USER",      "EXIT", "EVICTIONS", "MESSAGE",  "TIME",  "GPUS", "NODES",  "ID"};
  std::vector<Row> rows{heading};
  for (const WorkloadRecord& each : workloads) {
    const bool was_cut_short = state_of(each) == WorkloadState::Succeeded && !each.message.empty();
    rows.push_back({each.name.space, each.name.name, each.local_queue, cat(each.priority), each.state,
                    elapsed(each.created_at, style.now),
                    was_cut_short               ? "WhileStopping"
                    : each.reason == each.state ? ""
                                                : each.reason,
                    each.cluster_queue, each.submitted_by, number(each.exit_code), cat(each.evictions), each.message,
                    run_time(each), each.gpus > 0 ? cat(each.gpus) : "", node_names(each.nodes, style.wide),
                    cat(each.id)});
  }
  for (Row& row : rows) {
    for (const std::string_view only_wide : {"MESSAGE", "EVICTIONS", "EXIT", "CLUSTERQUEUE"}) {
      if (!style.wide) row.erase(row.begin() + (std::ranges::find(heading, only_wide) - heading.begin()));
    }
  }
  if (!style.with_namespace) drop_first_column(rows);
  return rows;
}

std::string run_time(const WorkloadRecord& workload) {
  const std::string used = workload.run_seconds ? format_roughly(Seconds(*workload.run_seconds)) : "";
  return workload.time_limit_seconds
             ? formatted("{}/{}", used.empty() ? "-" : used, format_duration(Seconds(*workload.time_limit_seconds)))
             : used;
}

std::vector<Row> step_table(const std::vector<StepRecord>& steps) {
  std::vector<Row> rows{{"STEP", "RANK", "USER", "STARTED (UTC)", "TIME", "EXIT", "COMMAND"}};
  for (const StepRecord& step : steps) {
    rows.push_back({cat(step.id.number), cat(step.pod.rank), step.started_by, short_time(step.started_at),
                    elapsed(step.started_at, step.ended_at), number(step.exit_code),
                    shortened(as_typed(step.command), 80)});
  }
  return rows;
}

std::vector<Row> pod_table(const std::vector<PodRecord>& pods, bool with_workload) {
  std::vector<Row> rows{{"WORKLOAD", "ATTEMPT", "PODSET", "RANK", "TRY", "NODE", "DEVICES", "STATE", "EXIT", "TIME"}};
  for (const PodRecord& pod : pods) {
    rows.push_back({formatted("{}/{}", pod.workload.space, pod.workload.name), cat(pod.id.attempt), pod.id.pod_set,
                    cat(pod.id.rank), cat(pod.id.try_number), pod.node, pod.devices, pod.state, number(pod.exit_code),
                    elapsed(pod.started_at, pod.ended_at)});
  }
  if (!with_workload) drop_first_column(rows);
  return rows;
}

std::vector<Row> event_table(const std::vector<EventRecord>& events, bool with_object) {
  std::vector<Row> rows{{"TIME (UTC)", "OBJECT", "ACTOR", "ACTION", "REASON", "NOTE"}};
  for (const EventRecord& event : events) {
    rows.push_back({short_time(event.at),
                    cat(lowercase(event.kind), event.name.name.empty() ? "" : "/", event.name.name), event.actor,
                    event.action, event.reason, event_note(event)});
  }
  if (with_object) return rows;
  for (Row& row : rows) row.erase(row.begin() + 1);
  return rows;
}

std::vector<Row> object_table(const Json& objects, const TableStyle& style) {
  if (text_at(objects, "/0/kind") == "Budget") return table_of_budgets(objects);
  std::vector<Column> columns;
  if (style.with_namespace && !text_at(objects, "/0/metadata/namespace").empty())
    columns.emplace_back("NAMESPACE", "/metadata/namespace");
  columns.emplace_back("NAME", "/metadata/name");
  std::ranges::move(columns_of(text_at(objects, "/0/kind")), std::back_inserter(columns));
  if (style.wide)
    columns.emplace_back(
        "LABELS", +[](const Json& object) { return pairs(value_at(object, "/metadata/labels")); });

  if (text_at(objects, "/0/kind") == "Node")
    columns.insert(columns.end(), {{"TAINTS", node_taints},
                                   {"RESERVATIONS", "/reservations"},
                                   {"REASON", "/metadata/annotations/berth~1closed-reason"}});
  std::vector<Row> rows(objects.size() + 1);
  for (const Column& column : columns) {
    rows[0].push_back(column.heading);
    for (std::size_t i = 0; i < objects.size(); ++i) rows[i + 1].push_back(column.cell(objects[i]));
  }
  return rows;
}

std::vector<Row> use_table(const std::vector<PodRecord>& pods) {
  std::vector<Row> rows{{"ATTEMPT", "PODSET", "RANK", "TRY", "CPU-TIME", "CORES", "REQUESTED", "PEAK-MEMORY",
                         "REQUESTED", "GPU", "GPU-MEMORY"}};
  for (const PodRecord& pod : pods) {
    const PodUse& used = pod.used;
    if (!used.cpu_seconds) continue;
    rows.push_back({cat(pod.id.attempt), pod.id.pod_set, cat(pod.id.rank), cat(pod.id.try_number),
                    fixed(*used.cpu_seconds, 1) + "s", mean_cores(pod), fixed(pod.requested_cpu, 2),
                    mebibytes(used.peak_memory_bytes), mebibytes(pod.requested_memory_bytes),
                    used.gpu_utilisation ? fixed(100 * *used.gpu_utilisation, 0) + "%" : "",
                    mebibytes(used.gpu_memory_bytes)});
  }
  return rows;
}

}  // namespace berth::tools
