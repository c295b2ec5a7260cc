"""Discovery outside PDDL: beside hand-written abstractions, beside Minigrid's optimum, and on each Minigrid family."""

import re
import shutil
import tempfile
from argparse import ArgumentParser
from pathlib import Path
from random import Random
from statistics import fmean, median

import gymnasium
import minigrid  # noqa: F401  It registers its ids.
from ledger import Ledger, cpu
from rows import heading, row

import asprl
from asprl.experiments.evaluation.scores import Score
from asprl.experiments.evaluation.trials import play
from asprl.experiments.launch.resolving import evaluated_task, named_world, world_for
from asprl.experiments.launch.services import Services
from asprl.experiments.runs.folder import Run
from asprl.processes import relax_garbage_collection

IN_PROCESS = asprl.Wiring(in_process=True)
FAMILIES = (
    "BlockedUnlockPickup-v0 DistShift1-v0 DoorKey-6x6-v0 Dynamic-Obstacles-5x5-v0 Empty-Random-6x6-v0 "
    "Fetch-5x5-N2-v0 FourRooms-v0 GoToDoor-5x5-v0 GoToObject-6x6-N2-v1 KeyCorridorS3R1-v0 LavaCrossingS9N1-v0 "
    "LavaGapS5-v0 LockedRoom-v0 MemoryS7-v0 MultiRoom-N2-S4-v0 ObstructedMaze-1Dl-v0 PutNear-6x6-N2-v1 "
    "MazeLavaS9-v0 MazeS9-v0 RedBlueDoors-6x6-v0 SimpleCrossingS9N1-v0 Unlock-v0 UnlockPickup-v0"
)
SOLVED = 0.95
ERRAND = """
destination(P) :- parcel(P).
destination(P) :- address(P), loaded.
hands(full)  :- loaded.
hands(empty) :- not loaded.
side(left)  :- destination(P), robot(R), P < R.
side(right) :- destination(P), robot(R), P > R.
side(here)  :- destination(P), robot(P).
cState((H,S),1)        :- hands(H), side(S).
cStateCovers((H,S),()) :- hands(H), side(S).
cActionCovers(A,A) :- admissible(A).
"""
TRANSFERS = {
    "DoorKey-6x6-v0": "DoorKey-16x16-v0",
    "MultiRoom-N2-S4-v0": "MultiRoom-N6-v0",
    "FourRooms-v0": "FourRooms-v0",
    "LavaCrossingS9N1-v0": "LavaCrossingS11N5-v0",
}


def discovered(arguments, env):
    folder = Path(tempfile.mkdtemp(dir=arguments.out, prefix=f"{Path(env).stem}-"))
    options = {"seconds": arguments.seconds, "workers": arguments.workers}
    seeds = range(arguments.seed, arguments.seed + arguments.seeds)
    return [asprl.discover(env, folder / str(seed), seed=seed, **options) for seed in seeds]


def score(arguments, folder, env, parameters=None):
    """Every run meets the same episodes, whatever its seed."""
    run = Run(folder)
    with Services(IN_PROCESS, world_for(run, env, parameters)) as services:
        policy = run.policies()[0]._replace(seed=0, episodes=1)
        return Score.of(play(services.driver(evaluated_task(run, services)), [policy], trials(arguments)))


def trials(arguments):
    return range(1, arguments.episodes + 1)


def at_random(env, parameters=None, episodes=20):
    """Return the success rate and the mean return of random concrete actions."""
    rng, successes, total = Random(0), 0, 0.0
    with Services(IN_PROCESS, named_world(env, parameters)) as services:
        world = services.environments()
        for trial in range(1, episodes + 1):
            [outcome] = world.play({0: asprl.Episode(0, 1, trial)})
            while outcome.state.actions and not outcome.truncated:
                [outcome] = world.play({0: rng.choice(outcome.state.actions)})
                total += outcome.reward
            successes += outcome.success
    return successes / episodes, total / episodes


def effort(found):
    return f"{median(one.rules for one in found):g}", f"{max(one.seconds for one in found):.0f}"


def tutorial_world(arguments):
    page = (Path(__file__).parents[1] / "docs" / "tutorial.md").read_text("utf-8")
    (arguments.out / "street.lp").write_text(re.search(r"```prolog\n(.*?)```", page, re.DOTALL)[1])
    return str(arguments.out / "street.lp")


def written(arguments):
    """Beside the policy that `train` learns over a hand-written abstraction, on the same small world."""
    street = tutorial_world(arguments)
    tasks = [
        ("blocks:5", "blocks", [("blocks:20", {}), ("blocks:50", {})]),
        ("blocks-any:5", "blocks", [("blocks-any:20", {}), ("blocks-any:50", {})]),
        ("vacuum", "vacuum-nearest", [("vacuum", {"rooms": 9}), ("vacuum", {"rooms": 20})]),
        (street, ERRAND, [(street, {"length": 12}), (street, {"length": 24})]),
    ]
    heading("Discovered on", "Rules", "Most seconds", "Run on", "Return", "Worst seed", "Hand-written", "Random")
    for env, abstraction, larger in tasks:
        if arguments.only and not any(Path(env).name.startswith(part) for part in arguments.only):
            continue
        found = discovered(arguments, env)
        by_hand = asprl.train(env, tempfile.mkdtemp(dir=arguments.out), abstraction=abstraction, in_process=True)
        for other, parameters in larger:
            returns = [score(arguments, one.folder, other, parameters).mean_return for one in found]
            others = score(arguments, by_hand.folder, other, parameters).mean_return, at_random(other, parameters)[1]
            name = ", ".join(f"{key}={value}" for key, value in parameters.items()) or other
            figures = [f"{figure:.2f}" for figure in (median(returns), min(returns), *others)]
            row(f"`{Path(env).name}`", *effort(found), f"`{name}`", *figures)


