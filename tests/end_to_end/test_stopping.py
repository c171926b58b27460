"""No job and no process can hold the site up, or slip out of berth's hands."""

import os
import signal
import subprocess
from pathlib import Path

from harness import PATIENCE, SiteCase, alive, fork_server_of, require_root
from sites import apply, node, queue

DEAF = "trap '' TERM; echo $$ > $BERTH_WORKLOAD.pid; while :; do sleep 0.05; done"


class Stopping(SiteCase):
    def start_site(self, **spec):
        apply(self, node("n1", {"cpu": 16}), *queue("default", {"cpu": 16}, **spec))
        self.server = self.serve()

    def deaf(self, name, *flags):
        self.submit(name, DEAF, "--grace", "50m", *flags)
        return int(self.until(lambda: self.text(f"{name}.pid")))

    def test_a_grace_period_is_cut_to_the_queues_maximum(self):
        self.start_site()
        self.assertIn("is cut to 1h", self.attempt("submit", "--dry-run", "--grace", "30d", "true").stderr)
        early = self.deaf("early")
        apply(self, *queue("default", {"cpu": 16}, maximumGracePeriodSeconds=1))
        self.assertIn("is cut to 1s", self.berth("run", "--time", "1s", "--grace", "30d", "sh", "-c", DEAF, status=124))
        self.berth("run", "--grace", "30d", "sh", "-c", "trap '' TERM; sleep 600 & exit 0")
        self.berth("cancel", "early")
        self.berth("wait", "early", status=130)
        self.assertFalse(alive(early))

    def test_force_kills_at_once_also_what_is_stopping_already(self):
        self.start_site()
        commands = {"a": "cancel a", "b": "delete wl b", "c": "drain n1", "d": "delete node n1"}
        for is_stopping in (False, True):
            for name, command in commands.items():
                with self.subTest(command, is_stopping=is_stopping):
                    (self.folder / f"{name}.pid").unlink(missing_ok=True)
                    pid = self.deaf(name)
                    if is_stopping:
                        self.berth("hold", name)
                    self.berth(*command.split(), "--force")
                    self.until(lambda: not alive(pid))
                    self.attempt("delete", "wl", name, "--force")
                    self.until(lambda: not self.berth("get", "wl"))
                    apply(self, node("n1", {"cpu": 16}))
                    self.berth("uncordon", "n1")

    def test_force_is_kept_for_the_next_server(self):
        self.start_site()
        pid = self.deaf("a")
        self.kill(self.server.pid)
        self.berth("cancel", "--force", "a")
        self.serve()
        self.berth("wait", "a", status=130)
        self.assertFalse(alive(pid))

    def test_force_says_that_it_cannot_kill_what_a_launcher_runs(self):
        apply(self, *queue("default", {"cpu": 1}))
        self.submit("a", "true")
        self.berth("cycle")
        self.berth("report", "a", "started")
        self.assertIn("berth cannot kill it", self.attempt("cancel", "--force", "a").stderr)

    def test_a_process_that_is_being_forked_gets_its_sigterm(self):
        self.start_site()
        forking = "touch $BERTH_WORKLOAD; for i in $(seq 300); do sleep 600 & done; wait"
        for i in range(5):
            self.submit(f"a{i}", forking, "--grace", "50m")
            self.until(lambda: (self.folder / f"a{i}").exists())
            self.berth("cancel", f"a{i}")
            self.berth("wait", f"a{i}", status=130)

    def test_what_a_handler_of_sigterm_starts_is_left_to_finish(self):
        self.start_site()
        self.submit("a", "trap 'sleep 0.5 && echo saved > saved; exit 1' TERM; touch up; sleep 600 & wait")
        self.until(lambda: (self.folder / "up").exists())
        self.berth("cancel", "a")
        self.berth("wait", "a", status=130)
        self.assertEqual(self.text("saved"), "saved\n")

    def test_a_stopped_fork_server_or_supervisor_holds_nothing_up(self):
        self.start_site()
        self.submit("a", "kill -STOP $PPID; echo $$ > pid; sleep 600")
        self.until(lambda: self.text("pid"))
        os.kill(fork_server_of(self.server), signal.SIGSTOP)
        self.assertEqual(self.berth("run", "echo", "ran"), "ran\n")
        self.berth("cancel", "a")
        self.berth("wait", "a", status=130)

    def test_a_job_that_removes_its_folders_runs_once_and_stays_in_hand(self):
        self.start_site()
        tidy = "echo $BERTH_ATTEMPT >> $BERTH_WORKLOAD; echo one; "
        tidy += 'rm -rf "${BERTH_POD_DIR:?}" "${BERTH_POD_DIR%/*}"; echo two'
        self.assertEqual(self.berth("run", "--name", "short", "sh", "-c", tidy), "one\ntwo\n")
        self.submit("long", f"{tidy}; echo $$ > pid; sleep 600")
        pid = int(self.until(lambda: self.text("pid")))
        self.kill(self.server.pid)
        self.serve()
        self.berth("cancel", "long")
        self.berth("wait", "long", status=130)
        self.assertEqual((self.text("short"), self.text("long"), alive(pid)), ("1\n", "1\n", False))
        reading = 'echo a; until [ -s "$BERTH_POD_DIR/stdout" ]; do sleep 0.05; done; sed q "$BERTH_POD_DIR/stdout"'
        self.assertEqual(self.berth("run", "sh", "-c", reading), "a\na\n")

    def test_a_directory_of_users_that_hangs_holds_up_only_those_who_need_it(self):
        require_root(self)
        self.folder.chmod(0o755)
        apply(self, *queue("default", {"cpu": 1}))
        # Only this server's getent hangs, and only for that user.
        (self.folder / "real").write_bytes(Path("/usr/bin/getent").read_bytes())
        (self.folder / "getent").write_text(
            f"#!/bin/sh\ncase $3 in 65534 | nobody) echo >> {self.folder}/asked; exec sleep 600; esac\n"
            f'exec {self.folder}/real "$@"\n'
        )
        for name in ("real", "getent"):
            (self.folder / name).chmod(0o755)
        apart = ["unshare", "--mount", "sh", "-c", 'mount --bind getent /usr/bin/getent && exec "$@"', "sh"]
        server = self.enterContext(
            subprocess.Popen([*apart, self.program, "serve"], cwd=self.folder, env=self.env, stderr=subprocess.DEVNULL)
        )
        self.addCleanup(server.kill)
        self.until(self.server_pid)

        program, identity = self.launch_as("nobody")
        user = self.enterContext(
            subprocess.Popen([program, "get"], env=self.env, stderr=subprocess.PIPE, text=True, **identity)
        )
        self.addCleanup(user.kill)
        grant = self.start("user", "grant", "nobody", "--role", "viewer")
        self.until(lambda: self.text("asked") == "\n\n")
        self.assertEqual(self.berth("run", "echo", "ran"), "ran\n")
        for client in (user, grant):
            self.assertIn("getent passwd gave no answer", client.communicate(timeout=PATIENCE)[1])
