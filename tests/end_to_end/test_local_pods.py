"""The rules of a pod, under the local executor."""

import os
import signal

import pod_rules
from harness import require, require_root


class Locally(pod_rules.PodRules):
    def setUp(self):
        require_root(self)
        super().setUp()
        self.folder.chmod(0o755)
        self.serve()
        require(self, "no writable memory cgroup" not in self.server_log.read_text(), "a memory cgroup")
        self.berth("run", "true")

    def test_its_processes_are_bounded(self):
        self.kill(self.server_pid(), signal.SIGTERM)
        self.serve("--pod-processes", 5)
        self.assertIn("Cannot fork", self.berth("run", "sh", "-c", "for i in $(seq 9); do sleep 9 & done", status=2))

    def test_a_shutdown_queues_it_again_though_it_exits_with_0(self):
        self.submit("a", "[ $BERTH_ATTEMPT = 2 ] || { trap 'exit 0' TERM; echo $PPID > parent; sleep 600 & wait; }")
        os.kill(int(self.until(lambda: self.text("parent"))), signal.SIGPWR)
        self.berth("wait", "a")
        runs = self.sql("SELECT state, exit_code FROM audit_pods WHERE workload = 'a' ORDER BY attempt")
        self.assertEqual(runs, [("Stopped", 0), ("Succeeded", 0)])
