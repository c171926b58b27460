"""What a server refuses, and that no client holds it up."""

import resource
import socket

from api_harness import VERBS, WORKLOADS, ApiCase
from harness import PATIENCE


class Limits(ApiCase):
    def raw(self, data=b"", source="127.0.0.1"):
        connection = self.enterContext(socket.create_connection(("127.0.0.1", self.port), PATIENCE, (source, 0)))
        connection.sendall(data)
        return connection

    def status_of(self, data=b"", **options):
        return int(self.raw(data, **options).recv(12)[9:])

    def test_sizes_and_nesting(self):
        self.listen()
        token = self.token("submitter")
        self.call("POST", f"{VERBS}/submit", b" " * (2**20 + 1), 413, token=token)
        head = f"POST {VERBS}/submit HTTP/1.1\r\nAuthorization: Bearer {token}\r\n".encode()
        self.assertEqual(self.status_of(head + b"Transfer-Encoding: chunked\r\n\r\n100001\r\n" + b" " * 0x100001), 413)
        self.assertEqual(self.status_of(head + b"Content-Length: 2\r\nExpect: 100-continue\r\n\r\n"), 100)
        self.assertEqual(self.status_of(head + b"X: " + b"x" * 20000), 431)
        self.assertEqual(self.status_of(b"\x16\x03\x01 no HTTP\r\n\r\n"), 400)
        self.assertEqual(self.status_of(b"GET /%zz HTTP/1.1\r\n\r\n"), 400)
        huge = (
            f"POST {VERBS}/apply HTTP/1.1\r\nAuthorization: Bearer {self.admin}\r\nContent-Length: {2**30 + 1}\r\n\r\n"
        )
        self.assertEqual(self.status_of(huge.encode()), 413)

        packed = {"Content-Type": "application/msgpack"}
        for path, body, headers in [
            (f"{VERBS}/submit", b"[", {}),
            (f"{VERBS}/submit", b"\x91", packed),
            (WORKLOADS, b"[", {}),
        ]:
            self.assertRegex(self.call("POST", path, body * 500000, 400, headers=headers)["message"], "nest|deep")
        for body in [b"{", b"[]", b'{"pods": "x"}', b'{"command": ["true"], "queue": "vision", "pods": -1}']:
            self.call("POST", f"{VERBS}/submit", body, 400)
        for body in [b"", b"[]", b"{}", b'{"kind": "Workload", "metadata": 1}', b"\xff"]:
            self.call("POST", WORKLOADS, body, 400)
        self.assertEqual(self.sql("SELECT * FROM audit_workloads"), [])

    def test_a_slip_in_a_request_is_refused_and_not_taken_for_something_else(self):
        self.listen("--executor", "none")
        job: dict[str, object] = {"command": ["true"], "queue": "vision"}
        slips: list[tuple[str, dict[str, object], str]] = [
            ("control", {"Action": "Hold"}, "the body: has no key Action; did you mean action?"),
            ("submit", {**job, "dryRun": True}, "the body: has no key dryRun; did you mean dry_run?"),
            ("submit?dryRun=All", job, "this route has no parameter dryRun"),
            ("submit", {**job, "pods": 2**32 + 1}, "pods: is out of range"),
            ("submit", {**job, "name": "a"}, "name: must be a JSON object, with keys from name, space"),
        ]
        for path, body, message in slips:
            self.assertEqual(self.call("POST", f"{VERBS}/{path}", body, 400)["message"], message)
        self.assertEqual(self.sql("SELECT * FROM audit_workloads"), [])

        self.call("POST", f"{VERBS}/submit", {**job, "name": {"name": "a"}})
        self.assertIn("dryRun", self.call("DELETE", f"{WORKLOADS}/a", {"dryRun": ["All"]}, 400)["message"])
        self.call("POST", f"{VERBS}/submit", {**job, "name": {"name": "b"}, "after": [{"name": "a"}] * 1000})
        self.assertEqual(self.sql("SELECT details FROM workloads_with_status WHERE name = 'b'")[0][0].count('"a"'), 1)

    def test_silent_and_slow_clients_are_dropped_and_hold_up_nobody(self):
        self.listen("--client-timeout", "2s")
        self.berth("run", "--name", "loud", "--queue", "vision", "head", "-c", "30000000", "/dev/zero")
        slow = self.raw(f"GET {WORKLOADS}/loud/log HTTP/1.1\r\nAuthorization: Bearer {self.admin}\r\n\r\n".encode())
        half = self.raw(b"GET /healthz HT")
        idle = self.raw(b"GET /healthz HTTP/1.1\r\n\r\n" * 2)
        self.assertEqual(self.berth("run", "--queue", "vision", "echo", "on"), "on\n")
        self.assertIn(b" 408 ", half.recv(99))
        self.assertEqual(self.enterContext(idle.makefile("rb")).read().count(b"200 OK"), 2)
        for _ in range(2):
            self.assertEqual(self.status_of(), 408)
        self.assertLess(len(self.enterContext(slow.makefile("rb")).read()), 30000000)

    def test_connections(self):
        hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        resource.setrlimit(resource.RLIMIT_NOFILE, (min(hard, 8192), hard))
        self.listen("--client-timeout", "10m")
        held = [self.raw(source="127.0.0.2") for _ in range(1024)]
        self.assertEqual(self.status_of(source="127.0.0.2"), 429)
        held += [self.raw(source=f"127.0.0.{3 + i % 3}") for i in range(3 * 1024)]
        self.assertEqual(self.status_of(), 503)
        self.assertEqual(self.berth("run", "--queue", "vision", "echo", "on"), "on\n")
        for each in held:
            each.close()
        self.until(lambda: self.status_of(b"GET /healthz HTTP/1.1\r\n\r\n") == 200)
