"""What a pod in an image is. Each executor's part of container_suite.py inherits these tests."""

import json
import socket
from pathlib import Path

import podman_harness
from gang_harness import GangCase
from podman_harness import TINY, containers

IN_TINY = ["--cpu", "10m", "--image", TINY]


class ContainerCase(GangCase):
    storage: Path

    def set_up_site(self):
        self.addCleanup(self.until, lambda: not containers())
        super().set_up_site()

    def alive(self, pid):
        return podman_harness.alive_in_a_container(pid)

    def stored_elsewhere(self):
        return b"".join(each.read_bytes() for each in self.storage.rglob("*") if each.suffix in (".db", ".json"))


class ImageRules(ContainerCase):
    def job(self, name, container, **pod):
        container = {"name": "main", "image": TINY, "resources": {"requests": {"cpu": "10m"}}, **container}
        spec = {"backoffLimit": 0, "template": {"spec": {"containers": [container], **pod}}}
        job = {"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": name}, "spec": spec}
        return self.attempt("apply", "-f", "-", stdin=json.dumps(job))

    def output_of(self, name):
        self.berth("wait", name)
        return self.berth("logs", name)

    def test_the_images_entrypoint_and_variables_count_unless_they_are_overridden(self):
        self.env.update({"LANG": "of-the-submitter", "no.shell.name": "x"})
        (self.folder / "vars").write_text("LANG=of-the-file")
        facts = ["sh", "-c", "cat /etc/os-release; echo $PATH $LANG $PWD"]
        self.job("usual", {})
        self.job("args", {"args": ["$(A)", "--b"], "env": [{"name": "A", "value": "a"}]})
        self.job("command", {"command": facts})
        self.job("all", {"command": facts, "workingDir": "/etc", "env": [{"name": "LANG", "value": "own"}]})
        self.berth("submit", "--name", "bare", *IN_TINY)
        self.berth("submit", "--name", "flags", *IN_TINY, "--all-env", "--", *facts)
        self.berth("submit", "--name", "file", *IN_TINY, "--env-file", "vars", "--", *facts)
        for name, output in {
            "usual": "entry usual",
            "args": "entry a --b",
            "command": "NAME=Tiny\n/bin:/app tiny /app",
            "all": "NAME=Tiny\n/bin:/app own /etc",
            "bare": "entry usual",
            "flags": f"NAME=Tiny\n/bin:/app tiny {self.folder}",
            "file": f"NAME=Tiny\n/bin:/app of-the-file {self.folder}",
        }.items():
            self.assertEqual(self.output_of(name), output + "\n", name)

    def test_it_has_its_submitters_rights_on_what_is_mounted_and_takes_steps_and_signals(self):
        data, closed = self.folder / 'da,ta "1"', self.folder / "closed"
        data.mkdir()
        data.chmod(0o777)
        closed.mkdir(0o700)
        (closed / "secret").touch()
        self.become("nobody")
        script = "id -u > /a/made; touch /b/x; ls /closed; trap 'echo stopped; exit 5' TERM; trap 'echo usr1' USR1"
        mounts = [f"--mount={each}" for each in (f"{data}:/a", f"{data.name}:/b:ro", "closed:/closed")]
        self.submit("a", f"{script}; echo up; while :; do sleep 1 & wait; done", "--image", TINY, *mounts)
        self.until(lambda: "up" in self.berth("logs", "a"))
        self.restart_as_root()
        self.assertEqual(self.berth("exec", "a", "--", "sh", "-c", "cat /etc/os-release /a/made"), "NAME=Tiny\n65534\n")
        self.berth("signal", "a", "USR1")
        self.until(lambda: "usr1" in self.berth("logs", "a"))
        self.berth("cancel", "a")
        self.berth("wait", "a", status=130)
        logs = self.attempt("logs", "a")
        self.assertEqual(logs.stdout.split(), ["up", "usr1", "stopped"])
        self.assertRegex(logs.stderr, "Read-only file system\n.*Permission denied")
        self.assertEqual([(each.name, each.owner()) for each in data.iterdir()], [("made", "nobody")])

    def restart_as_root(self):
        identity = self.identity
        self.become_root()
        self.restart()
        self.identity = identity

    def test_a_slow_pull_shows_and_one_that_fails_is_named_and_neither_holds_others_up(self):
        registry = self.enterContext(socket.create_server(("127.0.0.1", 0)))
        image = f"127.0.0.1:{registry.getsockname()[1]}/slow"
        for name in ("slow", "cancelled"):
            self.berth("submit", "--name", name, "--cpu", "10m", "--image", image)
            self.until(lambda: f"is pulling the image {image}" in self.berth("why", name))
        self.berth("cancel", "cancelled")
        self.berth("wait", "cancelled", status=130)
        self.assertEqual(self.berth("run", *IN_TINY), "entry usual\n")
        registry.close()
        said = self.berth("wait", "slow", status=127)
        self.assertRegex(said, f"FailedToStart: pod 0: cannot pull the image {image}: .*connection re")
