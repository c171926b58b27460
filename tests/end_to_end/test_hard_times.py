"""Each trouble is named, spares the job that is running, and is over for the same server once its cause has gone."""

import contextlib
import json
import os
import shutil
import sqlite3
import subprocess
from datetime import datetime

from harness import BUILD, EXAMPLES, alive, fork_server_of, require_root
from trouble_harness import TroubleCase


class Disk(TroubleCase):
    def small_disk(self, path):
        require_root(self)
        path.mkdir(parents=True)
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=8m", "small", path], check=True)
        self.addCleanup(subprocess.check_call, ["umount", "--lazy", path])

    @contextlib.contextmanager
    def filled(self, disk):
        with contextlib.suppress(OSError):
            (disk / "filler").write_bytes(bytes(8 << 20))
        yield
        (disk / "filler").unlink()

    def move_to_small_disk(self):
        disk = self.folder / "disk"
        self.small_disk(disk)
        self.db = disk / "berth.db"
        self.env["BERTH_DB"] = str(self.db)
        return disk

    def test_pruning_frees_a_full_disk(self):
        disk = self.move_to_small_disk()
        self.start_site()
        self.submit("wordy", "head -c 2000000 /dev/zero")
        self.berth("wait", "wordy")
        with self.filled(disk):
            self.assertIn("the disk is full", self.refused_submission())
            self.logged("the disk is full")
            self.assertIn("erased 1 workload", self.berth("prune", "--before", "0s"))
            self.check_recovery()

    def test_a_full_disk(self):
        disk = self.move_to_small_disk()
        self.start_site()
        self.gated("ending")
        with self.filled(disk):
            self.assertIn("berth.db: the disk is full", self.refused_submission())
            self.let_end("ending")
            self.logged("the disk is full")
            self.assertIn("lasting", self.berth("get"))
        self.berth("wait", "ending", status=5)
        self.check_recovery()

    def test_a_pod_waits_for_room_to_start_in(self):
        pods = self.folder / "berth.db.d/pods"
        self.small_disk(pods)
        self.start_site()
        with self.filled(pods):
            self.submit("patient", "echo ran >> ran")
            self.until(lambda: len(list(pods.glob("*/*/record"))) == 2)
            self.assertEqual(self.text("ran"), "")
        self.berth("wait", "patient")
        self.assertEqual(self.text("ran"), "ran\n")
        self.check_recovery()

    def test_a_limit_on_the_size_of_files(self):
        self.start_site()
        with self.limited("fsize", 20000):
            self.assertIn("berth.db: cannot read or write it: File too large", self.refused_submission())
        self.logged("File too large")
        self.check_recovery()

    def test_a_file_that_turns_read_only(self):
        require_root(self)
        self.start_site()
        subprocess.run(["chattr", "+i", f"{self.db}-wal"], check=True)
        try:
            self.assertIn("berth.db: cannot read or write it: Operation not permitted", self.refused_submission())
        finally:
            subprocess.run(["chattr", "-i", f"{self.db}-wal"], check=True)
        self.logged("Operation not permitted")
        self.check_recovery()

    def test_a_read_only_disk_can_still_be_read(self):
        disk = self.move_to_small_disk()
        self.berth("apply", "-f", EXAMPLES / "site.yaml")
        subprocess.run(["mount", "-o", "remount,ro", disk], check=True)
        self.assertIn("Read-only file system", self.refused_submission())
        self.assertIn("Read-only file system", self.berth("serve", status=1))
        self.assertIn("vision", self.berth("get", "cq"))

    def test_a_damaged_file(self):
        self.start_site()
        self.kill(self.server.pid, 15)
        self.server = self.serve()
        query = "SELECT (rootpage - 1) * page_size FROM sqlite_schema, pragma_page_size WHERE name = 'tokens'"
        with open(self.db, "r+b", buffering=0) as file:
            ((offset,),) = self.sql(query)
            whole = os.pread(file.fileno(), 64, offset)
            os.pwrite(file.fileno(), b"\xff" * 64, offset)
            self.assertIn("the file is damaged", self.berth("token", "create", "--role", "viewer", status=1))
            self.assertIn("has faults", self.berth("verify", status=1))
            self.logged("the file is damaged")
            os.pwrite(file.fileno(), whole, offset)
        self.berth("token", "create", "--role", "viewer")
        self.check_recovery()

    def test_a_file_that_is_moved_away_takes_no_more_commits(self):
        self.start_site()
        self.env["BERTH_SERVER"] = f"unix:{self.env.pop('BERTH_DB')}.d/socket"
        for ending in ("", "-wal", ".lock"):
            os.rename(f"{self.db}{ending}", self.folder / "away")
            self.assertIn(f"berth.db{ending} was moved or removed while in use", self.refused_submission())
            os.rename(self.folder / "away", f"{self.db}{ending}")
        self.logged("was moved or removed")
        self.env["BERTH_DB"] = str(self.db)
        self.check_recovery()


