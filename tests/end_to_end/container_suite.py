"""Pods in images, through a real podman. containers_apart.py starts this."""

import json
import os
import pwd
import shutil
import signal
import socket
import subprocess
from pathlib import Path

import job_rules
import nomad_cluster
import pod_rules
import podman_harness
import step_rules
from gang_harness import AWAIT_GO, GangCase
from harness import BERTH, SiteCase
from podman_harness import LIKE_HOST, TINY, containers

IN_TINY = ["--cpu", "10m", "--image", TINY]


def setUpModule():
    ContainerCase.storage = podman_harness.set_up_podman()


class ContainerCase(GangCase):
    storage: Path

    def set_up_site(self):
        self.addCleanup(self.until, lambda: not containers())
        super().set_up_site()

    def alive(self, pid):
        return podman_harness.alive_in_a_container(pid)

    def stored_elsewhere(self):
        return b"".join(each.read_bytes() for each in self.storage.rglob("*") if each.suffix in (".db", ".json"))


class TheRulesInAnImage(ContainerCase, pod_rules.PodRules, step_rules.StepRules, job_rules.JobRules):
    server_flags = ["--containers", "podman"]
    mpi_variables = {"OMPI_MCA_btl_tcp_if_include": "lo", "OMPI_MCA_oob_tcp_if_include": "lo", "HYDRA_IFACE": "lo"}

    def setUp(self):
        super().setUp()
        self.add_nodes()
        self.set_up_site()
        wrapper = self.folder / "bin/in-image"
        giving_image = f'case $1 in run | submit) verb=$1; shift; set -- $verb --image {LIKE_HOST} "$@" ;; esac'
        wrapper.write_text(f'#!/bin/bash\n{giving_image}\nexec {self.program} "$@"')
        wrapper.chmod(0o755)
        self.program = str(wrapper)

    def as_its_executor_wants(self, pod):
        mounts = [{"name": "work", "mountPath": "/shared"}]
        shared = {"image": LIKE_HOST, "workingDir": "/shared", "volumeMounts": mounts}
        for kind in pod.keys() & {"containers", "initContainers"}:
            pod[kind] = [{**shared, **each} for each in pod[kind]]
        return {**pod, "volumes": [{"name": "work", "emptyDir": {}}]}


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


