"""The server is killed, and each job that it acknowledged still runs exactly once."""

import collections
import itertools
import os
import random
import shutil
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor

from harness import EXAMPLES, PATIENCE, SiteCase, require

KILLS = int(os.environ.get("BERTH_KILLS", 36))
NOTE = "echo $BERTH_WORKLOAD $BERTH_RANK >> ran"

# Between two of these calls a server changes nothing that outlasts it. Where a name has ?, not every processor has it.
STEPS = "pwrite64 fdatasync sendto sendmsg ?mkdir mkdirat ?chmod fchmodat openat utimensat mknodat clone3"


class Crashes(SiteCase):
    def setUp(self):
        super().setUp()
        self.berth("apply", "-f", EXAMPLES / "site.yaml")

    def try_submit(self, name, script, *flags):
        words = ["--name", name, "--queue", "vision", "--cpu", "10m", *flags, "--", "sh", "-c", script]
        return self.attempt("submit", *words).returncode == 0

    def check_each_ran_once(self, acknowledged):
        self.until(lambda: not self.sql("SELECT 1 FROM audit_workloads WHERE finished_at IS NULL LIMIT 1"))
        stored = dict(self.sql("SELECT name, state FROM audit_workloads"))
        self.assertEqual((set(acknowledged) - set(stored), set(stored.values())), (set(), {"Succeeded"}))
        pods = self.sql("SELECT workload || ' ' || rank FROM audit_pods")
        self.assertEqual(sorted(self.text("ran").splitlines()), sorted(each for each, in set(pods)))
        self.assertEqual(self.sql("SELECT DISTINCT attempt, try, state FROM audit_pods"), [(1, 1, "Succeeded")])
        self.assertEqual({each.split()[0] for each, in pods}, set(stored))
        self.berth("verify")
        return len(stored), len(pods)

    def traced_job(self, server, name, *flags):
        """Runs a job to its end, or to the server's, with strace attached. Returns whether it was acknowledged."""
        command = ["strace", "-o", self.folder / "trace", "-p", str(server.pid), *flags]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as tracer:
            self.assertIn("attached", tracer.stderr.readline() if tracer.stderr else "")
            acknowledged = self.try_submit(name, NOTE, "--pods", 2)
            # A server that was killed before it stored the job shows as ended only once strace has let go of it.
            self.until(lambda: server.poll() is not None or (acknowledged and self.state(name) == "Succeeded"))
            tracer.terminate()
        return acknowledged

    def test_at_every_step_from_a_submission_to_the_end_of_its_gang(self):
        require(self, shutil.which("strace"), "strace")
        # The first job of all makes folders that stay, and the first of each server starts a fork server.
        for name in ("first", "model"):
            server = self.serve()
            self.traced_job(server, name, "-e", "trace=" + ",".join(STEPS.split()))
            self.kill(server.pid)
        calls = [line.partition("(")[0] for line in self.text("trace").splitlines() if line[0].isalpha()]
        seen: collections.Counter = collections.Counter()
        acknowledged, killed_at = [], set()
        # A commit is a run of many writes, of which the test of the disk fails each. Here its first one stands for all.
        for call, run in itertools.groupby(calls):
            first, seen[call] = seen[call] + 1, seen[call] + len(list(run))
            for number in [first] if call == "pwrite64" else range(first, seen[call] + 1):
                name, server = f"{call}-{number}", self.serve()
                if self.traced_job(server, name, "-e", f"inject={call}:signal=KILL:when={number}"):
                    acknowledged.append(name)
                if "killed by SIGKILL" in self.text("trace"):
                    killed_at.add(name)
                    server.wait(PATIENCE)
                    server = self.serve()
                    self.until(lambda: not self.sql("SELECT 1 FROM audit_workloads WHERE finished_at IS NULL"))
                server.kill()
                server.wait(PATIENCE)
        self.assertLessEqual(
            {"pwrite64-1", "fdatasync-1", "mknodat-1", "clone3-1", "sendmsg-1", "sendmsg-2"}, killed_at
        )
        self.check_each_ran_once(acknowledged)
        print(f"killed at {len(killed_at)} steps")

    def test_at_random_under_load(self):
        done = threading.Event()

        def keep_submitting(client):
            chance, acknowledged = random.Random(client), []
            for name in (
                f"job-{client}-{i}" for i in itertools.takewhile(lambda _: not done.is_set(), itertools.count())
            ):
                script = chance.choice([NOTE, NOTE, f"{NOTE}; sleep 0.1", f"sleep 0.05; {NOTE}"])
                flags = chance.choice(["", "", "--pods 2 --gpus 1 --require rack"]).split()
                if self.try_submit(name, script, *flags):
                    acknowledged.append(name)
                done.wait(0.03)
            return acknowledged

        chance = random.Random(0)
        with ThreadPoolExecutor(3) as pool:
            clients = [pool.submit(keep_submitting, client) for client in range(3)]
            try:
                for kill in range(KILLS):
                    # Some die while they start, and adopt what the one before has left.
                    server = self.start("serve") if kill % 6 == 5 else self.serve()
                    time.sleep(chance.uniform(0, 0.02 if kill % 6 == 5 else 0.25))
                    self.assertIsNone(server.poll())
                    server.kill()
                    server.communicate()
            finally:
                done.set()
        self.serve()
        acknowledged = [name for client in clients for name in client.result()]
        self.assertGreater(len(acknowledged), KILLS / 2)
        jobs, pods = self.check_each_ran_once(acknowledged)
        print(f"{KILLS} kills; {len(acknowledged)} jobs acknowledged, {jobs} stored; each of {pods} pods ran once")