class OtherPrograms(TroubleCase):
    def test_an_auditors_long_query_holds_up_nobody(self):
        self.start_site()
        log = self.folder / "berth.db-wal"
        with contextlib.closing(sqlite3.connect(f"file:{self.db}?mode=ro", uri=True)) as auditor:
            unfinished = auditor.execute("SELECT * FROM audit_events")
            metadata = [{"name": f"n{i}", "annotations": {"a": "x" * 250_000}} for i in range(36)]
            bulk = json.dumps(
                {
                    "kind": "List",
                    "items": [{"apiVersion": "v1", "kind": "Namespace", "metadata": each} for each in metadata],
                }
            )
            self.berth("apply", "-f", "-", stdin=bulk)
            self.berth("run", "--queue", "vision", "true")
            self.logged("berth.db-wal grows until a long query")
            self.assertGreater(log.stat().st_size, 16 << 20)
            self.assertNotIn("n0", str(unfinished.fetchall()))
        self.check_recovery()
        self.assertLessEqual(log.stat().st_size, 8 << 20)

    def test_a_program_that_takes_the_write_lock(self):
        self.start_site()
        with contextlib.closing(sqlite3.connect(self.db, isolation_level=None)) as careless:
            careless.execute("BEGIN IMMEDIATE")
            self.assertIn("another program keeps it locked", self.refused_submission())
        self.logged("keeps it locked")
        self.check_recovery()

    def test_a_second_server_takes_neither_the_file_nor_the_socket(self):
        self.start_site()
        socket = f"{self.db}.d/socket"
        self.assertIn(f"a server owns this database; it is at unix:{socket}", self.berth("serve", status=1))
        self.assertIn("another server listens", self.berth("--db", "other.db", "serve", "--socket", socket, status=1))
        self.check_recovery()


class Processes(TroubleCase):
    def test_no_free_processes(self):
        require_root(self)
        # The limit does not bind root.
        shutil.chown(self.folder, "daemon")
        self.program, self.identity = self.launch_as("daemon")
        self.start_site()
        fork_server = fork_server_of(self.server)
        self.spare_supervisor(self.server, running_pods=1)
        subprocess.run(["prlimit", f"--pid={fork_server}", "--nproc=1:"], check=True, **self.identity)
        self.berth("run", "--queue", "vision", "--cpu", "10m", "true")
        with self.limited("nproc", 1):
            self.submit("patient", "echo ran >> ran")
            self.logged("cannot start a supervisor: Resource temporarily unavailable")
            self.assertFalse(alive(fork_server))
            self.assertEqual((self.state("patient"), self.text("ran")), ("Admitted", ""))
        self.berth("wait", "patient")
        self.assertEqual(self.text("ran"), "ran\n")
        self.check_recovery()


class Clock(TroubleCase):
    def jump(self, seconds):
        (self.folder / "next").write_text(str(seconds))
        (self.folder / "next").rename(self.folder / "shift")

    def serve(self, *flags):
        usual = self.env
        self.jump(0)
        self.env = {
            **usual,
            "LD_PRELOAD": str(BUILD / "libshifted_clock.so"),
            "CLOCK_SHIFT_FILE": str(self.folder / "shift"),
            "ASAN_OPTIONS": "verify_asan_link_order=0",
        }
        server = super().serve(*flags)
        self.env = usual
        return server

    def seconds_held(self, name):
        ((start, end),) = self.sql("SELECT admitted_at, held_until FROM audit_usage WHERE workload = ?", name)
        return (datetime.fromisoformat(end) - datetime.fromisoformat(start)).total_seconds()

    def test_a_jump_forward_ends_no_time_limit_and_is_charged_to_nobody(self):
        self.start_site("--time", "1h")
        self.jump(86400 * 365)
        self.check_recovery()
        self.logged("the clock has jumped forward by 365d")
        self.assertLess(self.seconds_held("lasting"), 3600)
        self.assertEqual(self.sql("SELECT detail FROM audit_events WHERE kind = 'Site'"), [('{"seconds":31536000}',)])

    def test_a_jump_back_lengthens_no_time_limit_and_keeps_the_order_of_the_queue(self):
        self.start_site()
        self.gated("blocker", "--pods", 8, "--gpus", 2)
        self.submit("early", "echo early >> order", "--pods", 8, "--gpus", 2)
        self.submit("limited", "sleep 600", "--time", "3s")
        self.jump(-86400)
        self.submit("late", "echo late >> order", "--pods", 8, "--gpus", 2)
        self.berth("wait", "limited", status=124)
        self.assertGreaterEqual(self.seconds_held("limited"), 3)
        self.let_end("blocker")
        self.berth("wait", "early", "late")
        self.assertEqual(self.text("order").split(), ["early"] * 8 + ["late"] * 8)
        self.logged("the clock has jumped back by 1d")
        self.check_recovery()
