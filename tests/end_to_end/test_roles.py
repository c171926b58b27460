"""Every route for every role, and tokens."""

import json
import re

from api_harness import KUEUE, VERBS, WORKLOADS, ApiCase, workload
from harness import require_root

ROLES = ["viewer", "submitter", "launcher", "admin"]
ADMINS, SUBMITTERS, LAUNCHERS = ["admin"], ["submitter", "admin"], ["launcher", "admin"]
NO_SUBMITTER = ["viewer", "launcher", "admin"]
ONE = WORKLOADS + "/{name}"
# What one who may use these routes is told here, where no pod runs and the server is not in the background.
REFUSED_FOR_ALL = {f"{VERBS}/yield": 423, f"{VERBS}/add-steps": 409, f"{VERBS}/attach-step": 400}
NEXT_CENTURY: dict = {"from": "2100-01-01T00:00:00Z", "until": "2100-01-02T00:00:00Z"}
JOB = {"template": workload("")["spec"]["podSets"][0]["template"]}
KINDS = {
    "/api/v1/namespaces": ("Namespace", {}),
    "/api/v1/nodes": ("Node", {}),
    "/api/v1/namespaces/default/pods": ("Pod", {"containers": [{}]}),
    "/api/v1/namespaces/default/limitranges": ("LimitRange", {}),
    "/api/v1/namespaces/default/configmaps": ("ConfigMap", {}),
    "/apis/scheduling.k8s.io/v1/priorityclasses": ("PriorityClass", None),
    "/apis/batch/v1/namespaces/default/jobs": ("Job", JOB),
    "/apis/jobset.x-k8s.io/v1alpha2/namespaces/default/jobsets": (
        "JobSet",
        {"replicatedJobs": [{"name": "a", "template": {"spec": JOB}}]},
    ),
    f"{KUEUE}/topologies": ("Topology", {"levels": [{"nodeLabel": "rack"}]}),
    f"{KUEUE}/resourceflavors": ("ResourceFlavor", {}),
    f"{KUEUE}/admissionchecks": ("AdmissionCheck", {"controllerName": "berth/manual"}),
    f"{KUEUE}/workloadpriorityclasses": ("WorkloadPriorityClass", None),
    f"{KUEUE}/cohorts": ("Cohort", {}),
    f"{KUEUE}/clusterqueues": ("ClusterQueue", {}),
    f"{KUEUE}/namespaces/default/localqueues": ("LocalQueue", {"clusterQueue": "vision"}),
    f"{VERBS}/budgets": ("Budget", {"period": "Day", "hours": {"cpu": 1}}),
    f"{VERBS}/nodereservations": ("NodeReservation", {"nodes": ["spare"], **NEXT_CENTURY}),
    f"{VERBS}/hooks": ("Hook", {"when": "AfterPod", "command": ["true"]}),
    WORKLOADS: ("Workload", workload("")["spec"]),
}


def object_requests(name):
    for path, (kind, spec) in KINDS.items():
        version = "v1" if path.startswith("/api/") else "/".join(path.split("/")[2:4])
        body: dict = {"apiVersion": version, "kind": kind, "metadata": {"name": name}}
        body.update({"value": 1} if spec is None else {"spec": spec})
        writers = SUBMITTERS if kind in ("Workload", "Job", "JobSet", "ConfigMap") else ADMINS
        yield "POST", path, body, writers
        yield from (("GET", each, None, ROLES) for each in {path, path.replace("namespaces/default/", "")})
        yield "GET", path + "/{name}", None, ROLES
        yield "PUT", path + "/{name}", body, writers
        yield "PATCH", path + "/{name}", {"metadata": {"labels": {"a": "b"}}}, writers
        yield "DELETE", path + "/{name}", None, writers


