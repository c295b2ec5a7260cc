"""How well the default learner does, with no learning option given. Each row runs in one process."""

import tempfile
from argparse import ArgumentParser
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from statistics import fmean, median

import numpy as np

import asprl
from asprl.environment.exact import enumerate_world
from asprl.environment.gymnasium_world import GymnasiumWorld
from asprl.experiments.launch.services import Services
from asprl.experiments.reports.measures import Results
from asprl.experiments.runs.folder import Run
from asprl.experiments.settings import Wiring

ACTIONS = "cActionCovers(A,A) :- admissible(A)."
CELLS = f"cState(cell(X,Y),1) :- at(X,Y). cStateCovers(S,()) :- cState(S,1). {ACTIONS}"
TAXI = f"cState((X,Y,P,D),1) :- at(X,Y), passenger(P), destination(D). cStateCovers(S,()) :- cState(S,1). {ACTIONS}"
FOUR_ROOMS = "MiniGrid-FourRooms-v0"


class BandedPole(GymnasiumWorld):
    id = "CartPole-v1"
    actions = ("left", "right")

    def facts(self, observation):
        _, _, angle, spin = observation
        return [f"angle({round(25 * angle)})", f"spin({round(3 * spin)})"]

    def succeeded(self, reward, terminated):
        return not terminated


class BandedCar(GymnasiumWorld):
    id = "MountainCar-v0"
    actions = ("left", "coast", "right")

    def facts(self, observation):
        position, speed = observation
        return [f"position({round(5 * position)})", f"speed({round(100 * speed)})"]

    def succeeded(self, reward, terminated):
        return terminated


class Exact:
    """The expected returns of policies in a run's world, by value iteration."""

    def __init__(self, run):
        with Services(Wiring(in_process=True), run.world) as services:
            world = services.open()
            self._steps, self._mdp = world.max_steps, enumerate_world(world, "")
            states = [state for state in self._mdp.states if state.actions]
            views = dict(zip(states, services.abstractor(run.abstraction()).abstract(states), strict=True))
        self._choices = {}
        self._shares = []
        for pair, (number, concrete) in enumerate(self._mdp.pairs):
            view = views[self._mdp.states[number]]
            for action, covered in view.actions.items():
                if concrete in covered:
                    choice = self._choices.setdefault(((view.label, tuple(view.actions)), action), len(self._choices))
                    self._shares.append((pair, choice, 1 / len(covered)))
        self._shares = [np.array(column) for column in zip(*self._shares, strict=True)]
        self._rows = dict.fromkeys(row for row, _ in self._choices)

    def of(self, policy):
        return self._value({row: policy.probabilities(row, row[1]) for row in self._rows})

    def best_near(self, policy):
        """Change one row's action at a time, for as long as that gains."""
        rows, best = {row: policy.probabilities(row, row[1]) for row in self._rows}, -np.inf
        while best < (best := self._value(rows)):
            for row in rows:
                rows = max([rows, *(rows | {row: {action: 1.0}} for action in row[1])], key=self._value)
        return best

    def _value(self, rows):
        pairs, choices, shares = self._shares
        chances = np.array([rows[row].get(action, 0.0) for row, action in self._choices])
        policy = np.bincount(pairs, chances[choices] * shares, len(self._mdp.pairs))
        return self._mdp.expected_return(self._steps, policy)


def exact_return(run):
    exact = Exact(run)
    return [exact.of(each.policy) for each in run.policies()], exact.of(run.policy().control().policy), "{:.4g}"


def exact_gap(run):
    exact, policies = Exact(run), [each.policy for each in run.policies()]
    best = exact.best_near(max(policies, key=exact.of))
    return [exact.of(policy) - best for policy in policies], exact.of(run.policy().control().policy) - best, "{:.3g}"


def sampled_return(run, episodes):
    found = asprl.evaluate(run.folder, episodes=episodes)
    return [seed.mean_return for seed in found.seeds], found.control.mean_return, "{:.4g}"


def success(run, episodes, env=None):
    found = asprl.evaluate(run.folder, env, episodes)
    return [seed.success_rate for seed in found.seeds], found.control.success_rate, "{:.1%}"


def target(train, name, env, abstraction, episodes, measure, parameters=None):
    run = train(env, abstraction=abstraction, episodes=episodes, set=parameters)
    scores, control, form = measure(run)
    return name, f"{run.settings.episodes:,}", *map(form.format, (median(scores), min(scores), control))


def thesis(train, env, abstraction, episodes):
    """The thesis's abstractions and run lengths."""
    run = train(env, abstraction=abstraction, episodes=episodes)
    results, found = Results(run), asprl.evaluate(run.folder, episodes=200)
    ncr = results.by_seed("ncr")
    rates = (found.median_success_rate, min(seed.success_rate for seed in found.seeds), found.control.success_rate)
    figures = (f"{median(ncr):.4g}", f"{min(ncr):.4g}", f"{results.figure('for_good'):.0f}")
    return env, f"{run.settings.episodes:,}", *figures, *map("{:.1%}".format, rates)


