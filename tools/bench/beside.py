"""Times two builds in turns, to tell what a change costs: beside.py BERTH OTHER."""

import contextlib
import os
import shutil
import statistics
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import sites
from bench import fill, turn_over
from probes import Site, milliseconds

Pair = tuple[Site, Site]


def report(label: str, pair: Pair, measure: Callable[[Site], float], turns: int) -> None:
    """Each turn gives a ratio, since the machine's speed drifts. Who goes first alternates."""
    times = [{site: measure(site) for site in (pair[::-1] if turn % 2 else pair)} for turn in range(turns)]
    own, other = (statistics.median(each[site] for each in times) for site in pair)
    low, middle, high = statistics.quantiles(100 * (each[pair[0]] / each[pair[1]] - 1) for each in times)
    print(f"{label:40} {own:8.2f} ms {other:8.2f} ms {middle:+5.1f}%, quartiles {low:+.1f} and {high:+.1f}", flush=True)


def start_anew(site: Site) -> None:
    shutil.rmtree(site.path.parent, ignore_errors=True)
    site.path.parent.mkdir()


def cold(pair: Pair, make: Callable[[], list[sites.Manifest]]) -> None:
    text = sites.as_text(make())

    def apply(site: Site) -> float:
        start_anew(site)
        return milliseconds(lambda: site.run("apply", "-f", "-", given=text))

    def cycle(site: Site) -> float:
        start_anew(site)
        shutil.copytree(f"{site.path.parent}-kept", site.path.parent, dirs_exist_ok=True)
        os.sync()
        return milliseconds(lambda: site.run("cycle"))

    report(f"{make.__name__}: apply", pair, apply, 16)
    for site in pair:
        shutil.rmtree(f"{site.path.parent}-kept", ignore_errors=True)
        shutil.copytree(site.path.parent, f"{site.path.parent}-kept")
    report(f"{make.__name__}: a cold cycle", pair, cycle, 40)


def served(pair: Pair) -> None:
    for site in pair:
        start_anew(site)
        fill(site)
    report("a job's end, to the next admission", pair, lambda site: statistics.median(turn_over(site, 200)[0]), 20)
    with contextlib.ExitStack() as servers:
        for site in pair:
            start_anew(site)
            servers.enter_context(site.served())
        report("run true", pair, lambda site: milliseconds(lambda: site.run("run", "true")), 300)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory(prefix="berth-bench-") as folder:
        both = Site(sys.argv[1], Path(folder) / "a/berth.db"), Site(sys.argv[2], Path(folder) / "b/berth.db")
        cold(both, sites.many_queues)
        cold(both, sites.many_hosts)
        served(both)
