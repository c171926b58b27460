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
  std::optional<int> group;
  std::string name;
  NewSteps::Share share;
  bool overlaps = true;
  std::vector<int> gpus;
};

/// The number of the next group of steps in this attempt.
int next_step_group(Sql& sql, engine::WorkloadId workload, int attempt);

/// Returns its number.
int add_step(Sql& sql, const NewStep& step, const Signature& signature);

/// The first status that is given stays.
void end_step(Sql& sql, const StepId& step, std::optional<int> exit_code, const PodUse& used, Time now);

/// All of a workload, or one.
std::vector<StepRecord> step_records(Sql& sql, const std::string& workload_uid, std::optional<int> number = {});

/// Those that have not ended.
std::vector<StepRecord> open_steps(Sql& sql, const std::string& workload_uid);

bool has_open_steps(Sql& sql);

/// Those whose end is not recorded, but for the ones that a job has started and whose pod runs on.
std::vector<StepId> steps_that_need_a_client(Sql& sql);

}  // namespace berth::storage
