"""A server with a job that has to come through whatever befalls it."""

import contextlib
import subprocess

from harness import EXAMPLES, SiteCase, alive

GATED = "echo $$ >> $BERTH_WORKLOAD.pid; until [ -e $BERTH_WORKLOAD.go ]; do sleep 0.05; done; echo done; exit 5"


class TroubleCase(SiteCase):
    def start_site(self, *flags):
        # The checkout may be closed to the user who runs berth.
        self.berth("apply", "-f", "-", stdin=(EXAMPLES / "site.yaml").read_text())
        self.server = self.serve()
        self.gated("lasting", *flags)

    def submit(self, name, script, *flags):
        super().submit(name, script, "--queue", "vision", *flags)

    def gated(self, name, *flags):
        self.submit(name, GATED, *flags)
        self.until(lambda: self.text(f"{name}.pid") and self.state(name) == "Running")

    def let_end(self, name):
        (self.folder / f"{name}.go").touch()
        self.until(lambda: not any(map(alive, self.text(f"{name}.pid").split())))

    def refused_submission(self):
        return self.berth("submit", "--queue", "vision", "--name", "refused", "true", status=1)

    def logged(self, cause):
        self.expected_errors.append(cause)
        self.until(lambda: cause in self.server_log.read_text())

    @contextlib.contextmanager
    def limited(self, kind, most):
        def prlimit(*words):
            return subprocess.check_output(["prlimit", f"--pid={self.server.pid}", *words], text=True, **self.identity)

        usual = prlimit(f"--{kind}", "--output=SOFT", "--noheadings").strip()
        prlimit(f"--{kind}={most}:")
        try:
            yield
        finally:
            prlimit(f"--{kind}={usual}:")

    def check_recovery(self):
        self.assertEqual(self.berth("run", "--queue", "vision", "echo", "again"), "again\n")
        self.assertEqual(self.state("lasting"), "Running")
        self.let_end("lasting")
        self.berth("wait", "lasting", status=5)
        self.assertIsNone(self.server.poll())
        self.assertEqual(self.sql("SELECT * FROM audit_pods WHERE attempt > 1 OR state = 'Lost'"), [])
        self.assertEqual(self.sql("SELECT * FROM audit_workloads WHERE name = 'refused'"), [])
        self.berth("verify")