class Locally(ImageRules):
    server_flags = ["--containers", "podman"]

    def setUp(self):
        super().setUp()
        self.add_nodes()
        self.set_up_site()

    def test_volumes_and_the_pull_policy(self):
        volumes = [
            {"name": "new", "hostPath": {"path": f"{self.folder}/new", "type": "DirectoryOrCreate"}},
            {"name": "empty", "emptyDir": {}},
            {"name": "claim", "persistentVolumeClaim": {"claimName": "x"}},
        ]
        mounts = [{"name": "new", "mountPath": "/new", "subPath": "part"}, {"name": "empty", "mountPath": "/empty"}]
        first = {"name": "first", "image": TINY, "command": ["touch", "/empty/note"], "volumeMounts": mounts}
        main = {"command": ["cp", "/empty/note", "/new"], "volumeMounts": mounts}
        self.assertIn('"claim" is not used', self.job("a", main, volumes=volumes, initContainers=[first]).stderr)
        self.berth("wait", "a")
        self.assertTrue((self.folder / "new/part/note").exists())
        self.job("never", {"image": "localhost/absent", "imagePullPolicy": "Never"})
        self.assertIn("imagePullPolicy is Never", self.berth("wait", "never", status=127))
        said = self.berth("run", *IN_TINY, "--mount", "/no/such:/x", status=127)
        self.assertRegex(said, f"cannot run the image {TINY}: .*/no/such")
        self.assertIn("SOURCE:TARGET", self.berth("run", *IN_TINY, "--mount", "a:b", status=2))
        self.assertIn("with an --image", self.berth("run", "--mount", "/tmp:/b", "true", status=1))

    def test_it_sees_only_its_own_gpus(self):
        nodes = [{"path": f"/dev/gpu{i}", "hostPath": path} for i, path in enumerate(["/dev/zero", "/dev/full"])]
        devices = [{"name": f"GPU-{i}", "containerEdits": {"deviceNodes": [each]}} for i, each in enumerate(nodes)]
        Path("/run/cdi").mkdir(exist_ok=True)
        spec = {"cdiVersion": "0.5.0", "kind": "nvidia.com/gpu", "devices": devices}
        Path("/run/cdi/gpus.json").write_text(json.dumps(spec))
        node = json.loads(self.berth("get", "node", "n1", "-o", "json"))
        node["metadata"]["annotations"] = {"berth/devices": "GPU-0,GPU-1"}
        node["status"]["allocatable"]["nvidia.com/gpu"] = 2
        self.berth("apply", "-f", "-", stdin=json.dumps(node))
        for name in "ab":
            script = f"echo /dev/gpu* $CUDA_VISIBLE_DEVICES > {name}; {AWAIT_GO}"
            self.submit(name, script, "--image", TINY, "--gpus", 1)
        self.assertEqual([self.await_text(name) for name in "ab"], [["/dev/gpu0 0"], ["/dev/gpu1 0"]])
        self.assertEqual(self.berth("run", *IN_TINY, "sh", "-c", "echo /dev/gpu*"), "/dev/gpu*\n")

    def test_nothing_is_left_of_many_at_once_or_of_a_killed_supervisor(self):
        def processes():
            return subprocess.run(["pgrep", "--uid", "daemon", "--runstates", "DRST"], capture_output=True).stdout

        subprocess.run(["kill", *processes().split()], capture_output=True)
        self.become("daemon")
        self.submit("many", "sleep 0.$((RANDOM % 5))", "--image", TINY, "--array", "1-12%4")
        self.berth("wait", "many")
        self.submit("a", "[ $BERTH_ATTEMPT = 2 ] || { echo up; sleep 600; }", "--image", TINY)
        self.until(lambda: self.berth("logs", "a"))
        keeper = subprocess.check_output(["pgrep", "--exact", "berth-container"], text=True).strip()
        os.kill(int(Path(f"/proc/{keeper}/stat").read_text().split()[3]), signal.SIGKILL)
        self.berth("wait", "a")
        self.submit("deaf", "trap '' TERM; echo up; sleep 600", "--image", TINY)
        self.until(lambda: self.berth("logs", "deaf"))
        self.berth("cancel", "--force", "deaf")
        self.berth("wait", "deaf", status=130)
        self.until(lambda: not processes())


class OnNomad(nomad_cluster.NomadCase, ImageRules):
    more_rights = ["read-fs", "alloc-exec", "alloc-node-exec"]
    server_flags = ["--executor", "nomad", "--containers", "podman"]

    def setUp(self):
        super().setUp()
        self.set_up_site()
        self.until(lambda: not self.berth("get", "pods", "-A"))


class SiteOfOne(SiteCase):
    def test_an_ordinary_user_runs_an_image_with_no_setup_and_a_manifests_stays_unused(self):
        account = pwd.getpwnam("nobody")
        os.chown(self.folder, account.pw_uid, account.pw_gid)
        self.program = str(self.folder / "berth")
        shutil.copy(BERTH, self.program)
        self.identity = {"user": account.pw_uid, "group": account.pw_gid, "extra_groups": []}
        self.assertEqual(self.berth("run", "--image", TINY, "--", "cat", "/etc/os-release"), "NAME=Tiny\n")
        container = {"name": "a", "image": TINY, "command": ["cat", "/etc/os-release"]}
        spec = {"template": {"spec": {"containers": [container]}}}
        job = {"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": "a"}, "spec": spec}
        self.berth("apply", "-f", "-", stdin=json.dumps(job))
        self.berth("wait", "a")
        self.assertEqual(self.berth("logs", "a"), Path("/etc/os-release").read_text())
