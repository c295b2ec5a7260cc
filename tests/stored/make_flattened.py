"""Make the runs with flattened observations: PYTHON/OF/FORMAT/2 tests/stored/make_flattened.py

An environment that a user registers, or gives as an object, is known to Python alone and not to the command.
"""

import json
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import gymnasium

import asprl

HERE = Path(__file__).parent
sys.path.append(str(HERE / "worlds"))
IN_PROCESS = asprl.Wiring(in_process=True)


def behaviour(folder, env):
    """Return what a stored run scores and does, and then the episodes that it adds on resuming."""
    live = gymnasium.make("Boiler-v0")
    with asprl.load_policy(folder, env=live) as policy:
        actions = [int(policy.act(live.reset(seed=seed)[0])) for seed in range(40)]
    mean_return = asprl.evaluate(folder, env, episodes=10, wiring=IN_PROCESS).mean_return
    asprl.train(env, out=folder, resume=True, episodes=35, wiring=IN_PROCESS)
    resumed = Path(folder, "episodes.csv").read_text().splitlines()[-5:]
    return {"actions": "".join(map(str, actions)), "mean_return": round(mean_return, 6), "resumed": resumed}


def worlds():
    import boiler  # noqa: F401

    return {"id": "Boiler-v0", "object": gymnasium.make("Boiler-v0")}


if __name__ == "__main__":
    for name, env in worlds().items():
        target = HERE / "flattened" / name
        asprl.train(env, out=target, episodes=30, set={"bins": 4}, wiring=IN_PROCESS)
        with TemporaryDirectory() as scratch:
            released = behaviour(shutil.copytree(target, Path(scratch, "run")), env)
        target.with_suffix(".json").write_text(json.dumps(released, indent=2) + "\n")
