"""One block of two nodes, with a pool of workers on each."""

import parsl  # type: ignore[import]
from parsl.launchers import SrunLauncher  # type: ignore[import]
from parsl.providers import SlurmProvider  # type: ignore[import]


@parsl.python_app
def size_of_step():
    import os

    return os.environ["SLURM_STEP_NUM_NODES"]


provider = SlurmProvider(nodes_per_block=2, launcher=SrunLauncher(), max_blocks=1)
executor = parsl.HighThroughputExecutor(address="127.0.0.1", max_workers_per_node=1, provider=provider)
with parsl.load(parsl.Config(executors=[executor])):
    print(size_of_step().result(), [status.state.name for status in executor.status().values()])
