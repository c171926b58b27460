"""What a job can ask for, and the everyday commands that steer it. Each executor's suite inherits these tests."""

import json
import re
import subprocess

from gang_harness import AWAIT_GO, GangCase
from harness import PATIENCE

SECRET = "open-sesame-4711"
SAVES_AND_EXITS = (
    "trap 'exit 0' TERM; echo $BERTH_ATTEMPT >> $BERTH_WORKLOAD; [ $BERTH_ATTEMPT = 2 ] || { sleep 600 & wait; }"
)


def catching(*signals):
    traps = "".join(
        f"trap 'echo {each} >> $BERTH_WORKLOAD{'; exit 1' * (each == 'TERM')}' {each}; " for each in signals
    )
    return traps + "echo up >> $BERTH_WORKLOAD; while :; do sleep 0.1; done"


class JobRules(GangCase):
    def nodes_of(self, name):
        return [node for (node,) in self.sql("SELECT node FROM audit_pods WHERE workload = ? ORDER BY node", name)]

    def preempt_all_on_n1(self, name="urgent"):
        self.submit(name, "true", "--priority", 9, "--exclusive", "--node", "n1")
        self.berth("wait", name)

    def test_the_whole_environment_is_sealed_for_its_user_and_waits_for_its_key(self):
        odd = "two\nlines 'é' $(id) ${meta.rack}"
        self.env.update({"SECRET": SECRET, "ODD": odd, "BASH_FUNC_greet%%": "() { echo hello; }", "OVERRIDDEN": "no"})
        show = ["bash", "-c", '[ "$ODD" = "$1" ] && echo ${#SECRET} $OVERRIDDEN $(greet) $BERTH_DB', "bash", odd]
        self.assertEqual(
            self.berth("run", "--cpu", "10m", "--all-env", "-e", "OVERRIDDEN=yes", "--", *show), "16 yes hello\n"
        )
        self.assertEqual(self.berth("run", "--cpu", "10m", "sh", "-c", "echo $SECRET"), "\n")
        self.submit("a", f"echo ${{#SECRET}} > a; {AWAIT_GO}", "--all-env")
        self.assertEqual(self.await_text("a"), ["16"])
        self.assertEqual(self.berth("exec", "a", "printenv", "SECRET"), SECRET + "\n")
        self.assert_stored_nowhere(SECRET)

        copy = json.loads(self.berth("get", "a", "-o", "json"))
        copy = {**copy, "metadata": {"name": "stolen", "annotations": copy["metadata"]["annotations"]}, "status": None}
        key = self.folder / "berth.db.d/key"
        self.assertEqual(key.stat().st_mode & 0o777, 0o600)
        self.assertIn(str(key), self.attempt("backup", "copy.db").stderr)
        self.become("nobody")
        self.berth("apply", "-f", "-", stdin=json.dumps(copy))
        self.become_root()
        self.await_state("stolen", "Held")

        self.submit("later", "echo ${#SECRET}", "--all-env", "--after", "a")
        self.restart(meanwhile=lambda: key.rename(self.folder / "key"))
        self.await_state("later", "Held")
        self.assertIn(f"{key} does not have the key", self.berth("why", "later"))
        self.go()
        (self.folder / "key").rename(key)
        self.berth("release", "later")
        self.berth("wait", "a", "later")
        self.assertEqual(self.berth("logs", "later"), "16\n")

    def test_after_an_eviction_it_runs_again_as_it_or_its_queue_has_asked(self):
        for name, script, *flags in [
            ("plain", SAVES_AND_EXITS),
            ("always", SAVES_AND_EXITS, "--no-requeue", "--requeue"),
            ("never", SAVES_AND_EXITS.replace("exit 0", "exit 1"), "--no-requeue"),
        ]:
            self.submit(name, script, "--node", "n1", *flags)
        for name in ("plain", "always", "never"):
            self.await_text(name)
        self.preempt_all_on_n1()
        self.assertIn("exited with 0 while being stopped", self.attempt("wait", "plain").stderr)
        self.assertRegex(self.berth("get", "plain"), "Succeeded .* WhileStopping")
        self.assertEqual(self.attempt("wait", "always").stderr, "")
        self.assertIn("Preempted: it is not to be queued again", self.berth("wait", "never", status=1))
        self.assertEqual([self.text(name).split() for name in ("plain", "always", "never")], [["1"], ["1", "2"], ["1"]])

        self.apply_queue("  requeueOnEviction: true\n")
        self.submit("by-queue", SAVES_AND_EXITS, "--node", "n1")
        self.await_text("by-queue")
        self.preempt_all_on_n1("again")
        self.berth("wait", "by-queue")
        self.assertEqual(self.text("by-queue"), "1\n2\n")

    def test_a_warning_comes_before_the_time_limit_and_before_an_eviction(self):
        self.submit("timed", catching("USR1", "TERM"), "--signal", "USR1@3s", "--time", "9s", "--node", "n2")
        self.submit("evicted", catching("USR2", "TERM"), "--signal", "SIGUSR2@2", "--node", "n1", "--no-requeue")
        self.await_text("evicted")
        self.preempt_all_on_n1()
        self.berth("wait", "timed", status=124)
        self.assertEqual(
            [self.text(name).split() for name in ("timed", "evicted")], [["up", "USR1", "TERM"], ["up", "USR2", "TERM"]]
        )

    def test_signal_and_requeue_reach_a_running_job(self):
        self.submit(
            "a", catching("USR1", "INT").replace("echo up", "trap 'exit 0' TERM; echo up"), "--pods", 2, "--once"
        )
        self.await_text("a")
        for lines, name in enumerate(["usr1", "2"], 2):
            self.assertEqual(self.berth("signal", "a", name), "workload/a signalled\n")
            self.await_text("a", lines)
        self.assertEqual(self.berth("requeue", "a"), "workload/a requeued\n")
        self.assertEqual(self.await_text("a", 4), ["up", "USR1", "INT", "up"])
        self.berth("signal", "a", "SIGSEGV")
        self.assertIn("exited with 139 (SIGSEGV)", self.berth("wait", "a", status=139))
        self.assertEqual(self.sql("SELECT count(*) FROM audit_events WHERE action = 'Signalled'"), [(3,)])
        self.submit("held", "true", "--hold")
        for words in (["signal", "held", "HUP"], ["requeue", "held"], ["exec", "held", "true"]):
            self.assertIn("is not running", self.berth(*words, status=1))

    def test_it_gets_the_nodes_and_the_time_that_it_asks_for(self):
        self.submit("spread", AWAIT_GO, "--pods", 2, "--spread", "--exclude", "n1")
        self.submit("whole", AWAIT_GO, "--exclusive")
        self.submit("beside", "true", "--node", "n1")
        self.submit("tomorrow", "true", "--begin", "now+1d")
        self.submit("soon", "true", "--begin", "2s", "--node", "n3,n2", "--exclude", "n2")
        self.berth("wait", "soon")
        self.assertEqual([self.nodes_of(name) for name in ("spread", "whole", "soon")], [["n2", "n3"], ["n1"], ["n3"]])
        self.assertIn("default/whole", self.berth("why", "beside"))
        self.assertIn("not to begin before", self.berth("why", "tomorrow"))
        (waited,) = self.sql(
            "SELECT (julianday(admitted_at) - julianday(created_at)) * 86400 FROM audit_workloads WHERE name = 'soon'"
        )
        self.assertGreater(waited[0], 1)
        self.assertRegex(self.berth("get", "spread"), r"USER +TIME +GPUS +NODES +ID\n.* root +\d+s +- +n2,n3 +1\n")
        self.go()
        self.berth("wait", "spread", "whole", "beside")

    def test_retry_runs_only_the_tasks_that_failed_and_the_failures_are_grouped(self):
        script = """i=$BERTH_ARRAY_INDEX; echo $i >> runs; echo "out $i"; [ -e go ] && exit
                    case $i in 2|3) echo first >&2; echo "bad input $i" >&2; echo after; exit 3;;
                               5) kill -SEGV $$;; esac"""
        self.submit("sweep", script, "--array", "1-5", "--memory", "512Mi", "--time", "1h")
        self.submit("next", "true", "--after", "sweep")
        summary = (
            r"of 5 tasks, 2 Succeeded, 3 Failed\n.*tasks 2-3 - exited with 3\n.*stderr of 2: bad input 2\n"
            r".*task 5 - exited with 139 \(SIGSEGV\)\n"
        )
        for said in (
            self.berth("wait", "sweep", status=3),
            self.berth("why", "sweep"),
            self.berth("describe", "sweep"),
        ):
            self.assertRegex(said, summary)
        self.assertEqual(self.berth("logs", "sweep", "--failed", "--tail", 1), "[2] after\n[3] after\n[5] out 5\n")
        self.assertIn("retry that too", self.berth("retry", "next", status=1))

        self.go()
        said = self.berth("retry", "sweep", "next", "--memory", "600Mi", "--time", "2h")
        self.assertEqual(said, "workload/sweep[2-3,5] retried\nworkload/next retried\n")
        self.berth("wait", "sweep", "next")
        self.assertEqual(sorted(self.text("runs").split()), list("12233455"))
        sizes = "SELECT attempt, requested_memory_bytes >> 20 FROM audit_pods WHERE workload = 'sweep-5' ORDER BY 1"
        self.assertEqual(self.sql(sizes), [(1, 512), (2, 600)])
        self.assertRegex(self.berth("get", "sweep[4-5]"), r"sweep-4 .*/1h .*\nsweep-5 .*/2h ")
        self.assertIn("without success", self.berth("retry", "sweep", status=1))
        self.berth("verify")

    def test_logs_keep_the_order_of_both_streams_and_follow_all_tasks(self):
        def together(*words):
            command = [self.program, *map(str, words)]
            return subprocess.check_output(
                command, env=self.env, stderr=subprocess.STDOUT, text=True, timeout=PATIENCE
            ).split("\n")[:-1]

        self.submit("a", "for i in $(seq 300); do echo e$i >&2; echo o$i; done; echo p; echo q")
        self.submit("sweep", f"echo up $BERTH_ARRAY_INDEX; {AWAIT_GO}; printf done", "--array", "1-2")
        follower = self.start("logs", "-f", "sweep")
        self.assertEqual(sorted(follower.stdout.readline() for _ in "12"), ["[1] up 1\n", "[2] up 2\n"])
        self.assertIn("had not finished after 1s", self.berth("wait", "sweep", "--timeout", "1s", status=75))
        self.go()
        self.assertEqual(sorted(follower.stdout), ["[1] done\n", "[2] done\n"])
        self.berth("wait", "a", "sweep", "--timeout", "1m")
        lines = [*(f"{stream}{i}" for i in range(1, 301) for stream in "eo"), "p", "q"]
        self.assertEqual(together("logs", "a"), lines)
        self.assertEqual(together("logs", "a", "--prefix"), [f"[0] {each}" for each in lines])
        for count in (0, 1, 3, 6, 1000):
            self.assertEqual(together("logs", "a", "--tail", count), lines[-count:] if count else [])
        self.assertEqual(re.sub(r"[eo]\d+\n", "", self.berth("logs", "a")), "p\nq\n")
