"""Every answer that could name a workload, for every role: a submitter learns of none beyond its namespaces."""

import json

from api_harness import KUEUE, VERBS, WORKLOADS, ApiCase
from harness import require_root
from sites import apply, manifest, node, queue

BOTH = ("default", "other")
SHOWS, NEVER = True, False


def job(name, queue_name, cpu, **more):
    return {"name": {"name": name}, "queue": queue_name, "command": ["true"], "resources": {"cpu": str(cpu)}, **more}


class Visibility(ApiCase):
    def setUp(self):
        require_root(self)
        super().setUp()
        (self.folder / "empty.yaml").touch()
        self.listen("--executor", "none", site=self.folder / "empty.yaml")
        preempting = {"preemption": {"withinClusterQueue": "LowerPriority"}}
        apply(
            self,
            node("h1", {"cpu": 100}),
            manifest("Topology", "hosts", levels=[{"nodeLabel": "kubernetes.io/hostname"}]),
            *queue("plain", {"cpu": 2}, BOTH, **preempting),
            *queue("urgent", {"cpu": 2}, BOTH, **preempting),
            *queue("taken", {"cpu": 2}, BOTH, **preempting),
            *queue("strict", {"cpu": 2}, BOTH, queueingStrategy="StrictFIFO"),
            *queue("backfill", {"cpu": 2}, BOTH, queueingStrategy="Backfill"),
            *queue("hosts", {"cpu": 999}, BOTH, topology="hosts"),
        )
        self.submitter = self.token("submitter", "--user", "nobody", "--max-priority", 9)
        self.tell_story()

    def own(self, name, queue_name, cpu, **more):
        self.call("POST", f"{VERBS}/submit", job(name, queue_name, cpu, **more), token=self.submitter)

    def secret(self, name, queue_name, cpu, *flags):
        self.berth(
            "-n", "other", "submit", "--name", f"secret-{name}", "--queue", queue_name, "--cpu", cpu, *flags, "true"
        )

    def tell_story(self):
        for name, cpu in [("plain", 2), ("urgent", 2), ("strict", 1), ("backfill", 1), ("hosts", 80)]:
            self.secret(name, name, cpu)
            self.berth("report", f"other/secret-{name}", "started")
        for name in ("strict", "backfill"):
            self.secret(f"{name}-head", name, 2)
        for name, cpu in [("plain", 1), ("strict", 1), ("backfill", 1), ("hosts", 50)]:
            self.own(name, name, cpu)
        self.own("urgent", "urgent", 1, priority="5")
        self.own("victim", "taken", 2)
        self.berth("report", "victim", "started")
        self.secret("preemptor", "taken", 2, "--priority", 1)

    def answers(self, uid):
        """Each request, and whether it names a workload of the other namespace to those who may see that."""
        for name in ("plain", "urgent", "strict", "backfill", "hosts", "victim"):
            yield "POST", f"{VERBS}/why", {"name": name}, SHOWS
            yield "GET", f"{WORKLOADS}/{name}/why", None, SHOWS
        victim = {"name": "victim"}
        for verb, body in [
            *((each, victim) for each in ("get", "describe", "workloads")),
            *((each, {"space": space}) for each in ("get", "workloads", "events") for space in ("default", "")),
            ("events", {"kind": "Workload", **victim}),
            ("await", {"uid": uid}),
            ("pods", ""),
        ]:
            yield "POST", f"{VERBS}/{verb}", body, SHOWS
        for path in [
            WORKLOADS,
            f"{KUEUE}/workloads",
            f"{WORKLOADS}/victim",
            f"{KUEUE}/workloads?watch=1&timeoutSeconds=0",
            "/dashboard/workloads",
            "/dashboard/workloads?node=h1",
            "/dashboard/workloads?text=victim",
            "/dashboard/workload?space=default&name=victim",
        ]:
            yield "GET", path, None, SHOWS
        yield from (("POST", f"{VERBS}/{each}", {}, NEVER) for each in ("top", "usage", "efficiency"))
        for kind, name in [("cq", "plain"), ("node", "h1")]:
            yield "POST", f"{VERBS}/describe", {"kind": kind, "name": name}, NEVER
        for name in ("queues", "nodes", "usage?resource=cpu"):
            yield "GET", f"/dashboard/{name}", None, NEVER

    def dry_runs(self):
        yield "submit", job("new", "plain", 1, dry_run=True)
        yield "submit", job("new", "plain", 1, dry_run=True, priority="5")
        yield "submit", job("new", "hosts", 50, dry_run=True)
        pod_sets = [{"template": {"spec": {"containers": [{"resources": {"requests": {"cpu": 2}}}]}}}]
        text = json.dumps(manifest("Workload", "new", queueName="plain", priority=5, podSets=pod_sets))
        yield "apply", {"files": [{"text": text}], "dry_run": True}

    def test_each_answer_for_each_role(self):
        uids = dict(self.sql("SELECT name, uid FROM audit_workloads"))
        secrets = ["secret-", *(uid for name, uid in uids.items() if name.startswith("secret-"))]
        tokens = {role: self.token(role) for role in ("viewer", "launcher", "admin")}
        tokens["submitter of both"] = self.token(
            "submitter", "--user", "nobody", "--namespaces", "default,other", "--max-priority", 9
        )
        tokens["submitter"] = self.submitter
        table = [(*row, tokens) for row in self.answers(uids["victim"])]
        writers = ("admin", "submitter of both", "submitter")
        table += [("POST", f"{VERBS}/{verb}", body, SHOWS, writers) for verb, body in self.dry_runs()]
        for method, path, body, shows, roles in table:
            for role in roles:
                with self.subTest(role=role, path=path, body=body):
                    text = self.text_of(method, path, body, tokens[role])
                    self.assertEqual(any(each in text for each in secrets), shows and role != "submitter", text)

    def text_of(self, method, path, body, token):
        response = self.open(method, path, body, token=token)
        text = response.read().decode()
        self.assertEqual(response.status, 200, text)
        return text

    def test_a_submitter_still_learns_why_and_errors_tell_nothing(self):
        ((uid,),) = self.sql("SELECT uid FROM audit_workloads WHERE name = 'secret-plain'")
        self.assertEqual(
            self.call("POST", f"{VERBS}/pods", uid, 404, token=self.submitter)["message"],
            f"no workload has the uid {uid}",
        )
        self.env = {"BERTH_SERVER": self.url, "BERTH_TOKEN": self.submitter}
        refusals = {self.berth("why", f"other/{name}", status=1) for name in ("secret-plain", "no-such")}
        self.assertEqual(len(refusals), 1)
        self.assertIn("held by a workload of another namespace (2)", self.berth("why", "plain"))
        self.assertIn("preempted by a workload of another namespace", self.berth("describe", "victim"))
        tried = self.berth("submit", "--dry-run", "--queue", "plain", "--priority", 5, "true")
        self.assertIn("a workload of another namespace would be evicted", tried)
