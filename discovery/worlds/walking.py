"""The steps from which the search learns what a world's actions do."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import compress
from random import Random

import numpy as np

from asprl.discovery.examples.example import Example
from asprl.discovery.language.facts import read
from asprl.discovery.language.relations import Atom, Predicate
from asprl.discovery.problems import Problem
from asprl.discovery.tuning import TUNING
from asprl.discovery.worlds.effects import SeenStep, step_of, walk
from asprl.discovery.worlds.preparing import Prepared
from asprl.records import State


@dataclass
class Experience:
    """Some steps of a world."""

    steps: list[SeenStep]
    rewards: list[float]
    """Of the steps that do not end an episode."""
    states: list[tuple[Problem, State]] = field(default_factory=list)
    """Those that random steps were taken in."""

    @property
    def atoms(self) -> list[set[Atom]]:
        """For each problem, the facts and actions that were seen."""
        atoms: dict[int, set[Atom]] = {}
        for step in self.steps:
            if id(step.fixed) not in atoms:
                atoms[id(step.fixed)] = set(step.fixed)
            atoms[id(step.fixed)].update(step.before, [read(step.action)])
        return list(atoms.values())


def experience_of(world: Prepared, rng: Random) -> Experience:
    """Return the steps of the world's survey, or if it needed none, of random walks."""
    if world.steps:
        return Experience(world.steps, world.step_rewards)
    experience = Experience([], [])
    problems = world.problems[:: max(1, len(world.problems) // TUNING.walked_problems)]
    for problem in problems:
        for state, step, outcome in walk(problem, TUNING.walk_steps // len(problems), rng):
            experience.steps.append(step)
            experience.states.append((problem, state))
            if not outcome.terminated:
                experience.rewards.append(outcome.reward)
    return experience


def rare_steps(seen: Sequence[SeenStep], examples: Sequence[Example], rng: Random) -> list[SeenStep]:
    """Return steps from listed problems, for the actions that need too many others first for a random walk to meet."""
    counts = Counter([read(step.action)[0] for step in seen])
    found: dict[Predicate, list[tuple[Example, int]]] = {}
    for example in examples:
        kinds = [read(action)[0] for action in example.actions]
        for kind in dict.fromkeys(kinds):
            if counts[kind] < TUNING.least_seen_steps and example.problem.can_be_cut:
                pairs = np.flatnonzero(np.array([one == kind for one in kinds])[example.pair_action]).tolist()
                some = rng.sample(pairs, min(len(pairs), TUNING.least_seen_steps // 4))
                found.setdefault(kind, []).extend([(example, pair) for pair in some])
    steps = []
    for own in found.values():
        for example, pair in rng.sample(own, min(len(own), TUNING.least_seen_steps)):
            facts = compress(example.facts, example.truth[example.pair_state[pair]])
            problem = example.problem.variant(facts, example.problem.start.fixed)
            action = example.actions[example.pair_action[pair]]
            after = problem.attempt(rng)(action).state
            steps.append(step_of(problem, frozenset(problem.fixed_atoms), problem.start, action, after))
    return steps
