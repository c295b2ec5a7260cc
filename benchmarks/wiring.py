"""What the sockets cost: a training run through three processes, beside the same run in one.

Requests are counted, so those figures hold on any machine. The times need a quiet one.
"""

import argparse
import resource
import tempfile
import time
from collections import Counter
from pathlib import Path

import asprl
from asprl.environment.session import LocalEnvironments
from asprl.experiments.settings import Settings, Wiring
from asprl.wire.connection import Connection

WORKLOADS = {
    "blocks:5": {"learner": "q-learning", "episodes": 4000},
    "blocks:20": {},
    "Taxi-v4": {},
    "MiniGrid-DoorKey-8x8-v0": {},
    "MiniGrid-MultiRoom-N2-S4-v0": {},
    "MiniGrid-FourRooms-v0": {},
}
requests = Counter()


def count_requests():
    call, play = Connection.call, LocalEnvironments.play

    def counted(connection, request, shape):
        requests[request.type] += 1
        return call(connection, request, shape)

    def played(environments, moves):
        requests["rounds"] += 1
        return play(environments, moves)

    Connection.call, LocalEnvironments.play = counted, played


def processor_seconds():
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


def measure(settings, wiring):
    """Return the wall seconds, the CPU seconds of all processes, and the episodes as text."""
    with tempfile.TemporaryDirectory() as folder:
        wall, processor = time.perf_counter(), processor_seconds()
        asprl.train(settings, out=folder, wiring=wiring)
        episodes = (Path(folder) / "episodes.csv").read_text()
        return time.perf_counter() - wall, processor_seconds() - processor, episodes


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("envs", nargs="*", default=list(WORKLOADS))
    parser.add_argument("--seeds", type=int, default=1)
    arguments = parser.parse_args()
    count_requests()
    print("| World | Rounds of moves | Requests: world | abstraction | Wall s | in process | CPU s | in process |")
    print("| --- " * 8 + "|")
    for env in arguments.envs:
        settings = Settings(env, seeds=arguments.seeds, **WORKLOADS.get(env, {}))
        requests.clear()
        wall, processor, episodes = measure(settings, Wiring())
        own_wall, own_processor, own_episodes = measure(settings, Wiring(in_process=True))
        assert episodes == own_episodes
        counts = " | ".join(f"{requests[kind]:,}" for kind in ("rounds", "play", "abstract"))
        print(f"| `{env}` | {counts} | {wall:.1f} | {own_wall:.1f} | {processor:.1f} | {own_processor:.1f} |")


if __name__ == "__main__":
    main()
