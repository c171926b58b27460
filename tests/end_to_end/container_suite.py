"""Pods in images, through a real podman. containers_apart.py starts this."""

import json
import os
import pwd
import shutil
import signal
import subprocess
from pathlib import Path

import image_rules
import job_rules
import nomad_cluster
import pod_rules
import podman_harness
import step_rules
from gang_harness import AWAIT_GO
from harness import BERTH, SiteCase
from image_rules import IN_TINY, ContainerCase
from podman_harness import LIKE_HOST, TINY


def setUpModule():
    ContainerCase.storage = podman_harness.set_up_podman()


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


class Locally(image_rules.ImageRules):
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

    def test_an_entrypoint_that_exits_with_127_fails_as_any_program_does(self):
        entrypoint = '--change=ENTRYPOINT ["sh", "-c", "exit 127"]'
        podman_harness.podman("root", "import", "--quiet", entrypoint, self.storage / "tiny.tar", "localhost/fails")
        self.job("job", {"image": "localhost/fails"})
        self.berth("submit", "--name", "again", "--cpu", "10m", "--image", "localhost/fails", "--retries", 1)
        for name in ("job", "again"):
            self.assertIn("pod 0 exited with", self.berth("wait", name, status=127))
        self.assertEqual(self.sql("SELECT try FROM audit_pods WHERE workload = 'again' ORDER BY try"), [(1,), (2,)])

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


class OnNomad(nomad_cluster.NomadCase, image_rules.ImageRules):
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
