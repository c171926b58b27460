"""The site's rules, through the commands, a server and real jobs."""

import json
import subprocess

from api_harness import KUEUE, VERBS, ApiCase
from harness import EXAMPLES, require_root
from slurm_harness import SlurmCase

BUDGET = "{apiVersion: berth/v1, kind: Budget, metadata: {name: lab}, spec: {period: Year, hours: {cpu: 1}}}"


class WithSlurmsCommands(SlurmCase):
    def test_every_job_that_a_limit_keeps_out_shows_that(self):
        self.apply_queue("perUser: {maxRunning: 1, maxResources: {nvidia.com/gpu: 1}, maxSubmitted: 4}")
        self.assertIn("perUser.maxResources", self.shell("sbatch --gpus 2 --wrap true", status=1))
        first = self.sbatch("", "sleep 600")
        for _ in range(3):
            self.sbatch("")
        self.await_queue("-S i -o %r", "None\n" + 3 * "QOSMaxJobsPerUserLimit\n")
        self.assertEqual(self.berth("get").count("UserLimit"), 3)
        self.assertIn("maxSubmitted", self.shell("sbatch job.sh", status=1))
        for command in (["top"], ["usage", "--by", "user"]):
            self.assertRegex(self.berth(*command), r"main +1/1 +4/4 +nvidia.com/gpu=0/1")
        self.shell(f"scancel {first}")
        self.await_queue("-o %r", "")

    def test_a_shorter_limit_frees_a_budget(self):
        self.berth("apply", "-f", "-", stdin=BUDGET)
        first = self.sbatch("--time 45", "sleep 600")
        self.sbatch("--time 30")
        self.await_queue("-S i -o %r", "None\nAssocGrpCPUMinutesLimit\n")
        self.assertRegex(self.berth("get", "budgets"), r"lab +- +cpu +1 +0(\.0\d)? +0.7\d +0.25")
        self.shell(f"scontrol update JobId={first} TimeLimit=10")
        self.await_queue("-o %l", "10:00\n")

    def test_a_reservation_clears_its_nodes_and_takes_its_own_jobs(self):
        self.berth("submit", "--name", "outsider", "-q", "main", "--node", "n3", "--grace", "1", "--", "sleep", "600")
        self.until(lambda: self.state("outsider") == "Running")
        done = self.attempt("reserve", "course", "--nodes", "n3", "--for", "1h", "--reason", "A course")
        self.assertIn("will stop 1 workload", done.stderr)
        self.await_queue("-o %r", "ReqNodeNotAvail\n")
        said = self.ran("--reservation Course", "echo $SLURM_JOB_RESERVATION $SLURMD_NODENAME")
        self.assertEqual(said, "course n3\n")
        shown = self.shell("scontrol -o show reservation")
        self.assertRegex(shown, r"ReservationName=course .* Duration=01:00:00 Nodes=n3 .*=ACTIVE")
        self.assertRegex(self.berth("get", "nodes"), r"n3 .* course\(active\)")
        self.assertIn("no NodeReservation", self.shell("sbatch --reservation other job.sh", status=1))
        self.berth("delete", "reservation", "course")
        self.until(lambda: self.state("outsider") == "Running")

    def test_a_cordon_keeps_its_reason_until_it_is_lifted(self):
        self.berth("cordon", "n1", "--reason", "fan is loud")
        self.shell("scontrol update NodeName=n2 State=DRAIN Reason='new disk'")
        self.apply_queue()
        self.assertRegex(self.berth("get", "nodes"), r"n1 +Ready,Cordoned .* fan is loud\nn2 .* new disk\n")
        self.assertEqual(self.shell("sinfo -h -R -o '%N %E' | sort"), "n1 fan is loud\nn2 new disk\n")
        self.berth("uncordon", "n1")
        self.assertNotIn("fan", self.berth("get", "nodes"))

    def test_extend_moves_the_end_of_a_running_job(self):
        self.berth("submit", "--name", "a", "-q", "main", "--time", "1h", "--", "sleep", "600")
        self.until(lambda: self.state("a") == "Running")
        self.berth("extend", "a", "--time", "2h")
        self.assertIn("/2h", self.berth("get", "a"))
        self.berth("extend", "a", "--time", "1s")
        self.berth("wait", "a", status=124)

    def test_the_default_memory_is_a_limit_that_holds(self):
        require_root(self)
        self.apply_queue("defaultMemoryPerCpu: 128Mi")
        self.berth("submit", "--name", "a", "-q", "main", "--cpu", "2", "--", "python3", "-c", "b'x' * (400 << 20)")
        self.assertIn("memory limit", self.berth("wait", "a", status=137))


