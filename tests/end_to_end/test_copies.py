"""backup, verify, and a server on a restored copy."""

import contextlib
import shutil
import sqlite3

from harness import SiteCase, alive
from sites import apply, node, queue


class Copies(SiteCase):
    def test_a_server_keeps_the_last_few_copies(self):
        self.assertIn("cannot keep copies", self.berth("serve", "--backup-dir", "copies", status=1))
        (self.folder / "copies").mkdir()
        (self.folder / "copies/berth-mine.db").touch()
        server = self.serve("--backup-dir", "copies", "--backup-every", "200ms", "--backup-keep", 2)
        seen: set = set()
        self.berth("run", "true")
        while len(seen) < 4:
            seen |= self.until(lambda: set(self.folder.glob("copies/berth-2*.db")) - seen)
        server.terminate()
        server.wait()
        kept = sorted((self.folder / "copies").iterdir())
        self.assertEqual((len(kept), kept[-1].name), (3, "berth-mine.db"))
        self.assertIn("is sound", self.berth("verify", kept[0]))

    def test_verify_names_faults_and_backup_keeps_no_bad_copy(self):
        self.assertIn("No such file", self.berth("verify", status=1))
        self.berth("run", "--name", "a", "true")
        self.berth("backup", "good.db")
        self.assertIn("exists already", self.berth("backup", "good.db", status=1))
        for damage, fault in [
            ("DELETE FROM events WHERE seq = 3", "1 event is missing"),
            ("DELETE FROM definitions", "refer to missing rows of definitions"),
            ("UPDATE reservations SET held_until = NULL", "default/a has finished, but holds quota"),
            ("UPDATE pods SET ended_at = NULL", "default/a has a live pod without quota"),
            ("UPDATE statuses SET conditions = NULL", "default/a is listed as Succeeded, but"),
            ("UPDATE objects SET document = '{' WHERE kind = 'LocalQueue'", "it cannot be read"),
        ]:
            shutil.copy(self.folder / "good.db", self.folder / "bad.db")
            with contextlib.closing(sqlite3.connect(self.folder / "bad.db", isolation_level=None)) as connection:
                connection.execute(damage)
            done = self.attempt("verify", "bad.db")
            self.assertEqual(done.returncode, 1)
            self.assertIn(fault, done.stdout)
        self.assertIn("no copy was kept", self.berth("--db", "bad.db", "backup", "copy.db", status=1))
        self.assertEqual(list(self.folder.glob("copy*")), [])

    def test_a_restored_copy_follows_what_has_really_run(self):
        server = self.serve()
        note = "echo $BERTH_ATTEMPT $$ >> $BERTH_WORKLOAD; "
        lasting = note + "until [ -e go ]; do sleep 0.05; done"
        self.submit("again", lasting)
        self.submit("gate", "until [ -e open ]; do sleep 0.05; done")
        for name, script in [
            ("good", note),
            ("bad", note + "exit 7"),
            ("running", lasting),
            ("unwanted", lasting),
            ("held", lasting),
        ]:
            self.submit(name, script, "--after", "gate")
        self.until(lambda: self.text("again"))
        self.berth("backup", "copy.db")

        (self.folder / "open").touch()
        self.until(lambda: all(self.text(each) for each in ("running", "unwanted", "held")))
        self.berth("hold", "again", "held")
        self.until(lambda: self.state("again") == self.state("held") == "Held")
        self.berth("release", "again")
        self.berth("wait", "good", "bad", status=7)
        self.until(lambda: self.text("again").count("\n") == 2)
        self.kill(server.pid)
        for each in ("berth.db-wal", "berth.db-shm"):
            (self.folder / each).unlink()
        (self.folder / "copy.db").rename(self.db)

        self.berth("token", "create", "--role", "viewer")  # A write that comes before any server hides nothing.
        self.kill(self.serve().pid)
        self.serve()
        self.assertIn("an attempt that this file did not know of is still running", self.berth("why", "running"))
        self.berth("cancel", "unwanted")
        self.until(lambda: not alive(int(self.text("unwanted").split()[1])))
        (self.folder / "go").touch()
        self.berth("wait", "again", "good", "running", "held")
        self.berth("wait", "bad", status=7)
        attempts = {name: self.text(name).split()[::2] for name in ("again", "good", "bad", "running", "held")}
        self.assertEqual(
            attempts, {"again": ["1", "2"], "good": ["1"], "bad": ["1"], "running": ["1"], "held": ["1", "2"]}
        )
        self.assertEqual(self.sql("SELECT count(*) FROM audit_events WHERE kind = 'Stray'"), [(6,)])
        self.berth("verify")

    def test_force_kills_a_stray(self):
        self.submit("gate", "until [ -e open ]; do sleep 0.05; done")
        self.submit("deaf", "trap '' TERM; echo $$ > pid; sleep 600", "--after", "gate", "--grace", "1h")
        self.berth("backup", "copy.db")
        (self.folder / "open").touch()
        pid = int(self.until(lambda: self.text("pid")))
        self.kill(self.server_pid())
        for each in ("berth.db-wal", "berth.db-shm"):
            (self.folder / each).unlink()
        (self.folder / "copy.db").rename(self.db)
        self.serve()
        self.berth("hold", "deaf")
        self.berth("cancel", "--force", "deaf")
        self.until(lambda: not alive(pid))

    def test_strays_keep_to_their_time_limits_and_to_their_gpus(self):
        gpus = {"cpu": 9, "nvidia.com/gpu": 2}
        apply(self, node("n1", gpus), *queue("default", gpus))
        server = self.serve()
        lasting = "echo $$ > $BERTH_WORKLOAD; sleep 600"
        self.submit("gate", "until [ -e open ]; do sleep 0.05; done")
        self.submit("known", lasting, "--after", "gate", "--time", "4s")
        self.submit("held", lasting, "--after", "gate", "--gpus", 1)
        self.berth("backup", "copy.db")
        (self.folder / "open").touch()
        self.submit("unknown", lasting, "--time", "4s")
        pids = {name: int(self.until(lambda: self.text(name))) for name in ("known", "held", "unknown")}
        self.kill(server.pid)
        for each in ("berth.db-wal", "berth.db-shm"):
            (self.folder / each).unlink()
        (self.folder / "copy.db").rename(self.db)

        self.serve()
        self.assertEqual(self.berth("run", "--gpus", 1, "printenv", "CUDA_VISIBLE_DEVICES"), "1\n")
        self.submit("both", "true", "--gpus", 2)
        self.berth("wait", "known", status=124)
        self.until(lambda: not alive(pids["known"]) and not alive(pids["unknown"]))
        self.assertEqual((self.state("both"), alive(pids["held"])), ("Admitted", True))
        self.berth("hold", "held")
        self.berth("wait", "both")
        self.assertFalse(alive(pids["held"]))
        self.berth("verify")
