"""Real Unix users on one server. These are accounts that every Debian system has."""

import grp
import os
import pwd
import shutil
import subprocess

from harness import EXAMPLES, PATIENCE, SiteCase, require_root

ONE, OTHER = "daemon", "nobody"


class Users(SiteCase):
    def setUp(self):
        require_root(self)
        super().setUp()
        self.folder.chmod(0o755)
        for user in (ONE, OTHER):
            (self.folder / user).mkdir(0o700)
            shutil.chown(self.folder / user, user)

    def process_of(self, user, *command):
        program, identity = self.launch_as(user)
        words = [program if each == "berth" else str(each) for each in command]
        return dict(args=words, cwd=self.folder / user, env=self.env, text=True, **identity)

    def as_user(self, user, *command, status=0):
        done = subprocess.run(**self.process_of(user, *command), capture_output=True, timeout=PATIENCE)
        self.assertEqual(done.returncode, status, done.stderr)
        return done.stderr if status else done.stdout

    def run_as(self, user, *words, status=0):
        return self.as_user(user, "berth", "run", "--queue", "vision", *words, status=status)

    def shared_site(self, *flags):
        self.berth("apply", "-f", EXAMPLES / "site.yaml")
        self.serve(*flags)

    def test_a_users_first_job_makes_a_site_of_one_only_on_a_new_site(self):
        self.serve()
        self.assertEqual(self.as_user(ONE, "berth", "run", "id", "-un"), ONE + "\n")
        self.berth("delete", "cq", "default")
        self.assertIn("may not set up the site", self.as_user(ONE, "berth", "run", "true", status=1))

    def test_a_pods_folder_is_its_users(self):
        self.shared_site()
        self.assertIn("mine", self.run_as(ONE, "sh", "-c", 'cd "$BERTH_POD_DIR" && touch mine && ls').split())

    def test_a_job_runs_as_its_submitter_with_that_users_groups(self):
        self.shared_site()
        members = {user for group in grp.getgrall() for user in group.gr_mem} - {"root"}
        for user in [ONE, OTHER, *sorted(members)[:1]]:
            (self.folder / user).mkdir(exist_ok=True)
            expected = subprocess.check_output(["id", user], text=True)
            self.assertEqual(self.run_as(user, "sh", "-c", "id > /dev/stdout"), expected)
        (self.folder / ONE / "script").write_text("#!/bin/sh\nid -un\n")
        self.as_user(ONE, "berth", "submit", "--name", "s", "--queue", "vision", "--output", "out", "script")
        self.assertEqual(self.as_user(ONE, "berth", "logs", "-f", "s"), f"{ONE}\n")
        self.assertEqual((self.folder / ONE / "out").owner(), ONE)
        self.assertEqual(
            self.sql("SELECT DISTINCT actor FROM audit_events WHERE action = 'Created' AND name = 's'"), [(ONE,)]
        )

    def test_they_cannot_read_or_stop_each_others_jobs(self):
        self.shared_site()
        self.as_user(ONE, "berth", "submit", "--name", "a", "--queue", "vision", "sh", "-c", "echo secret; sleep 600")
        self.until(lambda: self.as_user(ONE, "berth", "logs", "a") == "secret\n")
        for command in ["logs a", "cancel a", "hold a", "priority a 0", "delete wl a", "get wl a -o yaml"]:
            self.assertIn(f"belongs to {ONE}", self.as_user(OTHER, "berth", *command.split(), status=1))
        for command in ["report a failed", "drain h1", "token create --role admin", f"user grant {OTHER} --role admin"]:
            self.assertIn("may not", self.as_user(OTHER, "berth", *command.split(), status=1))
        for path in [*self.folder.glob("berth.db.d/pods/*/*/*"), self.db, f"{self.db}-wal", f"{self.db}.lock"]:
            self.as_user(OTHER, "sh", "-c", 'test -r "$0" || test -w "$0"', path, status=1)
        self.assertIn("Running", self.as_user(OTHER, "berth", "get"))
        self.as_user(ONE, "berth", "cancel", "a")
        self.as_user(ONE, "berth", "wait", "a", status=130)

    def test_a_jobs_paths_are_opened_only_as_its_user(self):
        self.shared_site()
        private = self.folder / "private"
        private.write_text("KEY=secret\n")
        private.chmod(0o660)
        os.symlink(private, self.folder / OTHER / "link")
        for flags in [["--env-file", "link"], ["--output", "link"], ["--error", f"../{ONE}/new"]]:
            self.assertIn("Permission denied", self.run_as(OTHER, *flags, "env", status=127))
        os.mkfifo(self.folder / OTHER / "fifo")
        self.assertIn("not a plain file", self.run_as(OTHER, "--env-file", "fifo", "env", status=127))
        self.assertEqual((private.read_text(), os.listdir(self.folder / ONE)), ("KEY=secret\n", []))

        def job(name, directory):
            container = f'{{command: [touch, made], workingDir: "{directory}", resources: {{requests: {{cpu: 1}}}}}}'
            metadata = f"{{name: {name}, labels: {{kueue.x-k8s.io/queue-name: vision}}}}"
            pod = f"{{securityContext: {{runAsUser: 0}}, containers: [{container}]}}"
            spec = f"{{backoffLimit: 0, template: {{spec: {pod}}}}}"
            (self.folder / "job.yaml").write_text(
                f"{{apiVersion: batch/v1, kind: Job, metadata: {metadata}, spec: {spec}}}"
            )
            self.as_user(OTHER, "berth", "apply", "-f", self.folder / "job.yaml")
            return self.attempt("wait", name).returncode

        self.assertEqual((job("theirs", self.folder / ONE), job("own", "")), (126, 0))
        self.assertEqual([each.owner() for each in self.folder.rglob("made")], [OTHER])

    def test_and_written_only_with_that_users_rights(self):
        self.shared_site()
        program = self.folder / "program"
        program.touch()
        program.chmod(0o4777)
        self.run_as(OTHER, "--output", program, "echo", "changed")
        self.assertEqual((program.read_text(), program.stat().st_mode & 0o7777), ("changed\n", 0o777))

    def test_grants_go_by_user_then_group_then_everybody(self):
        self.shared_site()

        def roles():
            return [self.as_user(user, "berth", "user", "whoami").split()[5] for user in (ONE, OTHER)]

        self.assertEqual(roles(), ["submitter", "submitter"])
        self.berth("user", "grant", "*", "--role", "none")
        self.assertIn("role none", self.as_user(ONE, "berth", "get", status=1))
        self.berth("user", "grant", "*", "--role", "viewer")
        self.berth("user", "grant", "@daemon", "--role", "admin")
        self.assertEqual(roles(), ["admin", "viewer"])
        self.berth("user", "grant", ONE, "--role", "launcher")
        self.berth("user", "revoke", "*")
        self.assertEqual(roles(), ["launcher", "submitter"])
        self.assertIn("no user o'; touch x", self.berth("user", "grant", "o'; touch x", "--role", "admin", status=1))
        self.assertFalse((self.folder / "x").exists())

    def test_a_group_of_auditors_can_read_the_file_and_not_write_it(self):
        self.shared_site("--audit-group", grp.getgrgid(pwd.getpwnam(ONE).pw_gid).gr_name)
        self.run_as(OTHER, "true")
        query = "SELECT submitted_by FROM audit_workloads"
        self.assertEqual(self.as_user(ONE, "sqlite3", "-readonly", self.db, query), f"{OTHER}\n")
        self.assertIn("readonly", self.as_user(ONE, "sqlite3", self.db, "DELETE FROM events", status=8))
        self.assertIn("unable to open", self.as_user(OTHER, "sqlite3", "-readonly", self.db, query, status=1))

    def test_what_is_closed_to_a_user_is_named_plainly(self):
        self.env["BERTH_DB"] = str(self.folder / ONE / "berth.db")
        for closed in (self.folder / OTHER, self.folder / OTHER / "site.yaml"):
            said = self.as_user(ONE, "berth", "apply", "-f", closed, status=1)
            self.assertEqual(said, f"berth: {closed}: Permission denied\n")

    def test_an_unprivileged_server_takes_only_its_own_users_jobs(self):
        self.db = self.folder / ONE / "berth.db"
        self.env["BERTH_DB"] = str(self.db)
        shutil.copy(EXAMPLES / "site.yaml", self.folder)
        self.as_user(ONE, "berth", "apply", "-f", self.folder / "site.yaml")
        self.assertIn(f"belongs to {ONE}", self.berth("serve", status=1))
        server = self.enterContext(
            subprocess.Popen(**self.process_of(ONE, "berth", "serve"), stderr=subprocess.DEVNULL)
        )
        self.addCleanup(server.terminate)
        self.until(self.server_pid)
        self.assertEqual(os.stat(f"{self.db}.d/socket").st_mode & 0o777, 0o600)
        self.assertIn("only from its own user", self.berth("submit", "--queue", "vision", "true", status=1))
        self.assertEqual(self.run_as(ONE, "id", "-un"), f"{ONE}\n")
