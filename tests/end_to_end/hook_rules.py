"""What the hooks that run on nodes do. Each executor's suite inherits these tests."""

import json

from gang_harness import AWAIT_GO, GangCase


class HookCase(GangCase):
    def hook(self, name, when, script, **spec):
        """The script runs in the test's folder."""
        spec = {"when": when, "command": ["sh", "-c", f'cd "$0" || exit; {script}', str(self.folder)], **spec}
        hook = {"apiVersion": "berth/v1", "kind": "Hook", "metadata": {"name": name}, "spec": spec}
        self.berth("apply", "-f", "-", stdin=json.dumps(hook))

    def closed_nodes(self):
        nodes = json.loads(self.berth("get", "nodes", "-o", "json"))["items"]
        notes = {each["metadata"]["name"]: each["metadata"].get("annotations", {}) for each in nodes}
        closed = [each["metadata"]["name"] for each in nodes if each.get("spec", {}).get("unschedulable")]
        return {name: (notes[name].get("berth/closed"), notes[name].get("berth/closed-reason")) for name in closed}


class HookRules(HookCase):
    def test_a_failure_before_a_pod_cordons_its_node_and_the_job_runs_elsewhere(self):
        noting = 'echo "$BERTH_WHEN $BERTH_NODE $BERTH_ATTEMPT $BERTH_POD_STATE $(id -un)" >> story'
        failing = '[ "$BERTH_ATTEMPT" != 1 ] || { echo "no \\$(scratch) disk" >&2; echo more; exit 1; }'
        self.hook("a-first", "BeforePod", f"cat > subject; {noting}; {failing}")
        self.hook("b-second", "BeforePod", "echo second >> story")
        self.hook("tidy", "AfterPod", noting)
        self.submit("a", "echo job $BERTH_NODE >> story", "--no-requeue", "--account", "x'; $(id) é")
        self.berth("wait", "a")
        (bad,), (good,) = self.sql("SELECT node FROM audit_pods ORDER BY attempt")
        self.assertEqual(self.closed_nodes(), {bad: ("cordoned", "no $(scratch) disk")})
        story = [f"BeforePod {bad} 1 Starting root", f"AfterPod {bad} 1 Stopped root"]
        story += [f"BeforePod {good} 2 Starting root", "second", f"job {good}", f"AfterPod {good} 2 Succeeded root"]
        self.assertEqual(self.text("story").splitlines(), story)
        subject = json.loads(self.text("subject"))
        self.assertEqual(
            (subject["node"], subject["workload"]["account"], subject["pod"]["try"]), (good, "x'; $(id) é", 1)
        )
        self.assertRegex(self.berth("events", "a"), f"HookFailed +BeforePod hook a-first failed on node {bad}: no ")

    def test_the_server_is_killed_in_the_hooks_of_a_pod_whose_room_is_held_and_whose_result_stands(self):
        self.hook("before", "BeforePod", f"echo before $BERTH_WORKLOAD >> story; {AWAIT_GO}")
        after = "echo after $BERTH_EXIT_CODE >> story; until [ -e done ]; do sleep 0.1; done; echo dirty; exit 1"
        self.hook("after", "AfterPod", after)
        self.submit("a", "echo job >> story; exit 3", "--exclusive", "--node", "n1")
        self.addCleanup(self.go, "done")
        self.await_text("story")
        self.assertIn("BeforePod hooks", self.berth("why", "a"))
        self.restart(meanwhile=self.go)
        self.await_text("story", 3)
        self.restart()
        self.submit("b", "true", "--node", "n1")
        self.berth("cancel", "a")
        self.assertIn("AfterPod hooks", self.berth("why", "a"))
        self.go("done")
        self.berth("wait", "a", status=3)
        self.assertEqual(self.closed_nodes(), {"n1": ("cordoned", "dirty")})
        self.assertEqual(self.sql("SELECT workload, state FROM audit_pods"), [("a", "Failed")])
        self.assertEqual(self.text("story").splitlines(), ["before a", "job", "after 3"])

    def test_a_hook_is_killed_when_its_time_is_up_or_its_job_is_cancelled(self):
        self.hook("hangs", "BeforePod", "echo $$ >> pids; exec sleep 600", timeoutSeconds=600)
        self.submit("a", "touch ran", "--node", "n1")
        self.await_text("pids")
        self.berth("cancel", "a")
        self.berth("wait", "a", status=130)
        self.hook("hangs", "BeforePod", "echo $$ >> pids; exec sleep 600", timeoutSeconds=2)
        self.submit("b", "touch ran", "--node", "n2")
        self.assertEqual(self.until(self.closed_nodes), {"n2": ("cordoned", "it did not finish within 2s")})
        self.until(lambda: not any(self.alive(int(pid)) for pid in self.await_text("pids", 2)))
        self.await_state("b", "Pending")
        self.assertIn("BeforePod hook hangs failed on node n2", self.berth("why", "b"))
        self.assertFalse((self.folder / "ran").exists())

    def test_a_health_check_closes_a_node_and_lifts_only_its_own_mark(self):
        self.submit("a", "sleep 600", "--node", "n1")
        self.await_state("a", "Running")
        self.berth("cordon", "n2", "--reason", "fan")
        for node in ("n1", "n2"):
            (self.folder / f"sick-{node}").write_text(f"{node} is hot\n")
        check = f"echo $BERTH_NODE >> runs; {AWAIT_GO}; ! cat sick-$BERTH_NODE 2>/dev/null"
        self.hook("heat", "NodeHealth", check, everySeconds=1, onFailure="Drain")
        self.await_text("runs", 3)
        self.restart(meanwhile=self.go)
        self.until(lambda: self.closed_nodes() == {"n1": ("drained", "n1 is hot"), "n2": ("drained", "fan")})
        self.until(lambda: self.sql("SELECT state FROM audit_pods") == [("Stopped",)])
        for node in ("n1", "n2"):
            (self.folder / f"sick-{node}").unlink()
        self.until(lambda: self.closed_nodes() == {"n2": ("cordoned", "fan")})
        self.berth("delete", "hook", "heat")
        self.until(lambda: not list(self.folder.glob("berth.db.d/*/node-health/*")))
        changes = self.sql("SELECT name FROM audit_events WHERE actor = 'berth/hook' ORDER BY name")
        self.assertEqual(changes, [("n1",), ("n1",), ("n2",), ("n2",)])


