"""Does each operation to a site and to one ten times its size, and compares the server's processor time."""

import contextlib
import itertools
import json
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import sites
from probes import Site, processor_ms

FORGIVEN_MS = 5
FOR_ONE_OBJECT, FOR_MANY = 3, 15
STRATEGIES, DRY = ("BestEffortFIFO", "StrictFIFO"), ("--dry-run",)
KUEUE = "/apis/kueue.x-k8s.io/v1beta2"
WATCHED = (f"{KUEUE}/workloads", "/api/v1/pods", f"{KUEUE}/clusterqueues")
EVENT_HOOK = {"when": "Event", "command": ["true"]}


@dataclass
class Operation:
    """Its name begins with its verb. It is given a number that it has not had before."""

    name: str
    work: Callable[[int], object]
    limit: int = FOR_ONE_OBJECT


class Subject:
    """A served site of 1,000 nodes, 100 queues, 800 jobs admitted and 5,000 waiting; all of it times `scale`."""

    def __init__(self, site: Site, scale: int) -> None:
        self.site, self.scale = site, scale
        self.admitted, self.waiting = self.names("Admitted"), self.names("Pending")
        self.numbers = itertools.count(1)
        self.ended: list[str] = []
        self.watches: list[subprocess.Popen[bytes]] = []

    def names(self, state: str) -> Iterator[str]:
        return (name for name, in self.site.rows(f"SELECT name FROM audit_workloads WHERE state = '{state}' LIMIT 99"))

    def __call__(self, *words: object) -> str:
        return self.site.ask(*map(str, words))

    def apply(self, *items: sites.Manifest, flags: tuple[str, ...] = ()) -> str:
        return self.site.ask("apply", "-f", "-", *flags, given=sites.as_text(list(items)))

    def refused(self, verb: str, argument: object) -> None:
        if self.site.request("POST", f"/apis/berth/v1/{verb}", argument)[0] == 200:
            raise RuntimeError(f"{verb} was not refused")

    def call(self, verb: str, argument: object) -> None:
        self.get(f"/apis/berth/v1/{verb}", "POST", argument)

    def get(self, path: str, method: str = "GET", argument: object = None) -> None:
        status, body = self.site.request(method, path, argument)
        if status != 200:
            raise RuntimeError(body)

    def end_one(self) -> None:
        self.ended.append(next(self.admitted))
        self("report", self.ended[-1], "succeeded")

    def idle_nodes(self) -> list[str]:
        query = "SELECT name FROM nodes WHERE name NOT IN (SELECT node FROM pods) ORDER BY name DESC LIMIT 9"
        return [name for name, in self.site.rows(query)]

    def uid(self, name: str) -> str:
        return self.site.rows(f"SELECT uid FROM workloads WHERE name = '{name}'")[0][0]


def on_jobs(s: Subject) -> list[Operation]:
    def job(number: int, **spec: object) -> sites.Manifest:
        made = sites.job(-number, 1, 1, {"cpu": 8})
        return {**made, "spec": {**made["spec"], **spec}}

    def half_refused(number: int) -> None:
        """The second holds quota, and so cannot change its queue."""
        text = sites.as_text([job(number), job(0)])
        s.refused("apply", {"files": [{"text": text}]})

    return [
        Operation("submit", lambda n: s("submit", "--name", f"s{n}", "--queue", "q1", "--cpu", 8, "true")),
        Operation("submit, as a dry run", lambda n: s("submit", "--dry-run", "--queue", "q1", "true")),
        Operation("submit, refused", lambda n: s.refused("submit", {"name": {"name": "w1"}, "command": ["true"]})),
        Operation("apply of a workload", lambda n: s.apply(job(n))),
        Operation("apply, refused after a change", half_refused),
        Operation("report of an end", lambda n: s.end_one()),
        Operation("retry, refused", lambda n: s.refused("retry", {"selections": [{"name": next(s.waiting)}]})),
        Operation("control: hold", lambda n: s("hold", next(s.admitted))),
        Operation("control: cancel", lambda n: s("cancel", next(s.waiting))),
        Operation("control: priority", lambda n: s("priority", next(s.waiting), 5)),
        Operation("amend", lambda n: s("extend", next(s.admitted), "--time", "9h")),
        Operation("delete of a workload", lambda n: s("delete", "wl", next(s.admitted))),
        Operation("answer, refused", lambda n: s.refused("answer", {"workload": {"name": "w1"}, "check": "none"})),
        Operation("add-steps, refused", lambda n: s.refused("add-steps", {"workload": {"name": "w1"}})),
        Operation("why", lambda n: s("why", next(s.waiting))),
        Operation("describe", lambda n: s("describe", "wl", next(s.admitted))),
        Operation("workloads, by name", lambda n: s("get", "w1")),
        Operation("jobs, by id", lambda n: s.call("jobs", {"ids": [n]})),
        Operation("pods", lambda n: s("pods", s.ended[0])),
        Operation("steps", lambda n: s.call("steps", {"workload_uid": s.uid("w1")})),
        Operation("logs", lambda n: s.call("logs", {"workload_uid": s.uid("w1")})),
        Operation("events of a workload", lambda n: s("events", "wl", "w1")),
        Operation("events of a queue", lambda n: s("events", "cq", "q1")),
        Operation("passed-over", lambda n: s.call("passed-over", {"ids": [n]})),
    ]


