"""Job and JobSet files, run on a site of one."""

import json

from harness import EXAMPLES, SiteCase


class KubernetesJobs(SiteCase):
    def setUp(self):
        super().setUp()
        self.serve()
        self.berth("run", "true")

    def container(self, name, script, **more):
        return {
            "name": name,
            "image": "busybox",
            "command": ["sh", "-c", script],
            "workingDir": str(self.folder),
            "resources": {"requests": {"cpu": "10m"}},
            **more,
        }

    def job_spec(self, script, pod=None, **spec):
        return {"template": {"spec": {"containers": [self.container("main", script)], **(pod or {})}}, **spec}

    def apply(self, kind, spec):
        version = "batch/v1" if kind == "Job" else "jobset.x-k8s.io/v1alpha2"
        self.berth(
            "apply",
            "-f",
            "-",
            stdin=json.dumps({"apiVersion": version, "kind": kind, "metadata": {"name": "job"}, "spec": spec}),
        )

    def test_the_example_runs_each_index_once(self):
        self.berth("apply", "-f", EXAMPLES / "job.yaml")
        self.berth("wait", "shards")
        self.assertEqual(sorted(self.berth("logs", "shards").splitlines()), [f"shard {i}" for i in range(6)])

    def test_finished_indexes_survive_an_eviction_and_give_back_their_quota(self):
        script = (
            "echo $JOB_COMPLETION_INDEX >> ran; [ $JOB_COMPLETION_INDEX != 2 ] || [ $BERTH_ATTEMPT = 2 ] || sleep 600"
        )
        self.apply("Job", self.job_spec(script, completionMode="Indexed", completions=5, parallelism=3))
        self.until(
            lambda: len(self.text("ran").split()) == 5
            and '"used": "10m"' in self.berth("top", "-o", "json", "--depth", 0)
        )
        self.berth("hold", "job")
        self.until(lambda: self.state("job") == "Held")
        with self.assertRaisesRegex(AssertionError, "completions cannot change once it has done part"):
            self.apply("Job", self.job_spec(script, completionMode="Indexed", completions=9, parallelism=3))
        self.berth("release", "job")
        self.berth("wait", "job")
        self.assertEqual(sorted(self.text("ran").split()), list("012234"))
        self.assertEqual(
            self.sql("SELECT amount FROM audit_usage WHERE workload = 'job' AND resource = 'cpu' ORDER BY attempt"),
            [(0.03,), (0.01,)],
        )
        self.assertEqual(self.server_log.read_text().count("images are not used"), 1)

    def test_the_backoff_limit_and_the_deadline_end_a_job(self):
        self.apply("Job", self.job_spec("exit 3", backoffLimit=0))
        self.assertIn("BackoffLimitExceeded", self.berth("wait", "job", status=3))
        self.berth("delete", "job", "job")
        self.apply("Job", self.job_spec("exit 3", activeDeadlineSeconds=1))
        self.assertIn("DeadlineExceeded", self.berth("wait", "job", status=3))

    def test_a_failed_index_leaves_the_others_to_finish(self):
        script = "echo $JOB_COMPLETION_INDEX >> ran; [ $JOB_COMPLETION_INDEX != 0 ]"
        self.apply(
            "Job",
            self.job_spec(
                script, completionMode="Indexed", completions=3, backoffLimitPerIndex=0, ttlSecondsAfterFinished=0
            ),
        )
        self.until(
            lambda: self.sql("SELECT 1 FROM audit_workloads WHERE reason = 'FailedIndexes' AND deleted_at IS NOT NULL")
        )
        self.assertEqual(self.text("ran").split(), list("012"))

    def test_init_containers_come_first_sidecars_stop_last_and_variables_expand(self):
        variables = [
            {"name": "A", "valueFrom": {"fieldRef": {"fieldPath": "metadata.namespace"}}},
            {"name": "B", "value": "$(A)-$$(A)-$(C)"},
        ]
        pod = {
            "initContainers": [
                self.container(
                    "side", "trap 'echo side >> order; exit 9' TERM; touch up; sleep 600 & wait", restartPolicy="Always"
                ),
                self.container("init", "until [ -e up ]; do sleep 0.05; done; echo init >> order"),
            ],
            "containers": [self.container("main", "echo '$(B)' >> order", env=variables)],
        }
        self.apply("Job", self.job_spec("", pod))
        self.berth("wait", "job")
        self.assertEqual(self.text("order").split(), ["init", "default-$(A)-$(C)", "side"])

    def test_a_container_without_a_command_fails_at_once_and_says_so(self):
        self.apply("Job", self.job_spec("", {"containers": [{"name": "app", "image": "app", "args": ["x"]}]}))
        self.assertIn("container app has no command", self.berth("wait", "job", status=127))

    def test_without_podman_an_image_is_refused_and_mounts_are_warned_of(self):
        self.kill(self.server_pid(), 15)
        self.env["PATH"] = str(self.folder)
        self.assertIn("apt install podman", self.berth("serve", "--containers", "podman", status=1))
        self.assertIn("apt install podman", self.berth("run", "--image", "app", "true", status=1))
        self.serve()
        self.assertIn("apt install podman", self.berth("submit", "--image", "app", status=1))
        container = self.container("a", "true", volumeMounts=[{"name": "v", "mountPath": "/v"}])
        spec = {"template": {"spec": {"containers": [container], "volumes": [{"name": "v", "emptyDir": {}}]}}}
        job = {"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": "a"}, "spec": spec}
        self.assertIn("--containers podman", self.attempt("apply", "-f", "-", stdin=json.dumps(job)).stderr)

    def test_a_job_is_paused_while_its_parallelism_is_0(self):
        self.apply("Job", self.job_spec("echo ran", parallelism=0))
        self.assertEqual(self.state("job"), "Pending")
        self.apply("Job", self.job_spec("echo ran", parallelism=1))
        self.assertEqual(self.berth("logs", "-f", "job"), "ran\n")

    def test_a_job_set_restarts_whole_and_ends_with_its_target(self):
        workers = self.job_spec(
            "echo $BERTH_POD_SET$JOB_COMPLETION_INDEX >> ran; sleep 600", parallelism=2, completions=2
        )
        driver = self.job_spec(
            "until [ $(cat ran | wc -l) -ge $((BERTH_TRY * 4)) ]; do sleep 0.05; done; [ $BERTH_TRY = 2 ]",
            backoffLimit=0,
        )
        jobs = [
            {"name": "Workers", "replicas": 2, "template": {"spec": workers}},
            {"name": "driver", "template": {"spec": driver}},
        ]
        policies = {
            "failurePolicy": {"maxRestarts": 1},
            "successPolicy": {"operator": "All", "targetReplicatedJobs": ["driver"]},
        }
        self.apply("JobSet", {"replicatedJobs": jobs, **policies})
        self.berth("wait", "job")
        self.assertEqual(sorted(self.text("ran").split()), ["workers0"] * 4 + ["workers1"] * 4)
        self.assertEqual(self.sql("SELECT DISTINCT attempt FROM audit_pods"), [(1,)])

    def test_a_job_sets_entry_waits_for_the_one_it_depends_on(self):
        first = {"name": "first", "template": {"spec": self.job_spec("sleep 0.2; touch prepared")}}
        second = {"name": "second", "template": {"spec": self.job_spec("test -e prepared", backoffLimit=0)}}
        self.apply(
            "JobSet", {"replicatedJobs": [first, {**second, "dependsOn": [{"name": "first", "status": "Complete"}]}]}
        )
        self.berth("wait", "job")
        self.assertEqual(
            self.sql("SELECT pod_set FROM audit_pods WHERE workload = 'job' ORDER BY started_at"),
            [("first",), ("second",)],
        )
