"""What an admin has done stands, the audit says who did what, and root takes no risk in silence."""

import json
import shutil

from api_harness import VERBS, WORKLOADS, ApiCase, workload
from harness import require_root

DEAF = "trap '' TERM; touch $BERTH_WORKLOAD.up; sleep 600"


class Authority(ApiCase):
    def setUp(self):
        require_root(self)
        super().setUp()

    def start_site(self):
        self.server = self.listen("--executor", "none")
        self.owner = self.token("submitter", "--user", "nobody", "--max-priority", 9)
        self.call("POST", WORKLOADS, workload("a", priority=5, queueName="speech", active=False), 201, token=self.owner)

    def control(self, action, status=200, **more):
        return self.call(
            "POST",
            f"{VERBS}/control",
            {"action": action, "workloads": [{"name": "a"}], **more},
            status,
            token=self.owner,
        )

    def patch(self, spec, status=200, **options):
        return self.call("PATCH", f"{WORKLOADS}/a", {"spec": spec}, status, **options)

    def test_an_owner_cannot_release_what_an_admin_held_in_any_way(self):
        self.start_site()
        self.berth("hold", "a")  # Its owner has held it too.
        self.kill(self.server.pid)
        self.listen("--executor", "none")
        self.control("Hold")
        self.assertIn("which the admin root has held", self.control("Release", 403)["message"])
        self.patch({"active": True}, 403, token=self.owner)
        again = {"files": [{"text": json.dumps(workload("a", priority=5, queueName="speech", active=True))}]}
        self.call("POST", f"{VERBS}/apply", again, 403, token=self.owner)
        self.assertIn("root has held it", self.berth("why", "a"))
        self.assertEqual(self.state("a"), "Held")

        self.berth("release", "a")
        self.control("Hold")
        self.control("Release")

    def test_nor_change_what_else_an_admin_set(self):
        self.start_site()
        for field, by_owner, by_admin in [
            ("priority", 6, 1),
            ("maximumExecutionTimeSeconds", 900, 60),
            ("queueName", "speech", "vision"),
        ]:
            self.patch({field: by_owner}, token=self.owner)
            self.patch({field: by_admin})
            self.assertIn("the admin root has set", self.patch({field: by_owner}, 403, token=self.owner)["message"])
        self.control("SetPriority", 403, priority="6")
        self.control("Release")
        self.control("Cancel")

    def test_whoever_cancels_or_deletes_what_is_stopping_is_on_record(self):
        self.listen()
        self.submit("a", DEAF, "--queue", "vision", "--grace", "10m")
        self.until(lambda: (self.folder / "a.up").exists())
        self.berth("cancel", "a")
        for user, verb, request in [
            ("daemon", "control", {"workloads": [{"name": "a"}]}),
            ("nobody", "delete", {"kind": "wl", "names": ["a"]}),
            ("daemon", "control", {"workloads": [{"name": "a"}], "force": True}),
        ]:
            self.call("POST", f"{VERBS}/{verb}", request, token=self.token("admin", "--user", user))
        self.until(lambda: not self.berth("get", "wl"))
        events = self.sql(
            "SELECT action || ' ' || actor FROM audit_events WHERE name = 'a' AND action NOT IN ('Admitted', 'Started')"
        )
        self.assertEqual(
            [each for each, in events],
            [
                "Created root",
                "Stopping root",
                "Stopping daemon",
                "Stopping nobody",
                "Stopping daemon",
                "Killed daemon",
                "Finished scheduler",
                "Deleted nobody",
            ],
        )

    def test_a_token_whose_jobs_run_as_root_is_pointed_out(self):
        warning = "THE JOBS OF TOKEN 1 RUN AS ROOT"
        self.assertIn(warning, self.attempt("token", "create", "--role", "submitter").stderr)
        self.assertNotIn("ROOT", self.attempt("token", "create", "--role", "submitter", "--user", "nobody").stderr)
        self.assertEqual(self.attempt("token", "list").stderr.count(warning), 1)
        self.serve()
        self.assertIn(warning, self.server_log.read_text())
        self.berth("token", "revoke", 1)
        self.assertEqual(self.attempt("token", "list").stderr, "")

    def test_root_serves_no_database_in_a_folder_that_others_can_write(self):
        self.folder.chmod(0o755)
        for name, mode, user, group in [
            ("open", 0o777, "root", "root"),
            ("sticky", 0o1777, "root", "root"),
            ("group", 0o770, "root", "daemon"),
            ("theirs", 0o700, "nobody", "root"),
        ]:
            folder = self.folder / name
            folder.mkdir()
            folder.chmod(mode)
            shutil.chown(folder, user, group)
            for command in (["serve", "--exit-when-idle", "1s"], ["run", "true"]):
                self.assertIn(
                    f"other users can write the folder {folder}",
                    self.berth("--db", folder / "berth.db", *command, status=1),
                )
            self.assertEqual(list(folder.iterdir()), [])

        self.db = self.folder / "open/closed/berth.db"
        self.db.parent.mkdir(0o755)
        self.env["BERTH_DB"] = str(self.db)
        self.serve()
        self.assertIn(f"other users can write {self.folder}/open,", self.server_log.read_text())