class ThroughTheApi(ApiCase):
    def setUp(self):
        require_root(self)
        super().setUp()
        self.listen("--executor", "none")
        self.call("PATCH", f"{KUEUE}/clusterqueues/vision", {"spec": {"maximumExecutionTimeSeconds": 600}})
        self.owner = self.token("submitter", "--user", "nobody")

    def submit_as_owner(self, name, status=200, **more):
        job = {"name": {"name": name}, "queue": "vision", "command": ["true"], "time_limit_seconds": 60, **more}
        return self.call("POST", f"{VERBS}/submit", job, status, token=self.owner)

    def extend(self, name, seconds, status=200, token=None):
        request = {"selections": [{"name": name}], "time_limit_seconds": seconds}
        return self.call("POST", f"{VERBS}/amend", request, status, token=token)

    def test_an_owner_may_only_shorten_or_stay_within_the_maximum_while_waiting(self):
        self.submit_as_owner("running")
        self.submit_as_owner("waiting", held=True)
        self.extend("running", 61, 403, self.owner)
        self.extend("running", 59, 200, self.owner)
        self.extend("waiting", 600, 200, self.owner)
        self.assertIn("allows at most 10m", self.extend("waiting", 601, 409, self.owner)["message"])
        self.extend("waiting", 6000)
        self.berth("release", "waiting")
        self.assertEqual(self.state("waiting"), "Admitted")

    def test_a_reservation_takes_only_its_users_and_groups(self):
        for hour, (name, users) in enumerate([("repair", ""), ("theirs", "ci,@root"), ("ours", "@nogroup")]):
            flags = ["--users", users] if users else []
            self.berth("reserve", name, "--nodes", "h1", "--from", f"{2 * hour}h", "--for", "1h", *flags)
        self.assertIn("only admins", self.submit_as_owner("a", 403, reservation="repair")["message"])
        self.assertIn("is not for nobody", self.submit_as_owner("a", 403, reservation="theirs")["message"])
        self.submit_as_owner("a", reservation="ours")
        self.assertIn("NodeReservation ours begins at", self.berth("why", "a"))
        self.assertEqual(len(self.call("GET", f"{VERBS}/nodereservations")["items"]), 3)

    def test_a_check_is_told_the_submitter_and_why_gives_its_words(self):
        command = json.dumps(["sh", "-c", "echo $BERTH_SUBMITTER has no licence; exit 2"])
        check = {
            "apiVersion": "kueue.x-k8s.io/v1beta2",
            "kind": "AdmissionCheck",
            "metadata": {"name": "licence", "annotations": {"berth/command": command}},
            "spec": {"controllerName": "berth/command"},
        }
        self.call("POST", f"{KUEUE}/admissionchecks", check, 201)
        strategy = {"admissionChecks": [{"name": "licence"}]}
        self.call("PATCH", f"{KUEUE}/clusterqueues/vision", {"spec": {"admissionChecksStrategy": strategy}})
        self.submit_as_owner("a")
        self.until(lambda: "nobody has no licence" in self.berth("why", "a"))


class InTheSimulator(ApiCase):
    def compare(self, history, rule):
        """As it is, and with the rule."""
        (self.folder / "history").write_bytes(subprocess.check_output([EXAMPLES / "history.py", history]))
        (self.folder / "rule.yaml").write_text((EXAMPLES / "policy.yaml").read_text().replace(f"# {rule}:", f"{rule}:"))
        self.berth("apply", "-f", EXAMPLES / "policy.yaml")
        report = self.berth("simulate", "history", "--policy", "as-is", "--policy", "rule.yaml", "-o", "json")
        return json.loads(report)["outcomes"]

    @staticmethod
    def wait_of(outcome, user):
        (waits,) = [each for each in outcome["waits_by_user"] if each["name"] == user]
        return waits["mean_seconds"]

    def test_least_usage_spares_the_light_users(self):
        before, after = self.compare("sweeps", "perUser")
        self.assertLess(self.wait_of(after, "ann"), self.wait_of(before, "ann") / 4)

    def test_a_minimum_run_loses_less_work(self):
        before, after = self.compare("reclaims", "preemption")
        self.assertLess(after["evictions"], before["evictions"] / 2)

    def test_a_promise_that_binds_the_site_is_kept(self):
        before, after = self.compare("giants", "promiseScope")
        self.assertGreater(before["promises_broken"], 0)
        self.assertEqual(after["promises_broken"], 0)
