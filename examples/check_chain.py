#!/usr/bin/env python3
"""Checks the chain of a berth database without berth. docs/chain.md has the format.

Usage: check_chain.py FILE [HEAD]. It prints the file's head, or else its faults and exits with 1.
Revisions of the past since HEAD are noted on stderr."""

import hashlib
import json
import re
import sqlite3
import struct
import sys
from collections import Counter
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path

EVENTS = "workload, seq, kind, at, actor, action, reason, detail, definition, namespace, name, uid FROM events WHERE"
PASSING = "coalesce(kind, '') IN ('Node', 'Pod', 'ConfigMap', 'Stray')"
# In the order of their numbers.
KINDS = [
    "name, sql FROM sqlite_schema WHERE sql IS NOT NULL"
    " AND NOT (type = 'table' AND (name GLOB '_litestream*' OR name GLOB 'sqlite_*'))",
    "id, document FROM definitions",
    f"{EVENTS} workload IS NULL AND NOT {PASSING}",
    f"{EVENTS} workload IS NULL AND {PASSING}",
    "name, kind, namespace, uid, parent, document FROM objects",
    "user, role, namespaces, max_priority FROM grants",
    "id, hash, user, role, namespaces, max_priority, expires_at, revoked_at FROM tokens",
    f"{EVENTS} workload IS NOT NULL",
    "id, namespace, name, uid, submitted_by, array_name, array_uid FROM workloads",
    "id, finished_at, created_at, definition, local_queue, priority, title, account, comment, deleted_at"
    " FROM workloads",
    "workload, state, reason, cluster_queue, attempt, admitted_at, exit_code, evictions FROM statuses",
    "workload, held_until, attempt, cluster_queue, option, held_from, admitted_at FROM reservations",
    "workload, attempt, position, name, pods, levels FROM reserved_pod_sets",
    "workload, attempt, position, path_levels FROM reserved_pod_sets",
    "workload, attempt, pod_set, resource, flavor, amount FROM reserved_resources",
    "workload, replaced_at, attempt, pod_set, serial, level_values, path, pods, added_at FROM reserved_domains",
    "workload, position, name, rank, flavors, state, reason, clock_started_at, activates_at, expires_at FROM options",
    "workload, ended_at, attempt, pod_set, rank, try, node, domain, devices, state, exit_code, started_at, task,"
    " cpu_seconds, peak_memory_bytes, gpu_utilisation, gpu_memory_bytes FROM pods",
    "workload, ended_at, number, attempt, pod_set, rank, try, started_by, from_job, command, terminal, started_at,"
    " exit_code, step_group, name, tasks, cpus, overlaps, gpus, cpu_seconds, peak_memory_bytes FROM steps",
]
PERMANENT, PRUNABLE, FIRST_OF_A_WORKLOAD, HAS_THE_END = {0, 2, 7, 8, 12, 14}, {1, 3}, 7, 9


