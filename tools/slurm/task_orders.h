#pragma once

// What passes between srun and the process that hosts its tasks on one node. That process is a step of berth's, so its
// streams outlive the server, and a node needs one connection however many tasks it has.

#include <berth/records.h>
#include <sys/wait.h>

#include "base/described_json.h"
#include "base/signals.h"
#include "base/step_frames.h"

namespace berth::slurm {

/// The variable that holds the orders, as JSON.
inline constexpr const char* task_orders_variable = "BERTH_TASK_ORDERS";

struct TaskOrder {
  int rank = 0;
  bool takes_input = false;  ///< What srun sends. Otherwise it has `input_file`.
  std::string input_file = "/dev/null";
  std::string output_file;  ///< Without these two, its streams go to srun.
  std::string error_file;
  bool has_terminal = false;
  std::vector<int> gpus;  ///< Places among the pod's; empty means all.
};

struct TaskOrders {
  std::vector<TaskOrder> tasks;
  std::vector<int> gpus;  ///< Of all its tasks, likewise.
  bool appends = false;
  bool serves_pmi = false;
  int umask = 022;
  SoftLimits limits;
};

BOOST_DESCRIBE_STRUCT(TaskOrder, (), (rank, takes_input, input_file, output_file, error_file, has_terminal, gpus))
BOOST_DESCRIBE_STRUCT(TaskOrders, (), (tasks, gpus, appends, serves_pmi, umask, limits))

/// The host's stdin and stdout carry frames, whose number is a task's rank.
namespace task_frame {
/// Output, or input for all tasks that take it.
inline constexpr Frame::Kind data = Frame::Kind::Data;
inline constexpr Frame::Kind end_of_input = Frame::Kind::End;
/// Says that all have taken, or will never take, so many bytes of input in all.
inline constexpr Frame::Kind taken = Frame::Kind::Acknowledge;
/// A request of PMI, or its answer.
inline constexpr Frame::Kind pmi = Frame::Kind::Open;
/// Its bytes are the status as wait() gives it.
inline constexpr Frame::Kind exit = Frame::Kind::Exit;
}  // namespace task_frame

/// Opens a file for the output of tasks. Throws Error.
inline Descriptor open_for_output(const std::string& path, bool appends) {
  return Descriptor(
      checked(open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NOCTTY | (appends ? 0 : O_TRUNC), 0666),
              "write " + path));
}

}  // namespace berth::slurm
