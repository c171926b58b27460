"""The manual is true: its commands and queries run and print what it shows, and what it names exists.

With BERTH_REWRITE_MANUAL set, the pages are given what was printed."""

import os
import re
import runpy
import shutil
import subprocess

from harness import BUILD, EXAMPLES, PATIENCE, ROOT, SiteCase
from manual_pages import PAGES, blocks, lasting_part, reference, script_of, with_output


class Manual(SiteCase):
    maxDiff = None

    def check_page(self, page, text):
        if lasting_part(text) != lasting_part(page.read_text()) and os.environ.get("BERTH_REWRITE_MANUAL"):
            page.write_text(text)
        self.assertEqual(lasting_part(page.read_text()), lasting_part(text), "./dev manual brings it up to date")

    def follow(self, page):
        """In one shell and a folder of its own, as a reader would. Then it ends what the page has left running."""
        self.folder = self.folder.parent / page.stem
        self.folder.mkdir()
        shutil.copytree(EXAMPLES, self.folder / "examples")
        self.env = {"PATH": f"{BUILD}:{self.env['PATH']}", "HOME": str(self.folder)}
        self.db = self.folder / ".local/state/berth/berth.db"
        script = "\n".join(["trap 'kill $(jobs -p) 2>/dev/null || true; wait' EXIT", script_of(page)])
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
        shown = "".join(path.read_text() for path in self.folder.glob(".shown-*"))
        self.assertEqual(done.returncode, 0, self.text("transcript")[-3000:] + shown)
        self.assertNotRegex(self.text("transcript"), r"Sanitizer|runtime error|\[error\]")
        self.check_page(page, with_output(page, self.folder))

    def test_each_pages_commands_succeed_and_print_what_it_shows(self):
        self.folder /= "pages"
        for page in PAGES:
            with self.subTest(page.name):
                self.follow(page)

    def test_each_query_finds_something_in_the_fixture(self):
        self.db.write_bytes(subprocess.check_output(["gunzip", "-c", ROOT / "tests/data/format-1.db.gz"]))
        self.berth("verify")
        queries = [query for page in PAGES for _, query in blocks(page, "sql")]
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

    def test_the_reference_is_the_binarys(self):
        self.check_page(ROOT / "docs/reference.md", reference(self.berth("manual")))

    def test_the_format_of_the_chain_is_that_which_the_example_checks(self):
        rows = re.findall(
            r"(?m)^\| (\d+) \| .* \| (.*) \| (Never|For good|Yes) \|$", (ROOT / "docs/chain.md").read_text()
        )
        example = runpy.run_path(str(EXAMPLES / "check_chain.py"))
        columns = [each.partition(" FROM ")[0] for each in example["KINDS"]]
        self.assertEqual([text.strip("`") if "`" in text else columns[2] for _, text, _ in rows], columns)
        for words, name in [("Never", "PERMANENT"), ("For good", "PRUNABLE")]:
            self.assertEqual({int(kind) for kind, _, may_go in rows if may_go == words}, example[name])

    def test_each_page_is_behind_one_of_the_four_doors(self):
        doors = [ROOT / "README.md", *(ROOT / f"docs/{name}.md" for name in ("start", "site", "audit", "embedding"))]
        linked = {name for door in doors for name in re.findall(r"([\w-]+\.md)[)#]", door.read_text())}
        self.assertEqual({page.name for page in PAGES[1:]} - linked, set())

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
