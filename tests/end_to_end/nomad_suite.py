"""berth on a real Nomad. test_nomad.py starts this."""

import json
import os
import signal
import subprocess

import pod_rules
from harness import EXAMPLES, alive
from nomad_cluster import Cluster, NomadCase

CORES = os.cpu_count() or 1
AWAIT_GO = "until [ -e go ]; do sleep 0.1; done"


def noting(name, then=AWAIT_GO):
    return f'echo "$BERTH_ATTEMPT $BERTH_RANK $BERTH_NODE $$" >> {name}; {then}'


class OnNomad(NomadCase, pod_rules.PodRules):
    def setUp(self):
        super().setUp()
        self.berth("apply", "-f", EXAMPLES / "nomad.yaml")
        self.server = self.serve("--executor", "nomad")
        self.addCleanup((self.folder / "go").touch)
        self.until(lambda: not self.berth("get", "pods", "-A"))

    def runs(self, name):
        return sorted(line.rsplit(" ", 1)[0] for line in self.text(name).splitlines())

    def await_runs(self, name, count):
        self.until(lambda: len(self.runs(name)) == count)

    def go(self, *names):
        (self.folder / "go").touch()
        self.berth("wait", *names)

    def node(self, name):
        return json.loads(self.berth("get", "node", name, "-o", "json"))

    def test_a_gang_lands_in_one_block_and_its_output_is_kept(self):
        node = self.node("n3")
        self.assertEqual(
            node["metadata"]["labels"],
            {"berth/executor": "nomad", "block": "b2", "rack": "r3", "kubernetes.io/hostname": "n3"},
        )
        self.assertEqual(
            (node["status"]["allocatable"]["cpu"], node["status"]["allocatable"]["memory"]), (str(CORES), str(4 << 30))
        )
        gang = ["--name", "gang", "--pods", 2, "--cpu", CORES, "--require", "block"]
        output = self.berth("run", *gang, "sh", "-c", "echo $BERTH_RANK $BERTH_DOMAIN $BERTH_ADDRESSES")
        expected = ["0 b1/r1/n1 127.0.0.1,127.0.0.1", "1 b1/r2/n2 127.0.0.1,127.0.0.1"]
        self.assertEqual(sorted(output.splitlines()), expected)
        allocations = self.cluster.call("GET", f"allocations?namespace={self.space}")
        self.assertEqual(sorted(each["NodeName"] for each in allocations), ["n1", "n2"])
        for each in allocations:
            self.cluster.call("DELETE", f"job/{each['JobID']}?purge=true&namespace={self.space}")
        self.assertEqual(self.berth("logs", "gang").splitlines(), expected)

    def test_a_pod_that_asks_for_no_memory_takes_the_default(self):
        self.assertRegex(self.berth("submit", "--dry-run", "--cpu", 0, "--pods", 49, "true"), "room for 48 of 49 pods")
        self.assertIn("OutOfMemory", self.berth("run", "sh", "-c", "head -c 900m /dev/zero | tail", status=137))

    def test_preemption_and_an_upgrade_stop_and_restart_tasks(self):
        self.submit("low", "trap 'echo saved; exit 1' TERM; " + noting("low"), "--pods", 3, "--cpu", CORES)
        self.await_runs("low", 3)
        self.berth("run", "--priority", 1, "true")
        self.await_runs("low", 6)
        self.assertEqual(self.berth("logs", "low", "--attempt", 1), "saved\n" * 3)
        self.berth("cancel", "low")
        self.berth("wait", "low", status=130)

        self.berth("delete", "lq", "default")
        self.berth("apply", "-f", EXAMPLES / "migration.yaml")
        self.submit("first", "sleep 600", "--cpu", 1)
        self.submit("mover", "echo $BERTH_FLAVORS $$ >> mover; " + AWAIT_GO, "--cpu", 1)
        self.await_runs("mover", 1)
        self.berth("cancel", "first")
        self.await_runs("mover", 2)
        self.assertEqual(self.runs("mover"), ["reserved", "spot"])
        self.assertFalse(alive(int(self.text("mover").split()[1])))
        self.go("mover")

    def test_killing_berth_or_the_nomad_server_loses_and_repeats_nothing(self):
        self.submit("a", noting("a"), "--pods", 2)
        self.kill(self.server.pid)
        self.serve("--executor", "nomad")
        self.await_runs("a", 2)
        self.cluster.kill("server")
        self.until(lambda: "cannot reach Nomad" in self.server_log.read_text())
        self.submit("b", noting("b"))
        (self.folder / "go").touch()
        self.assertEqual(self.sql("SELECT count(*) FROM audit_usage WHERE held_until IS NULL"), [(2,)])
        self.cluster.make_whole()
        self.go("a", "b")
        self.assertEqual((self.runs("a"), len(self.runs("b"))), (["1 0 n1", "1 1 n1"], 1))

    def test_a_dead_client_is_replaced_and_starts_nothing_when_it_returns(self):
        self.submit("a", noting("a"), "--pods", 2, "--cpu", CORES, "--prefer", "block")
        self.await_runs("a", 2)
        self.until(lambda: self.sql("SELECT DISTINCT state FROM audit_pods") == [("Running",)])
        self.cluster.kill("n2")
        lost = next(int(line.split()[3]) for line in self.text("a").splitlines() if "n2" in line)
        os.killpg(os.getpgid(lost), signal.SIGKILL)
        self.await_runs("a", 3)
        self.cluster.make_whole()
        self.until(lambda: "NotReady" not in self.berth("get", "nodes"))
        self.go("a")
        self.assertEqual(self.runs("a"), ["1 0 n1", "1 1 n2", "1 1 n3"])

    def test_other_jobs_count_and_a_drain_moves_pods(self):
        task = {
            "Name": "t",
            "Driver": "raw_exec",
            "Config": {"command": "sleep", "args": ["600"]},
            "Resources": {"CPU": 8000, "MemoryMB": 64},
        }
        on_n1 = [{"LTarget": "${node.unique.name}", "Operand": "=", "RTarget": "n1"}]
        self.cluster.call(
            "POST",
            "jobs",
            {
                "Job": {
                    "ID": "other",
                    "Type": "batch",
                    "Constraints": on_n1,
                    "TaskGroups": [{"Name": "g", "Tasks": [task]}],
                }
            },
        )
        self.until(lambda: "n1" in self.berth("get", "pods", "-A"))
        self.submit("a", noting("a"), "--cpu", 1)
        self.await_runs("a", 1)
        n2 = next(each["ID"] for each in self.cluster.call("GET", "nodes") if each["Name"] == "n2")
        self.cluster.call("POST", f"node/{n2}/drain", {"DrainSpec": {"Deadline": 3600 * 10**9}})
        self.await_runs("a", 2)
        self.cluster.call("POST", f"node/{n2}/drain", {"DrainSpec": None, "MarkEligible": True})
        self.cluster.call("DELETE", "job/other")
        self.until(lambda: not self.berth("get", "pods", "-A") and "Cordoned" not in self.berth("get", "nodes"))
        self.go("a")
        self.assertEqual(self.runs("a"), ["1 0 n2", "1 0 n3"])

    def test_a_client_that_collects_at_once_costs_no_output(self):
        self.submit("a", "echo out $BERTH_ARRAY_INDEX; echo err >&2; exit $((BERTH_ARRAY_INDEX % 2))", "--array", "1-6")
        self.berth("wait", "a", status=1)
        done = self.attempt("logs", "a")
        self.assertEqual((done.stdout, done.stderr), ("".join(f"out {i}\n" for i in range(1, 7)), "err\n" * 6))
        self.until(
            lambda: all(each["Status"] == "dead" for each in self.cluster.call("GET", f"jobs?namespace={self.space}"))
        )

    def test_what_ended_while_berth_was_down_is_never_run_again(self):
        for name, status in [("good", 0), ("bad", 3), ("purged", 0)]:
            self.submit(name, noting(name) + f"; echo last words; exit {status}")
            self.await_runs(name, 1)
        self.kill(self.server.pid)
        (self.folder / "go").touch()
        path = f"allocations?namespace={self.space}&task_states=true"
        self.until(lambda: json.dumps(self.cluster.call("GET", path)).count('"Type": "Terminated"') == 3)
        self.cluster.kill("n1")
        self.cluster.make_whole()
        self.cluster.call("PUT", "system/gc")
        ((uid,),) = self.sql("SELECT uid FROM audit_workloads WHERE name = 'purged'")
        self.cluster.call("DELETE", f"job/berth.{uid}.1.main.0.1?purge=true&namespace={self.space}")
        self.until(lambda: uid not in json.dumps(self.cluster.call("GET", path)))

        self.serve("--executor", "nomad")
        self.berth("wait", "good")
        self.berth("wait", "bad", status=3)
        self.assertIn("OutcomeUnknown", self.berth("wait", "purged", status=1))
        self.assertEqual([len(self.runs(name)) for name in ("good", "bad", "purged")], [1, 1, 1])
        self.assertEqual(self.berth("logs", "good"), "last words\n")

    def test_mutual_tls(self):
        for words in ("ca create", "cert create -server", "cert create -cli"):
            subprocess.run(["nomad", "tls", *words.split()], cwd=self.folder, check=True, capture_output=True)
        files = f'ca_file = "{self.folder}/nomad-agent-ca.pem", cert_file = "{self.folder}/global-server-nomad.pem", '
        files += f'key_file = "{self.folder}/global-server-nomad-key.pem"'
        guarded = Cluster(self.folder, 5646, f"tls {{ http = true, verify_https_client = true, {files} }}")
        guarded.start("server")
        self.addCleanup(guarded.close)
        self.kill(self.server.pid)
        self.env.update(
            NOMAD_ADDR="https://127.0.0.1:5646", NOMAD_CACERT="nomad-agent-ca.pem", NOMAD_NAMESPACE="default"
        )
        own = {"NOMAD_CLIENT_CERT": "global-cli-nomad.pem", "NOMAD_CLIENT_KEY": "global-cli-nomad-key.pem"}

        def bootstrap():
            return subprocess.run(
                ["nomad", "acl", "bootstrap", "-json"], cwd=self.folder, env=self.env | own, capture_output=True
            ).stdout

        self.env["NOMAD_TOKEN"] = json.loads(self.until(bootstrap))["SecretID"]
        self.assertIn("cannot reach Nomad", self.berth("serve", "--executor", "nomad", status=1))
        self.env.update(own, NOMAD_TLS_SERVER_NAME="another.name")
        self.assertIn("hostname mismatch", self.berth("serve", "--executor", "nomad", status=1))
        self.env["NOMAD_TLS_SERVER_NAME"] = "server.global.nomad"
        (self.folder / "server.log").unlink()
        self.serve("--executor", "nomad")

    def test_the_token_is_needed_and_never_written_down(self):
        self.berth("run", "true")
        token = self.env["NOMAD_TOKEN"].encode()
        self.assertEqual([each for each in self.folder.rglob("*") if each.is_file() and token in each.read_bytes()], [])
        self.kill(self.server.pid)
        self.env["NOMAD_TOKEN"] = ""
        self.assertIn("403: Permission denied; check NOMAD_TOKEN", self.berth("serve", "--executor", "nomad", status=1))

    def test_a_database_restored_by_litestream_takes_over(self):
        config = self.folder / "litestream.yml"
        config.write_text(f"dbs: [{{path: {self.db}, replica: {{type: file, path: {self.folder}/replica}}}}]")
        litestream = self.enterContext(
            subprocess.Popen(["litestream", "replicate", "-config", config], stdout=subprocess.DEVNULL)
        )
        self.addCleanup(litestream.kill)
        self.submit("known", noting("known"))
        self.submit("gate", "until [ -e open ]; do sleep 0.1; done")
        self.submit("ended", noting("ended", "true"), "--after", "gate")
        self.submit("running", noting("running"), "--after", "gate")
        self.until(
            lambda: self.state("known") == self.state("gate") == "Running"
            and list(self.folder.glob("replica/**/*.ltx"))
        )
        litestream.terminate()
        litestream.wait()

        (self.folder / "open").touch()
        self.submit("unknown", noting("unknown"))
        self.berth("wait", "ended")
        self.until(lambda: self.runs("unknown") and self.runs("running"))
        self.kill(self.server.pid)
        lost, self.db = self.db, self.folder / "restored.db"
        subprocess.run(["litestream", "restore", "-config", config, "-o", self.db, lost], check=True)
        self.env["BERTH_DB"] = str(self.db)
        self.berth("verify")
        self.assertEqual(
            [self.state(each) for each in ("known", "ended", "running")], ["Running", "Pending", "Pending"]
        )

        self.serve("--executor", "nomad")
        for words in [
            "1 of workload ended, which has ended",
            "1 of workload running, which is running",
            "an unknown workload",
            "Litestream uses",
        ]:
            self.assertIn(words, self.server_log.read_text())
        self.assertEqual(len(self.berth("get", "pods", "-A", "-o", "name").split()), 2)
        self.go("known", "gate", "ended", "running")
        self.assertEqual([len(self.runs(each)) for each in ("known", "ended", "running", "unknown")], [1, 1, 1, 1])
        self.until(lambda: not self.berth("get", "pods", "-A"))
        self.berth("verify")