def optimal_return(env, trial):
    """A breadth-first search over the pose, the key in hand and the opened doors."""
    env.reset(seed=asprl.Episode(0, 1, trial).entropy())
    start = (*map(int, env.agent_pos), env.agent_dir, False, frozenset())
    steps, queue = {start: 0}, [start]
    for state in queue:
        x, y, way, key, opened = state
        ahead = x + (1, 0, -1, 0)[way], y + (0, 1, 0, -1)[way]
        cell = env.grid.get(*ahead)
        kind = cell and cell.type
        if kind == "goal":
            return max(0, 1 - 0.9 * (steps[state] + 1) / env.max_steps) if steps[state] < env.max_steps else 0
        following = [(x, y, (way + turn) % 4, key, opened) for turn in (1, 3)]
        if kind is None or ahead in opened or (kind == "key" and key):
            following.append((*ahead, way, key, opened))
        elif kind == "key":
            following.append((x, y, way, True, opened))
        elif kind == "door" and (key or not cell.is_locked):
            following.append((x, y, way, key, opened | {ahead}))
        for other in following:
            if other not in steps:
                steps[other] = steps[state] + 1
                queue.append(other)
    return 0


def transfers(arguments):
    columns = ("Success", "Worst seed", "Share of the optimal return", "Worst seed", "Random success")
    heading("Discovered on", "Rules", "Most seconds", "Run on", *columns)
    for small, large in TRANSFERS.items():
        if arguments.only and not any(small.startswith(part) for part in arguments.only):
            continue
        found, env = discovered(arguments, f"MiniGrid-{small}"), f"MiniGrid-{large}"
        scores = [score(arguments, one.folder, env) for one in found]
        optimum = fmean(optimal_return(gymnasium.make(env).unwrapped, trial) for trial in trials(arguments))
        rates, shares = [one.success_rate for one in scores], [one.mean_return / optimum for one in scores]
        figures = (median(rates), min(rates), median(shares), min(shares), at_random(env)[0])
        row(small[:-3], *effort(found), large[:-3], *map("{:.0%}".format, figures))


def family_row(arguments, name, seed):
    env, folder = f"MiniGrid-{name}", arguments.out / f"{name}-{seed}"
    shutil.rmtree(folder, ignore_errors=True)  # It is left from a run that was cut short.
    start = cpu()
    try:
        found = asprl.discover(env, folder, seed=seed, seconds=arguments.seconds, workers=arguments.workers)
    except asprl.AsprlError as error:
        return {"rules": 0, "ending": f"refused: {error.code}", "seconds": round(cpu() - start, 1), "success": 0}
    outcome = {"kind": found.kind, "rules": found.rules, "ending": found.ending, "seconds": round(cpu() - start, 1)}
    return outcome | {"success": score(arguments, folder, env).success_rate}


def families(arguments):
    """Each task and seed adds a row to OUT/families.csv, and a second run skips those that are there."""
    ledger = Ledger(arguments.out / "families.csv", "task seed kind rules ending seconds success random")
    heading("Task", "Rules", "Most CPU seconds", "Success", "Worst seed", "Random success")
    solved = []
    for name in FAMILIES.split():
        if arguments.only and not any(name.startswith(part) for part in arguments.only):
            continue
        seeds = range(arguments.seed, arguments.seed + arguments.seeds)
        for seed in seeds:
            if not ledger.where(task=name, seed=seed):
                figures = family_row(arguments, name, seed)
                ledger.add(task=name, seed=seed, random=at_random(f"MiniGrid-{name}")[0], **figures)
        runs = [run for seed in seeds for run in ledger.where(task=name, seed=seed)]
        rates = [float(run["success"]) for run in runs]
        rules = f"{median(int(run['rules']) for run in runs):g}"
        seconds = f"{max(float(run['seconds']) for run in runs):.0f}"
        row(name[:-3], rules, seconds, *map("{:.0%}".format, (median(rates), min(rates), float(runs[0]["random"]))))
        solved.append(median(rates) >= SOLVED)
    print(f"\n{sum(solved)} of {len(solved)} families have a median success of at least {SOLVED:.0%}.")


def main():
    tables = {"written": written, "transfers": transfers, "families": families}
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=tables)
    parser.add_argument("only", nargs="*", help="keep the worlds whose names begin with one of these")
    parser.add_argument("--out", type=Path, required=True, help="for the runs, whose programs are worth reading")
    for name, default in (("--seed", 0), ("--seeds", 5), ("--episodes", 100), ("--seconds", 240), ("--workers", None)):
        parser.add_argument(name, type=int, default=default)
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)
    relax_garbage_collection()
    tables[arguments.table](arguments)


if __name__ == "__main__":
    main()