def on_objects(s: Subject) -> list[Operation]:
    def plain(kind: str, name: str, **rest: object) -> sites.Manifest:
        return {"apiVersion": "v1", "kind": kind, "metadata": {"name": name}, **rest}

    def queue(**spec: object) -> sites.Manifest:
        made = sites.queues(1, 1, "cpu", 64)[0]
        return {**made, "spec": {**made["spec"], **spec}}

    def local_queue(name: str, target: str) -> sites.Manifest:
        return sites.kueue("LocalQueue", name, clusterQueue=target)

    def busy_node() -> int:
        return int(s.site.rows("SELECT max(node) FROM pods WHERE ended_at IS NULL")[0][0].removeprefix("n"))

    tokens, idle_nodes = itertools.count(1), iter(s.idle_nodes())

    def priority_class(number: int) -> sites.Manifest:
        return {**plain("WorkloadPriorityClass", "high", value=number), "apiVersion": KUEUE.removeprefix("/apis/")}

    return [
        Operation("control-nodes: cordon", lambda n: s("cordon", f"n{n}")),
        Operation("control-nodes: drain", lambda n: s("drain", f"n{n}")),
        Operation("control-nodes: drain, as a dry run", lambda n: s("drain", "--dry-run", f"n{n}")),
        Operation("apply of a node's label", lambda n: s.apply(sites.host(500, note=f"v{n}"))),
        Operation("apply of a quota", lambda n: s.apply(sites.queues(1, 1, "cpu", 64 + n % 2)[0])),
        Operation("apply of a queue's rules", lambda n: s.apply(queue(maximumExecutionTimeSeconds=10**6 + n))),
        Operation("apply of a LocalQueue", lambda n: s.apply(local_queue(f"l{n}", "q1"))),
        Operation("apply of a Namespace", lambda n: s.apply(plain("Namespace", f"space{n}"))),
        Operation("apply of a ConfigMap", lambda n: s.apply(plain("ConfigMap", "settings", data={"a": str(n)}))),
        Operation("apply of a priority class", lambda n: s.apply(priority_class(n))),
        Operation("apply of a new node", lambda n: s.apply(sites.host(10**6 + n))),
        Operation("delete of a node", lambda n: s("delete", "node", next(idle_nodes))),
        Operation("apply of a node's size", lambda n: s.apply(sites.host(900, cores=n))),
        Operation("apply of a new queue", lambda n: s.apply({**queue(), "metadata": {"name": f"new{n}"}})),
        Operation("apply of a new flavor", lambda n: s.apply(sites.kueue("ResourceFlavor", f"f{n}"))),
        Operation("apply of a queue's strategy", lambda n: s.apply(queue(queueingStrategy=STRATEGIES[n % 2]))),
        Operation("apply of a busy node's rack", lambda n: s.apply(sites.host(busy_node(), rack=f"new{n}"))),
        Operation("delete of a busy node", lambda n: s("delete", "node", f"n{busy_node()}", "--force")),
        # A cohort is ten times the size too, and these change the quota of all in it.
        Operation("apply of a queue's cohort", lambda n: s.apply(queue(cohortName=f"c{n % 2}")), FOR_MANY),
        Operation("apply of a new cohort, dry", lambda n: s.apply(queue(cohortName="new"), flags=DRY), FOR_MANY),
        Operation("apply of a Cohort", lambda n: s.apply(sites.kueue("Cohort", "c2", parentName=f"t{n}")), FOR_MANY),
        Operation("get of a queue", lambda n: s("get", "cq", "q1")),
        Operation("get of a node, over REST", lambda n: s.get("/api/v1/nodes/n1")),
        Operation("get of a page, over REST", lambda n: s.get(f"{KUEUE}/workloads?limit=20")),
        Operation("inventory", lambda n: s.call("inventory", {"space": "none"})),
        Operation("standings", lambda n: s.call("standings", {})),
        Operation("create-token", lambda n: s("token", "create", "--role", "viewer")),
        Operation("tokens", lambda n: s("token", "list")),
        Operation("revoke-token", lambda n: s("token", "revoke", next(tokens))),
        Operation("grant", lambda n: s.call("grant", {"user": "daemon", "role": "viewer"})),
        Operation("grants", lambda n: s("user", "list")),
        Operation("revoke-grant, refused", lambda n: s.refused("revoke-grant", "bin")),
        Operation("whoami", lambda n: s.call("whoami", {})),
    ]


