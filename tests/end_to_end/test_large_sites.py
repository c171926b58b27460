"""What a server does differently once requests and answers are large. How fast that is, `./dev bench growth` tells."""

import contextlib
import json
import sqlite3

from api_harness import VERBS, WORKLOADS, ApiCase, workload


def as_list(items):
    return json.dumps({"kind": "List", "items": items})


class Large(ApiCase):
    def is_writing(self):
        with contextlib.closing(sqlite3.connect(self.db, timeout=0, isolation_level=None)) as file:
            try:
                file.execute("BEGIN IMMEDIATE")
            except sqlite3.OperationalError:
                return True
            file.execute("ROLLBACK")
            return False

    def test_a_read_is_answered_in_the_middle_of_a_long_write_and_sees_none_of_it(self):
        self.listen("--executor", "none")
        self.berth("submit", "--name", "first", "--queue", "vision", "--hold", "true")
        asked = [("why", {"name": "first"}), ("top", {}), ("get", {"kind": "lq"}), ("workloads", {}), ("standings", {})]
        before = [self.call("POST", f"{VERBS}/{verb}", argument) for verb, argument in asked]
        writer = self.start("submit", "--name", "many", "--queue", "vision", "--array", "1-100000", "true")
        self.until(self.is_writing)
        self.assertEqual(self.call("GET", "/healthz"), "ok\n")
        self.assertEqual([self.call("POST", f"{VERBS}/{verb}", argument) for verb, argument in asked], before)
        self.assertTrue(self.is_writing())
        writer.kill()
        self.kill(self.server_pid())

    def test_an_answer_of_several_mebibytes_comes_whole_in_every_form(self):
        items = [workload(f"w{i}", {"n": str(i)}) for i in range(30)]
        for item in items:
            item["metadata"]["annotations"] = {"note": 'ü"\\' * 20_000}
        self.listen("--executor", "none")
        self.berth("apply", "-f", "-", stdin=as_list(items))
        from_file = json.loads(self.berth("get", "wl", "-o", "json"))["items"]
        self.assertEqual(len(from_file), 30)
        self.assertEqual(json.loads(self.call("POST", f"{VERBS}/get", {"kind": "wl"}))["items"], from_file)
        for_rest = self.call("GET", WORKLOADS)["items"]
        self.assertEqual([each["spec"] for each in for_rest], [each["spec"] for each in from_file])
        for_kubectl = self.call("GET", f"{WORKLOADS}?fieldValidation=Strict")["items"]
        self.assertEqual([each["spec"] for each in for_kubectl], [each["spec"] for each in from_file])
        del self.env["BERTH_DB"]
        self.env.update(BERTH_SERVER=self.url, BERTH_TOKEN=self.admin)
        self.assertEqual(json.loads(self.berth("get", "wl", "-o", "json"))["items"], from_file)

    def test_a_long_file_that_is_refused_at_its_end_leaves_the_queue_as_it_was(self):
        self.listen("--executor", "none")
        items = [workload(f"w{i}") for i in range(100)]
        self.berth("submit", "--name", "taken", "--queue", "vision", "--hold", "--array", "1", "true")
        refused = workload("taken")
        self.assertIn("an array has", self.berth("apply", "-f", "-", stdin=as_list([*items, refused]), status=1))
        misspelt = workload("last", podSetz=1)
        self.assertIn("podSetz", self.berth("apply", "-f", "-", stdin=as_list([*items, misspelt]), status=1))
        self.berth("apply", "-f", "-", stdin=as_list([workload("only", active=False)]))
        self.assertEqual(self.sql("SELECT id, name FROM workloads ORDER BY id"), [(1, "taken-1"), (2, "only")])
        status = json.loads(self.call("POST", f"{VERBS}/get", {"kind": "lq", "name": "vision"}))["status"]
        self.assertEqual((status["pendingWorkloads"], status["reservingWorkloads"]), (0, 0))
