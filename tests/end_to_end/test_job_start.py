"""A job starts as it would from its submitter's shell."""

import json
import os
import pwd
import resource
import socket

from harness import SiteCase


class JobStart(SiteCase):
    def test_it_has_the_umask_and_the_soft_limits(self):
        self.serve()

        def as_a_shell_would():
            os.umask(0o027)
            for kind, soft in [
                (resource.RLIMIT_STACK, 4 << 20),
                (resource.RLIMIT_NOFILE, 99),
                (resource.RLIMIT_CPU, 777),
            ]:
                resource.setrlimit(kind, (soft, resource.getrlimit(kind)[1]))

        self.identity = {"preexec_fn": as_a_shell_would}
        output = self.berth("run", "--output", "out", "sh", "-c", "umask; ulimit -s; ulimit -n; ulimit -t")
        self.assertEqual(output.split(), ["0027", "4096", "99", "777"])
        self.assertEqual((self.folder / "out").stat().st_mode & 0o777, 0o640)

    def test_no_hard_limit_of_the_server_is_raised(self):
        self.identity = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (200, 300))}
        self.serve()
        self.identity = {}
        self.assertEqual(self.berth("run", "sh", "-c", "ulimit -Sn; ulimit -Hn").split(), ["300", "300"])

    def test_it_has_a_shells_variables_even_if_nobody_passed_them_on(self):
        self.berth("run", "true")
        container = {"command": ["env"], "workingDir": "/usr", "resources": {"requests": {"cpu": "10m"}}}
        job = {
            "apiVersion": "batch/v1",
            "kind": "Job",
            "metadata": {"name": "a"},
            "spec": {"template": {"spec": {"containers": [container]}}},
        }
        self.berth("apply", "-f", "-", stdin=json.dumps(job))
        variables = dict(line.split("=", 1) for line in self.berth("logs", "-f", "a").splitlines())
        me = pwd.getpwuid(os.geteuid())
        expected = {
            "HOME": me.pw_dir,
            "USER": me.pw_name,
            "LOGNAME": me.pw_name,
            "SHELL": me.pw_shell,
            "PWD": "/usr",
            "HOSTNAME": socket.gethostname(),
        }
        self.assertEqual({name: variables.get(name) for name in expected}, expected)

    def test_a_repeat_from_another_terminal_is_the_same_request(self):
        names = set()
        for self.env["TERM"] in ("xterm", "screen"):
            names.add(self.berth("submit", "--idempotency-key", "once", "true"))
        self.assertEqual(len(names), 1)

    def test_commands_that_need_no_site_need_no_home_and_make_none(self):
        for self.env in ({"PATH": self.env["PATH"]}, {"HOME": str(self.folder)}):
            self.assertIn("kind: Node", self.berth("machine"))
            self.assertIn("complete", self.berth("completion", "bash"))
            self.assertIn(".TH", self.berth("manual"))
        self.assertEqual(list(self.folder.iterdir()), [])