def on_many(s: Subject) -> list[Operation]:
    def array(number: int) -> None:
        s("submit", "--name", f"a{number}", "--queue", "q2", "--array", f"1-{200 * s.scale}", "true")
        s("cancel", f"a{number}")

    every: dict[str, Callable[[int], object]] = {
        "submit and cancel of an array": array,
        "workloads, all": lambda n: s("get"),
        "jobs, all": lambda n: s.call("jobs", {"active": True}),
        "get of all nodes": lambda n: s("get", "nodes"),
        "get of all queues": lambda n: s("get", "cq"),
        "inventory, with nodes": lambda n: s.call("inventory", {"space": "few", "with_nodes": True}),
        "top": lambda n: s("top"),
        "usage": lambda n: s("usage"),
        "efficiency": lambda n: s("usage", "--efficiency"),
        "prune, which searches all history": lambda n: s.call("prune", {"before": "2001-01-01T00:00:00Z"}),
        "export": lambda n: s("export"),
        "/metrics": lambda n: s.get("/metrics"),
        "the dashboard's queues": lambda n: s.get("/dashboard/queues"),
        "the dashboard's nodes": lambda n: s.get("/dashboard/nodes"),
        "the dashboard's timeline": lambda n: s.get("/dashboard/timeline"),
    }
    return [Operation(name, work, FOR_MANY) for name, work in every.items()]


def with_listeners(s: Subject) -> list[Operation]:
    """What kubectl and Slurm's commands ask, and what a write costs while others wait to hear of it."""

    def as_kubectl(path: str) -> None:
        s.get(f"{path}&fieldValidation=Strict")

    def watched(number: int) -> None:
        while len(s.watches) < 3:
            s.watches.append(s.site.watch(WATCHED[len(s.watches)]))
        s.end_one()

    def hooked(number: int) -> None:
        s.apply({"apiVersion": "berth/v1", "kind": "Hook", "metadata": {"name": "log"}, "spec": EVENT_HOOK})
        s.end_one()

    def unhooked(number: int) -> None:
        hooked(number)
        s("delete", "hook", "log")

    return [
        Operation("get of a page of nodes, by kubectl", lambda n: as_kubectl("/api/v1/nodes?limit=20")),
        Operation("get of a page of nodes, over REST", lambda n: s.get("/api/v1/nodes?limit=20")),
        Operation("get of a page of pods, by kubectl", lambda n: as_kubectl("/api/v1/pods?limit=20")),
        Operation("jobs, as squeue -j asks", lambda n: s("slurm", "squeue", "-j", 5000 + n)),
        Operation("report of an end, under watches", watched),
        Operation("report of an end, with an Event hook", hooked),
        Operation("delete of a Hook", unhooked),
    ]


