"""The manual's pages: their examples as a script, what those print, and the reference that the binary gives."""

import getpass
import re

from harness import ROOT

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"(<!-- not run: .* -->\n)?```(\w*)\n((?:.|\n)*?)```")
READER = "anna"
# What differs from run to run: times, lengths of time and hashes.
PASSING = r"\d{4}-\d\d-\d\d[T ][\d:.]+Z?|\b\d\d:\d\d:\d\d\b|\b\d+s\b|berth-head:\d+:[0-9a-f]{64}"


def blocks(page, *languages):
    """Without those that follow a comment on why they cannot run here."""
    return [(kind, text) for excuse, kind, text in BLOCK.findall(page.read_text()) if kind in languages and not excuse]


def commands_in(block):
    return re.findall(r"(?m)^\$ (.*)", block)


def script_of(page):
    """What each command of a console block prints goes to a file of its own, by number."""
    lines, shown = [], 0
    for kind, text in blocks(page, "sh", "console"):
        for command in commands_in(text) if kind == "console" else []:
            lines.append(f"set +x; {{ {command}; }} > .shown-{(shown := shown + 1)} 2>&1; set -x")
        lines += [text] if kind == "sh" else []
    return "\n".join(lines)


def with_output(page, folder):
    """The page as it should be after its script has run there, and as if the same reader had run it."""
    outputs = (path.read_text() for path in sorted(folder.glob(".shown-*"), key=lambda each: int(each.name[7:])))

    def as_readers(text):
        text = text.replace(str(folder), f"/home/{READER}")
        return re.sub(r"(?m) +$", "", re.sub(rf"\b{getpass.getuser()}\b", READER, text))

    def refill(block):
        if block[2] != "console" or block[1]:
            return block[0]
        lines = "".join(f"$ {each}\n{as_readers(next(outputs))}" for each in commands_in(block[3]))
        return f"```console\n{lines.rstrip()}\n```"

    return BLOCK.sub(refill, page.read_text())


def lasting_part(text):
    return re.sub(r" +", " ", re.sub(r"-{3,}", "-", re.sub(PASSING, "…", text))).splitlines()


def reference(man_page):
    text = man_page.replace("\\&", "").replace("\\-", "-").replace("\\e", "\\")
    flags, commands = re.split(r"\.SH (?:GLOBAL FLAGS|COMMANDS|EXIT STATUS)\n", text)[1:3]

    def table(part):
        rows = re.findall(r"\.TP\n\\fB(.*?) *\\fR\n(.*)", part)
        lines = [" | ".join(each.replace("|", "\\|") for each in (f"`{name}`", words)) for name, words in rows]
        return "".join(
            ["\n| Flag or argument | Meaning |\n|---|---|\n"] * bool(rows) + [f"| {each} |\n" for each in lines]
        )

    sections = re.findall(r"\.SS (.*)\n(.*)\n((?:\.TP\n.*\n.*\n)*)", commands)
    opening = (
        "Every command and flag, as the binary lists them. [Commands](commands.md) has an overview, with examples."
    )
    return f"# Reference of commands\n\n{opening}\n\n## For every command\n{table(flags)}" + "".join(
        f"\n## {name}\n\n{words}\n{table(rest)}" for name, words, rest in sections
    )
