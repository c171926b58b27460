"""Large sites, the same on every run."""

import json
import random
from typing import Any

Manifest = dict[str, Any]
GPU = "nvidia.com/gpu"


def kueue(kind: str, name: str, **spec: Any) -> Manifest:
    return {"apiVersion": "kueue.x-k8s.io/v1beta2", "kind": kind, "metadata": {"name": name}, "spec": spec}


def queues(count: int, per_cohort: int, resource: str, quota: int) -> list[Manifest]:
    offer = {"name": "main", "resources": [{"name": resource, "nominalQuota": quota}]}
    spec = {"namespaceSelector": {}, "resourceGroups": [{"coveredResources": [resource], "flavors": [offer]}]}
    cluster = [kueue("ClusterQueue", f"q{i}", cohortName=f"c{i // per_cohort}", **spec) for i in range(count)]
    return cluster + [kueue("LocalQueue", f"q{i}", clusterQueue=f"q{i}") for i in range(count)]


def job(number: int, queue: int, pods: int, requests: Manifest, **pod_set: Any) -> Manifest:
    template = {"spec": {"containers": [{"resources": {"requests": requests}}]}}
    return kueue(
        "Workload", f"w{number}", queueName=f"q{queue}", podSets=[{"count": pods, "template": template, **pod_set}]
    )


def as_text(items: list[Manifest]) -> str:
    return json.dumps({"kind": "List", "items": items})


def many_queues() -> list[Manifest]:
    """1,000 queues in 10 cohorts, and 50,000 workloads."""
    chance = random.Random(1)
    jobs = [job(i, i % 1000, 1, {"cpu": chance.choice([1, 1, 1, 5, 20])}) for i in range(50_000)]
    return [kueue("ResourceFlavor", "main"), *queues(1000, 100, "cpu", 50), *jobs]


def many_hosts() -> list[Manifest]:
    """8,192 hosts of 8 GPUs and 16 queues, with enough gangs that about 50,000 wait once it is full."""
    chance = random.Random(1)
    levels = [{"nodeLabel": each} for each in ("block", "rack", "kubernetes.io/hostname")]
    items = [
        kueue("Topology", "hall", levels=levels),
        kueue("ResourceFlavor", "main", nodeLabels={"pool": "gpu"}, topologyName="hall"),
    ]
    for i in range(8192):
        metadata = {"name": f"h{i}", "labels": {"pool": "gpu", "block": f"b{i // 256}", "rack": f"r{i // 16}"}}
        items.append({"apiVersion": "v1", "kind": "Node", "metadata": metadata, "status": {"allocatable": {GPU: 8}}})
    in_a_rack = {"required": "rack"}
    jobs = [job(i, i % 16, chance.choice([1, 1, 2, 4]), {GPU: 8}, topologyRequest=in_a_rack) for i in range(54_100)]
    return items + queues(16, 16, GPU, 4096) + jobs
