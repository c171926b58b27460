"""Choosing workloads, the forms of names and times, and what a manifest can ask for."""

import datetime
import json

from harness import EXAMPLES, SiteCase

JOB = """
apiVersion: batch/v1
kind: Job
metadata:
  name: {name}
  labels: {{kueue.x-k8s.io/queue-name: default}}
  annotations: {annotations}
spec:
  parallelism: 2
  backoffLimit: 0
  template:
    spec: {{containers: [{{name: c, command: [sh, -c, '{script}'], resources: {{requests: {{cpu: 10m}}}}}}]}}
"""


class Choosing(SiteCase):
    def setUp(self):
        super().setUp()
        self.berth("apply", "-f", EXAMPLES / "site.yaml")
        self.submit("a", "true", "--queue", "vision", "--label", "team=x", "--gpus", 2, "--pods", 2, "--time", "90m")
        self.submit("b", "true", "--queue", "speech", "--label", "team=y", "--hold")
        self.submit("sweep", "true", "--queue", "speech", "--array", "1-6", "--label", "team=x")

    def names(self, *words):
        return [each.partition("/")[2] for each in self.berth("get", *words, "-o", "name").split()]

    def test_selectors_combine(self):
        self.berth("cancel", "a")
        self.assertEqual(self.names("--state", "held,cancelled"), ["a", "b"])
        self.assertEqual(self.names("--active", "-l", "team=y", "--mine"), ["b"])
        self.assertEqual(self.names("--queue", "vision"), ["a"])
        self.assertEqual(self.names("--user", "nobody"), [])
        self.assertEqual(self.names("sweep[2-3,6]"), ["sweep-2", "sweep-3", "sweep-6"])
        self.assertIn("asleep", self.attempt("get", "--state", "asleep").stderr)

    def test_commands_act_on_what_is_chosen_and_pass_over_the_rest(self):
        self.berth("cancel", "sweep", "--array", "5-6")
        self.berth("hold", "-l", "team=x", "--queue", "speech")
        self.berth("release", "sweep[1]", "b")
        self.berth("cancel", "--state", "held")
        states = [self.state(name) for name in ("a", "b", "sweep-1", "sweep-2", "sweep-6")]
        self.assertEqual(states, ["Pending", "Pending", "Pending", "Cancelled", "Cancelled"])
        self.assertNotEqual(self.attempt("cancel").returncode, 0)
        self.assertEqual(self.state("a"), "Pending")

    def test_a_listing_can_be_cancelled_though_all_of_it_has_finished(self):
        self.berth("cancel", "--active")
        self.assertIn("workload/b finished already", self.berth("cancel", *self.berth("get", "-o", "name").split()))
        self.assertIn("has finished already", self.berth("cancel", "a", "b", status=1))

    def test_every_name_that_get_prints_can_be_given_to_it(self):
        queue = {"apiVersion": "kueue.x-k8s.io/v1beta2", "kind": "LocalQueue", "spec": {"clusterQueue": "vision"}}
        self.berth("apply", "-n", "other", "-f", "-", stdin=json.dumps({**queue, "metadata": {"name": "default"}}))
        self.berth("submit", "-n", "other", "--name", "far", "--", "true")
        for words in (["wl"], ["wl", "-A"], ["sweep"], ["cq"], ["lq", "-A"], ["nodes"], ["rf"], ["topologies"]):
            for name in self.berth("get", *words, "-o", "name").split():
                self.assertIn(name.rpartition("/")[2], self.berth("get", name))

    def test_get_and_describe_write_amounts_as_people_do(self):
        self.berth("cycle")
        self.assertRegex(self.berth("get", "a"), r"USER +TIME +GPUS +NODES +ID\na .* 0s/1h30m +4 +h\d")
        page = self.berth("describe", "a")
        self.assertRegex(page, r"State: +Admitted")
        self.assertNotIn("{", page)

    def test_the_forms_of_a_start_time(self):
        self.env["TZ"] = "UTC-2"
        now = ["--now", "2030-01-01T10:00:00Z"]
        for number, (given, meant) in enumerate(
            [("22:00", "01T20:00"), ("11:00", "02T09:00"), ("now+2h", "01T12:00"), ("2030-01-31T09:00", "31T07:00")]
        ):
            self.berth(*now, "submit", "--name", f"t{number}", "--queue", "vision", "--begin", given, "--", "true")
            annotations = json.loads(self.berth("get", f"t{number}", "-o", "json"))["metadata"]["annotations"]
            self.assertEqual(annotations["berth/begin"][:16], f"2030-01-{meant}")
        self.assertIn("--begin", self.attempt("submit", "--queue", "vision", "--begin", "25:61", "true").stderr)


class Manifests(SiteCase):
    def apply(self, name, script, annotations, *flags, status=0):
        text = JOB.format(name=name, script=script, annotations=json.dumps(annotations))
        return self.berth("apply", *flags, "-f", "-", stdin=text, status=status)

    def test_annotations_ask_for_what_flags_do(self):
        self.berth("run", "true")
        self.env["SECRET"] = "sealed"
        begin = datetime.datetime.now(datetime.UTC).isoformat()
        wishes = {"berth/hold": "true", "berth/once": "true", "berth/begin": begin, "berth/requeue": "false"}
        self.apply("a", "echo $BERTH_RANK $SECRET", wishes, "--all-env")
        self.assertEqual(self.state("a"), "Held")
        self.berth("release", "a")
        self.berth("wait", "a")
        self.assertEqual(self.berth("logs", "a"), "0 sealed\n")
        self.assertNotIn("=sealed", self.berth("export"))

    def test_a_bad_annotation_is_named(self):
        self.berth("run", "true")
        for key in ("requeue", "signal", "begin", "hold", "exclusive", "spread", "once"):
            self.assertIn(f"berth/{key}", self.apply("a", "true", {f"berth/{key}": "perhaps"}, status=1))

    def test_chdir(self):
        self.assertEqual(self.berth("run", "--chdir", "/usr/lib/..", "pwd", "-P"), "/usr\n")
