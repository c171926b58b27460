"""What the sanitizers cannot run through, since they need memory and descriptors of their own."""

import json
import resource
import time

from harness import PATIENCE
from trouble_harness import TroubleCase

MEMORY_CAP = 1 << 30


class Shortages(TroubleCase):
    def test_no_free_descriptors(self):
        self.start_site()
        self.gated("ending")
        self.submit("next", "echo ran >> ran", "--after-any", "ending")
        with self.limited("nofile", 3):
            self.let_end("ending")
            client = self.start("submit", "--queue", "vision", "--name", "patient", "true")
            self.logged("cannot take a connection: Too many open files")
            self.logged("record: Too many open files")
        self.assertEqual(client.wait(PATIENCE), 0)
        self.berth("wait", "ending", status=5)
        self.berth("wait", "next", "patient")
        self.assertEqual(self.text("ran"), "ran\n")
        self.check_recovery()

    def test_each_limit_is_refused_under_a_memory_cap(self):
        with open(self.folder / "huge", "wb") as huge:
            huge.truncate(100 << 30)
        pod_sets = [{"count": 1_000_001, "template": {}}]
        many = {"apiVersion": "kueue.x-k8s.io/v1beta2", "kind": "Workload", "metadata": {"name": "w"}}
        files = {
            "deep.json": '{"a":' * 1_000_000,
            "deep.yaml": "[" * 30_000_000,
            "indented.yaml": "- " * 1_000_000,
            "bomb.yaml": "a0: &a0 [x]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]\n" for i in range(80)),
            "loop.yaml": "a: &a [*a]",
            "pods.json": json.dumps({**many, "spec": {"podSets": pod_sets}}),
        }
        for name, text in files.items():
            (self.folder / name).write_text(text)
        self.identity = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP))}
        for words, cause in [
            ("apply -f huge", "256 MiB or more"),
            ("apply -f /dev/zero", "256 MiB or more"),
            ("submit huge", "larger than 128 KiB"),
            ("apply -f deep.json", "nested"),
            ("apply -f deep.yaml", "nested"),
            ("apply -f indented.yaml", "nested"),
            ("apply -f bomb.yaml", "aliases expand"),
            ("apply -f loop.yaml", "nested"),
            ("apply -f pods.json", "at most 1000000"),
            ("submit --pods 1000001 true", "at most 1000000"),
            ("submit --array 0-1000000000 true", "at most 1000000"),
        ]:
            start = time.perf_counter()
            done = self.attempt(*words.split())
            print(f"{time.perf_counter() - start:.2f} s: berth {words}")
            self.assertIn(done.returncode, (1, 2))
            self.assertIn(cause, done.stderr)
