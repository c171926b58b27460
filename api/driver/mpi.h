#pragma once

// Makes an unmodified mpirun start its ranks in the job's pods. Open MPI and MPICH both take a file of hosts, and a
// program to use in place of ssh. Here each pod is a host, and that program starts a step.

#include <berth/executor.h>

namespace berth::api {

/// For the pod that runs the command of a `--once` job. Each pod has a slot for each of its whole cores, and at least
/// one.
void prepare_for_mpi(int pods, Launch& launch);

}  // namespace berth::api
