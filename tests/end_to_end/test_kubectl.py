"""The real kubectl, with the file that `token create --kubeconfig` prints."""

import json
import shutil
import subprocess

import sites
from harness import EXAMPLES, PATIENCE, ROOT, SiteCase, require
from manual_pages import BLOCK

# That of .ci/run, before any that the machine has.
KUBECTL = shutil.which("kubectl", path=ROOT / "build/peers/bin") or shutil.which("kubectl") or ""


def field_rows(schema):
    """One for this type, and one for each below it."""
    schema = schema.get("items", schema)
    if schema.get("title", "ObjectMeta") == "ObjectMeta":
        return
    fields = schema["properties"]
    cells = [
        ", ".join(f"`{name}`" for name in fields if fields[name]["x-berth-handling"] == handling)
        for handling in ["Acted", "Warned", "Harmless"]
    ]
    yield f"| {' | '.join([schema['title'], *cells])} |".replace("  ", " ")
    for each in fields.values():
        yield from field_rows(each)


class Kubectl(SiteCase):
    def setUp(self):
        super().setUp()
        require(self, KUBECTL, "kubectl")

    def listen(self, *flags):
        self.berth("apply", "-f", EXAMPLES / "site.yaml")
        self.serve("--listen", "127.0.0.1:0", *flags)
        self.log_in("admin")

    def log_in(self, role, *flags):
        (self.folder / "config").write_text(self.berth("token", "create", "--kubeconfig", "--role", role, *flags))
        self.env["KUBECONFIG"] = str(self.folder / "config")

    def kubectl(self, words, *more, stdin=None, status=0):
        """All that it has printed."""
        options: dict = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True, "timeout": PATIENCE}
        text = stdin and json.dumps(stdin)
        done = subprocess.run([KUBECTL, *words.split(), *more], env=self.env, input=text, **options)
        self.assertEqual(done.returncode, status, done.stdout)
        return done.stdout

    def follow(self, words):
        process = subprocess.Popen([KUBECTL, *words.split()], env=self.env, stdout=subprocess.PIPE, text=True)
        self.enterContext(process)
        self.addCleanup(process.kill)
        return process.stdout

    def value(self, what, path):
        return self.kubectl(f"get {what} -o", f"jsonpath={{{path}}}")

    def job(self, name, script, **spec):
        container = {"name": "main", "command": ["sh", "-c", script], "workingDir": str(self.folder)}
        template: dict = {"spec": {"containers": [{**container, "resources": {"requests": {"cpu": "1"}}}]}}
        metadata: dict = {"name": name, "labels": {"kueue.x-k8s.io/queue-name": "vision"}}
        return {"apiVersion": "batch/v1", "kind": "Job", "metadata": metadata, "spec": {"template": template, **spec}}

    def test_the_manuals_example_prints_what_it_shows(self):
        (_, _, setup), (_, _, example) = BLOCK.findall((ROOT / "docs/kubectl.md").read_text())
        self.assertIn("berth machine | berth --db berth.db apply -f -", setup)
        self.berth("apply", "-f", "-", stdin=self.berth("machine"))
        self.serve("--listen", "127.0.0.1:0")
        self.log_in("admin")
        for step in example.split("$ kubectl ")[1:]:
            command, _, shown = step.partition("\n")
            self.assertEqual(self.kubectl(command.replace("examples", str(EXAMPLES))), shown)

    def test_over_tls_it_finds_the_kinds_and_an_admin_changes_the_site(self):
        self.assertIn("--listen", self.berth("token", "create", "--role", "admin", "--kubeconfig", status=1))
        self.make_certificate("certificate", "key")
        self.listen("--tls-cert", "certificate", "--tls-key", "key")
        self.assertRegex(self.kubectl("api-resources"), r"clusterqueues +cq +kueue.x-k8s.io/v1beta2 +false")
        self.assertRegex(self.kubectl("version"), r"Server Version: v1.34.0\+berth-")
        self.assertIn("berth:admin", self.kubectl("auth whoami"))
        self.assertIn("minimumRunSeconds", self.kubectl("explain cq.spec.preemption"))
        self.assertIn("$BERTH_MASTER_ADDR", self.kubectl("explain job.spec.template.spec.subdomain"))
        self.assertRegex(self.kubectl("get cq"), r"(?s)NAME +COHORT +STRATEGY +PENDING.*vision +lab +BestEffortFIFO +0")
        self.assertRegex(self.kubectl("get lq -A"), r"default +speech +speech")
        self.assertEqual(self.kubectl("get no -l dc/rack=r2 -o name --chunk-size 1"), "node/h3\nnode/h4\n")

        self.assertEqual(self.kubectl("create namespace lab"), "namespace/lab created\n")
        self.assertIn("AlreadyExists", self.kubectl("create namespace lab", status=1))
        self.kubectl("create priorityclass low --value=-5 --global-default")
        self.assertRegex(self.berth("get", "priorityclass", "low"), r"low +-5 +true")
        flavor, queue, local = sites.queue("new", {"cpu": "4"}, ["lab"])
        queue.update(apiVersion="kueue.x-k8s.io/v1beta1", spec={**queue["spec"], "cohort": "lab"})
        files = {"apiVersion": "v1", "kind": "List", "items": [queue, local]}
        self.assertEqual(self.kubectl("apply -f - --dry-run=server", stdin=files).count("created (server dry run)"), 2)
        self.assertIn("NotFound", self.kubectl("get cq new", status=1))
        self.kubectl("apply -f -", stdin=files)
        changes = self.follow("get cq new -w --no-headers")
        self.assertIn("FlavorNotFound", changes.readline())
        self.kubectl("create -f -", stdin=flavor)
        self.assertIn("Active", changes.readline())
        self.kubectl("wait --for=condition=Active cq/new")
        self.assertEqual(self.kubectl("apply -f -", stdin=files).count("unchanged"), 2)
        self.assertEqual(self.kubectl("diff -f -", stdin=files), "")
        queue["spec"]["cohort"] = "other"
        self.assertIn("-  cohort: lab\n+  cohort: other\n", self.kubectl("diff -f -", stdin=files, status=1))
        queue["spec"]["cohrt"] = "x"
        self.assertIn("spec.cohrt: unknown field", self.kubectl("apply -f -", stdin=queue, status=1))
        self.assertIn("server-side apply", self.kubectl("apply --server-side -f -", stdin=local, status=1))

        self.kubectl("label cq new team=a")
        self.kubectl("patch cq new --type merge -p", '{"spec": {"stopPolicy": "Hold"}}')
        self.kubectl("patch cq new --type json -p", '[{"op": "replace", "path": "/spec/cohortName", "value": "b"}]')
        self.env["KUBE_EDITOR"] = "sed -i s/BestEffortFIFO$/StrictFIFO/"
        self.kubectl("edit cq new")
        self.assertRegex(self.berth("get", "cq", "-l", "team=a"), r"new +b +StrictFIFO +0 +0 +Stopped")
        self.assertRegex(self.kubectl("describe cq new"), r"(?s)Stop Policy: +Hold.*Events:.*Updated by root")
        self.kubectl("delete -f - --dry-run=server", stdin=files)
        self.assertEqual(self.kubectl("delete -f -", stdin=files).count("deleted"), 2)

        self.kubectl("cordon h1")
        self.kubectl("taint node h1 hot=yes:NoSchedule")
        self.assertRegex(self.berth("get", "node", "h1"), "Ready,Cordoned .* hot=yes:NoSchedule")
        self.berth("drain", "h1")
        self.kubectl("uncordon h1")
        self.assertRegex(self.berth("get", "node", "h1"), "Ready  .* hot=yes:NoSchedule")

    def test_a_job_is_a_job_with_pods_and_logs(self):
        self.listen()
        self.kubectl("create configmap words --from-literal A=hello")
        script = "echo $A $JOB_COMPLETION_INDEX; until [ -e go ]; do sleep 0.05; done; echo bye >&2"
        job = self.job("a", script, completionMode="Indexed", completions=2, parallelism=2, suspend=True)
        job["spec"]["template"]["spec"]["containers"][0]["envFrom"] = [{"configMapRef": {"name": "words"}}]
        service = {"apiVersion": "v1", "kind": "Service", "metadata": {"name": "a"}}
        self.assertIn("Warning: Service: berth has no use for this kind", self.kubectl("apply -f -", stdin=service))
        self.assertEqual(self.kubectl("apply -f -", stdin=job), "job.batch/a created\n")
        self.kubectl("wait --for=condition=Admitted workload/a")
        self.kubectl("wait --for=condition=Ready pod -l job-name=a")
        self.assertRegex(self.kubectl("get jobs"), r"a +Running +0/2")
        self.assertRegex(self.kubectl("get wl"), r"a +vision +vision +Running")
        node = self.value("pod a-main-1", ".spec.nodeName")
        self.assertRegex(self.kubectl(f"describe node {node}"), r"(?s)default +a-main-1 +1 \(12%\).*Events:.*Created")
        self.assertRegex(self.kubectl("describe workload a"), r"(?s)Events:.*Admitted.*Started")
        self.assertRegex(self.kubectl("describe job a"), r"(?s)2 Active \(2 Ready\).*Events:.*Admitted")
        self.assertRegex(self.kubectl("describe pod a-main-0"), r"Controlled By: +Workload/a")
        self.assertIn("part of the workload a", self.kubectl("delete pod a-main-0", status=1))
        self.assertIn("use berth drain", self.kubectl(f"drain {node}", status=1))
        pods, output = self.follow("get pods -w --no-headers"), self.follow("logs -f a-main-1")
        self.assertEqual([pods.readline().split()[:3] for _ in "01"], [[f"a-main-{i}", "1/1", "Running"] for i in "01"])
        self.assertEqual(output.readline(), "hello 1\n")
        (self.folder / "go").touch()
        self.assertEqual(output.read(), "bye\n")
        self.assertEqual([pods.readline().split()[2] for _ in "01"], ["Completed"] * 2)
        self.kubectl("wait --for=condition=Complete job/a")
        self.assertRegex(self.kubectl("logs job/a"), r"hello \d\nbye\n$")
        self.assertEqual(self.kubectl("logs a-main-0 --tail 1"), "bye\n")
        self.assertEqual(self.value("job a", ".status.completedIndexes"), "0-1")

        self.kubectl("apply -f -", stdin=job)
        self.kubectl("label job a seen=yes")
        self.assertEqual(self.kubectl("get jobs -l seen=yes -o name"), "job.batch/a\n")
        self.assertIn("has finished", self.kubectl("patch job a -p", '{"spec": {"parallelism": 1}}', status=1))
        self.assertEqual(self.sql("SELECT count(*) FROM audit_pods"), [(2,)])
        self.kubectl("delete job a")
        self.assertIn("No resources found", self.kubectl("get jobs,pods"))

    def test_a_job_set_and_a_waiting_job_can_be_applied_again(self):
        self.listen()
        job = self.job("b", "echo try $BERTH_TRY; [ $BERTH_TRY = 2 ]", backoffLimit=0)
        entry = {"name": "part", "replicas": 1, "template": {"metadata": {"labels": {"a": "b"}}, "spec": job["spec"]}}
        spec = {"replicatedJobs": [entry], "failurePolicy": {"maxRestarts": 1}, "network": {"subdomain": "s"}}
        job_set = {**job, "apiVersion": "jobset.x-k8s.io/v1alpha2", "kind": "JobSet", "spec": spec}
        self.assertRegex(self.kubectl("create -f -", stdin=job_set), r"Warning: JobSet: .*network; pods have no DNS")
        self.kubectl("wait --for=condition=Completed jobset/b")
        self.assertRegex(self.kubectl("get jobsets"), r"b +Completed +1")
        shown = json.loads(self.kubectl("get jobset b -o json"))
        self.assertEqual(self.berth("apply", "-f", "-", stdin=json.dumps(shown)), "workload/b unchanged\n")
        self.assertEqual(shown["spec"]["replicatedJobs"][0]["template"]["metadata"], {"labels": {"a": "b"}})
        self.assertEqual(self.kubectl("logs -l jobset.sigs.k8s.io/jobset-name=b --previous"), "try 1\n")
        self.assertIn("NotFound", self.kubectl("get job b", status=1))
        self.kubectl("delete jobset b")

        job = self.job("c", "echo $X; sleep 600", parallelism=0)
        container = job["spec"]["template"]["spec"]["containers"][0]
        container["env"] = [{"name": "OLD", "value": "1"}, {"name": "Y", "value": "y"}]
        self.kubectl("apply -f -", stdin=job)
        self.assertRegex(self.kubectl("get job c"), "Suspended")
        container["env"] = [{"name": "Y", "value": "y"}, {"name": "X", "value": "x$(Y)$(OLD)"}]
        job["spec"]["parallelism"] = 1
        self.assertEqual(self.kubectl("apply -f -", stdin=job), "job.batch/c configured\n")
        self.assertEqual(self.follow("logs -f job/c").readline(), "xy$(OLD)\n")
        self.kubectl("delete job c")
        self.assertEqual(self.sql("SELECT state FROM audit_pods WHERE workload = 'c'"), [("Stopped",)])
        self.assertIn("the image busybox", self.kubectl("create job d --image busybox -- echo hello"))

    def test_the_manual_has_each_field_as_the_schema_does(self):
        self.listen()
        schemas = json.loads(self.kubectl("get --raw /openapi/v3/apis/jobset.x-k8s.io/v1alpha2"))
        rows = field_rows(schemas["components"]["schemas"]["JobSet"]["properties"]["spec"])
        manual = (ROOT / "docs/kubernetes-jobs.md").read_text()
        self.assertEqual(manual.rpartition("---|\n")[2].splitlines(), list(dict.fromkeys(rows)))

    def test_a_token_keeps_its_role(self):
        self.listen()
        self.kubectl("apply -f -", stdin=self.job("theirs", "echo secret"))
        self.kubectl("create configmap theirs")
        self.kubectl("wait --for=condition=Complete job/theirs")
        self.log_in("submitter", "--user", "nobody")
        self.kubectl("create configmap mine --from-literal A=b")
        self.assertEqual(self.value("cm mine", ".metadata.annotations.berth/owner"), "nobody")
        self.assertIn("No resources found", self.kubectl("get jobs,pods,wl,events -A"))
        for words in ["get job theirs", "delete job theirs", "delete cm theirs", "label no h1 a=b", "get po -n other"]:
            self.assertIn("has the role submitter", self.kubectl(words, status=1))
        self.assertNotIn("secret", self.kubectl("logs theirs-main-0", status=1))
        self.log_in("viewer")
        self.assertIn("theirs-main-0", self.kubectl("get pods"))
        self.assertIn("Forbidden", self.kubectl("logs job/theirs", status=1))
        job = self.job("reader", "true")
        job["spec"]["template"]["spec"]["containers"][0]["envFrom"] = [{"configMapRef": {"name": "mine"}}]
        sites.apply(self, job)
        self.assertIn("ConfigMap default/mine is another user's", self.berth("why", "reader"))