def workload_requests(name, uid):
    """For a workload that awaits the check `ok`."""
    own = {"name": name}
    yield "POST", ONE + "/check", {"check": "ok", "verdict": "Pending"}, LAUNCHERS
    yield "POST", f"{VERBS}/answer", {"workload": own, "check": "ok"}, LAUNCHERS
    yield "POST", ONE + "/report", {"event": "Started"}, LAUNCHERS
    yield "POST", f"{VERBS}/report", {"workload": own, "event": "Started"}, LAUNCHERS
    yield from (("GET", f"{ONE}/{each}", None, ROLES) for each in ["why", "pods"])
    yield "GET", ONE + "/log", None, SUBMITTERS
    yield "GET", "/api/v1/namespaces/default/pods/{name}/log", None, SUBMITTERS
    yield "GET", "/dashboard/workload", None, ROLES
    yield "GET", "/dashboard/output", None, SUBMITTERS
    yield "POST", f"{VERBS}/logs", {"workload_uid": uid}, SUBMITTERS
    yield from (("POST", f"{VERBS}/{each}", own, ROLES) for each in ["get", "describe", "workloads", "why"])
    yield "POST", f"{VERBS}/pods", uid, ROLES
    yield "POST", f"{VERBS}/steps", {"workload_uid": uid}, ROLES
    yield from (("POST", f"{VERBS}/{each}", {}, ROLES) for each in ["jobs", "inventory", "standings"])
    yield "POST", f"{VERBS}/passed-over", {}, ROLES
    yield "POST", f"{VERBS}/amend", {"selections": [own], "comment": "a"}, SUBMITTERS
    yield "POST", f"{VERBS}/add-steps", {"workload": own, "command": ["true"]}, SUBMITTERS
    yield "POST", f"{VERBS}/attach-step", {"workload_uid": uid, "number": 1}, SUBMITTERS
    yield "POST", f"{VERBS}/retry", {"selections": [{"mine": True}]}, SUBMITTERS
    yield "POST", f"{VERBS}/await", {"uid": uid}, ROLES
    yield "POST", f"{VERBS}/control", {"workloads": [own]}, SUBMITTERS
    yield "POST", f"{VERBS}/delete", {"kind": "wl", "names": [name]}, SUBMITTERS


def site_requests(name, spare_token):
    yield "POST", f"{VERBS}/apply", {"files": [{"text": json.dumps(workload(name + "-more"))}]}, SUBMITTERS
    yield "POST", f"{VERBS}/submit", {"queue": "vision", "command": ["true"]}, SUBMITTERS
    yield "POST", f"{VERBS}/control-nodes", {"action": "Uncordon", "nodes": ["h1"]}, ADMINS
    yield "POST", f"{VERBS}/cycle", {}, LAUNCHERS
    yield "POST", f"{VERBS}/prune", {"before": "2000-01-01T00:00:00Z"}, ADMINS
    yield "POST", f"{VERBS}/create-token", {}, ADMINS
    yield "POST", f"{VERBS}/revoke-token", spare_token, ADMINS
    yield "POST", f"{VERBS}/grant", {"user": "*"}, ADMINS
    yield "POST", f"{VERBS}/revoke-grant", "*", ADMINS
    yield from (("POST", f"{VERBS}/{each}", {}, ADMINS) for each in ["tokens", "grants", "yield"])
    yield from (("POST", f"{VERBS}/{each}", {}, ROLES) for each in ["whoami", "events", "usage", "efficiency", "top"])
    yield "POST", f"{VERBS}/export", {}, NO_SUBMITTER
    yield "GET", "/metrics", None, NO_SUBMITTER
    yield from (("GET", each, None, ROLES) for each in ["/", "/openapi.json", "/healthz"])
    for path in ["/api/v1", "/apis/{group}/{version}"]:
        yield from (("GET", each, None, ROLES) for each in [path, path.rpartition("/")[0], "/openapi/v3" + path])
    for path in ["/version", "/apis", "/openapi/v2", "/openapi/v3", "/api/v1/events"]:
        yield "GET", path, None, ROLES
    yield "GET", "/api/v1/namespaces/default/events", None, ROLES
    yield "POST", "/apis/authentication.k8s.io/v1/selfsubjectreviews", {}, ROLES
    yield from (("GET", f"/dashboard/{each}", None, ROLES) for each in "heartbeat queues nodes timeline usage".split())
    yield "GET", "/dashboard/workloads", None, ROLES


