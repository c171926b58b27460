"""An array, ranks over two nodes, and a run that checkpoints when it is preempted."""

import os
import subprocess
import time
from pathlib import Path

import submitit  # type: ignore[import]


def place():
    here = submitit.JobEnvironment()
    return here.global_rank, here.node, os.environ["SLURMD_NODENAME"]


class Counter(submitit.helpers.Checkpointable):
    count = 0

    def __call__(self):
        self.count += 1
        Path("begun").touch()
        while self.count == 1:
            time.sleep(0.1)
        return self.count


executor = submitit.AutoExecutor(folder="logs")
executor.update_parameters(timeout_min=10, slurm_signal_delay_s=5, mem_gb=1)
print(executor.cluster, [job.result() for job in executor.map_array(pow, [1, 2, 3], [2, 2, 2])])

job = executor.submit(Counter())
while not Path("begun").exists():
    time.sleep(0.1)
subprocess.run("berth run --pods 3 --exclusive --priority 9 true".split(), check=True)
print(job.result())

executor.update_parameters(nodes=2, tasks_per_node=2, slurm_partition="GPU_short")
print(executor.submit(place).results())
