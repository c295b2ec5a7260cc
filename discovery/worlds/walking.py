"""The steps from which the search learns what a world's actions do."""

from dataclasses import dataclass, field
from random import Random

from asprl.discovery.language.facts import read
from asprl.discovery.language.relations import Atom
from asprl.discovery.problems import Problem
from asprl.discovery.tuning import TUNING
from asprl.discovery.worlds.effects import SeenStep, walk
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
