"""Whether a step costs more as the table grows, and what a second worker gains."""

import sys
import tempfile
import time
from argparse import ArgumentParser
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
from support import Server, until, walk

from asprl.experiments.settings import Settings, Wiring
from asprl.experiments.training import train
from asprl.processes import relax_garbage_collection
from asprl.wire.abstraction import RemoteAbstractor
from asprl.wire.connection import Connection


def growth():
    """In one process, the CPU time of a step in each quarter of a run."""
    for env, learner, episodes in [
        ("blocks:8", "adaptive", 4000),
        ("MiniGrid-FourRooms-v0", "adaptive", 1500),
        ("grid:walls:100", "oasp", 30),
    ]:
        marks = []

        def mark(task, journal, marks=marks):
            if not marks or journal.tallies[0].steps > marks[-1][0]:
                marks.append((journal.tallies[0].steps, time.process_time()))

        with tempfile.TemporaryDirectory() as out:
            summary = train(Settings(env, "none", learner, episodes), out, Wiring(in_process=True), progress=mark)
        ends = [min(marks[:-1], key=lambda m: abs(m[0] - summary.steps * i / 4)) for i in range(5)]
        costs = [f"{(b[1] - a[1]) / (b[0] - a[0]) * 1e6:.0f}" for a, b in pairwise(ends) if b[0] > a[0]]
        print(f"{env}, {learner}, {summary.steps:,} steps, {summary.rows:,} rows: {', '.join(costs)} µs a step")


def workers():
    """Four clients ask for the views of different states, ten to a request, with --solver clingo."""
    states, rates = list(dict.fromkeys(walk("blocks:20", 2400))), []
    for count in (1, 2):
        server = Server("abstraction", "blocks", "--solver", "clingo", "--workers", count)

        def client(number, server=server):
            with Connection(server.endpoint) as connection:
                abstractor = RemoteAbstractor(connection)
                for first in range(10 * number, len(states), 40):
                    abstractor.abstract(states[first : first + 10])

        try:
            until(lambda server=server, count=count: server.ping().workers == count)
            start = time.perf_counter()
            with ThreadPoolExecutor(4) as pool:
                list(pool.map(client, range(4)))
            rates.append(len(states) / (time.perf_counter() - start))
        finally:
            server.kill()
    print(f"One worker {rates[0]:.0f} states/s, two {rates[1]:.0f}, ratio {rates[1] / rates[0]:.2f}")


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=("growth", "workers"))
    relax_garbage_collection()
    globals()[parser.parse_args().measure]()
