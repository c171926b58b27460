#!/usr/bin/env python3
"""Makes up three days of jobs for the site of policy.yaml, in the form that `sacct --parsable2` prints."""

import random
import sys
from typing import NamedTuple

START = 1_893_456_000  # 2030-01-01
MINUTES = 3 * 24 * 60


class Stream(NamedTuple):
    """Jobs that arrive at random, in batches. Times are in minutes."""

    user: str
    queue: str
    mean_gap: int
    batch: int
    cores: int
    longest_run: int
    limit: int


HISTORIES = {
    "sweeps": [
        Stream("sweeper", "main", 1000, 120, 8, 60, 60),
        Stream("ann", "main", 90, 1, 8, 60, 60),
        Stream("bob", "main", 90, 1, 16, 60, 60),
    ],
    "reclaims": [Stream("guest", "spare", 14, 1, 16, 40, 600), Stream("owner", "main", 30, 1, 32, 20, 20)],
    "giants": [Stream("small", "spare", 11, 1, 8, 120, 120), Stream("giant", "large", 720, 1, 64, 60, 60)],
}


def main(streams: list[Stream]) -> None:
    chance = random.Random(1)
    print("User|Partition|Submit|ElapsedRaw|TimelimitRaw|NCPUS")
    for stream in streams:
        minute = 0.0
        while (minute := minute + chance.expovariate(1 / stream.mean_gap)) < MINUTES:
            for _ in range(stream.batch):
                seconds = round(60 * stream.longest_run * chance.uniform(0.25, 1))
                submitted = START + round(60 * minute)
                print(stream.user, stream.queue, submitted, seconds, stream.limit, stream.cores, sep="|")


if __name__ == "__main__":
    if len(sys.argv) != 2 or sys.argv[1] not in HISTORIES:
        sys.exit(f"Usage: history.py {'|'.join(HISTORIES)}")
    main(HISTORIES[sys.argv[1]])
