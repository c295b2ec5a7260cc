"""What each way of using asprl costs, on a small input and a large one."""

import contextlib
import io
import subprocess
import sys
import tempfile
import time
from argparse import ArgumentParser
from pathlib import Path

ROOT = Path(__file__).parent.parent
sys.path[:0] = [str(ROOT / "tests"), str(ROOT / "examples")]
import custom_agent  # noqa: E402
from support import COMMAND, Server, until, world  # noqa: E402

import asprl  # noqa: E402

COMMANDS = [
    ("discover dishes/training --out dishes", "discover cafe/training --out cafe"),
    ("evaluate five", "evaluate five --env blocks-any:100 --episodes 10"),
    ("evaluate dishes --env dishes/training", "evaluate cafe --env cafe/testing"),
    ("check blocks --env blocks:4", "check blocks --env blocks-any:40"),
    ("check minigrid-path --env MiniGrid-Unlock-v0", "check minigrid-path --env MiniGrid-KeyCorridorS6R3-v0"),
    ("query blocks 5.lp", "query blocks 600.lp"),
    ("report five", "report many"),
]


def seconds_of(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def run(command):
    return subprocess.run([*COMMAND, *command.split()], capture_output=True, text=True, check=True).stdout


def commands():
    run("train blocks:5 --out five")
    run("train blocks-any:12 --seeds 20 --episodes 100 --out many")
    for size in (5, 600):
        Path(f"{size}.lp").write_text(run(f"state blocks:{size}"))
    for pair in COMMANDS:
        cells = [f"`{command}` | {seconds_of(lambda command=command: run(command)):.1f}" for command in pair]
        print("|", " | ".join(cells), "|", flush=True)


def own_loops():
    """Microseconds a step, with the world's own. Each plays episodes that it has not met."""
    for env, episodes in ("blocks-any:8", 1500), ("blocks-any:60", 60), ("MiniGrid-MultiRoom-N4-S5-v1", 200):
        run = asprl.train(env, episodes=episodes, in_process=True)
        policy, played, steps = asprl.load_policy(run.folder), world(env), 0
        start = time.perf_counter()
        for number in range(episodes):
            policy.reset()
            state = played.reset(asprl.Episode(1, number))
            for _ in range(played.max_steps):
                state, steps = played.step(policy.act(state)).state, steps + 1
                if not state.actions:
                    break
        own = (time.perf_counter() - start) / steps
        with asprl.AbstractEnv(env, run.settings.abstraction) as wrapped:
            wrapped.reset(seed=0)
            start = time.perf_counter()
            for _ in range(5000):
                if any(wrapped.step(0)[2:4]):
                    wrapped.reset()
            gymnasium = (time.perf_counter() - start) / 5000
        costs = (f"{1e6 * cost:.0f}" for cost in (run.seconds / run.steps, own, gymnasium))
        print("| `{}` | {} | {} | {} |".format(env, *costs), flush=True)


def sockets():
    """The example agent, which sends one whole state as text."""
    servers = Server("environment"), Server("abstraction", "blocks")
    try:
        until(lambda: servers[1].ping().workers == 2)
        for env, custom_agent.EPISODES in ("blocks:4", 400), ("blocks:40", 20):
            with contextlib.redirect_stdout(io.StringIO()):
                seconds = seconds_of(lambda env=env: custom_agent.main(*(s.endpoint for s in servers), env))
            print(f"{env}, {custom_agent.EPISODES} episodes: {seconds:.2f} s")
    finally:
        for server in servers:
            server.kill()


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=("commands", "own_loops", "sockets"))
    measure = globals()[parser.parse_args().measure]
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        measure()
