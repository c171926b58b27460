"""prune bounds the file and the logs, and leaves alone whatever is live."""

import json
import shutil
from pathlib import Path

from api_harness import WORKLOADS, ApiCase
from harness import EXAMPLES, require_root
from sites import apply, queue

LASTING = "echo still here; until [ -e go ]; do sleep 0.05; done"


class Prune(ApiCase):
    def names(self):
        return [name for name, in self.sql("SELECT name FROM audit_workloads ORDER BY name")]

    def at(self, day, *words, **options):
        return self.berth("--now", f"2030-01-{day:02}T00:00:00Z", *words, **options)

    def test_beside_a_server_what_is_live_keeps_its_logs_and_its_audit(self):
        self.serve()
        self.submit("live", LASTING)
        self.submit("half", "[ $BERTH_ARRAY_INDEX = 1 ] && exit 3; " + LASTING, "--array", "1-2")
        self.submit("waiting", "true", "--after", "live")
        self.submit("old", "echo old", "--idempotency-key", "k")
        self.berth("wait", "old", "half-1", status=3)
        self.until(lambda: self.berth("logs", "live") and self.berth("logs", "half-2"))
        audit = "SELECT * FROM audit_events WHERE kind = 'Workload' AND name != 'old'"
        self.until(lambda: self.state("live") == self.state("half-2") == "Running")
        events = self.sql(audit)

        self.assertIn("erased 0 workloads", self.berth("prune", "--before", "1h"))
        self.assertIn("would erase 1 workload ", self.berth("prune", "--before", "0s", "--dry-run"))
        self.assertEqual(self.berth("logs", "old"), "old\n")
        self.assertIn("is in the future", self.berth("prune", "--before", "2100-01-01", status=1))
        self.assertIn("No such file", self.berth("--db", "typo.db", "prune", "--before", "1h", status=1))
        self.assertIn("erased 1 workload ", self.berth("prune", "--before", "0s"))
        self.assertEqual(self.names(), ["half-1", "half-2", "live", "waiting"])
        self.assertEqual((self.sql(audit), self.sql("SELECT * FROM receipts")), (events, []))
        self.assertEqual(len(list(self.folder.glob("berth.db.d/pods/*-*-*"))), 3)
        self.assertEqual(self.berth("logs", "live"), "still here\n")
        self.berth("verify")
        (self.folder / "go").touch()
        self.berth("wait", "waiting")
        self.assertEqual(self.berth("submit", "true"), "true-6\n")

    def test_the_file_stays_as_small_however_much_passes_through(self):
        self.at(1, "apply", "-f", EXAMPLES / "site.yaml")
        site = self.berth("export")
        sizes = []
        for day in (2, 4, 6):
            self.at(day, "submit", "--queue", "vision", "--name", "many", "--array", "1-1100", "echo", day)
            self.at(day, "submit", "--queue", "vision", "--name", "one", "echo", day)
            self.at(day, "cancel", "many", "one")
            full = self.db.stat().st_size
            self.assertIn("erased 1101 workloads", self.at(day + 1, "prune", "--older-than", "1h"))
            sizes.append(self.db.stat().st_size)
            self.assertLess(sizes[-1], full / 3)
        self.assertLessEqual(sizes[-1], sizes[0] + 8192)
        self.assertEqual((self.berth("export"), self.sql("SELECT count(*) FROM definitions")), (site, [(1,)]))
        self.assertEqual(self.sql("SELECT sum(detail ->> 'workloads') FROM audit_events"), [(3303,)])
        self.berth("verify")

    def test_the_file_shrinks_while_a_server_has_it_open(self):
        self.berth("apply", "-f", EXAMPLES / "site.yaml")
        self.berth("submit", "--queue", "vision", "--name", "many", "--array", "1-300", "true")
        self.berth("cancel", "many")
        self.serve()
        full = self.db.stat().st_size
        self.berth("prune", "--before", "0s")
        self.assertLess(self.db.stat().st_size, full * 0.7)

    def test_an_object_keeps_its_revision_and_a_watcher_is_told_to_list_again(self):
        self.listen()
        self.berth("cordon", "h1")
        self.berth("run", "--queue", "vision", "true")
        node = self.call("GET", "/api/v1/nodes/h1")
        revision = self.call("GET", WORKLOADS)["metadata"]["resourceVersion"]
        watch = self.open("GET", f"{WORKLOADS}?watch=true&resourceVersion={revision}")
        self.call(
            "POST", "/apis/berth/v1/prune", {"before": "2100-01-01T00:00:00Z"}, 403, token=self.token("submitter")
        )
        self.call("POST", "/apis/berth/v1/prune", {}, 400)
        self.berth("prune", "--before", "0s")
        self.assertEqual(json.loads(watch.readline())["object"]["code"], 410)
        self.assertEqual(self.call("GET", "/api/v1/nodes/h1"), node)
        self.assertEqual(self.sql("SELECT action FROM audit_events WHERE name = 'h1'"), [("Updated",)])
        self.berth("verify")

    def test_nothing_that_a_job_leaves_can_block_it(self):
        require_root(self)
        shutil.chown(self.folder, "nobody")
        self.program, self.identity = self.launch_as("nobody")
        locked = 'cd "$BERTH_POD_DIR"; mkdir -p a/b; touch a/b/c; chmod 0 a/b; chmod 500 a . ..; pwd'
        folders = [Path(self.berth("run", "sh", "-c", locked).strip()) for _ in range(2)]
        shutil.chown(folders[1] / "a", "root")
        done = self.attempt("prune", "--before", "0s")
        self.assertEqual((done.returncode, self.names(), folders[0].parent.exists()), (0, [], False))
        self.until(lambda: "cannot remove all of" in done.stderr + self.text("berth.db.d/server.log"))

    def test_a_server_removes_pod_folders_aside_and_what_an_earlier_one_left(self):
        discarded = self.folder / "berth.db.d/discarded"
        (discarded / "earlier/deep").mkdir(0o700, parents=True)
        folder = Path(self.berth("run", "--name", "a", "sh", "-c", 'cd "$BERTH_POD_DIR"; touch a b; pwd').strip())
        self.until(lambda: not any(discarded.iterdir()))
        self.berth("delete", "wl", "a")
        self.assertFalse(folder.parent.exists())
        self.until(lambda: not any(discarded.iterdir()))

    def test_retention_deletes_in_batches(self):
        apply(self, *queue("default", {"cpu": 1}))
        self.berth("submit", "--name", "many", "--array", "1-900", "true")
        self.berth("cancel", "many")
        policy = {"workloads": {"afterFinished": "0s"}}
        apply(
            self,
            {"apiVersion": "config.kueue.x-k8s.io/v1beta2", "kind": "Configuration", "objectRetentionPolicies": policy},
        )
        self.berth("backup", "served.db")
        self.berth("cycle")
        for self.db in (self.db, self.folder / "served.db"):
            if self.db.name == "served.db":
                self.serve("--db", self.db)
                self.until(lambda: self.sql("SELECT count(deleted_at) FROM audit_workloads") == [(900,)])
            batches = self.sql("SELECT count(*) FROM audit_events WHERE reason = 'Retention' GROUP BY at ORDER BY at")
            self.assertEqual(batches, [(200,)] * 4 + [(100,)])
