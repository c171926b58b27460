"""why, dry runs and the simulator, through the command."""

import json
import os
import pty
import random
import re

from harness import EXAMPLES, SiteCase

SCENARIO = """
cohorts:
- className: lab
  count: 1
  queuesSets:
  - className: team
    count: 1
    nominalQuota: 4
    withinClusterQueue: LowerPriority
    workloadsSets:
    - {count: 1, creationIntervalMs: 100, workloads: [{className: "<b>low", runtimeMs: 1000, priority: 1, request: 4}]}
    - {count: 1, creationIntervalMs: 500, workloads: [{className: high, runtimeMs: 500, priority: 2, request: 2}]}
"""


def swf(*jobs):
    lines = [f"{n} {at} -1 {runs} {cores} -1 -1 -1 -1 -1 1" + " -1" * 7 for n, (at, runs, cores) in enumerate(jobs)]
    return "\n".join(["; MaxProcs: 8", *lines, ""])


class Foresight(SiteCase):
    def write(self, name, text):
        (self.folder / name).write_bytes(text.encode())
        return name

    def simulate(self, *args):
        return json.loads(self.berth("simulate", "-o", "json", *args))

    def test_why_and_dry_runs_beside_a_server(self):
        self.assertIn(
            "clusterqueue/vision created (dry run)", self.berth("apply", "--dry-run", "-f", EXAMPLES / "site.yaml")
        )
        self.assertEqual(self.sql("SELECT * FROM objects"), [])
        self.berth("apply", "-f", EXAMPLES / "site.yaml")
        self.serve()
        gang = ["--queue", "vision", "--pods", 2, "--gpus", 2, "--require", "rack"]
        told = self.berth("submit", "--dry-run", "--name", "a", *gang, "--", "true")
        self.assertRegex(told, r"^default/a would be admitted in ClusterQueue vision.*:\n  \d pods? of main on b")
        outlook = json.loads(self.berth("submit", "--dry-run", "--format", "json", *gang, "--", "true"))
        self.assertEqual(self.sql("SELECT * FROM audit_workloads"), [])

        self.submit("a", "sleep 600", *gang)
        places = [(place["where"], place["pods"]) for place in outlook["starts"][0]["places"]]
        self.assertEqual(self.sql("SELECT path, pods FROM audit_assignments ORDER BY path"), places)
        self.assertIn("default/a would", self.berth("drain", "--dry-run", places[0][0].split("/")[-1]))
        self.until(lambda: self.state("a") == "Running")
        self.assertEqual(self.sql("SELECT DISTINCT state FROM audit_pods"), [("Running",)])

        self.submit("huge", "true", "--queue", "vision", "--gpus", 999)
        why = json.loads(self.berth("why", "huge", "-o", "json"))
        self.assertEqual((why["reason"], why["can_ever_fit"], why["position"]), ("ExceedsMaxQuota", False, 1))

    def test_the_site_of_one_backfills(self):
        self.submit("a", "true")
        self.assertIn('"queueingStrategy": "Backfill"', self.berth("get", "cq", "default", "-o", "json"))

    def test_a_scenario_on_the_virtual_clock(self):
        report = self.simulate(self.write("s.yaml", SCENARIO))
        outcome = report["outcomes"][0]
        self.assertEqual((report["clock"], outcome["finished"], outcome["evictions"]), ("virtual", 2, 1))
        self.assertAlmostEqual(outcome["span_seconds"], 2)
        self.assertAlmostEqual(outcome["hours_lost"]["cpu"], 4 * 0.4 / 3600)
        self.assertAlmostEqual(outcome["utilisation"]["cpu"], (4 * 0.4 + 2 * 0.5 + 4) / 8)
        self.assertFalse(self.db.exists())

    def test_a_scenario_on_the_wall_clock_leaves_an_audit_and_shows_progress(self):
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        self.addCleanup(os.close, terminal)
        process = self.start("simulate", "--real-time", self.write("s.yaml", SCENARIO), stderr=terminal)
        self.assertIn("Clock: wall", process.stdout.read())
        self.assertIn(b"% as-is", os.read(screen, 4096))
        self.assertEqual(self.sql("SELECT DISTINCT state FROM audit_workloads"), [("Succeeded",)])
        self.berth("simulate", "--real-time", "s.yaml")
        self.assertEqual(self.sql("SELECT count(*) FROM audit_workloads"), [(2,)])
        self.assertEqual(list(self.folder.glob("berth-simulation-*")), [])

    def test_the_page_has_plots_and_keeps_text_as_text(self):
        page = self.berth(
            "simulate", self.write("s.yaml", SCENARIO), "-o", "html", "--policy=as-is", "--policy=Backfill"
        )
        tags = re.findall(r"<(\w+)", page)
        self.assertEqual((tags.count("polyline"), tags.count("b"), tags.count("script")), (4, 0, 0))
        self.assertIn("&lt;b&gt;low", page)

    def test_three_strategies_side_by_side(self):
        log = swf((0, 100, 4), (1, 100, 8), (2, 50, 2), (3, 200, 2), (4, -1, 1))
        policies = ["--policy=StrictFIFO", "--policy=BestEffortFIFO", "--policy=Backfill"]
        report = self.simulate(self.write("log.swf", log), *policies)
        self.assertEqual(report["skipped"], 1)
        waits = [[each["mean_seconds"] for each in outcome["waits_by_class"]] for outcome in report["outcomes"]]
        self.assertEqual(waits, [[(198 + 197) / 3, 99], [0, 202], [197 / 3, 99]])
        saved = self.simulate(self.write("log.txt", "\ufeff" + log.replace("\n", "\r\n")), *policies)
        self.assertEqual(saved["outcomes"], report["outcomes"])
        self.assertRegex(self.berth("simulate", "log.swf", *policies), r"POLICY +StrictFIFO +BestEffortFIFO +Backfill")

    def test_backfill_keeps_every_promise_on_a_long_log(self):
        chance = random.Random(1)
        jobs = [(i * 300, int(2 ** chance.uniform(0, 13)), 2 ** chance.randrange(4)) for i in range(600)]
        outcome = self.simulate(self.write("log.swf", swf(*jobs)), "--policy=Backfill")["outcomes"][0]
        self.assertGreater(outcome["promises"], 100)
        self.assertEqual((outcome["finished"], outcome["promises_broken"]), (600, 0))

    def test_a_history_with_another_quota(self):
        self.berth("apply", "-f", EXAMPLES / "site.yaml")

        def at(minute, *args):
            self.berth("--now", f"2030-01-01T00:{minute:02}:00Z", *args)

        for name in "abc":
            at(0, "submit", "--name", name, "--queue", "vision", "--", "true")
        at(0, "cancel", "c")
        at(0, "cycle")
        for name in "ab":
            at(10, "report", name, "succeeded")
        queue = json.loads(self.berth("get", "cq", "vision", "-o", "json"))
        group = {"coveredResources": ["cpu"], "flavors": queue["spec"]["resourceGroups"][0]["flavors"][:1]}
        group["flavors"][0]["resources"] = [{"name": "cpu", "nominalQuota": 1}]
        queue["spec"] = {"namespaceSelector": {}, "resourceGroups": [group]}
        before = self.berth("export")
        report = self.simulate("--policy=as-is", "--policy", self.write("less.json", json.dumps(queue)))
        self.assertEqual([each["waits"]["worst_seconds"] for each in report["outcomes"]], [0, 600])
        self.assertEqual((report["jobs"], report["skipped"]), (2, 1))
        self.assertEqual(self.simulate(self.db, "-f", "less.json")["outcomes"][0]["span_seconds"], 1200)
        self.assertIn("has no job", self.berth("simulate", "--since", "2030-01-02", status=1))
        self.assertEqual(self.berth("export"), before)

        self.write("log.swf", swf((0, 5, 1)))
        self.assertIn("no LocalQueue default; it has", self.berth("simulate", "log.swf", status=1))
        self.assertEqual(self.simulate("log.swf", "--queue", "vision")["outcomes"][0]["finished"], 1)

    def test_bad_input_is_named(self):
        for name, text, message in [
            ("a.swf", swf((0, 1, 1)) + "1 2 three\n", "a.swf:3: expected a job"),
            ("b.swf", swf((0, 10**12, 1)), "b.swf:2: a time is above"),
            ("c.swf", "", "has no job"),
            (
                "d.yaml",
                SCENARIO.replace("nominalQuota", "nominal"),
                "d.yaml:8: cohorts[0].queuesSets[0].nominal: unknown",
            ),
            ("e.yaml", SCENARIO.replace("{count: 1,", "{count: 999999999,"), "makes more than 5000000 workloads"),
            ("f.yaml", "kind: Node", "manifests go after -f"),
        ]:
            self.assertIn(message, self.berth("simulate", self.write(name, text), status=1))
        self.assertIn("is no file, nor as-is", self.berth("simulate", "a.swf", "--policy", "backfil", status=2))
        self.assertIn("has no history", self.berth("simulate", status=1))