class Roles(ApiCase):
    def test_every_documented_route_for_every_role(self):
        self.listen("--executor", "none")
        check = {"apiVersion": "kueue.x-k8s.io/v1beta2", "kind": "AdmissionCheck", "metadata": {"name": "ok"}}
        self.call("POST", f"{KUEUE}/admissionchecks", {**check, "spec": {"controllerName": "berth/manual"}}, 201)
        rule = {"spec": {"admissionChecksStrategy": {"admissionChecks": [{"name": "ok"}]}}}
        self.call("PATCH", f"{KUEUE}/clusterqueues/vision", rule)
        paths = self.call("GET", "/openapi.json")["paths"]
        documented = {
            (method.upper(), path.replace("{namespace}", "default", 1)): operation
            for path, methods in paths.items()
            for method, operation in methods.items()
        }
        tokens = {role: self.token(role) for role in ROLES}

        for role in ROLES:
            name = f"{role}-job"
            uid = self.call("POST", WORKLOADS, workload(name), 201, token=tokens["submitter"])["metadata"]["uid"]
            spare = self.call("POST", f"{VERBS}/create-token", {})["id"]
            requests = [*workload_requests(name, uid), *site_requests(name, spare)]
            named = [(name, each) for each in requests] + [(role, each) for each in object_requests(role)]
            self.assertEqual({each[:2] for _, each in named}, set(documented))
            for target, (method, pattern, body, allowed) in named:
                with self.subTest(role=role, method=method, path=pattern):
                    pod = "-main-0" if pattern.endswith("pods/{name}/log") else ""
                    path = pattern.format(name=target + pod, group="batch", version="v1")
                    pod_of_job = f"uid={uid}&attempt=1&podSet=main&try=1&space=default&name={name}"
                    path += f"?{pod_of_job}" if pattern in ("/dashboard/workload", "/dashboard/output") else ""
                    self.assertEqual(self.open(method, path, body, "").status, 200 if path == "/healthz" else 401)
                    response = self.open(method, path, body, tokens[role])
                    usual = [REFUSED_FOR_ALL[path]] if path in REFUSED_FOR_ALL else [200, 201]
                    expected = usual if role in allowed else [403]
                    self.assertIn(response.status, expected, response.chunked or response.read())
                    if not re.search("/logs?$|/output", path):
                        self.assertEqual(documented[method, pattern]["x-roles"], allowed)
                    if role not in allowed and path not in REFUSED_FOR_ALL:
                        self.assertLess(self.open(method, path, body).status, 300)
        self.assertEqual(self.open("GET", "/nothing").status, 404)
        self.assertEqual(self.open("GET", f"{VERBS}/submit").status, 405)

    def test_a_token_is_shown_once_and_can_expire_or_be_revoked(self):
        self.listen()
        token = self.token("viewer", "--expires", "30d")
        self.assertNotIn(token, self.berth("token", "list", "-o", "json") + self.server_log.read_text())
        self.assertFalse(
            any(token.encode() in each.read_bytes() for each in self.folder.glob("berth.db*") if each.is_file())
        )
        self.assertEqual(self.call("POST", f"{VERBS}/whoami", token=token)["user"], "token/2")
        watch = self.open("GET", f"{WORKLOADS}?watch=true", token=token)
        self.berth("token", "revoke", 2)
        self.assertEqual(watch.fp.read(), b"")
        self.assertIn("revoked", self.call("GET", "/metrics", status=401, token=token)["message"])
        brief = self.token("viewer", "--expires", "1s")
        self.until(lambda: self.open("GET", "/metrics", token=brief).status == 401)
        self.assertEqual(
            self.sql("SELECT action FROM audit_events WHERE kind = 'Token' AND name = '2'"),
            [("Created",), ("Deleted",)],
        )

    def test_a_submitter_is_kept_to_its_namespaces_priority_and_workloads(self):
        require_root(self)
        self.listen("--executor", "none")
        token = self.token("submitter", "--user", "nobody", "--max-priority", 5)

        def refused(method, path, body=None):
            return self.call(method, path, body, 403, token=token)["message"]

        def apply(manifest, **more):
            return refused("POST", f"{VERBS}/apply", {"files": [{"text": json.dumps(manifest)}], **more})

        self.call("POST", WORKLOADS, workload("theirs"), 201)
        forged = {
            **workload("own", priority=5),
            "status": {"berth": {"submittedBy": "root"}, "conditions": [{"type": "Finished"}]},
        }
        self.call("POST", WORKLOADS, forged, 201, token=token)
        self.assertEqual(
            self.sql("SELECT submitted_by, state FROM audit_workloads WHERE name = 'own'"), [("nobody", "Admitted")]
        )
        self.assertEqual(
            self.sql("SELECT actor FROM audit_events WHERE name = 'own' AND action = 'Created'"), [("nobody",)]
        )

        self.assertIn("may not import", apply(workload("x"), keep_status=True))
        self.assertIn("may not change a Node", apply({"apiVersion": "v1", "kind": "Node", "metadata": {"name": "x"}}))
        self.assertIn("may not delete a Node", refused("POST", f"{VERBS}/delete", {"kind": "node", "names": ["h1"]}))
        self.assertIn("namespace lab", apply(workload("x"), space="lab"))
        self.assertIn(
            "namespace lab", refused("POST", f"{VERBS}/submit", {"name": {"space": "lab"}, "command": ["true"]})
        )
        self.assertIn("namespace lab", refused("GET", f"{KUEUE}/namespaces/lab/workloads"))
        self.assertIn("priority above 5", apply(workload("x", priority=6)))
        self.assertIn("priority above 5", apply(workload("own", priority=6)))
        raise_it = {"action": "SetPriority", "workloads": [{"name": "own"}], "priority": "6"}
        self.assertIn("priority above 5", refused("POST", f"{VERBS}/control", raise_it))
        later = {"group": "kueue.x-k8s.io", "kind": "WorkloadPriorityClass", "name": "later"}
        self.assertIn("does not exist", apply(workload("x", priorityClassRef=later)))
        task = workload("x")
        task["metadata"]["annotations"] = {
            "berth/run-policy": '{"origin": "Command", "array": {"name": "a", "uid": "u"}}'
        }
        self.assertIn("array", apply(task))
        many = {"queue": "vision", "command": ["true"], "array": list(range(10001))}
        self.assertIn("more than 10000 tasks", refused("POST", f"{VERBS}/submit", many))

        self.assertIn("belongs to root", apply(workload("theirs", active=False)))
        for method, path in [("GET", ""), ("GET", "/log"), ("DELETE", "")]:
            self.assertIn("belongs to root", refused(method, f"{WORKLOADS}/theirs{path}"))
        self.assertEqual(
            [each["metadata"]["name"] for each in self.call("GET", WORKLOADS, token=token)["items"]], ["own"]
        )
        self.assertNotIn("theirs", self.call("POST", f"{VERBS}/get", {}, token=token))
        self.assertEqual(
            {each["name"]["name"] for each in self.call("POST", f"{VERBS}/events", {}, token=token)}, {"own"}
        )
        self.assertEqual(self.call("POST", f"{VERBS}/events", {"kind": "wl", "name": "theirs"}, token=token), [])
        self.assertEqual(len(self.call("POST", f"{VERBS}/workloads", {}, token=token)), 2)
