"""A database of each released format opens whole."""

import contextlib
import gzip
import json
import re
import sqlite3
import subprocess

from harness import BUILD, ROOT, SiteCase

DATA = ROOT / "tests/data"
SCHEMA = "SELECT type, name, sql FROM sqlite_schema ORDER BY name"


class Formats(SiteCase):
    def unpack(self, number):
        self.db.write_bytes(gzip.decompress((DATA / f"format-{number}.db.gz").read_bytes()))
        return json.loads(gzip.decompress((DATA / f"format-{number}.json.gz").read_bytes()))

    def assert_holds(self, now, then):
        """Keys may have been added since."""
        if isinstance(then, dict):
            for key, value in then.items():
                self.assert_holds(now[key], value)
        elif isinstance(then, list):
            for pair in zip(now, then, strict=True):
                self.assert_holds(*pair)
        else:
            self.assertEqual(now, then)

    def test_the_present_format_has_a_fixture_with_rows_in_every_table(self):
        self.unpack(len(list((ROOT / "migrations").glob("*.sql"))))
        tables = [name for kind, name, _ in self.sql(SCHEMA) if kind == "table"]
        self.assertEqual([name for name in tables if not self.sql(f"SELECT 1 FROM {name}")], [])

    def test_format_1_reads_as_it_did_and_ends_up_with_the_schema_of_a_new_file(self):
        expected = self.unpack(1)
        self.assert_holds(json.loads(self.berth("export")), expected.pop("export"))
        for view, rows in expected.items():
            found = self.sql(f"SELECT {', '.join(rows[0])} FROM {view}")
            self.assertCountEqual(found, [tuple(row.values()) for row in rows])
        self.assertIn("viewer", self.berth("token", "list"))
        self.assertRegex(self.berth("user", "list"), "daemon +launcher")
        self.berth("verify")

        opened = self.sql(SCHEMA)
        self.db = self.folder / "new.db"
        self.berth("--db", self.db, "cycle")
        self.assertEqual(*(re.sub(r"--.*?\\n| ", "", str(each)) for each in (opened, self.sql(SCHEMA))))

    def test_format_1_goes_on_from_where_it_was(self):
        self.unpack(1)
        for words in ("report low stopped", "check unchecked ok Ready", "cycle"):
            self.berth("--now", "2030-01-01T01:00:00Z", *words.split())
        states = [self.state(name) for name in ("high", "low", "full", "unchecked", "huge", "sweep-2")]
        self.assertEqual(states, ["Admitted", "Pending", "Running", "Admitted", "Pending", "Held"])
        self.assertEqual(self.berth("retry", "sweep"), "workload/sweep-3 retried\n")
        self.berth("verify")

    def test_a_program_written_against_the_first_release_runs(self):
        output = subprocess.check_output([BUILD / "first_release", self.db], text=True)
        self.assertEqual(output, "default/a Succeeded 'root' 1\n")

    def test_what_an_admin_did_in_format_1_still_stands(self):
        self.unpack(1)
        with contextlib.closing(sqlite3.connect(self.db, isolation_level=None)) as file:
            file.execute("UPDATE workloads SET submitted_by = 'daemon'")
            file.execute(
                """INSERT INTO events (at, actor, workload, action, detail)
                   SELECT at, 'boss', workload, 'Updated', json_set(detail, '$.priority', 3)
                   FROM events JOIN workloads AS w ON id = workload WHERE w.name = 'huge'"""
            )
        exported = json.loads(self.berth("export"))["items"]
        marks = {
            each["metadata"]["name"]: each["status"]["berth"].get("setByAdmin")
            for each in exported
            if each["kind"] == "Workload"
        }
        self.assertEqual(
            {name: each for name, each in marks.items() if each},
            {"sweep-2": {"hold": "root"}, "huge": {"priority": "boss"}},
        )

    def test_questions_about_one_workload_node_or_moment_read_no_table_whole(self):
        self.berth("cycle")
        for query in [
            "audit_events WHERE uid = 'u'",
            "audit_events WHERE kind = 'Workload' AND name = 'n'",
            "audit_events WHERE seq > 5 ORDER BY seq DESC LIMIT 9",
            "audit_pods WHERE workload = 'n'",
            "audit_pods WHERE node = 'h' AND ended_at > '2030' AND started_at < '2031'",
            "audit_usage WHERE workload = 'n'",
            "audit_assignments WHERE uid = 'u'",
        ]:
            self.assertNotRegex(str(self.sql(f"EXPLAIN QUERY PLAN SELECT * FROM {query}")), "SCAN (?!audit_)", query)
