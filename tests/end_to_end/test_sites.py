"""The example sites, with real processes."""

import json
import subprocess

from harness import BERTH, BUILD, EXAMPLES, PATIENCE, SiteCase, alive

WHERE = 'echo "$BERTH_RANK $BERTH_DOMAIN $BERTH_NODES" >> where; until [ -e go ]; do sleep 0.05; done'


class Sites(SiteCase):
    def open_site(self, name):
        self.berth("apply", "-f", EXAMPLES / name)
        return self.serve()

    def lines(self, name, count):
        self.until(lambda: len(self.text(name).splitlines()) >= count)
        return self.text(name).splitlines()

    def test_the_demo_preempts_and_resumes_a_real_process(self):
        demo = subprocess.run([EXAMPLES / "demo.sh", BERTH], capture_output=True, text=True, timeout=PATIENCE)
        self.assertEqual(demo.returncode, 0, demo.stderr)
        self.assertRegex(demo.stdout, r"saved at step (\d+)\nattempt 2 on gpu starts at step \1\n")
        self.assertRegex(demo.stdout, r"sweep .* default/decode .* InCohortReclamation")

    def test_the_embedding_example_launches_within_its_quota(self):
        self.assertEqual(
            subprocess.check_output([BUILD / "embed", self.db], text=True), "batch: intro chase\nbatch: finale\n"
        )
        self.assertLess(len((EXAMPLES / "embed.cpp").read_text().splitlines()), 60)

    def test_a_drain_restarts_only_that_nodes_pod_and_ranks_keep_their_place_across_a_restart(self):
        server = self.open_site("site.yaml")
        self.submit("gang", WHERE, "--queue", "vision", "--pods", 3, "--gpus", 2, "--require", "block")
        self.assertEqual(sorted(self.lines("where", 3)), [f"{i} b1/r{i // 2 + 1}/h{i + 1} h1,h2,h3" for i in range(3)])
        self.kill(server.pid)
        self.serve()
        self.berth("drain", "h2")
        self.assertEqual(self.lines("where", 4)[3:], ["1 b1/r2/h4 h1,h4,h3"])
        self.assertRegex(self.berth("describe", "workload", "gang"), r"└─ r2 +2 pods\n +├─ h3 +1 pod\n +└─ h4 +1 pod")
        self.assertRegex(self.berth("top"), r"\n  r2 +0.02 +15.98")
        (self.folder / "go").touch()
        self.berth("wait", "gang")
        self.assertEqual(len(self.text("where").splitlines()), 4)

    def test_the_preemptor_starts_only_when_the_victim_has_been_killed(self):
        self.open_site("site.yaml")
        everything = ["--queue", "vision", "--pods", 4, "--gpus", 2, "--grace", "1s"]
        self.submit("other", "sleep 600", *everything, "--queue", "speech")
        self.submit("low", 'trap "" TERM; echo $$ >> pids; until [ -e go ]; do sleep 0.05; done', *everything)
        pids = self.lines("pids", 4)
        self.submit(
            "high", f"for pid in {' '.join(pids)}; do ! kill -0 $pid || exit 1; done", *everything, "--priority", 5
        )
        self.berth("wait", "high")
        self.assertEqual(
            self.sql("SELECT DISTINCT state, exit_code FROM audit_pods WHERE workload = 'low' AND attempt = 1"),
            [("Stopped", 137)],
        )
        (self.folder / "go").touch()
        self.berth("wait", "low")

    def test_a_migrated_process_resumes_from_its_checkpoint(self):
        self.open_site("migration.yaml")
        self.submit("squatter", "sleep 600", "--cpu", 1)
        self.berth("submit", "--name", "train", "sh", EXAMPLES / "resumable.sh", 6000)
        self.until(lambda: "on spot" in self.berth("logs", "train"))
        self.berth("cancel", "squatter")
        self.until(lambda: "on reserved" in self.berth("logs", "train"))
        self.assertRegex(self.berth("logs", "train"), r"saved at step (\d+)\nattempt 2 on reserved starts at step \1\n")
        self.assertRegex(self.berth("describe", "train"), r"0 +reserved +Admitted(.|\n)*1 +spot +Deactivated +Migrated")

    def test_a_job_waits_for_its_licence(self):
        self.open_site("licence.yaml")
        self.submit("solve", "true")
        verdicts = "SELECT reason, detail ->> 'message' FROM audit_events WHERE action = 'CheckAnswered' ORDER BY seq"
        self.assertEqual(self.until(lambda: self.sql(verdicts))[0], ("Retry", "no licence is free"))
        (self.folder / "solver.licence").touch()
        self.berth("wait", "solve")
        self.assertEqual(self.sql(verdicts)[-1], ("Ready", "granted to solve"))

    def check_with(self, script, **annotations):
        metadata = {
            "name": "licence",
            "annotations": {"berth/command": json.dumps(["sh", "-c", script]), **annotations},
        }
        check = {"apiVersion": "kueue.x-k8s.io/v1beta2", "kind": "AdmissionCheck", "metadata": metadata}
        self.berth("apply", "-f", "-", stdin=json.dumps({**check, "spec": {"controllerName": "berth/command"}}))

    def test_a_check_reads_the_workload_and_may_reject_it(self):
        self.open_site("licence.yaml")
        self.check_with("cat > seen.json; echo first; echo over budget; exit 1")
        self.submit("solve", "true")
        self.until(lambda: self.state("solve") == "Held")
        self.assertEqual(json.loads(self.text("seen.json"))["metadata"]["name"], "solve")
        self.assertIn("Rejected: over budget", self.berth("events", "solve"))

    def test_a_check_runs_again_after_a_restart_and_stops_when_unwanted_or_too_slow(self):
        server = self.open_site("licence.yaml")
        self.check_with("echo $$ >> checks; exec sleep 600")
        self.submit("solve", "true")
        self.lines("checks", 1)
        self.kill(server.pid)
        self.serve()
        pids = self.lines("checks", 2)
        self.berth("cancel", "solve")
        self.until(lambda: not any(map(alive, pids)))
        self.check_with("exec sleep 600", **{"berth/timeout": "100ms"})
        self.submit("slow", "true")
        self.until(lambda: "did not finish in time" in self.berth("events", "slow"))

    def test_export_and_import_agree_in_both_formats(self):
        self.berth("apply", "-f", EXAMPLES / "site.yaml")
        for name in "abc":
            self.submit(name, "echo 'no: 1.0'", "--queue", "vision", "--pods", 4, "--gpus", 2, "--prefer", "rack")
        self.berth("cycle")
        for form in ("json", "yaml"):
            self.berth("--db", f"{form}.db", "import", "-f", "-", stdin=self.berth("export", "-o", form))
            self.assertEqual(self.berth("--db", f"{form}.db", "export"), self.berth("export"))

    def test_listings_take_kubectls_habits(self):
        self.berth("apply", "-f", EXAMPLES / "site.yaml")
        self.assertEqual(
            self.berth("get", "nodes", "-l", "dc/block=b2,dc/rack notin (r3,r9)", "-o", "name"), "node/h7\nnode/h8\n"
        )
        self.assertEqual(json.loads(self.berth("get", "cq/vision", "-o", "json"))["status"]["pendingWorkloads"], 0)
        self.assertIn("does not exist", self.berth("get", "lq", "vision", "-n", "other", status=1))
