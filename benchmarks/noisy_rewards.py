"""Does the default learner find the better of close actions whose rewards are noisy, for every seed?"""

import csv
import tempfile
from argparse import ArgumentParser
from statistics import fmean

import asprl
from asprl import Outcome, State, World
from asprl.experiments.runs.folder import Run


class Bandits(World):
    """`move(place, arm, rng)` gives the next place, or None at the end, and the reward. The arm `a` is the best."""

    max_steps = 10

    def __init__(self, move, arms="ab"):
        self.move = move
        self.arms = tuple(arms)

    def reset(self, episode):
        self.rng = episode.random()
        self.place = 0
        return State(("at(0)",), self.arms)

    def step(self, action):
        self.place, reward = self.move(self.place, action == "a", self.rng)
        if self.place is None:
            return Outcome(State(("over",)), reward, terminated=True)
        return Outcome(State((f"at({self.place})",), self.arms), reward)


def slot_machine(place, best, rng):
    won = int(rng.random() < (0.6 if best else 0.5))
    return won, won


WORLDS = {
    "means 1 and 0.8": Bandits(lambda place, best, rng: (0, rng.gauss(0.8 + 0.2 * best, 1))),
    "means 1 and 0.9": Bandits(lambda place, best, rng: (0, rng.gauss(0.9 + 0.1 * best, 1))),
    "five arms": Bandits(lambda place, best, rng: (0, rng.gauss(0.8 + 0.2 * best, 1)), "abcde"),
    "a ring of three": Bandits(lambda place, best, rng: ((place + 1) % 3, rng.gauss(0.8 + 0.2 * best, 1))),
    "paid a step later": Bandits(lambda place, best, rng: (int(best), rng.gauss(0.8 + 0.2 * place, 1))),
    "wins are states": Bandits(slot_machine),
    "a rare prize": Bandits(lambda place, best, rng: (0, 10.0 * (rng.random() < 0.05) if best else 0.3)),
}


def takes_the_best(learnt):
    return all(decision.probabilities == {"a": 1.0} for decision in learnt.policy.rows.values())


def main(seeds):
    print("| World | Seeds with the best policy | Mean of the last 500 returns | Worst seed |\n" + "| --- " * 4 + "|")
    for name, world in WORLDS.items():
        with tempfile.TemporaryDirectory() as folder:
            run = Run(f"{folder}/run")
            asprl.train(world, seeds=seeds, episodes=1000, in_process=True, out=run.folder)
            best = sum(map(takes_the_best, run.policies()))
            with (run.folder / "episodes.csv").open() as file:
                rows = [row for row in csv.DictReader(file) if int(row["episode"]) > 500]
        late = [fmean(float(row["return"]) for row in rows if int(row["seed"]) == seed) for seed in range(seeds)]
        print(f"| {name} | {best} of {seeds} | {fmean(late):.2f} | {min(late):.2f} |", flush=True)


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=20)
    main(parser.parse_args().seeds)
