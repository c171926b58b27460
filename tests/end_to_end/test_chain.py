"""`verify` and examples/check_chain.py find whatever is done to the record, and nothing where nothing was."""

import contextlib
import hashlib
import random
import re
import shutil
import sqlite3
import subprocess
import sys

from api_harness import KUEUE, VERBS, ApiCase
from harness import EXAMPLES, ROOT

sys.path.append(str(EXAMPLES))
import check_chain  # noqa: E402

TABLES = """workloads statuses definitions events reservations reserved_pod_sets reserved_resources reserved_domains
    options pods steps""".split()
# Each with the words that locate it.
EDITS = [
    ("UPDATE workloads SET submitted_by = 'eve' WHERE array_name = 'sweep'", "default/sweep-12 (id 12): one name or"),
    ("UPDATE events SET actor = 'eve' WHERE kind = 'ClusterQueue' AND action = 'Updated'", "|ClusterQueue|"),
    ("UPDATE definitions SET document = replace(document, 'exit 3', 'exit 0')", "definition 2 was changed"),
    ("UPDATE reserved_resources SET amount = 0 WHERE resource = 'nvidia.com/gpu'", "default/gang (id 14): one charge"),
    ("DELETE FROM events WHERE seq > (SELECT max(seq) - 3 FROM events)", "one event is missing; link"),
    ("DELETE FROM workloads WHERE name = 'bad'", "(id 13): one name or submitter is missing"),
    ("INSERT INTO events (at, actor, action, kind, name) VALUES ('2020', 'eve', 'Updated', 'Grant', 'x')", "|Grant|"),
    ("DROP VIEW audit_usage; CREATE VIEW audit_usage AS SELECT 1", "part of the schema was changed"),
    ("ALTER TABLE definitions ADD COLUMN definition INTEGER AS (2)", "part of the schema was changed"),
    ("DROP INDEX events_by_name", "part of the schema is missing"),
    ("DROP TABLE chain", "its chain cannot be read"),
    ("UPDATE chain SET at = '2020' WHERE number = 3", "link 3 does not follow"),
    ("UPDATE chain SET facts = NULL WHERE number = 4", "the facts of link 4"),
    ("DELETE FROM chain WHERE number = 3", "the links between 2 and 4 are missing"),
    ("DELETE FROM chain", "was changed or inserted"),
]


