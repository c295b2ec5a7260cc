"""Worlds as the problems that discovery learns from."""

from collections.abc import Callable, Iterable

import numpy as np

from asprl.discovery.problems import Listing, ModelledProblem, Outcomes, Problem
from asprl.discovery.worlds.acting import Explorer, Model, PlayedProblem
from asprl.environment.pddl import PddlWorld
from asprl.environment.pddl.problems import GOAL_REWARD
from asprl.environment.world import ExactWorld
from asprl.errors import AsprlError
from asprl.experiments.evaluation.problems import problems_of as problem_set
from asprl.experiments.launch.services import Services
from asprl.records import Episode, State

MAX_PROBLEMS, MAX_WORDS = 200, 20_000
"""Of a set of problems, only the smallest are used, and none whose file has more words, unless all do."""
DRAWN_PROBLEMS = 60
"""How many episodes are drawn from a world that is no set of problems."""


class PddlProblem(ModelledProblem):
    has_variants = True

    def __init__(self, world: PddlWorld, name: str, start: State) -> None:
        self.world, self.name, self.start = world, name, start
        self.constants = frozenset(world.domain.constants)
        self.ignored = frozenset([*world.domain.action_predicates, GOAL_REWARD, "domainDigest"])

    def outcomes(self, state: State, action: str) -> Outcomes:
        return self.world.outcomes(state, action)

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


def problems_of(services: Services, seed: int, check: Callable[[], None]) -> list[Problem]:
    """Return the world's problems that leave something to do. Those of a set come smallest first."""
    problems: list[Problem]
    name = services.world.short_name
    if world := problem_set(services):
        small = sum([file.file.identity[0] <= MAX_WORDS for file in world.by_size])
        files = world.by_size[: min(max(small, 1), MAX_PROBLEMS)]
        problems = [PddlProblem(world, file.name, world.start_of(file)) for file in files]
    else:
        explorer, model = Explorer(services.environments(), seed, check), _model(services)
        problems = [PlayedProblem(explorer, Episode(seed, number + 1), model) for number in range(DRAWN_PROBLEMS)]
    problems = [problem for problem in problems if problem.start.actions]
    if not problems:
        raise AsprlError(f"No problem of {name} has an action to take at its start, so there is nothing to learn from.")
    return problems


def _model(services: Services) -> Callable[[Episode], Model] | None:
    world = None if services.remote_world else services.open()
    if not isinstance(world, ExactWorld):
        return None

    def model(episode: Episode) -> Model:
        world.reset(episode)
        return world.outcomes

    return model
