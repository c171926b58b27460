"""Who may include whom. Includes point one way, so that each folder can be read knowing only those before it."""

import re
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PUBLIC = "api/include/berth"

# Each folder may include itself, those named here, and whatever those may. A folder names only earlier ones.
BUILDS_ON: dict[str, list[str]] = {
    PUBLIC: [],
    "base": [PUBLIC],
    "engine/model": ["base"],
    "engine/topology": ["engine/model"],
    "engine/quota": ["engine/model"],
    "engine/options": ["engine/model"],
    "engine/queue": ["engine/topology", "engine/quota"],
    "engine/policy": ["engine/queue"],
    "engine/snapshot": ["engine/policy"],
    "engine/preemption": ["engine/queue"],
    "engine/flavors": ["engine/snapshot", "engine/preemption"],
    "engine/backfill": ["engine/flavors"],
    "engine/lifecycle": ["engine/snapshot", "engine/options"],
    "engine/binding": ["engine/lifecycle"],
    "engine/commands": ["engine/lifecycle"],
    "engine/round": ["engine/backfill", "engine/binding"],
    "engine/explain": ["engine/round"],
    "manifests/schema": ["base"],
    "manifests": ["engine/model", "manifests/schema"],
    "storage": ["manifests", "engine/snapshot"],
    "http": ["base"],
    "executors/pod": ["base"],
    "executors/local": ["executors/pod"],
    "executors/nomad": ["executors/pod", "http"],
    "executors": ["executors/local", "executors/nomad"],
    "api/transaction": ["storage"],
    "api/auth": ["api/transaction", "engine/explain", "http"],
    "api/operations": ["api/auth", "engine/commands"],
    "api/kubernetes": ["api/operations"],
    "api/dashboard": ["api/operations"],
    "api/metrics": ["api/operations"],
    "api/driver": ["api/metrics"],
    "api/client": ["api/driver"],
    "api/server": ["api/client", "api/kubernetes", "api/dashboard"],
    "tools/slurm/syntax": ["base"],
    "tools/berth": ["tools/slurm/syntax"],
    "tools/slurm": ["tools/berth"],
    "tools/simulator": ["tools/berth", "api/transaction", "engine/round", "engine/commands"],
    "examples": [PUBLIC],
}
# Narrower than the table: a server reaches the file only through the operations.
NEVER = {"api/server": "storage"}
# Where a library's headers may be included.
LIBRARIES = {
    "sqlite3|SQLiteCpp": "storage|tests/storage",
    "spdlog": "base",
    "CLI": "tools/berth",
    "yaml-cpp": "base|manifests",
    "openssl": "base|http",
    "boost/beast": "http",
}


def sources(*folders):
    found = [path for folder in folders for ending in ("h", "cpp") for path in (ROOT / folder).rglob(f"*.{ending}")]
    return sorted(path.relative_to(ROOT) for path in found)


def includes(path):
    names = re.findall(r"(?m)^#include [<\"](.*)[>\"]", (ROOT / path).read_text())
    return [Path(f"api/include/{name}" if name.startswith("berth/") else name) for name in names]


def own_includes(path):
    return [each for each in includes(path) if (ROOT / each).is_file()]


def allowed_for(folder):
    return {folder}.union(*map(allowed_for, BUILDS_ON[folder]))


PRODUCT = sources("api", "base", "engine", "examples", "executors", "http", "manifests", "storage", "tools")


class Layout(unittest.TestCase):
    def test_the_table_has_every_folder_and_no_circle(self):
        self.assertEqual({str(path.parent) for path in PRODUCT}, set(BUILDS_ON))
        order = list(BUILDS_ON)
        for folder, below in BUILDS_ON.items():
            self.assertLessEqual(set(below), set(order[: order.index(folder)]), folder)

    def test_each_file_keeps_to_the_table(self):
        faults = []
        for path in PRODUCT:
            allowed = allowed_for(str(path.parent)) - {NEVER.get(str(path.parent))}
            faults += [f"{path} includes {each}" for each in own_includes(path) if str(each.parent) not in allowed]
        self.assertEqual(faults, [])

    def test_libraries_stay_in_their_folders(self):
        for library, folders in LIBRARIES.items():
            users = [
                path
                for path in PRODUCT + sources("tests")
                if any(re.match(library, str(each)) for each in includes(path))
            ]
            self.assertTrue(users, library)
            self.assertEqual([path for path in users if not re.fullmatch(folders, str(path.parent))], [])

    def test_the_engine_reaches_no_json_log_file_or_thread(self):
        reached, fresh = set(), set(sources("engine"))
        while fresh:
            reached |= fresh
            fresh = {each for path in fresh for each in own_includes(path)} - reached
        outside = r"nlohmann|base/log|thread|mutex|future|fstream|iostream|filesystem|unistd"
        self.assertEqual([path for path in reached if any(re.match(outside, str(each)) for each in includes(path))], [])

    def test_each_header_opens_with_what_it_is_for(self):
        headers = [path for path in PRODUCT + sources("tests") if path.suffix == ".h"]
        self.assertEqual(
            [each for each in headers if not (ROOT / each).read_text().startswith("#pragma once\n\n// ")], []
        )
