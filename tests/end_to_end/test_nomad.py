"""Runs nomad_suite.py in network and process namespaces of its own, which take all that it leaves with them."""

import shutil
import subprocess
import sys
import unittest

from harness import require, require_root


class Nomad(unittest.TestCase):
    def test_the_suite(self):
        require_root(self)
        require(self, shutil.which("nomad") and shutil.which("litestream"), "nomad and litestream on the PATH")
        apart = [
            "unshare",
            "--net",
            "--pid",
            "--mount-proc",
            "--kill-child",
            "sh",
            "-c",
            'ip link set lo up && "$@"; exit',
            "sh",
        ]
        self.assertEqual(subprocess.run([*apart, sys.executable, "-B", "-m", "unittest", "nomad_suite"]).returncode, 0)