class EventRules(HookCase):
    def test_events_arrive_in_order_through_failures_and_a_kill_and_a_dead_hook_holds_up_nothing(self):
        self.hook("dead", "Event", "echo nobody home; exit 1")
        fails_once = "[ -e failed ] || { touch failed; exit 1; }"
        script = f'{fails_once}; echo "$BERTH_NAME $BERTH_ACTION" >> heard; {AWAIT_GO}; cat >> events'
        self.hook("log", "Event", script, kinds=["Workload"], actions=["Created", "Finished"])
        self.submit("a", "exit 4")
        self.berth("wait", "a", status=4)
        self.await_text("heard")
        self.restart(meanwhile=self.go)
        events = [json.loads(line) for line in self.await_text("events", 2)]
        self.assertEqual(self.text("heard").splitlines(), ["a Created", "a Created", "a Finished"])
        wanted = "SELECT seq, action FROM audit_events WHERE name = 'a' AND action IN ('Created', 'Finished')"
        self.assertEqual([(each["seq"], each["action"]) for each in events], self.sql(wanted))
        self.assertEqual((events[1]["workload"]["exitCode"], events[1]["workload"]["submittedBy"]), (4, "root"))
        self.until(lambda: self.sql("SELECT 1 FROM hook_places WHERE delivered_seq >= ?", events[1]["seq"]))
        self.assertRegex(self.berth("get", "hooks"), r"dead +Event .* nobody home\n")
        self.restart()
        self.submit("b", "true")
        self.assertEqual(self.await_text("heard", 5)[3:], ["b Created", "b Finished"])
