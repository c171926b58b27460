"""The server: who owns the file, and what survives its death."""

import itertools
import os
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

from harness import BUILD, EXAMPLES, PATIENCE, SiteCase, alive, fork_server_of

GATED = "echo $$ $PPID >> pids; echo before; until [ -e go ]; do sleep 0.05; done; echo after; exit 5"


class Server(SiteCase):
    def test_killing_it_disturbs_no_job_and_loses_no_output(self):
        server = self.serve()
        self.submit("job", GATED)
        self.until(lambda: self.text("pids"))
        self.kill(server.pid)
        self.serve()
        (self.folder / "go").touch()
        self.berth("wait", "job", status=5)
        self.assertEqual(self.berth("logs", "job"), "before\nafter\n")
        self.assertEqual(len(self.text("pids").splitlines()), 1)

    def test_its_socket_is_never_seen_with_another_mode(self):
        socket = self.folder / "socket"
        slowly = ["strace", "-D", "-o", "trace", "-e", "trace=chmod", "-e", "inject=chmod:delay_enter=300000"]
        serve = [self.program, "--db", str(self.db), "serve", "--socket", str(socket)]
        with subprocess.Popen(slowly + serve, cwd=self.folder, umask=0o077, stderr=subprocess.DEVNULL) as server:
            try:
                self.until(socket.exists)
                self.assertIn(socket.stat().st_mode & 0o777, (0o600, 0o666))
            finally:
                server.kill()

    def test_its_socket_replaces_no_file(self):
        (self.folder / "notes").write_text("kept")
        self.assertIn("it exists, and is no socket", self.berth("serve", "--socket", "notes", status=1))
        self.assertEqual(self.text("notes"), "kept")

    def test_a_job_that_ends_while_it_is_down_keeps_its_status(self):
        server = self.serve()
        self.submit("job", GATED)
        supervisor = int(self.until(lambda: self.text("pids")).split()[1])
        self.kill(server.pid)
        (self.folder / "go").touch()
        self.until(lambda: not alive(supervisor))
        self.berth("wait", "job", status=5)
        self.assertEqual(self.sql("SELECT attempt, state, exit_code FROM audit_pods"), [(1, "Failed", 5)])

    def test_a_job_that_dies_with_its_machine_runs_again_as_a_new_attempt(self):
        server = self.serve()
        self.submit("job", GATED)
        job, supervisor = map(int, self.until(lambda: self.text("pids")).split())
        self.kill(server.pid)
        self.kill(supervisor)
        self.until(lambda: not alive(job))
        (self.folder / "go").touch()
        self.berth("wait", "job", status=5)
        self.assertEqual(
            self.sql("SELECT attempt, state FROM audit_pods ORDER BY attempt"), [(1, "Lost"), (2, "Failed")]
        )

    def test_the_fork_server_is_replaced_if_it_is_killed_and_ends_with_the_server(self):
        server = self.serve()
        self.submit("job", GATED)
        self.until(lambda: self.text("pids"))
        self.kill(fork_server_of(server))
        self.assertEqual(self.berth("run", "--cpu", "10m", "echo", "next"), "next\n")
        fork_server = fork_server_of(server)
        self.kill(self.spare_supervisor(server, running_pods=0))
        self.until(lambda: not alive(fork_server))
        self.submit("second", "sleep 600")
        self.until(lambda: self.state("second") == "Running")
        fork_server, spare = fork_server_of(server), self.spare_supervisor(server, running_pods=1)
        self.kill(server.pid)
        self.until(lambda: not alive(fork_server) and not alive(spare))
        (self.folder / "go").touch()
        self.berth("wait", "job", status=5)
        self.assertEqual(self.sql("SELECT DISTINCT attempt FROM audit_pods"), [(1,)])

    def test_signals_for_every_berth_process_leave_jobs_alone(self):
        server = self.serve()
        self.submit("job", GATED)
        supervisor, fork_server = int(self.until(lambda: self.text("pids")).split()[1]), fork_server_of(server)
        for pid, how in itertools.product([supervisor, fork_server], [signal.SIGTERM, signal.SIGINT, signal.SIGHUP]):
            os.kill(pid, how)
        (self.folder / "go").touch()
        self.berth("wait", "job", status=5)
        self.assertEqual((self.sql("SELECT attempt FROM audit_pods"), alive(fork_server)), ([(1,)], True))

    def test_a_signal_that_came_before_a_pod_did_leaves_it_alone(self):
        server = self.serve()
        self.submit("job", GATED)
        self.until(lambda: self.text("pids"))
        os.kill(self.spare_supervisor(server, running_pods=1), signal.SIGPWR)
        self.berth("run", "--name", "next", "--cpu", "10m", "sleep", "0.2")
        self.assertEqual(self.sql("SELECT attempt, state FROM audit_pods WHERE workload = 'next'"), [(1, "Succeeded")])

    def test_a_job_inherits_no_descriptor_and_no_treatment_of_signals(self):
        self.assertEqual(
            self.berth("run", "--", "sh", "-c", "ls /proc/$$/fd; readlink /proc/$$/fd/0").split(),
            ["0", "1", "2", "/dev/null"],
        )
        masks = self.berth("run", "--", "grep", "-E", "^Sig(Blk|Ign)", "/proc/self/status").split()[1::2]
        # The C library keeps the two signals after these for itself.
        self.assertEqual([int(mask, 16) % 2**31 for mask in masks], [0, 0])

    def test_concurrent_submissions_to_an_empty_database_each_run_once(self):
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(lambda i: self.submit(f"job{i}", f"echo {i} >> ran"), range(24)))
        self.berth("wait", *(f"job{i}" for i in range(24)))
        self.assertEqual(sorted(map(int, self.text("ran").split())), list(range(24)))

    def test_a_background_server_gives_way_and_a_second_server_is_refused(self):
        run = self.start("run", "sh", "-c", GATED)
        self.until(lambda: self.text("pids"))
        server = self.serve()
        self.assertEqual(self.server_pid(), server.pid)
        self.assertIn("a server owns this database", self.berth("serve", status=1))
        (self.folder / "go").touch()
        self.assertEqual(run.wait(PATIENCE), 5)

    def test_a_site_of_one_can_be_removed_and_begun_again_at_once(self):
        self.berth("run", "--name", "a", "true")
        for is_killed in (False, True):
            earlier = self.server_pid()
            if is_killed:
                self.kill(earlier)
            self.remove_database()
            self.assertEqual(self.berth("run", "--name", "a", "echo", "anew"), "anew\n")
            self.until(lambda: not alive(earlier))

    def test_a_removed_file_is_not_replaced_under_a_sites_own_server(self):
        self.expected_errors.append("was moved or removed")
        self.serve()
        self.remove_database()
        self.assertIn("berth.db was moved or removed while in use", self.berth("run", "true", status=1))
        self.assertFalse(self.db.exists())

    def remove_database(self):
        for ending in ("", "-wal", "-shm", ".lock"):
            (self.folder / f"berth.db{ending}").unlink()

    def test_a_background_server_exits_when_it_has_nothing_to_do(self):
        self.assertEqual(self.start("serve", "--exit-when-idle", "200ms").wait(PATIENCE), 0)

    def test_a_direct_write_gets_its_address(self):
        self.serve("--executor", "none")
        embedded = subprocess.run([BUILD / "embed", self.db], capture_output=True, text=True)
        self.assertIn(f"unix:{self.db}.d/socket", embedded.stderr)
        self.assertIn("--now", self.berth("--now", "2030-01-01T00:00:00Z", "cycle", status=1))

    def test_an_outside_launcher_works_through_its_address(self):
        self.serve("--executor", "none")
        self.env = {"PATH": self.env["PATH"], "BERTH_SERVER": f"unix:{self.db}.d/socket"}
        self.berth("apply", "-f", EXAMPLES / "site.yaml")
        self.submit("job", "true", "--queue", "vision", "--pods", 2, "--gpus", 2, "--require", "rack")
        self.assertRegex(self.berth("pods"), r"h1 .* Bound(.|\n)*h2 .* Bound")
        self.berth("report", "job", "started")
        waiter = self.start("wait", "job")
        self.berth("report", "job", "failed", "--exit-code", 9)
        self.assertEqual(waiter.wait(PATIENCE), 9)

    def test_another_executor_is_refused_while_pods_are_live(self):
        self.submit("job", GATED)
        self.until(lambda: self.text("pids"))
        self.kill(self.server_pid(), signal.SIGTERM)
        self.assertIn("the executor of this database is local", self.berth("serve", "--executor", "none", status=1))

    def test_nothing_starts_by_itself_on_any_other_site(self):
        self.berth("apply", "-f", EXAMPLES / "site.yaml")
        self.assertIn("berth serve", self.berth("run", "--queue", "vision", "true", status=1))
        self.assertIn("berth serve", self.attempt("submit", "--queue", "vision", "true").stderr)
        self.assertEqual(self.sql("SELECT state FROM audit_workloads"), [("Pending",)])
        self.assertIsNone(self.server_pid())
