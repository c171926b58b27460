#pragma once

// The record of the commands that are run inside pods. No decision reads it, so the engine does not know of it.

#include "engine/model/workload.h"
#include "storage/objects.h"

namespace berth::storage {

struct NewStep {
  engine::WorkloadId workload{};
  const engine::Pod* pod = nullptr;  ///< Null for the command of an interactive job.
  std::vector<std::string> command;
  bool terminal = false;
  std::string from_job;
};

/// Returns its number.
int add_step(Sql& sql, const NewStep& step, const Signature& signature);

/// The first status that is given stays.
void end_step(Sql& sql, const StepId& step, std::optional<int> exit_code, Time now);

/// All of a workload, or one.
std::vector<StepRecord> step_records(Sql& sql, const std::string& workload_uid, std::optional<int> number = {});

bool has_open_steps(Sql& sql);

/// Those whose end is not recorded, but for the ones that a job has started and whose pod runs on.
std::vector<StepId> steps_that_need_a_client(Sql& sql);

}  // namespace berth::storage
