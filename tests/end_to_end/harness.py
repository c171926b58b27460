"""Runs the built berth command in a folder of its own, with real servers and processes."""

import contextlib
import os
import pwd
import signal
import socket
import sqlite3
import struct
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

BUILD = Path(os.environ["BERTH_BUILD"])
BERTH = str(BUILD / "berth")
ROOT = Path(__file__).resolve().parents[2]
EXAMPLES = ROOT / "examples"
PATIENCE = int(os.environ.get("BERTH_PATIENCE", 60))
# A shell ignores it in what it starts in the background, and the commands that tests start would too.
signal.signal(signal.SIGINT, signal.default_int_handler)


def alive(pid):
    """Its first thread may be a zombie while the others still hold its locks and sockets."""
    try:
        state, *figures = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
        return state != "Z" or int(figures[16]) > 1
    except (FileNotFoundError, ProcessLookupError):
        return False


def children_of(pid):
    """The oldest first."""
    return [int(each) for each in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


def fork_server_of(server):
    (only,) = children_of(server.pid)
    return only


def require(case, condition, what):
    """Skips the test without it, unless BERTH_NO_SKIPS is set, as it is in CI."""
    if not condition:
        (case.fail if os.environ.get("BERTH_NO_SKIPS") else case.skipTest)(f"it needs {what}")


def require_root(case):
    require(case, os.geteuid() == 0, "root")


class SiteCase(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="berth-test-")))
        self.db = self.folder / "berth.db"
        self.env = {"PATH": os.environ["PATH"], "HOME": str(self.folder), "BERTH_DB": str(self.db)}
        self.program = BERTH
        self.identity: dict = {}
        self.expected_errors: list[str] = []
        self.addCleanup(self.leave_nothing_running)

    def alive(self, pid):
        """For a number that a pod's process has given for itself."""
        return alive(pid)

    def launch_as(self, user):
        """The program and the options with which that user can run berth, though the build folder be closed to it."""
        account, descriptor = pwd.getpwnam(user), self.enterContext(open(BERTH, "rb")).fileno()
        options = {"user": account.pw_uid, "group": account.pw_gid, "extra_groups": [], "pass_fds": [descriptor]}
        return f"/proc/self/fd/{descriptor}", options

    def start(self, *args, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "stdin": subprocess.PIPE, **options}
        command = [self.program, *map(str, args)]
        process = subprocess.Popen(command, cwd=self.folder, env=self.env, text=True, **options, **self.identity)
        self.enterContext(process)
        self.addCleanup(process.kill)
        return process

    def attempt(self, *args, stdin=""):
        command = [self.program, *map(str, args)]
        return subprocess.run(
            command,
            cwd=self.folder,
            env=self.env,
            input=stdin,
            capture_output=True,
            text=True,
            timeout=PATIENCE,
            **self.identity,
        )

    def berth(self, *args, status=0, stdin=""):
        """Its output if it succeeds, else what it said about that."""
        done = self.attempt(*args, stdin=stdin)
        self.assertEqual(done.returncode, status, done.stderr)
        return done.stderr if status else done.stdout

    def submit(self, name, script, *flags):
        self.berth("submit", "--name", name, "--cpu", "10m", *flags, "--", "sh", "-c", script)

    def serve(self, *flags):
        with tempfile.NamedTemporaryFile("w", dir=self.folder, suffix=".log", delete=False) as log:
            server = self.start("serve", *flags, stderr=log)
        self.until(lambda: "serving" in Path(log.name).read_text() or server.poll() is not None)
        self.server_log = Path(log.name)
        self.assertIsNone(server.poll(), self.server_log.read_text())
        return server

    def make_certificate(self, certificate, key):
        make = f"openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout {key} -out {certificate}"
        names = ["-subj", "/CN=berth", "-addext", "subjectAltName=IP:127.0.0.1"]
        subprocess.run([*make.split(), *names], cwd=self.folder, check=True, capture_output=True)

    def sql(self, query, *values):
        with contextlib.closing(sqlite3.connect(f"file:{self.db}?mode=ro", uri=True)) as connection:
            return connection.execute(query, values).fetchall()

    def state(self, name):
        return self.sql("SELECT state FROM audit_workloads WHERE name = ? AND deleted_at IS NULL", name)[0][0]

    def text(self, name):
        path = self.folder / name
        return path.read_text() if path.exists() else ""

    def until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not (result := condition()):
            self.assertLess(time.monotonic(), deadline, "it never happened")
            time.sleep(0.02)
        return result

    def server_pid(self):
        with socket.socket(socket.AF_UNIX) as connection:
            if connection.connect_ex(f"{self.db}.d/socket") != 0:
                return None
            return struct.unpack("3i", connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))[0]

    def spare_supervisor(self, server, running_pods):
        self.until(lambda: len(children_of(fork_server_of(server))) == running_pods + 1)
        return children_of(fork_server_of(server))[-1]

    def kill(self, pid, how=signal.SIGKILL):
        os.kill(pid, how)
        self.until(lambda: not alive(pid))

    def leave_nothing_running(self):
        if pid := self.server_pid():
            self.kill(pid, signal.SIGTERM)
        for control in self.folder.glob("**/*.d/pods/*/*/control"):
            with contextlib.suppress(OSError), open(os.open(control, os.O_WRONLY | os.O_NONBLOCK), "wb") as fifo:
                fifo.write(b"s")
                fifo.flush()
                record = control.parent / "record"
                self.until(lambda: record.exists() and record.read_text().count("\n") == 2)
        for log in [*self.folder.glob("*.log"), *self.folder.glob("*.d/server.log*")]:
            lines = [line for line in log.read_text().splitlines() if not any(map(line.count, self.expected_errors))]
            self.assertNotRegex("\n".join(lines), r"Sanitizer|runtime error|\[error\]")