class Chain(ApiCase):
    def make_history(self):
        """Leaves it in good.db, with jobs that have ended, that run and that wait."""
        self.server = self.listen()
        policy = {"concurrentAdmissionPolicy": {"migration": {"mode": "TryPreferredFlavors"}}}
        self.call("PATCH", f"{KUEUE}/clusterqueues/speech", {"spec": policy})
        self.submit("sweep", "true", "--queue", "vision", "--array", "1-12")
        self.submit("bad", "exit 3", "--queue", "vision")
        self.submit("gang", "sleep 600", "--queue", "speech", "--pods", 2, "--gpus", 2, "--require", "block")
        self.submit("waits", "true", "--queue", "vision", "--after", "gang")
        self.berth("wait", "sweep", "bad", status=3)
        self.berth("retry", "bad")
        self.berth("wait", "bad", status=3)
        self.berth("exec", "gang", "true")
        self.berth("drain", self.sql("SELECT node FROM audit_pods WHERE workload = 'gang'")[0][0])
        self.until(lambda: self.sql("SELECT 1 FROM audit_pods WHERE try = 2 AND state = 'Running'"))
        self.berth("delete", "wl", "sweep-1")
        self.berth("priority", "waits", 5)
        self.berth("backup", "good.db")

    def edited(self, script, source="good.db"):
        shutil.copy(self.folder / source, self.folder / "bad.db")
        with self.opened("bad.db") as file:
            file.executescript(script)
        return "bad.db"

    def opened(self, name):
        return contextlib.closing(sqlite3.connect(self.folder / name, isolation_level=None))

    def script(self, name, *head):
        command = [sys.executable, "-B", EXAMPLES / "check_chain.py", name, *head]
        return subprocess.run(command, cwd=self.folder, capture_output=True, text=True)

    def head_of(self, name):
        """Both agree that it is sound."""
        head = self.berth("verify", name, "--print-head")
        self.assertRegex(head, r"\Aberth-head:\d+:[0-9a-f]{64}\n\Z")
        self.assertEqual(self.script(name).stdout, head)
        return head.strip()

    def faults_in(self, name, *head):
        done, other = self.attempt("verify", name, *(["--head", *head] if head else [])), self.script(name, *head)
        self.assertEqual((done.returncode, other.returncode), (1, 1), done.stdout + other.stdout)
        return done.stdout

    def test_each_edit_is_found_and_located(self):
        self.make_history()
        self.head_of("good.db")
        for script, words in EDITS:
            with self.subTest(script):
                self.assertIn(words, self.faults_in(self.edited(script)))
        self.assertEqual(self.faults_in(self.edited(EDITS[0][0])).count("one name or submitter"), 12)

    def random_edit(self, chance, file):
        table = chance.choice(TABLES)
        columns = file.execute("SELECT name, type, pk FROM pragma_table_info(?)", [table]).fetchall()
        key = ", ".join(name for name, _, is_key in columns if is_key)
        offset = chance.randrange(file.execute(f"SELECT count(*) FROM {table}").fetchone()[0])
        row = f"({key}) = (SELECT {key} FROM {table} LIMIT 1 OFFSET {offset})"
        name, kind, _ = chance.choice(columns)
        other = f"coalesce({name}, '') || ' '" if kind == "TEXT" else f"coalesce({name}, 0) + 1"
        moved = ", ".join(
            f"{each} + 1000" if is_key == sum(c[2] > 0 for c in columns) else each for each, _, is_key in columns
        )
        return chance.choice(
            [f"UPDATE {table} SET {name} = {other} WHERE {row}"] * 4
            + [f"DELETE FROM {table} WHERE {row}", f"INSERT INTO {table} SELECT {moved} FROM {table} WHERE {row}"]
        )

    def views_of(self, name):
        with self.opened(name) as file:
            views = file.execute("SELECT name FROM sqlite_schema WHERE name GLOB 'audit_*'").fetchall()
            return [sorted(map(repr, file.execute(f"SELECT * FROM {view}"))) for view, in views]

    def test_every_random_edit_that_a_view_shows_is_found(self):
        self.make_history()
        chance, original, found = random.Random(1), self.views_of("good.db"), 0
        with self.opened("good.db") as good:
            while found < 60:
                script = self.random_edit(chance, good)
                with contextlib.suppress(sqlite3.IntegrityError):
                    if self.views_of(self.edited(script)) != original:
                        with self.subTest(script):
                            self.faults_in("bad.db")
                        found += 1

    def test_an_edit_is_not_made_good_by_berth_writing_the_row_again(self):
        self.make_history()
        self.edited("UPDATE workloads SET account = 'free' WHERE name = 'bad'")
        self.berth("--db", "bad.db", "delete", "wl", "bad")
        self.assertIn("had been changed or inserted when link", self.faults_in("bad.db"))
        self.berth("--db", "bad.db", "backup", "evidence.db")
        self.faults_in("evidence.db")

    def append_link(self, file, facts, workloads):
        number, at, previous = file.execute("SELECT number + 1, at, hash FROM chain ORDER BY 1 DESC").fetchone()
        digest = hashlib.sha256(facts).digest()
        own = hashlib.sha256(previous + digest + f"{number} {at}  0 {workloads}".encode()).digest()
        file.execute("INSERT INTO chain VALUES (?, ?, '', 0, ?, ?, ?, ?)", [number, at, workloads, digest, own, facts])

    def forged(self, kind, key, script, marks=0):
        """As one who knows the format would: with a new link that vouches for the edit."""

        def facts(name):
            with self.opened(name) as file:
                rows = [row for row in file.execute(f"SELECT {check_chain.KINDS[kind]}") if row[0] == key]
            texts = (bytes([kind]) + b"".join(map(check_chain.encoded, row)) for row in rows)
            return {key.to_bytes(5, "big") + hashlib.sha256(text).digest()[:16] for text in texts}

        old, new = facts("good.db"), facts(self.edited(script))
        changes = [bytes([kind | marks]) + each for each in new - old]
        changes += [bytes([kind | marks | 0x80]) + each for each in old - new]
        with self.opened("bad.db") as file:
            self.append_link(file, b"".join(changes), f"[[{key},{key}]]" if kind >= 7 else "")
        return "bad.db"

    def test_a_link_that_is_forged_after_a_head_shows(self):
        self.make_history()
        head = self.head_of("good.db")
        for words, *forgery in [
            ("is for ever", 8, 13, "UPDATE workloads SET submitted_by = 'eve' WHERE id = 13"),
            ("a second time", 1, 2, "UPDATE definitions SET document = replace(document, 'exit 3', 'exit 0')"),
        ]:
            self.assertIn(words, self.faults_in(self.forged(*forgery), head))
        for kind, key, script, marks in [
            (17, 14, "UPDATE pods SET node = 'h9' WHERE workload = 14 AND ended_at IS NOT NULL", 0x40),
            (10, 13, "UPDATE statuses SET exit_code = 0 WHERE workload = 13", 0),
            (14, 13, "INSERT INTO reserved_resources VALUES (13, 1, 0, 'amd.com/gpu', 'gpu', 64)", 0),
        ]:
            name = self.forged(kind, key, script, marks)
            for notes in (self.berth("verify", name, "--head", head), self.script(name, head).stderr):
                self.assertRegex(notes, f"note: since the head, link .* has revised the past of .* {key}")

    def test_a_head_pins_the_record_that_it_was_taken_of(self):
        self.make_history()
        head = self.head_of("good.db")
        self.berth("cancel", "gang", "waits")
        self.berth("wait", "gang", status=130)
        self.berth("backup", "later.db")
        later = self.head_of("later.db")
        self.assertIn("goes on from that head", self.berth("verify", "later.db", "--head", f"[info] it is {head}\n"))
        self.assertEqual(self.script("later.db", head).returncode, 0)
        self.assertIn("an older copy", self.faults_in("good.db", later))

        # As after a restore: it is sound, and goes on from all heads up to the copy.
        for number in range(20):
            self.berth("--db", "good.db", "cordon" if number % 2 else "uncordon", "h8")
        self.berth("verify", "good.db", "--head", head)
        self.assertIn("is not the head's", self.faults_in("good.db", later))
        self.assertIn("berth-head:NUMBER:HASH", self.berth("verify", "--head", "sound", status=1))
        self.assertIn("empty", self.berth("verify", "--head", "", status=2))
        self.assertIn("berth-head:NUMBER:HASH", self.script("good.db", "").stderr)

    def test_pruning_keeps_it_checkable_and_keeps_changes_of_rules(self):
        self.make_history()
        head = self.head_of("good.db")
        kept = "SELECT * FROM audit_events WHERE kind IN ('ClusterQueue', 'Token') OR name IN ('gang', 'waits')"
        self.db = self.folder / "good.db"
        before = self.sql(kept)
        self.berth("--db", "good.db", "prune", "--before", "0s")
        self.assertEqual(self.sql(kept), before)
        self.assertEqual(self.sql("SELECT detail -> 'ids' FROM audit_events WHERE action = 'Pruned'"), [("[[1,13]]",)])
        self.assertTrue(self.sql("SELECT 1 FROM chain WHERE facts IS NULL"))
        self.db = self.folder / "berth.db"
        self.head_of("good.db")
        self.assertIn("history was pruned 1 time", self.berth("verify", "good.db", "--head", head))
        self.berth("--db", "good.db", "backup", "pruned.db")
        hidden = "UPDATE events SET detail = replace(detail, '1,13', '1,14') WHERE action = 'Pruned'"
        self.assertIn("|Pruned|", self.faults_in(self.edited(hidden, "pruned.db")))

    def test_backdating_is_a_fault_and_a_clock_that_goes_back_is_remarked(self):
        self.berth("apply", "-f", EXAMPLES / "site.yaml")
        self.berth("--now", "2100-01-01T00:00:00Z", "cordon", "h1")
        self.berth("cordon", "h2")
        self.assertRegex(
            self.berth("verify"), "note: at link 4 the clock went back from 2100-01-01.*\n.*--now\n.*sound"
        )
        self.berth("--now", "2020-01-01T00:00:00Z", "cordon", "h3")
        self.assertIn("link 5 was backdated with --now: it says 2020-01-01", self.faults_in("berth.db"))
        remarks = self.sql("SELECT reason FROM audit_events WHERE action = 'ClockWentBack'")
        self.assertEqual(remarks, [(None,), ("SetByHand",)])

    def test_history_of_format_1_is_sealed_as_found(self):
        self.db.write_bytes(subprocess.check_output(["gunzip", "-c", ROOT / "tests/data/format-1.db.gz"]))
        self.assertRegex(self.berth("verify"), "note: what happened up to 2030-.* was sealed as found")
        self.berth("backup", "good.db")
        self.head_of("good.db")
        self.assertIn("one charge", self.faults_in(self.edited("UPDATE reserved_resources SET amount = 0")))

    def test_a_server_logs_its_head_and_its_refusals(self):
        self.listen("--executor", "none")
        self.call("PATCH", f"{KUEUE}/clusterqueues/vision", {"spec": {"perUser": {"maxSubmitted": 1}}})
        token, job = self.token("submitter", "--user", "nobody"), {"queue": "vision", "command": ["true"]}
        self.call("POST", f"{VERBS}/submit", job, token=token)
        self.call("POST", f"{VERBS}/submit", job, 409, token=token)
        self.call("POST", f"{VERBS}/tokens", {}, 403, token=token)
        self.call("GET", "/forged%0Aline", status=401, token="wrong")
        log = self.server_log.read_text()
        self.assertRegex(log, f"refused POST {VERBS}/submit to nobody: .*maxSubmitted")
        self.assertRegex(log, f"refused POST {VERBS}/tokens to nobody: ")
        self.assertRegex(log, "refused GET /forged.+line to a stranger: ")
        # It has moved since, but not for a minute.
        (line,) = re.findall(".*berth-head.*", log)
        self.assertIn("goes on from that head", self.berth("verify", "--head", line))

    def test_views_have_commands_folders_and_values_before(self):
        self.listen("--executor", "none")
        self.berth("submit", "--name", "a", "--queue", "vision", "--hold", "--", "echo", "a b")
        self.berth("priority", "a", 7)
        self.call("PATCH", f"{KUEUE}/clusterqueues/vision", {"spec": {"queueingStrategy": "StrictFIFO"}})
        self.assertEqual(
            self.sql("SELECT command, folder FROM audit_workloads"), [('["echo","a b"]', str(self.folder))]
        )
        changes = "SELECT detail_before ->> ?1, detail ->> ?1 FROM audit_events WHERE name = ?2 AND kind = ?3"
        self.assertEqual(self.sql(changes, "priority", "a", "Workload"), [(None, 0), (0, 7)])
        strategies = self.sql(changes, "$.spec.queueingStrategy", "vision", "ClusterQueue")
        self.assertEqual(strategies, [(None, "BestEffortFIFO"), ("BestEffortFIFO", "StrictFIFO")])
