"""Retries, arrays, dependencies and scripts."""

import csv
import io
import json
import subprocess

from harness import BERTH, SiteCase

GATE = "until [ -e go ]; do sleep 0.05; done"


class Batches(SiteCase):
    def test_a_failed_pod_is_retried_after_a_backoff_while_its_gang_runs_on(self):
        self.submit(
            "flaky",
            f"if [ $BERTH_RANK = 0 ]; then {GATE}; else [ $BERTH_TRY = 2 ] && touch go; fi",
            "--pods",
            2,
            "--retries",
            1,
        )
        self.berth("wait", "flaky")
        self.assertEqual(
            self.sql("SELECT rank, try, state FROM audit_pods ORDER BY rank, try"),
            [(0, 1, "Succeeded"), (1, 1, "Failed"), (1, 2, "Succeeded")],
        )
        waited = "SELECT (julianday(max(started_at)) - julianday(min(ended_at))) * 86400 FROM audit_pods WHERE rank = 1"
        self.assertGreater(self.sql(waited)[0][0], 0.99)
        self.berth("run", "--retries", 1, "sh", "-c", "exit $((BERTH_TRY + 3))", status=5)

    def test_an_array_keeps_its_limit_and_is_one_line_in_listings(self):
        self.submit("sweep", f"echo $BERTH_ARRAY_INDEX >> ran; {GATE}", "--array", "1-7:2,20%2")
        self.until(lambda: len(self.text("ran").split()) == 2)
        self.assertRegex(self.berth("get"), r"^NAME.*\nsweep .* Running .* 3 Pending, 2 Running .*\n$")
        self.berth("cancel", "sweep-5")
        (self.folder / "go").touch()
        self.berth("wait", "sweep-20")
        self.berth("wait", "sweep", status=130)
        self.assertEqual(sorted(map(int, self.text("ran").split())), [1, 3, 7, 20])
        overlap = """SELECT max((SELECT count(DISTINCT uid) FROM audit_usage AS b
                     WHERE b.held_from <= a.held_from AND b.held_until > a.held_from)) FROM audit_usage AS a"""
        self.assertEqual(self.sql(overlap), [(2,)])

    def test_a_whole_array_is_cancelled_and_deleted_with_its_logs(self):
        self.submit("sweep", "echo up; sleep 600", "--array", "1-50%1")
        self.until(lambda: self.berth("logs", "sweep-1"))
        self.berth("cancel", "sweep")
        self.berth("wait", "sweep", status=130)
        self.berth("delete", "workload", "sweep")
        self.assertEqual([each.name for each in self.folder.glob("berth.db.d/pods/*")], [".latest-start"])
        self.assertEqual(
            self.berth("run", "--name", "sweep", "--array", "1-3", "sh", "-c", "echo $BERTH_ARRAY_INDEX"), "1\n2\n3\n"
        )

    def test_dependants_follow_their_targets_or_end_with_the_reason(self):
        self.submit("good", GATE)
        self.submit("mixed", f"{GATE}; exit $BERTH_ARRAY_INDEX", "--array", "0-1")
        runs = {
            "a": ["--after", "good"],
            "b": ["--after-any", "mixed"],
            "c": ["--after-failure", "mixed", "--after", "a"],
        }
        never = {"x": ["--after", "mixed"], "y": ["--after-failure", "good"], "z": ["--after", "x"]}
        for name, flags in {**runs, **never}.items():
            self.submit(name, "test -e go", *flags)
        self.assertIn("waits for good to finish", self.berth("why", "a"))
        (self.folder / "go").touch()
        self.berth("wait", *runs)
        for name in never:
            self.assertIn("DependencyNeverMet", self.berth("wait", name, status=1))
        self.berth("run", "--after", "good", "true")
        self.berth("wait", "mixed", status=1)
        self.berth("delete", "wl", "mixed-1")
        self.assertIn("mixed did not succeed", self.berth("run", "--after", "mixed", "true", status=1))
        self.assertIn("no workload default/nobody", self.berth("submit", "--after", "nobody", "true", status=1))

    def test_a_job_that_never_ran_has_not_failed(self):
        self.submit("try1", GATE)
        for i in range(2, 6):
            self.submit(f"try{i}", "echo $BERTH_WORKLOAD >> ran", "--after-failure", f"try{i - 1}", "--array", "0-1")
        self.submit("anyway", "true", "--after-any", "try5")
        (self.folder / "go").touch()
        self.berth("wait", "anyway")
        self.assertEqual(self.text("ran"), "")
        self.assertIn("try4 never ran", self.berth("wait", "try5", status=1))
        for target in ("try5", "try5-0"):
            self.assertIn("never ran", self.berth("run", "--after-failure", target, "true", status=1))

    def test_a_script_is_kept_as_it_was_however_it_was_saved(self):
        self.submit("gate", GATE)
        lines = [
            "#!/bin/sh",
            "#BERTH --name kept --after gate  # why not",
            "#BERTH -e 'WORDS=a b' --cpu 64",
            'echo "$WORDS $1 $PWD"',
            "#BERTH --oops",
        ]
        (self.folder / "job.sh").write_bytes(("\ufeff" + "\r\n".join(lines)).encode())
        self.assertEqual(self.berth("submit", "--cpu", "10m", "job.sh", "--arg"), "kept\n")
        (self.folder / "job.sh").write_text("echo edited")
        (self.folder / "go").touch()
        self.berth("wait", "kept")
        self.assertEqual(self.berth("logs", "kept"), f"a b --arg {self.folder}\n")

    def test_a_slurm_script_runs_and_each_ignored_flag_is_named(self):
        directives = [
            "-J My_Job",
            "-p default",
            "--ntasks=1 -c 1",
            "--mem=64M",
            "--time 1-2:03",
            "--array=3,4%1",
            "--output=%x.%3a.out",
            "-e errors",
            "--mail-type=END",
            "--licenses=a",
        ]
        script = "".join(f"#SBATCH {line}\n" for line in directives) + "echo task $SLURM_ARRAY_TASK_ID; echo oops >&2"
        (self.folder / "job.sh").write_text(script)
        done = self.attempt("submit", "job.sh")
        self.assertEqual(done.stdout, "my-job-1\n")
        self.assertRegex(done.stderr, "--licenses is ignored.*\n.*no notification will be sent.*\n$")
        self.berth("wait", "my-job-1")
        self.assertRegex(self.berth("events", "my-job-1"), "my-job-1-3(.|\n)*my-job-1-4")
        self.assertEqual((self.text("my-job-1.004.out"), self.text("errors")), ("task 4\n", "oops\noops\n"))
        spec = json.loads(self.berth("get", "wl", "my-job-1-3", "-o", "json"))["spec"]
        self.assertEqual(spec["maximumExecutionTimeSeconds"], 93780)

    def test_sbatch_lines_set_variables_and_lose_to_flags(self):
        lines = "#SBATCH -H -J Old -c2 -N2 --mem=1G -A optics -t 0:30\necho $SLURM_JOB_NAME $SLURM_JOB_ID $SLURM_NNODES"
        (self.folder / "job.sh").write_text(lines)
        self.berth("submit", "--name", "a", "--title", "New", "--cpu", 1, "--pods", 1, "job.sh")
        self.assertRegex(self.berth("get", "a"), "Held .*/30s")
        self.berth("release", "a")
        self.berth("wait", "a")
        self.assertEqual(self.berth("logs", "a"), "New 1 1\n")
        self.assertEqual(self.sql("SELECT requested_cpu, requested_memory_bytes >> 30 FROM audit_pods"), [(1, 1)])
        self.assertIn("berth slurm sbatch", self.attempt("submit", "job.sh").stderr)

    def test_slurm_nodes_become_pods_with_the_cores_of_their_tasks(self):
        (self.folder / "job.sh").write_text(
            "#SBATCH -N 2 -n 8 --cpus-per-task 3 --gres=gpu:a100:2 --mem-per-cpu=1G\ntrue"
        )
        self.assertIn("can never fit", self.attempt("submit", "--name", "big", "job.sh").stderr)
        pod_set = json.loads(self.berth("get", "wl", "big", "-o", "json"))["spec"]["podSets"][0]
        requests = pod_set["template"]["spec"]["containers"][0]["resources"]["requests"]
        self.assertEqual((pod_set["count"], requests), (2, {"cpu": "12", "memory": "12Gi", "nvidia.com/gpu": "2"}))

    def test_usage_adds_up_the_period_and_its_csv_is_safe(self):
        self.berth("--now", "2020-01-01T00:00:00Z", "submit", "--name", "job", "--cpu", "500m", "true")
        exported = self.berth("export").replace('"submittedBy":"', '"submittedBy":"=1+1,')
        self.env["BERTH_DB"] = "copy.db"
        self.berth("import", "-f", "-", stdin=exported)
        self.berth("--now", "2020-01-01T00:00:00Z", "cycle")
        self.berth("--now", "2020-01-02T06:00:00Z", "report", "job", "succeeded")
        self.assertEqual(
            json.loads(self.berth("usage", "-o", "json")),
            [{"queue": "default", "workloads": 1, "core_hours": 15, "gpu_hours": 0}],
        )
        row = list(csv.reader(io.StringIO(self.berth("usage", "--by", "user", "--since", "2020-01-02", "-o", "csv"))))[
            1
        ]
        self.assertEqual((row[0][:6], row[1:]), ("'=1+1,", ["1", "3.000", "0.000"]))

    def test_a_workload_may_be_named_like_a_kind_and_limited_in_days(self):
        self.submit("configure", "true", "--time", "2d")
        self.assertIn("configure", self.berth("describe", "configure"))
        self.assertEqual(self.sql("SELECT time_limit_seconds FROM workloads"), [(172800,)])

    def test_the_shell_completes_commands_flags_and_names(self):
        self.submit("training", "true")
        script = f'berth() {{ {BERTH} "$@"; }}; eval "$(berth completion bash)"; '
        script += 'COMP_WORDS=(berth "$@"); COMP_CWORD=$#; _berth_words; echo ${COMPREPLY[*]}'
        for words, expected in [(["sub"], "submit"), (["run", "--ret"], "--retries"), (["cancel", "tr"], "training")]:
            self.assertEqual(
                subprocess.check_output(["bash", "-c", script, "-", *words], env=self.env, text=True).strip(), expected
            )
