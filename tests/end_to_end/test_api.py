"""The HTTP API as programs use it."""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

from api_harness import KUEUE, VERBS, WORKLOADS, ApiCase, workload
from harness import EXAMPLES


def next_events(watch, count):
    events = [json.loads(watch.readline()) for _ in range(count)]
    return [f"{each['type']} {each['object']['metadata']['name']}" for each in events], events[-1]["object"]


class Api(ApiCase):
    def test_lists_have_selectors_and_pages(self):
        self.listen("--executor", "none")
        for i in range(5):
            self.call("POST", WORKLOADS, workload(f"w{i}", {"even": str(i % 2 == 0)}), 201)

        def pages(path):
            names, rest = [], ""
            while rest is not None:
                page = self.call("GET", f"{path}&limit=2&continue={rest}")
                names.append(" ".join(each["metadata"]["name"] for each in page["items"]))
                rest = page["metadata"].get("continue")
            return names

        self.assertEqual(pages(f"{KUEUE}/workloads?labelSelector=even%3DTrue"), ["w0 w2", "w4"])
        self.assertEqual(pages(f"{WORKLOADS}?fieldSelector=metadata.name!%3Dw1"), ["w0 w2", "w3 w4"])
        self.assertEqual(pages("/api/v1/nodes?labelSelector=dc/block+in+(b2)"), ["h5 h6", "h7 h8"])
        for query in [
            "limit=-1",
            "continue=x",
            "continue=1.zz",
            "labelSelector=%3D%3D",
            "fieldSelector=status.phase%3Dx",
        ]:
            self.call("GET", f"{WORKLOADS}?{query}", status=400)

    def test_a_stale_resource_version_conflicts(self):
        self.listen("--executor", "none")
        self.call("POST", WORKLOADS, workload("a"), 201)
        self.call("POST", WORKLOADS, workload("a"), 409)
        self.call("PUT", f"{WORKLOADS}/a", workload("b"), 400)
        self.call("PUT", f"{WORKLOADS}/b", workload("b"), 404)
        for path, change in [
            (f"{WORKLOADS}/a", {"priority": 3}),
            (f"{KUEUE}/clusterqueues/vision", {"stopPolicy": "Hold"}),
        ]:
            read = self.call("GET", path)
            read["spec"].update(change)
            self.assertNotEqual(
                self.call("PUT", path, read)["metadata"]["resourceVersion"], read["metadata"]["resourceVersion"]
            )
            self.assertEqual(self.call("PUT", path, read, 409)["reason"], "Conflict")
        self.assertEqual(self.call("POST", f"{WORKLOADS}?dryRun=All", workload("c"))["outlook"]["waiting"], 1)
        self.call("GET", f"{WORKLOADS}/c", status=404)

    def test_a_watch_resumes_or_says_that_it_cannot(self):
        server = self.listen("--executor", "none")
        self.call("POST", WORKLOADS, workload("a"), 201)
        watch = self.open("GET", f"{WORKLOADS}?watch=true")
        self.assertEqual(next_events(watch, 1)[0], ["ADDED a"])
        self.call("POST", f"{WORKLOADS}/a/report", {"event": "Started"})
        seen, last = next_events(watch, 1)
        self.assertEqual(seen, ["MODIFIED a"])

        self.kill(server.pid)
        self.berth("report", "a", "succeeded")
        self.berth("delete", "wl", "a")
        self.berth("cordon", "h1")
        self.listen("--executor", "none")
        self.call("POST", WORKLOADS, workload("b"), 201)
        since = f"watch=true&resourceVersion={last['metadata']['resourceVersion']}"
        self.assertEqual(next_events(self.open("GET", f"{WORKLOADS}?{since}"), 2)[0], ["DELETED a", "ADDED b"])
        nodes = self.open("GET", f"/api/v1/nodes?{since}&timeoutSeconds=1").read().splitlines()
        self.assertEqual([json.loads(each)["object"]["spec"]["unschedulable"] for each in nodes], [True])
        self.assertEqual(
            self.call("GET", f"{WORKLOADS}?watch=true&resourceVersion=99999", status=410)["reason"], "Expired"
        )

    def test_a_watch_tells_of_an_object_that_leaves_its_selection(self):
        self.listen("--executor", "none")
        watch = self.open("GET", "/api/v1/nodes?watch=true&labelSelector=dc/rack%3Dr1")
        self.assertEqual(next_events(watch, 2)[0], ["ADDED h1", "ADDED h2"])
        self.call("PATCH", "/api/v1/nodes/h2", {"metadata": {"labels": {"dc/rack": "r2"}}})
        self.assertEqual(next_events(watch, 1)[0], ["DELETED h2"])

    def test_logs_stream_and_commands_work_remotely(self):
        self.listen()
        self.env = {"PATH": self.env["PATH"], "BERTH_SERVER": self.url}
        self.assertIn("needs a bearer token", self.berth("get", status=1))
        self.env["BERTH_TOKEN"] = self.admin
        self.submit("a", "echo one; until [ -e go ]; do sleep 0.05; done; echo two >&2", "--queue", "vision")
        log = self.open("GET", f"{WORKLOADS}/a/log?follow=true")
        self.assertEqual(log.readline(), b"one\n")
        (self.folder / "go").touch()
        self.assertEqual(log.read(), b"two\n")
        self.assertEqual(self.call("GET", f"{WORKLOADS}/a/log?stream=stderr&prefix=true"), "[0] two\n")

        run = self.start("run", "--queue", "vision", "--", "sh", "-c", r"printf '\377'; seq 400000; exit 3")
        self.assertEqual(run.stdout.buffer.read(), b"\xff" + "".join(f"{i + 1}\n" for i in range(400000)).encode())
        self.assertEqual(run.wait(), 3)
        for command in [
            "wait a",
            "logs a",
            "why a",
            "describe a",
            "events a",
            "pods a",
            "top",
            "usage",
            "export",
            "get cq",
            "cordon h1",
            "user whoami",
            "token list",
            "delete wl a",
        ]:
            self.berth(*command.split())

    def test_an_idempotency_key_makes_one_job(self):
        server = self.listen("--executor", "none")
        key = {"headers": {"Idempotency-Key": "k"}}
        nameless = {**workload(""), "metadata": {"generateName": "x-"}}
        first = self.call("POST", WORKLOADS, nameless, 201, **key)["metadata"]["uid"]
        self.kill(server.pid)
        self.listen("--executor", "none")
        self.assertEqual(self.call("POST", WORKLOADS, nameless, 201, **key)["metadata"]["uid"], first)
        self.assertIn("different request", self.call("POST", WORKLOADS, workload("y"), 409, **key)["message"])
        again = {self.berth("submit", "--idempotency-key", "j", "--queue", "vision", "true") for _ in range(2)}
        self.assertEqual((len(again), self.sql("SELECT count(*) FROM audit_workloads")), (1, [(2,)]))

    def test_two_hundred_clients_lose_and_double_nothing(self):
        each = int(os.environ.get("BERTH_JOBS_PER_CLIENT", 5))
        self.listen("--executor", "none", "--client-timeout", "10m")

        def client(number):
            connection = self.connect()
            uids: list[str] = []
            for i in range(each):
                job = {"queue": "vision", "command": ["true"], "idempotency_key": f"{number}-{i}"}
                answers = {
                    self.call("POST", f"{VERBS}/submit", job, connection=connection)["workload"]["uid"]
                    for _ in range(2 if i % 5 == 0 else 1)
                }
                uids.extend(answers)
            return uids

        with ThreadPoolExecutor(200) as pool:
            told = sorted(uid for uids in pool.map(client, range(200)) for uid in uids)
        self.kill(self.server_pid())
        self.assertEqual(len(told), 200 * each)
        self.assertEqual([uid for uid, in self.sql("SELECT uid FROM audit_workloads ORDER BY uid")], told)

    def test_metrics_pass_promtool(self):
        self.listen()
        self.submit("low", "sleep 600", "--queue", "vision", "--pods", 8, "--gpus", 2)
        self.until(lambda: self.state("low") == "Running")
        self.berth("run", "--queue", "speech", "--pods", 4, "--gpus", 2, "true")
        self.submit("huge", "true", "--queue", "vision", "--gpus", 99)
        text = self.call("GET", "/metrics")
        checked = subprocess.run(["promtool", "check", "metrics"], input=text, text=True, capture_output=True)
        self.assertEqual(checked.returncode, 0, checked.stderr)
        for line in [
            'kueue_pending_workloads{cluster_queue="vision",status="inadmissible"} 1',
            'kueue_admitted_workloads_total{cluster_queue="vision",priority_class=""} 2',
            'kueue_preempted_workloads_total{preempting_cluster_queue="speech",reason="InCohortReclamation"} 1',
            'kueue_cluster_queue_resource_usage{cohort="lab",cluster_queue="vision",flavor="gpu",'
            'resource="nvidia.com/gpu"} 16',
            'kueue_cohort_subtree_quota{cohort="lab",flavor="gpu",resource="cpu"} 64',
            'kueue_local_queue_execution_time_seconds_bucket{name="speech",namespace="default",'
            'priority_class="",le="+Inf"} 1',
            "# TYPE berth_cycle_duration_seconds histogram",
        ]:
            self.assertIn(line, text.splitlines())

    def test_the_series_of_a_deleted_queue_go_with_it(self):
        self.listen()
        for name in ("vision", "speech"):
            self.berth("run", "--queue", name, "true")
        self.assertIn('kueue_admitted_workloads_total{cluster_queue="speech"', self.call("GET", "/metrics"))
        self.berth("delete", "lq", "speech")
        self.berth("delete", "cq", "speech")
        text = self.call("GET", "/metrics")
        self.assertNotIn("speech", text)
        self.assertIn('kueue_admitted_workloads_total{cluster_queue="vision"', text)

    def test_tls(self):
        self.make_certificate("cert.pem", "key.pem")
        self.assertIn("--allow-plain-http", self.berth("serve", "--listen", "0.0.0.0:0", status=1))
        self.assertIn("is not HOST:PORT", self.berth("serve", "--listen", "127.0.0.1:99999", status=1))
        wrong = ["--listen", "127.0.0.1:0", "--tls-cert", "cert.pem", "--tls-key", "cert.pem"]
        self.assertIn("not the certificate's key", self.berth("serve", *wrong, status=1))
        self.listen("--tls-cert", "cert.pem", "--tls-key", "key.pem")
        self.env = {"BERTH_SERVER": self.url, "BERTH_TOKEN": self.admin}
        self.assertIn("not trusted", self.berth("top", status=1))
        self.env["BERTH_CACERT"] = "cert.pem"
        self.assertEqual(self.berth("run", "--queue", "vision", "echo", "hello"), "hello\n")
        self.assertIn("hostname mismatch", self.berth("--server", f"https://localhost:{self.port}", "top", status=1))

    def test_the_example_launcher(self):
        server = self.listen("--executor", "none")
        env = {**self.env, "BERTH_SERVER": self.url, "BERTH_TOKEN": self.token("launcher")}
        launcher = self.enterContext(
            subprocess.Popen([sys.executable, EXAMPLES / "launcher.py"], env=env, stderr=subprocess.DEVNULL)
        )
        self.addCleanup(launcher.kill)
        self.addCleanup(server.terminate)
        self.submit("a", "exit 3", "--queue", "vision")
        self.berth("wait", "a", status=3)
        self.submit("b", "exec sleep 600", "--queue", "vision")
        self.until(lambda: self.state("b") == "Running")
        self.berth("cancel", "b")
        self.berth("wait", "b", status=130)
