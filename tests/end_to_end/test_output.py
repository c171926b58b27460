"""The files of --output and --error, and what a user is told of a job's end."""

import sys

from harness import SiteCase
from sites import apply, node, queue


class Output(SiteCase):
    def test_one_file_has_both_streams_in_order_and_the_logs_keep_them_apart(self):
        script = "for i in $(seq 2000); do echo o$i; echo e$i >&2; [ $((i % 7)) != 0 ] || echo again >&2; done"
        lines = [each for i in range(1, 2001) for each in [f"o{i}", f"e{i}", *["again"] * (i % 7 == 0)]]
        (self.folder / "link").symlink_to("b")
        for name, *flags in [["a"], ["b", "--error", "link"]]:
            done = self.attempt("run", "--output", name, *flags, "sh", "-c", script)
            self.assertEqual(self.text(name).split(), lines)
            self.assertEqual(done.stdout.split(), [each for each in lines if each[0] == "o"])
            self.assertEqual(done.stderr.split(), [each for each in lines if each[0] != "o"])

    def test_large_writes_and_a_pipe_that_the_job_has_widened_lose_nothing(self):
        script = """if True:
            import fcntl, os
            for _ in range(2):
                for n in (1, 2):
                    os.write(n, b"%d" % n * 900_000)
                fcntl.fcntl(1, fcntl.F_SETPIPE_SZ, 1 << 20)"""
        self.berth("run", "--output", "out", sys.executable, "-c", script)
        text = self.text("out")
        self.assertEqual(
            (text[:1_800_000] == "1" * 900_000 + "2" * 900_000, text.count("1"), len(text)),
            (True, 1_800_000, 3_600_000),
        )

    def test_a_file_that_cannot_be_written_is_named_at_submission(self):
        (self.folder / "there").mkdir()
        for flag, path, warning in [
            ("--output", "logs/a.txt", "--output: the folder logs/ does not exist"),
            ("--error", "logs/%j.txt", "--error: the folder logs/ does not exist"),
            ("--output", "there", "there is a folder"),
            ("--output", "there/%j/out", "does not create the folder there/%j"),
        ]:
            self.assertIn(warning, self.attempt("submit", "--dry-run", flag, path, "true").stderr)
        self.assertEqual(self.attempt("submit", "--output", "there/%j", "true").stderr, "")

    def test_only_what_was_typed_holds_placeholders(self):
        home, self.folder = self.folder, self.folder / "100%u %j %%"
        self.folder.mkdir()
        self.addCleanup(setattr, self, "folder", home)
        self.berth("run", "--name", "a", "--output", "%j.txt", "echo", "hello")
        self.assertEqual(self.text("a.txt"), "hello\n")

    def test_the_file_says_why_berth_ended_the_job(self):
        preemption = {"withinClusterQueue": "LowerPriority"}
        apply(
            self,
            node("n1", {"cpu": 1, "memory": "1Gi"}),
            *queue("default", {"cpu": 1, "memory": "1Gi"}, preemption=preemption),
        )
        self.serve()
        for name, limit, command, cause in [
            ("late", "1s", "wait late", "it reached its time limit of 1s"),
            ("unwanted", "1h", "cancel unwanted", "it was cancelled"),
            ("held", "1h", "hold held", "it was evicted: the workload was held"),
            ("low", "1h", "run --priority 1 true", "it was preempted"),
            ("moved", "1h", "drain n1", "node n1 is drained, or has failed"),
        ]:
            self.submit(name, "printf unfinished; sleep 600", "--output", name, "--time", limit)
            self.until(lambda: self.text(name))
            self.attempt(*command.split())
            self.until(lambda: "\n" in self.text(name))
            self.assertEqual(
                self.text(name).splitlines()[:2], ["unfinished", f"berth: this job was stopped, because {cause}"]
            )
            self.attempt("cancel", name)

        self.berth("uncordon", "n1")
        self.berth("run", "--output", "broken", "--", "/no/such", status=127)
        self.assertIn("cannot run /no/such", self.text("broken"))
        if "no writable memory cgroup" not in self.server_log.read_text():
            self.berth("run", "--memory", "64Mi", "--output", "big", sys.executable, "-c", "b'x' * 2**30", status=137)
            self.assertIn("berth: killed for exceeding its memory limit", self.text("big"))

    def test_output_that_the_file_did_not_take_is_not_lost_in_silence(self):
        done = self.attempt("run", "--output", "/dev/full", "echo", "hello")
        self.assertEqual(
            (done.stdout, done.stderr),
            ("hello\n", "berth: some output is missing from /dev/full: No space left on device\n"),
        )

    def test_wait_names_a_plain_failure(self):
        self.submit("a", "exit 3")
        self.assertEqual(self.berth("wait", "a", status=3), "berth: a: Failed: pod 0 exited with 3\n")
