"""Measures berth on large sites. The files go below TMPDIR, which should be on a disk."""

import contextlib
import json
import os
import sqlite3
import statistics
import sys
import tempfile
import time
from pathlib import Path

import sites
from growth import growth
from probes import Site, bare_commit_ms, kibibytes, milliseconds, oldest_child, wake_ups


def cycle(site: Site) -> None:
    for make in (sites.many_queues, sites.many_hosts):
        own, items = Site(site.command[0], site.path.with_stem(make.__name__)), make()
        text = sites.as_text(items)
        rate = len(items) / milliseconds(lambda: own.run("apply", "-f", "-", given=text)) * 1000
        report = json.loads(own.run("cycle", "-o", "json"))
        phases = ", ".join(f"{phase} {report[phase + '_ms']:.0f} ms" for phase in ("load", "decide", "commit"))
        with own.served("--executor", "none"):
            resident = kibibytes(own.pid, "VmRSS") / 1024
        print(f"{make.__name__}: {rate:.0f} objects/s; {report['reserved']} admitted; {phases}; {resident:.0f} MiB")


def turn_over(site: Site, jobs: int) -> tuple[list[float], float]:
    """The answer to a report comes after the commit that also admits the successor. Also gives the start-up time."""
    with site.served("--executor", "none") as start_up:
        names = site.rows(f"SELECT name FROM audit_workloads WHERE state = 'Admitted' ORDER BY uid LIMIT {jobs}")
        return [
            milliseconds(lambda: site.call("report", {"workload": {"name": name}, "event": "Succeeded"}))
            for name, in names
        ], start_up


def compare(labelled: dict[str, Site], jobs: int = 400) -> None:
    """In turns, so that the machine's moods fall on all alike."""
    times: dict[str, list[float]] = {label: [] for label in labelled}
    start_ups: dict[str, list[float]] = {label: [] for label in labelled}
    floors = []
    for _ in range(8):
        for label, site in labelled.items():
            some, start_up = turn_over(site, jobs)
            times[label] += some
            start_ups[label].append(start_up)
        floors.append(bare_commit_ms(site.path.parent))
    print(f"a bare one-row commit: median {statistics.median(floors):.2f} ms")
    for label, each in times.items():
        median, p99 = statistics.median(each), statistics.quantiles(each, n=100)[98]
        print(
            f"{label}: median {median:.2f} ms, p99 {p99:.2f} ms; start-up {statistics.median(start_ups[label]):.0f} ms"
        )


def add_history(path: Path, count: int) -> None:
    """Copies the rows of one finished workload, over all hosts and 35 days."""
    moment = "strftime('%Y-%m-%dT%H:%M:%f000Z', '2020-01-01', (n * 3) || ' seconds')"
    reserved = "reservations reserved_pod_sets reserved_resources reserved_domains"
    changed = {"id": "n", "workload": "n", "uid": "'old-' || n", "node": "'h' || (n % 8192)", "seq": "NULL"}
    changed.update(dict.fromkeys(["started_at", "ended_at", "finished_at"], moment))
    with contextlib.closing(sqlite3.connect(path)) as file, file:
        (model,) = file.execute("SELECT workload FROM pods GROUP BY 1 HAVING count(*) = 1 AND ended_at > ''").fetchone()
        (first,) = file.execute("SELECT max(id) + 1 FROM workloads").fetchone()
        for table in f"workloads statuses {reserved} pods events".split():
            own = {**changed, "name": "'old-' || n"} if table == "workloads" else {**changed, "uid": "uid"}
            columns = ", ".join(
                own.get(name, f'"{name}"')
                for name, in file.execute("SELECT name FROM pragma_table_info(?)", [table]).fetchall()
            )
            numbers = "WITH RECURSIVE new (n) AS (SELECT ? UNION ALL SELECT n + 1 FROM new LIMIT ?)"
            key = "id" if table == "workloads" else "workload"
            file.execute(
                f"{numbers} INSERT INTO {table} SELECT {columns} FROM new CROSS JOIN {table} WHERE {key} = ?",
                [first, count, model],
            )


def fill(site: Site) -> None:
    site.run("apply", "-f", "-", given=sites.as_text(sites.many_hosts()))
    site.run("cycle")
    turn_over(site, 100)


def warm(site: Site) -> None:
    fill(site)
    compare({"from one job's end to the next one's admission": site})


def history(site: Site) -> None:
    young = Site(site.command[0], site.path.with_stem("young"))
    fill(site)
    fill(young)
    add_history(site.path, 1_000_000)
    os.sync()
    compare({"from one job's end to the next one's admission": young, "with 1,000,000 finished workloads": site})
    print(
        f"the file: {site.path.stat().st_size / 1e6:.0f} MB, and {young.path.stat().st_size / 1e6:.0f} MB without them"
    )
    for query in [
        "SELECT * FROM audit_pods WHERE workload = 'old-500000'",
        "SELECT * FROM audit_events WHERE uid = 'old-500000'",
        "SELECT * FROM audit_pods WHERE node = 'h77' AND ended_at > '2020-01-09T09' AND started_at < '2020-01-09T10'",
    ]:
        print(f"{milliseconds(lambda: site.rows(query)):.1f} ms: {query}")


def rules(site: Site) -> None:
    for strategy, binding in ("BestEffortFIFO", 0), ("Backfill", 1):
        variants = {
            "no rules": sites.many_users(strategy, has_rules=False),
            "all rules": sites.many_users(strategy, True, binding),
            "and a hoarder": sites.many_users(strategy, True, binding, with_a_hoarder=True),
        }
        if binding:
            variants["all rules, and 16 promises that bind the site"] = sites.many_users(strategy, True, binding=16)
        labelled: dict[str, Site] = {}
        for label, items in variants.items():
            own = Site(site.command[0], site.path.with_stem(f"{strategy}-{len(labelled)}"))
            own.run("apply", "-f", "-", given=sites.as_text([each for each in items if each["kind"] != "Workload"]))
            own.run("import", "-f", "-", given=sites.as_text([each for each in items if each["kind"] == "Workload"]))
            own.run("cycle")
            labelled[f"{strategy}, {label}"] = own
        compare(labelled, 100)


def idle(site: Site) -> None:
    with site.served():
        latency = statistics.median(milliseconds(lambda: site.run("run", "true")) for _ in range(15))
        site.run("submit", "--name", "nap", "sleep", "8")
        time.sleep(1)
        fork_server = oldest_child(site.pid)
        supervisor = oldest_child(fork_server)
        before = wake_ups(site.pid) + wake_ups(fork_server)
        time.sleep(5)
        woken = wake_ups(site.pid) + wake_ups(fork_server) - before
        resident = f"{kibibytes(site.pid, 'VmRSS')} KiB and a fork server of {kibibytes(fork_server, 'VmRSS')}"
        print(f"a site of one: {resident}, {woken} wake-ups in 5 s")
        print(f"a supervisor: {kibibytes(supervisor, 'RssAnon')} KiB of its own; `run true`: {latency:.1f} ms")
        site.run("wait", "nap")


if __name__ == "__main__":
    measures = {each.__name__: each for each in (idle, cycle, warm, history, rules, growth)}
    if len(sys.argv) < 2 or not measures.keys() >= set(sys.argv[2:]):
        sys.exit(f"Usage: bench.py BERTH [{'|'.join(measures)}]...")
    for chosen in sys.argv[2:] or ["idle", "cycle", "history", "rules"]:
        with tempfile.TemporaryDirectory(prefix="berth-bench-") as folder:
            measures[chosen](Site(sys.argv[1], Path(folder) / "berth.db"))
