"""Runs a suite in network and process namespaces of its own, which take all that it leaves with them."""

import shutil
import subprocess
import sys

from harness import require, require_root


def run_beside_nomad(case, suite):
    require_root(case)
    require(case, shutil.which("nomad") and shutil.which("litestream"), "nomad and litestream on the PATH")
    apart = "unshare --net --pid --mount-proc --kill-child sh -c".split()
    command = [*apart, 'ip link set lo up && "$@"; exit', "sh", sys.executable, "-B", "-m", "unittest", suite]
    case.assertEqual(subprocess.run(command).returncode, 0)
