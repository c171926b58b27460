#pragma once

// Rows for print_table(), each with its heading.

#include <berth/records.h>

#include "tools/berth/output.h"

namespace berth::tools {

struct TableStyle {
  bool with_namespace = false;
  bool wide = false;
  std::string now;  ///< Empty for the real time.
};

std::vector<Row> workload_table(const std::vector<WorkloadRecord>& workloads, const TableStyle& style);
std::vector<Row> pod_table(const std::vector<PodRecord>& pods, bool with_workload);
std::vector<Row> event_table(const std::vector<EventRecord>& events, bool with_object);

/// For manifests of any one kind but Workload.
std::vector<Row> object_table(const Json& objects, const TableStyle& style);

/// Used beside requested, for the pods that have been measured.
std::vector<Row> use_table(const std::vector<PodRecord>& pods);

std::vector<Row> step_table(const std::vector<StepRecord>& steps);

/// Against its limit, if it has one, as in "3m12s/1h".
std::string run_time(const WorkloadRecord& workload);

}  // namespace berth::tools
