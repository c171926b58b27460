"""The rules of a pod, under the local executor."""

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
