"""What a server logs, and in which form."""

import json

from harness import SiteCase


class Log(SiteCase):
    def log_of_a_job(self, *flags):
        self.server_log = self.folder / "own.log"
        with open(self.server_log, "w") as log:
            self.start("serve", *flags, stderr=log)
        self.until(self.server_pid)
        self.berth("run", "true")
        spec = "{template: {spec: {containers: [{name: a, image: unused, command: ['true']}]}}}"
        job = f"{{apiVersion: batch/v1, kind: Job, metadata: {{name: a}}, spec: {spec}}}"
        self.berth("apply", "-f", "-", stdin=job)
        self.berth("wait", "a")
        self.kill(self.server_pid(), 15)
        return self.server_log.read_text().splitlines()

    def test_as_json_every_line_is_an_object_the_executors_too(self):
        lines = [json.loads(each) for each in self.log_of_a_job("--log-format", "json", "--log-level", "debug")]
        self.assertEqual({tuple(each) for each in lines}, {("level", "message", "time")})
        self.assertEqual({each["level"] for each in lines}, {"debug", "info", "warning"})
        self.assertTrue(any("images are not used" in each["message"] for each in lines))

    def test_a_level_leaves_out_those_below(self):
        lines = self.log_of_a_job("--log-level", "warning")
        self.assertEqual({each.split()[3] for each in lines}, {"[warning]"})