def transfer(train, env, other, episodes, trials):
    """Train on one environment, and evaluate on the same or another."""
    found = asprl.evaluate(train(env, episodes=episodes).folder, other, trials)
    rates = (found.median_success_rate, min(seed.success_rate for seed in found.seeds), found.control.success_rate)
    return env, other, f"{episodes:,}", *map("{:.0%}".format, rates), f"{found.median_return:.3g}"


def grid(train, env):
    results = Results(train(env))
    lost = results.by_seed("steps_lost")
    figures = (median(lost), fmean(lost), max(lost))
    return env, f"{results.figure('ncr'):.3g}", *map("{:,.0f}".format, figures), f"{results.figure('final_excess'):.3g}"


TABLES = {
    "targets": (
        target,
        ("Task", "Episodes", "Median", "Worst seed", "Random"),
        [
            ("CliffWalking, identity", "CliffWalking-v1", CELLS, 300, exact_return),
            ("CliffWalkingSlippery, identity", "CliffWalkingSlippery-v1", CELLS, 300, exact_return),
            ("FrozenLake, identity", "FrozenLake-v1", CELLS, 1000, exact_return),
            ("FrozenLake8x8, identity", "FrozenLake8x8-v1", CELLS, 1000, exact_return),
            ("Rainy Taxi, identity", "Taxi-v4", TAXI, 1000, exact_return, {"is_rainy": True}),
            ("CartPole in bands", "learning:BandedPole", None, 600, partial(sampled_return, episodes=30)),
            ("MountainCar in bands", "learning:BandedCar", None, 300, partial(sampled_return, episodes=50)),
            ("blocks:5, run on blocks:40", "blocks:5", None, None, partial(success, episodes=30, env="blocks:40")),
            ("blocks:7, less the best that its rows hold", "blocks:7", None, 300, exact_gap),
            *(
                ("FourRooms, minigrid-rooms", FOUR_ROOMS, "minigrid-rooms", episodes, partial(success, episodes=200))
                for episodes in (100, 300)
            ),
        ],
    ),
    "thesis": (
        thesis,
        ("Task", "Episodes", "NCR", "Worst seed", "Median last fails at", "Success", "Worst seed", "Random"),
        [
            ("blocks:5", "blocks", 3000),
            ("blocks:20", "blocks", 3000),
            ("MiniGrid-DoorKey-8x8-v0", "minigrid-rooms", 20_000),
            ("MiniGrid-MultiRoom-N2-S4-v0", "minigrid-rooms", 10_000),
            (FOUR_ROOMS, "minigrid-rooms", 10_000),
        ],
    ),
    "transfer": (
        transfer,
        ("Learnt on", "Run on", "Episodes", "Success", "Worst seed", "Random", "Return"),
        [
            ("blocks:5", "blocks:50", 300, 30),
            ("MiniGrid-DoorKey-5x5-v0", "MiniGrid-DoorKey-16x16-v0", 300, 30),
            *((env, env, 1000, 500) for env in ("CliffWalking-v1", "Taxi-v4", "FrozenLake-v1", "FrozenLake8x8-v1")),
        ],
    ),
    "grids": (
        grid,
        ("Grid", "NCR", "Steps lost after changes", "Mean", "Worst seed", "Steps above optimum at the end"),
        [("grid:walls",), ("grid:slip",)],
    ),
}


def measured(arguments, row):
    with tempfile.TemporaryDirectory() as out:

        def train(env, **settings):
            chosen = {"seed": arguments.seed, "seeds": arguments.seeds, "learner": arguments.learner}
            asprl.train(env, out, in_process=True, **chosen, **settings)
            return Run(out)

        return TABLES[arguments.table][0](train, *row)


def main():
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=TABLES)
    parser.add_argument("only", nargs="*", help="keep the tasks whose names contain one of these")
    parser.add_argument("--learner", help="measure this one instead")
    for name, default in (("--seed", 0), ("--seeds", 20), ("--jobs", 2)):
        parser.add_argument(name, type=int, default=default)
    arguments = parser.parse_args()
    _, heading, rows = TABLES[arguments.table]
    rows = [row for row in rows if not arguments.only or any(part in row[0] for part in arguments.only)]
    print("|", " | ".join(heading), "|\n" + "| --- " * len(heading) + "|", flush=True)
    with ProcessPoolExecutor(arguments.jobs) as pool:
        for cells in pool.map(partial(measured, arguments), rows):
            print("|", " | ".join(map(str, cells)), "|", flush=True)


if __name__ == "__main__":
    main()
