"""Ways to drive berth and to measure it from outside."""

import contextlib
import http.client
import json
import socket
import sqlite3
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from pathlib import Path


def milliseconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return 1000 * (time.perf_counter() - start)


def kibibytes(pid: int, field: str) -> int:
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(field + ":"))


def processor_ms(pid: int) -> float:
    """Of all its threads. The number is that of clock_getcpuclockid(), which Python lacks."""
    return 1000 * time.clock_gettime((~pid << 3) | 2)


def oldest_child(pid: int) -> int:
    return int(Path(f"/proc/{pid}/task/{pid}/children").read_text().split()[0])


def wake_ups(pid: int) -> int:
    lines = [line for each in Path(f"/proc/{pid}/task").glob("*/status") for line in each.read_text().splitlines()]
    return sum(int(line.split()[1]) for line in lines if "ctxt_switches" in line)


def bare_commit_ms(folder: Path) -> float:
    with contextlib.closing(sqlite3.connect(folder / "bare.db", isolation_level=None)) as bare:
        bare.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; CREATE TABLE IF NOT EXISTS t (x)")
        return statistics.median(milliseconds(lambda: bare.execute("INSERT INTO t VALUES (1)")) for _ in range(1500))


class Site:
    def __init__(self, berth: str, path: Path) -> None:
        self.command = [berth, "--db", str(path)]
        self.path = path
        self.connection = socket.socket(socket.AF_UNIX)
        self.pid = 0

    def run(self, *words: str, given: str = "") -> str:
        return subprocess.run(
            [*self.command, *words], input=given, stdout=subprocess.PIPE, text=True, check=True
        ).stdout

    def ask(self, *words: str, given: str = "") -> str:
        """As run(), but through the server, as a user without the file would."""
        command = [self.command[0], "--server", f"unix:{self.path}.d/socket", *words]
        done = subprocess.run(command, input=given, capture_output=True, text=True)
        if done.returncode != 0:
            raise RuntimeError(done.stderr)
        return done.stdout

    def request(self, method: str, path: str, argument: object) -> tuple[int, bytes]:
        with contextlib.closing(http.client.HTTPConnection("berth")) as connection:
            connection.sock = socket.socket(socket.AF_UNIX)
            connection.sock.connect(f"{self.path}.d/socket")
            connection.request(method, path, None if argument is None else json.dumps(argument))
            answer = connection.getresponse()
            return answer.status, answer.read()

    def watch(self, path: str) -> subprocess.Popen[bytes]:
        """Follows a list as kubectl does, until the server ends."""
        _, page = self.request("GET", f"{path}?limit=1&fieldValidation=Strict", None)
        url = f"http://berth{path}?watch=1&resourceVersion={json.loads(page)['metadata']['resourceVersion']}"
        command = ["curl", "--silent", "--user-agent", "kubectl", "--unix-socket", f"{self.path}.d/socket", url]
        return subprocess.Popen(command, stdout=subprocess.DEVNULL)

    def rows(self, query: str) -> list[tuple[str, ...]]:
        with contextlib.closing(sqlite3.connect(f"file:{self.path}?mode=ro", uri=True)) as auditor:
            return auditor.execute(query).fetchall()

    @contextlib.contextmanager
    def served(self, *flags: str) -> Iterator[float]:
        """Gives the milliseconds until the server's first answer."""
        start = time.perf_counter()
        with subprocess.Popen([*self.command, "serve", *flags], stderr=subprocess.DEVNULL) as server:
            try:
                self.pid = server.pid
                self.connection = socket.socket(socket.AF_UNIX)
                while self.connection.connect_ex(f"{self.path}.d/socket") != 0 and server.poll() is None:
                    time.sleep(0.002)
                self.call("whoami", {})
                yield 1000 * (time.perf_counter() - start)
            finally:
                self.connection.close()
                server.terminate()

    def call(self, verb: str, argument: object) -> None:
        """For short answers. Python's HTTP client would add half a commit's time of its own."""
        body = json.dumps(argument)
        request = f"POST /apis/berth/v1/{verb} HTTP/1.1\r\nContent-Length: {len(body)}\r\n\r\n{body}"
        self.connection.sendall(request.encode())
        answer = self.connection.recv(65536)
        if not (answer.startswith(b"HTTP/1.1 200") and answer.endswith((b"}\n", b"null\n"))):
            raise RuntimeError(answer)
