#!/usr/bin/env python3
"""Every rank learns the sum of all ranks' squares. They find each other from berth's environment alone.

    berth run --pods 4 --cpu 100m -- python3 allreduce.py
"""

import os
import socket
import time

RANK = int(os.environ["BERTH_RANK"])
SIZE = int(os.environ["BERTH_SIZE"])
ADDRESS = (os.environ["BERTH_MASTER_ADDR"], int(os.environ["BERTH_MASTER_PORT"]))


def gather(own: int) -> int:
    with socket.create_server(ADDRESS, backlog=SIZE) as listener:
        peers = [listener.accept()[0] for _ in range(SIZE - 1)]
    total = own + sum(int(peer.makefile().readline()) for peer in peers)
    for peer in peers:
        with peer:
            peer.sendall(b"%d\n" % total)
    return total


def contribute(own: int) -> int:
    with socket.socket() as leader:
        while leader.connect_ex(ADDRESS) != 0:
            time.sleep(0.02)
        leader.sendall(b"%d\n" % own)
        return int(leader.makefile().readline())


total = gather(0) if RANK == 0 else contribute(RANK * RANK)
print(f"rank {RANK} of {SIZE} on {os.environ['BERTH_NODE']}: {total}")
