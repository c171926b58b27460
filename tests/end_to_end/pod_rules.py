"""What a pod is. Each executor's suite inherits these tests, and sets up a root server with a queue `default`."""

import json
import os
import re
import resource
import subprocess

from harness import SiteCase


class PodRules(SiteCase):
    def as_its_executor_wants(self, pod):
        return pod

    def test_users_text_arrives_literally_and_failures_are_named(self):
        words = ["${meta.rack}", "$${x} %{y} ${nosuch}", 'it\'s "$HOME" `id`\n\\n', "", "{{ env }} é"]
        (self.folder / "script").write_text(
            '#!/bin/sh\nprintf "[%s]" "$@" "$A" "$B" "$NOMAD_ALLOC_DIR"; echo no >&2\n#' + "x" * 120000
        )
        (self.folder / "vars").write_text("\ufeff# a comment\r\nexport B = '$(id) x'\r\nA=overridden")
        self.berth(
            "submit",
            "--name",
            "a",
            "--cpu",
            "10m",
            "-e",
            f"A={words[0]}",
            "--env-file",
            "vars",
            "--output",
            "out",
            "script",
            *words,
        )
        self.submit("fails", "exit 125")
        self.submit("no-file", "true", "--env-file", "missing")
        self.submit("greedy", "head -c 900m /dev/zero | tail", "--output", "greedy", "--memory", "256Mi")
        self.berth("wait", "a")
        expected = "".join(f"[{each}]" for each in [*words, words[0], "$(id) x", ""])
        logs = self.attempt("logs", "a")
        self.assertEqual((logs.stdout + logs.stderr, self.text("out")), (expected + "no\n", expected + "no\n"))
        self.berth("wait", "fails", status=125)
        self.assertIn("OutOfMemory", self.berth("wait", "greedy", status=137))
        self.assertIn("killed for exceeding its memory limit", self.text("greedy"))
        self.berth("wait", "no-file", status=127)
        self.assertIn(f"cannot read {self.folder}/missing", self.attempt("logs", "no-file").stderr)

    def test_a_job_runs_as_its_submitter_and_a_gang_fails_whole(self):
        def job(name, *containers, **pod):
            requests: dict = {"resources": {"requests": {"cpu": "10m"}}}
            pod["containers"] = [{"name": f"c{i}", **each, **requests} for i, each in enumerate(containers)]
            template = {"spec": self.as_its_executor_wants(pod)}
            spec = {"backoffLimit": 0, "template": template}
            self.berth(
                "apply",
                "-f",
                "-",
                stdin=json.dumps({"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": name}, "spec": spec}),
            )

        self.env["BERTH_SERVER"] = f"unix:{self.db}.d/socket"
        self.env["BERTH_TOKEN"] = self.berth("token", "create", "--role", "submitter", "--user", "nobody").strip()
        del self.env["BERTH_DB"]
        job(
            "a",
            {"command": ["sh", "-c", "cat made; id"]},
            initContainers=[{"name": "first", "command": ["sh", "-c", "echo made > made"]}],
        )
        job("pair", {"command": ["sleep", "600"]}, {"command": ["sh", "-c", "exit 3"]})
        deaf = "trap '' TERM; echo $$$$ > pid; exec sleep 600"  # In a Job, $$ stands for $.
        failing = "until [ -s pid ]; do sleep 0.1; done; cat pid; exit 4"
        job("deaf", *({"command": ["sh", "-c", each]} for each in (deaf, failing)), terminationGracePeriodSeconds=1)
        job("crowd", {"command": ["false"]}, *[{"command": ["sleep", "600"]}] * 30, terminationGracePeriodSeconds=600)
        job("tidy", {"command": ["sh", "-c", "ls; echo 9 | tee failed pod stopped >/dev/null"]})
        job("b", {"command": ["true"], "workingDir": "/no/such"})
        self.submit("gang", "[ $BERTH_RANK = 0 ] || exec /no/such; sleep 600", "--pods", 2)
        self.berth("wait", "a")
        self.assertEqual(self.berth("logs", "a"), "made\n" + subprocess.check_output(["id", "nobody"], text=True))
        self.berth("wait", "pair", status=3)
        self.berth("wait", "deaf", status=4)
        self.until(lambda: not self.alive(int(self.berth("logs", "deaf"))))
        self.berth("wait", "crowd", status=1)
        self.berth("wait", "tidy")
        self.assertEqual(self.berth("logs", "tidy"), "")
        self.berth("wait", "b", status=127)
        self.assertIn("cannot enter /no/such", self.attempt("logs", "b").stderr)
        self.berth("wait", "gang", status=127)
        self.assertEqual(
            self.sql("SELECT state FROM audit_pods WHERE workload = 'gang' ORDER BY rank"), [("Stopped",), ("Failed",)]
        )

    def test_a_sidecar_is_started_again_and_is_stopped_after_the_others(self):
        def container(name, script, **more):
            script = f"trap 'sleep 0.2; echo {name} stopped; exit 1' TERM; {script}; sleep 600 & wait"
            return {"name": name, "command": ["sh", "-c", script], "resources": {"requests": {"cpu": "10m"}}, **more}

        pod = {
            "initContainers": [
                container("first", "[ -e once ] || exec touch once; touch first", restartPolicy="Always"),
                container("second", "touch second", restartPolicy="Always"),
            ],
            "containers": [container("main", "until [ -e first -a -e second ]; do sleep 0.1; done; echo up")],
        }
        spec = {"template": {"spec": self.as_its_executor_wants(pod)}}
        job = {"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": "a"}, "spec": spec}
        self.berth("apply", "-f", "-", stdin=json.dumps(job))
        self.until(lambda: "up" in self.berth("logs", "a"))
        self.berth("cancel", "a")
        self.until(lambda: self.state("a") == "Cancelled")
        logs = self.attempt("logs", "a")
        self.assertEqual(logs.stdout.splitlines(), ["up", "main stopped", "second stopped", "first stopped"])
        self.assertEqual(logs.stderr.count("the sidecar first has exited, and is started again"), 1)

    def test_a_job_starts_as_from_a_shell_and_its_file_is_in_order_and_says_why_it_ended(self):
        def as_a_shell_would():
            os.umask(0o027)
            resource.setrlimit(resource.RLIMIT_STACK, (4 << 20, resource.getrlimit(resource.RLIMIT_STACK)[1]))

        self.identity = {"preexec_fn": as_a_shell_would}
        script = "umask; ulimit -s; for i in $(seq 500); do echo o$i; echo e$i >&2; done; "
        script += "printf up; trap '' TERM; sleep 600"
        self.submit("a", script, "--output", "out", "--grace", "1h")
        self.until(lambda: self.text("out").endswith("up"))
        self.berth("cancel", "--force", "a")
        self.berth("wait", "a", status=130)
        lines = ["0027", "4096", *(f"{stream}{i}" for i in range(1, 501) for stream in "oe"), "up"]
        self.assertEqual(
            self.text("out").splitlines(), [*lines, "berth: this job was stopped, because it was cancelled"]
        )
        self.assertEqual((self.folder / "out").stat().st_mode & 0o777, 0o640)

    def test_a_status_is_the_shells_and_the_streams_stay_apart(self):
        done = self.attempt("run", "--cpu", "10m", "sh", "-c", "echo out; echo err >&2; exit 7")
        self.assertEqual((done.stdout, done.stderr, done.returncode), ("out\n", "err\n", 7))
        (self.folder / "plain").touch()
        for status, *command in [(137, "sh", "-c", "kill -9 $$"), (126, "./plain"), (127, "no-such-program")]:
            self.berth("run", "--cpu", "10m", "--", *command, status=status)

    def test_it_has_a_shells_variables_and_its_own(self):
        del self.env["HOME"]
        output = self.berth(
            "run", "--pods", 2, "--cpu", "10m", "sh", "-c", "echo $BERTH_RANK/$BERTH_SIZE $USER $HOME $PWD"
        )
        self.assertEqual(sorted(output.splitlines()), [f"{rank}/2 root /root {self.folder}" for rank in (0, 1)])

    def test_stopping_is_sigterm_for_every_process_and_sigkill_after_the_grace_period(self):
        child = "trap 'echo saved > saved; exit' TERM; touch ready; while sleep 0.1; do :; done"
        self.submit("a", f'sh -c "{child}" & trap "" TERM; echo $$ > pid; exec sleep 600', "--grace", "2s")
        self.until(lambda: self.text("pid") and (self.folder / "ready").exists())
        self.berth("cancel", "a")
        self.berth("wait", "a", status=130)
        self.assertEqual((self.text("saved"), self.alive(int(self.text("pid")))), ("saved\n", False))

    def test_what_a_finished_pod_leaves_running_is_ended(self):
        pid = int(self.berth("run", "--cpu", "10m", "sh", "-c", "sleep 600 & echo $!"))
        self.until(lambda: not self.alive(pid))

    def test_its_temporary_folder_goes_when_it_ends(self):
        folder = self.berth("run", "--cpu", "10m", "sh", "-c", 'touch "$BERTH_TMPDIR/a" && echo "$BERTH_TMPDIR"')
        self.assertRegex(folder, "^/.*/tmp\n")
        self.assertFalse(os.path.exists(folder.strip()))

    def test_a_child_that_is_killed_for_memory_fails_the_whole_pod(self):
        script = "head -c 900m /dev/zero | tail; true"
        said = self.berth("run", "--cpu", "10m", "--memory", "64Mi", "sh", "-c", script, status=137)
        self.assertIn(": OutOfMemory: ", said)

    def test_what_it_uses_is_shown_while_it_runs_and_then_recorded(self):
        self.submit("a", "until [ -e go ]; do :; done")
        self.until(lambda: re.search(r"\nUse:\n.*\n.* (0\.[2-9]|[1-9]\S*)s ", self.berth("describe", "a")))
        (self.folder / "go").touch()
        self.berth("wait", "a")
        used = self.sql("SELECT cpu_seconds > 0.1, peak_memory_bytes > 0 FROM audit_pods WHERE workload = 'a'")
        self.assertEqual(used, [(1, 1)])
