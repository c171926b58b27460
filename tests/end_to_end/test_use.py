"""What pods have really used, and the metrics of nodes, outcomes and copies."""

import json
import re
import shutil
import subprocess
import time
import urllib.request

from harness import EXAMPLES, SiteCase, require_root
from sites import apply, node, queue

BUSY = "import time\nkept = b'x' * (100 << 20)\nwhile time.process_time() < 0.5: pass"
OFFERED = {"cpu": 9, "memory": "9Gi", "nvidia.com/gpu": 2}


class Use(SiteCase):
    def start_site(self, *flags):
        apply(self, node("n1", OFFERED), *queue("default", OFFERED))
        self.serve(*flags)

    def check_measured(self):
        self.berth("run", "--name", "a", "--cpu", 2, "--memory", "400Mi", "/usr/bin/python3", "-c", BUSY)
        ((seconds, peak, *requested),) = self.sql(
            "SELECT cpu_seconds, peak_memory_bytes >> 20, requested_cpu, requested_memory_bytes >> 20 FROM audit_pods"
        )
        self.assertEqual((0.45 < seconds < 2, 100 <= peak < 200, requested), (True, True, [2, 400]), (seconds, peak))
        self.assertRegex(self.berth("describe", "a"), r"\n  1 +main +0 +1 +\d\.\ds +\d\.\d\d +2\.00 +1\d\dMi +400Mi")

    def test_use_is_recorded_beside_the_request_and_added_up(self):
        self.start_site()
        self.check_measured()
        (only,) = json.loads(self.berth("usage", "--efficiency", "-o", "json"))
        self.assertEqual(only["pods"], 1)
        self.assertLess(only["used_core_hours"], 0.6 * only["core_hours"])
        self.assertAlmostEqual(only["peak_memory_gib_hours"] / only["memory_gib_hours"], 0.37, delta=0.13)
        self.assertRegex(self.berth("usage", "--efficiency", "--by", "queue"), r"\ndefault +1 +\S+ +\d+% +\S+ +\d+% ")
        self.assertRegex(self.berth("usage", "--efficiency", "-o", "csv"), "^user,pods,core_hours,used_core_hours,")
        self.assertEqual(json.loads(self.berth("usage", "--efficiency", "--since", "0s", "-o", "json")), [])

    def test_without_a_cgroup_the_kernels_sums_for_children_serve(self):
        require_root(self)
        shutil.chown(self.folder, "nobody")
        self.program, self.identity = self.launch_as("nobody")
        self.start_site()
        self.assertIn("no writable memory cgroup", self.server_log.read_text())
        self.check_measured()

    def test_gpus_are_measured_where_nvidia_smi_can(self):
        program = self.folder / "nvidia-smi"
        program.write_text("#!/bin/sh\nprintf '0, GPU-a, 30, 100\\n1, GPU-b, 90, [N/A]\\n2, GPU-c, 1, 7777\\n'")
        program.chmod(0o755)
        self.env["PATH"] = f"{self.folder}:{self.env['PATH']}"
        self.start_site()
        self.submit("a", "until [ -e go ]; do sleep 0.05; done", "--gpus", 2)
        self.until(lambda: re.search(r"60% +100Mi", self.berth("describe", "a")))
        (self.folder / "go").touch()
        self.berth("wait", "a")
        self.assertEqual(self.sql("SELECT gpu_utilisation, gpu_memory_bytes >> 20 FROM audit_pods"), [(0.6, 100)])

    def test_a_job_is_charged_only_until_it_ended_though_the_server_was_down(self):
        self.start_site()
        self.submit("a", "touch up; until [ -e go ]; do sleep 0.05; done")
        self.until(lambda: (self.folder / "up").exists())
        self.kill(self.server_pid())
        (self.folder / "go").touch()
        self.until(lambda: next(self.folder.glob("*.d/pods/*/*/record")).read_text().count("\n") == 2)
        self.serve()
        ends = "SELECT ended_at FROM audit_pods UNION SELECT held_until FROM audit_usage"
        self.assertEqual(len(self.sql(ends + " UNION SELECT finished_at FROM audit_workloads")), 1)

    def test_an_outage_uses_up_no_time_limit(self):
        self.start_site()
        first = "[ $BERTH_ATTEMPT$BERTH_TRY = 11 ] || exit 0; echo $PPID > $BERTH_WORKLOAD; "
        for name in ("lost", "retried"):
            self.submit(name, first + "until [ -e go ]; do sleep 0.05; done; exit 1", "--time", "6s", "--retries", 1)
        supervisors = [int(self.until(lambda: self.text(name))) for name in ("lost", "retried")]
        self.kill(self.server_pid())
        self.kill(supervisors[0])
        (self.folder / "go").touch()
        time.sleep(6)
        self.serve()
        self.berth("wait", "lost", "retried")

    def test_the_metrics_have_all_that_the_example_alerts_ask_for(self):
        (self.folder / "copies").mkdir()
        self.start_site("--listen", "127.0.0.1:0", "--backup-dir", "copies")
        self.berth("run", "false", status=1)
        self.submit("holder", "sleep 600", "--gpus", 1)
        self.submit("waiter", "true", "--gpus", 2)
        self.berth("cordon", "n1")
        (url,) = re.findall(r"http://\S+", self.server_log.read_text())
        token = self.berth("token", "create", "--role", "viewer").strip()
        request = urllib.request.Request(url + "metrics", headers={"Authorization": f"Bearer {token}"})

        def scrape():
            with urllib.request.urlopen(request) as answer:
                return answer.read().decode()

        self.until(lambda: re.search(r"berth_last_backup_age_seconds\S* \d{1,2}(\.|\n)", scrape()))
        text = scrape()
        for line in [
            'berth_node_ready{node="n1"} 1',
            'berth_node_cordoned{node="n1"} 1',
            'berth_node_free_devices{node="n1",resource="nvidia.com/gpu"} 1',
            'berth_workload_outcomes_total{cluster_queue="default",state="Failed",reason="Failed"} 1',
            f'berth_build_info{{version="{self.berth("--version").split()[1]}"}} 1',
        ]:
            self.assertIn(line, text.splitlines())
        rules = EXAMPLES / "alerts.rules"
        subprocess.run(["promtool", "check", "rules", "--lint-fatal", rules], check=True, capture_output=True)
        for name in re.findall(r"(?:berth|kueue)_\w+", rules.read_text()):
            self.assertIn(f"# TYPE {name} ", text)
