"""What a step is, and an interactive job. Each executor's suite inherits these tests."""

import hashlib
import random
import re
import shutil
import signal
import subprocess

from gang_harness import AWAIT_GO, GangCase
from harness import PATIENCE, ROOT, require
from terminal import Terminal

STEPS = "SELECT step, rank, started_by, exit_code, ended_at NOT NULL FROM audit_steps WHERE workload = ? ORDER BY step"
NOISE = random.Random(1).randbytes(3_000_000)


class StepRules(GangCase):
    def test_a_step_has_its_pods_surroundings_and_its_own_streams_and_status(self):
        (self.folder / "place").mkdir()
        facts = "echo $BERTH_RANK $A $(id -un) $PWD $(umask) $(ulimit -s) $(grep -E 'memory|^0:' /proc/self/cgroup)"
        self.submit("a", f"{facts} > facts-$BERTH_RANK; sleep 600", "--pods", 2, "--chdir", "place", "-e", "A=b")
        own = [self.await_text(f"place/facts-{rank}")[0] for rank in (0, 1)]
        self.assertEqual(self.berth("exec", "a", "--", "sh", "-c", facts), own[0] + "\n")
        self.assertEqual(self.berth("exec", "a", "--rank", 1, "sh", "-c", facts), own[1] + "\n")
        done = self.attempt(
            "exec", "--all", "--prefix", "a", "sh", "-c", "echo o; printf e >&2; exit $((BERTH_RANK * 7))"
        )
        self.assertEqual(sorted(done.stdout.splitlines()), ["[0] o", "[1] o"])
        self.assertEqual((sorted(done.stderr.splitlines()), done.returncode), (["[0] e", "[1] e"], 7))
        self.assertEqual(
            self.berth("exec", "a", "-e", "A=c", "--chdir", "/", "sh", "-c", "echo $A; pwd; cat", stdin="x"), "c\n/\n"
        )
        self.assertIn("cannot run no-such", self.berth("exec", "a", "no-such", status=127))
        self.assertIn("ranks 0 to 1", self.berth("exec", "a", "--rank", 2, "true", status=1))

        done = self.with_bytes(NOISE, "exec", "-i", "a", "tee", "/dev/stderr")
        self.assertTrue(done.stdout == done.stderr == NOISE)
        sums = self.with_bytes(NOISE, "exec", "-i", "--all", "a", "sha1sum").stdout.split()[::2]
        self.assertEqual(sums, [hashlib.sha1(NOISE).hexdigest().encode()] * 2)
        codes = [0, 0, 0, 7, 0, 127, 0, 0, 0]
        ranks = [0, 1, 0, 1, 0, 0, 0, 0, 1]
        self.assertEqual(self.sql(STEPS, "a"), [(i + 1, ranks[i], "root", codes[i], 1) for i in range(9)])
        self.assertRegex(self.berth("describe", "a"), r"\nSteps:\n(.*\n){6} +6 +0 +root .* 127 +no-such\n")

    def test_many_run_at_once_take_signals_and_end_with_their_client_or_their_pod(self):
        self.submit("a", "sleep 600")
        script = "trap 'echo usr1' USR1; trap 'exit 9' TERM; echo $$; while :; do sleep 0.1; done 2>/dev/null"
        clients = [self.start("exec", "a", "sh", "-c", script) for _ in range(6)]
        pids = [int(each.stdout.readline()) for each in clients]
        clients[0].send_signal(signal.SIGUSR1)
        self.assertEqual(clients[0].stdout.readline(), "usr1\n")
        clients[0].terminate()
        clients[1].send_signal(signal.SIGINT)
        self.assertEqual([each.wait(PATIENCE) for each in clients[:2]], [9, 130])
        clients[2].kill()
        self.until(lambda: not self.alive(pids[2]))
        self.assertEqual([self.alive(pid) for pid in pids], [False] * 3 + [True] * 3)
        self.berth("cancel", "a")
        self.assertEqual([each.wait(PATIENCE) for each in clients[3:]], [9] * 3)
        self.assertEqual(sorted(row[3] for row in self.sql(STEPS, "a")), [9, 9, 9, 9, 129, 130])
        self.berth("wait", "a", status=130)
        self.assertIn("finished already", self.berth("exec", "a", "true", status=1))

    def test_a_reader_that_waits_holds_the_step_up(self):
        self.submit("a", "sleep 600")
        client = self.start("exec", "a", "sh", "-c", "echo $$ > pid; head -c 20000000 /dev/zero; touch written")
        self.await_text("pid")
        self.berth("exec", "a", "sleep", "1")
        self.assertFalse((self.folder / "written").exists())
        self.assertEqual((len(client.stdout.read()), client.wait()), (20_000_000, 0))

    def test_a_terminal_resizes_and_takes_ctrl_c(self):
        self.env.update(TERM="vt100")
        shell = ["--cpu", "10m", "-e", "PS1=prompt> ", "--", "bash", "--norc"]
        job = Terminal(self, "run", "-it", "--name", "a", *shell)
        job.expect("prompt> ")
        for terminal in (Terminal(self, "exec", "-it", "a", "bash", "--norc"), job):
            self.until(terminal.is_raw)
            terminal.type("echo $TERM-$(stty size)\r")
            terminal.expect("vt100-30 100")
            terminal.resize(41, 123)
            terminal.type(
                "until [ \"$(stty size)\" = '41 123' ]; do sleep 0.1; done; sh -c 'echo $((6*7)); exec sleep 600'\r"
            )
            terminal.expect("42\r")
            terminal.type("\x03")
            terminal.expect("prompt> ")
            terminal.type("echo status $?; exit 5\r")
            terminal.expect("status 130")
            self.assertEqual((terminal.process.wait(PATIENCE), terminal.is_raw()), (5, False))
        self.assertEqual(self.sql(STEPS, "a"), [(0, 0, "root", 5, 1), (1, 0, "root", 5, 1)])
        self.assertIn("interactive", self.berth("retry", "a", status=1))

    def test_run_forwards_its_input_and_the_job_ends_when_its_client_goes(self):
        done = self.with_bytes(NOISE, "run", "-i", "--cpu", "10m", "sh", "-c", "cat; echo end >&2; exit 3")
        self.assertEqual((done.stdout == NOISE, done.stderr, done.returncode), (True, b"end\n", 3))
        output = self.berth(
            "run", "-i", "--name", "gang", "--pods", 2, "--cpu", "10m", "sh", "-c", "echo $BERTH_RANK $(cat)", stdin="x"
        )
        self.assertEqual(
            [sorted(each.splitlines()) for each in (output, self.berth("logs", "gang"))], [["0 x", "1"]] * 2
        )
        self.assertIn(
            "cannot enter /no/such", self.berth("run", "-i", "--cpu", "10m", "--chdir", "/no/such", "true", status=127)
        )

        running = self.start("run", "-i", "--name", "running", "--cpu", "10m", "sh", "-c", "echo up; exec sleep 600")
        waiting = self.start("run", "-i", "--name", "waiting", "--hold", "cat")
        self.assertEqual(running.stdout.readline(), "up\n")
        self.until(lambda: "waiting" in self.berth("get"))
        for client, name in ((running, "running"), (waiting, "waiting")):
            client.kill()
            self.assertIn("its client has gone", self.berth("wait", name, status=130))

    def test_a_jobs_step_survives_a_restart_with_its_output_and_status(self):
        step = f"echo before; echo $BERTH_RANK > began; {AWAIT_GO}; seq 300000; echo oops >&2; exit 6"
        later = "until [ -e down ]; do sleep 0.1; done; berth exec --all -- printenv BERTH_RANK | sort > later"
        script = (
            f"echo ran >> runs; ({later}) & berth exec --rank 1 -- sh -c '{step}' > out 2> err; s=$?; wait; exit $s"
        )
        self.submit("a", script, "--pods", 2, "--once", "--spread")
        self.assertEqual(self.await_text("began"), ["1"])
        self.await_text("out")
        self.restart(meanwhile=lambda: [self.go(), self.go("down")])
        self.berth("wait", "a", status=6)
        self.assertTrue(self.text("out").split() == ["before", *map(str, range(1, 300001))])
        self.assertEqual([self.text(name) for name in ("err", "runs", "later")], ["oops\n", "ran\n", "0\n1\n"])
        self.assertEqual([row[3] for row in self.sql(STEPS, "a")], [6, 0, 0])
        self.assertEqual(self.sql("SELECT DISTINCT from_job = uid FROM audit_steps"), [(1,)])

    def test_only_the_owner_and_admins_enter_and_a_credential_ends_with_its_job(self):
        home = self.folder / "home"
        home.mkdir()
        shutil.chown(home, "daemon")
        self.become("daemon")
        script = (
            "berth submit --name child --cpu 10m --hold -- true; berth user whoami > who; "
            f'echo "${{BERTH_JOB_TOKEN:-$(cat "$BERTH_JOB_TOKEN_FILE")}}" > token; {AWAIT_GO}'
        )
        self.submit("a", script, "--chdir", home)
        (token,) = self.await_text("home/token")
        self.assertEqual(self.berth("exec", "a", "id", "-un"), "daemon\n")
        self.become("nobody")
        for words in (["exec", "a", "true"], ["signal", "a", "KILL"], ["requeue", "a"], ["cancel", "--user", "daemon"]):
            self.assertIn("may not", self.berth(*words, status=1))
        self.assertEqual(self.berth("cancel", "--active"), "")
        self.become_root()
        self.assertEqual(self.berth("exec", "a", "id", "-un"), "daemon\n")
        self.assertEqual([row[2] for row in self.sql(STEPS, "a")], ["daemon", "root"])
        self.assertEqual(self.sql("SELECT submitted_by FROM audit_workloads WHERE name = 'child'"), [("daemon",)])
        self.assertRegex(self.text("home/who"), "daemon.*submitter")
        self.assert_stored_nowhere(token.rpartition(":")[2])

        as_the_job = ["env", "-u", "BERTH_DB", f"BERTH_SERVER=unix:{self.db}.d/socket", f"BERTH_TOKEN={token}", "berth"]

        def refusal(*words):
            return subprocess.run([*as_the_job, *words], env=self.env, capture_output=True, text=True).stderr

        self.assertEqual(refusal("get", "a"), "")
        self.assertIn("may not", refusal("-n", "other", "get"))
        self.assertIn("may not", refusal("token", "list"))
        self.go("home/go")
        self.berth("wait", "a")
        self.assertIn("not that of a job which is running", refusal("get", "a"))

    def test_a_gang_is_told_where_to_meet(self):
        meet = ROOT / "examples/allreduce.py"
        for name in "ab":
            self.submit(name, f"echo $MASTER_ADDR:$MASTER_PORT >> {name}; python3 {meet}; {AWAIT_GO}", "--pods", 2)
        (one,), (other,) = (set(self.await_text(name, 2)) for name in "ab")
        self.assertRegex(one, r"^127\.0\.0\.1:2\d{4}$")
        self.assertNotEqual(one, other)
        self.go()
        self.berth("wait", "a", "b")
        self.assertEqual(self.berth("logs", "a").count(": 1\n"), 2)

    def test_both_mpis_reduce_over_two_pods_while_the_server_is_killed(self):
        require(self, shutil.which("mpicc.mpich") and shutil.which("mpicc.openmpi"), "MPICH and Open MPI")
        self.env.update(OMPI_ALLOW_RUN_AS_ROOT="1", OMPI_ALLOW_RUN_AS_ROOT_CONFIRM="1", **self.mpi_variables)
        flavours = ("mpich", "openmpi")
        for each in flavours:
            subprocess.run([f"mpicc.{each}", ROOT / "tests/data/allreduce.c", "-o", self.folder / each], check=True)
            self.berth(
                "submit",
                "--name",
                each,
                "--all-env",
                "--once",
                "--pods",
                2,
                "--spread",
                "--cpu",
                "10m",
                "--memory",
                "1500Mi",
                "--",
                "env",
                "FROM_SCRIPT=passed",
                f"mpirun.{each}",
                f"./{each}",
            )
        for each in flavours:
            self.until(lambda: self.state(each) == "Failed" or self.berth("logs", each).count("waits") == 2)
        self.restart(meanwhile=self.go)
        for each in flavours:
            done, logs = self.attempt("wait", each), self.attempt("logs", each)
            self.assertEqual(done.returncode, 0, logs.stderr)
            found = sorted(re.findall("rank .*", logs.stdout))
            self.assertEqual(found, [f"rank {rank} of 2 in pod {rank} has the sum 3, passed" for rank in (0, 1)])
            self.assertEqual(
                [(row[1], row[4]) for row in sorted(self.sql(STEPS, each), key=lambda row: row[1])], [(0, 1), (1, 1)]
            )
