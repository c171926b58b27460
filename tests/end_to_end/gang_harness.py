"""A root server with the nodes n1, n2 and n3, for the rules that hold under every executor."""

import json
import shutil
import subprocess

from harness import EXAMPLES, PATIENCE, SiteCase

AWAIT_GO = "until [ -e go ]; do sleep 0.1; done"
NODES = {"n1": ("b1", "r1"), "n2": ("b1", "r2"), "n3": ("b2", "r3")}


class GangCase(SiteCase):
    server_flags: list[str] = []
    mpi_variables: dict[str, str] = {}

    def set_up_site(self):
        self.folder.chmod(0o755)
        self.folder.joinpath("bin").mkdir(0o755)
        self.program = shutil.copy(self.program, self.folder / "bin")
        self.env["PATH"] = f"{self.folder}/bin:{self.env['PATH']}"
        self.apply_queue()
        self.server = self.serve(*self.server_flags)
        self.addCleanup(self.cancel_all)

    def cancel_all(self):
        if self.server.poll() is not None:
            self.server = self.serve(*self.server_flags)
        self.berth("cancel", "--force", "--active")
        self.until(lambda: not self.berth("get", "--active"))

    def apply_queue(self, more=""):
        site = (EXAMPLES / "nomad.yaml").read_text()
        self.berth("apply", "-f", "-", stdin=site.replace("  resourceGroups:", more + "  resourceGroups:"))

    def add_nodes(self):
        nodes = [
            {
                "apiVersion": "v1",
                "kind": "Node",
                "metadata": {"name": name, "labels": {"berth/executor": "nomad", "block": block, "rack": rack}},
                "status": {"allocatable": {"cpu": 2, "memory": "4Gi"}},
            }
            for name, (block, rack) in NODES.items()
        ]
        self.berth("apply", "-f", "-", stdin=json.dumps({"apiVersion": "v1", "kind": "List", "items": nodes}))

    def restart(self, meanwhile=lambda: None):
        self.kill(self.server.pid)
        self.server.wait()
        meanwhile()
        self.server = self.serve(*self.server_flags)

    def go(self, name="go"):
        (self.folder / name).touch()

    def await_text(self, name, lines=1):
        self.until(lambda: self.text(name).count("\n") >= lines)
        return self.text(name).splitlines()

    def await_state(self, name, state):
        self.until(lambda: self.state(name) == state)

    def with_bytes(self, given, *words):
        command = [self.program, *map(str, words)]
        return subprocess.run(
            command, cwd=self.folder, env=self.env, input=given, capture_output=True, timeout=PATIENCE
        )

    def become(self, user):
        """The commands that follow run as the user, until the end of the test."""
        self.identity = {key: value for key, value in self.launch_as(user)[1].items() if key != "pass_fds"}
        self.folder.chmod(0o755)
        self.addCleanup(self.become_root)

    def become_root(self):
        self.identity = {}

    def stored_elsewhere(self):
        """What the executor keeps of the jobs outside the site's folder."""
        return b""

    def assert_stored_nowhere(self, secret):
        files = [
            self.db,
            *self.folder.glob("berth.db-*"),
            *self.folder.glob("*.log"),
            *self.folder.glob("berth.db.d/**/*"),
        ]
        stored = [each.read_bytes() for each in files if each.is_file()]
        for text in [*stored, self.berth("export").encode(), self.stored_elsewhere()]:
            self.assertFalse(secret.encode() in text)