def on_rules(s: Subject) -> list[Operation]:
    """They come late, since the rules stay."""

    def budget(name: str, hours: int, **spec: object) -> sites.Manifest:
        spec = {"period": "Month", "hours": {"cpu": hours}, **spec}
        return {"apiVersion": "berth/v1", "kind": "Budget", "metadata": {"name": name}, "spec": spec}

    def configuration(number: int) -> sites.Manifest:
        kind = {"apiVersion": "config.kueue.x-k8s.io/v1beta2", "kind": "Configuration"}
        return {**kind, "resources": {"excludeResourcePrefixes": [f"p{number}"]}}

    def flavor(number: int) -> sites.Manifest:
        more = {"tolerations": [{"key": f"k{number}", "operator": "Exists"}]}
        return sites.kueue("ResourceFlavor", "main", nodeLabels={"pool": "a"}, topologyName="hall", **more)

    def reserve(number: int) -> None:
        s("reserve", f"r{number}", "--nodes", f"n{number}", "--from", "2040-01-01T00:00:00Z", "--for", "1h")

    return [
        Operation("apply of the Configuration", lambda n: s.apply(configuration(n)), FOR_MANY),
        Operation("apply of the flavor of all nodes", lambda n: s.apply(flavor(n)), FOR_MANY),
        Operation("apply of a queue's Budget", lambda n: s.apply(budget(f"b{n}", 10**6, clusterQueues=["q5"]))),
        Operation("apply of a Budget's amount", lambda n: s.apply(budget("own", 10**6 + n, clusterQueues=["q5"]))),
        Operation("report of an end, with Budgets", lambda n: s.end_one()),
        Operation("apply of a Budget for all", lambda n: s.apply(budget(f"b{n}", 10**8)), FOR_MANY),
        Operation("report of an end, under one for all", lambda n: s.end_one()),
        Operation("apply of a NodeReservation", reserve, FOR_MANY),
        Operation("report of an end, before one", lambda n: s.end_one()),
        Operation("submit, under all of these", lambda n: s("submit", "--queue", "q1", "--cpu", 8, "true")),
    ]


def await_rest(pid: int) -> float:
    """Returns the processor time then."""
    before, now = -1.0, processor_ms(pid)
    while now - before > 0.2:
        time.sleep(0.02)
        before, now = now, processor_ms(pid)
    return now


@contextlib.contextmanager
def subject_like(model: Site, scale: int) -> Iterator[Subject]:
    site = Site(model.command[0], model.path.with_stem(f"x{scale}"))
    site.run("apply", "-f", "-", given=sites.as_text(sites.growing(scale)))
    site.run("cycle")
    with site.served("--executor", "none"):
        yield Subject(site, scale)


def operations_on(subject: Subject) -> list[Operation]:
    return [each for group in (on_jobs, on_objects, on_many, on_rules, with_listeners) for each in group(subject)]


def cost_of(operation: Operation, subject: Subject) -> float:
    before = await_rest(subject.site.pid)
    operation.work(next(subject.numbers))
    return await_rest(subject.site.pid) - before


def measure(model: Site) -> Iterator[tuple[Operation, float, float]]:
    """The two sites take turns, since the machine's speed drifts."""
    with subject_like(model, 1) as small, subject_like(model, 10) as large:
        for on_small, on_large in zip(operations_on(small), operations_on(large)):
            less, more = zip(*((cost_of(on_small, small), cost_of(on_large, large)) for _ in range(5)))
            yield on_small, statistics.median(less), statistics.median(more)


def all_verbs() -> set[str]:
    table = Path(__file__).parents[2] / "api/include/berth/verbs.def"
    return {json.loads(each) for each in re.findall(r'^BERTH_VERB\(\w+, (".*?")', table.read_text(), re.MULTILINE)}


def growth(site: Site) -> None:
    costs = list(measure(site))
    measured = {re.split("[ ,:]", operation.name)[0] for operation, _, _ in costs}
    faults = [f"{verb} is not measured" for verb in all_verbs() - measured]
    for operation, less, more in costs:
        holds = more <= operation.limit * less + FORGIVEN_MS
        print(f"{operation.name:36} {less:7.1f} ms {more:7.1f} ms  {more / less:4.1f}{'' if holds else '  too much'}")
        faults += [] if holds else [f"{operation.name} grows too much"]
    if faults:
        sys.exit("; ".join(faults))
