"""The manual is true: its commands and queries run, and what it names exists."""

import re
import shutil
import subprocess

from harness import BUILD, EXAMPLES, PATIENCE, ROOT, SiteCase

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    """Without those that follow a comment on why they cannot run here."""
    found = re.findall(rf"(<!-- not run: .* -->\n)?```{language}\n((?:.|\n)*?)```", page.read_text())
    return [text for excuse, text in found if not excuse]


class Manual(SiteCase):
    def follow(self, page):
        """In one shell and a folder of its own, as a reader would. Then it ends what the page has left running."""
        self.folder = self.folder.parent / page.stem
        self.folder.mkdir()
        shutil.copytree(EXAMPLES, self.folder / "examples")
        self.env = {"PATH": f"{BUILD}:{self.env['PATH']}", "HOME": str(self.folder)}
        self.db = self.folder / ".local/state/berth/berth.db"
        script = "\n".join(["trap 'kill $(jobs -p) 2>/dev/null || true; wait' EXIT", *blocks(page, "sh")])
        with open(self.folder / "transcript", "w") as transcript:
            done = subprocess.run(
                ["bash", "-euxc", script],
                cwd=self.folder,
                env=self.env,
                stdout=transcript,
                stderr=transcript,
                timeout=3 * PATIENCE,
            )
        self.leave_nothing_running()
        self.assertEqual(done.returncode, 0, self.text("transcript")[-3000:])
        self.assertNotRegex(self.text("transcript"), r"Sanitizer|runtime error|\[error\]")

    def test_each_pages_commands_succeed(self):
        self.folder /= "pages"
        for page in PAGES:
            with self.subTest(page.name):
                self.follow(page)

    def test_each_query_finds_something_in_the_fixture(self):
        self.db.write_bytes(subprocess.check_output(["gunzip", "-c", ROOT / "tests/data/format-1.db.gz"]))
        self.berth("verify")
        queries = [query for page in PAGES for query in blocks(page, "sql")]
        self.assertGreater(len(queries), 5)
        for query in queries:
            self.assertTrue(subprocess.check_output(["sqlite3", "-readonly", self.db, query]), query)

    def test_the_commands_flags_tables_and_columns_that_it_names_are_those_that_exist(self):
        page = self.berth("manual").replace("\\-", "-")
        parts = re.split(r"\.SS berth (\S+)", page)
        flags = dict(zip(parts[1::2], parts[2::2]))
        listed = re.findall(
            r"`([a-z]+)", "".join(re.findall(r"(?m)^\| `[^|]*", (ROOT / "docs/commands.md").read_text()))
        )
        self.assertLessEqual(set(flags), set(listed))
        for each in PAGES:
            for command, rest in re.findall(
                r"(?m)(?:^|`)berth ([a-z]+)([^`\n|#]*)", "".join(re.findall(r"`[^`]+`", each.read_text()))
            ):
                for flag in re.findall(r" (--[a-z-]+)", rest.partition(" -- ")[0]):
                    self.assertIn(flag, parts[0] + flags[command] + "--help", f"{each.name}: berth {command}")

        self.berth("cycle")
        audit = (ROOT / "docs/audit.md").read_text()
        for kind, name in self.sql("SELECT type, name FROM sqlite_schema WHERE type = 'table' OR name GLOB 'audit_*'"):
            (row,) = re.findall(rf"(?m)^\|[^|]*`{name}`.*", audit)
            for (column,) in self.sql("SELECT name FROM pragma_table_info(?)", name) if kind == "view" else []:
                self.assertRegex(row + " uid namespace", rf"\b{column}\b")

    def test_each_link_leads_somewhere(self):
        for page in PAGES:
            for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
                target = page.parent / path if path else page
                self.assertTrue(target.exists(), f"{page.name}: {path}")
                if anchor:
                    headings = re.findall(r"(?m)^#+ (.*)", target.read_text().lower())
                    self.assertIn(
                        anchor, [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings], page.name
                    )