def sha256(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()


def encoded(value: None | int | float | str | bytes) -> bytes:
    if value is None:
        return b"n"
    if isinstance(value, float) and not (value.is_integer() and abs(value) < 2**63):
        return b"r" + struct.pack(">d", value)
    if isinstance(value, int | float):
        return b"i" + struct.pack(">q", int(value))
    data = value.encode(errors="surrogateescape") if isinstance(value, str) else value
    return (b"t" if isinstance(value, str) else b"b") + struct.pack(">Q", len(data)) + data


def ids_in(spans: list[list[int]]) -> set[int]:
    return {each for first, last in spans for each in range(first, last + 1)}


def link_faults(file: sqlite3.Connection, pruned: set[int], heads: list[str]) -> Iterator[str]:
    """Adds the head after each link to `heads`."""
    previous, last_time, kept_real_time = b"", "", False
    for *header, digest, stored, facts in file.execute("SELECT * FROM chain ORDER BY number"):
        number, at, real_time, as_found, workloads = header
        is_whole = sha256(facts) == digest if facts else workloads and ids_in(json.loads(workloads)) <= pruned
        if not is_whole or stored != sha256(previous + digest + " ".join(map(str, header)).encode()):
            yield f"link {number} is broken"
        elif real_time and not as_found:
            lag = datetime.fromisoformat(real_time[:-1]) - datetime.fromisoformat(at[:-1])
            if at < last_time or (kept_real_time and lag > timedelta(minutes=1)):
                yield f"link {number} was backdated"
        previous, last_time, kept_real_time = stored, at, kept_real_time or bool(at and not real_time)
        heads.append(f"berth-head:{number}:{stored.hex()}")


def row_faults(file: sqlite3.Connection, pruned: set[int], head_number: int) -> Iterator[str]:
    sealed: Counter[tuple[int, int, bytes]] = Counter()
    came: set[tuple[int, int]] = set()
    ended_at_head: set[tuple[int, int, bytes]] = set()
    finished_at_head: Counter[int] = Counter()
    revised = set()
    for number, facts in file.execute("SELECT number, facts FROM chain WHERE facts IS NOT NULL ORDER BY number"):
        for marks, key_bytes, fingerprint in struct.iter_unpack("B5s16s", facts):
            kind, key, has_ended, goes = marks & 0x3F, int.from_bytes(key_bytes, "big"), marks & 0x40, marks & 0x80
            if kind >= FIRST_OF_A_WORKLOAD and key in pruned:
                continue
            fact = kind, key, fingerprint
            sealed[fact] += -1 if goes else 1
            if sealed[fact] < 0 or (kind in PERMANENT if goes else (kind, key) in came):
                yield f"link {number} replaces what it may not: kind {kind}, key {key}"
            if kind in PRUNABLE:
                came.add((kind, key))
            if number <= head_number and has_ended:
                ended_at_head.add(fact)
                finished_at_head[key] += (-1 if goes else 1) if kind == HAS_THE_END else 0
            if (
                number > head_number
                and kind >= FIRST_OF_A_WORKLOAD
                and (finished_at_head[key] or fact in ended_at_head)
            ):
                revised.add((number, key))
    for number, key in sorted(revised):
        print(f"note: since the head, link {number} has revised the past of the workload {key}", file=sys.stderr)
    for kind, query in enumerate(KINDS):
        for row in file.execute(f"SELECT {query}"):
            own_key = row[1] if kind in (2, 3) else row[0]
            fingerprint = sha256(bytes([kind]) + b"".join(map(encoded, row)))[:16]
            fact = kind, own_key if isinstance(own_key, int) else 0, fingerprint
            sealed[fact] -= 1
            if sealed[fact] < 0:
                yield f"changed or inserted: {row!r:.200}"
    yield from (f"missing: a row of kind {kind} with the key {key}" for kind, key, _ in +sealed)
    yield from (f"{table} refers to a missing row" for table, *_ in file.execute("PRAGMA foreign_key_check"))


def main(path: str, line: str | None = None) -> None:
    head = re.search(r"berth-head:(\d+):[0-9a-f]{64}", line or "")
    if line is not None and not head:
        sys.exit("a head is berth-head:NUMBER:HASH")
    file = sqlite3.connect(f"{Path(path).resolve().as_uri()}?mode=ro", uri=True)
    file.text_factory = lambda data: data.decode(errors="surrogateescape")
    file.execute("BEGIN")
    prunings = file.execute("SELECT detail FROM events WHERE kind = 'Site' AND action = 'Pruned'")
    pruned = ids_in([span for (detail,) in prunings for span in json.loads(detail).get("ids", [])])
    heads: list[str] = []
    found = [*link_faults(file, pruned, heads), *row_faults(file, pruned, int(head[1]) if head else 0)]
    if head and head[0] not in heads:
        found.append("the chain does not go on from that head")
    print("\n".join(found) or heads[-1])
    sys.exit(1 if found else 0)


if __name__ == "__main__":
    try:
        main(*sys.argv[1:]) if len(sys.argv) in (2, 3) else sys.exit(__doc__)
    except (sqlite3.Error, ValueError, struct.error) as error:
        sys.exit(f"{sys.argv[1]} cannot be checked: {error}")
