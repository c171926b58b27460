"""Steps, and what a job can ask for, on a real Nomad. test_nomad_steps.py starts this."""

import base64
import os
from pathlib import Path

import browser
import hook_rules
import job_rules
import nomad_cluster
import slurm_rules
import step_rules

CLOSE_WAIT = "08"


class OnNomad(
    nomad_cluster.NomadCase,
    browser.BrowserCase,
    step_rules.StepRules,
    job_rules.JobRules,
    slurm_rules.SlurmRules,
    hook_rules.HookRules,
    hook_rules.EventRules,
):
    more_rights = ["read-fs", "alloc-exec", "alloc-node-exec"]
    # Under the sanitizers, each berth process in a pod takes over 100 MiB.
    server_flags = [
        "--nomad-memory",
        "1Gi",
        "--executor",
        "nomad",
        "--listen",
        "127.0.0.1:8443",
        "--tls-cert",
        "cert.pem",
        "--tls-key",
        "tls.pem",
    ]
    # There is no network here but loopback, which both would pass over.
    mpi_variables = {"OMPI_MCA_btl_tcp_if_include": "lo", "OMPI_MCA_oob_tcp_if_include": "lo", "HYDRA_IFACE": "lo"}

    def setUp(self):
        super().setUp()
        self.make_certificate("cert.pem", "tls.pem")
        self.set_up_site()
        self.until(lambda: not self.berth("get", "pods", "-A"))

    def stored_elsewhere(self):
        jobs = self.cluster.call("GET", f"jobs?namespace={self.space}")
        specs = [self.cluster.call("GET", f"job/{each['ID']}?namespace={self.space}") for each in jobs]
        variables = [spec["TaskGroups"][0]["Tasks"][0]["Env"] for spec in specs]
        return str(specs).encode() + b"".join(base64.b64decode(each["BERTH_PART_0"]) for each in variables)

    def test_the_dashboard_follows_output_from_a_node(self):
        self.submit("a", "echo one; sleep 0.5; echo two >&2; until [ -e go ]; do sleep 0.1; done; echo three; exit 3")
        self.url = "https://127.0.0.1:8443"
        self.open_browser("--ignore-certificate-errors")
        self.sign_in(self.berth("token", "create", "--role", "admin").strip(), "/workloads/default/a")
        self.comes_to(lambda: self.texts(".output > div"), ["one", "two"])
        self.go()
        self.comes_to(lambda: self.texts(".output > div"), ["one", "two", "three"])
        self.assertEqual(self.texts(".output .stderr"), ["two"])

    def test_steps_that_have_ended_leave_no_connection_to_nomad(self):
        def half_closed():
            return [line for line in Path("/proc/net/tcp").read_text().splitlines() if line.split()[3] == CLOSE_WAIT]

        self.submit("a", '"$BERTH_PROGRAM" exec -- sh -c "echo up > a; until [ -e go ]; do sleep 0.1; done"; sleep 600')
        self.await_text("a")
        self.restart()
        self.go()
        for _ in range(3):
            self.berth("exec", "a", "true")
        self.until(lambda: not half_closed())

    def test_a_node_without_berth_runs_jobs_and_says_why_it_takes_no_step(self):
        # One that is not root's is not trusted on a node.
        os.chown(self.program, 1, 1)
        self.env["SECRET"] = "s"
        self.submit("a", "echo $SECRET >> a; trap 'echo signal >> a' USR1; while :; do sleep 0.1; done", "--all-env")
        self.await_text("a")
        self.assertIn("steps need the berth command on each node", self.berth("exec", "a", "true", status=255))
        self.berth("signal", "a", "USR1")
        self.assertEqual(self.await_text("a", 2), ["s", "signal"])
        self.assertIn("steps need the berth command", self.attempt("run", "-i", "--cpu", "10m", "cat").stderr)

    def test_a_token_that_may_not_exec_runs_jobs_and_is_named_for_the_rest(self):
        self.env["NOMAD_TOKEN"] = self.cluster.token_for(self.space)
        self.restart()
        self.submit("a", "trap 'echo signal >> a' USR1; echo up >> a; while :; do sleep 0.1; done")
        self.await_text("a")
        self.assertIn("alloc-exec", self.berth("exec", "a", "true", status=255))
        self.berth("signal", "a", "USR1")
        self.assertEqual(self.await_text("a", 2), ["up", "signal"])
        self.assertIn("alloc-exec", self.berth("run", "--cpu", "10m", "--all-env", "true", status=127))
