"""A dry run, or a request that is refused halfway, leaves a server as it was."""

import json

from harness import SiteCase
from sites import apply, manifest, queue


def as_list(*items):
    return json.dumps({"kind": "List", "items": items})


class Undoing(SiteCase):
    def test_a_refused_deletion_of_a_queue_that_it_has_woken(self):
        site = queue("default", {"cpu": "20m"})
        apply(self, *site)
        self.serve("--executor", "none")
        for name in ("deleted", "stays", "waits"):
            self.submit(name, "true")
        before = self.berth("export")
        doomed = as_list(manifest("Workload", "waits"), manifest("Workload", "deleted"), site[1])
        self.assertIn("in use by Workload default/stays", self.berth("delete", "-f", "-", stdin=doomed, status=1))
        self.assertEqual(self.berth("export"), before)
        self.berth("cancel", "deleted")
        self.assertEqual(self.state("waits"), "Admitted")

    def test_a_dry_run_of_a_local_queue_whose_use_is_tracked(self):
        sharing = {"usageHalfLifeTime": "1h", "usageSamplingInterval": "1m"}
        version = "config.kueue.x-k8s.io/v1beta2"
        configuration = {"apiVersion": version, "kind": "Configuration", "admissionFairSharing": sharing}
        scope = {"admissionMode": "UsageBasedAdmissionFairSharing"}
        apply(self, configuration, *queue("default", {"cpu": 1}, admissionScope=scope))
        self.serve("--executor", "none")
        new = as_list(manifest("LocalQueue", "new", clusterQueue="default"))
        self.berth("apply", "-f", "-", "--dry-run", stdin=new)
        self.assertNotIn("new", self.berth("get", "lq"))
        self.berth("apply", "-f", "-", stdin=new)
        self.submit("a", "true", "--queue", "new")
        self.assertEqual(self.state("a"), "Admitted")
