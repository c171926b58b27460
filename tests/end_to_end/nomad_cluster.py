"""A Nomad server with ACLs and three clients. It starts only where the network is nothing but loopback."""

import contextlib
import json
import os
import shutil
import socket
import subprocess
import tempfile
import time
import urllib.request
from pathlib import Path

from harness import SiteCase

ADDRESS = "http://127.0.0.1:4646"
CLIENTS = {"n1": ("b1", "r1"), "n2": ("b1", "r2"), "n3": ("b2", "r3")}
NO_LOOKUPS = "env_aws,env_gce,env_azure,env_digitalocean,consul,vault"


class Cluster:
    def __init__(self, folder, first_port=4646, more=""):
        assert [name for _, name in socket.if_nameindex()] == ["lo"], "this needs a network namespace of its own"
        self.folder = Path(folder)
        self.folder.chmod(0o755)
        self.agents = {}
        self.token = ""
        self.first_port = first_port
        self.more = more

    def configuration(self, name):
        port = self.first_port + 10 * ["server", *CLIENTS].index(name)
        nowhere = f"unix://{self.folder}/nothing"
        common = f"""
            name = "{name}"
            data_dir = "{self.folder / name}"
            bind_addr = "127.0.0.1"
            disable_update_check = true
            ports {{ http = {port}, rpc = {port + 1}, serf = {port + 2} }}
            advertise {{ http = "127.0.0.1", rpc = "127.0.0.1", serf = "127.0.0.1" }}
            acl {{ enabled = true }}
            vault {{ enabled = false }}
            consul {{ address = "{nowhere}",
                      auto_advertise = false, server_auto_join = false, client_auto_join = false }}
            {self.more}
            plugin "docker" {{ config {{ endpoint = "{nowhere}" }} }}
        """
        if name == "server":
            return (
                common
                + 'server { enabled = true, bootstrap_expect = 1, min_heartbeat_ttl = "2s", heartbeat_grace = "6s" }'
            )
        return (
            common
            + f"""
            plugin "raw_exec" {{ config {{ enabled = true }} }}
            telemetry {{ publish_allocation_metrics = true }}
            client {{
              enabled = true
              servers = ["127.0.0.1:4647"]
              network_interface = "lo"
              cpu_total_compute = 8000
              memory_total_mb = 4096
              max_kill_timeout = "10m"
              gc_max_allocs = 1  # As on a client that has run its first 50 tasks, or whose disk is 80% full.
              meta {{ block = "{CLIENTS[name][0]}", rack = "{CLIENTS[name][1]}" }}
              options {{ "fingerprint.denylist" = "{NO_LOOKUPS}", "driver.allowlist" = "raw_exec" }}
            }}
        """
        )

    def start(self, name):
        (self.folder / name).mkdir(0o755, exist_ok=True)
        (self.folder / f"{name}.hcl").write_text(self.configuration(name))
        env = {"PATH": os.environ["PATH"], "TMPDIR": str(self.folder), "CHECKPOINT_DISABLE": "1"}
        with open(self.folder / f"{name}.log", "a") as log:
            command = ["nomad", "agent", "-config", f"{self.folder}/{name}.hcl"]
            self.agents[name] = subprocess.Popen(command, env=env, stdout=log, stderr=log)

    def kill(self, name):
        self.agents[name].kill()
        self.agents.pop(name).wait()

    def call(self, method, path, body=None):
        request = urllib.request.Request(
            f"{ADDRESS}/v1/{path}",
            json.dumps(body).encode() if body else None,
            {"X-Nomad-Token": self.token},
            method=method,
        )
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=30) as answer:
            return json.loads(answer.read() or "null")

    def await_answer(self, path, is_right):
        for _ in range(900):
            with contextlib.suppress(OSError):
                if is_right(self.call("GET", path)):
                    return
            time.sleep(0.1)
        raise TimeoutError((self.folder / "server.log").read_text()[-2000:])

    def make_whole(self):
        if "server" not in self.agents:
            self.start("server")
            self.await_answer("status/leader", bool)
        self.token = self.token or self.call("POST", "acl/bootstrap")["SecretID"]
        for name in CLIENTS.keys() - self.agents.keys():
            self.start(name)
        self.await_answer(
            "nodes",
            lambda nodes: sum(
                each["Status"] == "ready" and each["Drivers"].get("raw_exec", {}).get("Healthy", False)
                for each in nodes
            )
            == 3,
        )

    def token_for(self, namespace, more=()):
        """With only the rights that the manual asks for."""
        rights = json.dumps(["submit-job", "read-job", "list-jobs", "read-logs", *more])
        rules = f"""
            namespace "{namespace}" {{ capabilities = {rights} }}
            namespace "*" {{ capabilities = ["read-job"] }}
            node {{ policy = "read" }}
        """
        self.call("POST", f"namespace/{namespace}", {"Name": namespace})
        self.call("POST", f"acl/policy/{namespace}", {"Name": namespace, "Rules": rules})
        return self.call("POST", "acl/token", {"Type": "client", "Policies": [namespace]})["SecretID"]

    def close(self):
        for name in list(self.agents):
            self.kill(name)


class NomadCase(SiteCase):
    """One cluster for all the tests of a class, and a namespace in it for each."""

    cluster: Cluster
    more_rights: list[str] = []

    @classmethod
    def setUpClass(cls):
        folder = tempfile.mkdtemp(prefix="berth-nomad-")
        cls.addClassCleanup(shutil.rmtree, folder, ignore_errors=True)
        cls.cluster = Cluster(folder)
        cls.addClassCleanup(cls.cluster.close)

    def setUp(self):
        super().setUp()
        self.folder.chmod(0o755)
        self.cluster.make_whole()
        self.space = self.folder.name.replace("_", "-")
        token = self.cluster.token_for(self.space, self.more_rights)
        self.env.update(NOMAD_ADDR=ADDRESS, NOMAD_NAMESPACE=self.space, NOMAD_TOKEN=token)
