"""Devices, limits, and what a job is told when it cannot have them."""

import json
import os
import pty
import sys

from harness import EXAMPLES, SiteCase


class Containment(SiteCase):
    def pretend_gpus(self, count):
        program = self.folder / "nvidia-smi"
        program.write_text("#!/bin/sh\n" + "".join(f"echo '{i}, 00000000:F{i}:00.0'\n" for i in range(count)))
        program.chmod(0o755)
        self.env["PATH"] = f"{self.folder}:{self.env['PATH']}"

    def require_cgroup(self, controller):
        if f"no writable {controller} cgroup" in self.server_log.read_text():
            self.skipTest(f"this machine has no writable {controller} cgroup, and the server said so")

    def test_each_pod_gets_its_own_gpus_also_across_a_restart(self):
        self.pretend_gpus(4)
        self.submit("first", "echo $CUDA_VISIBLE_DEVICES >> held; sleep 600", "--pods", 2, "--gpus", 1)
        self.until(lambda: sorted(self.text("held").split()) == ["0", "1"])
        self.kill(self.server_pid())
        self.assertEqual(self.berth("run", "--cpu", "10m", "--gpus", 2, "printenv", "CUDA_VISIBLE_DEVICES"), "2,3\n")
        self.assertEqual(self.berth("run", "--cpu", "10m", "printenv", "CUDA_VISIBLE_DEVICES"), "\n")
        self.assertEqual(
            self.sql("SELECT devices FROM audit_pods ORDER BY uid, rank"), [("0",), ("1",), ("2,3",), (None,)]
        )

    def test_the_printed_site_applies_and_a_node_keeps_pods_to_its_devices_and_cores(self):
        self.pretend_gpus(2)
        site = json.loads(self.berth("machine", "-o", "json"))
        core = str(max(os.sched_getaffinity(0)))
        node = next(item for item in site["items"] if "berth/devices" in item["metadata"].get("annotations", {}))
        node["metadata"]["annotations"] = {"berth/devices": "GPU-a,GPU-b", "berth/cpuset": core}
        self.berth("apply", "-f", "-", stdin=json.dumps(site))
        self.serve()
        script = "echo $CUDA_VISIBLE_DEVICES; grep Cpus_allowed_list /proc/self/status"
        output = self.berth("run", "--gpus", 2, "--require", "socket", "sh", "-c", script).split()
        self.assertEqual(output[0], "GPU-a,GPU-b")
        self.require_cgroup("cpuset")
        self.assertEqual(output[2], core)

    def test_a_kill_for_memory_is_reported_as_that(self):
        self.serve()
        self.require_cgroup("memory")
        self.assertIn(
            "OutOfMemory", self.berth("run", "--memory", "64Mi", sys.executable, "-c", "b'x' * 2**30", status=137)
        )
        self.berth("run", "--memory", "64Mi", sys.executable, "-c", "b'x' * 2**20")

    def test_a_job_that_can_never_fit_is_told_so_with_the_figures(self):
        self.assertRegex(
            self.berth("run", "--cpu", 9999, "true", status=1),
            r"needs 9999 cpu, and the queue can never have more than \d+",
        )
        self.assertIn(
            "no quota for nvidia.com/gpu", self.attempt("submit", "--name", "kept", "--gpus", 99, "true").stderr
        )
        self.assertEqual(self.sql("SELECT name, state FROM audit_workloads"), [("kept", "Pending")])

    def test_a_log_stops_at_its_cap_and_the_users_file_does_not(self):
        self.serve("--log-limit", "1Ki")
        self.assertRegex(
            self.berth("run", "--output", "all", "seq", 100000),
            r"^1\n2\n(.|\n){1020}\nberth: this log has reached its limit.*\n$",
        )
        self.assertEqual(len(self.text("all").split()), 100000)

    def test_a_job_that_keeps_getting_lost_is_given_up(self):
        self.assertIn(
            "PodsLost", self.berth("run", "sh", "-c", "echo $BERTH_ATTEMPT >> runs; kill -9 $PPID; sleep 600", status=1)
        )
        self.assertEqual(self.text("runs").split(), list("123456"))

    def test_run_says_on_a_terminal_what_it_waits_for(self):
        self.submit("gate", "sleep 600")
        terminal, its_end = pty.openpty()
        self.start("run", "--after", "gate", "true", stderr=its_end)
        os.close(its_end)
        with open(terminal) as screen:
            self.assertIn("waits for gate to finish", screen.readline())

    def test_ranks_find_each_other(self):
        output = self.berth("run", "--pods", 4, "--cpu", "100m", sys.executable, EXAMPLES / "allreduce.py")
        self.assertEqual([line.rpartition(" ")[2] for line in output.splitlines()], ["14"] * 4)
