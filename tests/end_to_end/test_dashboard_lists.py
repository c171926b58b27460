"""The dashboard's lists and figures, beside what the commands say."""

from api_harness import VERBS, ApiCase
from browser import MARKUP, BrowserCase
from sites import apply, manifest, node, queue


def pod(**resources):
    return {"spec": {"containers": [{"command": ["sh", "-c", "echo 'a b'"], "resources": resources}]}}


class Lists(ApiCase, BrowserCase):
    def names(self):
        return self.texts("td:first-child a")

    def test_filters_are_exact_combined_counted_and_in_the_address(self):
        self.listen("--executor", "none")
        apply(self, *(each for n in range(1, 45) for each in queue(f"team-{n}", {"cpu": "10m"})))
        self.submit("first", "true", "--queue", "team-1", "--label", "tier=test")
        self.submit("second", "true", "--queue", "team-1")
        self.submit("later", "true", "--queue", "team-1", "--after", "first")
        self.submit("sweep", "true", "--queue", "team-1", "--array", "1-5%1")
        self.submit("other", "true", "--queue", "team-10", "--label", "tier=test")
        self.sign_in(self.admin)
        self.type_into("Find a queue", "TEAM-1")
        self.comes_to(lambda: self.texts(".branch a"), ["team-1", *(f"team-{n}" for n in range(10, 20))])
        self.shows(".branch", "team-11 admitted, 7 waiting")
        self.assertRegex(self.berth("top"), r"team-1 +\S* +7 +1 ")
        self.type_into("Find a queue", "")
        self.comes_to(lambda: self.texts(".branch a")[:11], [f"team-{n}" for n in range(1, 12)])

        self.click(".branch a", "team-1")
        self.comes_to(self.names, ["sweep", "later", "second", "first"])
        self.shows(".count", "8 workloads")
        self.click(".chip", "7 Pending")
        self.type_into("Name", "SE")
        self.comes_to(self.names, ["second"])
        self.click("td a", "second")
        self.shows("h1", "second")
        self.browser.back()
        self.comes_to(self.names, ["second"])
        self.assertEqual(self.texts(".chip[aria-pressed=true]"), ["Unfinished", "ClusterQueue team-1 ✕", "1 Pending"])

        self.visit("/workloads?selector=tier=test&user=root")
        self.comes_to(self.names, ["other", "first"])
        self.type_into("Queue", "team-1")
        self.comes_to(self.names, ["first"])
        self.type_into("Labels", "tier in (")
        self.until(lambda: self.texts("#trouble") and not self.names())

    def test_no_list_is_cut_in_silence(self):
        self.listen("--executor", "none")
        spec = {"queueName": "none", "podSets": [{"template": pod()}]}
        apply(self, *(manifest("Workload", f"w{n}", **spec) for n in range(230)))
        self.submit("wide", "true", "--queue", "vision", "--pods", 70)
        for _ in range(21):
            for action in ("Hold", "Release"):
                self.call("POST", f"{VERBS}/control", {"action": action, "workloads": [{"name": "wide"}]})
        self.sign_in(self.admin, "/workloads?text=w")
        for button, rows, first in [
            ("Older", "101 to 200", "w130"),
            ("Older", "201 to 231", "w30"),
            ("Newer", "101", "w130"),
        ]:
            self.click(".pager button", button)
            self.shows(".pager", f"Rows {rows}")
            self.assertEqual(self.names()[0], first)
        self.click(".pager button", "Newer")
        self.click("td a", "wide")
        events = self.sql("SELECT count(*) FROM audit_events WHERE name = 'wide'")[0][0]
        totals = [f"1 to 50 of {22 * 70:,}", "1 to 20 of 22", f"1 to 50 of {events}"]
        self.comes_to(lambda: self.texts(".pager .faint"), totals)
        self.click("[data-key=Attempts] button", "Next")
        self.comes_to(lambda: [text[:9] for text in self.texts(".attempt")], ["Attempt 2", "Attempt 1"])

    def test_an_array_has_a_page_with_its_failures_by_cause(self):
        self.listen()
        script = "case $BERTH_ARRAY_INDEX in 2|3|4|7) [ -e mended ] || exit 3;; 5) [ -e mended ] || kill -9 $$;; esac"
        self.submit("sweep", script, "--queue", "vision", "--array", "1-9")
        self.attempt("wait", "sweep")
        self.sign_in(self.admin, "/workloads/default/sweep")
        causes = [
            ["Failed", "exit code 3", "4", "2-4,7", "sweep-2"],
            ["Failed", "exit code 137 (SIGKILL)", "1", "5", "sweep-5"],
        ]
        self.comes_to(lambda: self.rows("Failures"), causes)
        self.click(".chip", "4 Succeeded")
        self.comes_to(lambda: [row[0] for row in self.rows("Tasks")], [f"sweep-{n}" for n in (9, 8, 6, 1)])
        self.picture("array")
        (self.folder / "mended").touch()
        self.click(".actions button", "Retry")
        self.click("dialog button", "Retry it")
        self.comes_to(lambda: self.texts(".why"), ["9 Succeeded"])

    def test_each_pod_set_has_its_own_requests_and_its_command_as_typed(self):
        def job(name, pods, **resources):
            return {"name": name, "template": {"spec": {"parallelism": pods, "template": pod(**resources)}}}

        self.listen("--executor", "none")
        jobs = [
            job("leader", 1, requests={"cpu": "500m"}),
            job("worker", 3, limits={"nvidia.com/gpu": 2, "memory": "1Gi"}),
        ]
        metadata = {"name": "set", "labels": {"kueue.x-k8s.io/queue-name": "vision"}}
        apply(
            self,
            {
                "apiVersion": "jobset.x-k8s.io/v1alpha2",
                "kind": "JobSet",
                "metadata": metadata,
                "spec": {"replicatedJobs": jobs},
            },
        )
        self.sign_in(self.admin, "/workloads/default/set")
        self.shows(".facts div", "Pods of leader1; each asks for 0.5 cpu")
        self.shows(".facts div", "Pods of worker3; each asks for 2 gpu, 1 GiB memory")
        described = self.berth("describe", "set")
        self.assertRegex(
            described, r"(?s)1 of the pod set leader.*Each has: +0.5 cpu\n.*3 of the pod set worker.*2 GPU"
        )
        self.assertRegex(self.texts("dd code")[0], r"^sh -c .echo ")
        self.assertIn(self.texts("dd code")[0], described)

    def test_the_coming_hours_standings_budgets_and_use(self):
        self.listen()
        rules = {"queueingStrategy": "Backfill", "perUser": {"maxRunning": 5}}
        budget = {"apiVersion": "berth/v1", "kind": "Budget", "metadata": {"name": "lab"}}
        budget["spec"] = {"clusterQueues": ["short"], "period": "Year", "hours": {"cpu": 100}}
        apply(
            self, node("n1", {"cpu": 4, "memory": "8Gi"}), *queue("short", {"cpu": 2, "memory": "8Gi"}, **rules), budget
        )
        self.berth("run", "--queue", "short", "--cpu", 1, "--memory", "1Gi", "sleep", "1")
        for name, limit in [("now", "1h"), ("next", "2h")]:
            self.berth("submit", "--name", name, "--queue", "short", "--cpu", 2, "--time", limit, "sleep", "600")
        self.berth("reserve", "firmware", "--nodes", "h1,h2", "--from", "now+3h", "--for", "1h", "--reason", MARKUP)

        self.sign_in(self.admin, "/timeline")
        self.shows("[data-key='Nodes set aside']", f"2 nodes for maintenance ({MARKUP})")
        self.shows("[data-key='Time limits'] .stay", "now shortends by")
        self.shows("[data-key='Promised starts'] .stay", "next shortstarts by")
        script = "return [...document.querySelectorAll('.stay i')].map(it => it.style.getPropertyValue('--from'))"
        starts = [float(each.strip("%")) for each in self.browser.execute_script(script)]
        self.assertEqual([round(each / 100 * 6) for each in starts], [3, 1, 0])
        self.picture("timeline")
        stranger = self.token("submitter", "--user", "nobody", "--namespaces", "other")
        outlook = self.call("GET", "/dashboard/timeline", token=stranger)
        self.assertEqual([each["workload"] for each in outlook["running"] + outlook["promises"]], [None, None])

        self.visit("/users")
        self.comes_to(lambda: [row[:4] for row in self.rows("Limits")], [["root", "short", "1 of 5", "2"]])
        self.assertEqual(self.rows("Budgets")[0][:4], ["lab", "shared by all", "cpu", "100"])
        self.assertEqual(self.rows("Used beside")[0][:2], ["root", "1"])
        self.picture("users")
        self.visit("/workloads/default/now")
        self.until(lambda: self.rows("Pods") and self.rows("Pods")[0][7].endswith(" of 2"))
