"""Two workers, each a job."""

from dask.distributed import Client  # type: ignore[import]
from dask_jobqueue import SLURMCluster  # type: ignore[import]

LOOPBACK: dict = {
    "scheduler_options": {"host": "127.0.0.1", "dashboard_address": None},
    "worker_extra_args": ["--host", "127.0.0.1", "--no-dashboard"],
}

with SLURMCluster(n_workers=2, cores=1, memory="1GB", local_directory=".", **LOOPBACK) as cluster, Client(
    cluster
) as client:
    client.wait_for_workers(2)
    print(client.gather(client.map(abs, [-1, -2])))
