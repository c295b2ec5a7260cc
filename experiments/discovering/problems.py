"""Worlds as the problems that discovery learns from."""

from collections.abc import Iterable, Sequence

import numpy as np

from asprl.discovery.problems import Listing, Problem
from asprl.environment.pddl import PddlWorld
from asprl.environment.pddl.problems import GOAL_REWARD
from asprl.environment.world import ExactWorld, World
from asprl.errors import AsprlError
from asprl.records import Episode, Outcome, State

MAX_PROBLEMS, MAX_WORDS = 200, 20_000
"""Of a set of problems, only the smallest are used, and none whose file has more words, unless all do."""
DRAWN_PROBLEMS = 60
"""How many start states are drawn from a world that is no set of problems."""


class ExactProblem(Problem):
    def __init__(self, world: ExactWorld, name: str, start: State) -> None:
        self.world, self.name, self.start = world, name, start

    def outcomes(self, state: State, action: str) -> Sequence[tuple[float, Outcome]]:
        return self.world.outcomes(state, action)


class PddlProblem(ExactProblem):
    world: PddlWorld

    def __init__(self, world: PddlWorld, name: str, start: State) -> None:
        super().__init__(world, name, start)
        self.constants = frozenset(world.domain.constants)
        self.ignored = frozenset([*world.domain.action_predicates, GOAL_REWARD, "domainDigest"])

    def variant(self, facts: Iterable[str], fixed: Iterable[str]) -> Problem:
        return PddlProblem(self.world, self.name, self.world.state_of(facts, frozenset(fixed)))

    def listing(self, limit: int) -> Listing | None:
        listed = self.world.listing(self.start, limit)
        if listed is None or not listed.outcomes:
            return None
        width = len(listed.atoms) // 8 + 1
        packed = np.frombuffer(b"".join([state.to_bytes(width, "little") for state in listed.states]), np.uint8)
        truth = np.unpackbits(packed.reshape(-1, width), axis=1, count=len(listed.atoms), bitorder="little").view(bool)
        columns = sorted(np.flatnonzero(truth.any(axis=0)), key=listed.atoms.__getitem__)
        actions: dict[str, int] = {}
        pair_action = np.array([actions.setdefault(a, len(actions)) for own in listed.actions for a in own])
        pair_state = np.repeat(np.arange(len(truth)), list(map(len, listed.actions)))
        pairs, chances, successors, rewards = map(np.array, zip(*listed.outcomes, strict=True))
        return Listing(
            [listed.atoms[column] for column in columns], truth[:, columns], np.array(listed.goals), list(actions),
            pair_state, pair_action, pairs, successors, rewards, chances,
        )  # fmt: skip


def problems_of(world: World, name: str, seed: int) -> list[Problem]:
    """Return the world's problems that leave something to do, smallest first."""
    problems: list[Problem]
    if isinstance(world, PddlWorld):
        small = sum([file.file.identity[0] <= MAX_WORDS for file in world.by_size])
        files = world.by_size[: min(max(small, 1), MAX_PROBLEMS)]
        problems = [PddlProblem(world, file.name, world.start_of(file)) for file in files]
    elif isinstance(world, ExactWorld):
        starts = dict.fromkeys([world.reset(Episode(seed, number + 1)) for number in range(DRAWN_PROBLEMS)])
        problems = [ExactProblem(world, f"start {number + 1}", start) for number, start in enumerate(starts)]
    else:
        raise AsprlError(
            f"{name} cannot list what its actions lead to, which discovery needs. "
            "It takes PDDL, worlds in ASP, and subclasses of ExactWorld."
        )
    problems = [problem for problem in problems if problem.start.actions]
    if not problems:
        raise AsprlError(f"No problem of {name} has an action to take at its start, so there is nothing to learn from.")
    return problems
