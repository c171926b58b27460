"""Large sites, the same on every run."""

import copy
import json
import random
from datetime import datetime, timedelta, timezone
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


def own(kind: str, name: str, **spec: Any) -> Manifest:
    return {**kueue(kind, name, **spec), "apiVersion": "berth/v1"}


def many_users(strategy: str, has_rules: bool, binding: int = 0, with_a_hoarder: bool = False) -> list[Manifest]:
    """The site of many_hosts(), with 1,000 users and four time limits. `binding` queues have promiseScope Site."""
    chance = random.Random(2)
    items = many_hosts()
    if with_a_hoarder:
        items += [job(-i, 0, 1, {GPU: 8}, topologyRequest={"required": "rack"}) for i in range(1, 50_001)]
    for item in items:
        if item["kind"] == "Workload":
            user = "hoarder" if "-" in item["metadata"]["name"] else f"u{chance.randrange(1000)}"
            item["spec"]["maximumExecutionTimeSeconds"] = 3600 * chance.choice([1, 4, 12, 24])
            item["status"] = {"berth": {"submittedBy": user, "attempts": 0, "runner": "Nobody"}}
        if item["kind"] == "ClusterQueue":
            item["spec"]["queueingStrategy"] = strategy
        if item["kind"] == "ClusterQueue" and has_rules:
            add_rules(item["spec"])
            item["spec"]["promiseScope"] = "Site" if int(item["metadata"]["name"][1:]) < binding else "Queue"
    if not has_rules:
        return items
    tomorrow = datetime.now(timezone.utc) + timedelta(hours=20)
    window = {"from": tomorrow.isoformat(), "until": (tomorrow + timedelta(hours=4)).isoformat()}
    return items + [
        own("Budget", "site", period="Year", hours={GPU: 10**9}),
        own("Budget", "each", period="Month", eachUser=True, hours={GPU: 1500}),
        own("NodeReservation", "firmware", nodeSelector={"block": "b7"}, **window),
    ]


def add_rules(queue: Manifest) -> None:
    (group,) = copy.deepcopy(queue["resourceGroups"])
    group["coveredResources"].append("memory")
    group["flavors"][0]["resources"].append({"name": "memory", "nominalQuota": "1Pi"})
    queue.update(
        resourceGroups=[group],
        defaultMemoryPerCpu="4Gi",
        perUser={"maxRunning": 2, "maxSubmitted": 10**6, "maxResources": {GPU: 48}, "order": "LeastUsage"},
        preemption={"minimumRunSeconds": 1800},
    )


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


def host(number: int, cores: int = 8, **labels: str) -> Manifest:
    metadata = {"name": f"n{number}", "labels": {"pool": "a", "rack": f"r{number // 16}", **labels}}
    return {"apiVersion": "v1", "kind": "Node", "metadata": metadata, "status": {"allocatable": {"cpu": cores}}}


def growing(scale: int) -> list[Manifest]:
    """1,000 nodes, 100 queues in 10 cohorts, and 5,800 jobs of a whole node; all but the cohorts times `scale`."""
    levels = [{"nodeLabel": each} for each in ("rack", "kubernetes.io/hostname")]
    count = 100 * scale
    return [
        kueue("Topology", "hall", levels=levels),
        kueue("ResourceFlavor", "main", nodeLabels={"pool": "a"}, topologyName="hall"),
        *[host(i) for i in range(10 * count)],
        *queues(count, 10 * scale, "cpu", 64),
        {**kueue("LocalQueue", "only", clusterQueue="q0"), "metadata": {"name": "only", "namespace": "few"}},
        *[job(i, i % count, 1, {"cpu": 8}) for i in range(58 * count)],
    ]
